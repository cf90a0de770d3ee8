//! Buffers that other processes can use.

use std::ffi::c_void;

use bytemuck::Pod;

use super::handle::Kind;
use super::{DESCRIPTOR, IpcHandle};
use crate::driver::extras::destructors;
use crate::driver::extras::mapping::{Mapping, Physical, granule};
use crate::driver::generated::*;
use crate::driver::memory::Keeper;
use crate::driver::ownership::thread;
use crate::driver::{Context, DeviceAttribute, DeviceBuffer, Stream};
use crate::handle::Handle;
use crate::{Error, Result, cuda_api};

/// Memory that lasts for as long as any process has it.
struct Shareable {
    _mapping: Mapping,
    memory: Physical,
}

#[cuda_api]
impl Physical {
    #[unsafe(call(cuMemImportFromShareableHandle(out, descriptor, DESCRIPTOR)))]
    fn import(#[parent] context: &Context, descriptor: *mut c_void) -> Result<Self>;

    #[unsafe(call(cuMemExportToShareableHandle(descriptor, self, DESCRIPTOR, 0)))]
    unsafe fn export(&self, descriptor: *mut c_void) -> Result<()>;
}

#[cuda_api(handle = CUdeviceptr, parent = Context, unsafe(destroy = close, Send, Sync))]
struct Opened;

destructors! { close = cuIpcCloseMemHandle(CUdeviceptr); }

#[cuda_api]
impl Opened {
    #[unsafe(call(
        cuIpcOpenMemHandle_v2(out, handle, CUipcMem_flags::CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS.0),
        synchronizes
    ))]
    unsafe fn new(#[parent] context: &Context, handle: CUipcMemHandle) -> Result<Self>;
}

#[cuda_api]
impl Context {
    #[unsafe(call(cuIpcGetMemHandle(out, address)))]
    fn legacy_handle(&self, address: CUdeviceptr) -> Result<CUipcMemHandle>;

    #[unsafe(call(cuMemPoolExportPointer(out, address)))]
    fn pool_handle(&self, address: CUdeviceptr) -> Result<CUmemPoolPtrExportData>;

    #[unsafe(call(cuMemGetAddressRange_v2(out, out, address)))]
    fn allocation_at(&self, address: CUdeviceptr) -> Result<(CUdeviceptr, usize)>;

    /// Refuses a handle whose bytes are not all within the allocation that was imported at `address`.
    pub(super) fn ensure_has(&self, address: CUdeviceptr, handle: &IpcHandle) -> Result<()> {
        let ((start, size), IpcHandle { offset, size: needed, .. }) =
            (self.allocation_at(address)?, handle);
        let size = size - (address - start) as usize;
        match offset.checked_add(*needed) {
            Some(end) if end <= size => Ok(()),
            _ => Err(Error::invalid_argument(format_args!(
                "the handle names {needed} bytes at an offset of {offset}, and its memory has {size}"
            ))),
        }
    }
}

impl Stream {
    /// Like [`alloc`](Self::alloc), for memory that another process can [import](Self::import) safely. It
    /// takes a multiple of 2 MiB, and its drop waits for the device.
    pub fn alloc_shareable<T: Pod>(&self, len: usize) -> Result<DeviceBuffer<T>> {
        self.map_shareable(len, |size| Physical::new(self.context(), size, DESCRIPTOR))
    }

    /// Uses another process's buffer from [`alloc_shareable`](Self::alloc_shareable). The memory stays
    /// allocated until all processes have dropped it or have ended. Their uses are not ordered with ours.
    pub fn import<T: Pod>(&self, handle: &IpcHandle) -> Result<DeviceBuffer<T>> {
        let descriptor = handle.expect(Kind::Buffer)?;
        self.map_shareable(handle.len::<T>()?, |_| Physical::import(self.context(), descriptor))
    }

    fn map_shareable<T: Pod>(
        &self,
        len: usize,
        memory: impl FnOnce(usize) -> Result<Physical>,
    ) -> Result<DeviceBuffer<T>> {
        let map = |size: usize| {
            let (context, needed) =
                (self.context(), "memory that is shared through file descriptors");
            context.device()?.require(DeviceAttribute::HAS_SHAREABLE_MEMORY, needed)?;
            let size = size.max(1).next_multiple_of(granule(context)?);
            let (memory, mapping) = (memory(size)?, Mapping::reserve(context, size)?);
            mapping.push(&memory, size)?;
            Ok((
                mapping.address(),
                Keeper::Handle(Box::new(Shareable { _mapping: mapping, memory })),
            ))
        };
        // SAFETY: so many bytes are mapped, and the mapping's drop waits for the device.
        unsafe { DeviceBuffer::foreign(self, len, map) }
    }

    /// Uses memory that another process has exported in the older way, as PyTorch and CuPy do. Its drop
    /// waits for the device.
    ///
    /// # Safety
    /// The other process must keep the memory allocated, and itself alive, until the buffer and all that
    /// keeps it have been released here. cuFile must not be given two imports of one handle at once.
    pub unsafe fn import_legacy<T: Pod>(&self, handle: &IpcHandle) -> Result<DeviceBuffer<T>> {
        handle.expect(Kind::LegacyBuffer)?;
        // SAFETY: the caller vouches for the memory, the elements are within it, and closing it waits.
        unsafe {
            DeviceBuffer::foreign(self, handle.len::<T>()?, |_| {
                let opened = Opened::new(self.context(), handle.raw())?;
                opened.parent().ensure_has(opened.as_raw(), handle)?;
                Ok((opened.as_raw() + handle.offset as u64, Keeper::Handle(Box::new(opened))))
            })
        }
    }
}

impl<T: Pod> DeviceBuffer<T> {
    /// A handle for another process. This waits for the work on the buffer, and then lets its address
    /// escape. If that has happened before, or the buffer has no stream, it waits for the whole context.
    ///
    /// | a buffer from | is imported by |
    /// |---|---|
    /// | [`Stream::alloc_shareable`] | [`Stream::import`] |
    /// | a [shareable pool](crate::driver::MemoryPool::shareable) | [`ImportedPool::import`](super::ImportedPool::import) |
    /// | [`zeroed`](Self::zeroed) or [`from_slice`](Self::from_slice) | [`Stream::import_legacy`], PyTorch or CuPy |
    pub fn export(&self) -> Result<IpcHandle> {
        thread::ensure_free("a graph cannot hold an export")?;
        let (context, size) = (self.context(), self.as_view().region.size);
        self.allocation.wait_for_queued_uses()?;
        let address = self.as_raw();
        // SAFETY: that call writes a new descriptor.
        let export = |it: &Shareable| unsafe {
            IpcHandle::of_descriptor(Kind::Buffer, size, |to| it.memory.export(to))
        };
        if let Some(handle) = self.allocation.with_keeper(export) {
            return handle;
        }
        match self.stream() {
            None if size > 0 => {
                Ok(IpcHandle::of_raw(Kind::LegacyBuffer, context.legacy_handle(address)?, size))
            }
            Some(_) if size > 0 && self.allocation.pool().is_some_and(|pool| pool.is_shareable) => {
                Ok(IpcHandle::of_raw(Kind::PoolBuffer, context.pool_handle(address)?, size))
            }
            _ => Err(Error::invalid_argument(
                "only a buffer from `alloc_shareable`, a shareable pool, `zeroed` or `from_slice` can be \
                 exported, and of those only the first can be empty",
            )),
        }
    }
}
