//! The `gigabind` command. `docs/command.md` is its manual.

mod advice;
mod arrays;
mod check;
mod check_device;
mod columns;
mod contents;
mod conversion;
mod demo;
mod diff;
mod halo;
mod info;
mod interrupt;
mod map;
mod mesa;
mod parameters;
mod quotients;
mod shader;
mod stats;
mod terminal;

use std::io::ErrorKind;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;
use gigabind::wgpu::Features;
use gigabind::{Gpu, GpuBuilder};

/// Runs GPU kernels over .npy, .npz, .safetensors and raw files of any size, and over sharded checkpoints.
#[derive(Parser)]
#[command(name = "gigabind", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    /// The adapter to use: its number in `gigabind info`, a part of its name, or `cpu`
    #[arg(long, global = true, env = "GIGABIND_DEVICE")]
    device: Option<String>,
}

#[derive(Subcommand)]
enum Command {
    /// Run WGSL over every element `x` of a file
    Map(map::Options),
    /// Summarise each array of a file
    Stats(stats::Options),
    /// Compare the arrays of two files
    Diff(diff::Options),
    /// List the arrays of a file, or with no file show the adapters and their limits
    Info(info::Options),
    /// Check a shader file without running it
    Check(check::Options),
    /// Check the device's results against the host's, and print a report to paste into a bug
    CheckDevice,
    /// Add one to a gibibyte of floats, and check every element
    Demo(demo::Options),
    /// Print a shell completion script
    Completions { shell: Shell },
}

/// The user's choice of an adapter, if they made one.
struct Device(Option<String>);

impl Device {
    fn choose(&self, builder: GpuBuilder) -> GpuBuilder {
        self.0.iter().fold(builder, GpuBuilder::device)
    }

    fn open(&self) -> gigabind::Result<Gpu> {
        self.choose(Gpu::builder()).build()
    }

    /// The same, or the CPU backend if no device was named and the best one lacks `f64`.
    fn open_for_f64(&self) -> gigabind::Result<Gpu> {
        let gpu = self.open()?;
        let needed = Features::SHADER_F64 | Features::SHADER_INT64;
        if self.0.is_some() || gpu.device().features().contains(needed) {
            return Ok(gpu);
        }
        terminal::tell(&format!(
            "note: {} has no f64, so this runs on the CPU backend",
            gpu.info()
        ));
        Gpu::builder().device("cpu").build()
    }
}

fn main() -> ExitCode {
    mesa::hush();
    let Arguments { command, device } = Arguments::parse();
    let device = &Device(device.filter(|choice| !choice.trim().is_empty()));
    // Every shard of a checkpoint is open at once. If this fails, opening one too many says so.
    let _ = rlimit::increase_nofile_limit(1 << 16);
    let outcome: Result<()> = match command {
        Command::Map(options) => map::run(options, device),
        Command::Stats(options) => stats::run(&options, device),
        Command::Diff(options) => return diff::run(&options),
        Command::Info(options) => info::run(&options, device),
        Command::Check(options) => check::run(&options),
        Command::CheckDevice => check_device::run(device),
        Command::Demo(options) => demo::run(&options, device),
        Command::Completions { shell } => print_completions(shell),
    };
    match outcome {
        Err(error) if !is_closed_pipe(&error) => {
            terminal::tell(&format!("error: {error:#}"));
            interrupt::pass_on();
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn print_completions(shell: Shell) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), "gigabind", &mut script);
    Ok(terminal::print(String::from_utf8(script)?.trim_end())?)
}

/// Whether the reader of a report has had enough, which is no failure. An array that is cut short is one.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
}
