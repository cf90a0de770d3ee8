//! Plain values that every other layer speaks in.

mod report;
mod text;
mod unwind;
mod version;

#[cfg(windows)]
pub(crate) use self::report::SHORTAGES;
pub use self::report::{Attempt, Origin, Rejection};
pub use self::text::copy_string;
pub(crate) use self::text::digits;
pub use self::unwind::contain;
pub(crate) use self::unwind::discard;
pub(crate) use self::version::Last;
pub use self::version::{InstalledVersion, ParseVersionError, Version, VersionRange};
