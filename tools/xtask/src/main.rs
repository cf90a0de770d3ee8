//! Development tasks: `cargo xtask --help`.

mod fetch;
mod shell;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Download pinned NVIDIA packages into the cache, and print where they are
    Fetch(fetch::Fetch),
    /// Fill in the empty hashes of tools/pins/pins.toml
    Pin,
}

fn run(task: Task) -> Result<()> {
    match task {
        Task::Fetch(fetch) => fetch.run(),
        Task::Pin => fetch::pin(),
    }
}

fn main() -> Result<()> {
    Task::try_parse().map_or_else(|error| error.exit(), run)
}
