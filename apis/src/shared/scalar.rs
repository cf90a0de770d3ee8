//! Numbers that the headers cannot describe to an importer of C.

#![allow(non_camel_case_types)]

use super::{double2, float2};

/// The bits of an IEEE 754 half-precision number.
///
/// The feature `half` adds conversions from and to `half::f16`. That has the same layout, so a
/// pointer to one may be cast to a pointer to the other.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct __half(pub u16);

/// The bits of a bfloat16 number.
///
/// The feature `half` adds conversions from and to `half::bf16`. That has the same layout, so a
/// pointer to one may be cast to a pointer to the other.
#[repr(transparent)]
#[derive(Clone, Copy, Debug, Default)]
pub struct __nv_bfloat16(pub u16);

/// A unit of a wide string.
#[cfg(windows)]
pub type wchar_t = u16;
/// A unit of a wide string.
#[cfg(all(not(windows), target_arch = "aarch64"))]
pub type wchar_t = u32;
/// A unit of a wide string.
#[cfg(all(not(windows), not(target_arch = "aarch64")))]
pub type wchar_t = i32;

#[cfg(feature = "half")]
mod conversions {
    use half::{bf16, f16};

    use super::{__half, __nv_bfloat16};

    macro_rules! convert {
        ($($ours:ident = $theirs:ident),*) => {$(
            impl From<$theirs> for $ours {
                #[inline]
                fn from(value: $theirs) -> Self {
                    Self(value.to_bits())
                }
            }

            impl From<$ours> for $theirs {
                #[inline]
                fn from(value: $ours) -> Self {
                    Self::from_bits(value.0)
                }
            }
        )*};
    }

    convert!(__half = f16, __nv_bfloat16 = bf16);
}

/// Lets a `DeviceBuffer` hold them.
#[cfg(feature = "driver")]
mod plain {
    use super::*;

    macro_rules! plain {
        ($($ty:ty),*) => {$(
            // SAFETY: it is made of numbers and has no padding, so any bytes are a value.
            unsafe impl bytemuck::Zeroable for $ty {}
            // SAFETY: as above.
            unsafe impl bytemuck::Pod for $ty {}
        )*};
    }

    plain!(__half, __nv_bfloat16, float2, double2);
}
