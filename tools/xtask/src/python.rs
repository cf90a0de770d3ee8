//! `cargo xtask python`: the example extension, and the tests that need Python but no GPU.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result};

use crate::shell::{cargo, output, root, run};

/// Pinned, and the last release for Python 3.10.
const NUMPY: &str = "numpy==2.2.6";

/// Each runs in a process of its own, since one of them loads a fake driver.
const SUITES: [&str; 3] = ["test_numpy", "test_table", "test_streams"];

const FEATURES: &str = "--features=cuda-api-python-example/python,cuda-api-dlpack/cufile";

pub(crate) fn test() -> Result<()> {
    let environment = cuda_api_pins::cache()?.join("python");
    let interpreter = environment.join("bin/python3");
    if !interpreter.exists() {
        run(Command::new(python()).args(["-m", "venv", "--clear"]).arg(&environment))?;
    }
    let install = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", NUMPY];
    run(Command::new(&interpreter).args(install))?;

    let folder = root().join("target/python");
    build_into(&folder)?;
    for suite in SUITES {
        run(Command::new(&interpreter)
            .args(["-B", "-m", "unittest", suite])
            .env("PYTHONPATH", &folder)
            .current_dir(root().join("examples/python/tests")))?;
    }
    run(with_python("test").args(["--package", "cuda-api-dlpack", "--doc"]))?;
    run(with_python("clippy").args([
        "--package",
        "cuda-api-dlpack",
        "--no-deps",
        "--",
        "-D",
        "warnings",
    ]))
}

/// Puts the extension and its GPU test into `folder`.
pub(crate) fn bundle(folder: &Path) -> Result<()> {
    build_into(folder)?;
    for script in ["gpu.py", "dlpack_abi.py"] {
        fs::copy(root().join("examples/python/tests").join(script), folder.join(script))?;
    }
    Ok(())
}

fn build_into(folder: &Path) -> Result<()> {
    let messages = output(with_python("build").arg("--message-format=json-render-diagnostics"))?;
    let extension = |line: &str| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        let file = message["filenames"][0].as_str()?;
        (message["target"]["name"] == "rust_tensors").then(|| file.to_owned())
    };
    let built = messages.lines().find_map(extension).context("Cargo built no extension")?;
    fs::create_dir_all(folder)?;
    run(Command::new("strip").arg(built).arg("-o").arg(folder.join("rust_tensors.abi3.so")))
}

/// A Cargo command on the extension, which does not link to libpython.
fn with_python(subcommand: &str) -> Command {
    let mut command = cargo();
    command.args([subcommand, "--package", "cuda-api-python-example", FEATURES]);
    command.env("PYO3_BUILD_EXTENSION_MODULE", "1").env("PYO3_PYTHON", python());
    command
}

fn python() -> OsString {
    env::var_os("PYTHON").unwrap_or_else(|| "python3".into())
}
