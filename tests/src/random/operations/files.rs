//! cuFile's registrations and transfers.

use std::ffi::c_void;
use std::fs;
use std::io::Read;
use std::sync::Mutex;

use cuda_api::Result;
use cuda_api::cufile::{self, Batch, BufferMut, Completed, File, Registered, Request, Transfer};
use cuda_api::driver::{Context, DeviceBuffer, PinnedBuffer, SharedView};
use tempfile::NamedTempFile;

use super::views::Shared;
use super::{Operation, operation};
use crate::random::shadow::{Buffer, check};
use crate::random::turn::{Expectation, Outcome, Stop, Turn};
use crate::random::world::Object;
use crate::simulator::Resource;

pub(super) const OPERATIONS: &[Operation] = &[
    operation!(share_for_files, [4, 0, 0]).with_files().at_the_start(1),
    operation!(register, [50, 10, 2]).with_files().at_the_start(2),
    operation!(deregister, [20, 20, 20]).with_files(),
    operation!(drop_file_memory, [15, 20, 20]).with_files().only_drops(),
    operation!(transfer_at_once, [25, 5, 2]).with_files(),
    operation!(queue_a_request, [25, 3, 2]).with_files(),
    operation!(submit_a_batch, [20, 3, 2]).with_files(),
    operation!(wait_for_requests, [25, 5, 5]).with_files(),
];

/// All that cuFile takes, as one type.
enum Memory {
    Host(Vec<u32>),
    Pinned(PinnedBuffer<u32>),
    Device(DeviceBuffer<u32>),
    Shared(SharedView<u32>),
    Registered(Box<Registered<Memory>>),
}

impl Memory {
    fn inner(&self) -> &dyn cufile::Buffer {
        match self {
            Self::Host(it) => it,
            Self::Pinned(it) => it,
            Self::Device(it) => it,
            Self::Shared(it) => it,
            Self::Registered(it) => &**it,
        }
    }

    fn to_vec(&self) -> Result<Vec<u32>> {
        match self {
            Self::Host(it) => Ok(it.clone()),
            Self::Pinned(it) => Ok(it.to_vec()),
            Self::Device(it) => it.to_vec(),
            Self::Shared(_) => unreachable!("nothing is read into a shared view"),
            Self::Registered(it) => it.to_vec(),
        }
    }

    fn is_empty(&self) -> bool {
        self.inner().byte_len() == 0
    }
}

// SAFETY: it is the inner buffer's memory.
unsafe impl cufile::Buffer for Memory {
    fn base(&self) -> *const c_void {
        self.inner().base()
    }

    fn byte_len(&self) -> usize {
        self.inner().byte_len()
    }

    fn context(&self) -> Option<&Context> {
        self.inner().context()
    }

    fn may_be_aliased(&self) -> bool {
        self.inner().may_be_aliased()
    }
}

// SAFETY: it is the inner buffer's memory.
unsafe impl BufferMut for Memory {
    fn base_mut(&mut self) -> *mut c_void {
        match self {
            Self::Host(it) => it.base_mut(),
            Self::Pinned(it) => it.base_mut(),
            Self::Device(it) => it.base_mut(),
            Self::Shared(_) => unreachable!("nothing is read into a shared view"),
            Self::Registered(it) => it.base_mut(),
        }
    }
}

/// Memory that is not in flight, and what it must hold.
struct Idle(Memory, Vec<Option<u32>>);

/// One transfer's own file, and what both ends must hold after it.
struct Job {
    file: File,
    disk: NamedTempFile,
    is_a_read: bool,
    values: Vec<Option<u32>>,
}

enum Requests {
    Queued(Transfer<Memory>),
    Batch(Batch<Memory>),
}

struct InFlight(Mutex<Requests>, Vec<Job>);

impl Object for Idle {
    const NAME: &'static str = "idle";
    const SLOTS: usize = 3;

    /// A program with files forgets nothing.
    fn holds(&self) -> Vec<Resource> {
        Vec::new()
    }
}

impl Object for InFlight {
    const NAME: &'static str = "requests";
    const SLOTS: usize = 2;

    fn holds(&self) -> Vec<Resource> {
        Vec::new()
    }
}

impl Job {
    fn new(turn: &mut Turn, memory: &Memory, values: Vec<Option<u32>>) -> Outcome<Self> {
        // Without udev's data, cuFile takes only files in memory, and it refuses those without a name.
        let disk: NamedTempFile = NamedTempFile::new_in("/dev/shm").unwrap();
        let file: File = File::register(&cufile::Driver::open()?, disk.reopen().unwrap())?;
        if memory.inner().may_be_aliased() || turn.choose(["reads", "writes"]) == "writes" {
            return Ok(Self { file, disk, is_a_read: false, values });
        }
        let words: Vec<u32> = turn.words(values.len());
        fs::write(&disk, bytemuck::cast_slice(&words)).unwrap();
        Ok(Self { file, disk, is_a_read: true, values: words.into_iter().map(Some).collect() })
    }

    fn request(turn: &mut Turn) -> Outcome<(Request<Memory>, Self)> {
        let Idle(memory, values) = some_memory(turn)?;
        let job = Self::new(turn, &memory, values)?;
        let request = if job.is_a_read { Request::read } else { Request::write };
        Ok((request(&job.file, memory, .., 0)?, job))
    }

