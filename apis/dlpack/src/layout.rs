//! Shapes and strides whose arithmetic cannot overflow.

use std::ops::Range;

use cuda_api::Result;

use crate::{DataType, refuse};

/// Every extent, the count of elements, and the span in bytes fit an `isize`.
#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub(crate) shape: Vec<usize>,
    pub(crate) strides: Vec<isize>,
    pub(crate) len: usize,
    /// The elements that it lies within, counted from the first. Negative strides reach back.
    pub(crate) span: Range<isize>,
}

impl Layout {
    /// Without `strides`, the elements are in row-major order with no gaps.
    pub(crate) fn new(shape: &[usize], strides: Option<&[isize]>, ty: DataType) -> Result<Self> {
        if let Some(strides) = strides.filter(|strides| strides.len() != shape.len()) {
            refuse!("shape {shape:?} and strides {strides:?} differ in length");
        }
        match (Self::checked(shape, strides, ty.size().cast_signed()), strides) {
            (Some(layout), _) => Ok(layout),
            (None, None) => refuse!("shape {shape:?} of {ty} overflows a size"),
            (None, Some(strides)) => {
                refuse!("shape {shape:?} of {ty} with strides {strides:?} overflows a size")
            }
        }
    }

    fn checked(shape: &[usize], strides: Option<&[isize]>, size: isize) -> Option<Self> {
        i32::try_from(shape.len()).ok()?;
        let (mut row_major, mut count) = (vec![0; shape.len()], 1_isize);
        for (stride, extent) in row_major.iter_mut().zip(shape).rev() {
            *stride = count;
            count = count.checked_mul(isize::try_from(*extent).ok()?.max(1))?;
        }
        count.checked_mul(size)?;
        let (shape, strides) = (shape.to_vec(), strides.map_or(row_major, <[_]>::to_vec));
        if shape.contains(&0) {
            return Some(Self { shape, strides, len: 0, span: 0..0 });
        }
        let mut span = 0..1_isize;
        for (extent, stride) in shape.iter().zip(&strides) {
            let reach = (extent.cast_signed() - 1).checked_mul(*stride)?;
            let end = if reach < 0 { &mut span.start } else { &mut span.end };
            *end = end.checked_add(reach)?;
        }
        span.end.checked_sub(span.start)?.checked_mul(size)?;
        Some(Self { shape, strides, len: count.cast_unsigned(), span })
    }

    /// The extent and stride of each axis that is stepped along, last first. The others' strides
    /// mean nothing, and frameworks differ in what they put there.
    fn axes(&self) -> impl Iterator<Item = (usize, isize)> {
        let axes = self.shape.iter().copied().zip(self.strides.iter().copied()).rev();
        axes.filter(|(extent, _)| *extent > 1 && self.len > 0)
    }

    pub(crate) fn is_contiguous(&self) -> bool {
        let step = |expected: isize, (extent, stride): (usize, isize)| {
            (stride == expected).then(|| expected * extent.cast_signed())
        };
        self.axes().try_fold(1, step).is_some()
    }

    pub(crate) fn is_broadcast(&self) -> bool {
        self.axes().any(|(_, stride)| stride == 0)
    }

    /// The distance in elements from the first to the one that is `index`th in row-major order.
    pub(crate) fn offset(&self, mut index: usize) -> isize {
        let step = |(extent, stride): (usize, isize)| {
            let position = index % extent;
            index /= extent;
            position.cast_signed() * stride
        };
        self.axes().map(step).sum()
    }
}
