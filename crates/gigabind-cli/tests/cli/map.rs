//! What `map` computes. `interop.py` has the files that NumPy and safetensors write.

use gigabind::{bf16, f16};

use crate::support::{Folder, METADATA, bytes, npy, npy_of, safetensors, tensor, values};

#[test]
fn blocks_keep_their_order_and_their_indices() {
    let input: Vec<u32> = (0..13_000_001_u32).map(|index| index.rotate_left(9)).collect();
    let folder = Folder::with(&[("in", &bytes(&input))]);
    folder.run("map 'x = x * 3u + index()' in --raw u32 -o out");
    let expected = (0..).zip(input).map(|(index, x)| x.wrapping_mul(3).wrapping_add(index));
    assert!(values::<u32>(&folder.read("out")).into_iter().eq(expected));
}

fn model(first: [f32; 2], second: [f32; 3]) -> Vec<u8> {
    safetensors(&[
        ("mask", "BOOL", 3, vec![1, 0, 1]),
        ("a.weight", "F32", 2, bytes(&first)),
        ("b.weight", "BF16", 3, bytes(&second.map(bf16::from_f32))),
        ("b.steps", "I64", 1, bytes(&[-5_i64])),
        ("b.none", "F32", 0, Vec::new()),
    ])
}

#[test]
fn all_that_is_not_mapped_passes_through_byte_for_byte() {
    let folder = Folder::with(&[("in.SafeTensors", &model([1.0, 2.0], [3.0, 4.0, 5.0]))]);
    assert_eq!(
        folder.run("map 'x *= 2.0;' in.SafeTensors -o -"),
        model([2.0, 4.0], [6.0, 8.0, 10.0])
    );
    folder.run("map 'x = -x;' in.SafeTensors --tensor b.* -o in.SafeTensors");
    assert_eq!(folder.read("in.SafeTensors"), model([1.0, 2.0], [-3.0, -4.0, -5.0]));
    folder.refuses("map 'x = -x;' in.SafeTensors --tensor c.* -o out", "no tensor matches 'c.*'");
}

#[test]
fn a_new_dtype_keeps_the_metadata_and_aligns_every_tensor() {
    let folder = Folder::with(&[("in", &model([1.0, 2.0], [3.0, 4.0, 5.0]))]);
    let out = folder.run("map 'x += 0.5;' in --dtype float16 -o -");
    assert_eq!(tensor::<f16>(&out, "a.weight"), [1.5, 2.5].map(f16::from_f32));
    assert_eq!(tensor::<f16>(&out, "b.weight"), [3.5, 4.5, 5.5].map(f16::from_f32));
    assert_eq!(
        (tensor::<i64>(&out, "b.steps"), tensor::<u8>(&out, "mask")),
        (vec![-5], vec![1, 0, 1])
    );
    assert!(String::from_utf8_lossy(&out).contains(METADATA));
    let (len, header) = safetensors::SafeTensors::read_metadata(&out).unwrap();
    assert!(
        header
            .tensors()
            .values()
            .all(|it| (8 + len + it.data_offsets.0) % (it.dtype.bitsize() / 8) == 0)
    );
}

#[test]
fn named_inputs_go_together_by_tensor_and_parameters_fit_any_type() {
    let (one, two) = (model([1.0, 2.0], [3.0, 4.0, 5.0]), model([10.0, 20.0], [0.0, 1.0, 2.0]));
    let folder = Folder::with(&[("one", &one), ("two", &two)]);
    let expected = model([20.5, 41.0], [1.5, 4.0, 6.5]);
    assert_eq!(
        folder.run("map 'x = a * t + b * n' a=one b=two --param t=0.5 --param n=2 -o -"),
        expected
    );
    assert_eq!(folder.run("map 'x = x / n + b * n' b=two one --param n=2 -o -"), expected);
    folder.refuses("map 'x = x' one two -o out", "needs a name of its own");
    folder.refuses("map 'x = t' one --param t=0,5 -o out", "`0,5` is not a finite number");
}

#[test]
fn inputs_that_do_not_line_up_are_refused() {
    let fortran = npy_of("{'descr':'|u1','fortran_order':True,'shape':(2,3)}", &[0; 6]);
    let (wide, tall) = (npy("|u1", "2, 3", &[0; 6]), npy("|u1", "3, 2", &[0; 6]));
    let folder = Folder::with(&[("wide", &wide), ("tall", &tall), ("fortran", &fortran)]);
    folder.refuses("map 'x += y;' wide y=tall -o out", "the shape [3, 2], and in wide [2, 3]");
    folder.refuses("map 'x += y;' tall y=fortran -o out", "the shape [2, 3], and in tall [3, 2]");
    folder
        .refuses("map 'x += 1;' wide --dtype bf16 -o out", "a npy file cannot hold the dtype bf16");
}

