//! Checks `gigabind-mpi`, whose tests start ranks on this machine.

use anyhow::Result;

use crate::debian;
use crate::shell::{cargo_in, command, run, succeeds};

const FOLDER: &str = "crates/gigabind-mpi";

/// The `mpi` crate reads MPI's headers with libclang.
const PACKAGES: &str = "libopenmpi-dev openmpi-bin libclang-dev";

pub(crate) fn test() -> Result<()> {
    let has_mpi = ["mpicc", "mpirun"].iter().all(|it| succeeds(command(it, "--version")));
    // Elsewhere than on Debian, the build says if libclang is missing.
    let lacks_clang =
        command("dpkg", "--status libclang-dev").output().is_ok_and(|it| !it.status.success());
    if !has_mpi || lacks_clang {
        debian::install("Open MPI or libclang", PACKAGES)?;
    }
    run(cargo_in(FOLDER, "fmt --check"))?;
    run(cargo_in(FOLDER, "clippy --all-targets -- --deny warnings"))?;
    let mut doc = cargo_in(FOLDER, "doc --no-deps");
    doc.env("RUSTDOCFLAGS", "--deny warnings");
    run(doc)?;
    run(cargo_in(FOLDER, "test"))
}
