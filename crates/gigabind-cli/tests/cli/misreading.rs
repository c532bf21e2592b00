//! The command never misreads or destroys data and then exits with 0.

use std::io::Read;
use std::process::Stdio;

use gigabind::files::{ArrayFile, ArrayWriter, FileProblem};
use gigabind::{Error, Result};

use crate::support::{Folder, bytes, npy, safetensors, tensor, values};

fn floats() -> Folder {
    Folder::with(&[("in.bin", &bytes(&[1.0_f32, 2.0, 3.0, 4.0, 5.0]))])
}

#[test]
fn each_parameter_has_its_own_type() {
    let folder = floats();
    let map =
        |rest: &str| values::<f32>(&folder.run(&format!("map {rest} in.bin --dtype f32 -o -")));
    let halves = [0.5, 1.0, 1.5, 2.0, 5.0];
    assert_eq!(map("'if index() < n { x *= a / b; }' --param n=4 --param a=1 --param b=2"), halves);
    let two_counts = "'let t = a; if index() < n * m { x *= t / b; }' --param a=1 --param n=2 --param b=2 --param m=2";
    assert_eq!(map(two_counts), halves);
    assert_eq!(map("'if index() < n / 2 { x /= 4 / 2; }' --param n=9"), halves);
    assert_eq!(
        map("'x = x * 1 / 2 + f32(7 / 2) + f32(index() % (5 / 2));'"),
        [3.5, 5.0, 4.5, 6.0, 5.5]
    );
    assert_eq!(
        map("'x *= a / b;' --param a=100000001 --param b=200000002"),
        [0.5, 1.0, 1.5, 2.0, 2.5]
    );
    assert_eq!(map("'let a = 2.0 * a; x *= a;' --param a=0.25"), [0.5, 1.0, 1.5, 2.0, 2.5]);
}

#[test]
fn a_parameter_is_not_passed_over_for_a_value_of_the_shaders_own() {
    let folder = floats();
    for (words, cause) in [
        ("'override s: f32 = 1.0; fn kernel() { x *= s; }' --param factor=3", "the override `s`"),
        ("'const s = 1.0; x *= s;' --param s=3", "`const s` hides --param s"),
    ] {
        folder.refuses(&format!("map {words} in.bin --dtype f32 -o out.bin"), cause);
    }
}

#[test]
fn a_quotient_of_whole_numbers_is_not_taken_as_a_float() {
    let folder = floats();
    for (statements, cause) in [
        ("'x *= 1 / 2;'", "write `1.0 / 2.0`"),
        ("'x = pow(x, -(1 + 1) / 3);'", "`1.0 / n`"),
        ("'x *= 1 / (1 << bits);' --param bits=4", "`x *= 1 / (1 << bits)` divides"),
        ("'x = dot(vec3(x), vec3(1, 1, 1) / 3);'", "divides whole numbers"),
        ("'const w = array(1, 2, 1); x = x / 2 * (w[0] / 4);'", "divides whole numbers"),
        ("'x *= max(1, 0) / 2;'", "divides whole numbers"),
        (
            "'const N = 5; if index() < N / 2 { x = N * 3 / 2 * x; }'",
            "`x = N * 3 / 2 * x` divides whole numbers",
        ),
        ("'if index() < n { x *= 1 / n; }' --param n=4", "`x *= 1 / n` divides"),
    ] {
        folder.refuses(&format!("map {statements} in.bin --dtype f32 -o out.bin"), cause);
    }
}

#[test]
fn a_shader_that_leaves_the_element_alone_is_refused() {
    let folder = floats();
    for statements in [
        "let x = x * 2.0;",
        "let/**/x = 1.0;",
        "let y = x * 2.0;",
        "fn kernel() { var x = x; x *= 2.0; }",
    ] {
        folder.refuses(
            &format!("map '{statements}' in.bin --dtype f32 -o out.bin"),
            "`x = x * 2.0;`",
        );
    }
    assert_eq!(
        values::<u8>(&folder.run("map ';' in.bin --raw f32 --dtype u8 -o -")),
        [1, 2, 3, 4, 5]
    );
}

#[test]
fn a_file_is_raw_only_if_its_name_or_the_option_says_so() {
    let (text, zip) = (b"1,2\n3,4\n", b"PK\x03\x04\0\0\0\0");
    let folder = Folder::with(&[
        ("table.csv", text),
        ("index.json", text),
        ("plain", text),
        ("A.BIN", text),
        ("a.u16", text),
        ("zip.bin", zip),
    ]);
    for name in ["table.csv", "plain"] {
        folder.refuses(&format!("stats {name} --dtype f32"), "neither a .npy nor a .safetensors");
        folder.refuses(&format!("map 'x += 1.0;' {name} --dtype f16 -o out"), "neither a .npy");
    }
    folder.refuses("map 'x += 1.0;' index.json --dtype f16 -o out", "not a valid index");
    folder.refuses("stats zip.bin --dtype f32", "a zip archive");
    for line in ["plain --raw u16", "A.BIN --dtype u16", "a.u16", "zip.bin --raw u16"] {
        assert!(folder.text(&format!("stats {line} --json")).contains("\"count\": 4"), "{line}");
    }
}