    fn finish(self, turn: &mut Turn, memory: Memory) -> Outcome {
        let mut words: Vec<u32> = vec![0; self.values.len()];
        if self.is_a_read {
            words = memory.to_vec()?;
        } else {
            self.disk.as_file().read_exact(bytemuck::cast_slice_mut(&mut words)).unwrap();
        }
        check(&words, &self.values);
        turn.put(Idle(memory, self.values))
    }
}

fn some_memory(turn: &mut Turn) -> Outcome<Idle> {
    let known = |words: &[u32]| Vec::from_iter(words.iter().copied().map(Some));
    match turn
        .choose(["idle", "idle", "idle", "shared", "shared", "shared", "buffer", "pinned", "host"])
    {
        "idle" => turn.take(),
        "shared" => {
            let Shared(view, values) = &*turn.get::<Shared>()?;
            // cuFile refuses a view that begins where a shorter one is registered.
            let start: usize = turn.choose([0, 0, view.len() / 2]);
            Ok(Idle(Memory::Shared(view.slice_shared(start..)), values[start..].to_vec()))
        }
        "buffer" => {
            let buffer = turn.take::<Buffer>()?;
            if !buffer.is_ordered() {
                return Err(Stop::Skipped);
            }
            let len: usize = buffer.lock()?.len();
            let values: Vec<Option<u32>> = buffer.expected(0, len);
            Ok(Idle(Memory::Device(buffer.into_memory()), values))
        }
        "pinned" => {
            let pinned = turn.take::<PinnedBuffer<u32>>()?;
            let values: Vec<Option<u32>> = known(&pinned);
            Ok(Idle(Memory::Pinned(pinned), values))
        }
        _ => {
            let len: usize = turn.length();
            let words: Vec<u32> = turn.words(len);
            Ok(Idle(Memory::Host(words.clone()), known(&words)))
        }
    }
}

/// The free of a buffer without a stream is not cached, so the fake sees it.
fn share_for_files(turn: &mut Turn) -> Outcome {
    let (context, len) = (turn.context()?, turn.length());
    let words: Vec<u32> = turn.words(len);
    let view = DeviceBuffer::from_slice(&context, &words)?.into_shared();
    turn.put(Shared(view, words.into_iter().map(Some).collect()))
}

fn register(turn: &mut Turn) -> Outcome {
    let Idle(memory, values) = some_memory(turn)?;
    let may_be_known: bool =
        memory.inner().may_be_aliased() || matches!(memory, Memory::Registered(_));
    let may_fail: bool = may_be_known || memory.is_empty();
    let registered = Registered::new(&cufile::Driver::open()?, memory).excused_if(may_fail)?;
    turn.put(Idle(Memory::Registered(Box::new(registered)), values))
}

fn deregister(turn: &mut Turn) -> Outcome {
    match turn.take()? {
        Idle(Memory::Registered(it), values) => turn.put(Idle(it.into_inner(), values)),
        other => turn.put(other).and(Err(Stop::Skipped)),
    }
}

fn drop_file_memory(turn: &mut Turn) -> Outcome {
    match turn.choose(["idle", "idle", "shared", "requests"]) {
        "idle" => turn.take::<Idle>().map(drop),
        "shared" => turn.take::<Shared>().map(drop),
        _ => turn.take::<InFlight>().map(drop),
    }
}

fn transfer_at_once(turn: &mut Turn) -> Outcome {
    let Idle(mut memory, values) = some_memory(turn)?;
    let job = Job::new(turn, &memory, values)?;
    if job.is_a_read {
        assert_eq!(job.file.read_at(&mut memory, .., 0)?, 4 * job.values.len());
    } else {
        job.file.write_at(&memory, .., 0)?;
    }
    job.finish(turn, memory)
}

fn queue_a_request(turn: &mut Turn) -> Outcome {
    let (lane, (request, job)) = (turn.lane()?, Job::request(turn)?);
    let queued = request.queue(&lane.stream);
    if turn.recording_of(&lane).is_some() {
        return queued.must_be_refused();
    }
    turn.put(InFlight(Mutex::new(Requests::Queued(queued?)), vec![job]))
}

fn submit_a_batch(turn: &mut Turn) -> Outcome {
    let made = (0..turn.choose([1, 1, 2])).map(|_| Job::request(turn));
    let (requests, jobs) = made.collect::<Outcome<(Vec<_>, Vec<_>)>>()?;
    turn.put(InFlight(Mutex::new(Requests::Batch(Batch::submit(requests)?)), jobs))
}

fn wait_for_requests(turn: &mut Turn) -> Outcome {
    let InFlight(requests, jobs) = turn.take()?;
    let completed: Vec<Completed<Memory>> = match requests.into_inner().unwrap() {
        Requests::Batch(batch) => batch.wait()?,
        Requests::Queued(transfer) if turn.one_in(2) => vec![transfer.wait()?],
        Requests::Queued(transfer) => vec![turn.await_or_cancel(transfer).ok_or(Stop::Skipped)??],
    };
    completed.into_iter().zip(jobs).try_for_each(|(Completed { buffer, result, .. }, job)| {
        assert_eq!(result?, 4 * job.values.len());
        job.finish(turn, buffer)
    })
}
