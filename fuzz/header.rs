//! Any bytes, as a file. One that opens must copy exactly, and keep its elements in any other format.

#![no_main]

mod files;

use std::path::Path;

use files::{FOLDER, contents, open};
use gigabind::files::{ArrayFile, ArrayWriter, Format, Header};

fn copy(file: &ArrayFile, header: Header, to: &Path) -> gigabind::Result<()> {
    // A stream is not synced, which would take most of the time.
    let mut writer = ArrayWriter::to_stream("copy", std::fs::File::create(to).unwrap(), header)?;
    while let Some(name) = writer.pending().map(|it| it.name.clone()) {
        writer.copy(file.array(&name).unwrap()).unwrap();
    }
    writer.finish()
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [from, to] = ["from", "to"].map(|name| FOLDER.path().join(name));
    std::fs::write(&from, bytes).unwrap();
    let Some((file, expected)) = open(&from) else { return };
    if file.header().format() != Format::Npz {
        copy(&file, file.header().clone(), &to).unwrap();
        assert_eq!(std::fs::read(&to).unwrap(), bytes);
    }
    for format in [Format::Npy, Format::Npz, Format::Safetensors] {
        let header =
            file.header().clone().in_c_order().with_format(Format::Raw).with_format(format);
        if copy(&file, header, &to).is_ok() {
            assert_eq!(contents(&ArrayFile::open(&to).unwrap()).unwrap(), expected);
        }
    }
});
