//! What the tests share: a process of its own for each case, fake libraries and the simulated driver.

mod allocations;
mod case;
mod executor;
pub mod fakes;
mod kernels;
mod large;
mod manual;
#[cfg(target_os = "linux")]
pub mod messages;
pub mod random;
mod root;
pub mod simulator;
mod threads;
mod timeout;
#[cfg(unix)]
pub mod wheels;

pub use crate::allocations::CountingAllocator;
pub use crate::case::Case;
pub use crate::executor::{block_on, poll_once, yield_until};
pub use crate::kernels::{Declared, Kernels, Passing};
pub use crate::root::Root;
pub use crate::threads::{drop_in_host_function, elsewhere};
pub use crate::timeout::{is_timeout, set_capture_timeout};

/// The file of a pinned library. It is fetched on first use; if it cannot be, the test fails.
pub fn pinned(library: &str, label: &str) -> std::path::PathBuf {
    cuda_api_pins::library(library, label).unwrap_or_else(|error| panic!("{error:#}"))
}
