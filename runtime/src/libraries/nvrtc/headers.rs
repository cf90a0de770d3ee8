//! The headers that belong to the NVRTC in use.

use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::package::{PACKAGES, Package};
use super::{Installation, layout};
use crate::base::Version;
use crate::call::Result;
use crate::libraries::NVRTC;
use crate::platform::loader;

/// The CUDA headers that were installed with NVRTC.
#[derive(Default)]
pub struct Headers {
    /// In the order in which they are searched.
    pub directories: Vec<PathBuf>,
}

impl Headers {
    /// Loads NVRTC, and says what to install if it has none.
    #[inline]
    pub fn require() -> Result<Self> {
        NVRTC.load()?;
        let found = Self::find();
        match Installation::loaded() {
            Some(Installation { file, release }) if found.directories.is_empty() => {
                let (file, advice) = (file.display(), Package::advice(&PACKAGES, release));
                let message = format!("{file} has no CUDA headers of its release: {advice}");
                Err(io::Error::new(io::ErrorKind::NotFound, message).into())
            }
            _ => Ok(found),
        }
    }

    /// There are none until NVRTC is loaded.
    #[inline]
    pub fn find() -> Self {
        let find = |nvrtc: Installation| {
            // The file may be a link into an installation, or be part of one that is made of links.
            Self::around(nvrtc.file, nvrtc.release)
                .or_else(|| Self::around(&fs::canonicalize(nvrtc.file).ok()?, nvrtc.release))
                .unwrap_or_default()
                .completed(nvrtc.release)
        };
        Installation::loaded().map(find).unwrap_or_default()
    }

    /// PyTorch installs NVRTC with only some of the headers. A toolkit of the very same release has the rest.
    #[inline]
    fn completed(mut self, release: Version) -> Self {
        let has = |package: &Package| self.directories.iter().any(|it| package.is_in(it));
        if PACKAGES.iter().all(has) || loader::is_privileged() {
            return self;
        }
        let roots =
            ["CUDA_HOME", "CUDA_PATH"].into_iter().filter_map(env::var_os).map(PathBuf::from);
        let mut toolkits = roots
            .filter(|root| root.is_absolute())
            .filter_map(|root| Self::around(&root.join("lib/nvrtc"), release));
        if let Some(mut toolkit) = toolkits.find(|toolkit| toolkit.release() == Some(release)) {
            toolkit.directories.retain(|directory| !self.directories.contains(directory));
            self.directories.extend(toolkit.directories);
        }
        self
    }

    #[inline]
    fn around(file: &Path, release: Version) -> Option<Self> {
        layout::candidates(file).into_iter().find_map(|mut directories| {
            directories.retain(|directory| PACKAGES.iter().any(|it| it.is_in(directory)));
            let found = Self { directories };
            // The wheels of CUDA 11 and 12 share their directories.
            let fits = found.release().is_none_or(|headers| headers.major == release.major);
            (fits && !found.directories.is_empty()).then_some(found)
        })
    }

    /// The release that the runtime's headers state, if they are here.
    #[inline]
    pub fn release(&self) -> Option<Version> {
        let directory = self.directories.iter().find(|it| Package::RUNTIME.is_in(it))?;
        let file = File::open(directory.join(Package::RUNTIME.marker)).ok()?;
        BufReader::new(file).lines().map_while(Result::ok).find_map(|line| {
            line.strip_prefix("#define CUDART_VERSION")?.trim().parse().ok().map(Version::from_cuda)
        })
    }

    /// One header of each package.
    #[inline]
    pub fn markers() -> impl Iterator<Item = &'static str> {
        PACKAGES.into_iter().map(|package| package.marker)
    }

    /// Says what to install, if `log` complains of a header whose package is not here.
    #[inline]
    pub fn advice(&self, log: &str) -> Option<String> {
        let (header, _) = log.split_once("open source file \"")?.1.split_once('"')?;
        let is_missing = |package: &Package| !self.directories.iter().any(|it| package.is_in(it));
        Package::of(header).filter(is_missing)?;
        let nvrtc = Installation::loaded()?;
        // Naming them all spares a failure for each.
        let missing = Vec::from_iter(PACKAGES.into_iter().filter(is_missing));
        Some(format!(
            "`{header}` is one of CUDA's headers, and is not installed with {}: {}",
            nvrtc.file.display(),
            Package::advice(&missing, nvrtc.release),
        ))
    }
}
