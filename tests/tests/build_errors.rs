//! What the compiler says when host and shader disagree, or an attribute is misused.

use std::path::{Path, PathBuf};
use std::process::Command;

/// `TRYBUILD=overwrite` rewrites the snapshots.
#[test]
fn each_mistake_gives_its_error() {
    trybuild::TestCases::new().compile_fail("ui/*.rs");
}

/// A user's crate outside the workspace, which renames the dependency and denies warnings.
struct UserCrate(PathBuf);

impl UserCrate {
    const LIBRARY: &str = r#"
        #![deny(warnings)]
        #[derive(gb::GpuBindings)]
        #[gpu(crate = gb, shader = "add.wgsl", include = ["shared.wgsl"])]
        pub struct Add<'a> { pub value: &'a mut [f32], pub amount: f32 }
    "#;

    fn new() -> Self {
        let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let user = Self(Path::new(env!("CARGO_TARGET_TMPDIR")).join("user"));
        std::fs::create_dir_all(user.0.join("src")).unwrap();
        std::fs::copy(workspace.join("Cargo.lock"), user.0.join("Cargo.lock")).unwrap();
        let dependency = format!(
            "gb = {{ package = 'gigabind', path = '{}' }}\nworkspace-hack.path = '{}'",
            workspace.join("crates/gigabind").display(),
            workspace.join("xtask/workspace-hack").display()
        );
        user.write("Cargo.toml", format!("[workspace]\n[package]\nname = 'user'\nedition = '2021'\n[dependencies]\n{dependency}"));
        user.write("src/lib.rs", Self::LIBRARY);
        user
    }

    fn write(&self, file: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.0.join(file), contents).unwrap();
    }

    fn check(&self) -> Result<(), String> {
        let mut cargo = Command::new(env!("CARGO"));
        let output = cargo
            .args(["check", "--offline", "--quiet", "--target-dir"])
            .arg(Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap())
            .current_dir(&self.0)
            .output()
            .unwrap();
        if output.status.success() {
            Ok(())
        } else {
            Err(String::from_utf8_lossy(&output.stderr).into_owned())
        }
    }

    #[track_caller]
    fn expect_error(&self, part: &str) {
        let errors = self.check().unwrap_err();
        assert!(errors.contains(part), "`{part}` is not in:\n{errors}");
    }
}

#[test]
fn editing_a_shader_file_rebuilds_and_errors_point_into_it() {
    const KERNEL: &str = "// Adds.\n\nfn kernel() {\n    let a = amount;\n    let b = twice(a);\n\n    value += b;\n}\n";
    const SHARED: &str = "fn twice(x: f32) -> f32 {\n    return 2.0 * x;\n}\n";
    let user = UserCrate::new();
    user.write("add.wgsl", KERNEL);
    user.write("shared.wgsl", SHARED);
    user.check().unwrap();

    let mistyped = KERNEL.replace("value += b", "value += twice(1u)");
    user.write("add.wgsl", &mistyped);
    user.expect_error("--> add.wgsl:7:20");
    // As some Windows editors save it.
    let from_windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    user.write("add.wgsl", from_windows(&mistyped));
    user.expect_error("--> add.wgsl:7:20");
    user.write("add.wgsl", from_windows(KERNEL));
    user.check().unwrap();

    // The declarations follow the struct, even past a mistake in the kernel, and replace no file of the user's.
    user.write("src/lib.rs", UserCrate::LIBRARY.replace("crate = gb", "crate = gb, declarations"));
    user.write("add_declarations.wgsl", "const MINE = 1;");
    user.expect_error("which gigabind did not write");
    std::fs::remove_file(user.0.join("add_declarations.wgsl")).unwrap();
    user.write("add.wgsl", &mistyped);
    user.expect_error("--> add.wgsl:7:20");
    let declarations = std::fs::read_to_string(user.0.join("add_declarations.wgsl")).unwrap();
    assert!(
        ["value: f32", "amount: f32", "fn twice("].iter().all(|it| declarations.contains(it)),
        "{declarations}"
    );
    user.write("add.wgsl", KERNEL);

    user.write("shared.wgsl", SHARED.replace("* x", "* y"));
    user.expect_error("--> shared.wgsl:2:18");
    user.write("shared.wgsl", b"\xff\xfef\0n\0");
    user.expect_error("name a UTF-8 file");
}
