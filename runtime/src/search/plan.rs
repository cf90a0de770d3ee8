//! The places to look, in order. This is a pure function of platform, environment and settings.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use super::layout::{Layout, hint, is_site_packages};
use super::pattern::Pattern;
use super::{Origin, Settings};
use crate::sys::{Os, Resident};
use crate::{Library, libraries};

/// Places of one rank. Among them the CUDA major decides, and between locations the order does.
#[derive(Debug, PartialEq)]
pub(super) struct Location {
    pub(super) origin: Origin,
    pub(super) places: Vec<Place>,
    /// The major of the library that led here.
    pub(super) prefer: Option<u32>,
}

#[derive(Debug, PartialEq)]
pub(super) enum Place {
    File(PathBuf),
    /// A loaded file, and the name that the loader knows it by.
    Resident(PathBuf, String),
    Directory(Pattern),
    /// Directories that count only if this path exists.
    IfPresent(PathBuf, Vec<Pattern>),
    /// The directories in an executable's run path.
    RunPath(PathBuf),
    /// An `ld.so.cache`, and the root that its paths start from.
    LoaderCache(PathBuf, PathBuf),
}

pub(super) fn plan(
    library: &Library,
    settings: &Settings,
    environment: &Environment,
    residents: &[Resident],
) -> Vec<Location> {
    let layout = Layout { library, os: environment.os, is_arm: environment.is_arm };
    let mut plan = Plan { layout, environment, locations: Vec::new() };
    if let Some((path, origin)) = &settings.file {
        plan.add(*origin, vec![Place::File(path.clone())]);
        return plan.locations;
    }
    if library.files(layout.os).next().is_none() {
        return plan.locations;
    }
    if !settings.is_exclusive {
        plan.residents(residents);
    }
    plan.each(Origin::NamedDirectory, settings.directories.iter().map(Pattern::literal));
    if settings.is_exclusive {
        return plan.locations;
    }
    plan.listed(Origin::PathVariable, "CUDA_API_PATH");
    plan.each(
        Origin::Executable,
        environment.executable.as_deref().and_then(Path::parent).map(Pattern::literal),
    );
    if !library.is_system {
        plan.installations(residents);
        plan.python(residents);
        plan.active(Origin::Conda, "CONDA_PREFIX", "conda-meta", Layout::conda);
    }
    plan.listed(
        Origin::LibraryPath,
        if layout.os == Os::Windows { "PATH" } else { "LD_LIBRARY_PATH" },
    );
    if !library.is_system {
        plan.rooted(Origin::CudaHome, "CUDA_HOME", Layout::toolkit);
        plan.rooted(Origin::CudaHome, "CUDA_PATH", Layout::toolkit);
    }
    match layout.os {
        Os::Windows => plan.windows(settings.system_root.as_deref()),
        _ => plan.linux(settings.system_root.as_deref().unwrap_or(Path::new("/"))),
    }
    plan.locations
}

/// The directories of one kind of installation, given its root.
type Below<'a> = fn(Layout<'a>, &Pattern) -> Vec<Pattern>;

struct Plan<'a> {
    layout: Layout<'a>,
    environment: &'a Environment,
    locations: Vec<Location>,
}

impl<'a> Plan<'a> {
    fn add(&mut self, origin: Origin, places: Vec<Place>) {
        self.locations.push(Location { origin, places, prefer: None });
    }

    /// Adds directories as one location.
    fn together(&mut self, origin: Origin, directories: Vec<Pattern>) {
        self.add(origin, directories.into_iter().map(Place::Directory).collect());
    }

    /// Adds directories as a location each.
    fn each(&mut self, origin: Origin, directories: impl IntoIterator<Item = Pattern>) {
        directories.into_iter().for_each(|directory| self.together(origin, vec![directory]));
    }

