//! `cargo xtask regenerate`: the first tier of each library, from the pinned headers.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::coverage::{self, Report};
use crate::shell;

#[derive(clap::Args)]
pub(crate) struct Regenerate {
    /// Modules of apis/src to import. Naming some leaves docs/coverage.md as it is
    modules: Vec<String>,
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
        let is_whole = self.modules.is_empty();
        let modules = if is_whole { imported_modules()? } else { self.modules.clone() };
        let releases = (cuda_api_pins::releases().into_iter())
            .map(|release| Ok((release, cuda_api_pins::headers(release)?)))
            .collect::<Result<Vec<_>>>()?;
        let mut reports = Vec::new();
        for module in modules {
            eprintln!("importing {module}");
            let report = self.import(&module, &releases);
            reports.push((module.clone(), report.with_context(|| format!("module {module}"))?));
        }
        if !is_whole {
            return Ok(());
        }

        let path = shell::root().join("docs/coverage.md");
        let page = coverage::page(&reports);
        if self.check {
            let old = fs::read_to_string(&path).unwrap_or_default().replace("\r\n", "\n");
            ensure!(old == page, "docs/coverage.md is out of date: run `cargo xtask regenerate`");
            return Ok(());
        }
        fs::write(&path, page).with_context(|| format!("cannot write {}", path.display()))
    }

    fn import(&self, module: &str, releases: &[(&str, PathBuf)]) -> Result<Report> {
        let config = config_of(module);
        let text = fs::read_to_string(&config);
        let text = text.with_context(|| format!("cannot read {}", config.display()))?;
        let Headers { headers } = toml::from_str(&text)?;
        let main = headers.first().context("it lists no header")?;

        let mut command = shell::cargo();
        // Doctor is built from the code that this writes, and must not stand in the way of mending it.
        command.args(["run", "--quiet", "--package=cargo-cuda-api", "--no-default-features", "--"]);
        command.args(["cuda-api", "import", "--json", "--config"]).arg(&config);
        command.args(self.check.then_some("--check"));
        for (release, include) in releases.iter().filter(|(_, dir)| dir.join(main).exists()) {
            command.arg(format!("--release={release}={}", include.display()));
        }
        // The importer has said what is wrong, and its command line is a screen long.
        let json = shell::output(&mut command).ok().context("`cargo cuda-api import` failed")?;
        Ok(serde_json::from_str(&json)?)
    }
}

fn config_of(module: &str) -> PathBuf {
    shell::root().join("apis/src").join(module).join("import.toml")
}

fn imported_modules() -> Result<Vec<String>> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(shell::root().join("apis/src"))? {
        modules.push(entry?.file_name().to_string_lossy().into_owned());
    }
    modules.retain(|module| config_of(module).exists());
    modules.sort();
    Ok(modules)
}
