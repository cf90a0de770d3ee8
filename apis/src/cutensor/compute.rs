//! The compute descriptors, which cuTENSOR exports as variables.

#![allow(non_snake_case)]

use super::cutensorComputeDescriptor_t;
use crate::libraries::CUTENSOR;
use crate::{Result, Symbol};

macro_rules! descriptors {
    ($($name:ident)*) => {$(
        /// The value of C's variable of this name.
        ///
        /// # Errors
        /// If cuTENSOR is missing, or is a release without this descriptor.
        #[inline]
        pub fn $name() -> Result<cutensorComputeDescriptor_t> {
            static SYMBOL: Symbol = Symbol::new(&CUTENSOR, stringify!($name));
            // SAFETY: the symbol is a constant of this type, in a library that is never unloaded.
            Ok(unsafe { SYMBOL.address()?.cast().read() })
        }
    )*};
}

descriptors! {
    CUTENSOR_COMPUTE_DESC_16F
    CUTENSOR_COMPUTE_DESC_16BF
    CUTENSOR_COMPUTE_DESC_TF32
    CUTENSOR_COMPUTE_DESC_3XTF32
    CUTENSOR_COMPUTE_DESC_32F
    CUTENSOR_COMPUTE_DESC_64F
    CUTENSOR_COMPUTE_DESC_4X16F
    CUTENSOR_COMPUTE_DESC_9X16BF
    CUTENSOR_COMPUTE_DESC_8XINT8
    CUTENSOR_COMPUTE_DESC_64F_FIXEDPOINT_EMULATED
}
