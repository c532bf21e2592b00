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
        files.iter().for_each(|(name, bytes)| folder.write(name, bytes));
        folder
    }

    pub(crate) fn write(&self, name: &str, bytes: &[u8]) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), bytes).unwrap();
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.names_in("")
    }

    pub(crate) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().unwrap();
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

    #[track_caller]
    pub(crate) fn json(&self, line: &str) -> serde_json::Value {
        serde_json::from_slice(&self.run(&format!("{line} --json"))).unwrap()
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

/// What follows the header of a `.npy` file.
pub(crate) fn npy_values<T: Pod>(file: &[u8]) -> Vec<T> {
    values(&file[10 + usize::from(u16::from_le_bytes([file[8], file[9]]))..])
}

pub(crate) fn zip(members: &[(&str, &[u8])], method: zip::CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive
            .start_file(name, zip::write::SimpleFileOptions::default().compression_method(method))
            .unwrap();
        std::io::Write::write_all(&mut archive, bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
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
