//! What doctor finds. This is the shape of `--json`, so fields and words are only ever added.

use cuda_api_runtime::{Version, VersionRange};
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
pub(super) struct Report {
    pub(super) libraries: Vec<Entry>,
    pub(super) warnings: Vec<Warning>,
    /// The required libraries that are not usable.
    pub(super) unmet: Vec<String>,
}

/// One library.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub(super) name: String,
    pub(super) status: Status,
    pub(super) path: Option<String>,
    pub(super) origin: Option<Described>,
    /// The directory of the toolkit, or the `site-packages`, that the file belongs to.
    pub(super) installation: Option<String>,
    /// Its own version, where that is not the CUDA release.
    pub(super) version: Option<String>,
    pub(super) cuda: Option<Releases>,
    pub(super) functions: Option<Functions>,
    /// Only NVRTC has these.
    pub(super) headers: Option<Headers>,
    pub(super) error: Option<String>,
    pub(super) attempts: Vec<Attempt>,
}

impl Entry {
    pub(super) fn new(name: &str, status: Status, error: Option<String>) -> Self {
        Self {
            name: name.to_owned(),
            status,
            path: None,
            origin: None,
            installation: None,
            version: None,
            cuda: None,
            functions: None,
            headers: None,
            error,
            attempts: Vec::new(),
        }
    }

    pub(super) fn releases(&self) -> VersionRange {
        self.cuda.as_ref().map_or(VersionRange::ANY, Releases::range)
    }
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Status {
    Found,
    /// There is no file.
    Missing,
    /// There are files, and each was rejected.
    Unusable,
    /// A setting is malformed, or loading crashed or hung.
    Failed,
}

/// A stable word for scripts, and text for people.
#[derive(Serialize, Deserialize)]
pub(super) struct Described {
    pub(super) kind: String,
    pub(super) message: String,
}

impl Described {
    pub(super) fn new(kind: &str, message: impl ToString) -> Self {
        Self { kind: kind.to_owned(), message: message.to_string() }
    }
}

pub(super) type Warning = Described;

#[derive(Serialize, Deserialize)]
pub(super) struct Attempt {
    pub(super) path: String,
    pub(super) origin: Described,
    pub(super) reason: Described,
}

impl Attempt {
    /// Whether something was there.
    pub(super) fn is_notable(&self) -> bool {
        self.reason.kind != "absent"
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct Functions {
    pub(super) declared: usize,
    pub(super) available: usize,
    pub(super) unavailable: Vec<Unavailable>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Unavailable {
    pub(super) name: String,
    pub(super) reason: Described,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Headers {
    pub(super) directories: Vec<String>,
    /// What to install, if there are none.
    pub(super) error: Option<String>,
}

/// A range of CUDA releases, written as the attribute's `min_version` and `max_version` are.
#[derive(Serialize, Deserialize)]
pub(super) struct Releases {
    min: Option<String>,
    max: Option<String>,
}

impl Releases {
    /// The range, unless it says nothing.
    pub(super) fn new(range: VersionRange) -> Option<Self> {
        let write = |version: Version| match version.minor {
            u32::MAX => version.major.to_string(),
            _ => version.to_string(),
        };
        (range != VersionRange::ANY)
            .then(|| Self { min: range.first().map(write), max: range.last().map(write) })
    }

    fn range(&self) -> VersionRange {
        let read = |text: &Option<String>| {
            let text = text.as_ref()?;
            text.parse().ok().or_else(|| Some(Version::new(text.parse().ok()?, u32::MAX)))
        };
        match (read(&self.min), read(&self.max)) {
            (Some(first), Some(last)) => VersionRange::between(first, last),
            (Some(first), None) => VersionRange::at_least(first),
            (None, Some(last)) => VersionRange::at_most(last),
            (None, None) => VersionRange::ANY,
        }
    }
}
