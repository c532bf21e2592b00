//! Rows in registers, rows that are not zeroed, vectors, and the stores of structs.

use gigabind::runtime::{Field, Kernel, Type};
use gigabind::{GpuBindings, GpuType, Slice, SliceMut, Strategy};

use super::strategy_of;
use crate::support::{assert_same, for_each_choice, forcing, noisy};

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    var hash = 0u;
    for (var c = 0u; c < cols; c++) {
        hash = hash * 31u + bytes_at(c);
        running_set(c, hash);
        let other = hash % cols;
        mixed_set(other, mixed_at(other) + mixed_at(c));
    }
}")]
struct Shuffle<'a> {
    #[gpu(rows = cols)]
    bytes: Slice<'a, u8>,
    #[gpu(out, rows = cols)]
    running: SliceMut<'a, u32>,
    #[gpu(rows = cols)]
    mixed: SliceMut<'a, u16>,
    cols: u32,
}

#[test]
fn a_cached_row_is_read_and_written_in_any_order() {
    for_each_choice(300, |case| {
        let cols = if case.len < 100 { [48, 272, 20, 7][case.below(4)] } else { 16 };
        let len = case.len * cols;
        let (bytes, mut mixed) =
            (case.values(len, |it| it as u8), case.values(len, |it| it as u16));
        let mut placed = (case.place(&bytes), case.place(&vec![9; len]), case.place(&mixed));
        let shuffle = Shuffle {
            bytes: placed.0.get(),
            running: placed.1.get_mut(),
            mixed: placed.2.get_mut(),
            cols: cols as u32,
        };
        case.gpu.run(shuffle).unwrap();
        let mut running = Vec::new();
        for (bytes, mixed) in bytes.chunks(cols).zip(mixed.chunks_mut(cols)) {
            let mut hash = 0_u32;
            for (c, byte) in bytes.iter().enumerate() {
                hash = hash.wrapping_mul(31).wrapping_add((*byte).into());
                running.push(hash);
                mixed[hash as usize % cols] = mixed[hash as usize % cols].wrapping_add(mixed[c]);
            }
        }
        placed.1.expect(&running);
        placed.2.expect(&mixed);
    });
    let (bytes, running, mixed) = ((&[0; 16][..]).into(), &mut [0; 16][..], &mut [0; 16][..]);
    let info = forcing()
        .inspect(&Shuffle { bytes, running: running.into(), mixed: mixed.into(), cols: 16 })
        .unwrap();
    assert_eq!(
        ["bytes", "running", "mixed"].map(|it| info.strategy(it)),
        [
            Strategy::WholeRow,
            Strategy::CachedLine { bytes: 64 },
            Strategy::CachedLine { bytes: 32 }
        ]
        .map(Some)
    );
    assert_eq!(info.to_string().matches("not zeroed first").count(), 1, "{info}");
}

