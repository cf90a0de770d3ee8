//! Every gate against every real library.
//!
//! A function is available if the file exports it with the ABI that we declare, and only then. The
//! witnesses are `nm` and the C preprocessor. That a declaration fits each release in its range is
//! proved by `cargo xtask prove`.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use cuda_api::{ErrorKind, Symbol, Version};
use cuda_api_tests::{Case, Root, pinned};

type Functions = &'static [fn() -> &'static Symbol];

/// Under each of these, the headers declare some function that they otherwise do not.
const VARIANTS: [&str; 3] =
    ["CUDA_API_PER_THREAD_DEFAULT_STREAM", "NVML_NO_UNVERSIONED_FUNC_DEFS", "NVJITLINK_NO_INLINE"];

macro_rules! libraries {
    ($($library:ident: $($header:literal)+;)*) => {$(
        #[test]
        #[ignore = "needs every pinned release, micromamba and apt"]
        fn $library() {
            let builds = builds(stringify!($library));
            assert!(!builds.is_empty());
            for (label, release) in builds {
                compare(stringify!($library), label, release, &[$($header),+], cuda_api::$library::FUNCTIONS);
            }
        }
    )*};
}

libraries! {
    driver: "cuda.h" "cudaProfiler.h" "cudaGL.h";
    cudart: "cuda_runtime_api.h" "cuda_profiler_api.h" "cuda_gl_interop.h";
    nvrtc: "nvrtc.h";
    nvml: "nvml.h";
    cufile: "cufile.h";
    nvjitlink: "nvJitLink.h";
    nvvm: "nvvm.h";
    nvfatbin: "nvFatbin.h";
}

/// The label of each real build of `library`, and its CUDA release.
fn builds(library: &str) -> Vec<(&'static str, &'static str)> {
    match library {
        "driver" => vec![("535", "12.2"), ("575", "12.9"), ("595", "13.2")],
        "nvml" => vec![("535", "12.2")],
        _ => {
            let packages = cuda_api_pins::packages();
            let releases = cuda_api_pins::releases().into_iter();
            releases
                .filter(|&release| packages.contains(&(library, release)))
                .map(|release| (release, release))
                .collect()
        }
    }
}

fn compare(library: &str, label: &str, release: &str, headers: &[&str], functions: Functions) {
    let case = Case::new().real(library, label).prepare(|root| {
        let mut nm = Command::new("nm");
        root.write(
            "exports",
            output(nm.args(["-D", "--defined-only"]).arg(pinned(library, label))),
        );
        // No header of cuFile 1.5 is published. It has the functions of 1.4 and 1.6.
        let release = if (library, release) == ("cufile", "12.0") { "12.1" } else { release };
        preprocess(root, &cuda_api_pins::headers(release).unwrap(), headers);
    });
    case.run(|root| {
        let faults = Witnesses::read(root).faults(functions, release.parse().unwrap());
        assert!(faults.is_empty(), "{library} {label}:\n{}", faults.join("\n"));
    });
}