    fn below(&mut self, origin: Origin, root: &Pattern, directories: &[&'static str]) {
        self.each(origin, directories.iter().map(|directory| root.join(directory)));
    }

    fn listed(&mut self, origin: Origin, variable: &str) {
        self.each(origin, self.environment.list(variable).into_iter().map(Pattern::literal));
    }

    fn rooted(&mut self, origin: Origin, variable: &str, layout: Below<'a>) {
        if let Some(root) = self.environment.path(variable) {
            self.together(origin, layout(self.layout, &Pattern::literal(root)));
        }
    }

    /// Adds the environment that `variable` names. Container images often activate one by `PATH`
    /// alone, and then `marker` identifies it.
    fn active(&mut self, origin: Origin, variable: &str, marker: &str, layout: Below<'a>) {
        if self.environment.path(variable).is_some() {
            return self.rooted(origin, variable, layout);
        }
        for entry in self.environment.list("PATH") {
            if let Some(prefix) = entry.parent()
                && prefix.is_absolute()
                && (entry.ends_with("bin") || entry.ends_with("Scripts"))
            {
                let directories = layout(self.layout, &Pattern::literal(prefix));
                self.add(origin, vec![Place::IfPresent(prefix.join(marker), directories)]);
            }
        }
    }

    fn residents(&mut self, residents: &[Resident]) {
        let Layout { library, os, .. } = self.layout;
        let copies = residents.iter().filter(|resident| {
            library.files(os).any(|file| os.same_name(file.name, &resident.name))
        });
        self.add(
            Origin::Resident,
            copies.map(|copy| Place::Resident(copy.path.clone(), copy.name.clone())).collect(),
        );
    }

    fn installations(&mut self, residents: &[Resident]) {
        let os = self.layout.os;
        let mut seen = Vec::new();
        for Resident { path, name } in residents {
            let mut files = libraries::ALL
                .iter()
                .filter(|other| !other.is_system)
                .flat_map(|other| other.files(os));
            if let Some(file) = files.find(|file| os.same_name(file.name, name))
                && !seen.contains(&path.parent())
            {
                seen.push(path.parent());
                let places = self.layout.around(path).into_iter().map(Place::Directory).collect();
                let prefer = file.cuda.major().or_else(|| hint(path).major());
                self.locations.push(Location { origin: Origin::Installation, places, prefer });
            }
        }
    }

    fn python(&mut self, residents: &[Resident]) {
        let layout = self.layout;
        // Inside Python, the extension modules that it has loaded show where its packages are.
        let ancestors = residents.iter().flat_map(|resident| resident.path.ancestors());
        let mut sites: Vec<&Path> = Vec::new();
        for site in ancestors.filter(|path| is_site_packages(path)) {
            if !sites.contains(&site) {
                sites.push(site);
            }
        }
        let listed = self.environment.list("PYTHONPATH");
        for site in sites.into_iter().chain(listed.iter().map(PathBuf::as_path)) {
            self.together(Origin::Python, layout.wheels(&Pattern::literal(site)));
        }

        self.active(Origin::Python, "VIRTUAL_ENV", "pyvenv.cfg", Layout::python);
        self.active(Origin::Python, "CONDA_PREFIX", "conda-meta", Layout::python);
    }

    fn linux(&mut self, system_root: &Path) {
        let (layout, root) = (self.layout, Pattern::literal(system_root));
        let multiarch = root.join("usr/lib").join(layout.triplet());
        let is_system = layout.library.is_system;
        if is_system {
            // Under WSL, a distribution's own driver package cannot reach the GPU.
            self.below(Origin::SystemLoader, &root, &["usr/lib/wsl/lib"]);
        }
        self.add(
            Origin::SystemLoader,
            Vec::from_iter(self.environment.executable.clone().map(Place::RunPath)),
        );
        let cache = Place::LoaderCache(system_root.join("etc/ld.so.cache"), system_root.to_owned());
        self.add(Origin::SystemLoader, vec![cache]);
        self.each(Origin::SystemLoader, [multiarch.clone()]);
        self.below(Origin::SystemLoader, &root, &["usr/lib64", "usr/lib", "lib64", "lib"]);

        if is_system {
            self.below(
                Origin::UsualPlace,
                &root,
                &[
                    "run/opengl-driver/lib",
                    "usr/local/nvidia/lib64",
                    "usr/local/nvidia/lib",
                    "usr/lib64/nvidia",
                ],
            );
            self.below(Origin::UsualPlace, &multiarch, &["nvidia/current", "nvidia", "tegra"]);
            // Kubernetes' GPU operator mounts the driver's whole tree.
            let mount = root.join("run/nvidia/driver/usr");
            return self.each(
                Origin::UsualPlace,
                [mount.join("lib").join(layout.triplet()), mount.join("lib64")],
            );
        }
        for toolkit in ["usr/local/cuda", "opt/cuda", "usr/local/cuda-*"] {
            self.together(Origin::UsualPlace, layout.toolkit(&root.join(toolkit)));
        }
        self.below(Origin::UsualPlace, &root, &["usr/local/lib"]);
        if let Some(home) = self.environment.path("HOME") {
            self.together(
                Origin::UsualPlace,
                layout.python(&Pattern::literal(home).join(".local")),
            );
        }
        for site in ["usr/local/lib/python*/dist-packages", "usr/local/lib/python*/site-packages"] {
            self.together(Origin::UsualPlace, layout.wheels(&root.join(site)));
        }
    }

    fn windows(&mut self, system_root: Option<&Path>) {
        let folder = |variable: &str, name: &'static str| match (
            system_root,
            self.environment.path(variable),
        ) {
            (None, Some(path)) => Pattern::literal(path),
            (root, _) => Pattern::literal(root.unwrap_or(Path::new(r"C:\"))).join(name),
        };
        let (windows, programs) =
            (folder("SystemRoot", "Windows"), folder("ProgramFiles", "Program Files"));
        self.below(Origin::SystemLoader, &windows, &["System32"]);
        if self.layout.library.is_system {
            self.below(Origin::UsualPlace, &programs, &["NVIDIA Corporation/NVSMI"]);
        } else {
            self.together(
                Origin::UsualPlace,
                self.layout.toolkit(&programs.join("NVIDIA GPU Computing Toolkit/CUDA/v*")),
            );
        }
    }
}
