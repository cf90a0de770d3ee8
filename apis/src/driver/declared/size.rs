//! Arithmetic on lengths that cannot overflow unnoticed.

use std::ops::{Add, Div, Mul, Rem, Sub};

/// A count, or `None` once some part of it was negative or too large, or divided by zero.
#[derive(Clone, Copy)]
pub struct Size(pub(super) Option<u64>);

#[diagnostic::on_unimplemented(
    message = "a length is computed from integers, and this is `{Self}`",
    label = "not an integer"
)]
pub trait Count {
    fn count(self) -> Option<u64>;
}

#[diagnostic::do_not_recommend]
impl<N: TryInto<u64>> Count for N {
    #[inline]
    fn count(self) -> Option<u64> {
        self.try_into().ok()
    }
}

#[inline]
pub fn size(number: impl Count) -> Size {
    Size(number.count())
}

impl Size {
    #[inline]
    fn with(self, other: Self, operation: impl FnOnce(u64, u64) -> Option<u64>) -> Self {
        Self(self.0.zip(other.0).and_then(|(a, b)| operation(a, b)))
    }

    #[inline]
    pub fn min(self, other: Self) -> Self {
        self.with(other, |a, b| Some(a.min(b)))
    }

    #[inline]
    pub fn max(self, other: Self) -> Self {
        self.with(other, |a, b| Some(a.max(b)))
    }

    #[inline]
    pub fn div_ceil(self, other: Self) -> Self {
        self.with(other, |a, b| (b != 0).then(|| a.div_ceil(b)))
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $checked:ident)*) => {$(
        impl $operator for Size {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                self.with(other, u64::$checked)
            }
        }
    )*};
}

operators!(Add add checked_add Sub sub checked_sub Mul mul checked_mul Div div checked_div Rem rem checked_rem);
