//! The pin file.

use std::collections::BTreeMap;
use std::fmt;
use std::io::{self, Read};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::client::Archive;

/// Where the pin file is in the checkout.
pub const PIN_FILE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/pins.toml");

/// Compiled in, because tests also run on machines that have no checkout.
pub(crate) static PINS: LazyLock<Pins> = LazyLock::new(|| {
    toml::from_str(include_str!("../pins.toml"))
        .unwrap_or_else(|error| panic!("{PIN_FILE}: {error}"))
});

type Entry = BTreeMap<String, Pin>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pins {
    release: BTreeMap<String, Entry>,
    #[serde(default)]
    extra: BTreeMap<String, Entry>,
    /// By library and then by release, unlike the others.
    #[serde(default)]
    large: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
pub(crate) struct Pin {
    #[serde(flatten)]
    pub(crate) source: Source,
    pub(crate) platform: Option<String>,
    pub(crate) soname: Option<String>,
    pub(crate) sha256: String,
}

/// A client, and the package in that client's notation.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Source {
    Pip(String),
    Conda(String),
    Debian(String),
}

impl Source {
    fn spec(&self) -> &str {
        let (Self::Pip(spec) | Self::Conda(spec) | Self::Debian(spec)) = self;
        spec
    }

    pub(crate) fn name(&self) -> &str {
        let spec = self.spec();
        spec.split_once('=').map_or(spec, |(name, _)| name)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.spec())
    }
}

impl Pins {
    pub(crate) fn releases(&self) -> Vec<&str> {
        in_order(self.release.keys())
    }

    pub(crate) fn large_releases(&self, name: &str) -> Vec<&str> {
        in_order(self.large.get(name).into_iter().flat_map(Entry::keys))
    }

    pub(crate) fn packages(&self) -> Vec<(&str, &str)> {
        let releases = self.releases().into_iter();
        let extras = self.extra.iter();
        releases
            .map(|label| (label, &self.release[label]))
            .chain(extras.map(|(label, entry)| (label.as_str(), entry)))
            .flat_map(|(label, entry)| entry.keys().map(move |name| (name.as_str(), label)))
            .collect()
    }

    pub(crate) fn release(&self, release: &str) -> Result<&Entry> {
        self.release.get(release).with_context(|| {
            let pinned = self.releases().join(", ");
            format!("CUDA {release} is not pinned; these are: {pinned}")
        })
    }

    pub(crate) fn get(&self, name: &str, label: &str) -> Result<&Pin> {
        [&self.release, &self.extra]
            .into_iter()
            .find_map(|entries| entries.get(label)?.get(name))
            .or_else(|| self.large.get(name)?.get(label))
            .with_context(|| format!("{name} {label} is not pinned in {PIN_FILE}"))
    }
}

fn in_order<'a>(releases: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
    let mut releases: Vec<_> = releases.map(String::as_str).collect();
    releases.sort_by_cached_key(|release| {
        Vec::from_iter(release.split('.').map(|part| part.parse::<u32>().ok()))
    });
    releases
}

/// The text of a pin file with each empty `sha256` replaced by that of the package as served today.
pub fn fill_hashes(text: &str) -> Result<String> {
    fill_with(text, |pin| {
        let scratch = tempfile::tempdir()?;
        Archive::download(pin, scratch.path())?.sha256()
    })
}

fn fill_with(text: &str, hash: impl Fn(&Pin) -> Result<String>) -> Result<String> {
    const EMPTY: &str = r#"sha256 = """#;
    toml::from_str::<Pins>(text)?;
    let fill = |line: &str| {
        let mut line = line.to_owned();
        if line.contains(EMPTY) {
            let entry: Entry = toml::from_str(&line).context("keep each package on one line")?;
            for pin in entry.values() {
                let hash = hash(pin).with_context(|| format!("cannot get {}", pin.source))?;
                line = line.replace(EMPTY, &format!(r#"sha256 = "{hash}""#));
            }
        }
        Ok(line)
    };
    text.split_inclusive('\n').map(fill).collect()
}

pub(crate) fn sha256(mut data: impl Read) -> io::Result<String> {
    let mut hasher = Sha256::new();
    let mut buffer = vec![0; 1 << 16];
    loop {
        match data.read(&mut buffer)? {
            0 => return Ok(format!("{:x}", hasher.finalize())),
            read => hasher.update(&buffer[..read]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_package_has_a_hash() {
        let entries = [&PINS.release, &PINS.extra, &PINS.large].into_iter().flatten();
        for pin in entries.flat_map(|(_, entry)| entry.values()) {
            assert_eq!(pin.sha256.len(), 64, "{}: run `cargo xtask pin`", pin.source);
        }
    }

    #[test]
    fn releases_are_ordered_as_numbers() {
        let pins: Pins = toml::from_str("[release]\n'12.10'={}\n'12.9'={}\n'9.2'={}").unwrap();
        assert_eq!(pins.releases(), ["9.2", "12.9", "12.10"]);
    }

    #[test]
    fn filling_changes_only_empty_hashes() {
        let file = |hash: &str| {
            format!(
                "# kept\n[release.'1.0']\na = {{ pip = 'a==1', sha256 = \"old\" }}\n\
                 b = {{ conda = 'b=1', sha256 = \"{hash}\" }}\n"
            )
        };
        let filled = fill_with(&file(""), |pin| Ok(format!("of {}", pin.source)));
        assert_eq!(filled.unwrap(), file("of b=1"));
    }
}
