//! Shares of a GPU's multiprocessors.

use std::ptr;

use super::destructors;
use crate::driver::generated::*;
use crate::driver::work::{Site, StreamHandle};
use crate::driver::{Context, Stream};
use crate::handle::Handle;
use crate::{Error, Result, cuda_api};

/// A share of a GPU's multiprocessors, so that a long kernel elsewhere cannot keep its work waiting.
/// It needs CUDA 12.5.
///
/// Its [streams](Self::stream) belong to the primary context that it was split from, and so use that
/// one's buffers, kernels and libraries as any stream does. Clones share it, and dropping the last of
/// it and its streams waits for the device.
///
/// ```no_run
/// # fn run(context: &cuda_api::driver::Context) -> cuda_api::Result<()> {
/// let (small, rest) = context.split(16)?;
/// let (urgent, background) = (small.stream()?, rest.stream()?);
/// # Ok(())
/// # }
/// ```
#[cuda_api(
    handle = CUgreenCtx,
    parent = Context,
    shared,
    without(from_raw, borrow_raw, into_raw),
    unsafe(destroy = destroy, Send, Sync)
)]
pub struct GreenContext {
    multiprocessors: u32,
}

destructors! { destroy = cuGreenCtxDestroy(CUgreenCtx); }

const MULTIPROCESSORS: CUdevResourceType = CUdevResourceType::CU_DEV_RESOURCE_TYPE_SM;

#[cuda_api]
impl Context {
    /// Divides the GPU into a share of at least so many multiprocessors, and the rest. The driver
    /// rounds the number up, as to a multiple of 8 on an H100. This context's other streams go on
    /// using all of them.
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) unless both shares get some, and this is
    /// a primary context.
    pub fn split(&self, multiprocessors: u32) -> Result<(GreenContext, GreenContext)> {
        if !self.is_primary()? {
            return Err(Error::invalid_argument("only a primary context can be split"));
        }
        split(self, &self.multiprocessors()?, multiprocessors)
    }

    #[unsafe(call(cuCtxGetDevResource(self.as_raw(), out, MULTIPROCESSORS)))]
    fn multiprocessors(&self) -> Result<CUdevResource>;
}

#[cuda_api]
impl GreenContext {
    fn new(context: &Context, mut share: CUdevResource) -> Result<Self> {
        let mut description = ptr::null_mut();
        // SAFETY: the share is the driver's, and there is one.
        let this: Self = unsafe {
            cuDevResourceGenerateDesc(&raw mut description, &raw mut share, 1)?;
            Self::create(context, description, context.device()?.as_raw(), count(&share))
        }?;
        *context.was_split()? = true;
        Ok(this)
    }

    #[unsafe(call(
        cuGreenCtxCreate(out, description, device, CUgreenCtxCreate_flags::CU_GREEN_CTX_DEFAULT_STREAM.0),
        Self { multiprocessors },
        synchronizes
    ))]
    unsafe fn create(
        #[parent] context: &Context,
        description: CUdevResourceDesc,
        device: CUdevice,
        multiprocessors: u32,
    ) -> Result<Self>;

    /// The handle by which graphs know it.
    #[unsafe(call(cuCtxFromGreenCtx(out, self)))]
    pub(in crate::driver) fn as_context(&self) -> Result<CUcontext>;

    /// Leaves it there for as long as its context lasts.
    pub(in crate::driver) fn give_up(&self) {
        self.handle.give_up();
    }

    /// How many multiprocessors it has.
    #[inline]
    pub fn multiprocessors(&self) -> u32 {
        self.multiprocessors
    }

    /// The context that it lives in.
    #[inline]
    pub fn context(&self) -> &Context {
        self.parent()
    }

    /// Like [`Context::split`], for this share.
    pub fn split(&self, multiprocessors: u32) -> Result<(Self, Self)> {
        split(self.context(), &self.share()?, multiprocessors)
    }

    #[unsafe(call(cuGreenCtxGetDevResource(self, out, MULTIPROCESSORS)))]
    fn share(&self) -> Result<CUdevResource>;

    /// A new stream whose kernels run on this share, and so do those that are recorded on it.
    /// [`Graph::capture`](crate::driver::Graph::capture) refuses it.
    pub fn stream(&self) -> Result<Stream> {
        self.stream_with_priority(0)
    }

    /// Like [`stream`](Self::stream), with a [priority](Context::stream_with_priority).
    pub fn stream_with_priority(&self, priority: i32) -> Result<Stream> {
        let site = Site { context: self.context().clone(), share: Some(self.clone()) };
        self.create_stream(&site, priority).map(Stream::on_share)
    }

    #[unsafe(call(cuGreenCtxStreamCreate(out, self, CUstream_flags::CU_STREAM_NON_BLOCKING.0, priority)))]
    fn create_stream(&self, #[parent] site: &Site, priority: i32) -> Result<StreamHandle>;
}

fn count(share: &CUdevResource) -> u32 {
    // SAFETY: it is plain data, of the kind that was asked for.
    unsafe { share.u.sm.smCount }
}

fn split(
    context: &Context,
    all: &CUdevResource,
    least: u32,
) -> Result<(GreenContext, GreenContext)> {
    let (mut share, mut rest, mut shares) = (Default::default(), Default::default(), 1);
    if (1..count(all)).contains(&least) {
        // SAFETY: the input is the driver's, and there is room for one share.
        context.run(|| unsafe {
            cuDevSmResourceSplitByCount(
                &raw mut share,
                &raw mut shares,
                all,
                &raw mut rest,
                0,
                least,
            )
        })?;
    }
    if shares == 0 || count(&rest) == 0 {
        return Err(Error::invalid_argument(format_args!(
            "{} multiprocessors cannot be split into {least} and some more",
            count(all)
        )));
    }
    Ok((GreenContext::new(context, share)?, GreenContext::new(context, rest)?))
}