/// Each text leaves some column of some row unwritten, or reads one before it writes it.
#[test]
fn an_out_row_starts_as_zeros_unless_the_kernel_is_sure_to_write_it_all() {
    let every = |test: &str, body: &str| format!("for (var c = 0u; c < {test}; c++) {{ {body} }}");
    let full = every("y_len()", "y_set(c, 1u);");
    let cases = [
        (full.clone(), [1, 1, 1, 1], true),
        (
            "y_set(1u, 1u); y_set(0u, 1u); y_set(3u, 1u); y_set(2u, 1u);".to_owned(),
            [1, 1, 1, 1],
            true,
        ),
        (format!("{full} y_set(1u, y_at(0u) + 1u);"), [1, 2, 1, 1], true),
        ("y_set(0u, 1u); y_set(1u, 1u); y_set(3u, 1u);".to_owned(), [1, 1, 0, 1], false),
        (every("n", "y_set(c, 1u);"), [1, 1, 1, 0], false),
        (every("3u", "y_set(c, 1u);"), [1, 1, 1, 0], false),
        (full.replace("c = 0u", "c = 1u"), [0, 1, 1, 1], false),
        (full.replace("c++", "c += 2u"), [1, 0, 1, 0], false),
        (every("y_len()", "y_set(c, y_at(c) + 1u);"), [1, 1, 1, 1], false),
        (every("y_len()", "y_set(c / 2u, 1u);"), [1, 1, 0, 0], false),
        (every("y_len()", "if c == n { break; } y_set(c, 1u);"), [1, 1, 1, 0], false),
        (every("y_len()", "if c == 1u { continue; } y_set(c, 1u);"), [1, 0, 1, 1], false),
        (every("y_len()", "y_set(c, 1u); c++;"), [1, 0, 1, 0], false),
        (format!("if n == 3u {{ return; }} {full}"), [0; 4], false),
        (format!("if n != 3u {{ {full} }}"), [0; 4], false),
        (
            "var c = 0u; if n == 3u { c = 2u; } while c < 4u { y_set(c, 1u); c++; }".to_owned(),
            [0, 0, 1, 1],
            false,
        ),
        (
            "var c = 0u; while c < 4u { c++; y_set(c % 4u | 1u, 1u); }".to_owned(),
            [0, 1, 0, 1],
            false,
        ),
    ];
    for (body, row, is_overwritten) in cases {
        let kernel = Kernel::builder("Fill", &format!("fn kernel() {{ {body} }}"))
            .field(Field::array("y", Type::of::<u32>()).rows(4).out())
            .field(Field::parameter("n", Type::of::<u32>()));
        let kernel = kernel.build().unwrap();
        let mut y = forcing().upload(&noisy(40)).unwrap();
        let arguments = kernel.arguments().output("y", &mut y).value("n", &3_u32);
        let info = forcing().inspect(&arguments).unwrap().to_string();
        assert_eq!(info.contains("not zeroed first"), is_overwritten, "{body}");
        forcing().run(arguments).unwrap();
        assert_eq!(y.to_vec().unwrap(), row.repeat(10), "{body}");
    }
}

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Record {
    keys: [u32; 3],
    tag: u16,
    flags: [u8; 2],
    values: [u32; 5],
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    few.keys.y += table_at(few.tag % table_len()).w;
    let tag = &few.tag;
    *tag += 1u;
    many.values[many.tag % 5u] ^= pairs_at(1u).y;
    many.keys = many.keys.zxy + pairs_at(0u).x;
}")]
struct Update<'a> {
    few: SliceMut<'a, Record>,
    many: SliceMut<'a, Record>,
    #[gpu(whole)]
    table: Slice<'a, [u32; 4]>,
    #[gpu(rows = 2)]
    pairs: Slice<'a, [u32; 2]>,
}

#[test]
fn the_members_that_a_kernel_leaves_alone_keep_their_values() {
    let record = |it: u32| Record {
        keys: [it >> 2, it >> 3, it >> 4],
        tag: it as u16,
        flags: [(it >> 16) as u8, (it >> 24) as u8],
        values: [1, 3, 5, 7, 9].map(|factor| it.wrapping_mul(factor)),
    };
    for_each_choice(1500, |case| {
        let (mut few, mut many) = (case.values(case.len, record), case.values(case.len, record));
        let (table, pairs) = (
            case.values(30, |it| [0, 0, 0, it >> 2]),
            case.values(2 * case.len, |it| [it >> 2, it]),
        );
        let (mut placed, (items, range)) = (
            (case.place(&few), case.place(&many), case.place(&table), case.place(&pairs)),
            case.range(case.len),
        );
        let update = Update {
            few: placed.0.get_mut(),
            many: placed.1.get_mut(),
            table: placed.2.get(),
            pairs: placed.3.get(),
        };
        case.gpu.run_range(update, range).unwrap();
        for at in items {
            let (few, many) = (&mut few[at], &mut many[at]);
            few.keys[1] += table[few.tag as usize % 30][3];
            few.tag = few.tag.wrapping_add(1);
            many.values[many.tag as usize % 5] ^= pairs[2 * at + 1][1];
            many.keys = [2, 0, 1].map(|axis| many.keys[axis] + pairs[2 * at][0]);
        }
        placed.0.expect(&few);
        placed.1.expect(&many);
    });
    let (few, many) = (&mut [record(1)][..], &mut [record(2)][..]);
    let update = Update {
        few: few.into(),
        many: many.into(),
        table: (&[[0; 4]][..]).into(),
        pairs: (&[[0; 2]; 2][..]).into(),
    };
    let expected =
        [Strategy::AssignedOnly, Strategy::Coalesced, Strategy::Vectors, Strategy::Vectors];
    assert_eq!(["few", "many", "table", "pairs"].map(|it| strategy_of(it, &update)), expected);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let start = x % bytes_len();
    for (var j = start; j < min(start + x % 90u, bytes_len()); j++) { y = y * 31u + words_at(j) + keys_at(bytes_at(j)); }
}")]
struct Walk<'a> {
    x: Slice<'a, u32>,
    #[gpu(whole)]
    bytes: Slice<'a, u8>,
    #[gpu(whole)]
    words: Slice<'a, u32>,
    #[gpu(whole)]
    keys: &'a [u32],
    #[gpu(out)]
    y: &'a mut [u32],
}

