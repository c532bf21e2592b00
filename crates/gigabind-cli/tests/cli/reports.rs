//! `stats`, `info`, `check` and `demo`.

use serde_json::{Value, json};

use crate::support::{Folder, bytes, npy, safetensors};

fn parsed(folder: &Folder, line: &str) -> Value {
    serde_json::from_slice(&folder.run(line)).unwrap()
}

#[test]
fn stats_are_of_the_finite_elements_and_exact_for_integers() {
    let floats = [1.0, f32::NAN, -3.0, f32::INFINITY, 5.0, f32::NEG_INFINITY, 0.0];
    let file = safetensors(&[
        ("floats", "F32", 7, bytes(&floats)),
        ("large", "I64", 2, bytes(&[i64::MAX, i64::MAX - 1])),
        ("huge", "F64", 3, bytes(&[f64::MAX, f64::MAX, f64::MIN])),
        ("scale", "F8_E8M0", 1, vec![1]),
        ("none", "F32", 0, Vec::new()),
    ]);
    let arrays = &parsed(&Folder::with(&[("in", &file)]), "stats in --json --bins 2")["arrays"];
    let expected = json!({
        "name": "floats", "dtype": "f32", "shape": [7], "count": 7, "min": -3.0, "max": 5.0, "mean": 0.75,
        "nan": 1, "infinite": 2, "histogram": { "edges": [-3.0, 1.0, 5.0], "counts": [2, 2] },
    });
    assert_eq!(arrays[0], expected);
    assert_eq!([&arrays[1]["min"], &arrays[1]["max"]], [i64::MAX - 1, i64::MAX]);
    assert!((arrays[2]["mean"].as_f64().unwrap() / f64::MAX * 3.0 - 1.0).abs() < 1e-12);
    assert_eq!(arrays[2]["histogram"]["counts"], json!([1, 2]));
    assert!(arrays[3]["nan"].is_null() && arrays[4]["nan"] == 0 && arrays[4]["mean"].is_null());
}

#[test]
fn one_array_gets_a_tall_histogram() {
    let folder = Folder::with(&[("in", &npy("|u1", "2, 2", &[0, 9, 10, 10]))]);
    let bar = "█".repeat(13);
    let expected = format!(
        "name  dtype  shape   count  min  max  mean  NaN  infinite\n\
         data  u8     [2, 2]      4    0   10  7.25    0         0\n\n\
         {0}0 to 5{0} {0}1 {bar}\n\
         {0}5 to 10{0}{0}3 {1}\n",
        " ".repeat(11),
        "█".repeat(38),
    );
    assert_eq!(folder.text("stats in --bins 2"), expected);
}

#[test]
fn names_cannot_command_a_terminal() {
    let name = r"é\u001b[2J\u009b\u202e\n\u007f";
    let folder =
        Folder::with(&[("in", &safetensors(&[(name, "U8", 1, vec![1]), ("b", "U8", 1, vec![2])]))]);
    let text = folder.text("stats in");
    assert!(
        text.contains(r"é\u{1b}[2J\u{9b}\u{202e}\n\u{7f}") && text.lines().count() == 3,
        "{text}"
    );
    assert!(folder.text("stats in --json").contains(name));
    assert_eq!(
        parsed(&folder, "stats in --json")["arrays"][0]["name"],
        "é\x1b[2J\u{9b}\u{202e}\n\x7f"
    );
    folder.refuses("stats in --tensor c", r"é\u{1b}");
}

#[test]
fn info_says_what_is_chosen_and_why() {
    let folder = Folder::with(&[]);
    let info = parsed(&folder, "info --json --device cpu");
    let adapters = info["adapters"].as_array().unwrap();
    assert_eq!(adapters[info["chosen"].as_u64().unwrap() as usize]["backend"], "embedded");
    assert!(info["reason"].as_str().unwrap().contains("asks for `cpu`"));
    assert_eq!(info["advice"].is_null(), adapters.iter().any(|it| it["hardware"] == true));
    let number = |name: &str| info["plan"][name].as_u64().unwrap();
    assert!(number("chunks") * number("chunk_bytes") >= 1 << 30);
    assert!(folder.text("info --device cpu").contains("CPU (embedded) is chosen"));
    folder.refuses("info --device absent", "no adapter matches `absent`");
}