fn preprocess(root: &Root, include: &Path, headers: &[&str]) {
    root.write("GL/gl.h", "");
    let source: String = headers.iter().map(|header| format!("#include <{header}>\n")).collect();
    let source = root.write("all.c", source);
    let run = |option: &str| {
        let mut cc = Command::new("cc");
        output(
            cc.args(["-E", "-P", option, "-I"])
                .arg(include)
                .arg("-I")
                .arg(root.path(""))
                .arg(&source),
        )
    };
    root.write("macros", run("-dM"));
    let variants = VARIANTS.map(|name| run(&format!("-D{name}")));
    root.write("code", run("-w") + &variants.concat());
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

struct Witnesses {
    exported: BTreeSet<String>,
    declared: BTreeSet<String>,
    /// Names that the header turns into another, so that their own export is an older ABI.
    renamed: BTreeSet<String>,
}

impl Witnesses {
    fn read(root: &Root) -> Self {
        let [exports, code, macros] =
            ["exports", "code", "macros"].map(|name| fs::read_to_string(root.path(name)).unwrap());
        let exported =
            exports.lines().filter_map(|line| line.split_once(" T ")?.1.split('@').next());
        let declared = code.split('(').filter_map(|before| {
            before
                .trim_end()
                .rsplit(|letter: char| letter != '_' && !letter.is_alphanumeric())
                .next()
        });
        let renamed = macros.lines().filter_map(|line| line.split(' ').nth(1));
        Self {
            exported: exported.map(String::from).collect(),
            declared: declared.map(String::from).collect(),
            renamed: renamed.map(String::from).collect(),
        }
    }

    fn faults(&self, functions: Functions, release: Version) -> Vec<String> {
        let mut forms: BTreeMap<&str, Vec<&'static Symbol>> = BTreeMap::new();
        for symbol in functions.iter().map(|function| function()) {
            forms.entry(symbol.name()).or_default().push(symbol);
        }
        assert!(
            forms.values().flatten().any(|symbol| symbol.address().is_ok()),
            "nothing is available"
        );

        // nvJitLink's numbered names are declared as alternatives of the plain ones.
        let public = self
            .exported
            .intersection(&self.declared)
            .filter(|name| !name.starts_with("__nvJitLink"));
        let missing = public.filter(|name| !forms.contains_key(name.as_str()));
        let missing =
            missing.map(|name| format!("{name} is exported and in the header, but we lack it"));
        let wrong = forms.iter().filter_map(|(name, forms)| {
            Some(format!("{name} {}", self.fault(name, forms, release)?))
        });
        missing.chain(wrong).collect()
    }

    /// Judges all the declarations of one symbol.
    fn fault(&self, name: &str, forms: &[&'static Symbol], release: Version) -> Option<String> {
        let mut names = forms.iter().flat_map(|form| form.alternatives()).chain([&name]);
        let is_exported = names.any(|name| self.exported.contains(*name));
        let is_declared = self.declared.contains(name);
        let is_renamed = self.renamed.contains(name.trim_end_matches("_ptsz"));
        let (available, refused): (Vec<&'static Symbol>, Vec<_>) =
            forms.iter().partition(|form| form.address().is_ok());
        let errors = Vec::from_iter(refused.iter().filter_map(|form| form.address().err()));

        if let Some(error) = errors.iter().find(|error| {
            !matches!(error.kind(), ErrorKind::SymbolNotFound | ErrorKind::UnsupportedVersion)
        }) {
            return Some(format!("fails for another reason: {error}"));
        }
        match available[..] {
            [] if !is_exported => None,
            [] if !is_declared && is_renamed => None,
            [] => Some(format!("is exported, but refused: {}", errors[0])),
            [_] if !is_exported => Some("is available, but not exported".into()),
            [form] if form.versions().contains(release) => None,
            // A back-port: exported before any header declares it, with the only ABI it ever had.
            [form]
                if forms.len() == 1
                    && !is_declared
                    && !is_renamed
                    && form.versions().first() > Some(release) =>
            {
                None
            }
            [form] => Some(format!("is available outside its range, {}", form.versions())),
            _ => Some("is available in two forms".into()),
        }
    }
}

/// The comparison is worth something only if it sees each kind of wrong gate.
#[test]
fn wrong_gates_are_noticed() {
    use cuda_api::libraries::CUDART;
    static OPEN: Symbol = Symbol::new(&CUDART, "cudaMalloc");
    static LATE: Symbol = Symbol::new(&CUDART, "cudaMalloc").since(12, 4);
    static LAX: Symbol = Symbol::new(&CUDART, "cudaMalloc").since(12, 4).advisory();

    Case::new().real("cudart", "12.0").run(|_| {
        let set =
            |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<BTreeSet<_>>();
        let both = set(&["cudaMalloc", "cudaFree"]);
        let witnesses = Witnesses { exported: both.clone(), declared: both, renamed: set(&[]) };
        let release = Version::new(12, 0);
        let fault = |forms: &[&'static Symbol]| {
            witnesses.fault("cudaMalloc", forms, release).unwrap_or_default()
        };
        assert_eq!(fault(&[&OPEN, &LATE]), "");
        assert!(fault(&[&LATE]).starts_with("is exported, but refused"));
        assert!(fault(&[&LAX]).starts_with("is available outside its range"));
        assert_eq!(fault(&[&OPEN, &LAX]), "is available in two forms");
        assert_eq!(
            witnesses.faults(&[|| &OPEN], release),
            ["cudaFree is exported and in the header, but we lack it"]
        );
    });
}
