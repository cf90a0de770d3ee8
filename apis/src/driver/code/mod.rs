//! Loading and linking device code.

mod jit;
mod kernel;
mod link_state;
mod linker;
mod module;

pub use self::kernel::Kernel;
pub use self::linker::{Linked, Linker};
pub use self::module::Module;
