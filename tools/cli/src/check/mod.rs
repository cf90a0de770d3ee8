//! `cargo cuda-api check`: proves Rust declarations against C headers with a C++ compiler.
//!
//! The source is read into a model (`source`, `definition`, `lower`, `value`). For each release
//! the model becomes claims (`proof`, `layout`), each one `static_assert` on a line of its own, and
//! the lines that do not compile lead back to the source (`claim`, `report`). Nothing is shared with
//! the importer, so that one mistake cannot be made on both sides.

mod claim;
mod compiler;
mod condition;
mod definition;
mod header;
mod layout;
mod lower;
mod mirror;
mod model;
mod proof;
mod release;
mod report;
mod source;
mod value;

use std::io::{self, Write};
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{panic, thread};

use anyhow::{Context, Result, ensure};
use cuda_api_syntax::Version;

use self::compiler::Compiler;
use self::condition::Target;
use self::model::Model;
use self::release::Release;
use self::report::Report;

#[derive(clap::Args)]
pub(crate) struct Check {
    /// Rust files to check, with their submodules
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// A header to check against: a file, or a name on the include path
    #[arg(long = "header", required = true, value_name = "HEADER")]
    headers: Vec<PathBuf>,
    /// A further name on the include path, which a release may lack
    #[arg(long = "optional-header", value_name = "HEADER")]
    optional_headers: Vec<PathBuf>,
    /// A release and its include directory; repeat it to check version ranges
    #[arg(long = "release", value_name = "VERSION=DIR", value_parser = parse_release)]
    releases: Vec<(Version, PathBuf)>,
    /// A further include directory
    #[arg(short = 'I', long = "include", value_name = "DIR")]
    includes: Vec<PathBuf>,
    /// A macro to define
    #[arg(short = 'D', long = "define", value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Macros under which to look for the functions that are not declared otherwise
    #[arg(long = "variant", value_name = "NAME[,NAME]")]
    variants: Vec<String>,
    /// GCC or Clang, for the target to check; the default is $CXX or c++
    #[arg(long, value_name = "PROGRAM")]
    compiler: Option<String>,
    #[command(flatten)]
    policy: Policy,
}

/// What to report.
#[derive(clap::Args, Clone, Copy, Default)]
struct Policy {
    /// Also report ranges that are too narrow, aliases that C lacks, and types from other crates
    #[arg(long)]
    exact: bool,
    /// Only warn of what the given headers can neither prove nor refute
    #[arg(long)]
    allow_unproved: bool,
    /// Pass over the items whose range has none of the given releases
    #[arg(long)]
    partial: bool,
    /// List what is only compatible with some release
    #[arg(long, short)]
    verbose: bool,
}

fn parse_release(argument: &str) -> Result<(Version, PathBuf)> {
    let (version, directory) =
        argument.split_once('=').context("write it as in 12.2=/usr/local/cuda/include")?;
    let version = Version::parse(version).context("write the version as in 12.2")?;
    Ok((version, directory.into()))
}

impl Check {
    pub(crate) fn run(mut self) -> Result<ExitCode> {
        // A compiler passes over a missing directory, and might find another release's header.
        for directory in self.releases.iter().map(|(_, directory)| directory).chain(&self.includes)
        {
            ensure!(directory.is_dir(), "{} is not a directory", directory.display());
        }
        self.releases.sort_by_key(|(version, _)| version.first());

        let from_environment = std::env::var("CXX").ok().filter(|name| !name.is_empty());
        let program = self.compiler.clone().or(from_environment).unwrap_or("c++".into());
        let mut compiler = Compiler { program, ..Compiler::default() };
        let predefined = compiler.preprocess()?;
        compiler.is_clang = predefined.defines("__clang__");

        let model = lower::read(&self.files, Target::new(|name| predefined.defines(name)))?;
        let report = Report::new(&model, &self.check_releases(&model, &compiler)?, self.policy)?;
        ensure!(!report.is_empty(), "found no declarations to check");

        writeln!(io::stdout(), "{report}")?;
        Ok(if report.passed() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    fn check_releases(&self, model: &Model, compiler: &Compiler) -> Result<Vec<Release>> {
        let check = |release: Option<&(Version, PathBuf)>| {
            let directories =
                release.map(|(_, directory)| directory).into_iter().chain(&self.includes);
            let includes = directories.map(|directory| format!("-I{}", directory.display()));
            let options =
                includes.chain(self.defines.iter().map(|name| format!("-D{name}"))).collect();
            let (headers, optional_headers) = (self.headers.clone(), self.optional_headers.clone());
            let compiler = Compiler { options, headers, optional_headers, ..compiler.clone() };
            let version = release.map(|(version, _)| *version);
            let checked =
                release::check(model, version, &compiler, &self.variants, self.policy.exact);
            match version {
                Some(version) => checked.with_context(|| format!("release {version}")),
                None => checked,
            }
        };
        if self.releases.is_empty() {
            return Ok(vec![check(None)?]);
        }
        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        thread::scope(|scope| {
            let shares = self.releases.chunks(self.releases.len().div_ceil(cores));
            let workers: Vec<_> = shares
                .map(|share| scope.spawn(|| Vec::from_iter(share.iter().map(Some).map(check))))
                .collect();
            let results = workers
                .into_iter()
                .map(|worker| worker.join().unwrap_or_else(|cause| panic::resume_unwind(cause)));
            results.flatten().collect()
        })
    }
}
