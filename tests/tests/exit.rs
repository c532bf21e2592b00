//! The process exits cleanly, whatever its other threads are doing in the driver.
//!
//! This starts itself many times, and each child ends at another moment of a device's first jobs.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gigabind::Gpu;
use gigabind_kernels as kernels;

/// `GIGABIND_TEST_CASES` asks for more.
const USUAL_RUNS: u32 = 12;

/// What the other threads do, and how `main` ends.
const SCENES: [&str; 4] = ["spawn, return", "threads, return", "threads, exit", "opening, return"];

fn open() -> Gpu {
    Gpu::builder().pipeline_cache(None).build().unwrap()
}

fn sort(gpu: &Gpu, len: u32) {
    let mut keys = gpu.upload(&Vec::from_iter((0..len).rev())).unwrap();
    kernels::sort(gpu, &mut keys).unwrap();
    assert!(keys.to_vec().unwrap().into_iter().eq(0..len));
}

fn child(scene: &str, delay: Duration) {
    match scene.split_once(',').unwrap().0 {
        "spawn" => drop(open().spawn((), |gpu, ()| sort(gpu, 100_000))),
        "threads" => {
            let gpu = open();
            for thread in 1..=4 {
                let gpu = gpu.clone();
                std::thread::spawn(move || {
                    (0..100_000).for_each(|turn| sort(&gpu, 1000 * thread + turn))
                });
            }
        }
        _ => drop(std::thread::spawn(|| (1000..100_000).for_each(|len| sort(&open(), len)))),
    }
    std::thread::sleep(delay);
    if scene.ends_with("exit") {
        std::process::exit(0);
    }
}

fn main() {
    let arguments = Vec::from_iter(std::env::args().skip(1));
    if let [mode, scene, micros] = &arguments[..]
        && mode == "child"
    {
        return child(scene, Duration::from_micros(micros.parse().unwrap()));
    }
    // Drivers have caches of their own, which would leave nothing to compile.
    let command = |scene: &str, delay: Duration| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["child", scene, &delay.as_micros().to_string()]).stdin(Stdio::null());
        command.env("MESA_SHADER_CACHE_DISABLE", "true").env("__GL_SHADER_DISK_CACHE", "0");
        command
    };
    let runs = std::env::var("GIGABIND_TEST_CASES").map_or(USUAL_RUNS, |it| it.parse().unwrap());
    for run in 0..runs {
        // From 5 ms to a second, in equal ratios.
        let delay =
            Duration::from_millis(5).mul_f64(200_f64.powf(f64::from(run) / f64::from(runs)));
        let (scene, started) = (SCENES[run as usize % SCENES.len()], Instant::now());
        let mut child = command(scene, delay).stderr(Stdio::piped()).spawn().unwrap();
        while child.try_wait().unwrap().is_none() {
            if started.elapsed() > Duration::from_secs(120) {
                child.kill().unwrap();
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        let output = child.wait_with_output().unwrap();
        let (status, errors) = (output.status, String::from_utf8_lossy(&output.stderr));
        assert!(
            status.success() && !errors.contains("panicked"),
            "{scene} after {delay:?}: {status}\n{errors}"
        );
    }
    println!("{runs} processes exited cleanly");
}
