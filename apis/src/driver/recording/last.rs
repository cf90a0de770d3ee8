//! What must outlast a graph's replays, and cannot see to that by itself.

use std::mem;

use super::RecordedGraph;
use super::holdings::{Holdings, Kept};
use super::instance::Instance;
use crate::Result;
use crate::driver::ownership::{drop_later, insist, thread};
use crate::driver::{Context, Event, PinnedBuffer, Stream};

/// The last replay that the host may have to wait for. It follows all earlier ones, since the driver
/// never runs a graph beside itself.
pub(super) enum LastReplay {
    None,
    Before(Event),
    /// Only a wait for the whole context covers it.
    Somewhere,
}

impl LastReplay {
    /// Gives the event that is to follow a replay, and assumes the worst until it does.
    pub(super) fn begin(&mut self, stream: &Stream) -> Result<Event> {
        match mem::replace(self, Self::Somewhere) {
            Self::Before(done) => Ok(done),
            _ => Event::untimed(stream.context()),
        }
    }

    pub(super) fn wait(&self, context: &Context) -> Result<()> {
        thread::may_call()?;
        match self {
            Self::None => Ok(()),
            Self::Before(done) => insist(|| done.wait()),
            Self::Somewhere => insist(|| context.releases().wait_for_device()),
        }
    }
}

/// What is dropped after a wait for the last replay, or leaked if that fails.
struct Leftovers {
    values: (Holdings, Vec<Kept>),
    last: LastReplay,
    context: Context,
}

impl Drop for Leftovers {
    fn drop(&mut self) {
        if self.last.wait(&self.context).is_err() {
            mem::forget(mem::take(&mut self.values));
        }
    }
}

impl RecordedGraph {
    /// Lets go of what it held, and of `instance`. Replays may still be using them, which device
    /// memory, modules and our handles mind by themselves.
    pub(super) fn replace_holdings(&mut self, new: Holdings, instance: Option<Instance>) {
        let referents = instance.map(Instance::into_referents).unwrap_or_default();
        let mut old = mem::replace(&mut self.holdings, new);
        match mem::replace(&mut self.last, LastReplay::None) {
            LastReplay::None => {}
            LastReplay::Before(done) if old.values.is_empty() => {
                PinnedBuffer::drop_after(old.pinned.drain(..).map(|it| it.1).collect(), done);
            }
            // `Leftovers` would wait, or keep the context alive from its own queue.
            LastReplay::Somewhere if old.values.is_empty() => {
                old.pinned.drain(..).for_each(|(_, buffer)| buffer.abandon());
            }
            last => {
                let context = self.context.clone();
                let leftovers = Leftovers { values: (old, referents), last, context };
                if !thread::is_free() {
                    // SAFETY: it is `Send`.
                    unsafe { drop_later(Some(&self.context), leftovers, true) };
                }
            }
        }
    }
}
