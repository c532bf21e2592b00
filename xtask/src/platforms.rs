//! Checks what can be checked of Windows and macOS on Linux.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::shell::{Steps, cargo, command, run, succeeds, target};
use crate::toolchain::{MACOS, WINDOWS, for_target};
use crate::{debian, lavapipe};

/// These are about one device, or about none.
const SKIPPED: &str =
    "--skip differential --skip gl:: --skip cpu_backend:: --skip native:: --skip shader_size::";

/// Messages at which spirv-val stops, though they are no fault of a shader's.
const NO_VERDICT: [(&str, &str); 2] = [
    ("Invalid capability operand: 6022", "this spirv-val is older than cooperative matrices"),
    (
        "VUID-StandaloneSpirv-None-10684",
        "naga gives every array a stride, which recent versions refuse",
    ),
];

pub(crate) fn test(steps: &mut Steps) -> Result<()> {
    for profile in ["apple", "fxc", "webgpu"] {
        steps.run(&format!("the suite under the profile {profile}"), || suite_under(profile))?;
    }
    for (name, target) in [("Windows", WINDOWS), ("macOS", MACOS)] {
        steps.run(&format!("lints for {name}"), || {
            let clippy = cargo("clippy --workspace --all-targets --all-features");
            run(for_target(clippy, target, "-- --deny warnings")?)
        })?;
    }
    steps.run("workflows", lint_workflows)
}

fn suite_under(profile: &str) -> Result<()> {
    let mut test = cargo(&format!("test --workspace --all-features --test suite -- {SKIPPED}"));
    test.env("GIGABIND_DEVICE", "cpu").env("GIGABIND_TEST_PROFILE", profile);
    lavapipe::reveal(test.env("GIGABIND_TEST_CASES", "4"));
    run(test)
}

/// Has Khronos's validator check the SPIR-V of each shader in `folder`.
pub(crate) fn validate_spirv(folder: &Path) -> Result<()> {
    if !succeeds(command("spirv-val", "--version")) {
        debian::install("spirv-val", "spirv-tools")?;
    }
    let (mut valid, mut failures) = (0, Vec::new());
    for entry in folder.read_dir()? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "spv") {
            let output = command("spirv-val", "--target-env vulkan1.3").arg(&path).output()?;
            let message = String::from_utf8_lossy(&output.stderr);
            match NO_VERDICT.iter().find(|(sign, _)| message.contains(sign)) {
                _ if output.status.success() => valid += 1,
                Some((_, reason)) => println!("SKIPPED {}: {reason}", path.display()),
                None => failures.push(format!("{}: {message}", path.display())),
            }
        }
    }
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    ensure!(valid > 0, "no shader was validated");
    println!("{valid} shaders are valid SPIR-V");
    Ok(())
}

fn lint_workflows() -> Result<()> {
    const WORKFLOW: &str = ".github/workflows/test.yml";
    if succeeds(command("actionlint", "-version")) {
        return run(command("actionlint", WORKFLOW));
    }
    let prefix = target().join("actionlint");
    if !prefix.exists() {
        let mut create = command("micromamba", "create -y -c conda-forge actionlint -p");
        create.arg(&prefix);
        run(create)?;
    }
    run(command(&prefix.join("bin/actionlint").to_string_lossy(), WORKFLOW))
}
