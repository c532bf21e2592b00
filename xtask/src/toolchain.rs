//! Finds or installs a Rust toolchain that can build for another target.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{self, command, run};

pub(crate) const WASM: &str = "wasm32-unknown-unknown";
pub(crate) const WINDOWS: &str = "x86_64-pc-windows-msvc";
pub(crate) const MACOS: &str = "aarch64-apple-darwin";

/// The version that conda-forge has all those targets for. It serves a machine whose rustup cannot add one.
const CONDA_VERSION: &str = "1.96.0";

/// `cargo` with `--target`, in a toolchain that has that. `rest` goes after it.
pub(crate) fn for_target(mut cargo: Command, target: &str, rest: &str) -> Result<Command> {
    cargo.args(["--target", target]).args(rest.split_whitespace());
    let libraries =
        command("rustc", &format!("--print target-libdir --target {target}")).output()?;
    let prefix = shell::target().join("cross-toolchain");
    if PathBuf::from(String::from_utf8_lossy(&libraries.stdout).trim()).exists() {
        return Ok(cargo);
    }
    if !prefix.exists() {
        if run(command("rustup", &format!("target add {target}"))).is_ok() {
            return Ok(cargo);
        }
        let mut create =
            command("micromamba", &format!("create -y -c conda-forge rust={CONDA_VERSION}"));
        create.args([WASM, WINDOWS, MACOS].map(|it| format!("rust-std-{it}={CONDA_VERSION}")));
        create.arg("-p").arg(&prefix);
        run(create).with_context(|| format!("install Rust's target {target}"))?;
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
