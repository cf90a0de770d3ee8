//! Everything that has been handed out and not yet released.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What the program knows an object by. As on the real driver, a later object may get the same.
pub(crate) type Handle = usize;

/// What the simulator knows an object by. No other ever gets the same.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Id(usize);

impl Id {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1);
        Self(NEXT.fetch_add(1, Relaxed))
    }

    /// A handle that was never used. It is odd, so it is not the address of a block either.
    pub(crate) fn handle(self) -> Handle {
        self.0 << 4 | 1
    }
}

/// The tests name these as `Debug` does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind {
    Context,
    DeviceMemory,
    PinnedMemory,
    Pool,
    Stream,
    Event,
    Graph,
    GraphExec,
    Module,
    Linker,
    Physical,
    GreenContext,
}

#[derive(Clone, Copy)]
pub(crate) struct Object {
    pub(crate) id: Id,
    pub(crate) kind: Kind,
    pub(crate) context: Option<Id>,
    /// The call that made it.
    pub(crate) origin: &'static str,
}

#[derive(Default)]
pub(crate) struct Handles {
    live: BTreeMap<Handle, Object>,
    /// Objects that went down with their context, which nobody released.
    lost: Vec<Object>,
    /// Released handles, if they are to be used again. A dead one is then harder to notice, but a
    /// program that mistakes a new object for an old one shows.
    spare: Option<BTreeMap<Kind, Vec<Handle>>>,
}

impl Handles {
    pub(crate) fn new(reuses: bool) -> Self {
        Self { spare: reuses.then(BTreeMap::new), ..Self::default() }
    }

    pub(crate) fn issue(&mut self, object: Object) -> Handle {
        let spare = self.spare.as_mut().and_then(|spare| spare.get_mut(&object.kind)?.pop());
        let handle = spare.unwrap_or(object.id.handle());
        self.insert(handle, object);
        handle
    }

    pub(crate) fn insert(&mut self, handle: Handle, object: Object) {
        self.live.insert(handle, object);
    }

    pub(crate) fn get(&self, call: &str, kind: Kind, handle: Handle) -> Object {
        match self.live.get(&handle) {
            Some(object) if object.kind == kind => *object,
            _ => punish!(call, "dead handle: {handle:#x} is no live {kind:?}"),
        }
    }

    pub(crate) fn context_of(&self, handle: Handle) -> Option<Id> {
        self.live.get(&handle)?.context
    }

    pub(crate) fn remove(&mut self, call: &str, kind: Kind, handle: Handle) -> Object {
        let object = self.get(call, kind, handle);
        self.live.remove(&handle);
        if let Some(spare) = &mut self.spare {
            spare.entry(kind).or_default().push(handle);
        }
        object
    }

    pub(crate) fn lose(&mut self, context: Id) {
        self.live.retain(|_, object| {
            let is_lost = object.context == Some(context);
            self.lost.extend(is_lost.then_some(*object));
            !is_lost
        });
    }

    pub(crate) fn unreleased(&self) -> impl Iterator<Item = &Object> {
        self.live.values().chain(&self.lost)
    }
}
