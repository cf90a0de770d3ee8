//! What derived owning types are made of.

pub(super) mod argument;
pub(super) mod attribute;
pub(super) mod call;
pub(super) mod output;
pub(super) mod owned;
pub(super) mod parent;
pub(super) mod release;
