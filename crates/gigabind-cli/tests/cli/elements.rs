//! Arrays of bools, complex numbers, dates, structs and 8-bit floats, and those in Fortran order.

use gigabind::GpuType;
use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};
use serde_json::json;

use crate::support::{Folder, bytes, npy, npy_of, npy_values, safetensors, tensor};

fn structs(members: &str, len: usize, data: &[u8]) -> Vec<u8> {
    npy_of(&format!("{{'descr': [{members}], 'fortran_order': False, 'shape': ({len},)}}"), data)
}

fn fortran(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    npy_of(&format!("{{'descr': '{descr}', 'fortran_order': True, 'shape': ({shape})}}"), data)
}

#[test]
fn bools_are_masks_and_results() {
    let values = npy("<f4", "3,", &bytes(&[0.25_f32, 2.0, -3.0]));
    let folder = Folder::with(&[("m.npy", &npy("|b1", "3,", &[1, 0, 1])), ("v.npy", &values)]);
    assert_eq!(
        npy_values::<f32>(&folder.run("map 'if !keep { x = 0.0; }' v.npy keep=m.npy -o -")),
        [0.25, 0.0, -3.0]
    );
    assert_eq!(npy_values::<u8>(&folder.run("map 'x = !x;' m.npy -o -")), [0, 1, 0]);
    assert_eq!(
        npy_values::<u8>(&folder.run("map 'x = x_at(1);' m.npy --halo 1 --edge zero -o -")),
        [0, 1, 0]
    );
    assert_eq!(
        npy_values::<u8>(&folder.run("map 'x = x_in > 0.5;' v.npy --dtype bool -o -")),
        [0, 1, 0]
    );
    assert_eq!(
        npy_values::<f32>(&folder.run("map 'x *= 0.5;' m.npy --dtype f32 -o -")),
        [0.5, 0.0, 0.5]
    );
    assert_eq!(folder.json("stats m.npy")["arrays"][0]["mean"], 2.0 / 3.0);
}

#[test]
fn complex_numbers_are_vectors() {
    let swapped = Vec::from_iter([3.0_f64, 4.0, -5.0, 12.0].into_iter().flat_map(f64::to_be_bytes));
    let folder = Folder::with(&[
        ("z.npy", &npy(">c16", "2,", &swapped)),
        ("r.npy", &npy("|u1", "1,", &[9])),
    ]);
    folder.run("map 'x = x.yx;' z.npy --dtype complex64 -o z.safetensors");
    assert_eq!(tensor::<f32>(&folder.read("z.safetensors"), "data"), [4.0, 3.0, 12.0, -5.0]);
    folder.run("map 'x = length(x_in);' z.npy --dtype f64 -o n.bin");
    assert_eq!(folder.read("n.bin"), bytes(&[5.0_f64, 13.0]));
    assert_eq!(npy_values::<f32>(&folder.run("map '' r.npy --dtype c64 -o -")), [9.0, 0.0]);
    folder.refuses("map 'x *= 2.0;' z.npy --dtype f32 -o out.npy", "assign it from `x_in`");
    let arrays = &folder.json("stats z.npy")["arrays"];
    assert_eq!(
        [&arrays[0]["name"], &arrays[0]["min"], &arrays[1]["mean"]],
        [&json!("data.re"), &json!(-5.0), &json!(8.0)]
    );
}

#[test]
fn dates_are_integers_that_keep_their_unit() {
    let times = [1_700_000_000_000_000_001_i64, i64::MIN];
    let folder = Folder::with(&[("t.npy", &npy("<M8[25ns]", "2,", &bytes(&times)))]);
    folder.run("map 'if x > 0 { x += 2; }' t.npy -o out.npz");
    let stats = &folder.json("stats out.npz")["arrays"][0];
    assert_eq!(
        [&stats["dtype"], &stats["max"], &stats["nan"]],
        [&json!("datetime64[25ns]"), &json!(times[0] + 2), &json!(1)]
    );
    folder.write("d.npy", &npy("<m8[h]", "2,", &[0; 16]));
    folder
        .refuses("map 'x += d;' t.npy d=d.npy -o out.npy", "counts time in [25ns] and `d` in [h]");
    folder.refuses("map '' t.npy -o t.safetensors", "cannot hold the dtype datetime64[25ns]");
    assert_eq!(npy_values::<i64>(&folder.run("map '' t.npy --dtype i64 -o -")), times);
}

