//! Copies that go on while the host does, and those that take an offset.

use bytemuck::Pod;

use super::unequal;
use crate::Result;
use crate::driver::memory::{Access, Region};
use crate::driver::recording::recorder;
use crate::driver::{
    CUstream, DeviceBuffer, DeviceView, DeviceViewMut, Pending, PinnedBuffer, Refused, Stream,
    cuMemcpyDtoHAsync_v2, cuMemcpyHtoDAsync_v2,
};

type Started<T> = Result<Pending<PinnedBuffer<T>>, Refused<PinnedBuffer<T>>>;

impl Stream {
    /// Queues a copy of all of `from` over the elements of `to` from `offset` on.
    ///
    /// Like [`upload`](Self::upload) and [`download`](Self::download), it refuses a buffer of another
    /// context. Prefer [`copy_into`](Self::copy_into), which also takes views and host memory.
    pub fn copy<T: Pod>(
        &self,
        from: &DeviceBuffer<T>,
        to: &mut DeviceBuffer<T>,
        offset: usize,
    ) -> Result<()> {
        [from, to].iter().try_for_each(|it| it.as_view().region.ensure_within(self.context()))?;
        self.target()?.copy_on_device(from.as_view().region, to.part(offset, from.len())?.region)
    }

    /// Queues a copy of all of `from` over the elements of `to` from `offset` on. The result holds
    /// `from` until the copy is done.
    ///
    /// Prefer [`try_upload`](Self::try_upload), which takes views, and gives `from` back on an error.
    pub fn upload<T: Pod>(
        &self,
        from: PinnedBuffer<T>,
        to: &mut DeviceBuffer<T>,
        offset: usize,
    ) -> Result<Pending<PinnedBuffer<T>>> {
        to.as_view().region.ensure_within(self.context())?;
        let len = to.part(offset, from.len())?.len();
        Ok(self.try_upload(from, to.slice_mut(offset..offset + len))?)
    }

    /// Queues a copy that fills `to` with the elements of `from` from `offset` on. The result holds
    /// `to` until the copy is done.
    ///
    /// Prefer [`try_download`](Self::try_download), which takes views, and gives `to` back on an error.
    pub fn download<T: Pod>(
        &self,
        from: &DeviceBuffer<T>,
        offset: usize,
        to: PinnedBuffer<T>,
    ) -> Result<Pending<PinnedBuffer<T>>> {
        from.as_view().region.ensure_within(self.context())?;
        Ok(self.try_download(from.part(offset, to.len())?, to)?)
    }

    /// Queues a copy of `from` over a buffer or a view of the same length. The result holds `from`
    /// until the copy is done, and an error gives it back.
    pub fn try_upload<'a, T: Pod>(
        &self,
        from: PinnedBuffer<T>,
        to: impl Into<DeviceViewMut<'a, T>>,
    ) -> Result<Pending<PinnedBuffer<T>>, Refused<PinnedBuffer<T>>> {
        let to = to.into().view;
        if from.len() != to.len() {
            return Err(Refused::new(unequal(from.len(), to.len()), from));
        }
        self.upload_region(from, to.region)
    }

    /// Both have the same size.
    pub(super) fn upload_region<T: Pod>(
        &self,
        from: PinnedBuffer<T>,
        to: Region<'_>,
    ) -> Started<T> {
        let (host, Region { address, size, .. }) = (from.address().cast(), to);
        // SAFETY: both have that size. `Pending` or the graph keeps the host's memory alive and
        // untouched, and the release of the device's follows this work.
        self.transfer(from, (to, Access::Write), |stream| unsafe {
            cuMemcpyHtoDAsync_v2(address, host, size, stream)
        })
    }

    /// Queues a copy of a buffer or a view over `to`, which has the same length. The result holds
    /// `to` until the copy is done, and an error gives it back.
    pub fn try_download<'a, T: Pod>(
        &self,
        from: impl Into<DeviceView<'a, T>>,
        to: PinnedBuffer<T>,
    ) -> Result<Pending<PinnedBuffer<T>>, Refused<PinnedBuffer<T>>> {
        let from = from.into();
        if from.len() != to.len() {
            return Err(Refused::new(unequal(from.len(), to.len()), to));
        }
        let (host, Region { address, size, .. }) = (to.address().cast(), from.region);
        // SAFETY: as in `try_upload`; and any bytes are a valid `T`.
        self.transfer(to, (from.region, Access::Read), |stream| unsafe {
            cuMemcpyDtoHAsync_v2(host, address, size, stream)
        })
    }

    fn transfer<T: Pod>(
        &self,
        host: PinnedBuffer<T>,
        device: (Region<'_>, Access),
        copy: impl Fn(CUstream) -> Result<()>,
    ) -> Started<T> {
        if let Err(error) = device.0.ensure_within(self.context()) {
            return Err(Refused::new(error, host));
        }
        let queue = |stream: &Self| {
            stream.using(stream.enter()?, &[device], || stream.with_context_current(copy))
        };
        if !recorder::is_active() {
            return Pending::copy(self, host, |_| queue(self));
        }
        let record = || {
            if host.context() != self.context() {
                recorder::forbid("a graph cannot hold pinned memory of another context")?;
            }
            // Without its buffer, the graph must not come to be.
            queue(&*self.target()?).inspect_err(recorder::fail)
        };
        match record() {
            Ok(()) => Ok(Pending::recorded(recorder::keep_pinned(host.into_bytes()))),
            Err(error) => Err(Refused::new(error, host)),
        }
    }
}
