//! A checked device finds data races, which the CPU backend otherwise hides, and names both accesses.

use std::sync::LazyLock;

use gigabind::runtime::{Field, Kernel, Type};
use gigabind::view::{Group, Item, Scatter};
use gigabind::{Error, Fault, Gpu, GpuBindings, Result, gpu};

use crate::support::builder;

/// Its chunks are small, so that some races are between two of them.
static CHECKED: LazyLock<Gpu> =
    LazyLock::new(|| builder().checked(true).max_chunk_bytes(4000).build().unwrap());

/// The lines of both accesses, with the lesser first, and the message.
#[track_caller]
fn race<T>(outcome: Result<T>) -> ([usize; 2], String) {
    let error = outcome.map(drop).unwrap_err();
    assert!(matches!(error, Error::Fault { fault: Fault::Race, .. }), "{error}");
    let text = error.to_string();
    let lines = text.split("--> ").skip(1).map(|it| it.split(':').nth(1).unwrap().parse().unwrap());
    let mut lines: [usize; 2] = Vec::from_iter(lines).try_into().expect(&text);
    assert_eq!(error.position().unwrap().line, lines[0]);
    lines.sort_unstable();
    (lines, text)
}

/// Runs three workgroups of 256 invocations, each with its number in `l`. The statements start on line 2.
fn in_workgroups(gpu: &Gpu, statements: &str) -> Result<Vec<u32>> {
    let wgsl = format!(
        "@compute @workgroup_size(256) fn main(@builtin(local_invocation_index) l: u32, @builtin(global_invocation_id) id: vec3u) {{
        {statements}
        }}
        struct Pair {{ a: u32, b: vec2u }}
        var<workgroup> s: array<u32, 256>;
        var<workgroup> pairs: array<Pair, 256>;
        var<workgroup> count: atomic<u32>;"
    );
    let kernel = Kernel::builder("probe", &wgsl)
        .field(Field::array("y", Type::of::<u32>()).mutable())
        .build()?;
    let mut y = vec![0; 768];
    gpu.dispatch(kernel.arguments().output("y", &mut y), [3, 1, 1])?;
    Ok(y)
}

#[test]
fn a_missing_barrier_is_found() {
    let mirror = |barrier| format!("s[l] = l + 1u;\n{barrier}\ny[id.x] = s[255u - l];");
    let expected = Vec::from_iter((0..768).map(|at| 256 - at % 256));
    assert_eq!(
        in_workgroups(super::cpu(), &mirror("")).unwrap(),
        expected,
        "with no check, it is hidden"
    );
    assert_eq!(in_workgroups(&CHECKED, &mirror("workgroupBarrier();")).unwrap(), expected);
    for barrier in ["", "storageBarrier();", "subgroupBarrier();"] {
        let (lines, text) = race(in_workgroups(&CHECKED, &mirror(barrier)));
        assert_eq!(lines, [2, 4]);
        assert!(
            text.contains(
                "this reads workgroup memory in a data race, in invocation 0 of workgroup (0, 0, 0)"
            ),
            "{text}"
        );
        assert!(
            text.contains("invocation 255 writes it too, with no barrier in between"),
            "{text}"
        );
    }
}

#[test]
fn each_kind_of_race_in_workgroup_memory_is_found() {
    let cases = [
        ("y[id.x] = s[l ^ 1u];\ns[l] = 1u;", [2, 3]),
        ("y[id.x] = s[0];\nif l == 0u { s[0] = 1u; }", [2, 3]),
        ("s[l / 2u] = l;", [2, 2]),
        ("s[0] = 7u;\nif l == 0u { s[0] = 8u; }", [2, 3]),
        ("pairs[l].b.y = l;\nlet whole = pairs[255u - l];\ny[id.x] = whole.a;", [2, 3]),
        (
            "for (var k = 0u; k < 2u; k++) { s[l] = k;\nworkgroupBarrier();\ny[id.x] += s[255u - l]; }",
            [2, 4],
        ),
        ("if id.x > 600u { s[3] = l; }", [2, 2]),
    ];
    for (statements, lines) in cases {
        assert_eq!(race(in_workgroups(&CHECKED, statements)).0, lines, "{statements}");
    }
}

