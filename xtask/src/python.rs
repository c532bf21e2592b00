//! The steps that need Python: NumPy and safetensors against the command, and the lints of Python files.

use std::process::Command;

use anyhow::Result;

use crate::debian;
use crate::shell::{command, run, succeeds, target};

const LIBRARIES: &str = "numpy==2.* safetensors==0.8.* ml_dtypes ruff==0.14.* mypy==1.*";

/// The Python files that have type annotations.
const ANNOTATED: &str =
    "bench/cuda_everyday.py bench/torch_primitives.py bench/torch_transformer.py";

fn python(arguments: &str) -> Command {
    let mut python = command("python3", arguments);
    python.env("PYTHONPATH", target().join("python"));
    python
}

fn install_libraries() -> Result<()> {
    if succeeds(python(
        "-c [__import__(it)for(it)in('safetensors.numpy','ml_dtypes','ruff','mypy')]",
    )) {
        return Ok(());
    }
    if !succeeds(python("-m pip --version")) {
        debian::install("pip", "python3 python3-pip")?;
    }
    let mut pip = python(&format!("-m pip install --quiet --upgrade {LIBRARIES} --target"));
    pip.arg(target().join("python"));
    run(pip)
}

/// Has the debug build of the command, which the tests have made, read and write NumPy's files.
pub(crate) fn check_numpy_files() -> Result<()> {
    install_libraries()?;
    let mut script = python("crates/gigabind-cli/tests/interop.py");
    script.arg(target().join("debug/gigabind"));
    run(script)
}

pub(crate) fn lint() -> Result<()> {
    install_libraries()?;
    run(command(
        &target().join("python/bin/ruff").to_string_lossy(),
        &format!("check --no-cache {ANNOTATED}"),
    ))?;
    // CuPy and PyTorch are only installed where there is a GPU.
    let mut mypy =
        python(&format!("-m mypy --strict --ignore-missing-imports {ANNOTATED} --cache-dir"));
    mypy.arg(target().join("mypy"));
    run(mypy)
}
