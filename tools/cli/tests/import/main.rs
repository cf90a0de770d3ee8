//! `cargo cuda-api import`, on made-up headers.
//!
//! Each fixture's output is committed and compiled into this test, so most of what it does is
//! tested without libclang. Ignored tests show that the importer still writes exactly that.

mod acme;
mod comforts;
mod corrections;
mod errors;
mod files;
mod project;
mod releases;
mod wrappers;
