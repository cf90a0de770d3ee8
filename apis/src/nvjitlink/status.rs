//! What nvJitLink's statuses mean. The library has no text for them.

crate::impl_status!(super::nvJitLinkResult);
