//! Keeping compiled code on disk. `docs/compiling.md` states the format and the limits.
//!
//! Processes share a directory without locks: an entry appears by a rename, is never changed, and
//! is checked whenever it is read.

mod directory;
mod entry;
mod eviction;
mod includes;
mod key;
mod location;
mod options;
mod tree;
mod trust;

use self::key::Key;
pub(super) use self::location::Location;
use super::compiler::unit::{Compiled, Unit};
use crate::Result;
use crate::libraries::NVRTC;
use crate::stack::is_doubled;

#[derive(Clone, Debug)]
pub(super) struct Cache {
    pub(super) location: Location,
    /// In bytes.
    pub(super) limit: u64,
}

impl Default for Cache {
    fn default() -> Self {
        Self { location: Location::Environment, limit: 256 << 20 }
    }
}

impl Cache {
    pub(super) fn get_or_compile(&self, unit: &Unit<'_>) -> Result<Compiled> {
        // A double must see the calls, and what it makes up must not outlive it.
        if is_doubled(&NVRTC) {
            return unit.compile();
        }
        let Some(directory) = self.location.open(self.limit)? else { return unit.compile() };
        let Some(key) = Key::of(unit) else { return unit.compile() };
        if let Some(compiled) = directory.load(&key, unit.kind) {
            return Ok(compiled);
        }
        let compiled = unit.compile()?;
        // A header may have been edited while NVRTC ran.
        if Key::of(unit) == Some(key) {
            // A failure only costs the next caller a compilation.
            directory.store(&key, &compiled).ok();
        }
        Ok(compiled)
    }
}
