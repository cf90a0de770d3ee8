//! `cargo cuda-api`.

mod check;
#[cfg(feature = "doctor")]
mod doctor;
mod import;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Cargo passes the subcommand's own name as the first argument.
#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
enum Cargo {
    /// Diagnose CUDA installations, and import and check declarations
    #[command(subcommand, version)]
    CudaApi(Command),
}

#[derive(Subcommand)]
enum Command {
    /// Show which CUDA libraries a program would find here, and why
    #[cfg(feature = "doctor")]
    Doctor(doctor::Doctor),
    /// Turn C headers into #[cuda_api] declarations
    Import(import::Import),
    /// Prove Rust declarations against C headers with a C++ compiler
    Check(check::Check),
}

fn run(cargo: Cargo) -> anyhow::Result<ExitCode> {
    let Cargo::CudaApi(command) = cargo;
    match command {
        #[cfg(feature = "doctor")]
        Command::Doctor(doctor) => doctor.run(),
        Command::Import(import) => import.run(),
        Command::Check(check) => check.run(),
    }
}

fn main() -> ExitCode {
    Cargo::try_parse().map_or_else(|error| error.exit(), run).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}
