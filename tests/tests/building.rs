//! A program outside the workspace, built as users would build it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn write(path: PathBuf, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn copy(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match fs::read_to_string(entry.path()) {
            Ok(text) => write(to.join(entry.file_name()), &text),
            Err(_) if entry.path().is_dir() => copy(&entry.path(), &to.join(entry.file_name())),
            Err(_) => {}
        }
    }
}

/// Copies the published crates as version 0.0.1.
fn older_release(to: &Path) {
    ["apis", "macros", "runtime", "docs"]
        .iter()
        .for_each(|folder| copy(&workspace().join(folder), &to.join(folder)));
    let manifest = fs::read_to_string(workspace().join("Cargo.toml")).unwrap();
    let (_, shared) = manifest.split_once("[workspace.package]").unwrap();
    let version = shared.split('"').nth(1).unwrap();
    write(
        to.join("Cargo.toml"),
        &format!("[workspace]\n[workspace.package]{}", shared.replace(version, "0.0.1")),
    );
}

const MAIN: &str = r#"
fn main() {
    match (cuda_api::nvrtc::version(), older::nvrtc::version(), helper::count()) {
        (Ok(newer), Ok(older), Err(_)) => {
            let address = |name| cuda_api::libraries::NVRTC.load().unwrap().exports().address(name);
            let loaded = older::libraries::NVRTC.load().unwrap();
            println!("{newer} {older} {:?} {}", loaded.origin(), loaded.exports().address("nvrtcVersion") == address("nvrtcVersion"));
        }
        (newer, ..) => println!("{:#}", newer.unwrap_err()),
    }
}"#;

#[test]
fn two_releases_and_two_feature_sets_build_without_cuda_and_share_each_library() {
    let directory = tempfile::tempdir().unwrap();
    let (base, target) =
        (directory.path(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("building"));
    let (apis, app) = (workspace().join("apis"), base.join("app"));
    older_release(&base.join("older"));
    let package = |name| format!("[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n");
    write(
        app.join("Cargo.toml"),
        &format!(
            "{}cuda-api = {{ path = {apis:?}, features = ['nvrtc'] }}\n\
             older = {{ package = 'cuda-api', path = '../older/apis', features = ['nvrtc'] }}\n\
             helper.path = 'helper'\n[profile.dev]\npanic = 'abort'\ndebug = false\n[workspace]\n",
            package("app"),
        ),
    );
    write(app.join("src/main.rs"), MAIN);
    write(
        app.join("helper/Cargo.toml"),
        &format!("{}cuda-api = {{ path = {apis:?}, features = ['driver'] }}", package("helper")),
    );
    write(
        app.join("helper/src/lib.rs"),
        "pub fn count() -> cuda_api::Result<usize> { cuda_api::driver::Device::get(999).map(|_| 0) }",
    );
    fs::copy(workspace().join("Cargo.lock"), app.join("Cargo.lock")).unwrap();

    // A toolkit of a version that does not exist, whose compiler must never be asked.
    let (toolkit, asked) = (base.join("cuda-99.9"), base.join("nvcc-was-run"));
    write(toolkit.join("bin/nvcc"), &format!("#!/bin/sh\ntouch {asked:?}\necho release 99.9\n"));
    assert!(
        Command::new("chmod").arg("+x").arg(toolkit.join("bin/nvcc")).status().unwrap().success()
    );
    let path = env::join_paths(
        [toolkit.join("bin")].into_iter().chain(env::split_paths(&env::var_os("PATH").unwrap())),
    )
    .unwrap();
    for task in [&["build"][..], &["doc", "--no-deps", "--package", "helper"]] {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args(task)
            .args(["--quiet", "--target-dir"])
            .arg(&target)
            .current_dir(&app)
            .env("PATH", &path)
            .env("CUDA_HOME", &toolkit);
        assert!(cargo.status().unwrap().success());
    }
    assert!(!asked.exists());

    let program = target.join("debug/app");
    let dynamic =
        String::from_utf8(Command::new("readelf").arg("-d").arg(&program).output().unwrap().stdout)
            .unwrap();
    let needed: Vec<_> = dynamic.lines().filter(|line| line.contains("(NEEDED)")).collect();
    assert!(
        !needed.is_empty()
            && !needed.iter().any(|line| line.contains("libcu") || line.contains("libnv")),
        "{needed:?}"
    );

    let run = |variable, value: &Path| {
        let output = Command::new(&program).env_clear().env(variable, value).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    };
    let nvrtc = cuda_api_tests::pinned("nvrtc", "12.0");
    assert_eq!(run("CUDA_API_PATH", nvrtc.parent().unwrap()), "12.0 12.0 Resident true\n");
    // No machine has CUDA 99, so this is a machine with nothing installed.
    let message = run("CUDA_API_VERSION", Path::new("99"));
    assert!(
        message.starts_with("nvrtcVersion: NVRTC ") && message.contains("/usr/local/cuda/lib64"),
        "{message}"
    );
}