#[test]
fn structs_may_be_packed_padded_nested_and_oddly_named() {
    let members = r"('ok', '|b1'), (('a title', 'my \xe9'), '>f4'), ('', '|V2'), ('type', [('v', '<i2', (2,))])";
    let record = |ok: u8, float: f32, v: [i16; 2]| {
        [&[ok][..], &float.to_be_bytes(), &[7, 7], &bytes(&v)].concat()
    };
    let folder = Folder::with(&[(
        "in.npy",
        &structs(members, 2, &[record(1, 1.5, [1, -2]), record(0, 8.0, [3, 4])].concat()),
    )]);
    let out = folder.run("map 'if x.ok { x.my__ *= 2.0; } x.type_.v = x.type_.v.yx;' in.npy -o -");
    assert_eq!(npy_values::<u8>(&out), [record(1, 3.0, [-2, 1]), record(0, 8.0, [4, 3])].concat());
    assert_eq!(
        npy_values::<f32>(&folder.run("map 'x = x_in.my__;' in.npy --dtype f32 -o -")),
        [1.5, 8.0]
    );
    folder.run("map 'x = other;' in.npy other=in.npy -o out.npz");
    folder.run("diff in.npy out.npz");
    assert!(String::from_utf8_lossy(&folder.read("out.npz")).contains("'a title'"));
    folder.write("wide.npy", &structs("('image', '|u1', (300, 300, 3))", 1, &vec![9; 270_000]));
    assert_eq!(folder.run("map '' wide.npy -o -"), folder.read("wide.npy"));
    let stats = folder.json("stats out.npz");
    let found = stats["arrays"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["name"], it["shape"], it["max"]]));
    assert_eq!(
        json!(Vec::from_iter(found)),
        json!([["data.ok", [2], 1], ["data.my é", [2], 8.0], ["data.type.v", [2, 2], 4]])
    );
    assert!(folder.text("info in.npy").contains("{ok: bool, my é: f32, type: {v: i16[2]}}"));

    let nested = format!("{}'<f4'{}", "('a', [".repeat(40), "])".repeat(40));
    let cases = [
        ("('a', '<U3')", "text"),
        ("('a', '<f4'), ('a', '<f4')", "one name"),
        ("('a', '<f8', (99999999999,))", "16 MiB"),
        ("", "empty"),
        (&nested, "deeply"),
    ];
    for (members, cause) in cases {
        folder.write("bad.npy", &structs(members, 0, &[]));
        folder.refuses("stats bad.npy", cause);
    }
}

#[test]
fn rust_reads_structs_whose_members_match() {
    #[derive(Clone, Copy, Debug, PartialEq, GpuType)]
    #[repr(C)]
    struct Star {
        position: [f32; 2],
        kind: u16,
        spare: [u8; 2],
    }
    let stars = [Star { position: [1.0, 2.0], kind: 3, spare: [0; 2] }];
    let folder = Folder::with(&[]);
    for (name, is_read) in [("kind", true), ("class", false)] {
        let members = [
            ("position", DType::F32, &[2_u64][..]),
            (name, DType::U16, &[]),
            ("", DType::U8, &[2]),
        ];
        let info = ArrayInfo::structure(
            "data",
            members.map(|it| ArrayInfo::new(it.0, it.1, it.2)).into(),
            &[1],
        );
        let mut writer =
            ArrayWriter::create(folder.path("s.npy"), Header::new(Format::Npy, vec![info]))
                .unwrap();
        assert_eq!(writer.write(&stars).and_then(|()| writer.finish()).is_ok(), is_read);
    }
    assert_eq!(
        ArrayFile::open(folder.path("s.npy")).unwrap().arrays()[0].to_vec::<Star>().unwrap(),
        stars
    );
}

