//! Builds the pages in `web`, and serves them or has Chromium test them.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::debian;
use crate::lavapipe::DRIVER_VARIABLES;
use crate::shell::{cargo_in, command, run, succeeds, target};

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
pub(crate) fn test(shaders: PathBuf) -> Result<()> {
    if std::env::var_os("CHROMIUM").is_none() && !succeeds(command("chromium", "--version")) {
        debian::install("Chromium", "chromium")?;
    }
    run(cargo_in("web", "fmt --check"))?;
    run(cargo_in("web", "clippy --package gigabind-web-host -- --deny warnings"))?;
    run(for_wasm(&format!("clippy {PAGES} --target {WASM} -- --deny warnings"))?)?;
    // A workspace's lints reach only its own members.
    let mut library = for_wasm("clippy --manifest-path ../kernels/Cargo.toml")?;
    library.args(
        format!("-p gigabind -p gigabind-kernels --target {WASM} -- --deny warnings").split(' '),
    );
    run(library)?;
    let mut host = host("test", build(PAGES)?);
    host.arg(shaders);
    // They would hide Chromium's own SwiftShader.
    for variable in DRIVER_VARIABLES {
        host.env_remove(variable);
    }
    run(host)
}

/// Gives the folder of the modules.
fn build(packages: &str) -> Result<PathBuf> {
    run(for_wasm(&format!("build {packages} --profile page --target {WASM}"))?)?;
    Ok(target().join("web").join(WASM).join("page"))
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
