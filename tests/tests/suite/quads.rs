//! `at4` and `set4`, wherever the data lies and however it is aligned.

use gigabind::{Error, Fault, GpuBindings, Slice, SliceMut};

use crate::support::{builder, for_all_cases, gpu};

macro_rules! reverses_quads_of {
    ($($test:ident: $element:ty, $make:expr;)*) => {$(
        #[test]
        fn $test() {
            /// Each row's quads turn round, and take in the same quad of the table.
            #[derive(GpuBindings)]
            #[gpu(wgsl = "
@compute @workgroup_size(4)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var quad = lane; 4u * quad < cols; quad += 4u) {
        let own = row_at4(quad).wzyx + table_at4(quad);
        row_set4(quad, own + row_at(4u * quad));
    }
}")]
            struct Turn<'a> {
                #[gpu(rows = cols)]
                row: SliceMut<'a, $element>,
                #[gpu(whole)]
                table: Slice<'a, $element>,
                cols: u32,
            }
            for_all_cases(600, |case| {
                let cols = [1, 3, 4, 6, 8, 12, 20][case.below(7)];
                let (rows, table) = (case.values(case.len, $make), case.values(case.below(24), $make));
                let (mut placed, beside) = (case.place(&rows), case.place(&table));
                let kernel = Turn { row: placed.get_mut(), table: beside.get(), cols: cols as u32 };
                case.gpu.dispatch(kernel, [case.len.div_ceil(cols) as u32, 1, 1]).unwrap();
                let at = |values: &[$element], k: usize| values.get(k).copied().unwrap_or_default();
                let turned = rows.chunks(cols).flat_map(|row| {
                    (0..row.len()).map(|k| at(row, k ^ 3) + at(&table, k) + row[k & !3])
                });
                placed.expect(&turned.collect::<Vec<_>>());
            });
        }
    )*};
}

reverses_quads_of! {
    of_bytes: i8, |it| (it % 80) as i8 - 40;
    of_halves: gigabind::bf16, |it| gigabind::bf16::from_f32((it % 80) as f32);
    of_words: u32, |it| it / 4;
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { table_set4(index(), 4u * index() + (index() >> 30u) + vec4(1u, 2u, 3u, 4u)); }"
)]
struct Number<'a> {
    #[gpu(whole, out_of_range = zero)]
    table: SliceMut<'a, u16>,
}

#[test]
fn a_table_takes_what_lies_within_it_and_drops_the_rest() {
    for_all_cases(5000, |case| {
        let mut table = case.place(&vec![7; case.len]);
        let quads = case.len as u64 / 4 + 3;
        case.gpu.run_range(Number { table: table.get_mut() }, 0..quads).unwrap();
        // Four times this index wraps to zero.
        case.gpu.run_range(Number { table: table.get_mut() }, 1 << 30..(1 << 30) + 1).unwrap();
        table.expect(&(1..=case.len as u16).collect::<Vec<_>>());
    });
}

#[test]
fn a_quad_that_only_ends_out_of_range_is_no_fault() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { table_set4(index(), vec4(1u)); }")]
    struct Fill<'a> {
        #[gpu(whole)]
        table: &'a mut [u16],
    }
    for gpu in [gpu(), &builder().checked(true).build().unwrap()] {
        let mut table = [0; 9];
        gpu.run_range(Fill { table: &mut table }, 0..3).unwrap();
        assert_eq!(table, [1; 9]);
        let error = gpu.run_range(Fill { table: &mut table }, 0..4).unwrap_err();
        assert!(matches!(error, Error::Fault { fault: Fault::OutOfRange, item: Some(3), .. }));
        assert!(error.to_string().contains("the quad 3 is out of range for `table`"), "{error}");
    }
}
