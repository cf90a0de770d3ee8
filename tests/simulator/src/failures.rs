//! Failures that a test asks for.

use crate::call::Call;
use crate::status::{Result, Status};

/// Parts of the names of the functions whose failure excuses a leak. The last two empty a pool.
const RELEASES_AND_WAITS: [&str; 10] = [
    "Destroy",
    "Free",
    "Release",
    "Unload",
    "Unmap",
    "Unregister",
    "Synchronize",
    "Query",
    "PoolGet",
    "Trim",
];

#[derive(Default)]
pub(crate) struct Failures {
    pub(crate) planned: Vec<Planned>,
    /// How many calls in a thousand fail at random.
    pub(crate) per_mille: u32,
    pub(crate) spares_releases_and_waits: bool,
    /// The calls that are left before the device faults.
    pub(crate) fault_after: Option<u32>,
    /// Whether a release or a wait has failed at random, which may have left an object behind.
    pub(crate) has_cause_to_leak: bool,
}

pub(crate) struct Planned {
    pub(crate) function: String,
    /// Which call of it from now on fails, or `None` for all.
    pub(crate) nth: Option<i64>,
    pub(crate) status: Status,
}

impl Call {
    /// The status that this call is to return without doing anything, which may be success.
    pub(crate) fn injected_failure(&mut self) -> Result {
        match &mut self.failures.fault_after {
            Some(0) => self.fault(),
            Some(calls) => *calls -= 1,
            None => {}
        }
        self.device.health()?;

        let (name, mut outcome) = (self.name, Ok(()));
        for planned in self.failures.planned.iter_mut().filter(|planned| planned.function == name) {
            planned.nth = planned.nth.map(|nth| nth - 1);
            if planned.nth.is_none_or(|nth| nth == 0) {
                outcome = Err(planned.status);
            }
        }
        outcome?;

        let Failures { per_mille, spares_releases_and_waits, .. } = self.failures;
        let fails = per_mille > 0 && self.seeded.0.u32(..1000) < per_mille;
        if fails && RELEASES_AND_WAITS.iter().any(|part| name.contains(part)) {
            self.failures.has_cause_to_leak |= !spares_releases_and_waits;
            return Status::UNKNOWN.unless(spares_releases_and_waits);
        }
        Status::UNKNOWN.unless(!fails)
    }
}
