//! Runs programs in the workspace's root.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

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

/// Cargo in another workspace, which builds in [`target`] too.
pub(crate) fn cargo_in(workspace: impl AsRef<Path>, arguments: &str) -> Command {
    let mut cargo = cargo(arguments);
    cargo.env("CARGO_TARGET_DIR", target()).current_dir(root().join(workspace));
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
    let started = Instant::now();
    let status = command.status().with_context(|| format!("cannot start `{line}`"))?;
    eprintln!("  ({:.1} s)", started.elapsed().as_secs_f64());
    ensure!(status.success(), "`{line}` failed");
    Ok(())
}

/// The steps of a command, each with the time that it took.
#[derive(Default)]
pub(crate) struct Steps(Vec<(String, f64)>);

impl Steps {
    pub(crate) fn run(&mut self, name: &str, step: impl FnOnce() -> Result<()>) -> Result<()> {
        eprintln!("\n== {name}");
        let started = Instant::now();
        let outcome = step().with_context(|| format!("the step \"{name}\" failed"));
        self.0.push((name.to_owned(), started.elapsed().as_secs_f64()));
        outcome
    }

    pub(crate) fn print_times(&self) {
        eprintln!();
        self.0.iter().for_each(|(name, seconds)| eprintln!("{seconds:6.0} s  {name}"));
        eprintln!("{:6.0} s  in all", self.0.iter().map(|(_, seconds)| seconds).sum::<f64>());
    }
}
