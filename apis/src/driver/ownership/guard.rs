//! Keeps calls and other threads' captures apart, since the driver crashes if they meet.
//!
//! A capture claims its stream and whatever else it involves. A call announces what it touches, and
//! then looks for claims. Each side writes before it reads, so at least one sees the other and waits.

use std::io;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::slots::{self, Announcement};
use super::thread::{self, Turn};
use crate::{Error, Result};

/// Something that a capture can claim. The address is never zero, and tells it from all others.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::driver) struct Key {
    pub(in crate::driver) address: usize,
    pub(in crate::driver) subject: Subject,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::driver) enum Subject {
    Stream,
    Event,
    DefaultStream,
    Context,
    #[allow(dead_code, reason = "no math library may be enabled")]
    Handle,
}

impl Subject {
    /// Whether two captures can claim it at once.
    fn is_shared(self) -> bool {
        matches!(self, Self::DefaultStream | Self::Context)
    }

    fn name(self) -> &'static str {
        match self {
            Self::Stream => "the stream",
            Self::Event => "the event",
            Self::DefaultStream => "the default stream",
            Self::Context => "the context",
            Self::Handle => "the library's handle",
        }
    }
}

impl Key {
    #[inline]
    pub(in crate::driver) fn of<T>(handle: *mut T, subject: Subject) -> Self {
        // Only a test double would give out a null handle.
        Self { address: handle.addr().max(1), subject }
    }

    /// Its bit in [`CLAIMED`].
    #[inline]
    fn bit(self) -> u64 {
        1 << ((self.address as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58)
    }
}

struct Claim {
    key: Key,
    capture: Turn,
    /// Until then, the capture is waiting for earlier calls, and only holds later ones back.
    is_granted: bool,
}

struct State {
    claims: Vec<Claim>,
    last_turn: Turn,
    timeout: Duration,
}

static STATE: Mutex<State> =
    Mutex::new(State { claims: Vec::new(), last_turn: 0, timeout: Duration::from_secs(5) });
static CHANGED: Condvar = Condvar::new();

/// The bits of all claimed keys, by which most calls know without the lock that they may go on.
static CLAIMED: AtomicU64 = AtomicU64::new(0);

fn lock() -> MutexGuard<'static, State> {
    super::lock(&STATE)
}

impl State {
    fn next_turn(&mut self) -> Turn {
        self.last_turn += 1;
        self.last_turn
    }

    fn publish(&self) {
        CLAIMED.store(self.claims.iter().fold(0, |bits, claim| bits | claim.key.bit()), SeqCst);
    }

    fn withdraw(&mut self, is_over: impl Fn(&Claim) -> bool) {
        self.claims.retain(|claim| !is_over(claim));
        self.publish();
        CHANGED.notify_all();
    }

    /// Whether `claim` must still wait for a call or for another capture.
    fn is_obstructed(&self, claim: &Claim) -> bool {
        let goes_first = |other: &Claim| {
            other.key == claim.key
                && other.capture != claim.capture
                && (other.is_granted || other.capture < claim.capture)
        };
        (!claim.key.subject.is_shared() && self.claims.iter().any(goes_first))
            || slots::is_touched(claim.key.address, claim.capture)
    }
}

/// Sets how long a call waits for another thread's [capture](crate::driver::Graph::capture), and a
/// capture for other threads' calls, before it fails. It is 5 seconds at first, and applies to the
/// whole process.
///
/// The limit is what ends the wait of a thread that the capturing closure is itself waiting for.
/// Raise it if your captures take longer.
pub fn set_capture_timeout(timeout: Duration) {
    lock().timeout = timeout;
}

/// Waits until no other thread's capture involves these things, and keeps new ones off them until
/// the result is dropped. A call that touches one thing names it twice.
// As a call, it makes recording and querying an event measurably slower.
#[inline(always)]
pub(in crate::driver) fn enter(first: Key, second: Key) -> Result<Announcement> {
    thread::may_call()?;
    let announcement = Announcement::new([first.address, second.address]);
    if CLAIMED.load(SeqCst) & (first.bit() | second.bit()) != 0 {
        wait_for_captures(&announcement, [first, second])?;
    }
    Ok(announcement)
}