#[test]
fn x_has_a_type_that_holds_the_input_and_narrows_last() {
    let folder =
        Folder::with(&[("bytes", &[0, 51, 255]), ("floats", &bytes(&[-1.0_f32, 0.5, 2.0]))]);
    assert_eq!(
        values::<f32>(&folder.run("map 'x *= 0.5;' bytes --raw u8 --dtype f32 -o -")),
        [0.0, 25.5, 127.5]
    );
    assert_eq!(
        values::<i16>(&folder.run("map 'x = (x - 128) / 2;' bytes --raw u8 --dtype i16 -o -")),
        [-64, -38, 63]
    );
    assert_eq!(folder.run("map 'x *= 255.0;' floats --raw f32 --dtype u8 -o -"), [0, 127, 255]);
    assert_eq!(folder.run("map 'x += 2u;' bytes --raw u8 -o -"), [2, 53, 1]);
    folder.refuses("map 'x *= 0.5;' bytes --raw u8 -o out", "`x` is u32 here");
}

#[test]
fn the_name_of_the_output_can_ask_for_another_format() {
    let folder = Folder::with(&[("in.bin", &npy(">i2", "2,", &[1, 2, 0, 3]))]);
    folder.run("map 'x += 1;' in.bin -o out.safetensors");
    assert_eq!(tensor::<i16>(&folder.read("out.safetensors"), "data"), [259, 4]);
    assert_eq!(folder.run("map 'x += 1;' in.bin -o -"), npy(">i2", "2,", &[1, 3, 0, 4]));
}

#[test]
fn shader_files_may_have_a_bom_and_crlf() {
    let kernel = "\u{feff}// Doubles.\r\nfn twice(v: f32) -> f32 { return 2.0 * v; }\r\nfn kernel() { x = twice(x); }\r\n";
    let statements = "\u{feff}// No fn here.\r\nx *= 2.0; // twice";
    let wrong = "\u{feff}fn kernel() {\r\n    x += amount;\r\n}\r\n";
    let shaders = [("kernel", kernel), ("statements", statements), ("wrong", wrong)]
        .map(|(name, text)| (name, text.as_bytes()));
    let folder = Folder::with(
        &[&shaders[..], &[("in", &bytes(&[1.5_f32])), ("utf16", b"\xff\xfex\0")]].concat(),
    );
    for name in ["kernel", "statements"] {
        assert_eq!(
            values::<f32>(&folder.run(&format!("map --shader {name} in --raw f32 -o -"))),
            [3.0]
        );
        assert!(folder.text(&format!("check {name}")).contains("a valid kernel"));
    }
    folder.refuses("map --shader wrong in --raw f32 -o out", "wrong:2:10");
    folder.refuses("check wrong", "cannot find `amount`");
    folder.run("check wrong --param amount=1");
    folder.refuses("check utf16", "UTF-8");
}

#[test]
fn floats_saturate_at_the_very_ends_and_round_once() {
    let doubles = [65519.999, 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40), -1e300];
    let floats = [f32::INFINITY, 2_f32.powi(31), -1e30, 2.9];
    let folder = Folder::with(&[("doubles", &bytes(&doubles)), ("floats", &bytes(&floats))]);
    let halves = folder.run("map '' doubles --raw f64 --dtype f16 -o -");
    assert_eq!(values::<u16>(&halves), [0x7bff, 0x3c01, 0xfc00]);
    let convert = |dtype| folder.run(&format!("map '' floats --raw f32 --dtype {dtype} -o -"));
    assert_eq!(values::<i32>(&convert("i32")), floats.map(|x| x as i32));
    assert_eq!(values::<u32>(&convert("u32")), floats.map(|x| x as u32));
    assert_eq!(values::<i64>(&convert("i64")), floats.map(|x| x as i64));
    assert_eq!(values::<u64>(&convert("u64")), floats.map(|x| x as u64));
}

#[test]
fn whole_parameters_divide_as_floats_and_still_count() {
    let folder = Folder::with(&[("in", &bytes(&[3.0_f32]))]);
    let run =
        |wgsl| values::<f32>(&folder.run(&format!("map '{wgsl}' in --raw f32 --param n=2 -o -")));
    assert_eq!(run("x *= 1 / n"), [1.5]);
    assert_eq!(run("for (var i = 0u; i < n; i++) { x += 1.0; }"), [5.0]);
}

