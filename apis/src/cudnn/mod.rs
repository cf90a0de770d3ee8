//! cuDNN 9, deep neural networks. Version ranges count cuDNN's own releases.

mod generated;
mod status;

pub use self::generated::*;
