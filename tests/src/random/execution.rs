//! Running one program from its start to its end.

use std::sync::{Arc, Barrier};
use std::thread;

use cuda_api::DeviceCode;
#[cfg(target_os = "linux")]
use cuda_api::cufile;
use cuda_api::driver::{Context, Linker};

use super::operations::Operation;
use super::program::{Failures, Program, Setting};
use super::turn::Actor;
use super::world::World;
use super::{Driver, leaks};
use crate::simulator::{self, Resource};

/// What all programs of a run share.
pub(super) struct Machine {
    pub(super) driver: Driver,
    pub(super) skipped: Vec<&'static Operation>,
    /// The code of the simulator's kernels.
    pub(super) code: DeviceCode,
    /// Keeps a GPU's context alive between programs.
    gpu: Option<Context>,
    /// Keeps the real cuFile open, since opening it is slow.
    #[cfg(target_os = "linux")]
    _files: Option<cufile::Driver>,
}

impl Machine {
    pub(super) fn new(driver: Driver, skipped: Vec<&'static Operation>) -> Self {
        let gpu = (driver == Driver::Real).then(|| simulator::context(0));
        let mut code = simulator::kernels();
        if let Some(context) = &gpu {
            leaks::check_the_method(context);
            // Compiling it at each load would take most of the time.
            let mut linker = Linker::new(context).unwrap();
            linker.add(&code, "kernels.ptx").unwrap();
            code = linker.link().unwrap().code;
        }
        Self {
            driver,
            skipped,
            code,
            #[cfg(target_os = "linux")]
            _files: gpu.as_ref().map(|_| cufile::Driver::open().unwrap()),
            gpu,
        }
    }

    pub(super) fn execute(self: Arc<Self>, program: &Program) {
        let Setting { devices, is_anchored, failures, ends_with_a_wait, .. } = program.setting;
        if self.driver == Driver::Simulated {
            simulator::reset(program.seed);
            simulator::punish_races();
        }
        let contexts = || Vec::from_iter((0..devices).map(simulator::context));
        let anchors = is_anchored.then(contexts);
        let world = Arc::new(World::new(self.clone(), program.setting));

        let pooled = self.gpu.as_ref().map(leaks::pooled);

        Actor::new(&world).run_catching(&program.prologue);
        match failures {
            Failures::None => {}
            Failures::Mild => simulator::fail_at_random(30, true),
            Failures::Anywhere => simulator::fail_at_random(30, false),
            Failures::FaultAfter(calls) => simulator::fault_after(calls),
        }
        let start = Barrier::new(program.threads.len());
        thread::scope(|scope| {
            let threads = Vec::from_iter(program.threads.iter().map(|body| {
                scope.spawn(|| {
                    start.wait();
                    Actor::new(&world).run_catching(body);
                })
            }));
            threads.into_iter().for_each(|thread| thread.join().unwrap());
        });

        if let Some(epilogue) = &program.epilogue {
            Actor::new(&world).run_catching(epilogue);
            self.drain();
        }
        // The first drops meet work in flight, and host functions may still add objects.
        world.clear();
        self.drain();
        world.clear();
        world.drop_lenders();
        if let Some((context, pooled)) = self.gpu.as_ref().zip(pooled) {
            context.synchronize().unwrap();
            return leaks::check(context, &world, pooled);
        }
        assert_eq!(simulator::captures(), 0, "a capture was not ended");
        if matches!(failures, Failures::Anywhere | Failures::FaultAfter(_)) {
            // `Context::borrow_raw` requires this before an anchor goes.
            if let Some([first, second]) = anchors.as_deref() {
                simulator::stop_failing();
                [first, second, first, second].iter().for_each(|it| _ = it.synchronize());
            }
            return;
        }
        simulator::stop_failing();
        let mut excused = world.excused();
        // Releases that were put off happen in a wait, or when their last context goes.
        if ends_with_a_wait || !is_anchored || devices > 1 || !excused.is_empty() {
            // One context's release may hold an object of the other.
            let contexts = [contexts(), contexts()].concat();
            contexts.iter().for_each(|context| context.synchronize().unwrap());
        }
        if !excused.is_empty() {
            // A context that stays alive keeps its pools, and the stream that frees for them.
            for context in contexts() {
                context.memory_pool().unwrap().trim().unwrap();
                excused.extend([Resource::Pool, Resource::Pool, Resource::Pool, Resource::Stream]);
            }
        }
        drop(anchors);
        #[cfg(target_os = "linux")]
        leaks::check_the_fake_cufile();
        simulator::finish(&excused);
    }

    fn drain(&self) {
        match &self.gpu {
            Some(context) => context.synchronize().unwrap(),
            None => simulator::drain(),
        }
    }
}
