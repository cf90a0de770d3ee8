//! cuTENSOR 2, tensor algebra. Version ranges count cuTENSOR's own releases.

mod compute;
mod generated;
mod status;

pub use self::compute::*;
pub use self::generated::*;
