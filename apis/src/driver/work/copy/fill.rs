//! Setting every element to one value.

use bytemuck::Pod;

use crate::Result;
use crate::driver::generated::*;
use crate::driver::memory::{Access, Region};
use crate::driver::{DeviceViewMut, Stream};

impl Stream {
    /// Queues the setting of every element of a buffer or a view to `value`.
    #[inline]
    pub fn fill<'a, T: Pod>(&self, to: impl Into<DeviceViewMut<'a, T>>, value: T) -> Result<()> {
        self.target()?.fill_bytes(to.into().view.region, bytemuck::bytes_of(&value))
    }

    fn fill_bytes(&self, to: Region<'_>, value: &[u8]) -> Result<()> {
        to.ensure_within(self.context())?;
        if to.size == 0 {
            return Ok(());
        }
        let fits = |width: &usize| {
            value.len().is_multiple_of(*width) && to.address.is_multiple_of(*width as u64)
        };
        let repeats = |width: &usize| value.chunks(*width).all(|word| word == &value[..*width]);
        let set = |offset: usize, word: &[u8], count: usize| {
            let address = to.address + offset as u64;
            // SAFETY: each caller names aligned words within the region, whose release follows this work.
            self.in_context(|stream| unsafe {
                match *word {
                    [a, b, c, d] => {
                        cuMemsetD32Async(address, u32::from_ne_bytes([a, b, c, d]), count, stream)
                    }
                    [a, b] => cuMemsetD16Async(address, u16::from_ne_bytes([a, b]), count, stream),
                    _ => cuMemsetD8Async(address, word[0], count, stream),
                }
            })
        };
        self.using(self.enter()?, &[(to, Access::Write)], || {
            if let Some(width) = [1, 2, 4].into_iter().filter(fits).find(repeats) {
                return set(0, &value[..width], to.size / width);
            }
            // The driver repeats four bytes at most. So set one element, and keep doubling that.
            let width = [4, 2].into_iter().find(fits).unwrap_or(1);
            value
                .chunks(width)
                .enumerate()
                .try_for_each(|(index, word)| set(index * width, word, 1))?;
            let mut done = value.len();
            while done < to.size {
                let (target, size) = (to.address + done as u64, done.min(to.size - done));
                // SAFETY: both parts are within the region, and do not overlap.
                self.with_context_current(|stream| unsafe {
                    cuMemcpyDtoDAsync_v2(target, to.address, size, stream)
                })?;
                done += size;
            }
            Ok(())
        })
    }
}
