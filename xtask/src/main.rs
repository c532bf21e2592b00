//! The workspace's commands, run as `cargo xtask COMMAND`.

mod bench;
mod chart;
mod cluster;
mod debian;
mod lavapipe;
mod package;
mod platforms;
mod python;
mod shaders;
mod shell;
mod test;
mod toolchain;
mod web;

use anyhow::{Result, bail};
use shell::{cargo, run};

const USAGE: &str = "\
usage: cargo xtask COMMAND

  demo                          add one to 1 GiB, and check every element
  test                          formatting, lints, docs, shaders, every test on the CPU backend,
                                and most on lavapipe
  test --all                    the same, and the slow tests on lavapipe, files from NumPy, the
                                packaging, spirv-val, and the three parts below
  test --only platforms         the suite under simulated profiles, and lints for Windows and macOS
  test --only web|cluster       the tests in Chromium, or under MPI
  web [PORT]                    serve the example page
  package                       build the crates as they would be published, and run the demo
  bench [--mib N] [SECTION…]    time gigabind beside its baselines; `cubecl` adds CubeCL's rows
  chart                         draw the tutorial's chart from docs/performance.md
  accuracy [--count N] [NAME…]  measure the error of each float operation on the device
  validate-shaders [--out DIR]  validate and translate every kernel, and write them to DIR";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["demo"] => run(cargo("run --release --package gigabind-cli -- demo")),
        ["test"] => test::timed(test::quick),
        ["test", "--all"] => test::timed(test::all),
        ["test", "--only", "platforms"] => test::timed(platforms::test),
        ["test", "--only", "web"] => test::timed(test::only_web),
        ["test", "--only", "cluster"] => test::timed(cluster::test),
        ["web"] => web::serve("8000"),
        ["web", port] => web::serve(port),
        ["package"] => package::check(),
        ["accuracy", options @ ..] => {
            let mut sweep = cargo("run --release --package gigabind-accuracy --");
            lavapipe::reveal(sweep.args(options));
            run(sweep)
        }
        ["bench", options @ ..] => bench::run_all(options),
        ["chart"] => chart::write(),
        ["validate-shaders"] => shaders::validate(None),
        ["validate-shaders", "--out", folder] => shaders::validate(Some(folder.as_ref())),
        ["help" | "--help" | "-h"] => {
            println!("{USAGE}");
            Ok(())
        }
        _ => bail!("{USAGE}"),
    }
}