#[test]
fn ordered_accesses_to_workgroup_memory_raise_no_alarm() {
    type Expected = fn(u32) -> u32;
    let cases: [(&str, Expected); 6] = [
        ("s[l] = l; s[l] += 1u; y[id.x] = s[l];", |l| l + 1),
        ("s[0] = 7u; workgroupBarrier(); y[id.x] = s[0];", |_| 7),
        ("s[l] = l; subgroupBarrier(); y[id.x] = s[l ^ 31u];", |l| l ^ 31),
        ("if l == 9u { s[0] = 4u; } y[id.x] = workgroupUniformLoad(&s[0]); s[0] = 5u;", |_| 4),
        (
            "atomicAdd(&count, 1u); atomicStore(&count, l); y[id.x] = atomicLoad(&count) / 999u;",
            |_| 0,
        ),
        (
            "pairs[l].a = l; pairs[255u - l].b = vec2(l); workgroupBarrier(); y[id.x] = pairs[l].b.x;",
            |l| 255 - l,
        ),
    ];
    for (statements, expected) in cases {
        assert_eq!(
            in_workgroups(&CHECKED, statements).unwrap(),
            Vec::from_iter((0..768).map(|at| expected(at % 256))),
            "{statements}"
        );
    }
}

/// Runs 3,000 items, each with its number in `i`, on tables of as many elements. The statements start on line 2.
fn in_items(statements: &str) -> Result<()> {
    let kernel = Kernel::builder("probe", &format!("fn kernel() {{\n{statements}\n}}"))
        .field(Field::array("i", Type::of::<u32>()).mutable())
        .field(Field::array("bytes", Type::of::<u8>()).mutable().whole())
        .field(Field::array("pairs", Type::of::<[u32; 2]>()).mutable().whole().rows(3))
        .build()?;
    let (mut i, mut bytes, mut pairs) =
        (Vec::from_iter(0..3000_u32), [0_u8; 3000], [[0_u32; 2]; 3000]);
    CHECKED
        .run(
            kernel
                .arguments()
                .output("i", &mut i)
                .output("bytes", &mut bytes)
                .output("pairs", &mut pairs),
        )
        .map(drop)
}

#[test]
fn races_between_items_are_found_in_one_chunk_or_in_two() {
    let (lines, text) = race(in_items("bytes_set(i, 1u);\nif i == 2999u { i = bytes_at(5u); }"));
    assert_eq!(lines, [2, 3]);
    assert!(
        text.contains("this reads element 5 of `bytes` in a data race, in item 2999"),
        "{text}"
    );
    assert!(text.contains("item 5 writes it too"), "{text}");
    let cases = [
        ("bytes_set(i / 2u, i % 2u);", [2, 2]),
        ("let old = bytes_at(0u);\nif i == 2500u { bytes_set(0u, old + 1u); }", [2, 3]),
        ("if i % 2990u == 1u { pairs_set(7u, 2u, vec2(1u, i)); }", [2, 2]),
        ("if i == 1u { bytes_set4(2u, vec4(1u)); }\nif i == 2u { i = bytes_at(11u); }", [2, 3]),
    ];
    for (statements, lines) in cases {
        assert_eq!(race(in_items(statements)).0, lines, "{statements}");
    }
}

#[test]
fn items_that_keep_to_their_own_elements_or_agree_raise_no_alarm() {
    in_items("bytes_set(2999u - i, bytes_at(2999u - i) + i); pairs_set(i / 3u, i % 3u, vec2(i));")
        .unwrap();
    in_items("bytes_set(i % 7u, 1u); i = bytes_at(7u + i % 9u);").unwrap();
}

