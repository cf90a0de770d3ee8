//! `cargo xtask package`: the published crates work from their packages and from git.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use crate::project::Project;
use crate::shell::{cargo, output, root, run};

const PUBLISHED: [&str; 6] = [
    "cuda-api-syntax",
    "cuda-api-macros",
    "cuda-api-runtime",
    "cuda-api",
    "cuda-api-dlpack",
    "cargo-cuda-api",
];

/// The registry's limit on a package.
const LIMIT: u64 = 10_000_000;

const PROGRAM: &str = r#"
fn main() -> cuda_api::Result<()> {
    let ptx = cuda_api::nvrtc::compile_ptx("extern \"C\" __global__ void hello() {}", &[])?;
    Ok(print!("{}", ptx.as_ptx().unwrap_or_default()))
}"#;

pub(crate) fn try_out() -> Result<()> {
    let (unpacked, target) = (tempfile::tempdir()?, root().join("target/outside"));
    let crates = unpack(unpacked.path(), &target)?;
    let patches =
        String::from_iter(crates.iter().map(|(name, path)| format!("{name}.path = {path:?}\n")));
    let patches = format!("[patch.crates-io]\n{patches}");
    let nvrtc = cuda_api_pins::library("nvrtc", "12.0")?;

    let registry = format!(
        "cuda-api = {{ version = '*', features = ['nvrtc'] }}\ncuda-api-dlpack = '*'\n{patches}"
    );
    let git = format!("cuda-api = {{ git = 'file://{}', features = ['nvrtc'] }}", root().display());
    for (source, manifest) in [("the packages", registry), ("git", git)] {
        let project = Project::new(&manifest)?;
        project.write("src/main.rs", PROGRAM)?;
        let ptx = output(
            quick(&project, &target).args(["run", "--quiet"]).env("CUDA_API_LIB_NVRTC", &nvrtc),
        )?;
        ensure!(ptx.contains(".entry hello"), "this is not the kernel's PTX:\n{ptx}");
        println!("from {source}, a program outside the checkout compiles a kernel");
    }

    let project = Project::new("")?;
    project.write("patches.toml", &patches)?;
    let (_, cli) = crates.last().context("no crates")?;
    run(quick(&project, &target)
        .args([
            "install",
            "--quiet",
            "--debug",
            "--config=patches.toml",
            "--root=installed",
            "--path",
        ])
        .arg(cli))?;
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(
        [project.path("installed/bin")].into_iter().chain(env::split_paths(&inherited)),
    )?;
    run(project
        .cargo(&target)
        .args(["cuda-api", "doctor", "nvrtc", "--require=nvrtc"])
        .env("PATH", path)
        .env("CUDA_API_LIB_NVRTC", &nvrtc))
}

fn quick(project: &Project, target: &Path) -> Command {
    let mut cargo = project.cargo(target);
    cargo.env("CARGO_PROFILE_DEV_DEBUG", "0");
    cargo
}

/// Packages each crate, and gives its name and its unpacked directory below `directory`.
fn unpack(directory: &Path, target: &Path) -> Result<Vec<(&'static str, PathBuf)>> {
    let packages = target.join("package");
    if packages.exists() {
        fs::remove_dir_all(&packages)?;
    }
    // Cargo would verify each with a build of its own. They are built together afterwards instead.
    let mut package = cargo();
    package
        .args(["package", "--quiet", "--no-verify", "--allow-dirty", "--target-dir"])
        .arg(target);
    run(package.args(PUBLISHED.map(|name| format!("--package={name}"))))?;

    let manifest: toml::Table = fs::read_to_string(root().join("Cargo.toml"))?.parse()?;
    let version = manifest["workspace"]["package"]["version"]
        .as_str()
        .context("the workspace has no version")?;
    let unpack_one = |name| {
        let (archive, unpacked) = (
            packages.join(format!("{name}-{version}.crate")),
            directory.join(format!("{name}-{version}")),
        );
        let size = fs::metadata(&archive)?.len();
        ensure!(size < LIMIT, "{name} packs to {size} bytes, and the registry takes {LIMIT}");
        // With new times, so that Cargo does not take an earlier build for this one.
        run(Command::new("tar").arg("-xmf").arg(&archive).current_dir(directory))?;
        for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
            ensure!(
                fs::read(unpacked.join(licence)).ok() == Some(fs::read(root().join(licence))?),
                "{name} lacks {licence}"
            );
        }
        println!("{name}: {} KB", size / 1000);
        Ok((name, unpacked))
    };
    PUBLISHED.into_iter().map(unpack_one).collect()
}
