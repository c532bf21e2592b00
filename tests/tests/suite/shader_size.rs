//! A small shader cannot take unbounded memory or time.

use gigabind::runtime::{Field, Kernel, Type, check_shader};
use gigabind::{Error, GpuBindings};

use crate::support::{assert_same, counting, gpu};

/// `count` declarations, each made by `make` from its number and the one before.
fn chain(count: usize, make: impl Fn(usize, usize) -> String) -> String {
    (1..=count).map(|n| make(n, n - 1)).collect()
}

#[test]
fn every_way_in_refuses_what_expands_too_far() {
    let constants = "const c0 = 1.0;".to_owned()
        + &chain(26, |n, m| format!("const c{n} = array(c{m}, c{m});"));
    let structs = "struct S0 { a: f32 }".to_owned()
        + &chain(26, |n, m| format!("struct S{n} {{ a: S{m}, b: S{m} }}"));
    let calls = "fn g0() -> f32 { return 1.0; }".to_owned()
        + &chain(30, |n, m| format!("fn g{n}() -> f32 {{ return g{m}() + g{m}(); }}"));
    let values =
        "let v0 = x;".to_owned() + &chain(26, |n, m| format!("let v{n} = array(v{m}, v{m});"));
    let copies = "var a: array<f32, 30000>; var b = a;".to_owned() + &"a = b; b = a;".repeat(200);
    let cases = [
        (&*constants, "", "once they are written out"),
        ("", &*constants, "once they are written out"),
        (&*calls, "x = g30();", "with its calls inlined"),
        ("", &*copies, "with its calls inlined"),
        (
            "",
            "var all: array<f32, 200000000>; x = all[u32(x)];",
            "at most 262144 bytes of variables",
        ),
        ("var<private> all: array<f32, 200000000>;", "x = all[u32(x)];", "bytes of variables"),
        ("", "x = array<f32, 200000>()[u32(x)];", "bytes of variables"),
        (&*structs, "var s: S26;", "bytes of variables"),
        (&*structs, "const zero = S26(); let part = zero.a.b;", "once they are written out"),
        ("const all = array<f32, 1 << 27>(); const same = all == all;", "", "written out"),
        ("const N = 2; ", "const n = N << 26; let sum = array<f32, n>() + 1.0;", "written out"),
        ("alias All = array<vec2<f32>, 90000000>; const all = abs(All());", "", "written out"),
        ("", &*values, "bytes of variables"),
    ];
    for (declarations, body, words) in cases {
        let items = Kernel::builder("k", &format!("{declarations} fn kernel() {{ {body} }}"));
        let complete = format!(
            "{declarations} @group(0) @binding(0) var<storage, read_write> x: f32;
             @compute @workgroup_size(1) fn main() {{ {body} }}"
        );
        for outcome in [
            items.field(Field::array("x", Type::of::<f32>()).mutable()).build().map(drop),
            check_shader("k", &complete),
            gpu().shader_task(&complete).output::<f32>(1).grid([1; 3]).run().map(drop),
        ] {
            let error = outcome.unwrap_err();
            assert!(
                matches!(error, Error::Shader { .. }) && error.to_string().contains(words),
                "{error}"
            );
        }
    }
}

#[test]
fn long_chains_of_scalars_and_large_tables_are_no_expansion() {
    let scalars =
        "const c0 = 1;".to_owned() + &chain(90, |n, m| format!("const c{n} = c{m} * c{m} * c{m};"));
    let table = format!("const TABLE = array({});", chain(2000, |n, _| format!("{n}u,")));
    let uses = chain(200, |n, _| format!("fn f{n}(i: u32) -> u32 {{ return TABLE[i]; }}"));
    check_shader("k", &(scalars + &table + &uses)).unwrap();
}

/// Long functions are checked in parts, which must hide no mistake and invent none.
#[test]
fn a_long_function_is_judged_as_a_short_one_is() {
    let start = "const k = 3u; var total = x; let first = x; let p = &total; let v0 = x;";
    let steps = chain(700, |n, m| {
        format!(
            "\nlet v{n} = v{m} * k + {n}u; if v{n} % 2u == 0u {{ total += 1u; }} else {{ *p += 2u; }}"
        )
    });
    let build = |end: &str| {
        Kernel::builder("k", &format!("fn kernel() {{ {start} {steps}\n{end} }}"))
            .field(Field::array("x", Type::of::<u32>()))
            .field(Field::array("y", Type::of::<u32>()).out())
            .build()
    };
    for (end, words) in [
        ("let first = 1u; y = first;", "redefinition of `first`"),
        ("y = 1u; x = v700;", "read-only"),
        ("y = v700 + v701;", "cannot find `v701`"),
    ] {
        let error = build(end).map(drop).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
        assert_eq!(error.position().unwrap().line, 702, "{error}");
    }
    assert!(build("").map(drop).unwrap_err().to_string().contains("never assigns `y`"));

    let (x, mut y) = (Vec::from_iter(0..100_u32), vec![0_u32; 100]);
    let kernel = build("y = v700 + total + first;").unwrap();
    gpu().run(kernel.arguments().input("x", &x).output("y", &mut y)).unwrap();
    let expected = x.iter().map(|&x| {
        let (last, total) = (1..=700).fold((x, x), |(v, total), n| {
            let v = v.wrapping_mul(3).wrapping_add(n);
            (v, total + 1 + v % 2)
        });
        last.wrapping_add(total + x)
    });
    assert_same(&y, &Vec::from_iter(expected));

    let complete = |id: &str| {
        format!(
            "@compute @workgroup_size(4)
            fn main(@builtin({id}) id: vec3u) {{ let x = id.x; {start} {steps} if v700 > 0u {{ workgroupBarrier(); }} }}"
        )
    };
    check_shader("k", &complete("workgroup_id")).unwrap();
    let error = check_shader("k", &complete("local_invocation_id")).unwrap_err();
    assert!(error.to_string().contains("barrier"), "{error}");
}

#[test]
fn an_item_that_pushes_more_is_not_run_more_often() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { for (var i = 0u; i < turns; i++) { for (var j = 0u; j < 2u; j++) {
        let n = 16u * i + 8u * j;
        all_push(n); all_push(n + 1u); all_push(n + 2u); all_push(n + 3u);
        all_push(n + 4u); all_push(n + 5u); all_push(n + 6u); all_push(n + 7u);
    } } }")]
    struct Flood<'a> {
        #[gpu(append)]
        all: &'a mut Vec<u32>,
        turns: u32,
    }
    let submissions = |turns| {
        let mut all = Vec::new();
        let count =
            counting(|| drop(gpu().run_range(Flood { all: &mut all, turns }, 0..1).unwrap()));
        assert_same(&all, &Vec::from_iter(0..16 * turns));
        count.submissions
    };
    assert_eq!(submissions(12_000), submissions(5000));
}
