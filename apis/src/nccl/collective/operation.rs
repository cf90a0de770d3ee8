//! One call on one rank.

use std::ffi::c_void;

use bytemuck::Pod;

use crate::Result;
use crate::driver::{CUstream, DeviceView};
use crate::nccl::*;

/// How the ranks' elements are combined.
///
/// ```no_run
/// # use cuda_api::driver::*;
/// # use cuda_api::nccl::{Communicator, Reduction};
/// # fn run(stream: &Stream, communicator: &Communicator, losses: &mut DeviceBuffer<f32>) -> cuda_api::Result<()> {
/// communicator.all_reduce_in_place(stream, losses, Reduction::Average)?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum.
    Sum,
    /// Their product.
    Product,
    /// The least.
    Min,
    /// The greatest.
    Max,
    /// Their sum, divided by the number of ranks.
    Average,
}

impl Reduction {
    /// What does the same among so many ranks. NCCL's average over one rank leaves out the last elements
    /// of some lengths, such as 5,001.
    #[inline]
    fn among(self, ranks: usize) -> ncclRedOp_t {
        match self {
            _ if ranks == 1 => ncclRedOp_t::ncclSum,
            Self::Sum => ncclRedOp_t::ncclSum,
            Self::Product => ncclRedOp_t::ncclProd,
            Self::Min => ncclRedOp_t::ncclMin,
            Self::Max => ncclRedOp_t::ncclMax,
            Self::Average => ncclRedOp_t::ncclAvg,
        }
    }
}

/// A [`Real`](crate::math::Real), or an integer of 8, 32 or 64 bits.
pub trait Reducible: Pod + sealed::Sealed {}

pub(super) mod sealed {
    pub trait Sealed {
        const TYPE: super::ncclDataType_t;
    }
}

macro_rules! reducible {
    ($($ty:ty = $name:ident),*) => {$(
        impl Reducible for $ty {}

        impl sealed::Sealed for $ty {
            const TYPE: ncclDataType_t = ncclDataType_t::$name;
        }
    )*};
}

reducible!(i8 = ncclInt8, i32 = ncclInt32, i64 = ncclInt64);
reducible!(u8 = ncclUint8, u32 = ncclUint32, u64 = ncclUint64);
reducible!(f32 = ncclFloat32, f64 = ncclFloat64);
reducible!(crate::shared::__half = ncclFloat16, crate::shared::__nv_bfloat16 = ncclBfloat16);
#[cfg(feature = "half")]
reducible!(half::f16 = ncclFloat16, half::bf16 = ncclBfloat16);

/// What its peers must agree with. What is only moved counts as bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Call {
    AllReduce { len: usize, element: ncclDataType_t, reduction: Reduction },
    ReduceScatter { len_for_each: usize, element: ncclDataType_t, reduction: Reduction },
    AllGather { bytes_of_each: usize },
    Broadcast { bytes: usize, root: usize },
    Transfer { bytes: usize, sender: usize, receiver: usize },
}

/// A call, with what it reads and what it writes. A transfer has one of the two.
pub(super) struct Operation<'a> {
    pub(super) call: Call,
    pub(super) from: Option<DeviceView<'a, u8>>,
    pub(super) to: Option<DeviceView<'a, u8>>,
}

impl Operation<'_> {
    /// # Safety
    /// The handles must be live, the views must fit the call and be in use on the stream, and its
    /// ranks must be the communicator's.
    #[inline]
    pub(super) unsafe fn issue(
        &self,
        on: ncclComm_t,
        ranks: usize,
        stream: CUstream,
    ) -> Result<()> {
        let [from, to] =
            [self.from, self.to].map(|it| it.map_or(0, DeviceView::address) as *mut c_void);
        let byte = ncclDataType_t::ncclUint8;
        // SAFETY: the caller vouches for it.
        let progress = unsafe {
            match self.call {
                Call::AllReduce { len, element, reduction } => {
                    ncclAllReduce(from, to, len, element, reduction.among(ranks), on, stream)
                }
                Call::ReduceScatter { len_for_each, element, reduction } => ncclReduceScatter(
                    from,
                    to,
                    len_for_each,
                    element,
                    reduction.among(ranks),
                    on,
                    stream,
                ),
                Call::AllGather { bytes_of_each } => {
                    ncclAllGather(from, to, bytes_of_each, byte, on, stream)
                }
                Call::Broadcast { bytes, root } => {
                    ncclBroadcast(from, to, bytes, byte, root as i32, on, stream)
                }
                Call::Transfer { bytes, receiver, .. } if self.from.is_some() => {
                    ncclSend(from, bytes, byte, receiver as i32, on, stream)
                }
                Call::Transfer { bytes, sender, .. } => {
                    ncclRecv(to, bytes, byte, sender as i32, on, stream)
                }
            }
        };
        progress.map(drop)
    }
}
