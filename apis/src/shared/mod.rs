//! Types that several libraries declare. Each library re-exports those in its own headers, so a
//! stream is one type everywhere and no library needs another's feature for it.

mod generated;

#[allow(unused_imports, unreachable_pub, reason = "no library may be enabled")]
pub use self::generated::*;
