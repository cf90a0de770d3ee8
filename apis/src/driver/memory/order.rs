//! Keeps the uses of one allocation in order across streams.
//!
//! A read follows other streams' writes, and a write follows all their uses. While only one stream
//! has met the allocation, nothing is recorded. From then on each use leaves a mark, since an event
//! that was recorded on demand would cover later work too, and end double buffering.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::Result;
use crate::driver::ownership::{Wait, lock, thread, unique_number};
use crate::driver::work::{Lane, Point};
use crate::driver::{Context, Event, Stream};

/// What the device does with memory.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::driver) enum Access {
    Read,
    Write,
}

pub(super) struct Order {
    /// The id of the only stream so far, or one of the two constants.
    sole: AtomicU64,
    marks: Mutex<Vec<Mark>>,
}

/// Each use leaves a mark.
const MARKED: u64 = 0;
/// The uses are not ordered.
const UNORDERED: u64 = u64::MAX;

/// From so many marks or followers on, it pays to ask which have finished.
const MANY: usize = 8;

/// A use that others may have to follow.
pub(super) struct Mark {
    lane: Lane,
    access: Access,
    pub(super) point: Point,
    /// The streams that have been told to wait for it.
    followers: Vec<Lane>,
    /// Drawn after the point was set, and again for each follower: an older point of that stream
    /// does not cover it.
    number: u64,
}

/// The marks, locked.
struct Locked<'a> {
    marks: MutexGuard<'a, Vec<Mark>>,
    /// It comes second, to be dropped after the lock.
    spent: Spent,
}

/// Points that are no longer needed. One can be the last holder of a context, whose release waits and
/// runs the program's destructors, which may use this memory. A green context's is put off.
struct Spent(Vec<Point>);

impl Drop for Spent {
    fn drop(&mut self) {
        Wait::Nothing.limiting(|| self.0.clear());
    }
}

impl Mark {
    fn new(stream: &Stream, access: Access, point: Point) -> Self {
        Self { lane: stream.lane(), access, point, followers: Vec::new(), number: unique_number() }
    }

    /// Whether it comes before whatever is queued on `lane` now.
    pub(super) fn precedes(&self, lane: Lane) -> bool {
        self.lane == lane || self.followers.contains(&lane)
    }

    pub(super) fn has_finished(&self) -> bool {
        matches!(&self.point, Point::Recorded(event) if event.is_done().unwrap_or(false))
    }
}

impl Order {
    #[inline]
    pub(super) fn none() -> Self {
        Self { sole: UNORDERED.into(), marks: Mutex::default() }
    }

    /// For memory that `home` has allocated. Any other than an owned one must then leave a mark.
    #[inline]
    pub(super) fn on(home: &Stream) -> Self {
        let sole = if home.inner.is_owned { home.inner.id } else { MARKED };
        Self { sole: sole.into(), marks: Mutex::default() }
    }

    /// Whether a use on `stream` has nothing to follow.
    #[inline]
    pub(super) fn is_free_for(&self, stream: &Stream) -> bool {
        let sole = self.sole.load(SeqCst);
        sole == stream.inner.id || sole == UNORDERED
    }

    /// Ask after the work is queued: a stream that came meanwhile has not waited for it.
    #[inline]
    pub(super) fn needs_marks(&self) -> bool {
        self.sole.load(SeqCst) == MARKED
    }

