//! Builds the crates as `cargo package` makes them, and runs the main job from those.
//!
//! That finds a shader or a source file that its package leaves out.

use std::fmt::Write;
use std::fs;

use anyhow::Result;

use crate::shell::{cargo, cargo_in, command, root, run, target};

const PUBLISHED: [&str; 7] = [
    "gigabind",
    "gigabind-cli",
    "gigabind-codegen",
    "gigabind-cpu",
    "gigabind-derive",
    "gigabind-kernels",
    "gigabind-rust",
];

pub(crate) fn check() -> Result<()> {
    // Cargo's own check would build the dependencies once for each set of features, and run nothing.
    let packages = PUBLISHED.map(|name| format!("--package {name}")).join(" ");
    run(cargo(&format!("package {packages} --no-verify --allow-dirty --quiet")))?;
    let folder = target().join("packaged");
    let sources = folder.join("sources");
    if sources.exists() {
        fs::remove_dir_all(&sources)?;
    }
    fs::create_dir_all(&sources)?;
    // The package at the root only brings in the features that let this build share the others' wgpu.
    let mut manifest = format!(
        "[package]\nname = 'packaged'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n\
         [dependencies]\nworkspace-hack.path = '{}'\n\
         [workspace]\nmembers = ['sources/*']\n[patch.crates-io]\n",
        root().join("xtask/workspace-hack").display()
    );
    for name in PUBLISHED {
        let versioned = format!("{name}-{}", env!("CARGO_PKG_VERSION"));
        // Archives carry an old date, under which Cargo would take their files for unchanged.
        let mut tar = command("tar", "-xzmf");
        tar.arg(target().join(format!("package/{versioned}.crate"))).arg("-C").arg(&sources);
        run(tar)?;
        if name != "gigabind-cli" {
            writeln!(manifest, "{name} = {{ path = \"sources/{versioned}\" }}")?;
        }
    }
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    fs::write(folder.join("lib.rs"), "")?;
    run(cargo_in(&folder, "build --workspace"))?;
    run(command(&target().join("debug/gigabind").to_string_lossy(), "demo --mib 4"))
}
