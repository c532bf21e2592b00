//! Any bytes, as a file. One that opens must copy exactly, and keep its elements in any other format.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use gigabind::files::{Array, ArrayFile, ArrayWriter, Format, Header};

static FOLDER: LazyLock<tempfile::TempDir> = LazyLock::new(|| tempfile::tempdir().unwrap());

fn copy(file: &ArrayFile, header: Header, to: &Path) -> gigabind::Result<()> {
    // A stream is not synced, which would take most of the time.
    let mut writer = ArrayWriter::to_stream("copy", std::fs::File::create(to).unwrap(), header)?;
    file.arrays().iter().for_each(|array| writer.copy(array).unwrap());
    writer.finish()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [from, to] = ["from", "to"].map(|name| FOLDER.path().join(name));
    std::fs::write(&from, bytes).unwrap();
    let file = match ArrayFile::open(&from) {
        Ok(file) => file,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    copy(&file, file.header().clone(), &to).unwrap();
    assert_eq!(std::fs::read(&to).unwrap(), bytes);
    let contents = |file: &ArrayFile| {
        let content = |it: &Array| (it.info().shape.clone(), it.to_vec::<u8>().unwrap());
        let mut contents = Vec::from_iter(file.arrays().iter().map(content));
        contents.sort();
        contents
    };
    let other =
        if file.header().format() == Format::Npy { Format::Safetensors } else { Format::Npy };
    for format in [other, file.header().format()] {
        if copy(&file, file.header().clone().with_format(other).with_format(format), &to).is_ok() {
            assert_eq!(contents(&ArrayFile::open(&to).unwrap()), contents(&file));
        }
    }
});
