//! Builds the pages in `web`, and serves them or has Chromium test them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::debian;
use crate::lavapipe::DRIVER_VARIABLES;
use crate::shell::{Steps, cargo_in, command, run, succeeds, target};

const WASM: &str = "wasm32-unknown-unknown";
const PAGES: &str = "--package gigabind-web-example --package gigabind-web-checks";

/// conda-forge's pair, for a machine whose rustup cannot add the target.
const CONDA_TOOLCHAIN: &str = "rust=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0";

pub(crate) fn serve(port: &str) -> Result<()> {
    let mut host = host("serve", build("--package gigabind-web-example")?);
    host.arg(port);
    run(host)
}

/// `shaders` is the folder of those that Chromium is to compile.
pub(crate) fn test(steps: &mut Steps, shaders: PathBuf) -> Result<()> {
    steps.run("lints for the browser", lint)?;
    steps.run("building the pages", || build(PAGES).map(drop))?;
    steps.run("tests in Chromium", || {
        if std::env::var_os("CHROMIUM").is_none() && !succeeds(command("chromium", "--version")) {
            debian::install("Chromium", "chromium")?;
        }
        let mut host = host("test", modules());
        host.arg(shaders);
        // They would hide Chromium's own SwiftShader.
        for variable in DRIVER_VARIABLES {
            host.env_remove(variable);
        }
        run(host)
    })
}

fn lint() -> Result<()> {
    run(cargo_in("web", "fmt --check"))?;
    run(cargo_in("web", "clippy --package gigabind-web-host -- --deny warnings"))?;
    run(for_wasm(&format!("clippy {PAGES} --target {WASM} -- --deny warnings"))?)?;
    // A workspace's lints reach only its own members.
    let library =
        "--manifest-path ../kernels/Cargo.toml -p gigabind -p gigabind-kernels -p workspace-hack";
    run(for_wasm(&format!("clippy {library} --target {WASM} -- --deny warnings"))?)
}

fn modules() -> PathBuf {
    target().join(WASM).join("debug")
}

/// Gives the folder of the modules.
fn build(packages: &str) -> Result<PathBuf> {
    // This builds in half the time of a release, and keeps the checks of a debug build.
    let profile = "--config profile.dev.opt-level=1 --config profile.dev.debug=false";
    run(for_wasm(&format!("build {packages} {profile} --target {WASM}"))?)?;
    Ok(modules())
}

fn host(verb: &str, modules: PathBuf) -> Command {
    let mut host = cargo_in("web", &format!("run --package gigabind-web-host -- {verb}"));
    host.arg(modules);
    host
}

/// Cargo, with a toolchain that has the target.
fn for_wasm(arguments: &str) -> Result<Command> {
    let cargo = cargo_in("web", arguments);
    let libraries = command("rustc", &format!("--print target-libdir --target {WASM}")).output()?;
    let prefix = target().join("wasm-toolchain");
    if PathBuf::from(String::from_utf8_lossy(&libraries.stdout).trim()).exists() {
        return Ok(cargo);
    }
    if !prefix.exists() {
        if run(command("rustup", &format!("target add {WASM}"))).is_ok() {
            return Ok(cargo);
        }
        let mut create =
            command("micromamba", &format!("create -y -c conda-forge {CONDA_TOOLCHAIN} -p"));
        create.arg(&prefix);
        run(create).with_context(|| format!("install Rust's target {WASM}"))?;
    }
    let (tools, path) = (prefix.join("bin"), std::env::var_os("PATH").unwrap_or_default());
    let mut other = Command::new(tools.join("cargo"));
    other.args(cargo.get_args()).current_dir(cargo.get_current_dir().unwrap_or(&tools));
    other.envs(cargo.get_envs().filter_map(|(name, value)| Some((name, value?))));
    other.env(
        "PATH",
        std::env::join_paths([tools].into_iter().chain(std::env::split_paths(&path)))?,
    );
    Ok(other)
}
