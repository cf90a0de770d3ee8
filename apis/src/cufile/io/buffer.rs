//! Memory that cuFile reads into and writes from.

use std::ffi::c_void;
use std::ops::{Bound, Range, RangeBounds};
use std::ptr;

use super::aliases::Claim;
use super::session::prepare;
use crate::driver::ownership::{Relaxed, thread};
use crate::driver::{
    CU_STREAM_LEGACY, Context, DeviceBuffer, DeviceView, DeviceViewMut, PinnedBuffer, Pod,
    SharedView, cuStreamSynchronize,
};
use crate::{Error, Result};

/// Device or host memory that can be written to a file.
///
/// # Safety
/// `byte_len` bytes at `base` must be allocated and initialised. Both must stay the same, also
/// when the value moves, until it is dropped or changed through `&mut` by other methods than these.
pub unsafe trait Buffer {
    /// The address of its first byte.
    fn base(&self) -> *const c_void;

    /// Its size in bytes.
    fn byte_len(&self) -> usize;

    /// The context that it lives in, if it is CUDA's.
    #[inline]
    fn context(&self) -> Option<&Context> {
        None
    }

    /// Whether a value that does not borrow from this one may refer to the same memory, as a clone
    /// of a [`SharedView`] does, or any view of a DLPack tensor. A [registration](super::Registered)
    /// of such a buffer outlasts the transfers of the others.
    ///
    /// Also return true for CUDA memory that this crate does not free. A callback cannot deregister
    /// it, and this keeps the buffer from being dropped there.
    #[inline]
    fn may_be_aliased(&self) -> bool {
        false
    }
}

/// Memory that a file can be read into.
///
/// # Safety
/// Any bytes must be valid there, and `base_mut` must be `base` with the right to write.
pub unsafe trait BufferMut: Buffer {
    /// The address of its first byte.
    fn base_mut(&mut self) -> *mut c_void;
}

macro_rules! readable {
    ($($ty:ty => |$this:ident| $pointer:expr, $context:expr $(, aliased: $aliased:expr)?;)*) => {$(
        // SAFETY: the elements are initialised, and do not move with the value that refers to them.
        unsafe impl<T: Pod> Buffer for $ty {
            #[inline]
            fn base(&self) -> *const c_void {
                let $this = self;
                $pointer
            }

            #[inline]
            fn byte_len(&self) -> usize {
                self.len() * size_of::<T>()
            }

            #[allow(unused_variables)]
            #[inline]
            fn context(&self) -> Option<&Context> {
                let $this = self;
                $context
            }

            $(#[inline] fn may_be_aliased(&self) -> bool { $aliased })?
        }
    )*};
}

macro_rules! writable {
    ($($ty:ty => |$this:ident| $pointer:expr;)*) => {$(
        // SAFETY: any bytes are a valid `T`.
        unsafe impl<T: Pod> BufferMut for $ty {
            #[inline]
            fn base_mut(&mut self) -> *mut c_void {
                let $this = self;
                $pointer
            }
        }
    )*};
}

fn on_device(address: u64) -> *const c_void {
    ptr::without_provenance(address as usize)
}

readable! {
    DeviceBuffer<T> => |buffer| on_device(buffer.as_raw()), Some(buffer.context());
    DeviceView<'_, T> => |view| on_device(view.as_raw()), Some(DeviceView::context(*view)), aliased: true;
    DeviceViewMut<'_, T> => |view| on_device(view.as_raw()), Some(view.context()), aliased: true;
    SharedView<T> => |view| on_device(view.as_view().as_raw()), Some(view.context()), aliased: true;
    PinnedBuffer<T> => |buffer| buffer.as_raw().cast(), Some(buffer.context());
    Vec<T> => |vec| vec.as_ptr().cast(), None;
    [T] => |slice| slice.as_ptr().cast(), None;
}

writable! {
    DeviceBuffer<T> => |buffer| buffer.base().cast_mut();
    DeviceViewMut<'_, T> => |view| view.base().cast_mut();
    PinnedBuffer<T> => |buffer| buffer.as_raw().cast();
    Vec<T> => |vec| Vec::as_mut_ptr(vec).cast();
    [T] => |slice| slice.as_mut_ptr().cast();
}

/// Comes before cuFile is given a buffer, whose last registration may have been put off.
pub(super) fn prepare_for(buffer: &(impl Buffer + ?Sized)) -> Result<Claim> {
    let claim = Claim::of(buffer);
    prepare()?;
    match buffer.context() {
        Some(context) if thread::is_free() => context.deregister_now(),
        // A capture can undo none, and is refused only the memory that is concerned.
        _ => Context::deregister_slice_now(addresses(buffer)),
    }?;
    Ok(claim)
}

pub(super) fn addresses(buffer: &(impl Buffer + ?Sized)) -> Range<usize> {
    let start: usize = buffer.base().expose_provenance();
    start..start + buffer.byte_len()
}

/// Runs `call` with the buffer's context current, if it has one.
pub(super) fn within<T>(context: Option<&Context>, call: impl FnOnce() -> Result<T>) -> Result<T> {
    // cuFile may allocate or wait, which would end this thread's capture.
    let _relaxed: Option<Relaxed> = Relaxed::in_a_capture();
    match context {
        Some(context) => context.run(call),
        None => call(),
    }
}

/// Runs `call` in the context, after the work on its default stream, for which cuFile does not wait by
/// itself. It may use that stream too, so captures that would mind are kept away.
pub(super) fn in_order<T>(
    context: Option<&Context>,
    call: impl FnOnce() -> Result<T>,
) -> Result<T> {
    match context {
        Some(context) => context.run_on_default_stream(|| {
            // SAFETY: the handle stands for the current context's default stream.
            unsafe { cuStreamSynchronize(CU_STREAM_LEGACY) }.and_then(|()| call())
        }),
        None => within(None, call),
    }
}

/// One transfer's place in a buffer and in a file, checked against both.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) size: usize,
    pub(super) buffer_offset: i64,
    pub(super) file_offset: i64,
}

impl Extent {
    pub(super) fn new(
        buffer: &(impl Buffer + ?Sized),
        range: impl RangeBounds<usize>,
        file_offset: u64,
    ) -> Result<Self> {
        let len = buffer.byte_len();
        let start = match range.start_bound() {
            Bound::Included(start) => *start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(end) => *end,
            Bound::Unbounded => len,
        };
        let (Ok(buffer_offset), true) = (i64::try_from(start), start <= end && end <= len) else {
            return Err(Error::invalid_argument(format_args!(
                "bytes {start}..{end} are not within a buffer of {len}"
            )));
        };
        let size = end - start;
        if i64::try_from(file_offset.saturating_add(size as u64)).is_err() {
            return Err(Error::invalid_argument(format_args!(
                "no file reaches {size} bytes past offset {file_offset}"
            )));
        }
        Ok(Self { size, buffer_offset, file_offset: file_offset as i64 })
    }

    /// The offset in the buffer at which it ends.
    #[inline]
    pub(super) fn end(self) -> usize {
        self.buffer_offset as usize + self.size
    }

    /// What is left after `count` bytes, which must not be more than `size`.
    #[inline]
    pub(super) fn after(self, count: usize) -> Self {
        Self {
            size: self.size - count,
            buffer_offset: self.buffer_offset + count as i64,
            file_offset: self.file_offset + count as i64,
        }
    }
}
