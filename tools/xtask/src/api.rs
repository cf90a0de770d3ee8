//! `cargo xtask api`: what has been released is still there.
//!
//! Each file in `api/` lists one surface, a line for each thing that a user can depend on. A rename
//! or a changed signature shows as a line that is gone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;

use crate::shell::{cargo, output, root, run};

const CRATES: [&str; 3] = ["cuda-api", "cuda-api-runtime", "cuda-api-dlpack"];

/// Methods that their trait's line implies, and hidden plumbing, which thousands of items repeat.
const NOISE: [&str; 8] = [
    "::clone(&self)",
    "::eq(&self",
    "::hash<",
    "::fmt(&self",
    "::default()",
    "StructuralPartialEq",
    "::Traced for",
    "show::Value",
];

type Lines = BTreeSet<String>;

#[derive(Args)]
pub(crate) struct Api {
    /// Add what is new to the record. Nothing is ever taken out of it
    #[arg(long)]
    record: bool,
}

impl Api {
    pub(crate) fn run(self) -> Result<()> {
        let target = root().join("target/api");
        let mut surfaces = Vec::new();
        for name in CRATES {
            surfaces.push((name, items(cargo(), name, &target)?));
        }
        surfaces.extend([("features", features()?), ("flags", flags()?)]);

        for (name, current) in surfaces {
            let path = root().join(format!("api/{name}.txt"));
            let recorded = fs::read_to_string(&path)
                .with_context(|| format!("cannot read {}", path.display()))?;
            let new = additions(&recorded, &current)
                .with_context(|| format!("{name} breaks its users"))?;
            if self.record {
                fs::write(
                    &path,
                    String::from_iter(current.iter().map(|line| format!("{line}\n"))),
                )?;
            } else if !new.is_empty() {
                bail!(
                    "{name} has new items; `cargo xtask api --record` commits to them:\n{}",
                    excerpt(&new)
                );
            }
            println!("{name}: {} items, {} of them new", current.len(), new.len());
        }
        Ok(())
    }
}

/// The lines that are not yet recorded, or an error if a recorded one is gone.
fn additions<'a>(recorded: &str, current: &'a Lines) -> Result<Vec<&'a str>> {
    let gone = Vec::from_iter(recorded.lines().filter(|line| !current.contains(*line)));
    ensure!(gone.is_empty(), "these are gone or have changed:\n{}", excerpt(&gone));
    let recorded = BTreeSet::from_iter(recorded.lines());
    Ok(current.iter().map(String::as_str).filter(|line| !recorded.contains(line)).collect())
}

fn excerpt(lines: &[&str]) -> String {
    let shown = String::from_iter(lines.iter().take(30).map(|line| format!("  {line}\n")));
    format!("{shown}({} in all)", lines.len())
}

/// The public items of a package, with all features on.
fn items(mut cargo: Command, package: &str, target: &Path) -> Result<Lines> {
    // rustdoc's JSON is the only complete account of an API, and is not yet stable.
    cargo.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TARGET_DIR", target);
    run(cargo.args([
        "rustdoc",
        "--quiet",
        "--lib",
        "--all-features",
        "--package",
        package,
        "--",
        "-Zunstable-options",
        "--output-format=json",
    ]))?;
    let name = package.replace('-', "_");
    let api = public_api::Builder::from_rustdoc_json(target.join(format!("doc/{name}.json")))
        .omit_blanket_impls(true)
        .omit_auto_trait_impls(package == "cuda-api")
        .build()?;
    let lines = api.items().map(ToString::to_string);
    Ok(lines
        .filter(|line| !NOISE.iter().any(|noise| line.contains(noise)))
        .map(|line| shorten(&line, &name))
        .collect())
}

/// Drops the crate's own name, and the private modules that other crates' types happen to be in.
fn shorten(line: &str, name: &str) -> String {
    let mut line = line.replace(&format!("{name}::"), "");
    for prefix in ["cuda_api_runtime::", "cuda_api::", "core::ffi::"] {
        while let Some(start) = line.find(prefix) {
            let path = line[start..]
                .split(|c: char| !c.is_alphanumeric() && !"_:".contains(c))
                .next()
                .unwrap_or_default();
            let is_module =
                |segment: &&str| segment.starts_with(char::is_lowercase) && segment.ends_with("::");
            let length: usize =
                path.split_inclusive("::").take_while(is_module).map(str::len).sum();
            line.replace_range(start..start + length, "");
        }
    }
    line
}

/// Each published package's features, and the features of its own that each implies.
fn features() -> Result<Lines> {
    let metadata: serde_json::Value = serde_json::from_str(&output(cargo().args([
        "metadata",
        "--no-deps",
        "--format-version=1",
    ]))?)?;
    let mut lines = Lines::new();
    for package in metadata["packages"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|package| package["publish"].is_null())
    {
        let name = package["name"].as_str().unwrap_or_default();
        for (feature, implied) in package["features"].as_object().into_iter().flatten() {
            lines.insert(format!("{name}/{feature}"));
            let own = implied
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(|other| other.as_str())
                .filter(|other| !other.contains([':', '/']));
            lines.extend(own.map(|other| format!("{name}/{feature} implies {other}")));
        }
    }
    Ok(lines)
}

/// Each command of `cargo cuda-api`, and each of its flags with the value that it takes.
fn flags() -> Result<Lines> {
    let help = |command: &[&str]| {
        output(
            cargo()
                .args(["run", "--quiet", "--package=cargo-cuda-api", "--", "cuda-api"])
                .args(command)
                .arg("-h"),
        )
    };
    let mut lines = Lines::new();
    let overview = help(&[])?;
    let listed = overview
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|command| *command != "help") {
        lines.insert(command.to_owned());
        let text = help(&[command])?;
        let usages = text
            .lines()
            .filter_map(|line| line.trim_start().split("  ").next())
            .filter(|usage| usage.starts_with(['-', '<', '[']));
        lines.extend(usages.map(|usage| format!("{command} {usage}")));
    }
    ensure!(!lines.is_empty(), "no commands in this help:\n{overview}");
    Ok(lines)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::project::Project;

    #[test]
    #[ignore = "needs the rustdoc whose JSON the public-api crate reads"]
    fn a_rename_a_move_or_a_new_signature_fails_and_an_addition_does_not() {
        let project = Project::new("").unwrap();
        let surface = |source| {
            project.write("src/lib.rs", source).unwrap();
            let target = tempfile::tempdir().unwrap();
            items(project.cargo(target.path()), "user", target.path()).unwrap()
        };
        let recorded = Vec::from_iter(surface("pub fn launch(_: u32) {}")).join("\n");
        for broken in [
            "pub fn start(_: u32) {}",
            "pub mod v2 { pub fn launch(_: u32) {} }",
            "pub fn launch(_: u64) {}",
            "pub unsafe fn launch(_: u32) {}",
        ] {
            let error = additions(&recorded, &surface(broken)).unwrap_err();
            assert!(error.to_string().contains("pub fn launch("), "{error}");
        }
        assert_eq!(
            additions(&recorded, &surface("pub fn launch(_: u32) {} pub fn stop() {}")).unwrap(),
            ["pub fn stop()"]
        );
    }
}
