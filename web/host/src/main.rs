//! Serves the example, or has Chromium run the checks. `cargo xtask` builds the pages and calls this.

mod chromium;
mod site;

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use chromium::Chromium;
use site::Site;

const USAGE: &str = "usage: serve WASM_FOLDER PORT | test WASM_FOLDER SHADER_FOLDER";

/// The longest that the checks may go without a word.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", built, port] => serve(built.as_ref(), port.parse().context("the port")?),
        ["test", built, shaders] => test(built.as_ref(), shaders.as_ref()),
        _ => bail!("{USAGE}"),
    }
}

fn serve(built: &Path, port: u16) -> Result<()> {
    let mut site = Site::listen(port)?;
    site.add_page("example", "/", built)?;
    println!("Open {}/ in a browser. Ctrl-C ends this.", site.origin());
    loop {
        site.next_post(LONGEST_SILENCE)?;
    }
}

fn test(built: &Path, shaders: &Path) -> Result<()> {
    let mut site = Site::listen(0)?;
    site.add_page("example", "/", built)?;
    site.add_page("checks", "/checks/", built)?;
    site.add("/checks/driver.js", std::fs::read(site::package("checks").join("driver.js"))?);
    let files = shaders.read_dir()?.map(|file| Ok(file?.path())).collect::<Result<Vec<_>>>()?;
    let is_wgsl = |path: &&std::path::PathBuf| path.extension().is_some_and(|it| it == "wgsl");
    let shaders = files.iter().filter(is_wgsl).map(std::fs::read);
    site.add("/shaders", shaders.collect::<Result<Vec<_>, _>>()?.join(&0));

    let mut chromium = Chromium::open(&format!("{}/checks/", site.origin()))?;
    let mut silence = Duration::ZERO;
    while silence < LONGEST_SILENCE {
        const GLANCE: Duration = Duration::from_secs(1);
        let Some((path, body)) = site.next_post(GLANCE)? else {
            chromium.check_alive()?;
            silence += GLANCE;
            continue;
        };
        match &*path {
            "/passed" => return Ok(()),
            "/failed" => bail!("{body}"),
            _ => println!("{body}"),
        }
        silence = Duration::ZERO;
    }
    bail!("the page said nothing for {LONGEST_SILENCE:?}\n{}", chromium.log())
}
