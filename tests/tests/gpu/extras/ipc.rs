//! Each test has a second process, which is this program again.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::{env, fs};

use cuda_api::driver::*;
use cuda_api_tests::Kernels;

use crate::context;

const LEN: usize = 1000;

struct Side {
    context: Context,
    stream: Stream,
    socket: UnixStream,
}

impl Side {
    fn new(socket: UnixStream) -> Self {
        let context = context();
        Self { stream: context.stream().unwrap(), context, socket }
    }

    fn send(&self, handle: cuda_api::Result<IpcHandle>) {
        handle.unwrap().send(&self.socket).unwrap();
    }

    fn receive(&self) -> IpcHandle {
        IpcHandle::receive(&self.socket).unwrap()
    }

    /// Returns once the other side has come here too.
    fn meet(&self) {
        (&self.socket).write_all(&[0]).and_then(|()| (&self.socket).read_exact(&mut [0])).unwrap();
    }

    /// Queues the doubling of `values`, after a delay.
    fn double(&self, values: &mut DeviceBuffer<u32>) -> Kernels {
        let (kernels, copy) =
            (Kernels::load(&self.context).unwrap(), self.stream.alloc_from(&*values).unwrap());
        kernels.declared.spin(&self.stream, LaunchConfig::for_elements(1), 100_000_000).unwrap();
        kernels
            .declared
            .accumulate(&self.stream, LaunchConfig::for_elements(LEN), values, &copy)
            .unwrap();
        kernels
    }
}

/// In the second process, this runs `other` and ends.
fn with_another_process(test: &str, other: fn(Side)) -> (Side, Child) {
    if env::var_os("CUDA_API_TEST_IS_SECOND").is_some() {
        other(Side::new(io::stdin().as_fd().try_clone_to_owned().unwrap().into()));
        std::process::exit(0);
    }
    let (ours, theirs) = UnixStream::pair().unwrap();
    let child = Command::new(env::current_exe().unwrap())
        .args(["--ignored", "--exact", "--nocapture", &format!("extras::ipc::{test}")])
        .env("CUDA_API_TEST_IS_SECOND", "1")
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .spawn();
    (Side::new(ours), child.unwrap())
}

#[test]
#[ignore = "needs a GPU"]
fn a_shareable_buffer_outlives_its_exporter() {
    let (side, mut exporter) =
        with_another_process("a_shareable_buffer_outlives_its_exporter", |side| {
            let [mut kept, mut dropped] =
                [(); 2].map(|()| side.stream.alloc_shareable::<u32>(LEN).unwrap());
            side.stream
                .fill(&mut kept, 3)
                .and_then(|()| side.stream.fill(&mut dropped, 4))
                .unwrap();
            [&kept, &dropped, &kept].iter().for_each(|it| side.send(it.export()));
            drop(dropped);
            side.meet();
            assert_eq!(kept.to_vec().unwrap(), [6; LEN]);
            side.meet();
            std::thread::sleep(std::time::Duration::from_secs(60));
        });
    let [first, second, again] = [(); 3].map(|()| side.receive());
    let mut kept = side.stream.import::<u32>(&first).unwrap();
    side.double(&mut kept);
    side.stream.synchronize().unwrap();
    (0..2).for_each(|_| side.meet());
    exporter.kill().and_then(|()| exporter.wait()).unwrap();

    side.double(&mut kept);
    assert_eq!(kept.to_vec().unwrap(), [12; LEN]);
    drop((kept, first));
    assert_eq!(side.stream.import::<u32>(&second).unwrap().to_vec().unwrap(), [4; LEN]);
    assert_eq!(side.stream.import::<u32>(&again).unwrap().to_vec().unwrap(), [12; LEN]);
    assert_eq!(
        IpcHandle::receive(&side.socket).unwrap_err().io().unwrap().kind(),
        io::ErrorKind::UnexpectedEof
    );
}

