//! The Rust API, which needs file descriptors.

mod access;
mod aliases;
mod batch;
mod buffer;
mod carriers;
mod file;
mod registered;
mod registration;
mod request;
mod session;
mod transfer;

pub use self::batch::Batch;
pub use self::buffer::{Buffer, BufferMut};
pub use self::file::File;
pub use self::registered::Registered;
pub use self::request::{Completed, Request};
pub use self::session::{Driver, Properties, version};
pub use self::transfer::Transfer;
use super::IoSize;
use super::generated::*;
