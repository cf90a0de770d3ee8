//! `cargo cuda-api import`: C headers in, `#[cuda_api]` declarations out.
//!
//! Each release is parsed into a snapshot and restated in the terms of the one before. The
//! snapshots are merged by ABI, and the result is rendered, held against the lock and swapped in.

mod abi;
mod api;
mod config;
mod correct;
mod debug;
mod declaration;
mod deprecation;
mod function;
mod gate;
mod header;
mod ident;
mod lineage;
mod lock;
mod lower;
mod macros;
mod members;
mod model;
mod output;
mod parse;
mod pattern;
mod primitive;
mod record;
mod release;
mod render;
mod report;
mod tags;
mod text;
mod tree;
mod verbatim;
mod wrapper;

use std::path::{self, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use cuda_api_syntax::BUILT_IN;

use self::api::Api;
use self::config::Config;
use self::lock::Lock;
use self::model::Def;
use self::output::{Staged, StagedFile};
use self::release::Release;
use self::report::Report;

/// Options override the configuration file's single values, and add to its lists.
#[derive(clap::Args)]
pub(crate) struct Import {
    /// Headers to import. With --release, their names inside each release's directory
    #[arg(value_name = "HEADER", required_unless_present = "config")]
    headers: Vec<PathBuf>,
    /// A TOML file of settings and corrections
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// A built-in library's name, or the path of your own `static Library`, such as crate::MYLIB
    #[arg(long)]
    lib: Option<String>,
    /// The type that functions return to report failure
    #[arg(long, value_name = "TYPE")]
    status: Option<String>,
    /// The directory of the generated module. It is replaced as a whole
    #[arg(long, short, value_name = "DIR")]
    output: Option<PathBuf>,
    /// One release's include directory. Give several to derive version ranges
    #[arg(long = "release", value_name = "VERSION=DIR", value_parser = parse_release)]
    releases: Vec<(Release, PathBuf)>,
    /// A further include directory
    #[arg(long, short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    /// A preprocessor definition
    #[arg(long = "define", short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Change nothing, and exit with 1 if the output is out of date
    #[arg(long)]
    check: bool,
    /// Print what was covered as JSON
    #[arg(long)]
    json: bool,
}

impl Import {
    pub(crate) fn run(self) -> Result<ExitCode> {
        let (check, json) = (self.check, self.json);
        let config = self.into_config()?;
        let output = config.output.as_ref().context("name the output directory, with --output")?;
        if output.extension().is_some_and(|extension| extension == "rs") {
            let directory = output.with_extension("");
            bail!("the output is a directory of modules: name it {}", directory.display());
        }
        let mut lock = open_lock(&config)?;

        let mut snapshots = parse::snapshots(&config)?;
        for (at, snapshot) in snapshots.iter_mut().enumerate() {
            correct::apply(&config, snapshot, at)?;
        }
        lineage::trace(&mut snapshots);
        let is_before_baseline =
            |release| lock.as_ref().is_none_or(|lock| release <= lock.baseline);
        let baseline = snapshots.iter().rposition(|snapshot| is_before_baseline(snapshot.release));
        let api = Api::merge(&config, &snapshots, baseline.unwrap_or(0))?;
        ensure_status(&api)?;
        let (files, shapes) = tree::generate(&api)?;
        config.ensure_fresh()?;

        let mut staged_lock = None;
        if let (Some(lock), Some(path)) = (&mut lock, &config.lock) {
            for name in lock.new_sentinels(&shapes) {
                eprintln!(
                    "note: {name} is new. If its value will move, skip it before it is released"
                );
            }
            lock.extend(shapes).with_context(|| path.display().to_string())?;
            staged_lock = StagedFile::new(path, &lock.to_toml()?)?;
        }
        let staged = Staged::new(output, &files)?;
        let mut changes = staged.changes()?;
        if !check && !changes.is_empty() {
            staged.commit()?;
        }
        match staged_lock {
            Some(lock) if check => changes.push(lock.path().to_owned()),
            Some(lock) => lock.commit()?,
            None => {}
        }

        let report = Report::of(&api);
        match json {
            true => println!("{}", serde_json::to_string_pretty(&report)?),
            false => println!("{}: {report}", output.display()),
        }
        if check && !changes.is_empty() {
            changes.iter().for_each(|path| eprintln!("out of date: {}", path.display()));
            return Ok(ExitCode::FAILURE);
        }
        Ok(ExitCode::SUCCESS)
    }

    fn into_config(self) -> Result<Config> {
        let mut config = self.config.as_deref().map(Config::read).transpose()?.unwrap_or_default();
        for (release, directory) in &self.releases {
            let count = self.releases.iter().filter(|(other, _)| other == release).count();
            ensure!(count == 1, "release {release} is given twice");
            config.releases.insert(*release, directory.clone());
        }
        for header in self.headers {
            if !config.releases.is_empty() {
                let name = header.display();
                ensure!(header.is_relative(), "give {name} by its name inside each release");
            }
            // One from the command line is relative to the working directory, not the file's.
            let is_here = config.releases.is_empty() && header.exists();
            config.headers.push(if is_here { path::absolute(header)? } else { header });
        }
        ensure!(!config.headers.is_empty(), "name at least one header, in `headers`");
        config.include.extend(self.include);
        config.defines.extend(self.defines);
        config.lib = self.lib.or(config.lib);
        config.status = self.status.or(config.status).filter(|status| status != "none");
        config.output = self.output.or(config.output);

        if let Some(lib) = config.lib.as_deref().filter(|lib| !function::is_path(lib)) {
            let names: Vec<_> = BUILT_IN.iter().map(|library| library.name).collect();
            ensure!(
                names.contains(&lib),
                "`{lib}` is not a built-in library ({}). For your own, give the path of its \
                 `static Library`, such as crate::MYLIB",
                names.join(", ")
            );
        }
        verbatim::ensure_contained(&config)?;
        Ok(config)
    }
}

fn parse_release(text: &str) -> Result<(Release, PathBuf)> {
    let (release, directory) = text.split_once('=').context("write it as in 12.2=include/12.2")?;
    Ok((release.parse()?, directory.into()))
}

fn open_lock(config: &Config) -> Result<Option<Lock>> {
    let Some(path) = &config.lock else {
        return Ok(None);
    };
    let newest = config.releases.keys().next_back();
    let lock =
        Lock::open(path, *newest.context("a `lock` needs numbered releases: use --release")?)?;
    ensure!(
        config.releases.contains_key(&lock.baseline),
        "{} starts from release {}, which must stay among those imported",
        path.display(),
        lock.baseline
    );
    Ok(Some(lock))
}

/// A misspelt status would silently turn every failure into a success.
fn ensure_status(api: &Api) -> Result<()> {
    let Some(status) = &api.config.status else {
        return Ok(());
    };
    let returns_it = api.items.values().flatten().any(|form| {
        matches!(&form.def, Def::Function(f) if function::is_status(api, &f.signature.result))
    });
    if !returns_it {
        bail!("no function returns the status `{status}`: name a type that the headers declare");
    }
    let is_ours = api.items.contains_key(status.as_str()) && api.config.impl_status != Some(false);
    ensure!(
        !is_ours || api.enumeration(status).is_some(),
        "the status `{status}` is not an enum: implement `cuda_api::Status` for it, and set \
         `impl_status = false`"
    );
    Ok(())
}