#[test]
fn the_output_has_the_format_of_its_name() {
    let folder = Folder::with(&[("in.npy", &npy("<u4", "2,", &bytes(&[1_u32, 2])))]);
    for name in ["out.zip", "out.CSV", "out.pt"] {
        folder.refuses(&format!("map 'x += 1u;' in.npy -o {name}"), "cannot write");
    }
    folder.refuses("map 'x += 1u;' in.npy -o out.f32", "its name says f32");
    folder.run("map 'x += 1u;' in.npy -o out.bin");
    assert_eq!(values::<u32>(&folder.read("out.bin")), [2, 3]);
}

#[test]
fn a_later_input_is_replaced_only_if_nothing_of_it_is_lost() {
    let file = |weight: f32, step: i32, has_more: bool| {
        let tensors = [
            ("w", "F32", 1, bytes(&[weight])),
            ("step", "I32", 1, bytes(&[step])),
            ("more", "F32", 1, vec![0; 4]),
        ];
        safetensors(&tensors[..2 + usize::from(has_more)])
    };
    let line = "map 'x = a + b;' a=A b=B -o ./B";
    for (b, cause) in
        [(file(2.0, 7, true), "its tensor 'more'"), (file(2.0, 8, false), "its tensor 'step'")]
    {
        let folder = Folder::with(&[("A", &file(1.0, 7, false)), ("B", &b)]);
        folder.refuses(line, cause);
        assert_eq!(folder.read("B"), b);
    }
    let folder = Folder::with(&[("A", &file(1.0, 7, false)), ("B", &file(2.0, 7, false))]);
    folder.run(line);
    assert_eq!(tensor::<f32>(&folder.read("B"), "w"), [3.0]);
}

#[test]
fn an_array_that_its_reader_cuts_short_is_a_failure() {
    let folder = Folder::with(&[("in.bin", &vec![0; 40 << 20])]);
    let mut command = folder.command("map 'x += 1u;' in.bin --dtype u32 -o - --device cpu");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(1));
}

#[test]
fn an_input_that_is_rewritten_during_a_run_is_an_error() {
    let folder = Folder::with(&[("in.bin", &vec![0; 80 << 20])]);
    let mut command = folder.command("map 'x += 1u;' in.bin --dtype u32 -o -");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // The command now waits for the pipe, with blocks still to read.
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    let mut input = std::fs::OpenOptions::new().write(true).open(folder.path("in.bin")).unwrap();
    std::io::Write::write_all(&mut input, &[1]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("has changed it")
    );
}

#[test]
fn of_two_updates_in_place_the_later_fails_and_none_is_lost() {
    let folder = Folder::with(&[("in.npy", &npy("<u4", "1,", &[0; 4]))]);
    let start = || -> Result<ArrayWriter> {
        let file = ArrayFile::open(folder.path("in.npy"))?;
        let mut writer = ArrayWriter::create(folder.path("in.npy"), file.header().clone())?;
        let add_one = |_, block: &mut [u32]| {
            block[0] += 1;
            Ok::<(), Error>(())
        };
        writer.map(&file.arrays()[0], add_one).map(|()| writer)
    };
    let (first, second) = (start().unwrap(), start().unwrap());
    first.finish().unwrap();
    assert!(matches!(second.finish(), Err(Error::File { problem: FileProblem::Changed, .. })));

    let start = |_| {
        folder.command("map 'x += 1u;' in.npy -o in.npy").stderr(Stdio::null()).spawn().unwrap()
    };
    let statuses = [(); 6].map(start).map(|mut child| child.wait().unwrap());
    let updates = 1 + statuses.iter().filter(|it| it.success()).count() as u32;
    assert!(updates > 1 && folder.read("in.npy").ends_with(&updates.to_le_bytes()));
}

#[test]
fn check_tells_a_complete_shader_by_its_entry_point() {
    let wgsl = "fn kernel(n: u32) -> u32 { return n; }
        @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32,>) { _ = kernel(id.x); }";
    let folder =
        Folder::with(&[("k.wgsl", wgsl.as_bytes()), ("types.wgsl", b"struct A { x: u32 }")]);
    for name in ["k.wgsl", "types.wgsl"] {
        assert_eq!(folder.text(&format!("check {name}")), format!("{name}: a valid shader\n"));
    }
}

#[cfg(target_os = "linux")]
#[test]
fn check_refuses_constants_that_double_within_a_cap_on_memory() {
    let wgsl: String =
        (1..=26).map(|n| format!("const c{n} = array(c{0}, c{0});", n - 1)).collect();
    let folder = Folder::with(&[("k.wgsl", format!("const c0 = 1.0; {wgsl}").as_bytes())]);
    let mut limited = std::process::Command::new("sh");
    limited.args([
        "-c",
        "ulimit -v 1000000; exec \"$0\" check k.wgsl",
        env!("CARGO_BIN_EXE_gigabind"),
    ]);
    let output = limited.current_dir(folder.path("")).output().unwrap();
    assert!(
        output.status.code() == Some(1)
            && String::from_utf8_lossy(&output.stderr).contains("written out")
    );
}