#[test]
#[ignore = "needs a GPU"]
fn pools_legacy_buffers_and_events_are_shared() {
    let (side, mut importer) =
        with_another_process("pools_legacy_buffers_and_events_are_shared", |side| {
            let pool = ImportedPool::new(&side.context, &side.receive()).unwrap();
            // SAFETY: the exporter keeps all until this process has ended.
            let (mut pooled, mut legacy, done) = unsafe {
                (
                    pool.import(&side.stream, &side.receive()).unwrap(),
                    side.stream.import_legacy(&side.receive()).unwrap(),
                    Event::import(&side.context, &side.receive()).unwrap(),
                )
            };
            drop(pool);
            let _kernels = [side.double(&mut pooled), side.double(&mut legacy)];
            side.stream.record(&done).unwrap();
            assert!(!side.stream.is_done().unwrap());
            (0..2).for_each(|_| side.meet());
        });
    let (pool, done) =
        (MemoryPool::shareable(&side.context).unwrap(), Event::shareable(&side.context).unwrap());
    // Neither is the first in its block of the driver's.
    let [_, pooled] = &[9, 5].map(|it| pool.alloc_from(&side.stream, &[it; LEN]).unwrap());
    let [_, legacy] =
        &[9, 7].map(|it| DeviceBuffer::<u32>::from_slice(&side.context, &[it; LEN]).unwrap());
    [pool.export(), pooled.export(), legacy.export(), done.export()]
        .into_iter()
        .for_each(|it| side.send(it));
    side.meet();
    side.stream.wait_for(&done).unwrap();
    let copies = [pooled, legacy].map(|it| side.stream.alloc_from(it).unwrap().to_vec().unwrap());
    assert_eq!(copies, [[10; LEN], [14; LEN]]);
    side.meet();
    assert!(importer.wait().unwrap().success());
}

#[test]
#[ignore = "needs a GPU"]
fn an_export_waits_for_the_work_on_a_buffer_without_a_stream() {
    let side = Side::new(UnixStream::pair().unwrap().0);
    let mut values = DeviceBuffer::zeroed(&side.context, LEN).unwrap();
    let _kernels = side.double(&mut values);
    assert!(!side.stream.is_done().unwrap());
    values.export().unwrap();
    assert!(side.stream.is_done().unwrap());
}

/// `handle`, with one word of its message changed, or with another descriptor.
fn forge(
    handle: &IpcHandle,
    change: Option<(usize, u64)>,
    descriptor: Option<&fs::File>,
) -> IpcHandle {
    let (mut message, mut own) = cuda_api_tests::messages::take_apart(handle);
    change.into_iter().for_each(|(word, value)| message[word] = value);
    own = descriptor.map(|file| file.try_clone().unwrap().into()).or(own);
    cuda_api_tests::messages::put_together(&message, own.as_ref()).unwrap()
}

