//! Whatever stops a job, the input and any earlier output stay whole, and nothing is left behind.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};
use std::process::Command;

use crate::support::{Folder, bytes};

#[test]
fn a_write_that_fails_midway_is_reported() {
    let input = vec![1; 40 << 20];
    let folder = Folder::with(&[("in", &input)]);
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 40000; exec \"$0\" map 'x += 1u;' in --raw u32 -o in"]);
    let output =
        limited.arg(env!("CARGO_BIN_EXE_gigabind")).current_dir(folder.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stderr).unwrap().contains("in: File too large"));
    assert!(folder.read("in") == input && folder.names() == ["in"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_in_the_middle_of_a_job_changes_nothing() {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    const SLOW: &str =
        "map 'for (var i = 0u; i < 60000u; i++) { x = x * 3u + i; }' in --raw u32 -o out";
    let input = vec![1; 64 << 20];
    for (name, number) in [("INT", 2), ("TERM", 15), ("KILL", 9)] {
        let folder = Folder::with(&[("in", &input), ("out", b"earlier")]);
        let mut child = folder.command(SLOW).stderr(Stdio::null()).spawn().unwrap();
        // Its threads for the file start once the temporary one is open.
        let is_streaming = |id: u32| {
            let threads = fs::read_dir(format!("/proc/{id}/task")).unwrap().flatten();
            threads
                .flat_map(|it| fs::read_to_string(it.path().join("comm")))
                .any(|it| it == "gigabind-file\n")
        };
        while !is_streaming(child.id()) {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(std::time::Duration::from_millis(5));
        }
        assert!(
            Command::new("sh")
                .args(["-c", &format!("kill -{name} {}", child.id())])
                .status()
                .unwrap()
                .success()
        );
        assert_eq!(child.wait().unwrap().signal(), Some(number));
        assert!(folder.read("in") == input && folder.read("out") == b"earlier");
        // After a kill, it is up to the file system whether the temporary file had a name.
        assert!(name == "KILL" || folder.names() == ["in", "out"]);
    }
}

#[test]
fn a_report_to_a_closed_pipe_is_quiet() {
    let folder = Folder::with(&[("in", &vec![0; 40 << 20])]);
    for line in ["stats in --raw u64", "info --json --device cpu"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output =
            folder.command(line).env_remove("XDG_RUNTIME_DIR").stdout(writer).output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("pipe"),
            "{line}"
        );
    }
}

#[test]
fn links_permissions_and_pipes_are_kept() {
    let folder = Folder::with(&[("in", &bytes(&[1_u32])), ("out", b"earlier")]);
    let run = |output: &str| folder.run(&format!("map 'x += 1u;' in --raw u32 -o {output}"));
    let set_mode =
        |mode| fs::set_permissions(folder.path("out"), Permissions::from_mode(mode)).unwrap();
    set_mode(0o400);
    folder.refuses("map 'x += 1u;' in --raw u32 -o out", "out: it is read-only");
    set_mode(0o600);
    symlink("out", folder.path("link")).unwrap();
    run("link");
    assert!(folder.path("link").is_symlink() && folder.read("out") == bytes(&[2_u32]));
    assert_eq!(folder.path("out").metadata().unwrap().permissions().mode() & 0o777, 0o600);

    let pipe = folder.path("pipe");
    assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let mut received = Vec::new();
    std::thread::scope(|scope| {
        scope.spawn(|| fs::File::open(&pipe).unwrap().read_to_end(&mut received).unwrap());
        run("pipe");
    });
    assert!(received == bytes(&[2_u32]) && pipe.metadata().unwrap().file_type().is_fifo());
}

#[test]
fn the_file_behind_standard_output_is_not_replaced() {
    let folder = Folder::with(&[("in", &[1]), ("log", b"earlier")]);
    let log = fs::OpenOptions::new().append(true).open(folder.path("log")).unwrap();
    assert!(
        folder
            .command("map 'x += 32u;' in --raw u8 -o /dev/stdout")
            .stdout(log)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(folder.read("log"), b"earlier!");
}
