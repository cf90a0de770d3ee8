//! cuSOLVER: dense solvers (`Dn`), sparse solvers (`Sp`) and refactorisation (`Rf`).

mod generated;
mod status;

pub use self::generated::*;
