//! The `gigabind` command. `docs/command.md` is its manual.

mod arrays;
mod check;
mod conversion;
mod demo;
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
use clap::{Parser, Subcommand};
use gigabind::Gpu;
use gigabind::wgpu::Features;

/// Runs GPU kernels over .npy, .safetensors and raw files of any size.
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
    /// Show the adapters, which one is chosen and why, and its limits
    Info(info::Options),
    /// Check a shader file without running it
    Check(check::Options),
    /// Add one to a gibibyte of floats, and check every element
    Demo(demo::Options),
}

/// The user's choice of an adapter, if they made one.
struct Device(Option<String>);

impl Device {
    fn open(&self) -> gigabind::Result<Gpu> {
        self.0.iter().fold(Gpu::builder(), |builder, choice| builder.device(choice)).build()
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
    let outcome: Result<()> = match command {
        Command::Map(options) => map::run(options, device),
        Command::Stats(options) => stats::run(&options, device),
        Command::Info(options) => info::run(&options, device),
        Command::Check(options) => check::run(&options),
        Command::Demo(options) => demo::run(&options, device),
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

/// Whether the reader of a report has had enough, which is no failure. An array that is cut short is one.
fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == ErrorKind::BrokenPipe)
}
