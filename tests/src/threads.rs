//! Doing something on a thread that is not the test's.

use std::sync::mpsc;
use std::thread;

use cuda_api::driver::{HostCall, Stream};

/// Runs `work` on a new thread, which has no current context and no doubles.
pub fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

/// Has a host function drop `value`, and waits for that with no CUDA call, which would make the
/// releases that the drop has put off.
pub fn drop_in_host_function(stream: &Stream, value: impl Send + 'static) -> HostCall<bool> {
    let (sender, dropped) = mpsc::channel::<()>();
    let work = move || {
        drop(value);
        Ok(sender.send(()).is_ok())
    };
    let call: HostCall<bool> = stream.call_host(work).unwrap();
    dropped.recv().unwrap();
    call
}
