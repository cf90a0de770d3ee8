//! A hash of all that the result of a compilation depends on.

use std::collections::BTreeSet;
use std::path::{Path, is_separator};
use std::time::UNIX_EPOCH;
use std::{env, fmt, fs, mem};

use sha2::{Digest, Sha256};

use super::entry::FORMAT;
use super::includes::{self, Include};
use super::options::Effects;
use super::tree;
use crate::__private::{Headers, Installation};
use crate::nvrtc::compiler::unit::Unit;

/// Where CCCL, which is released on its own, has stated its version over the years.
const CCCL_VERSIONS: [&str; 3] = [
    "cuda/std/__cccl/version.h",
    "cuda/std/detail/libcxx/include/__cccl/version.h",
    "cub/version.cuh",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Key([u8; 32]);

impl Key {
    /// Gives nothing if the result may depend on something that a key cannot cover.
    pub(super) fn of(unit: &Unit<'_>) -> Option<Self> {
        let Unit { source, file_name, headers, cuda_headers, options, expressions, kind } = unit;
        let effects = Effects::of(options)?;
        let nvrtc = Installation::loaded()?;

        let mut key = Builder::default();
        key.add("format", FORMAT.to_le_bytes());
        key.add("NVRTC", nvrtc.release.to_string());
        // NVRTC does not tell the updates of one release apart.
        key.add_stamp(nvrtc.file)?;
        key.add("kind", format!("{kind:?}"));
        options.iter().for_each(|option| key.add("option", option));
        if effects.records_working_directory {
            key.add_path("working directory", &env::current_dir().ok()?);
        }
        for expression in *expressions {
            key.add_text("expression", expression.as_bytes())?;
        }
        for definition in &effects.definitions {
            key.add_text("definition", format!("#define {definition}").as_bytes())?;
        }
        for (name, text) in [(*file_name, *source)].iter().chain(*headers) {
            key.add_from_memory(name, text, &effects.directories)?;
        }
        for directory in &effects.directories {
            key.add_directory(directory)?;
        }
        key.add_cuda_headers(cuda_headers);
        Some(Self(key.hash.finalize().into()))
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Whether a key is displayed like this.
    pub(super) fn is_name(text: &str) -> bool {
        text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
    }
}

/// A method that gives nothing has met something that cannot be covered.
#[derive(Default)]
struct Builder {
    hash: Sha256,
    /// The headers that the texts so far may include.
    included: BTreeSet<String>,
}

impl Builder {
    /// The labels and lengths keep different inputs from running together into the same bytes.
    fn add(&mut self, label: &str, value: impl AsRef<[u8]>) {
        for part in [label.as_bytes(), value.as_ref()] {
            self.hash.update((part.len() as u64).to_le_bytes());
            self.hash.update(part);
        }
    }

    fn add_path(&mut self, label: &str, path: &Path) {
        self.add(label, path.as_os_str().as_encoded_bytes());
    }

    /// Stands in for the contents of an installed file. Container images keep only whole seconds.
    fn add_stamp(&mut self, file: &Path) -> Option<()> {
        let metadata = fs::metadata(file).ok()?;
        let modified = metadata.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        self.add_path("installed", file);
        self.add("size", metadata.len().to_le_bytes());
        self.add("modified", modified.as_secs().to_le_bytes());
        Some(())
    }

    fn add_text(&mut self, label: &str, text: &[u8]) -> Option<Vec<Include>> {
        self.add(label, text);
        let includes = includes::scan(text)?;
        self.included.extend(includes.iter().map(|include| include.name.clone()));
        Some(includes)
    }

    /// NVRTC takes `name` for a path from the working directory, and looks for quoted headers
    /// beside it. One that is there is covered only if that place is among `directories`.
    fn add_from_memory(&mut self, name: &str, text: &str, directories: &[&Path]) -> Option<()> {
        self.add("name", name);
        let includes = self.add_text("text", text.as_bytes())?;
        let beside = Path::new(".").join(name.rfind(is_separator).map_or("", |end| &name[..=end]));
        if includes.iter().any(|it| it.is_quoted && beside.join(&it.name).exists()) {
            let beside = beside.canonicalize().ok()?;
            let same =
                directories.iter().find(|it| it.canonicalize().is_ok_and(|it| it == beside))?;
            self.add_path("beside", same);
        }
        Some(())
    }

    fn add_directory(&mut self, directory: &Path) -> Option<()> {
        self.add_path("directory", directory);
        for file in tree::files(directory)? {
            self.add_path("file", &file);
            self.add_text("text", &fs::read(directory.join(file)).ok()?)?;
        }
        Some(())
    }

    /// Reading them all would take too long. The stamps notice a package's update within one
    /// version, and that of another library whose headers share the directory.
    fn add_cuda_headers(&mut self, headers: &Headers) {
        self.add("headers", headers.release().map(|it| it.to_string()).unwrap_or_default());
        let mut stamped = mem::take(&mut self.included);
        stamped.extend(Headers::markers().map(str::to_owned));
        for directory in &headers.directories {
            self.add_path("directory", directory);
            for file in CCCL_VERSIONS {
                self.add("CCCL", fs::read(directory.join(file)).unwrap_or_default());
            }
            for name in &stamped {
                // Most are in another directory, and add nothing here.
                self.add_stamp(&directory.join(name));
            }
        }
    }
}