/// Like [`enter`], but gives up at once if a capture is running there, even this thread's own. One that
/// has yet to begin will wait.
pub(in crate::driver) fn try_enter(key: Key) -> Option<Announcement> {
    let announcement = Announcement::new([key.address; 2]);
    captures_of(key).is_empty().then_some(announcement)
}

/// Whether this thread is inside a call on `key`, and so cannot wait for such calls to end.
pub(in crate::driver) fn is_inside(key: Key) -> bool {
    super::slots::is_touched_here(key.address)
}

#[cold]
fn wait_for_captures(announcement: &Announcement, keys: [Key; 2]) -> Result<()> {
    // A capture that claims these is waiting for the outer call, which must not wait for it in turn.
    if announcement.is_repeated() {
        return Ok(());
    }
    let (own, mut state) = (thread::capture(), lock());
    let (turn, timeout) = (state.next_turn(), state.timeout);
    // A thread that is capturing, or inside another call, does not queue behind a capture that may
    // well be waiting for it.
    let queues: bool = own.is_none() && announcement.is_outermost();
    let goes_first = |claim: &&Claim| {
        keys.contains(&claim.key)
            && Some(claim.capture) != own
            && (claim.is_granted || (queues && claim.capture < turn))
    };
    let obstacle = |state: &State| state.claims.iter().find(goes_first).map(|claim| claim.key);
    if obstacle(&state).is_none() {
        return Ok(());
    }
    announcement.set_waiting(Some(turn));
    CHANGED.notify_all();
    let (state, _) = CHANGED
        .wait_timeout_while(state, timeout, |state| obstacle(state).is_some())
        .unwrap_or_else(PoisonError::into_inner);
    announcement.set_waiting(None);
    match obstacle(&state) {
        Some(key) => Err(timed_out(key, "is part of another thread's capture", timeout)),
        None => Ok(()),
    }
}

/// A turn for a new capture.
pub(super) fn next_turn() -> Turn {
    lock().next_turn()
}

/// Claims all of `keys` for a capture or none, once the calls and captures before it have left them.
pub(super) fn claim(capture: Turn, keys: &[Key]) -> Result<()> {
    let mut state = lock();
    for &key in keys {
        if !state.claims.iter().any(|claim| claim.capture == capture && claim.key == key) {
            state.claims.push(Claim { key, capture, is_granted: false });
        }
    }
    state.publish();

    let is_new = |claim: &Claim| claim.capture == capture && !claim.is_granted;
    let (start, timeout) = (Instant::now(), state.timeout);
    while let Some(claim) = state.claims.iter().find(|it| is_new(it) && state.is_obstructed(it)) {
        let (key, waited) = (claim.key, start.elapsed());
        if waited >= timeout {
            state.withdraw(is_new);
            return Err(timed_out(key, "cannot be captured while another thread uses it", timeout));
        }
        // A call does not say when it ends, since every call would pay for that.
        let pause = (waited / 4).clamp(Duration::from_micros(10), Duration::from_millis(2));
        (state, _) = CHANGED.wait_timeout(state, pause).unwrap_or_else(PoisonError::into_inner);
    }
    state.claims.iter_mut().filter(|claim| is_new(claim)).for_each(|claim| claim.is_granted = true);
    Ok(())
}

pub(super) fn release_claims(capture: Turn) {
    lock().withdraw(|claim| claim.capture == capture);
}

/// The running captures that have claimed `key`.
pub(in crate::driver) fn captures_of(key: Key) -> Vec<Turn> {
    if CLAIMED.load(SeqCst) & key.bit() == 0 {
        return Vec::new();
    }
    let state = lock();
    let claims = state.claims.iter().filter(|claim| claim.is_granted && claim.key == key);
    claims.map(|claim| claim.capture).collect()
}

fn timed_out(key: Key, problem: &str, timeout: Duration) -> Error {
    let message = format!(
        "{} {problem}; gave up after {timeout:?}, which `set_capture_timeout` changes",
        key.subject.name()
    );
    io::Error::new(io::ErrorKind::TimedOut, message).into()
}
