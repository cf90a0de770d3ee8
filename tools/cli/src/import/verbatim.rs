//! Text of the configuration that is copied into the output, where it must stay in its place.

use anyhow::{Result, ensure};

use super::config::Config;

/// What could end an item, a bracket, a comment or a string, or begin one.
const DELIMITERS: &str = ";()[]{}/\\\"'";

/// The keys that are not listed here are quoted, or must match something in the headers.
pub(super) fn ensure_contained(config: &Config) -> Result<()> {
    ensure_paths("lib", &config.lib)?;
    ensure_paths("status", &config.status)?;
    ensure_paths("variants", config.variants.keys())?;
    ensure_paths("status", config.function.iter().flat_map(|c| &c.status))?;
    ensure_paths("accept", config.function.iter().flat_map(|c| &c.accept))?;
    ensure_paths("derive", config.record.iter().flat_map(|c| &c.derive))?;
    ensure_paths("from", config.uses.iter().map(|c| &c.from))?;
    ensure_lines("product", &config.product)?;
    ensure_lines("reference", config.reference.iter().flat_map(|link| [&link.text, &link.url]))?;
    ensure_lines("reason", config.skip.iter().map(|c| &c.reason))
}

fn ensure_paths<'a>(key: &str, texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    for text in texts {
        let is_contained = is_one_line(text) && !text.contains(|c| DELIMITERS.contains(c));
        ensure!(is_contained, "{text:?} in `{key}` is not a Rust name or path");
    }
    Ok(())
}

fn ensure_lines<'a>(key: &str, texts: impl IntoIterator<Item = &'a String>) -> Result<()> {
    for text in texts {
        ensure!(is_one_line(text), "{text:?} in `{key}` goes into a comment: keep it to one line");
    }
    Ok(())
}

pub(super) fn is_one_line(text: &str) -> bool {
    !text.contains(['\n', '\r'])
}