#[test]
fn check_takes_complete_shaders_too() {
    let shader = |body: &str| {
        format!(
            "enable subgroups;\n@group(0) @binding(0) var<storage, read_write> data: array<u32>;\n\
             @compute @workgroup_size(64)\nfn main(@builtin(local_invocation_index) lane: u32) {{\n{body}\n}}"
        )
    };
    let [good, wrong, split] = [
        "data[lane] = subgroupAdd(1u);",
        "data[lane] = 1.5;",
        "if lane == 0u { workgroupBarrier(); }",
    ]
    .map(shader);
    let folder = Folder::with(&[
        ("good", good.as_bytes()),
        ("wrong", wrong.as_bytes()),
        ("split", split.as_bytes()),
    ]);
    assert_eq!(folder.text("check good"), "good: a valid shader\n");
    folder.refuses("check wrong", "wrong:5:1\n");
    folder.refuses("check split", "only some invocations");
}

#[test]
fn check_takes_a_structs_kernel_with_its_declarations() {
    let kernel =
        b"import super::look_up_declarations::{y, t_at};\nfn kernel() {\n    y = t_at(3u);\n}";
    Folder::with(&[("look-up.wgsl", kernel)])
        .refuses("check look-up.wgsl", "add `#[gpu(declarations)]`");
    let with = |ty: &str| {
        let declarations =
            format!("var<private> y: f32;\nfn t_at(j: u32) -> {ty} {{ return {ty}(); }}");
        Folder::with(&[
            ("look-up.wgsl", kernel),
            ("look_up_declarations.wgsl", declarations.as_bytes()),
        ])
    };
    assert!(
        with("f32")
            .text("check look-up.wgsl")
            .contains("valid with the declarations in look_up_declarations.wgsl")
    );
    with("u32").refuses("check look-up.wgsl", "look-up.wgsl:3:");
}

#[test]
fn the_demo_checks_its_result() {
    assert_eq!(Folder::with(&[]).text("demo --mib 8").matches("every element right").count(), 2);
}

#[test]
fn stats_on_a_device_are_those_of_the_cpu() {
    let special = [f32::NAN, f32::INFINITY, -f32::NAN, 1e-42, -3e-45];
    let floats =
        Vec::from_iter((0..5000).map(|at| (at * at % 977) as f32 / 8.0 - 50.0).chain(special));
    let folder = Folder::with(&[("wide", &bytes(&floats)), ("tiny", &bytes(&special))]);
    for (name, dtype) in
        [("wide", "f32"), ("tiny", "f32"), ("wide", "f16"), ("wide", "i8"), ("wide", "u32")]
    {
        let summary = |device: &str| {
            let text = folder.text(&format!("stats {name} --raw {dtype} --bins 7 --json{device}"));
            let mut array =
                serde_json::from_str::<serde_json::Value>(&text).unwrap()["arrays"][0].take();
            (array["mean"].take().as_f64().unwrap(), array)
        };
        let ((mean, rest), (expected_mean, expected)) = (summary(""), summary(" --device cpu"));
        assert_eq!(rest, expected);
        assert!((mean - expected_mean).abs() <= 1e-12 * expected_mean.abs(), "{mean}");
    }
}

#[test]
fn check_device_reports_the_device_and_passes_each_check() {
    let report = Folder::with(&[]).text("check-device");
    assert!(report.starts_with("gigabind 0.") && report.contains("storage bindings"), "{report}");
    let verdicts = report
        .lines()
        .filter(|it| it.starts_with("  ok ") || it.starts_with("  skipped  division of f64"));
    assert_eq!(verdicts.count(), 25, "{report}");
}
