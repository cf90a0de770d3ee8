//! Random programs over the driver's safe API, which docs/simulator.md describes.

mod execution;
mod leaks;
mod operations;
mod program;
mod report;
mod shadow;
mod turn;
mod world;

use std::collections::BTreeMap;
use std::env;
use std::sync::Arc;
use std::time::{Duration, Instant};

use self::execution::Machine;
use self::program::Program;
use crate::set_capture_timeout;

/// Names the seeds to run instead of a test's own: `17`, or `17..900`.
pub const SEEDS: &str = "CUDA_API_TEST_SEEDS";

/// Names operations to skip, with commas between them. The programs are otherwise the same.
pub const SKIP: &str = "CUDA_API_TEST_SKIP";

/// If it is set, programs avoid two faults of compute-sanitizer. It ends every capture in a context
/// when a module is unloaded there, and it can deadlock when a thread that used its per-thread
/// stream ends.
pub const SANITIZED: &str = "CUDA_API_TEST_SANITIZED";

fn is_sanitized() -> bool {
    env::var_os(SANITIZED).is_some()
}

/// What the programs run on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Driver {
    /// The simulator, which also has a second device and injects failures.
    Simulated,
    /// The first GPU.
    Real,
}

/// Runs the program of each seed. The first that fails is printed, and ends the process.
pub fn run(driver: Driver, seeds: impl Iterator<Item = u64>) {
    let seeds: Box<dyn Iterator<Item = u64>> = match env::var(SEEDS) {
        Ok(text) => Box::new(parse_seeds(&text)),
        Err(_) => Box::new(seeds),
    };
    let skipped = env::var(SKIP).unwrap_or_default();
    let skipped = Vec::from_iter(skipped.split_terminator(',').map(operations::named));
    // Many programs have a capture join a thread that waits for it.
    set_capture_timeout(Duration::from_millis(20));
    report::on_any_failure();

    let (machine, start) = (Arc::new(Machine::new(driver, skipped)), Instant::now());
    let possible = operations::all().filter(|it| it.runs_on(driver));
    let mut successes = BTreeMap::from_iter(possible.map(|it| (it.name, 0_u32)));
    let mut count = 0;
    for seed in seeds {
        let program = Arc::new(Program::generate(seed, driver));
        report::watch(&program, {
            let (machine, program) = (machine.clone(), program.clone());
            move || machine.execute(&program)
        });
        for step in program.steps().into_iter().filter(|step| step.has_succeeded()) {
            *successes.entry(step.operation.name).or_default() += 1;
        }
        count += 1;
    }
    println!(
        "{count} programs in {:.1?}, in which these succeeded: {successes:?}",
        start.elapsed()
    );

    // An API that refused everything would pass every other check. Threads race, so each operation is
    // weighted to succeed dozens of times in a thousand programs.
    if driver == Driver::Simulated && count >= 500 && machine.skipped.is_empty() {
        successes.retain(|_, count| *count == 0);
        assert!(successes.is_empty(), "these never succeeded: {successes:?}");
    }
}

fn parse_seeds(text: &str) -> std::ops::Range<u64> {
    let number =
        |text: &str| text.parse().unwrap_or_else(|_| panic!("{SEEDS}: `{text}` is no seed"));
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(text)..number(text) + 1,
    }
}
