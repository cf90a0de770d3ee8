//! Host memory that the program already has, pinned where it is.

use std::ffi::c_void;
use std::mem::{self, ManuallyDrop};
use std::ops::DerefMut;
use std::ptr;
use std::sync::{Arc, Mutex};

use bytemuck::Pod;

use super::{HostAccess, Turn};
use crate::Result;
use crate::driver::extras::like_a_buffer;
use crate::driver::generated::*;
use crate::driver::memory::Keeper;
use crate::driver::ownership::{Kind, after_its_work, lock};
use crate::driver::{
    Context, DeviceAttribute, DeviceBuffer, DeviceView, DeviceViewMut, Refused, Stream,
};

/// An owner of host memory that a [`RegisteredBuffer`] can pin.
///
/// # Safety
/// It must dereference to the same elements wherever it is moved, and nothing else may reach those,
/// until it is dropped. A wrapper around a mapping of a file can promise that too.
pub unsafe trait HostMemory<T>: DerefMut<Target = [T]> + Send + 'static {}

// SAFETY: the elements are on the heap, and are its own.
unsafe impl<T: Send + 'static> HostMemory<T> for Vec<T> {}
// SAFETY: as above.
unsafe impl<T: Send + 'static> HostMemory<T> for Box<[T]> {}
// SAFETY: it is the only way to the elements, for ever.
unsafe impl<T: Send> HostMemory<T> for &'static mut [T] {}

/// Host memory that is pinned where it is, and that the device uses as it does a buffer: kernels reach
/// it over the bus, and a copy from or to it runs at full speed while the host goes on.
///
/// Its uses on different streams are kept in order. Its drop waits for the device.
///
/// ```no_run
/// # fn run(stream: &cuda_api::driver::Stream) -> cuda_api::Result<()> {
/// let mut values = cuda_api::driver::RegisteredBuffer::new(stream, vec![1, 2, 3])?;
/// stream.fill(values.slice_mut(1..), 7)?;
/// assert_eq!(values.into_inner()?, [1, 7, 7]);
/// # Ok(())
/// # }
/// ```
pub struct RegisteredBuffer<T, H: HostMemory<T> = Vec<T>> {
    /// It is missing only while this is dropped.
    memory: Option<H>,
    buffer: DeviceBuffer<T>,
    registration: Arc<Registration>,
}

/// A graph may hold it for longer than its buffer lasts.
struct Registration {
    context: Context,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The host's address, while that is registered.
    start: Option<usize>,
    /// What the buffer has left behind. It is leaked unless the memory can be unregistered.
    owner: ManuallyDrop<Option<Box<dyn Send>>>,
}

impl State {
    /// # Safety
    /// The context must be current. No work may be using the memory, and no graph that names it may be
    /// made or replayed afterwards.
    unsafe fn unregister(&mut self) -> Result<()> {
        if let Some(start) = self.start {
            // SAFETY: the caller vouches for it.
            unsafe { cuMemHostUnregister(ptr::with_exposed_provenance_mut(start)) }?;
        }
        (self.start, *self.owner) = (None, None);
        Ok(())
    }
}

impl Registration {
    /// Gives the address that the device knows the memory by.
    ///
    /// # Safety
    /// `bytes` must stay allocated until it is unregistered.
    unsafe fn begin(&self, bytes: &mut [u8]) -> Result<CUdeviceptr> {
        let needed = "the registration of host memory";
        self.context.device()?.require(DeviceAttribute::HAS_HOST_REGISTRATION, needed)?;
        let (start, mut address): (*mut c_void, _) = (bytes.as_mut_ptr().cast(), 0);
        if !bytes.is_empty() {
            // SAFETY: the caller vouches for the memory, and the output is valid.
            self.context.run(|| unsafe {
                cuMemHostRegister_v2(
                    start,
                    bytes.len(),
                    CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP,
                )?;
                lock(&self.state).start = Some(start.expose_provenance());
                cuMemHostGetDevicePointer_v2(&raw mut address, start, 0)
            })?;
        }
        Ok(address)
    }

    /// # Safety
    /// No work may be using the memory, and no graph that names it may be made or replayed afterwards.
    unsafe fn end(&self) -> Result<()> {
        if lock(&self.state).start.is_none() {
            return Ok(());
        }
        // SAFETY: the caller vouches for it.
        self.context.run(|| unsafe { lock(&self.state).unregister() })
    }

    fn keep(&self, owner: impl Send + 'static) {
        *lock(&self.state).owner = Some(Box::new(owner));
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let mut state = mem::take(&mut *lock(&self.state));
        if state.start.is_none() {
            return *state.owner = None;
        }
        // SAFETY: its uses have ended once this has waited.
        self.context
            .release(Kind::WAITING, move || after_its_work(|| unsafe { state.unregister() }));
    }
}

impl<T: Pod, H: HostMemory<T>> RegisteredBuffer<T, H> {
    /// Pins `memory`, which takes about as long as allocating so much pinned memory does.
    pub fn new(stream: &Stream, mut memory: H) -> Result<Self, Refused<H>> {
        let (context, len) = (stream.context().clone(), memory.len());
        let registration = Arc::new(Registration { context, state: Mutex::default() });
        let register = |_| {
            // SAFETY: the memory is given back or dropped only once it has been unregistered.
            let address = unsafe { registration.begin(bytemuck::cast_slice_mut(&mut memory)) }?;
            Ok((address, Keeper::Handle(Box::new(Arc::clone(&registration)))))
        };
        // SAFETY: the registration keeps the elements, and its release waits for the device.
        match unsafe { DeviceBuffer::foreign(stream, len, register) } {
            Ok(buffer) => Ok(Self { memory: Some(memory), buffer, registration }),
            // SAFETY: nothing has used it.
            Err(error) if unsafe { registration.end() }.is_ok() => Err(Refused::new(error, memory)),
            Err(error) => {
                registration.keep(memory);
                Err(Refused::without_value(error))
            }
        }
    }

    /// Waits for the work on it, and gives its elements to the host.
    pub fn on_host(&mut self) -> Result<HostAccess<'_, T>> {
        let _turn = Turn::take(&self.buffer.allocation)?;
        Ok(HostAccess { elements: self.memory.as_deref_mut().unwrap_or_default(), _turn })
    }

    /// Waits for the work on it, and gives the memory back unpinned. A recorded graph or a tensor map
    /// that uses it is refused from then on.
    pub fn into_inner(mut self) -> Result<H, Refused<Self>> {
        let ended = Turn::take(&self.buffer.allocation).and_then(|_turn| {
            // SAFETY: its work has ended, none begins during the turn, and graphs are refused from then on.
            unsafe { self.registration.end() }.map(|()| self.buffer.allocation.revoke())
        });
        match ended {
            Ok(()) => Ok(self.memory.take().expect("only the drop takes it")),
            Err(error) => Err(Refused::new(error, self)),
        }
    }

    /// All elements, as a view for the device.
    #[inline]
    pub fn as_view(&self) -> DeviceView<'_, T> {
        self.buffer.as_view()
    }
}

like_a_buffer!(RegisteredBuffer, H: HostMemory<T>);

impl<T, H: HostMemory<T>> Drop for RegisteredBuffer<T, H> {
    fn drop(&mut self) {
        self.memory.take().into_iter().for_each(|memory| self.registration.keep(memory));
    }
}
