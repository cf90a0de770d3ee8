//! Running the C++ compiler.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use anyhow::{Context, Result, bail, ensure};

use super::header::Header;

/// The file name that the compiler reports the numbered lines under.
const LINES: &str = "cuda-api-assertions";

/// A compiler, with the headers and options of one translation unit.
#[derive(Clone, Default)]
pub(super) struct Compiler {
    pub(super) program: String,
    pub(super) options: Vec<String>,
    pub(super) headers: Vec<PathBuf>,
    pub(super) optional_headers: Vec<PathBuf>,
    pub(super) is_clang: bool,
}

impl Compiler {
    pub(super) fn preprocess(&self) -> Result<Header> {
        let output = self.run(&["-E", "-dD", "-P"], "")?;
        let errors = String::from_utf8_lossy(&output.stderr);
        // GCC's words, and Clang's.
        let missing = errors.contains("No such file") || errors.contains("file not found");
        let hint = if missing { "\nname the directory that holds it with -I" } else { "" };
        ensure!(
            output.status.success(),
            "`{}` cannot read the headers:\n{}{hint}",
            self.program,
            errors.trim()
        );
        Ok(Header::new(&String::from_utf8_lossy(&output.stdout)))
    }

    /// Compiles `lines` after `preamble`, and returns the first error of each line that has one.
    ///
    /// A compiler that recovers from one error may pass over another, so only an empty result
    /// proves anything.
    pub(super) fn errors(
        &self,
        preamble: &str,
        lines: &[String],
    ) -> Result<BTreeMap<usize, String>> {
        let quiet = match self.is_clang {
            true => ["-ferror-limit=0", "-fno-caret-diagnostics"],
            false => ["-ftrack-macro-expansion=0", "-fno-diagnostics-show-caret"],
        };
        let code = format!("{preamble}#line 1 \"{LINES}\"\n{}\n", lines.join("\n"));
        let output = self.run(&["-fsyntax-only", quiet[0], quiet[1]], &code)?;
        let diagnostics = String::from_utf8_lossy(&output.stderr);
        let mut errors = attribute(&diagnostics);
        errors.retain(|&index, _| index < lines.len());
        if !output.status.success() && errors.is_empty() {
            let start = Vec::from_iter(diagnostics.lines().take(10)).join("\n");
            bail!(
                "`{}` cannot compile the headers as C++ ({}):\n{start}",
                self.program,
                output.status
            );
        }
        Ok(errors)
    }

    fn run(&self, mode: &[&str], code: &str) -> Result<Output> {
        let mut text = String::from(include_str!("prelude.hpp"));
        for header in &self.headers {
            text += &match std::path::absolute(header) {
                Ok(path) if path.is_file() => format!("#include \"{}\"\n", path.display()),
                _ => format!("#include <{}>\n", header.display()),
            };
        }
        for header in self.optional_headers.iter().map(|header| header.display()) {
            text += &format!("#if __has_include(<{header}>)\n#include <{header}>\n#endif\n");
        }
        let directory = tempfile::tempdir()?;
        let file = directory.path().join("check.cpp");
        fs::write(&file, text + code)?;
        let mut command = Command::new(&self.program);
        command
            .args(["-std=gnu++17", "-w", "-fdiagnostics-color=never"])
            .args(&self.options)
            .args(mode)
            .arg(file);
        let output = command.env("LC_ALL", "C").output();
        output.with_context(|| {
            format!("cannot start the C++ compiler `{}`; name one with --compiler", self.program)
        })
    }
}

/// An error inside a template names our line before it (GCC) or after it (Clang).
fn attribute(diagnostics: &str) -> BTreeMap<usize, String> {
    let mut errors = BTreeMap::new();
    let (mut required_from, mut unplaced) = (None, None);
    for diagnostic in diagnostics.lines() {
        let place = diagnostic.strip_prefix(LINES).and_then(|rest| rest.split(':').nth(1));
        let line = place.and_then(|line| line.parse::<usize>().ok()?.checked_sub(1));
        let (line, message) = match diagnostic.split_once("error: ") {
            Some((_, message)) => (line.or(required_from.take()), Some(message)),
            None if diagnostic.contains(" note: ") => (line, unplaced.take()),
            None => {
                required_from = line.or(required_from);
                continue;
            }
        };
        match (line, message) {
            (Some(line), Some(message)) => {
                unplaced = None;
                errors.entry(line).or_insert_with(|| message.to_owned());
            }
            _ => unplaced = message,
        }
    }
    errors
}
