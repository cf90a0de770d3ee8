//! Development tasks: `cargo xtask --help`.

mod shell;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {}

fn run(task: Task) -> Result<()> {
    match task {}
}

fn main() -> Result<()> {
    Task::try_parse().map_or_else(|error| error.exit(), run)
}
