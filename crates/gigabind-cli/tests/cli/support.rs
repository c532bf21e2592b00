//! A folder to run the command in, and files that are made without gigabind.

use std::path::PathBuf;
use std::process::{Command, Output};

use gigabind::bytemuck::{Pod, cast_slice, pod_collect_to_vec};
use safetensors::SafeTensors;
use tempfile::TempDir;

pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        files.iter().for_each(|(name, bytes)| std::fs::write(folder.path(name), bytes).unwrap());
        folder
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<_> =
            entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `line` is split at spaces, apart from what stands between single quotes.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gigabind"));
        for (number, part) in line.split('\'').enumerate() {
            command.args(if number % 2 == 1 {
                vec![part]
            } else {
                part.split_whitespace().collect()
            });
        }
        command.current_dir(self.0.path()).env("GIGABIND_CACHE_DIR", "");
        command
    }

    /// What a run that must succeed prints.
    #[track_caller]
    pub(crate) fn run(&self, line: &str) -> Vec<u8> {
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        assert!(status.success(), "{line}: {}", String::from_utf8_lossy(&stderr));
        stdout
    }

    #[track_caller]
    pub(crate) fn text(&self, line: &str) -> String {
        String::from_utf8(self.run(line)).unwrap()
    }

    /// Checks that a run fails, names its `cause`, and makes no file.
    #[track_caller]
    pub(crate) fn refuses(&self, line: &str, cause: &str) {
        let before = self.names();
        let Output { status, stdout, stderr } = self.command(line).output().unwrap();
        let message = String::from_utf8(stderr).unwrap();
        assert!(
            matches!(status.code(), Some(1 | 2)) && message.contains(cause),
            "{line}: {status}: {message}"
        );
        assert!(stdout.is_empty() && !message.contains('\x1b'));
        assert_eq!(self.names(), before);
    }
}

pub(crate) fn bytes<T: Pod>(values: &[T]) -> Vec<u8> {
    cast_slice(values).to_vec()
}

pub(crate) fn values<T: Pod>(bytes: &[u8]) -> Vec<T> {
    pod_collect_to_vec(bytes)
}

pub(crate) fn npy_of(dict: &str, data: &[u8]) -> Vec<u8> {
    [b"\x93NUMPY\x01\x00", &(dict.len() as u16).to_le_bytes()[..], dict.as_bytes(), data].concat()
}

pub(crate) fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_of(&format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}\n"), data)
}

pub(crate) fn safetensors_of(json: &str, data: &[u8]) -> Vec<u8> {
    [&(json.len() as u64).to_le_bytes(), json.as_bytes(), data].concat()
}

pub(crate) const METADATA: &str = r#""__metadata__":{"z": "last", "a":"\u00e9"}"#;

/// Tensors of one axis, each with its name, dtype, length and bytes. Nothing is aligned.
pub(crate) fn safetensors(tensors: &[(&str, &str, usize, Vec<u8>)]) -> Vec<u8> {
    let (mut json, mut data) = (format!("{{{METADATA}"), Vec::new());
    for (name, dtype, len, bytes) in tensors {
        let offsets = [data.len(), data.len() + bytes.len()];
        json += &format!(
            r#","{name}":{{"dtype":"{dtype}","shape":[{len}],"data_offsets":{offsets:?}}}"#
        );
        data.extend(bytes);
    }
    json += if json.len() % 2 == 0 { "}" } else { "} " };
    safetensors_of(&json, &data)
}

/// A tensor, as the safetensors crate reads it.
pub(crate) fn tensor<T: Pod>(file: &[u8], name: &str) -> Vec<T> {
    values(SafeTensors::deserialize(file).unwrap().tensor(name).unwrap().data())
}
