//! Headless Chromium, with WebGPU in software if there is no GPU.

use std::fs::{self, File};
use std::process::{Child, Command};

use anyhow::{Context, Result, bail};
use tempfile::TempDir;

/// Names the browser, where that is not `chromium` on the path.
const PROGRAM_VARIABLE: &str = "CHROMIUM";

const FLAGS: &str = "--headless --enable-unsafe-webgpu --no-first-run --disable-quic --disable-sync \
                     --disable-background-networking --disable-component-update \
                     --disable-dev-shm-usage --disable-gpu-watchdog";

pub(crate) struct Chromium {
    process: Child,
    profile: TempDir,
}

impl Chromium {
    pub(crate) fn open(url: &str) -> Result<Self> {
        let program = std::env::var_os(PROGRAM_VARIABLE).unwrap_or_else(|| "chromium".into());
        let profile = tempfile::tempdir()?;
        let log = File::create(profile.path().join("log"))?;
        // It will not start as root with its sandbox.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|it| it.stdout == b"0\n");
        let process = Command::new(&program)
            .args(FLAGS.split_whitespace())
            .args(is_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .arg(url)
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()
            .with_context(|| {
                format!("cannot start {program:?}; {PROGRAM_VARIABLE} names another")
            })?;
        Ok(Self { process, profile })
    }

    pub(crate) fn check_alive(&mut self) -> Result<()> {
        match self.process.try_wait()? {
            Some(status) => bail!("Chromium ended with {status}\n{}", self.log()),
            None => Ok(()),
        }
    }

    pub(crate) fn log(&self) -> String {
        fs::read_to_string(self.profile.path().join("log")).unwrap_or_default()
    }
}

impl Drop for Chromium {
    fn drop(&mut self) {
        // Its other processes end when they find it gone.
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
