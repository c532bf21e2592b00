//! Has NumPy and safetensors write files for the command, and read its results.

use anyhow::Result;

use crate::debian;
use crate::shell::{command, run, succeeds, target};

const LIBRARIES: &str = "numpy==2.* safetensors==0.8.* ml_dtypes";

/// Checks the debug build of the command, which the tests have made.
pub(crate) fn check() -> Result<()> {
    let libraries = target().join("python");
    let python = |arguments: &str| {
        let mut python = command("python3", arguments);
        python.env("PYTHONPATH", &libraries);
        python
    };
    if !succeeds(python("-c __import__('safetensors.numpy');__import__('ml_dtypes')")) {
        if !succeeds(python("-m pip --version")) {
            debian::install("pip", "python3 python3-pip")?;
        }
        let mut pip = python(&format!("-m pip install --quiet --upgrade {LIBRARIES} --target"));
        pip.arg(&libraries);
        run(pip)?;
    }
    let mut script = python("crates/gigabind-cli/tests/interop.py");
    script.arg(target().join("debug/gigabind"));
    run(script)
}
