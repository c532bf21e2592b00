//! Builds the pages in `web`, and serves them or has Chromium test them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;

use crate::debian;
use crate::lavapipe::DRIVER_VARIABLES;
use crate::shell::{Steps, cargo_in, command, run, succeeds, target};
use crate::toolchain::{WASM, for_target};

const PAGES: &str = "--package gigabind-web-example --package gigabind-web-checks";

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
    run(for_target(cargo_in("web", &format!("clippy {PAGES}")), WASM, "-- --deny warnings")?)?;
    // A workspace's lints reach only its own members.
    let library =
        "--manifest-path ../kernels/Cargo.toml -p gigabind -p gigabind-kernels -p workspace-hack";
    run(for_target(cargo_in("web", &format!("clippy {library}")), WASM, "-- --deny warnings")?)
}

fn modules() -> PathBuf {
    target().join(WASM).join("debug")
}

/// Gives the folder of the modules.
fn build(packages: &str) -> Result<PathBuf> {
    // This builds in half the time of a release, and keeps the checks of a debug build.
    let profile = "--config profile.dev.opt-level=1 --config profile.dev.debug=false";
    run(for_target(cargo_in("web", &format!("build {packages} {profile}")), WASM, "")?)?;
    Ok(modules())
}

fn host(verb: &str, modules: PathBuf) -> Command {
    let mut host = cargo_in("web", &format!("run --package gigabind-web-host -- {verb}"));
    host.arg(modules);
    host
}
