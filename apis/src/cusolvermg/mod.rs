//! cuSOLVERMg, dense solvers on several GPUs. It is a file of its own beside cuSOLVER's.

mod generated;

pub use self::generated::*;
