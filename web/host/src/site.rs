//! A few files in memory, served on the loopback address, where browsers allow WebGPU.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow};
use tiny_http::{Header, Method, Response, Server};
use wasm_bindgen_cli_support::Bindgen;

pub(crate) struct Site {
    server: Server,
    files: HashMap<String, Vec<u8>>,
}

impl Site {
    /// Port 0 is any that is free.
    pub(crate) fn listen(port: u16) -> Result<Self> {
        let server = Server::http(("127.0.0.1", port))
            .map_err(|error| anyhow!("cannot listen on port {port}: {error}"))?;
        Ok(Self { server, files: HashMap::new() })
    }

    pub(crate) fn origin(&self) -> String {
        format!("http://{}", self.server.server_addr())
    }

    pub(crate) fn add(&mut self, path: &str, contents: Vec<u8>) {
        self.files.insert(path.to_owned(), contents);
    }

    /// Serves the `index.html` of the package `name` at `path`, and beside it its module from `built`.
    pub(crate) fn add_page(&mut self, name: &str, path: &str, built: &Path) -> Result<()> {
        self.add(path, fs::read(package(name).join("index.html"))?);
        let folder = tempfile::tempdir()?;
        Bindgen::new()
            .input_path(built.join(format!("gigabind_web_{name}.wasm")))
            .out_name(name)
            .omit_default_module_path(false)
            .web(true)?
            .generate(folder.path())?;
        for file in [format!("{name}.js"), format!("{name}_bg.wasm")] {
            self.add(&format!("{path}{file}"), fs::read(folder.path().join(&file))?);
        }
        Ok(())
    }

    /// Serves files until a page posts something, and gives its path and its text; or until nothing has
    /// been asked for `limit`.
    pub(crate) fn next_post(&self, limit: Duration) -> Result<Option<(String, String)>> {
        while let Some(mut request) = self.server.recv_timeout(limit)? {
            let path = request.url().split('?').next().unwrap_or_default().to_owned();
            if *request.method() == Method::Post {
                let mut body = Vec::new();
                request.as_reader().read_to_end(&mut body)?;
                let _ = request.respond(Response::empty(204));
                return Ok(Some((path, String::from_utf8_lossy(&body).into_owned())));
            }
            let response = match self.files.get(&path) {
                Some(file) => Response::from_data(&file[..]).with_header(content_type(&path)),
                None => Response::from_string("There is no such file.").with_status_code(404),
            };
            // The page may have been closed.
            let _ = request.respond(response);
        }
        Ok(None)
    }
}

pub(crate) fn package(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(name)
}

fn content_type(path: &str) -> Header {
    let kind = match path.rsplit_once('.') {
        Some((_, "js")) => "text/javascript",
        Some((_, "wasm")) => "application/wasm",
        _ => "text/html; charset=utf-8",
    };
    Header::from_bytes("Content-Type", kind).expect("both are ASCII")
}
