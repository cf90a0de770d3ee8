//! The parser of `#[cuda_api]` and `#[cuda_callback]`, shared by the macros and by `cargo cuda-api check`.
//!
//! This crate is an implementation detail of `cuda-api` and may change in any release.

mod arguments;
mod ast;
mod built_in;
pub mod callback;
mod conditional;
mod declaration;
mod ffi;
mod item;
pub mod kernels;
mod keys;
mod library;
mod mistakes;
mod output;
pub mod owning;
mod parameter;
mod role;
mod version;

pub use crate::arguments::nearest;
pub use crate::ast::{Broken, Declaration, Gate, Library, Output, Parameter, Returned, Role, Text};
pub use crate::built_in::BUILT_IN;
pub use crate::ffi::{array_element, is_byte, is_void, pointee, ungroup};
pub use crate::item::parse;
pub use crate::library::BuiltIn;
pub use crate::version::Version;
