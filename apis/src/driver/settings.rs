//! A context's limits and preferences, which all its users in the process share.

use std::sync::MutexGuard;

use super::Context;
use super::generated::*;
use super::ownership::{lock, thread};
use crate::__private::is_in_subscriber;
use crate::{Error, Result, cuda_api};

#[cuda_api]
impl Context {
    /// One of its limits, such as the bytes of each thread's stack.
    #[unsafe(call(cuCtxGetLimit(out, limit)))]
    pub fn limit(&self, limit: CUlimit) -> Result<usize>;

    /// Changes a limit for all kernels of the context. It may wait for all their work, and the driver
    /// may round the value. Set the sizes of the heap and of `printf`'s buffer before the first
    /// kernel that uses them, since the driver refuses it afterwards.
    ///
    /// The stack only grows: a smaller size changes nothing, since graphs may need the larger one.
    ///
    /// ```no_run
    /// # use cuda_api::driver::*;
    /// # fn run(context: &Context) -> cuda_api::Result<()> {
    /// // Room for a kernel that recurses deeply.
    /// context.set_limit(CUlimit::CU_LIMIT_STACK_SIZE, 4096)?;
    /// # Ok(())
    /// # }
    /// ```
    ///
    /// # Errors
    /// [`InvalidArgument`](crate::ErrorKind::InvalidArgument) for a larger stack, once the context has been
    /// split into green contexts. The driver would move the stacks without waiting for their work.
    pub fn set_limit(&self, limit: CUlimit, value: usize) -> Result<()> {
        if limit != CUlimit::CU_LIMIT_STACK_SIZE {
            return self.set_any_limit(limit, value);
        }
        thread::ensure_free("a graph cannot hold a change of the stack's size")?;
        let was_split = self.was_split()?;
        match (value > self.limit(limit)?, *was_split) {
            (false, _) => Ok(()),
            (true, false) => self.set_any_limit(limit, value),
            (true, true) => Err(Error::invalid_argument(
                "the stack cannot grow once the context has been split: set its size before that",
            )),
        }
    }

    /// A subscriber may have interrupted the lock's holder.
    pub(super) fn was_split(&self) -> Result<MutexGuard<'_, bool>> {
        if is_in_subscriber() {
            let problem: &str = "a subscriber cannot split a context, or set the size of its stack";
            return Err(Error::invalid_argument(problem));
        }
        Ok(lock(&self.releases().was_split))
    }

    #[unsafe(call(cuCtxSetLimit(limit, value), synchronizes))]
    fn set_any_limit(&self, limit: CUlimit, value: usize) -> Result<()>;

    /// How its kernels would like a multiprocessor's memory divided between the first-level cache and
    /// shared memory.
    #[unsafe(call(cuCtxGetCacheConfig(out)))]
    pub fn cache_preference(&self) -> Result<CUfunc_cache>;

    /// Changes that preference, which the driver is free to ignore.
    /// [`Kernel::PREFERRED_SHARED_MEMORY_CARVEOUT`](super::Kernel::PREFERRED_SHARED_MEMORY_CARVEOUT)
    /// overrides it for one kernel.
    #[unsafe(call(cuCtxSetCacheConfig(preference), synchronizes))]
    pub fn set_cache_preference(&self, preference: CUfunc_cache) -> Result<()>;
}
