//! Makes sure that a Linux machine has Mesa's software drivers: lavapipe, and llvmpipe for GL.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::debian;
use crate::shell::{command, target};

/// The loaders, and Mesa's drivers.
const PACKAGES: &str = "libvulkan1 mesa-vulkan-drivers libegl1 libegl-mesa0 libgl1-mesa-dri";

/// The first of these that is set hides every Vulkan driver that it does not list.
pub(crate) const DRIVER_VARIABLES: [&str; 2] = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"];

const MANIFEST_PREFIX: &str = "lvp_icd";

pub(crate) fn ensure() -> Result<()> {
    if !cfg!(target_os = "linux") || is_present() {
        return Ok(());
    }
    debian::install("lavapipe", PACKAGES)
}

/// Lets `command` use lavapipe quietly, even where the environment lists only other drivers.
pub(crate) fn reveal(command: &mut Command) {
    // Mesa looks there for a desktop, and with no folder prints an error for each device opened.
    if std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        command.env("XDG_RUNTIME_DIR", target());
    }
    let Some((variable, mut drivers)) = chosen_drivers().filter(|_| !is_chosen()) else { return };
    for manifest in manifests() {
        drivers.push(":");
        drivers.push(manifest);
    }
    command.env(variable, drivers);
}

fn chosen_drivers() -> Option<(&'static str, OsString)> {
    let set = |variable| Some((variable, std::env::var_os(variable).filter(|it| !it.is_empty())?));
    DRIVER_VARIABLES.into_iter().find_map(set)
}

fn is_chosen() -> bool {
    chosen_drivers().is_some_and(|(_, it)| it.to_string_lossy().contains(MANIFEST_PREFIX))
}

fn manifests() -> impl Iterator<Item = PathBuf> {
    ["/etc", "/usr/local/etc", "/usr/share", "/usr/local/share", "/run/opengl-driver/share"]
        .into_iter()
        .flat_map(|base| Path::new(base).join("vulkan/icd.d").read_dir())
        .flatten()
        .flatten()
        .filter(|file| file.file_name().to_string_lossy().starts_with(MANIFEST_PREFIX))
        .map(|file| file.path())
}

fn is_present() -> bool {
    // Where the libraries cannot be listed, a manifest has to do.
    let libraries =
        command("/sbin/ldconfig", "-p").output().ok().filter(|output| output.status.success());
    let has = |name| {
        libraries.as_ref().is_none_or(|it| String::from_utf8_lossy(&it.stdout).contains(name))
    };
    (is_chosen() || manifests().next().is_some() && has("libvulkan.so")) && has("libEGL_mesa.so")
}