#[test]
fn floats_of_eight_bits_are_read_and_written() {
    let model = safetensors(&[
        ("a", "F8_E4M3", 3, vec![0x38, 0xc4, 0x7f]),
        ("b", "F8_E5M2", 2, vec![0x3c, 0x7c]),
    ]);
    let folder = Folder::with(&[("in.safetensors", &model)]);
    let stats = &folder.json("stats in.safetensors")["arrays"];
    assert_eq!(
        [&stats[0]["min"], &stats[0]["nan"], &stats[1]["infinite"]],
        [&json!(-3.0), &json!(1), &json!(1)]
    );
    let out = folder.run("map 'x *= 2.0;' in.safetensors -o -");
    assert_eq!(
        (&tensor::<u8>(&out, "a")[..2], tensor::<u8>(&out, "b")),
        (&[0x40, 0xcc][..], vec![0x40, 0x7c])
    );
    for name in ["f8_e5m2", "e5m2", "float8_e5m2"] {
        assert_eq!(
            tensor::<u8>(&folder.run(&format!("map '' in.safetensors --dtype {name} -o -")), "a")
                [..2],
            [0x3c, 0xc2]
        );
    }
}

#[test]
fn fortran_order_gives_the_result_of_c_order() {
    let (down, across) =
        (bytes(&[1.0_f32, 4.0, 2.0, 5.0, 3.0, 6.0]), bytes(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0]));
    let folder = Folder::with(&[
        ("f.npy", &fortran("<f4", "2, 3", &down)),
        ("c.npy", &npy("<f4", "2, 3", &across)),
    ]);
    for (rest, output) in [
        ("b=f.npy", "out.npy"),
        ("b=c.npy", "out.npy"),
        ("b=f.npy", "out.safetensors"),
        ("b=f.npy", "out.bin"),
    ] {
        let leader = if (rest, output) == ("b=f.npy", "out.npy") { "c.npy" } else { "f.npy" };
        let line = format!(
            "map 'x = x_at(1, 0) * 10.0 + b + f32(index() * 100);' {leader} {rest} --halo 1 --edge zero -o {output}"
        );
        folder.run(&line);
        assert!(
            folder.read(output).ends_with(&bytes(&[21.0_f32, 132.0, 203.0, 354.0, 465.0, 506.0])),
            "{line}"
        );
    }
    folder.run("diff f.npy c.npy");
}

#[test]
fn a_writer_reorders_arrays_of_any_shape_and_size() {
    // The last has several tiles, of which some are cut short.
    for (shape, size) in [(&[3_u64, 1, 5, 2, 4][..], 1), (&[17, 33], 3), (&[21, 7, 19], 16 << 10)] {
        let len = shape.iter().product::<u64>();
        let element =
            |index: u64| Vec::from(&index.to_le_bytes()[..size.min(8)]).repeat(size.div_ceil(8));
        let dict = format!(
            "{{'descr': [('a', '|u1', ({size},))], 'fortran_order': True, 'shape': ({},)}}",
            format!("{shape:?}").trim_matches(['[', ']'])
        );
        let folder = Folder::with(&[(
            "f.npy",
            &npy_of(&dict, &Vec::from_iter((0..len).map(element)).concat()),
        )]);
        let file = ArrayFile::open(folder.path("f.npy")).unwrap();
        let mut writer =
            ArrayWriter::create(folder.path("c.npy"), file.header().clone().in_c_order()).unwrap();
        writer.copy(&file.arrays()[0]).and_then(|()| writer.finish()).unwrap();
        let source = |index| {
            shape
                .iter()
                .rfold((0, index), |(at, rest), extent| {
                    (at * extent + rest % extent, rest / extent)
                })
                .0
        };
        assert!(
            folder
                .read("c.npy")
                .ends_with(&Vec::from_iter((0..len).map(source).map(element)).concat()),
            "{shape:?}"
        );

        let turned = ArrayFile::open(folder.path("c.npy")).unwrap();
        let mut writer =
            ArrayWriter::create(folder.path("back.npy"), file.header().clone()).unwrap();
        writer.copy(&turned.arrays()[0]).and_then(|()| writer.finish()).unwrap();
        assert!(folder.read("back.npy") == folder.read("f.npy"));
    }
}

#[test]
fn two_arrays_in_one_file_are_named_as_the_cause() {
    let folder = Folder::with(&[("two.npy", &npy("|u1", "1,", &[1]).repeat(2))]);
    folder.refuses("stats two.npy", "more than one `np.save`");
}
