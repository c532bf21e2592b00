//! `gigabind::files`, as a Rust program uses it.

use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, FileProblem, Format, Header};
use gigabind::{Error, Gpu, GpuBindings};

use crate::support::{Folder, bytes, npy, npy_of, tensor};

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

#[test]
fn big_endian_structs_are_swapped_whole_however_many_are_written_at_once() {
    #[derive(Clone, Copy, gigabind::GpuType)]
    #[repr(C)]
    struct Record {
        a: u32,
        b: [u16; 2],
        c: u32,
    }
    let swapped =
        |it: u32| [it.to_be_bytes(), (it << 16 | 7).to_be_bytes(), (!it).to_be_bytes()].concat();
    let members = "[('a', '>u4'), ('b', '>u2', (2,)), ('c', '>u4')]";
    let dict = format!("{{'descr': {members}, 'fortran_order': False, 'shape': (100000,)}}");
    let file = npy_of(&dict, &Vec::from_iter((0..100_000).flat_map(swapped)));
    let folder = Folder::with(&[("in.npy", &file)]);
    let header = ArrayFile::open(folder.path("in.npy")).unwrap().header().clone();
    let mut writer = ArrayWriter::create(folder.path("out.npy"), header).unwrap();
    let records = (0..100_000).map(|it| Record { a: it, b: [it as u16, 7], c: !it });
    writer.write(&Vec::from_iter(records)).unwrap();
    writer.finish().unwrap();
    assert!(folder.read("out.npy") == file);
}

#[test]
fn an_array_in_fortran_order_is_a_slice_only_when_converted_or_asked_for_as_stored() {
    let dict = "{'descr': '<u4', 'fortran_order': True, 'shape': (2, 3)}";
    let folder = Folder::with(&[("in.npy", &npy_of(dict, &bytes(&[0_u32, 3, 1, 4, 2, 5])))]);
    let file = ArrayFile::open(folder.path("in.npy")).unwrap();
    let array = &file.arrays()[0];
    assert!(array.as_slice::<u32>().unwrap_err().to_string().contains("Fortran order"));
    let converted = array.in_c_order(folder.path("")).unwrap();
    assert_eq!(converted.as_slice::<u32>().unwrap().to_vec().unwrap(), [0, 1, 2, 3, 4, 5]);

    let mut writer = ArrayWriter::create(folder.path("out.npy"), file.header().clone()).unwrap();
    assert!(writer.as_slice_mut::<u32>().unwrap_err().to_string().contains("Fortran order"));
    let (from, to) =
        (array.as_stored_slice::<u32>().unwrap(), writer.as_stored_slice_mut().unwrap());
    Gpu::builder().pipeline_cache(None).build().unwrap().copy(from, to).unwrap();
    writer.finish().unwrap();
    assert_eq!(folder.read("out.npy"), folder.read("in.npy"));
}
