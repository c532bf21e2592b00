//! Any bytes, as the index of a folder with two shards. A checkpoint that opens must keep its tensors when it is written.

#![no_main]

mod files;

use std::path::PathBuf;
use std::sync::LazyLock;

use files::{FOLDER, open};
use gigabind::files::{ArrayInfo, ArrayWriter, DType, Format, Header};

/// The shards are `a` and `d/b`. The tensor `outside` lies in a file that no index may reach.
static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let model = FOLDER.path().join("model");
    std::fs::create_dir_all(model.join("d")).unwrap();
    for (path, name) in [("a", "x"), ("d/b", "y"), ("../c", "outside")] {
        let header = Header::new(Format::Safetensors, vec![ArrayInfo::new(name, DType::U8, &[1])]);
        let mut writer = ArrayWriter::create(model.join(path), header).unwrap();
        writer.write(&name.as_bytes()[..1]).and_then(|()| writer.finish()).unwrap();
    }
    model
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(MODEL.join("model.safetensors.index.json"), bytes).unwrap();
    let Some((file, expected)) = open(&MODEL) else { return };
    assert!(file.array("outside").is_none());
    let to = FOLDER.path().join("to");
    // The second time, it replaces the first.
    for _ in 0..2 {
        let header = file.header().clone().with_dtypes(|_| DType::I8).with_dtypes(|_| DType::U8);
        let mut writer = ArrayWriter::create(&to, header).unwrap();
        file.arrays().iter().for_each(|array| writer.copy(array).unwrap());
        writer.finish().unwrap();
        assert_eq!(open(&to).unwrap().1, expected);
    }
    std::fs::remove_dir_all(to).unwrap();
});
