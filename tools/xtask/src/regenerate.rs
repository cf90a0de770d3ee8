//! `cargo xtask regenerate`: the first tier of each library, from the pinned headers.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::coverage::{self, Report};
use crate::{module, shell};

#[derive(clap::Args)]
pub(crate) struct Regenerate {
    /// Modules of apis/src to import. Naming some leaves docs/coverage.md as it is
    modules: Vec<String>,
    /// Import the large libraries too, which downloads every pinned release of them once
    #[arg(long, conflicts_with = "modules")]
    large: bool,
    /// Change nothing, and fail if anything is out of date
    #[arg(long)]
    check: bool,
}

/// The part of an `import.toml` that tells which releases have the library.
#[derive(Deserialize)]
struct Headers {
    headers: Vec<PathBuf>,
}

impl Regenerate {
    pub(crate) fn run(self) -> Result<()> {
        if !self.modules.is_empty() {
            return self.import_all(self.modules.clone()).map(drop);
        }
        let (large, core) = module::all()?.into_iter().partition(|name| module::is_large(name));
        let core = self.import_all(core)?;
        let large = self.large.then(|| self.import_all(large)).transpose()?;

        let path = shell::root().join("docs/coverage.md");
        let old = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
        let page = coverage::page(&core, large.as_deref(), &old);
        if self.check {
            ensure!(old == page, "docs/coverage.md is out of date: run `cargo xtask regenerate`");
            return Ok(());
        }
        fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))
    }

    fn import_all(&self, modules: Vec<String>) -> Result<Vec<(String, Report)>> {
        let import = |name: String| {
            eprintln!("importing {name}");
            let report = self.import(&name).with_context(|| format!("module {name}"))?;
            Ok((name, report))
        };
        modules.into_iter().map(import).collect()
    }

    fn import(&self, name: &str) -> Result<Report> {
        let Headers { headers } = module::read_config(name)?;
        let mut command = shell::cuda_api("import");
        command.args(["--json", "--config"]).arg(module::config(name));
        command.args(self.check.then_some("--check"));
        command.args(module::release_options(name, &module::releases(name), &headers)?);
        // The importer has said what is wrong, and its command line is a screen long.
        let json = shell::output(&mut command).ok().context("`cargo cuda-api import` failed")?;
        Ok(serde_json::from_str(&json)?)
    }
}
