//! The steps of `cargo xtask test`.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Steps, cargo, cargo_in, command, root, run, succeeds, target};
use crate::{chart, cluster, lavapipe, package, platforms, python, shaders, web};

/// The tests that choose both of their devices themselves, so that one run of them is enough.
const SKIP_OWN_DEVICES: &str = "--skip differential --skip gl::";

/// The modules of the suite that take minutes on lavapipe, which is slow to compile their many shaders.
const SLOW_ON_LAVAPIPE: [&str; 2] = ["primitives::", "injected::"];

const DEVICE_TESTS: &str = "--test suite --test cli --test exit --test random";

/// Runs `steps`, and prints how long each took, even if one fails.
pub(crate) fn timed(steps: fn(&mut Steps) -> Result<()>) -> Result<()> {
    let mut times = Steps::default();
    let outcome = steps(&mut times);
    times.print_times();
    outcome
}

pub(crate) fn quick(steps: &mut Steps) -> Result<()> {
    steps.run("tools", install_tools)?;
    steps.run("formatting", || run(cargo("fmt --all --check")))?;
    steps.run("lints and shaders", || shaders::validate(Some(&fresh_shader_folder()?)))?;
    steps.run("lints without the CPU backend", || {
        let packages = "--package gigabind --package workspace-hack";
        run(cargo(&format!("clippy {packages} --no-default-features -- --deny warnings")))
    })?;
    steps.run("docs", || {
        chart::check()?;
        let mut doc = cargo("doc --workspace --no-deps --all-features");
        doc.env("RUSTDOCFLAGS", "--deny warnings");
        run(doc)
    })?;
    steps.run("building the tests", || run(cargo("test --workspace --all-features --no-run")))?;
    if cfg!(target_os = "linux") {
        steps.run("tests on the CPU backend", || test_on("cpu", ""))?;
        let slow = SLOW_ON_LAVAPIPE.join(" --skip ");
        let arguments = format!("{DEVICE_TESTS} -- {SKIP_OWN_DEVICES} --skip {slow}");
        steps.run("tests on lavapipe", || test_on("lavapipe", &arguments))?;
    } else {
        eprintln!("The tests that need lavapipe are left out, as it is only installed on Linux.");
        let arguments = format!("-- {SKIP_OWN_DEVICES}");
        steps.run("tests on the CPU backend", || test_on("cpu", &arguments))?;
    }
    match std::env::var("GIGABIND_DEVICE") {
        Ok(device) if !["cpu", "lavapipe"].contains(&&*device) => {
            let arguments = format!("{DEVICE_TESTS} -- {SKIP_OWN_DEVICES}");
            steps.run(&format!("tests on {device}"), || test_on(&device, &arguments))
        }
        _ => Ok(()),
    }
}

pub(crate) fn all(steps: &mut Steps) -> Result<()> {
    quick(steps)?;
    if cfg!(target_os = "linux") {
        let arguments = format!("--test suite -- {}", SLOW_ON_LAVAPIPE.join(" "));
        steps.run("slow tests on lavapipe", || run(cargo_test("lavapipe", &arguments)))?;
    }
    steps.run("files from NumPy", python::check_numpy_files)?;
    steps.run("Python lints", python::lint)?;
    steps.run("packaging", package::check)?;
    steps.run("fuzz targets", || {
        run(cargo_in("fuzz", "fmt --check"))?;
        run(cargo_in("fuzz", "clippy --no-default-features -- --deny warnings"))
    })?;
    steps.run("spirv-val", || platforms::validate_spirv(&shader_folder()))?;
    platforms::test(steps)?;
    web::test(steps, shader_folder())?;
    cluster::test(steps)
}

pub(crate) fn only_web(steps: &mut Steps) -> Result<()> {
    steps.run("lints and shaders", || shaders::validate(Some(&fresh_shader_folder()?)))?;
    web::test(steps, shader_folder())
}

fn install_tools() -> Result<()> {
    lavapipe::ensure()?;
    for (check, component) in [("fmt --version", "rustfmt"), ("clippy --version", "clippy")] {
        if !succeeds(cargo(check)) {
            run(command("rustup", &format!("component add {component}")))?;
        }
    }
    Ok(())
}

/// Where the complete shaders are left for Chromium and spirv-val.
fn shader_folder() -> PathBuf {
    target().join("shaders")
}

fn fresh_shader_folder() -> Result<PathBuf> {
    let folder = shader_folder();
    if folder.exists() {
        std::fs::remove_dir_all(&folder)?;
    }
    Ok(folder)
}

fn cargo_test(device: &str, arguments: &str) -> Command {
    let mut test = cargo(&format!("test --workspace --all-features {arguments}"));
    lavapipe::reveal(test.env("GIGABIND_DEVICE", device));
    test
}

/// Runs the tests, and then the examples that were built with them. Each example checks its own results.
fn test_on(device: &str, arguments: &str) -> Result<()> {
    run(cargo_test(device, arguments))?;
    let manifest = std::fs::read_to_string(root().join("examples/Cargo.toml"))?;
    let names = manifest.split("[[example]]").skip(1).map(|entry| entry.split('"').nth(1));
    for name in names {
        let name = name.context("an example's entry must start with its name")?;
        let mut example = Command::new(target().join("debug/examples").join(name));
        lavapipe::reveal(example.env("GIGABIND_DEVICE", device));
        run(example)?;
    }
    Ok(())
}
