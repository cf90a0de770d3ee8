//! Views that are one run of bytes, as cuFile needs.

use std::ffi::c_void;
use std::ops::Deref;

use cuda_api::Result;
use cuda_api::cufile::{Buffer, BufferMut};
use cuda_api::driver::Context;

use crate::{Element, View, ViewMut};

/// A view in row-major order with no gaps, which makes it a [`Buffer`] for cuFile.
///
/// A transfer that is not queued on a stream does not wait for non-blocking streams, which
/// frameworks' are apart from the default one: synchronise first.
///
/// ```no_run
/// # use cuda_api::{cufile::File, driver::Context};
/// # fn run(context: &Context, file: &File, tensor: &cuda_api_dlpack::Tensor) -> cuda_api::Result<()> {
/// let mut weights = tensor.view_mut::<f32>(context)?.into_contiguous()?;
/// file.read_at(&mut weights, .., 0)?;
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct Contiguous<V>(V);

macro_rules! impl_buffer {
    ($($view:ident)*) => {$(
        impl<T: Element> $view<T> {
            /// Checks it for cuFile.
            ///
            /// # Errors
            /// [`InvalidArgument`](cuda_api::ErrorKind::InvalidArgument) unless it
            /// [is contiguous](crate::Tensor::is_contiguous).
            pub fn into_contiguous(self) -> Result<Contiguous<Self>> {
                self.ensure_contiguous().map(|()| Contiguous(self))
            }
        }

        // SAFETY: with no gaps, those bytes are its elements. It keeps them alive and in place.
        unsafe impl<T: Element> Buffer for Contiguous<$view<T>> {
            fn base(&self) -> *const c_void {
                self.first
            }

            fn byte_len(&self) -> usize {
                self.len() * size_of::<T>()
            }

            fn context(&self) -> Option<&Context> {
                Some(self.0.context())
            }

            fn may_be_aliased(&self) -> bool {
                true
            }
        }
    )*};
}

impl_buffer!(View ViewMut);

// SAFETY: the tensor is writable, and any bytes are a valid `T`.
unsafe impl<T: Element> BufferMut for Contiguous<ViewMut<T>> {
    fn base_mut(&mut self) -> *mut c_void {
        self.first
    }
}

impl<V> Deref for Contiguous<V> {
    type Target = V;

    fn deref(&self) -> &V {
        &self.0
    }
}
