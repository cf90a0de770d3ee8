//! Streams, and what is queued on them.

mod capturing;
mod copy;
mod entry;
mod event;
mod graph;
mod launch;
mod marks;
#[cfg(all(feature = "cufile", unix))]
mod side;
mod site;
mod stream;

pub(super) use self::capturing::{Capturing, Template};
pub(super) use self::copy::finish_default_stream;
pub use self::copy::{CopySource, CopyTarget, Rows};
pub use self::event::Event;
pub(super) use self::event::destroy_event;
pub use self::graph::Graph;
pub use self::launch::{ArgumentList, ByValue, KernelArg, KernelArgs, LaunchConfig, OrNull};
pub(crate) use self::marks::Lane;
pub(super) use self::marks::Point;
#[cfg(all(feature = "cufile", unix))]
pub(crate) use self::side::SideStream;
pub(super) use self::site::Site;
pub use self::stream::Stream;
pub(super) use self::stream::{Inner as StreamInner, StreamHandle};
