//! Mistakes that would build and give a wrong result: drift, wrapped extents and false identities.

use gigabind::runtime::{Field, Kernel, Type};
use gigabind::{Error, GpuBindings, Mismatch, Slice};

use crate::support::{for_all_cases, gpu};

fn refusal(wgsl: &str, fields: impl IntoIterator<Item = Field>) -> Option<String> {
    let builder = fields.into_iter().fold(Kernel::builder("k", wgsl), |all, it| all.field(it));
    builder.build().err().map(|error| error.to_string())
}

#[test]
fn an_override_that_lost_its_field_is_refused_in_both_kinds_of_kernel() {
    for kernel in [
        "fn kernel() { x *= scale; USE }",
        "@compute @workgroup_size(1) fn main() { x[0] *= scale; USE }",
    ] {
        let build = |parameter: &str, statement: &str| {
            let wgsl = format!("override scale: f32 = 1.0; {}", kernel.replace("USE", statement));
            refusal(
                &wgsl,
                [
                    Field::array("x", Type::of::<f32>()).mutable(),
                    Field::parameter(parameter, Type::of::<f32>()),
                ],
            )
        };
        for statement in ["", "let factor = 2.0; _ = factor;"] {
            assert!(
                build("factor", statement)
                    .unwrap()
                    .contains("nothing uses the parameter `factor`, and the override `scale`")
            );
        }
        assert_eq!([build("scale", ""), build("factor", "_ = factor;")], [None, None]);
    }
}

#[test]
fn an_out_field_of_any_role_must_be_written() {
    let y = || Field::array("y", Type::of::<u32>()).out();
    for (field, reads, writes) in [
        (y(), "var y = 1u; y += 1u;", "put(&y);"),
        (y().sum(), "_ = y;", "y = 1u;"),
        (y().rows(4), "_ = y_at(0u);", "y_set4(0u, vec4u());"),
        (y().whole(), "_ = y_len();", "y_set(0u, 1u);"),
        (y().atomic(), "", "y_max(0u, 1u);"),
        (y().append(), "", "y_push(1u);"),
    ] {
        let wgsl = |body| {
            format!(
                "fn put(to: ptr<private, u32>) {{ *to = 1u; }} fn kernel() {{ {body} }} fn other() {{ {writes} }}"
            )
        };
        assert!(
            refusal(&wgsl(reads), [field.clone()]).unwrap().contains("never assigns `y`"),
            "{reads}"
        );
        assert_eq!(refusal(&wgsl(writes), [field]), None);
    }
}

#[test]
fn a_name_in_a_run_time_type_cannot_be_shader_text() {
    for name in ["a: u32 } fn evil() {} struct T { b", "", "a b", "loop", "a/**/"] {
        let types = [("S", name), (name, "a")]
            .map(|(own, member)| Type::structure(own, [(member, Type::of::<u32>())]));
        for ty in types {
            assert!(
                refusal("fn kernel() { _ = s; }", [Field::array("s", Type::array(ty, 1))])
                    .unwrap()
                    .contains("WGSL")
            );
        }
    }
}

#[test]
fn an_extent_that_overflows_is_refused() {
    macro_rules! outcome {
        ($($rows:tt)*) => {{
            #[derive(GpuBindings)]
            #[gpu(wgsl = "fn kernel() { y = m_len(); }")]
            struct Measure<'a> {
                #[gpu(rows = $($rows)*)]
                m: &'a [u8],
                y: &'a mut [u32],
                size: [u32; 2],
            }
            |size| {
                let mut y = [0];
                gpu().run(Measure { m: &[0; 4], y: &mut y, size }).map(|_| y[0])
            }
        }};
    }
    // Each wraps to 4 for the second size.
    let check = |run: &dyn Fn([u32; 2]) -> gigabind::Result<u32>, fitting, wrapping| {
        assert_eq!(run(fitting).unwrap(), 4);
        assert!(matches!(
            run(wrapping),
            Err(Error::Mismatch { problem: Mismatch::NegativeExtent { .. }, .. })
        ));
    };
    let large = [(1 << 30) + 1, 4];
    check(&outcome!(size[0] * size[1]), [2, 2], large);
    check(&outcome!((size[0] * size[1]).max(1)), [2, 2], large);
    check(&outcome!((u64::from(size[0]) * size[1] as u64) as u32), [2, 2], large);
    check(&outcome!(size.iter().product::<u32>()), [2, 2], large);
    check(&outcome!(size[0] << 2), [1, 0], large);
    check(&outcome!(size[0] + size[1]), [2, 2], [u32::MAX, 5]);
    check(&outcome!(size[0] - size[1]), [5, 1], [3, u32::MAX]);
    check(&outcome!(size[0].pow(2)), [2, 0], [(1 << 31) + 2, 0]);
    check(&outcome!((size[0] as f32 * 0.5) as u32 * size[1]), [4, 2], [4, (1 << 31) + 2]);
}

#[test]
fn an_identity_that_is_not_neutral_counts_once_at_any_cut() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
        fn plus(a: u32, b: u32) -> u32 { return a + b; }
        fn later(a: u32, b: u32) -> u32 { return b; }
        fn kernel() { fresh = x; held = x; last = x; }")]
    struct Fold<'a> {
        x: Slice<'a, u32>,
        #[gpu(out, reduce = plus, identity = "1000u")]
        fresh: &'a mut u32,
        #[gpu(reduce = plus, identity = "1000u")]
        held: &'a mut u32,
        #[gpu(out, reduce = later, identity = "7u")]
        last: &'a mut u32,
    }
    for_all_cases(20_000, |case| {
        let (values, (range, items)) = (case.values(case.len, |n| n % 1000), case.range(case.len));
        let (x, mut fresh, mut held, mut last) = (case.place(&values), 5, 5, 5);
        let fold = Fold { x: x.get(), fresh: &mut fresh, held: &mut held, last: &mut last };
        case.gpu.run_range(fold, items).unwrap();
        let (sum, expected_last) =
            (values[range.clone()].iter().sum::<u32>(), values[range].last());
        assert_eq!([fresh, held, last], [1000 + sum, 5 + sum, *expected_last.unwrap_or(&7)]);
    });
}

#[test]
fn a_field_may_end_a_range_in_the_length_of_rows() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { len = row_len(); }")]
    struct Measure<'a> {
        #[gpu(rows = dims[..axes as usize].iter().product::<u32>())]
        row: &'a [u8],
        #[gpu(out)]
        len: &'a mut [u32],
        dims: [u32; 3],
        axes: u32,
    }
    let mut len = [0];
    gpu().run(Measure { row: &[0; 6], len: &mut len, dims: [2, 3, 5], axes: 2 }).unwrap();
    assert_eq!(len, [6]);
}
