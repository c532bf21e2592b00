//! `gigabind::files`, as a Rust program uses it.

use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, FileProblem, Format, Header};
use gigabind::{Error, Gpu, GpuBindings};

use crate::support::{Folder, bytes, npy, tensor};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value += index(); }")]
struct Count<'a> {
    value: &'a mut [u32],
}

#[test]
fn a_device_that_is_lost_midway_leaves_the_file_as_it_was() {
    let input = bytes(&vec![7_u32; 20_000_000]);
    let folder = Folder::with(&[("data", &input)]);
    let add = |lost_at: u64| {
        let (gpu, file) = (
            Gpu::builder().pipeline_cache(None).build()?,
            ArrayFile::open_raw(folder.path("data"), DType::U32)?,
        );
        let mut writer = ArrayWriter::create(folder.path("data"), file.header().clone())?;
        let outcome = writer.map(&file.arrays()[0], |first, value| {
            if first >= lost_at {
                gpu.device().destroy();
            }
            gpu.job(Count { value }).numbered_from(first).run().map(drop)
        });
        // Even a program that overlooks the failure cannot finish the file.
        assert_eq!(writer.finish().is_ok(), outcome.is_ok());
        outcome
    };
    assert!(matches!(add(1), Err(Error::DeviceLost { .. })));
    assert!(folder.read("data") == input && folder.names() == ["data"]);
    add(u64::MAX).unwrap();
    assert!(folder.read("data") == bytes(&(7..20_000_007_u32).collect::<Vec<_>>()));
}

#[test]
fn a_new_file_takes_its_arrays_in_order_and_in_pieces() {
    let folder = Folder::with(&[]);
    let arrays = vec![ArrayInfo::new("a", DType::F32, &[3]), ArrayInfo::new("b", DType::I8, &[])];
    let mut writer =
        ArrayWriter::create(folder.path("out"), Header::new(Format::Safetensors, arrays)).unwrap();
    writer.write(&[1.0_f32]).unwrap();
    assert!(
        writer
            .write(&[2_i32])
            .unwrap_err()
            .to_string()
            .ends_with("the array \"a\" holds f32, and not i32")
    );
    assert!(writer.write(&[2.0_f32; 3]).is_err());
    writer.write(&[2.0_f32, 3.0]).unwrap();
    assert_eq!(writer.pending().unwrap().name, "b");
    writer.write(&[-4_i8]).unwrap();
    assert!(matches!(
        writer.write(&[0_u8]),
        Err(Error::File { problem: FileProblem::Complete, .. })
    ));
    assert!(!folder.path("out").exists());
    writer.finish().unwrap();
    let file = folder.read("out");
    assert_eq!(
        (tensor::<f32>(&file, "a"), tensor::<i8>(&file, "b")),
        (vec![1.0, 2.0, 3.0], vec![-4])
    );
}

#[test]
fn reads_are_in_the_hosts_byte_order_and_within_the_array() {
    let folder = Folder::with(&[("in", &npy(">u2", "3,", &[0, 1, 0, 2, 1, 3]))]);
    let file = ArrayFile::open(folder.path("in")).unwrap();
    let (array, mut two) = (&file.arrays()[0], [0_u16; 2]);
    array.read(1, &mut two).unwrap();
    assert_eq!(two, [2, 259]);
    assert!(array.read(2, &mut two).is_err() && array.read(u64::MAX, &mut two).is_err());
    assert!(array.to_vec::<i16>().is_err());
    std::fs::write(folder.path("in"), b"").unwrap();
    assert!(matches!(
        array.to_vec::<u16>(),
        Err(Error::File { problem: FileProblem::Truncated { .. }, .. })
    ));
}
