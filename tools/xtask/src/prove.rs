//! `cargo xtask prove`: every shipped declaration against every pinned release.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::shell;

const COMPILERS: [&str; 3] = ["c++", "aarch64-linux-gnu-g++", "x86_64-w64-mingw32-g++"];

/// All that the interop headers need of OpenGL, which few cross compilers come with.
const OPENGL: &str = "#pragma once\n#define GL_VERSION 1\ntypedef unsigned GLenum, GLuint;\n";

#[derive(clap::Args)]
pub(crate) struct Prove {
    /// Modules of apis/src to prove; all of them if none is named
    modules: Vec<String>,
    /// A C++ compiler for each target to prove them on
    #[arg(long = "compiler", value_name = "PROGRAM", default_values = COMPILERS)]
    compilers: Vec<String>,
    /// List what is only compatible with some release
    #[arg(long, short)]
    verbose: bool,
}

/// The part of an `import.toml` that says how a C program would include the library.
#[derive(Deserialize)]
struct Includes {
    headers: Vec<String>,
    #[serde(default)]
    defines: Vec<String>,
    #[serde(default)]
    variants: BTreeMap<String, Variant>,
}

#[derive(Deserialize)]
struct Variant {
    defines: Vec<String>,
}

impl Prove {
    pub(crate) fn run(mut self) -> Result<()> {
        if self.modules.is_empty() {
            self.modules = generated_modules()?;
        }
        let opengl = tempfile::tempdir()?;
        fs::create_dir(opengl.path().join("GL"))?;
        fs::write(opengl.path().join("GL/gl.h"), OPENGL)?;

        let mut failed = Vec::new();
        for module in &self.modules {
            let arguments = arguments(module).with_context(|| format!("module {module}"))?;
            for compiler in &self.compilers {
                if module == "cufile" && compiler.contains("mingw") {
                    continue; // There is no cuFile for Windows.
                }
                println!("== {module}, {compiler}");
                let mut check = shell::cargo();
                check.args(["cuda-api", "check", "--exact", "--compiler", compiler]);
                // On Arm, cudart's header insists that OpenGL's comes first.
                check.args(["--header=GL/gl.h", "--include"]).arg(opengl.path());
                check.args(&arguments).args(self.verbose.then_some("--verbose"));
                if !check.status()?.success() {
                    failed.push(format!("{module} ({compiler})"));
                }
            }
        }
        ensure!(failed.is_empty(), "not proved: {}", failed.join(", "));
        Ok(())
    }
}

fn directory(module: &str) -> PathBuf {
    shell::root().join("apis/src").join(module)
}

fn generated_modules() -> Result<Vec<String>> {
    let mut modules = Vec::new();
    for entry in fs::read_dir(directory(""))? {
        modules.push(entry?.file_name().display().to_string());
    }
    modules.retain(|module| directory(module).join("generated").is_dir());
    modules.sort();
    ensure!(!modules.is_empty(), "apis/src has no generated module");
    Ok(modules)
}

fn arguments(module: &str) -> Result<Vec<String>> {
    let includes = fs::read_to_string(directory(module).join("import.toml"))?;
    let Includes { headers, defines, variants } = toml::from_str(&includes)?;
    let main = Path::new(headers.first().context("it lists no header")?);

    let mut arguments = vec![directory(module).join("generated").display().to_string()];
    for release in cuda_api_pins::releases() {
        let include = cuda_api_pins::headers(release)?;
        if include.join(main).exists() {
            arguments.push(format!("--release={release}={}", include.display()));
        }
    }
    arguments.extend(headers.iter().map(|header| format!("--header={header}")));
    arguments.extend(defines.iter().map(|name| format!("--define={name}")));
    arguments.extend(
        variants.values().map(|variant| format!("--variant={}", variant.defines.join(","))),
    );
    if ["driver", "cudart"].contains(&module) {
        // The prototypes of superseded entry points, which are still exported.
        arguments.push("--variant=__CUDA_API_VERSION_INTERNAL".into());
    }
    if module == "nvjitlink" {
        // The prototypes of the plain names, which are otherwise inline wrappers.
        arguments.push("--variant=NVJITLINK_NO_INLINE".into());
    }
    Ok(arguments)
}