#[test]
fn slips_in_the_shader_get_advice_for_the_command() {
    let folder = Folder::with(&[
        ("in", &npy("<f8", "1,", &[0; 8])),
        ("typo", b"fn kernal() {}"),
        ("empty", b"\n"),
    ]);
    folder.refuses("map 'let x = x * 2.0;' in -o out", "declaring `x` hides the element");
    folder.refuses("map 'a *= 2.0;' a=in -o out", "assign the result to `x`");
    folder.refuses("map 'x = x;' ref=in -o out", "choose another name");
    folder.refuses("map in in -o out", "the WGSL comes first");
    folder.refuses("check empty", "empty: it is empty");
    folder.refuses("map --shader typo in -o out", "no `fn kernel()`");
    folder.refuses("map '' in -o absent/", "absent/: ");
}

#[test]
fn the_shaders_that_ran_are_written_on_request() {
    let folder = Folder::with(&[("in", &bytes(&[4.0_f32]))]);
    let shader = "override a = 1.5; override b = 2.0 * a; fn kernel() { x = length(vec2(x, b)); }";
    let mut command = folder.command(&format!("map '{shader}' in --raw f32 -o out"));
    assert!(command.env("GIGABIND_DUMP", "new/shaders").status().unwrap().success());
    assert_eq!(values::<f32>(&folder.read("out")), [5.0]);
    let files = folder.path("new/shaders").read_dir().unwrap().map(|it| it.unwrap().path());
    let (last, generated): (Vec<_>, Vec<_>) =
        files.partition(|it| it.to_string_lossy().ends_with(".final.wgsl"));
    let ([last], [generated]) = (&last[..], &generated[..]) else {
        panic!("{last:?} {generated:?}")
    };
    assert!(std::fs::read_to_string(generated).unwrap().contains(shader));
    assert!(std::fs::read_to_string(last).unwrap().contains("fn precise_length"));
}

#[test]
fn a_halo_follows_the_arrays_own_shape_in_either_order() {
    let (rows, columns) = ([1, 2, 4, 8, 16, 32_u8], [1, 8, 2, 16, 4, 32]);
    let fortran =
        |bytes: &[u8]| npy_of("{'descr':'|u1','fortran_order':True,'shape':(2,3)}", bytes);
    let (line, deep) = (npy("|u1", "6,", &rows), npy("|u1", "1, 1, 2, 3", &rows));
    let folder = Folder::with(&[
        ("c", &npy("|u1", "2, 3", &rows)),
        ("f", &fortran(&columns)),
        ("line", &line),
        ("deep", &deep),
    ]);
    for wgsl in
        ["'x = x_at(1, 0) + 2u * x_at(0, -1)' ", "'x += a_at(1, 0) + 2u * a_at(0, -1) - a' a="]
    {
        let run = |name| folder.run(&format!("map {wgsl}{name} --halo 1 --edge zero -o -"));
        assert_eq!(run("c"), npy("|u1", "2, 3", &[2, 4, 0, 18, 36, 8]));
        assert_eq!(run("f"), fortran(&[2, 18, 4, 36, 0, 8]));
    }
    let halved = folder.run("map 'x = x_at(-2) / 2.0' line --halo 2 --edge wrap --dtype f32 -o -");
    assert!(halved.ends_with(&bytes(&[8.0, 16.0, 0.5, 1.0, 2.0, 4.0_f32])));
    folder.refuses("map 'x = x_at(2)' line --halo 1 --edge clamp -o out", "raise --halo");
    folder.refuses("map 'x = x_at(1)' deep --halo 1 --edge clamp -o out", "4 axes");
    folder.refuses("map 'x = x_at(1)' line --halo 1 -o out", "--edge");
}

#[test]
fn the_syntax_of_other_languages_gets_advice() {
    let folder = Folder::with(&[("in.f32", &bytes(&[1.0_f32]))]);
    for (wgsl, advice) in [
        ("x = x_at(1);", "--halo"),
        ("x *= k;", "--param"),
        ("x = x.sqrt();", "`sqrt(x)`"),
        ("x = x ** 2;", "`pow(x, 2.0)`"),
        ("x * 2", "assign the result"),
        ("x = x > 0 ? x : 0;", "`select("),
        ("x = x + index();", "convert one side"),
    ] {
        folder.refuses(&format!("map '{wgsl}' in.f32 -o out.f32"), advice);
    }
}

#[test]
fn a_label_that_only_points_at_the_message_is_left_out() {
    let folder = Folder::with(&[("in.f32", &bytes(&[1.0_f32]))]);
    let output = folder.command("map 'x = f32(n);' in.f32 --param n=1e60 -o -").output().unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(message.contains("`f32`") && !message.contains("see msg"), "{message}");
}
