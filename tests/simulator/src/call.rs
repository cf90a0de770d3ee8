//! What happens around every call.

use std::ops::{Deref, DerefMut};
use std::thread;
use std::time::Duration;

use crate::clock::Clock;
use crate::handles::{Handle, Id, Kind, Object};
use crate::host;
use crate::state::{Guard, PROGRESS, State, lock};
use crate::status::{Result, Status};

/// A call in progress, which holds the lock except while it waits.
pub(crate) struct Call {
    pub(crate) name: &'static str,
    state: Option<Guard>,
    has_lingered: bool,
}

/// Runs the body of the function `name`, unless a failure is injected.
pub(crate) fn enter(name: &'static str, body: impl FnOnce(&mut Call) -> Result) -> Status {
    enter_unfailing(name, |call| call.injected_failure().and_then(|()| body(call)))
}

/// Like [`enter`], for a function that works after a fault, or that has an effect even if it fails.
pub(crate) fn enter_unfailing(
    name: &'static str,
    body: impl FnOnce(&mut Call) -> Result,
) -> Status {
    host::forbid_in_callback(name);
    let mut call = Call::new(name);
    *call.calls.entry(name).or_default() += 1;
    call.run_a_little();
    let status = body(&mut call).err().unwrap_or(Status::SUCCESS);
    if !matches!(status, Status::SUCCESS | Status::NOT_READY) {
        let listeners = Vec::from_iter(call.listeners.values().copied());
        call.unlocked(|| host::log(&listeners, &format!("{status:?} from {name}")));
    }
    call.linger();
    call.thread().touches.clear();
    status
}

impl Call {
    pub(crate) fn new(name: &'static str) -> Self {
        Self { name, state: Some(lock()), has_lingered: false }
    }

    fn unlocked(&mut self, work: impl FnOnce()) {
        self.state = None;
        work();
        self.state = Some(lock());
    }

    /// Now and then lets other threads in while this call is in progress, so that races show.
    pub(crate) fn linger(&mut self) {
        let may_race = !self.has_lingered && !self.thread().touches.is_empty();
        self.has_lingered = true;
        if may_race && self.seeded.0.u8(..8) == 0 {
            self.unlocked(|| thread::sleep(Duration::from_micros(1)));
        }
    }

    /// Lets other threads in until a host function has returned.
    pub(crate) fn block(&mut self) {
        self.thread().is_blocked = true;
        self.state = self.state.take().map(|state| PROGRESS.wait(state).unwrap());
        self.thread().is_blocked = false;
    }

    /// Succeeds if `work` is done, which the program then knows.
    pub(crate) fn query(&mut self, work: &Clock) -> Result {
        self.device.health()?;
        Status::NOT_READY.unless(self.device.finished.covers(work))?;
        self.device.seen.join(work);
        if !self.name.starts_with("cuMemFree") {
            self.device.synchronized.join(work);
        }
        Ok(())
    }

    /// Waits until `work` is done.
    pub(crate) fn wait(&mut self, work: &Clock) -> Result {
        while let Err(Status::NOT_READY) = self.query(work) {
            if !self.step(Some(work)) {
                self.block();
            }
        }
        self.query(work)
    }

    /// Makes an object in the current context.
    pub(crate) fn create(&mut self, kind: Kind) -> Result<(Id, Handle)> {
        let context = Some(self.current_context()?);
        let object = Object { id: Id::new(), kind, context, origin: self.name };
        Ok((object.id, self.handles.issue(object)))
    }

    pub(crate) fn find(&self, kind: Kind, handle: Handle) -> Object {
        self.handles.get(self.name, kind, handle)
    }

    pub(crate) fn destroy(&mut self, kind: Kind, handle: Handle) -> Result<Id> {
        self.current_context()?;
        let name = self.name;
        Ok(self.handles.remove(name, kind, handle).id)
    }
}

impl Deref for Call {
    type Target = State;

    fn deref(&self) -> &State {
        self.state.as_ref().unwrap()
    }
}

impl DerefMut for Call {
    fn deref_mut(&mut self) -> &mut State {
        self.state.as_mut().unwrap()
    }
}
