//! Which of a program's outputs are left over from an earlier compilation.
//!
//! NVRTC keeps an output until a compilation makes another of its kind.

use crate::nvrtc::options::{generate_cubin, generate_lto_ir};
use crate::{ErrorKind, Result};

#[derive(Clone, Copy, Debug)]
pub(super) struct Outputs {
    /// What any compilation so far may have made.
    held: Kinds,
    /// Those of them that the last one did not make.
    pub(super) stale: Kinds,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Kinds {
    pub(super) log: bool,
    pub(super) ptx: bool,
    pub(super) names: bool,
    pub(super) cubin: bool,
    pub(super) lto_ir: bool,
}

impl Kinds {
    const ALL: Self = Self { log: true, ptx: true, names: true, cubin: true, lto_ir: true };
}

/// An adopted handle may hold anything.
impl Default for Outputs {
    fn default() -> Self {
        Self { held: Kinds::ALL, stale: Kinds::default() }
    }
}

impl Outputs {
    pub(super) fn none() -> Self {
        Self { held: Kinds::default(), stale: Kinds::default() }
    }

    /// Notes that a compilation was asked for, which may never reach NVRTC.
    pub(super) fn begin(&mut self) {
        self.stale = self.held;
    }

    /// Notes how that compilation ended.
    pub(super) fn end(&mut self, options: &[&str], result: &Result<()>) {
        let Self { held, stale } = self;
        let (cubin, lto_ir) = (generate_cubin(options), generate_lto_ir(options));
        match result {
            Ok(()) => {
                let (cubin, lto_ir) = (held.cubin && !cubin, held.lto_ir && !lto_ir);
                *stale = Kinds { cubin, lto_ir, ..Kinds::default() };
            }
            Err(error) if error.kind() == ErrorKind::Status => stale.log = false,
            Err(_) => return,
        }
        *held = Kinds { cubin: held.cubin || cubin, lto_ir: held.lto_ir || lto_ir, ..Kinds::ALL };
    }
}
