//! Device memory in the order that textures need.

use std::fmt;
use std::marker::PhantomData;

use super::Texel;
use crate::driver::extras::destructors;
use crate::driver::generated::*;
use crate::driver::memory::{Access, Allocation, Keeper, Region};
use crate::driver::{Context, DeviceView, DeviceViewMut, Stream};
use crate::{Error, Result, cuda_api};

/// An image of one to three dimensions, which kernels reach through a [`Texture`](super::Texture) or a
/// [`Surface`](super::Surface). Its elements are in an order of the GPU's own, so they have no addresses.
///
/// Its uses on different streams are kept in order. Dropping the last of it, its textures and its
/// surfaces waits for the device.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # fn run(stream: &Stream) -> cuda_api::Result<()> {
/// let image = DeviceArray::from_slice(stream, &[2, 2], &[0.0_f32, 1.0, 2.0, 3.0])?;
/// assert_eq!(image.to_vec(stream)?, [0.0, 1.0, 2.0, 3.0]);
/// # Ok(())
/// # }
/// ```
pub struct DeviceArray<T> {
    pub(super) handle: ArrayHandle,
    /// It stands for the elements in the order of streams.
    pub(super) allocation: Allocation,
    shape: Box<[usize]>,
    element: PhantomData<T>,
}

#[cuda_api(handle = CUarray, parent = Context, shared, unsafe(destroy = destroy, never_synchronizes, Send, Sync))]
pub(super) struct ArrayHandle;

destructors! { destroy = cuArrayDestroy(CUarray); }

#[cuda_api]
impl ArrayHandle {
    #[unsafe(call(cuArray3DCreate_v2(out, description)))]
    fn new(#[parent] context: &Context, description: &CUDA_ARRAY3D_DESCRIPTOR) -> Result<Self>;
}

impl<T: Texel> DeviceArray<T> {
    /// Allocates `[width]`, `[height, width]` or `[depth, height, width]` elements, whose values are
    /// unspecified.
    pub fn new(stream: &Stream, shape: &[usize]) -> Result<Self> {
        if !(1..=3).contains(&shape.len()) || shape.iter().any(|it| !(1..1 << 20).contains(it)) {
            return Err(Error::invalid_argument(format_args!(
                "an array has one to three sizes, each within the GPU's limits, and not {shape:?}"
            )));
        }
        let [width, height, depth] = extents(shape, 0);
        let description = CUDA_ARRAY3D_DESCRIPTOR {
            Width: width,
            Height: height,
            Depth: depth,
            Format: T::FORMAT,
            NumChannels: T::CHANNELS,
            Flags: CUDA_ARRAY3D_SURFACE_LDST,
        };
        let (context, mut made) = (stream.context(), None);
        let make = || {
            let handle = context
                .releases()
                .heap
                .with_room(context, || ArrayHandle::new(context, &description));
            let handle = handle.map_err(|it| it.with_log(&format!("for an array of {shape:?}")))?;
            Ok((0, Keeper::Handle(Box::new(made.insert(handle).clone()))))
        };
        // SAFETY: the address 0 stands for no memory, and the handle's release waits for the device.
        let allocation = unsafe { Allocation::foreign(stream, make) }?;
        let handle = made.expect("it has been made");
        Ok(Self { handle, allocation, shape: shape.into(), element: PhantomData })
    }

    /// Allocates a copy of `values`, which are row after row.
    pub fn from_slice(stream: &Stream, shape: &[usize], values: &[T]) -> Result<Self> {
        let mut array = Self::new(stream, shape)?;
        array.copy_from(stream, &stream.alloc_from(values)?).map(|()| array)
    }

    /// Queues a copy of `from`, which has all elements row after row, over this.
    pub fn copy_from<'a>(
        &mut self,
        stream: &Stream,
        from: impl Into<DeviceView<'a, T>>,
    ) -> Result<()> {
        self.copy(stream, from.into(), Access::Write)
    }

    /// Queues a copy of all elements over `to`, row after row.
    pub fn copy_to<'a>(&self, stream: &Stream, to: impl Into<DeviceViewMut<'a, T>>) -> Result<()> {
        self.copy(stream, to.into().view, Access::Read)
    }

    /// Copies all elements to the host through `stream`, row after row.
    pub fn to_vec(&self, stream: &Stream) -> Result<Vec<T>> {
        let mut elements = stream.alloc(self.shape.iter().product())?;
        self.copy_to(stream, &mut elements).and_then(|()| elements.to_vec())
    }

    /// `access` is what the copy does to the array.
    fn copy(&self, stream: &Stream, view: DeviceView<'_, T>, access: Access) -> Result<()> {
        if view.len() != self.shape.iter().product() {
            let (len, shape) = (view.len(), &self.shape);
            return Err(Error::invalid_argument(format_args!(
                "{len} elements do not make an array of {shape:?}"
            )));
        }
        let ([width, height, depth], mut copy) =
            (extents(&self.shape, 1), CUDA_MEMCPY3D::default());
        (copy.WidthInBytes, copy.Height, copy.Depth) = (width * size_of::<T>(), height, depth);
        let (array, linear) =
            (CUmemorytype::CU_MEMORYTYPE_ARRAY, CUmemorytype::CU_MEMORYTYPE_UNIFIED);
        let other = if access == Access::Write {
            (copy.dstMemoryType, copy.dstArray) = (array, self.handle.as_raw());
            (copy.srcMemoryType, copy.srcDevice) = (linear, view.address());
            (copy.srcPitch, copy.srcHeight) = (copy.WidthInBytes, height);
            Access::Read
        } else {
            (copy.srcMemoryType, copy.srcArray) = (array, self.handle.as_raw());
            (copy.dstMemoryType, copy.dstDevice) = (linear, view.address());
            (copy.dstPitch, copy.dstHeight) = (copy.WidthInBytes, height);
            Access::Write
        };
        let uses = [
            (Region { allocation: &self.allocation, address: 0, size: 0 }, access),
            (view.region, other),
        ];
        uses.iter().try_for_each(|(region, _)| region.ensure_within(stream.context()))?;
        let stream = stream.target()?;
        // SAFETY: both have so many elements, and their release follows this work.
        let queue = |stream| unsafe { cuMemcpy3DAsync_v2(&raw const copy, stream) };
        stream.using(stream.enter()?, &uses, || stream.with_context_current(queue))
    }

    /// Its sizes, the width last.
    #[inline]
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.allocation.context()
    }

    /// The handle, for the C API, with the effects that [`DeviceBuffer::as_raw`](crate::driver::DeviceBuffer::as_raw) has.
    pub fn as_raw(&self) -> CUarray {
        self.allocation.expose();
        self.handle.as_raw()
    }
}

/// The width, the height and the depth, with `missing` for those that it does not have.
fn extents(shape: &[usize], missing: usize) -> [usize; 3] {
    [0, 1, 2].map(|axis| shape.iter().rev().nth(axis).copied().unwrap_or(missing))
}

impl<T> fmt::Debug for DeviceArray<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceArray({}{:?})", std::any::type_name::<T>(), self.shape)
    }
}
