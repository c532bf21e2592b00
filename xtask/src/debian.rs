//! Installs what a bare machine lacks.

use anyhow::{Context, Result};

use crate::shell::{command, run};

/// Installs Debian's `packages`, as `missing` was not found.
pub(crate) fn install(missing: &str, packages: &str) -> Result<()> {
    eprintln!("{missing} was not found, so this installs Debian's packages {packages}.");
    let is_root =
        command("id", "-u").output().is_ok_and(|output| output.stdout.trim_ascii() == b"0");
    let apt = |arguments: &str| {
        let line = format!("DEBIAN_FRONTEND=noninteractive apt-get {arguments}");
        run(if is_root { command("env", &line) } else { command("sudo", &format!("env {line}")) })
    };
    apt("update")
        .and_then(|()| apt(&format!("install --yes --no-install-recommends {packages}")))
        .with_context(|| format!("install {packages}, or your system's package of {missing}"))
}
