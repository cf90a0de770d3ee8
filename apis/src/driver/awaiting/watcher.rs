//! The thread that polls awaited events, and wakes their tasks.
//!
//! The driver's callbacks would not do. Host functions are skipped after a fault, and every kind of
//! callback holds up its stream, queues behind the program's host functions, and comes later.
//!
//! The thread owns nothing of CUDA's, unless a waker is the last owner of its task.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::task::Waker;
use std::time::{Duration, Instant};
use std::{mem, thread};

use crate::__private::contain;
use crate::driver::current::{self, Afterwards};
use crate::driver::ownership::guard::{self, Key, Subject};
use crate::driver::ownership::{Relaxed, doubles, lock, unique_number};
use crate::driver::{CUcontext, CUevent, Event, cuEventQuery};

/// It stays awake for so long after an await has begun or ended, and then takes naps.
const EAGERNESS: Duration = Duration::from_millis(100);
/// Each question takes a lock of the driver's, which other threads' launches need too.
const PAUSE: Duration = Duration::from_micros(10);
const NAP: Duration = Duration::from_millis(1);
/// After so long with nothing to watch, the thread ends.
const PATIENCE: Duration = Duration::from_secs(1);

struct State {
    /// By number, so the oldest comes first. No waker is woken or dropped while the lock is held.
    watched: BTreeMap<u64, (Target, Waker)>,
    has_thread: bool,
    has_news: bool,
}

static STATE: Mutex<State> =
    Mutex::new(State { watched: BTreeMap::new(), has_thread: false, has_news: false });
static NEWS: Condvar = Condvar::new();

/// The address of the event that the thread is asking about, or zero.
static IN_USE: AtomicUsize = AtomicUsize::new(0);

/// An event's permission for the thread to use its handle, which lasts until it is revoked.
#[derive(Default)]
pub(in crate::driver) struct Lease(OnceLock<Arc<AtomicBool>>);

impl Lease {
    #[inline]
    pub(in crate::driver) fn revoke(&self) {
        self.0.get().into_iter().for_each(|is_revoked| is_revoked.store(true, SeqCst));
    }
}

#[inline]
pub(in crate::driver) fn is_in_use(event: CUevent) -> bool {
    !event.is_null() && IN_USE.load(SeqCst) == event.addr()
}

/// Waits until the thread has let go of an event whose lease was revoked.
#[inline]
pub(in crate::driver) fn wait_until_unused(event: CUevent) {
    while is_in_use(event) {
        thread::yield_now();
    }
}

#[derive(Clone)]
struct Target {
    event: CUevent,
    context: CUcontext,
    is_revoked: Arc<AtomicBool>,
}

// SAFETY: the driver lets any thread use these handles.
unsafe impl Send for Target {}

impl Target {
    /// Whether its task should ask again.
    fn is_over(&self) -> bool {
        // If a capture has taken the event, the task must wait for that, since only its wait is bounded.
        let Some(_announced) = guard::try_enter(Key::of(self.event, Subject::Event)) else {
            return true;
        };
        // SAFETY: an event outlasts a use that began before its lease was revoked.
        let query = || unsafe { cuEventQuery(self.event) };
        // SAFETY: so does its context.
        let in_context = |_| unsafe { current::run(self.context, || Afterwards::Restore, query) };
        // The driver seldom needs the context, and setting it would slow other threads.
        let ask = || query().or_else(in_context);
        // A tracing subscriber may panic, and the other tasks must still be woken.
        let is_running = || ask().is_ok_and(|outcome| !outcome.is_success());
        IN_USE.store(self.event.addr(), SeqCst);
        let is_over = self.is_revoked.load(SeqCst) || !contain(is_running).unwrap_or(false);
        IN_USE.store(0, SeqCst);
        is_over
    }
}

/// A future's place among those that are watched, which it leaves when this is dropped.
#[derive(Default)]
pub(super) struct Watch(Option<u64>);

impl Watch {
    /// Has `waker` woken once `event` is done or has failed, in place of any earlier one.
    pub(super) fn renew(&mut self, event: &Event, waker: &Waker) {
        // Doubles cannot leave their thread, so the task must go on asking.
        if doubles::owner_of_handles().is_some() {
            return waker.wake_by_ref();
        }
        let target = Target {
            event: event.as_raw(),
            context: event.context().as_raw(),
            is_revoked: Arc::clone(event.lease.0.get_or_init(Arc::default)),
        };
        let (number, entry) = (*self.0.get_or_insert_with(unique_number), (target, waker.clone()));
        let mut state = lock(&STATE);
        let _older = state.watched.insert(number, entry);
        let start = || thread::Builder::new().name("cuda-await".into()).spawn(serve).is_ok();
        let has_thread = state.has_thread || start();
        (state.has_thread, state.has_news) = (has_thread, true);
        drop(state);
        if has_thread { NEWS.notify_one() } else { waker.wake_by_ref() }
    }
}

impl Drop for Watch {
    #[inline]
    fn drop(&mut self) {
        drop(self.0.and_then(withdraw));
    }
}

fn withdraw(number: u64) -> Option<Waker> {
    lock(&STATE).watched.remove(&number).map(|(_, waker)| waker)
}

/// Each round asks about the oldest event, which is the likeliest to be done, and about the next in
/// a sweep over the others. So the time to wake them all grows only with their number.
fn serve() {
    // Otherwise its questions would end other libraries' captures.
    mem::forget(Relaxed::new());
    let (mut cursor, mut last_news) = (0, Instant::now());
    while let Some(mut state) = wait_for_work() {
        if mem::take(&mut state.has_news) {
            last_news = Instant::now();
        }
        let copy = |(number, (target, _)): (&u64, &(Target, Waker))| (*number, target.clone());
        let oldest = state.watched.first_key_value().map(copy);
        cursor = cursor.max(oldest.as_ref().map_or(0, |(number, _)| number + 1));
        let next = state.watched.range(cursor..).next().map(copy);
        cursor = next.as_ref().map_or(0, |(number, _)| number + 1);
        drop(state);

        for (number, _) in oldest.into_iter().chain(next).filter(|(_, target)| target.is_over()) {
            last_news = Instant::now();
            contain(|| withdraw(number).map(Waker::wake));
        }
        match cursor {
            0 if last_news.elapsed() < EAGERNESS => pause(),
            0 => drop(NEWS.wait_timeout_while(lock(&STATE), NAP, |state| !state.has_news)),
            _ => {}
        }
    }
}

/// A sleep would last many times longer.
fn pause() {
    let start = Instant::now();
    while start.elapsed() < PAUSE {
        thread::yield_now();
    }
}

/// The state, once it has something to watch, or else nothing if the thread is to end.
fn wait_for_work() -> Option<MutexGuard<'static, State>> {
    let (mut state, _) = NEWS
        .wait_timeout_while(lock(&STATE), PATIENCE, |state| state.watched.is_empty())
        .unwrap_or_else(PoisonError::into_inner);
    state.has_thread = !state.watched.is_empty();
    state.has_thread.then_some(state)
}
