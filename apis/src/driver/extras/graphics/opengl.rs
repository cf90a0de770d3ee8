//! OpenGL's buffers.

use bytemuck::Pod;

use crate::driver::extras::destructors;
use crate::driver::generated::*;
use crate::driver::memory::{Access, Keeper};
use crate::driver::ownership::{insist, thread};
use crate::driver::{Context, DeviceBuffer, DeviceViewMut, Stream};
use crate::handle::Handle;
use crate::{Error, Result, cuda_api};

/// A buffer object of OpenGL's, which CUDA can [borrow](Self::map). It stays on its thread, as its OpenGL
/// context does. Its drop waits for the device.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream, name: u32) -> cuda_api::Result<()> {
/// // SAFETY: `name` is a buffer of this thread's OpenGL context, which outlives the result.
/// let mut vertices = unsafe { GlBuffer::register(stream.context(), name) }?;
/// vertices.map(stream, |view| stream.fill(view, 0.0_f32))?;
/// # Ok(())
/// # }
/// ```
#[cuda_api(handle = CUgraphicsResource, parent = Context, unsafe(destroy = unregister))]
pub struct GlBuffer;

destructors! { unregister = cuGraphicsUnregisterResource(CUgraphicsResource); }

#[cuda_api]
impl GlBuffer {
    /// Registers the buffer object that OpenGL calls `name`. That is slow, so keep the result.
    ///
    /// # Safety
    /// The object's OpenGL context must be current whenever the result is used or dropped, and it must
    /// not be dropped in a capture or a callback. The object must keep its storage until then. While
    /// [`map`](Self::map) runs, OpenGL must not use it, and no reference on the host may cover it.
    #[unsafe(call(cuGraphicsGLRegisterBuffer(out, name, 0), synchronizes))]
    pub unsafe fn register(#[parent] context: &Context, name: u32) -> Result<Self>;

    /// Gives `work` the buffer's elements. What it queues on them follows OpenGL's work so far, and
    /// OpenGL's later work follows that. The host does not wait, unless the view's address escapes or
    /// `stream` can no longer be used.
    ///
    /// The address may differ each time, so a graph that was recorded with the view is refused afterwards.
    pub fn map<T: Pod, R, E: From<Error>>(
        &mut self,
        stream: &Stream,
        work: impl FnOnce(DeviceViewMut<'_, T>) -> Result<R, E>,
    ) -> Result<R, E> {
        let captured = "a graph cannot hold the mapping of an OpenGL buffer";
        thread::ensure_free(captured)?;
        drop(stream.enter_uncaptured(captured)?);
        self.begin(stream)?;
        let mut mapped = Mapped { resource: Some(self), stream, bytes: None };
        let (address, size) = self.memory()?;
        let keeper = Keeper::Handle(Box::new(()));
        // SAFETY: the bytes are there until they are unmapped, which follows and ends all their uses.
        let bytes =
            mapped.bytes.insert(unsafe { DeviceBuffer::lent(stream, address, size, keeper) }?);
        let value = work(bytes.slice_mut(..size - size % size_of::<T>()).cast_mut()?)?;
        mapped.end()?;
        Ok(value)
    }

    #[unsafe(call(cuGraphicsMapResources(1, &mut self.as_raw(), stream)))]
    fn begin(&self, stream: &Stream) -> Result<()>;

    #[unsafe(call(cuGraphicsResourceGetMappedPointer_v2(out, out, self)))]
    fn memory(&self) -> Result<(CUdeviceptr, usize)>;

    #[unsafe(call(cuGraphicsUnmapResources(1, &mut self.as_raw(), stream)))]
    unsafe fn unmap(&self, stream: &Stream) -> Result<()>;

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.parent()
    }
}

/// Gives the buffer back to OpenGL, also after a failure or a panic.
struct Mapped<'a> {
    resource: Option<&'a GlBuffer>,
    stream: &'a Stream,
    bytes: Option<DeviceBuffer<u8>>,
}

impl Mapped<'_> {
    fn end(&mut self) -> Result<()> {
        let (Some(resource), stream) = (self.resource.take(), self.stream) else { return Ok(()) };
        let wait = || insist(|| stream.context().releases().wait_for_device());
        if let Some(bytes) = &self.bytes {
            bytes.allocation.revoke();
            let follow = || {
                stream.using(stream.enter()?, &[(bytes.as_view().region, Access::Write)], || Ok(()))
            };
            if bytes.allocation.has_escaped() || follow().is_err() {
                wait()?;
            }
        }
        // SAFETY: all its uses come before, and there will be no more.
        let unmap = |on: &Stream| unsafe { resource.unmap(on) };
        // The stream may have been retired or captured meanwhile.
        unmap(stream).or_else(|_| wait().and_then(|()| unmap(&stream.context().stream()?)))
    }
}

impl Drop for Mapped<'_> {
    fn drop(&mut self) {
        self.end().ok();
    }
}
