//! Derived owning types, as docs/owning-types.md describes them.

mod arguments;
mod attributes;
mod contexts;
#[cfg(feature = "doubles")]
mod doubles;
mod handles;
mod hygiene;
mod outputs;
mod parents;
mod steps;
mod toy;
