//! Files that are cut short, lie, or hold something else.

use gigabind::files::{ArrayFile, DType};

use crate::support::{Folder, npy, npy_of, safetensors, safetensors_of};

#[test]
fn each_fault_is_named_and_the_earlier_output_stays() {
    let tensor = |shape, offsets| {
        format!(r#"{{"w\u001b[2J":{{"dtype":"F32","shape":{shape},"data_offsets":{offsets}}}}}"#)
    };
    let good = tensor("[2]", "[0,8]");
    let cases = [
        (npy("<f4", "3,", &[0; 11]), "it is truncated"),
        (npy("<f4", "2,", &[0; 9]), "its header is wrong"),
        (npy("<f4", "4294967296, 4294967296, 9", &[]), "it is truncated"),
        (npy("<f4", "-1,", &[]), "expected a length at `-1"),
        (npy("<U2", "1,", &[0; 8]), "the dtype '<U2' (text) is not supported"),
        (npy("|O", "1,", &[0; 8]), "Python objects"),
        (npy("\x1b[2J", "1,", &[0; 8]), "is not supported"),
        (
            npy_of("{'descr': [('a',)], 'fortran_order': False, 'shape': ()}", &[0; 4]),
            "expected a member's name",
        ),
        (npy_of("{'descr': '<f4', 'shape': ()}", &[0; 4]), "it needs 'descr', 'fortran_order'"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{".to_vec(), "it is truncated"),
        (b"\x93NUMPY\x04\x00\0\0\0\0".to_vec(), "version 4"),
        (safetensors_of(&good, &[0; 7]), "it is truncated"),
        (safetensors_of(&good, &[0; 9]), "its header is wrong"),
        (safetensors_of(&tensor("[3]", "[0,8]"), &[0; 8]), "safetensors header is invalid"),
        (safetensors_of(&tensor("[2]", "[4,12]"), &[0; 12]), "invalid offset for tensor"),
        (safetensors_of(&tensor("[4294967296,4294967296]", "[0,8]"), &[0; 8]), "overflow"),
        (safetensors_of(&good.replace("F32", "F31"), &[0; 8]), "F31"),
        ([&u64::MAX.to_le_bytes(), good.as_bytes()].concat(), "it is truncated"),
        (b"PK\x03\x04....".to_vec(), "a zip archive"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "a Git LFS pointer"),
        (vec![0; 7], "7 bytes are not a whole number of elements of 4 bytes"),
    ];
    for (file, cause) in cases {
        let folder = Folder::with(&[("in.bin", &file), ("out", b"earlier")]);
        // A damaged file must not pass for a raw one.
        folder.refuses("map 'x += 1.0;' in.bin --dtype f32 -o out", cause);
        folder.refuses("stats in.bin --dtype f32", cause);
        assert_eq!(folder.read("out"), b"earlier");
    }
}

#[test]
fn what_cannot_be_mapped_says_what_to_do() {
    let small = safetensors(&[("w", "F8_E8M0", 2, vec![1, 2]), ("v", "F32", 0, Vec::new())]);
    let folder = Folder::with(&[("raw", &[0; 8]), ("cut.NPY", b"\x93NUM"), ("small", &small)]);
    folder.refuses("map 'x += 1.0;' raw -o out", "give their type with --raw");
    folder.refuses("map 'x += 1.0;' cut.NPY --dtype f32 -o out", "it has no npy header");
    folder.refuses(
        "map 'x += 1.0;' small -o out",
        "f8_e8m0, which is not supported; leave it out with --tensor",
    );
    assert_eq!(folder.run("map 'x += 1.0;' small --tensor v -o -"), small);
    folder.refuses("map 'x += 1.0;' absent -o out", "absent: ");
    folder.refuses("map 'x += 1.0;' . -o out", "not a regular file");
    folder.refuses("map 'x += 1.0;' raw --raw f32 -o absent/out", "absent/out: ");
    folder.refuses("map 'x += 1.0;' raw --dtype f24 -o out", "the dtypes are u8, ");
    folder.refuses("map 'x += 1.0;' -o out", "no input was given");
}

#[test]
fn no_cut_and_no_changed_byte_causes_a_panic() {
    let tensors = safetensors(&[("a", "F16", 1, vec![1, 2]), ("b", "U8", 2, vec![3, 4])]);
    let folder = Folder::with(&[]);
    let open = |bytes: &[u8]| {
        std::fs::write(folder.path("in"), bytes).unwrap();
        ArrayFile::open(folder.path("in"))
    };
    for file in [npy(">u2", "1L, 2L", &[1, 2, 3, 4]), tensors] {
        assert_ne!(open(&file).unwrap().arrays()[0].info().dtype, DType::F32);
        for at in 0..file.len() {
            assert!(open(&file[..at]).is_err());
            for byte in [0, b'9', b',', b'"', 0xff] {
                let changed = [&file[..at], &[byte], &file[at + 1..]].concat();
                for array in open(&changed).iter().flat_map(ArrayFile::arrays) {
                    assert_eq!(array.to_vec::<u8>().unwrap().len() as u64, array.info().bytes());
                }
            }
        }
    }
}

#[test]
fn among_several_inputs_a_name_and_an_option_must_agree_on_the_type() {
    let one = 1_f32.to_ne_bytes();
    let folder = Folder::with(&[("one.f32", &one), ("one.bin", &one)]);
    for command in ["map 'x = a + b;' a=one.bin b=one.f32 -o out.npy", "diff one.bin one.f32"] {
        folder.refuses(&format!("{command} --raw i32"), "its name says f32, and --raw says i32");
        folder.run(&format!("{command} --raw f32"));
    }
    // With one input, the option can only be meant for that.
    assert_eq!(folder.run("map 'x >>= 4u;' one.f32 --raw u8 -o -"), one.map(|it| it >> 4));
}
