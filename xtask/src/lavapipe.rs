//! Makes sure that a Linux machine has Mesa's software drivers: lavapipe, and llvmpipe for GL.

use std::path::Path;

use anyhow::Result;

use crate::debian;
use crate::shell::command;

/// The loaders, and Mesa's drivers.
const PACKAGES: &str = "libvulkan1 mesa-vulkan-drivers libegl1 libegl-mesa0 libgl1-mesa-dri";

pub(crate) fn ensure() -> Result<()> {
    if !cfg!(target_os = "linux") || is_present() {
        return Ok(());
    }
    debian::install("lavapipe", PACKAGES)
}

fn is_present() -> bool {
    let is_chosen =
        ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].iter().any(|it| std::env::var_os(it).is_some());
    let folders =
        ["/etc", "/usr/local/etc", "/usr/share", "/usr/local/share", "/run/opengl-driver/share"];
    let has_manifest = folders
        .iter()
        .flat_map(|base| Path::new(base).join("vulkan/icd.d").read_dir())
        .flatten()
        .flatten()
        .any(|file| file.file_name().to_string_lossy().starts_with("lvp_icd"));
    // Where the libraries cannot be listed, a manifest has to do.
    let libraries =
        command("/sbin/ldconfig", "-p").output().ok().filter(|output| output.status.success());
    let has = |name| {
        libraries.as_ref().is_none_or(|it| String::from_utf8_lossy(&it.stdout).contains(name))
    };
    (is_chosen || has_manifest && has("libvulkan.so")) && has("libEGL_mesa.so")
}
