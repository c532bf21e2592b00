//! Keeps Mesa quiet on a machine with no desktop.

#![expect(unsafe_code, reason = "a Vulkan layer can only be turned off through the environment")]

/// Turns off the layer that asks the desktop for its GPU, unless the user steers that. With no desktop
/// it prints an error that is none.
///
/// `main` calls this first of all.
pub(crate) fn hush() {
    let is_steered = ["XDG_RUNTIME_DIR", "MESA_VK_DEVICE_SELECT", "DRI_PRIME"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    if cfg!(target_os = "linux") && !is_steered {
        // SAFETY: no other thread has been started, so none can be reading the environment.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