#[test]
fn items_walk_through_tables_up_to_their_last_element() {
    for_each_choice(900, |case| {
        let [x, words, keys] = [case.len, case.len, 256].map(|len| case.values(len, |it| it >> 1));
        let (bytes, mut y) = (case.values(case.len, |it| it as u8), vec![9; case.len]);
        let placed = (case.place(&x), case.place(&bytes), case.place(&words));
        case.gpu
            .run(Walk {
                x: placed.0.get(),
                bytes: placed.1.get(),
                words: placed.2.get(),
                keys: &keys,
                y: &mut y,
            })
            .unwrap();
        let step = |hash: u32, j: usize| {
            hash.wrapping_mul(31).wrapping_add(words[j] + keys[bytes[j] as usize])
        };
        let walk =
            |x: &u32| (*x as usize % case.len..case.len).take(*x as usize % 90).fold(0, step);
        assert_same(&y, &Vec::from_iter(x.iter().map(walk)));
    });
    let words = (&[0][..]).into();
    let walk = Walk { x: words, bytes: (&[0][..]).into(), words, keys: &[0], y: &mut [0] };
    assert!(matches!(
        ["bytes", "keys"].map(|it| strategy_of(it, &walk)),
        [Strategy::CachedLine { .. }, Strategy::Plain]
    ));
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn unused() -> vec4<u32> { return bytes_at4(0u); }
fn kernel() { for (var c = 0u; c < bytes_len(); c++) { sum += bytes_at(c) * c; } }")]
struct Weigh<'a> {
    #[gpu(rows = cols)]
    bytes: &'a [u8],
    #[gpu(out)]
    sum: &'a mut [u32],
    cols: u32,
}

#[test]
fn neither_an_unused_function_nor_empty_rows_upset_the_loads_of_a_row() {
    for cols in [0, 64] {
        let (bytes, mut sum) =
            (Vec::from_iter((0..100 * cols).map(|at| (at % 251) as u8)), [9; 100]);
        forcing().run(Weigh { bytes: &bytes, sum: &mut sum, cols: cols as u32 }).unwrap();
        let weigh = |row: usize| {
            (0..cols).map(|c| u32::from(bytes[row * cols + c]) * c as u32).sum::<u32>()
        };
        assert_eq!(sum, std::array::from_fn(weigh));
    }
    let mut y = [1; 100];
    forcing().run(SumRow { row: &[], y: &mut y, cols: 0 }).unwrap();
    assert_eq!(y, [1; 100]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { for (var c = 0u; c < row_len(); c++) { y += row_at(c); } }")]
struct SumRow<'a> {
    #[gpu(rows = cols)]
    row: &'a [u32],
    y: &'a mut [u32],
    cols: u32,
}
