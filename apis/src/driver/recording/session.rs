//! Beginning and ending a recording.

use std::mem;

use super::branches::Branches;
use super::instance::Recorded;
use super::recorder::{Recorder, Trust, aside, exchange, forbid, step};
use crate::driver::Stream;
use crate::driver::current::Restore;
use crate::driver::ownership::Capture;
use crate::driver::ownership::thread::{self, Recording};
use crate::driver::work::Template;
use crate::{Error, Result};

/// A recording, from its beginning to its end. Dropping it ends the capture, and discards the work.
pub(super) struct Session {
    _current: Restore,
    origin: Stream,
    /// Last, since it makes the releases that were put off.
    _capture: Capture,
}

impl Session {
    pub(super) fn begin(source: &Stream, trust: Trust) -> Result<Self> {
        let nested = "a graph cannot be recorded inside a recording or a capture";
        forbid(nested)?;
        if thread::capture().is_some() {
            return Err(Error::invalid_argument(nested));
        }
        source.ensure_live()?;
        source.context().releases().heap.pinned.reclaim(source.context());
        let (_current, _capture) = (source.context().make_current_for_now()?, Capture::begin()?);
        let origin = source.stand_in_for_recording()?;
        let session = Self { _current, origin, _capture };
        let recorder = Recorder::new(trust, Branches::new(source, &session.origin)?);
        exchange(Some(Box::new(recorder)), Recording::Active);
        Ok(session)
    }

    pub(super) fn stream(&self) -> &Stream {
        &self.origin
    }

    pub(super) fn end(self) -> Result<Recorded> {
        // The recording's closure may have made another one current.
        let _current = self.origin.context().make_current_for_now()?;
        let template: Template = step(|recorder| {
            recorder.ensure_intact()?;
            #[cfg(feature = "extras")]
            {
                for share in recorder.branches.green_contexts() {
                    recorder.holdings.handles.push(std::sync::Arc::new(share.clone()));
                    recorder.holdings.has_green_work = true;
                }
                if recorder.conditions.is_some() {
                    return recorder.end_conditions();
                }
            }
            recorder.branches.end()?.into_template()
        })?;
        let mut holdings = aside(|recorder| mem::take(&mut recorder.holdings));
        holdings.memory = aside(|recorder| mem::take(&mut recorder.memory)).into_shares();
        Ok(Recorded { template, holdings })
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        exchange(None, Recording::None);
    }
}
