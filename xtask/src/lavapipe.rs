//! Makes sure that a Linux machine has lavapipe, the software driver that tests compare with.

use std::path::Path;

use anyhow::Result;

use crate::debian;
use crate::shell::command;

/// The loader, and Mesa's drivers, lavapipe among them.
const PACKAGES: &str = "libvulkan1 mesa-vulkan-drivers";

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
    let has_loader = libraries
        .is_none_or(|output| String::from_utf8_lossy(&output.stdout).contains("libvulkan.so"));
    is_chosen || has_manifest && has_loader
}
