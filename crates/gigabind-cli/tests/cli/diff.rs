//! `gigabind diff`, and the completions.

use serde_json::{Value, json};

use crate::support::{Folder, bytes, npy, safetensors};

/// The exit status, and the arrays of the report.
fn diff(folder: &Folder, arguments: &str) -> (i32, Value) {
    let output = folder.command(&format!("diff {arguments} --json")).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    (output.status.code().unwrap(), report["arrays"].clone())
}

fn pair(a: &[u8], b: &[u8]) -> Folder {
    Folder::with(&[("a", a), ("b", b)])
}

#[test]
fn tolerances_are_those_of_numpy() {
    let near =
        Vec::from_iter((0..40_000).map(|it| f64::from(it) + if it == 30_000 { 0.25 } else { 0.0 }));
    let exact = Vec::from_iter((0..40_000).map(|it| it as f32));
    let folder = pair(&npy("<f8", "40000,", &bytes(&near)), &npy("<f4", "40000,", &bytes(&exact)));
    let (status, arrays) = diff(&folder, "a b");
    assert_eq!((status, &arrays[0]["max_abs"]), (0, &json!(0.25)));
    assert!((arrays[0]["max_rel"].as_f64().unwrap() * 120_000.0 - 1.0).abs() < 1e-12);
    let (status, arrays) = diff(&folder, "b a --rtol 1e-6");
    assert_eq!((status, &arrays[0]["differ"]), (1, &json!(1)));
    assert_eq!(
        [diff(&folder, "a b --rtol 0 --atol 0.25").0, diff(&folder, "a b --rtol 0 --atol 0.24").0],
        [0, 1]
    );
    assert_eq!([diff(&folder, "a b --rtol=-1").0, diff(&folder, "a missing").0], [2, 2]);
}

#[test]
fn nans_infinities_and_wide_integers_are_told_apart() {
    let floats = |values: [f32; 2]| npy("<f4", "2,", &bytes(&values));
    let folder = pair(&floats([f32::NAN, f32::INFINITY]), &floats([1.0, f32::NEG_INFINITY]));
    assert_eq!([diff(&folder, "a a").0, diff(&folder, "a a --equal-nan").0], [1, 0]);
    assert_eq!(diff(&folder, "a b --equal-nan").1[0]["not_finite"], 2);

    let wide = |descr, value: i64| npy(descr, "1,", &bytes(&[value]));
    let folder = pair(&wide("<i8", i64::MAX), &wide("<u8", i64::MAX - 1));
    assert_eq!(
        (diff(&folder, "a b --rtol 0").0, &diff(&folder, "a b").1[0]["max_abs"]),
        (1, &json!(1.0))
    );
    assert_eq!(diff(&pair(&wide("<M8[s]", 1 << 40), &wide("<M8[s]", (1 << 40) + 1)), "a b").0, 1);
    assert_eq!(diff(&pair(&wide("<M8[s]", 1), &wide("<M8[ms]", 1)), "a b").0, 1);

    let complex = |values: [f32; 2]| npy("<c8", "1,", &bytes(&values));
    assert_eq!(diff(&pair(&complex([4.0, 5.0]), &complex([1.0, 1.0])), "a b").1[0]["max_abs"], 5.0);
}

#[test]
fn arrays_go_together_by_name() {
    let tensor = |name, len| (name, "U8", len, vec![1; len]);
    let (a, b) = (
        [tensor("same", 2), tensor("long", 2), tensor("old", 1)],
        [tensor("new", 1), tensor("long", 3), tensor("same", 2)],
    );
    let folder = pair(&safetensors(&a), &safetensors(&b));
    let (status, arrays) = diff(&folder, "a b");
    let problems = Vec::from_iter(
        arrays.as_array().unwrap().iter().map(|it| json!([it["name"], it["problem"]])),
    );
    let expected = json!([
        ["same", null],
        ["long", "the shapes differ: [2] and [3]"],
        ["old", "only in the first file"],
        ["new", "only in the second file"]
    ]);
    assert_eq!((status, json!(problems)), (1, expected));
    assert!(folder.text("diff a b --tensor same").contains("Every array is close"));
    folder.write("one.npy", &npy("<f4", "2,", &bytes(&[1.0_f32; 2])));
    assert_eq!([diff(&folder, "one.npy b --tensor same").0, diff(&folder, "one.npy b").0], [0, 2]);

    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(folder.command("diff a b").stdout(writer).status().unwrap().code(), Some(1));
}

#[test]
fn completions_know_the_commands_and_their_options() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = Folder::with(&[]).text(&format!("completions {shell}"));
        assert!(script.contains("diff") && script.contains("equal-nan"), "{shell}");
    }
}
