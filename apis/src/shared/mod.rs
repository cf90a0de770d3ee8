//! Types that several libraries declare. Each library re-exports those in its own headers, so a
//! stream is one type everywhere and no library needs another's feature for it.

#![allow(dead_code, unused_imports, unreachable_pub, reason = "no library may be enabled")]

mod generated;
mod scalar;

pub use self::generated::*;
pub use self::scalar::*;
