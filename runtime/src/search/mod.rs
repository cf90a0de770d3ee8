//! Finding a library: how to steer the search, and what it reports.
//!
//! The first usable file wins, in the order of [`Origin`]'s variants. Every place that was passed
//! over is kept as an [`Attempt`], in [`Loaded::attempts`] or in [`Error::attempts`].

mod candidate;
mod environment;
mod layout;
mod not_found;
mod open;
mod pattern;
mod plan;
#[cfg(test)]
mod plan_tests;
mod report;
mod settings;
mod support;

use std::sync::Arc;

use self::candidate::{Candidate, resolve};
use self::environment::Environment;
pub(crate) use self::not_found::NotFound;
use self::plan::Location;
pub use self::report::{Attempt, Origin, Rejection};
pub use self::settings::Search;
pub(crate) use self::settings::Settings;
use crate::error::Cause;
use crate::{Error, Library, Loaded, Result, sys};

/// Searches for `library`, and loads the first usable copy.
pub(crate) fn find(library: &'static Library, settings: Settings) -> Result<Loaded> {
    let environment = Environment::capture(&settings);
    let settings = settings
        .with_variables(library, &environment)
        .map_err(|message| Error::new(Some(library), Cause::Invalid(message)))?;
    let residents = sys::residents();

    let (mut attempts, mut rejected) = (Vec::new(), Vec::new());
    for Location { origin, place, prefer } in
        plan::plan(library, &settings, &environment, &residents)
    {
        let mut candidates: Vec<Candidate> = Vec::new();
        candidate::list(library, &place, origin, &mut candidates, &mut attempts);
        candidate::rank(&mut candidates, settings.major.or(prefer));
        for candidate in candidates {
            // Links and overlapping locations lead to one file many times.
            if !rejected.is_empty() && rejected.contains(&resolve(&candidate.path).into_os_string())
            {
                continue;
            }
            match open::open(library, &candidate, origin, &settings) {
                Ok(loaded) => return Ok(Loaded { attempts, ..loaded }),
                Err(reason) => {
                    rejected.push(resolve(&candidate.path).into_os_string());
                    attempts.push(Attempt::of_file(candidate.path, origin, reason));
                }
            }
        }
    }
    let not_found =
        NotFound { library, attempts, major: settings.major, is_exclusive: settings.is_exclusive };
    Err(Error::new(Some(library), Cause::NotFound(Arc::new(not_found))))
}