#[test]
fn a_race_in_rust_names_both_lines_of_its_file() {
    #[gpu]
    fn shift(item: Item, table: &Scatter<f32>) {
        let next = table.get(item.index() + 1);
        table.set(item.index(), next);
    }
    let read = line!() as usize - 3;
    #[derive(GpuBindings)]
    #[gpu(kernel = shift)]
    struct Shift<'a> {
        #[gpu(whole)]
        table: &'a mut [f32],
    }
    let outcome = CHECKED.run_range(Shift { table: &mut [1.0; 9] }, 0..8);
    assert_eq!(outcome.as_ref().unwrap_err().field(), Some("table"));
    let (lines, text) = race(outcome);
    assert_eq!((lines, text.matches(file!()).count()), ([read, read + 1], 2), "{text}");
}

#[derive(GpuBindings)]
#[gpu(kernel = mistakes)]
struct Mistakes<'a> {
    y: &'a mut [u32],
    which: u32,
}

/// Each mistake is right on the host, where lanes and workgroups take turns.
#[gpu]
fn mistakes(group: Group<8>, y: &Scatter<u32>, which: u32) {
    let (first, mut tile, mut count) = (8 * group.id()[0], [0; 8], 0);
    group.each(|lane| {
        tile[lane.x] = 1; // written
        y.set(first + lane.x, 2); // stored
        match which {
            0 => y.set(first + lane.x, tile[lane.x / 2]), // neighbour
            1 if lane.x % 2 == 1 => count += 1,           // counted
            2 => tile[lane.x] = y.get(first + lane.x / 2), // loaded
            _ => {}
        }
    });
    // After the barrier, a lane may read what its own workgroup has stored.
    let other = if which == 3 { 0 } else { first };
    let total = group.sum(|lane| y.get(other + 7 - lane.x) + tile[7 - lane.x]); // summed
    group.each(|lane| y.set(first + lane.x, total + count));
}

#[test]
fn races_between_the_lanes_of_a_phase_and_between_workgroups_are_found() {
    let line_of = |mark: &str| {
        1 + include_str!("races.rs")
            .lines()
            .position(|it| it.ends_with(&format!("// {mark}")))
            .unwrap()
    };
    let run = |which, groups| {
        let mut y = vec![0; 8 * groups as usize];
        CHECKED.dispatch(Mistakes { y: &mut y, which }, [groups, 1, 1]).map(|_| y)
    };
    for (which, marks) in
        (0..).zip([["written", "neighbour"], ["counted", "counted"], ["stored", "loaded"]])
    {
        assert_eq!(race(run(which, 2)).0, marks.map(line_of));
    }
    assert!(race(run(3, 2)).0.contains(&line_of("summed")));
    assert_eq!((run(3, 1).unwrap(), run(4, 3).unwrap()), (vec![24; 8], vec![24; 24]));
}

#[test]
fn a_race_in_a_workgroups_own_row_is_found() {
    #[gpu]
    fn spread(group: Group<8>, row: &mut [u32], gap: u32) {
        group.each(|lane| {
            let other = row[lane.x ^ gap as usize];
            row[lane.x] = other + 1;
        });
    }
    let read = line!() as usize - 4;
    #[derive(GpuBindings)]
    #[gpu(kernel = spread)]
    struct Spread<'a> {
        #[gpu(rows = 8)]
        row: &'a mut [u32],
        gap: u32,
    }
    let mut row = Vec::from_iter(0..4000);
    CHECKED.dispatch(Spread { row: &mut row, gap: 0 }, [500, 1, 1]).unwrap();
    assert_eq!(row, Vec::from_iter(1..=4000));
    let (lines, text) = race(CHECKED.dispatch(Spread { row: &mut row, gap: 1 }, [500, 1, 1]));
    assert!(lines == [read, read + 1] && text.contains("of `row`"), "{text}");
}
