//! Checks `gigabind-mpi`, whose tests start ranks on this machine.

use anyhow::Result;

use crate::debian;
use crate::shell::{Steps, cargo_in, command, run, succeeds};

const FOLDER: &str = "crates/gigabind-mpi";

/// The `mpi` crate reads MPI's headers with libclang.
const PACKAGES: &str = "libopenmpi-dev openmpi-bin libclang-dev";

pub(crate) fn test(steps: &mut Steps) -> Result<()> {
    steps.run("lints of gigabind-mpi", || {
        install_mpi()?;
        run(cargo_in(FOLDER, "fmt --check"))?;
        run(cargo_in(FOLDER, "clippy --all-targets -- --deny warnings"))?;
        let mut doc =
            cargo_in(FOLDER, "doc --no-deps --package gigabind-mpi --package workspace-hack");
        doc.env("RUSTDOCFLAGS", "--deny warnings");
        run(doc)
    })?;
    steps.run("tests under MPI", || run(cargo_in(FOLDER, "test")))
}

fn install_mpi() -> Result<()> {
    let has_mpi = ["mpicc", "mpirun"].iter().all(|it| succeeds(command(it, "--version")));
    // Elsewhere than on Debian, the build says if libclang is missing.
    let lacks_clang =
        command("dpkg", "--status libclang-dev").output().is_ok_and(|it| !it.status.success());
    if !has_mpi || lacks_clang {
        debian::install("Open MPI or libclang", PACKAGES)?;
    }
    Ok(())
}