#[test]
#[ignore = "needs a GPU"]
fn a_handle_that_lies_is_an_error() {
    let (side, mut importer) = with_another_process(
        "a_handle_that_lies_is_an_error",
        |Side { context, stream, socket }| {
            let [buffer, pool, pooled, legacy, event] =
                [(); 5].map(|()| IpcHandle::receive(&socket).unwrap());
            let (kind, offset, size) = (1, 2, 3);
            for path in ["/dev/null", "/proc/self/exe"] {
                let file = fs::File::open(path).unwrap();
                stream.import::<u8>(&forge(&buffer, None, Some(&file))).unwrap_err();
                ImportedPool::new(&context, &forge(&pool, None, Some(&file))).unwrap_err();
            }
            stream.import::<u8>(&forge(&pool, Some((kind, 1)), None)).unwrap_err();
            ImportedPool::new(&context, &forge(&buffer, Some((kind, 3)), None)).unwrap_err();
            for wrong in [4 << 20, 1 << 50, u64::MAX] {
                stream.import::<u8>(&forge(&buffer, Some((size, wrong)), None)).unwrap_err();
            }
            assert!(
                stream.import::<[u8; 7]>(&buffer).unwrap_err().to_string().contains("whole number")
            );
            assert!(
                stream
                    .import::<u8>(&legacy)
                    .unwrap_err()
                    .to_string()
                    .contains("`Stream::import_legacy` takes")
            );
            let imported = ImportedPool::new(&context, &pool).unwrap();
            // SAFETY: the exporter keeps all until this process has ended.
            unsafe {
                imported
                    .import::<u8>(&stream, &forge(&pooled, Some((size, 1 << 30)), None))
                    .unwrap_err();
                stream
                    .import_legacy::<u8>(&forge(&legacy, Some((offset, 1 << 30)), None))
                    .unwrap_err();
                for byte in [0, 0x5a] {
                    stream
                        .import_legacy::<u8>(&IpcHandle::from_legacy_memory([byte; 64], 0, 1))
                        .unwrap_err();
                    Event::import(&context, &IpcHandle::from_legacy_event([byte; 64])).unwrap_err();
                }
                Event::import(&context, &event).unwrap();
            }
            assert_eq!(stream.import::<u32>(&buffer).unwrap().to_vec().unwrap(), [1; LEN]);
        },
    );
    let Side { context, stream, .. } = &side;
    let (pool, event) =
        (MemoryPool::shareable(context).unwrap(), Event::shareable(context).unwrap());
    let (mut buffer, pooled) =
        (stream.alloc_shareable(LEN).unwrap(), pool.alloc::<u32>(stream, LEN).unwrap());
    let legacy = DeviceBuffer::<u32>::zeroed(context, LEN).unwrap();
    stream.fill(&mut buffer, 1_u32).unwrap();
    [buffer.export(), pool.export(), pooled.export(), legacy.export(), event.export()]
        .into_iter()
        .for_each(|it| side.send(it));
    assert!(importer.wait().unwrap().success());

    let private = [
        stream.alloc::<u8>(1).unwrap().export(),
        context.memory_pool().unwrap().export(),
        Event::new(context).unwrap().export(),
    ];
    assert!(
        private.iter().all(|it| it.as_ref().unwrap_err().to_string().contains("can be exported"))
    );
}

/// It doubles the buffer whose handle it is given, and then exports a part of a tensor.
const PYTHON: &str = "
import sys, cupy, torch
runtime = cupy.cuda.runtime
memory = cupy.cuda.UnownedMemory(runtime.ipcOpenMemHandle(bytes.fromhex(sys.argv[1])), 12, None)
cupy.ndarray(3, 'int32', cupy.cuda.MemoryPointer(memory, 0))[:] *= 2
first, second = torch.zeros(5, device='cuda'), torch.tensor([4, 5, 6], dtype=torch.int32, device='cuda')
torch.cuda.synchronize()
_, handle, size, offset, *_ = second.untyped_storage()._share_cuda_()
print(handle[-64:].hex(), offset, size, flush=True)
sys.stdin.read()
";

#[test]
#[ignore = "needs a GPU, PyTorch and CuPy"]
fn python_shares_legacy_memory_both_ways() {
    let (context, python) = (context(), env::var("PYTHON").unwrap_or("python3".into()));
    let ours = DeviceBuffer::from_slice(&context, &[1, 2, 3]).unwrap();
    let hex =
        ours.export().unwrap().legacy_bytes().unwrap().map(|byte| format!("{byte:02x}")).concat();
    let mut child = Command::new(python)
        .args(["-c", PYTHON, &hex])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let line = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let [hex, offset, size] = Vec::from_iter(line.split(' ')).try_into().unwrap();
    let bytes = std::array::from_fn(|at| u8::from_str_radix(&hex[2 * at..][..2], 16).unwrap());
    let handle =
        IpcHandle::from_legacy_memory(bytes, offset.parse().unwrap(), size.parse().unwrap());
    // SAFETY: Python keeps the tensor until its input is closed.
    let theirs =
        unsafe { context.stream().unwrap().import_legacy::<i32>(&handle) }.unwrap().to_vec();
    assert!(child.wait().unwrap().success());
    assert_eq!([ours.to_vec().unwrap(), theirs.unwrap()], [[2, 4, 6], [4, 5, 6]]);
}