    fn lock(&self) -> Locked<'_> {
        Locked { marks: lock(&self.marks), spent: Spent(Vec::new()) }
    }

    /// Locks the marks, with one for the uses on `home` if those have left none.
    fn lock_all(&self, home: &Stream) -> Locked<'_> {
        let mut locked = self.lock();
        if self.sole.swap(MARKED, SeqCst) != MARKED {
            locked.marks.push(Mark::new(home, Access::Write, home.open_point()));
        }
        locked
    }

    /// Has `stream`, whose guard the caller has passed, follow the uses that conflict with this one.
    pub(super) fn follow(&self, home: &Stream, stream: &Stream, access: Access) -> Result<()> {
        let (mut locked, lane) = (self.lock_all(home), stream.lane());
        let conflicts = |mark: &Mark| access == Access::Write || mark.access == Access::Write;
        let is_ahead = |mark: &Mark| conflicts(mark) && !mark.precedes(lane);
        while let Some(index) = locked.marks.iter().position(is_ahead) {
            match locked.close(index) {
                Some(event) => {
                    stream.wait_for_unguarded(event)?;
                    locked.marks[index].followers.push(lane);
                    locked.marks[index].number = unique_number();
                }
                None => locked.wait_for_context(index)?,
            }
        }
        Ok(())
    }

    /// Notes a use that was just queued on `stream`.
    pub(super) fn leave_mark(&self, stream: &Stream, access: Access) {
        self.leave_mark_at(stream, access, u64::MAX, |spare| stream.point(spare));
    }

    /// The same, where `end` gives a point that is newer than the marks before the number `since`, but
    /// maybe not than other threads' later ones. It may use an older event again.
    pub(super) fn leave_mark_at(
        &self,
        stream: &Stream,
        access: Access,
        since: u64,
        end: impl FnOnce(Option<Arc<Event>>) -> Point,
    ) {
        let (mut locked, lane) = (self.lock(), stream.lane());
        let is_covered = |mark: &mut Mark| match (access, &mark.point) {
            // The work behind an open point may be yet to come.
            (_, Point::Open(_)) => false,
            _ if mark.number > since => false,
            (Access::Write, _) => mark.precedes(lane),
            (Access::Read, _) => mark.lane == lane && mark.access == Access::Read,
        };
        // `end` may drop the spare, which is harmless only in a context that `stream` holds too.
        let is_spare =
            |mark: &mut Mark| is_covered(mark) && mark.point.context() == stream.context();
        let spare =
            locked.marks.extract_if(.., is_spare).next().and_then(|mark| match mark.point {
                Point::Recorded(event) => Some(event),
                _ => None,
            });
        locked.forget(is_covered);
        if spare.is_none() {
            locked.forget_finished();
        }
        locked.marks.push(Mark::new(stream, access, end(spare)));
    }

    /// Notes a use that is about to be queued on `stream`, by code that will not say when.
    pub(super) fn leave_open_mark(&self, stream: &Stream, access: Access) {
        let (mut locked, lane) = (self.lock(), stream.lane());
        locked.forget(|mark| mark.lane == lane && mark.access == access);
        locked.forget_finished();
        locked.marks.push(Mark::new(stream, access, stream.open_point()));
    }

    /// Waits on the host for all uses so far.
    pub(super) fn wait(&self, home: &Stream) -> Result<()> {
        let (mut locked, mut events) = (self.lock_all(home), Vec::new());
        while events.len() < locked.marks.len() {
            match locked.close(events.len()) {
                Some(event) => events.push(Arc::clone(event)),
                None => locked.wait_for_context(events.len())?,
            }
        }
        // Other threads may go on using the memory meanwhile.
        drop(locked);
        events.iter().try_for_each(|event| Point::Recorded(Arc::clone(event)).wait())?;
        self.lock().forget(|mark| match &mark.point {
            Point::Recorded(event) => events.iter().any(|done| Arc::ptr_eq(done, event)),
            _ => false,
        });
        Ok(())
    }

    /// Whether all uses come before whatever is queued on `home` now.
    #[inline]
    pub(super) fn is_behind(&mut self, home: &Stream) -> bool {
        *self.sole.get_mut() != MARKED || !self.has_uses_beside(home)
    }

    pub(super) fn has_uses_beside(&self, home: &Stream) -> bool {
        lock(&self.marks).iter().any(|it| !it.precedes(home.lane()))
    }

    pub(super) fn take_marks(&mut self, home: &Stream) -> Vec<Mark> {
        std::mem::take(&mut self.lock_all(home).marks)
    }
}

impl Locked<'_> {
    /// [`Point::close`], for the mark at `index`.
    fn close(&mut self, index: usize) -> Option<&Arc<Event>> {
        let point = &mut self.marks[index].point;
        if matches!(point, Point::Open(_)) {
            self.spent.0.push(point.clone());
        }
        point.close()
    }

    fn forget(&mut self, is_spent: impl FnMut(&mut Mark) -> bool) {
        self.spent.0.extend(self.marks.extract_if(.., is_spent).map(|mark| mark.point));
    }

    /// Keeps the marks of memory that stream after stream only reads from growing without end.
    fn forget_finished(&mut self) {
        let is_crowded =
            self.marks.len() >= MANY || self.marks.iter().any(|mark| mark.followers.len() >= MANY);
        // Asking would end a capture.
        if !is_crowded || !thread::is_free() {
            return;
        }
        for index in 0..self.marks.len() {
            if self.marks[index].point.is_abandoned() {
                self.close(index);
            }
        }
        self.forget(|mark| mark.has_finished());
        // One wait for a context covers all the reads there that have no event.
        let mut contexts: Vec<Context> = Vec::new();
        self.forget(|mark| match (&mark.point, mark.access) {
            (Point::Somewhere(context), Access::Read) if contexts.contains(context) => true,
            (Point::Somewhere(context), Access::Read) => {
                contexts.push(context.clone());
                mark.lane = Lane::NONE;
                false
            }
            _ => false,
        });
    }

    /// Waits for a mark that has no event, and forgets it.
    fn wait_for_context(&mut self, index: usize) -> Result<()> {
        self.marks[index].point.wait()?;
        self.spent.0.push(self.marks.swap_remove(index).point);
        Ok(())
    }
}
