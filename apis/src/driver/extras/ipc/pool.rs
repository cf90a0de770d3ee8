//! Pools whose buffers other processes can use.

use std::ffi::c_void;

use bytemuck::Pod;

use super::handle::Kind;
use super::{DESCRIPTOR, IpcHandle};
use crate::driver::extras::destructors;
use crate::driver::generated::*;
use crate::driver::memory::Keeper;
use crate::driver::{Context, DeviceBuffer, MemoryPool, Stream};
use crate::handle::Handle;
use crate::{Error, Result, cuda_api};

#[cuda_api]
impl MemoryPool {
    /// Like [`new`](Self::new), for a pool that can be [exported](Self::export). Once another process has
    /// imported it, each of its buffers costs little to share.
    pub fn shareable(context: &Context) -> Result<Self> {
        let device = context.device()?;
        let kinds = device
            .attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_MEMPOOL_SUPPORTED_HANDLE_TYPES)?;
        if !CUmemAllocationHandleType(kinds.cast_unsigned()).contains(DESCRIPTOR) {
            return Err(device.lacks("pools that are shared through file descriptors"));
        }
        Self::with_sharing(context, DESCRIPTOR)
    }

    /// A handle for another process's [`ImportedPool::new`].
    pub fn export(&self) -> Result<IpcHandle> {
        if !self.is_shareable {
            return Err(Error::invalid_argument(
                "only a pool from `MemoryPool::shareable` can be exported",
            ));
        }
        // SAFETY: that call writes a new descriptor.
        unsafe { IpcHandle::of_descriptor(Kind::Pool, 0, |to| self.export_to(to)) }
    }

    #[unsafe(call(cuMemPoolExportToShareableHandle(descriptor, self, DESCRIPTOR, 0)))]
    unsafe fn export_to(&self, descriptor: *mut c_void) -> Result<()>;
}

/// Another process's pool, from which that one's buffers can be imported. Clones share it.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream, of_pool: &IpcHandle, of_buffer: &IpcHandle) -> cuda_api::Result<()> {
/// let pool = ImportedPool::new(stream.context(), of_pool)?;
/// // SAFETY: the other process keeps the buffer until this one is done with it.
/// let values = unsafe { pool.import::<f32>(stream, of_buffer) }?;
/// # Ok(())
/// # }
/// ```
#[cuda_api(handle = CUmemoryPool, parent = Context, shared, unsafe(destroy = destroy, Send, Sync))]
pub struct ImportedPool;

/// # Safety
/// As for `cuMemPoolDestroy`.
unsafe fn destroy(pool: CUmemoryPool) -> Result<()> {
    // SAFETY: the caller vouches for it. The driver can crash unless a wait has covered a pool's frees.
    unsafe { cuCtxSynchronize().and_then(|()| cuMemPoolDestroy(pool)) }
}

#[cuda_api(handle = CUdeviceptr, parent = ImportedPool, unsafe(destroy = free, Send, Sync))]
struct ImportedBlock;

destructors! { free = cuMemFree_v2(CUdeviceptr); }

#[cuda_api]
impl ImportedPool {
    /// Imports what [`MemoryPool::export`] gave.
    pub fn new(context: &Context, handle: &IpcHandle) -> Result<Self> {
        let pool = Self::open(context, handle.expect(Kind::Pool)?)?;
        pool.set_access(&context.device()?.full_access()).map(|()| pool)
    }

    #[unsafe(call(cuMemPoolImportFromShareableHandle(out, descriptor, DESCRIPTOR, 0)))]
    fn open(#[parent] context: &Context, descriptor: *mut c_void) -> Result<Self>;

    #[unsafe(call(cuMemPoolSetAccess(self, access, 1)))]
    fn set_access(&self, access: &CUmemAccessDesc) -> Result<()>;

    /// Uses a buffer that the other process has allocated from this pool and exported. Its drop waits
    /// for the device.
    ///
    /// # Safety
    /// The handle must be of such a buffer. The other process must keep that, and itself alive, until
    /// the result and all that keeps it have been released here. cuFile must not be given two imports of
    /// one handle at once.
    pub unsafe fn import<T: Pod>(
        &self,
        stream: &Stream,
        handle: &IpcHandle,
    ) -> Result<DeviceBuffer<T>> {
        handle.expect(Kind::PoolBuffer)?;
        if stream.context() != self.context() {
            return Err(Error::invalid_argument(
                "the pool and the stream are in different contexts",
            ));
        }
        // SAFETY: the caller vouches for the memory, the elements are within it, and freeing it waits.
        unsafe {
            DeviceBuffer::foreign(stream, handle.len::<T>()?, |_| {
                let block = self.block(&mut handle.raw())?;
                self.context().ensure_has(block.as_raw(), handle)?;
                Ok((block.as_raw(), Keeper::Handle(Box::new(block))))
            })
        }
    }

    #[unsafe(call(cuMemPoolImportPointer(out, self, handle)))]
    unsafe fn block(#[parent] &self, handle: &mut CUmemPoolPtrExportData) -> Result<ImportedBlock>;

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.parent()
    }
}
