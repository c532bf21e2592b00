//! Runs programs in the workspace's root.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

pub(crate) fn root() -> &'static Path {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    package.parent().unwrap_or(package)
}

/// Where Cargo builds.
pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// `arguments` are split at spaces.
pub(crate) fn command(program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(root());
    command
}

pub(crate) fn cargo(arguments: &str) -> Command {
    let mut cargo =
        command(&std::env::var("CARGO").unwrap_or_else(|_| "cargo".to_owned()), arguments);
    // Build scripts watch these, and would run again when they change between a plain build and this.
    for (name, _) in std::env::vars_os() {
        if name
            .to_str()
            .is_some_and(|it| it.starts_with("CARGO_PKG_") || it.starts_with("CARGO_MANIFEST_"))
        {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// Cargo in another workspace, which builds in a folder of its own under [`target`].
pub(crate) fn cargo_in(workspace: &str, arguments: &str) -> Command {
    let (mut cargo, folder) = (cargo(arguments), root().join(workspace));
    cargo.env("CARGO_TARGET_DIR", target().join(folder.file_name().unwrap_or_default()));
    cargo.current_dir(folder);
    cargo
}

/// Runs `command` quietly.
pub(crate) fn succeeds(mut command: Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

pub(crate) fn run(mut command: Command) -> Result<()> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default();
    let words: Vec<_> =
        [program].into_iter().chain(command.get_args()).map(|it| it.to_string_lossy()).collect();
    let line = words.join(" ");
    eprintln!("$ {line}");
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}
