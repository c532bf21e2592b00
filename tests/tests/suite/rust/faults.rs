//! What panics on the host is a fault with the same file, line and item on every engine.

use gigabind::view::{Atomic, Halo, Rows, Scatter, Team};
use gigabind::{Error, Fault, GpuBindings, Slice, SliceMut, gpu};
use gigabind_tests::helpers::{LINE_OF_PICK, pick};

use super::engines;
use crate::support::{INT64, builder, for_each_choice, lacks};

/// The line of this file that ends in a comment with `mark`.
fn line_of(mark: impl std::fmt::Display) -> usize {
    1 + include_str!("faults.rs")
        .lines()
        .position(|it| it.ends_with(&format!("// {mark}")))
        .unwrap()
}

#[track_caller]
fn expect(error: &Error, (kind, at): (Fault, u64), (file, line): (&str, usize), text: &str) {
    assert!(
        matches!(error, Error::Fault { fault, item, .. } if (*fault, *item) == (kind, Some(at))),
        "{error}"
    );
    assert_eq!(error.position().map(|it| it.line), Some(line), "{error}");
    assert!(
        error.to_string().contains(&format!("{file}:{line}:")) && error.to_string().contains(text),
        "{error}"
    );
}

#[derive(GpuBindings)]
#[gpu(kernel = risky)]
struct Risky<'a> {
    #[gpu(halo = 1, edge = clamp)]
    x: &'a [u32],
    #[gpu(out, rows = 2)]
    y: &'a mut [u32],
    #[gpu(whole)]
    table: &'a [u32],
    #[gpu(whole, rows = 2)]
    pairs: &'a [u32],
    #[gpu(atomic)]
    bins: &'a mut [u32],
    which: u32,
}

#[gpu]
fn risky(
    x: &Halo<u32>,
    y: &mut [u32],
    table: &[u32],
    pairs: &Rows<u32>,
    bins: &Atomic<u32>,
    which: u32,
) {
    let (bad, at) = (x.get(), x.get() as usize);
    match which {
        0 => y[0] = table[at],                                    // 0
        1 => y[at] = 1,                                           // 1
        2 => y[0] = [1, 2, 3][at],                                // 2
        3 => y[0] = table[1..3][at / 4],                          // 3
        4 => y[0] = table[..at].len() as u32,                     // 4
        5 => y[0] = table[at..2].len() as u32,                    // 5
        6 => y[0] = x.at([bad as i32]),                           // 6
        7 => y[0] = pairs.row(at).len() as u32,                   // 7
        8 => bins.add(at, 1),                                     // 8
        9 => _ = &mut y[at],                                      // 9
        10 => y[0] = 5 / (9 - bad),                               // 10
        11 => y[0] = 5 % (9 - bad),                               // 11
        12 => y[0] = (i32::MIN / (8 - bad as i32)) as u32,        // 12
        13 => y[0] = *table.get(at).unwrap(),                     // 13
        14 => y[0] = *table.get(at).expect("it is in the table"), // 14
        15 => assert!(bad < 9),                                   // 15
        16 => assert_ne!(bad, 9, "nine is {{bad}}"),              // 16
        17 if bad == 9 => panic!("*/ \"quoted\" é"),              // 17
        18 => y[0] = pick(table, bad),
        _ => {}
    }
}

#[test]
fn each_kind_names_its_line_and_the_lowest_item() {
    let mut x = vec![0; 70_000];
    (x[66_001], x[66_002], x[69_999]) = (9, 9, 9);
    let texts = [
        "9",
        "9",
        "9",
        "2",
        "9",
        "9",
        "the offset 9",
        "9",
        "9",
        "9",
        "divide by zero",
        "divisor of zero",
        "divide with overflow",
        "`None` value",
        "it is in the table",
        "assertion failed: bad < 9",
        "nine is",
        "*/ \"quoted\" é",
        "9",
    ];
    for gpu in engines() {
        for (which, text) in (0..).zip(texts) {
            let job = Risky {
                x: &x,
                y: &mut vec![0; 2 * x.len()],
                table: &[1; 4],
                pairs: &[1; 4],
                bins: &mut [0; 2],
                which,
            };
            let error = gpu.run(job).unwrap_err();
            let kind = if (10..18).contains(&which) { Fault::Panic } else { Fault::OutOfRange };
            let place =
                if which == 18 { ("helpers.rs", LINE_OF_PICK) } else { (file!(), line_of(which)) };
            expect(&error, (kind, 66_001), place, text);
            let field = [(0, "table"), (1, "y"), (6, "x"), (8, "bins"), (18, "table")]
                .into_iter()
                .find(|it| it.0 == which);
            assert!(field.is_none_or(|it| error.field() == Some(it.1)), "{error}");
        }
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = scan)]
struct Scan<'a> {
    x: Slice<'a, u32>,
    #[gpu(whole)]
    text: Slice<'a, u32>,
    #[gpu(whole)]
    marks: SliceMut<'a, u32>,
}

#[gpu]
fn scan(x: u32, text: &[u32], marks: &Scatter<u32>) {
    assert!(x != 7); // refused
    marks.set(x as usize % 8, 1);
    let mut at = x as usize;
    let letter = |at: usize| text[at]; // runs off
    while letter(at) != 5 {
        at += 1;
    }
    for _ in 0..text[at].wrapping_sub(1) {
        at = (at + text[0] as usize) % 3;
    }
}

#[test]
fn an_item_that_has_failed_leaves_its_loops_and_writes_no_table() {
    for gpu in engines() {
        let (text, mut marks) = (&[1, 5, 1, 1], gpu.zeros(8).unwrap());
        for (x, kind, mark) in [(2, Fault::OutOfRange, "runs off"), (7, Fault::Panic, "refused")] {
            let outcome = gpu.run(Scan {
                x: (&[0, x]).into(),
                text: text.into(),
                marks: (&mut marks).into(),
            });
            expect(&outcome.unwrap_err(), (kind, 1), (file!(), line_of(mark)), "");
        }
        assert_eq!(marks.to_vec().unwrap()[7], 0);
    }
}

#[test]
fn a_lane_that_has_failed_still_meets_its_team() {
    #[gpu]
    fn shrink(team: Team, row: &[u32], total: &mut u32) {
        *total = 1000;
        while *total > 500 {
            *total = team.sum(row.len(), |k| 1 / row[k]); // one lane
        }
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = shrink)]
    struct Shrink<'a> {
        #[gpu(rows = 400)]
        row: &'a [u32],
        total: &'a mut [u32],
    }
    for_each_choice(9, |case| {
        let (mut row, at) = (vec![1; 400 * case.len], case.below(400 * case.len));
        row[at] = 0;
        let error = case.gpu.run(Shrink { row: &row, total: &mut vec![0; case.len] }).unwrap_err();
        expect(&error, (Fault::Panic, at as u64 / 400), (file!(), line_of("one lane")), "zero");
    });
}

#[test]
fn a_usize_that_passes_32_bits_is_a_fault_and_never_wraps() {
    if lacks(INT64) {
        return;
    }
    #[gpu]
    fn grow(x: [u32; 2], y: &mut u32, which: u32) {
        let [a, b] = x.map(|it| it as usize);
        let result = match which {
            0 => a + b,
            1 => a * b,
            2 => a * 3,
            3 => a - b,
            4 => a << b,
            5 => a as i32 as usize,
            6 => (a as f32 * b as f32) as usize,
            _ => (a as u64 * b as u64) as usize,
        };
        *y = (result / 2) as u32;
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = grow)]
    struct Grow<'a> {
        x: &'a [[u32; 2]],
        y: &'a mut [u32],
        which: u32,
    }
    let (gpu, most) = (builder().native(false).build().unwrap(), u32::MAX);
    let cases = [
        ([most - 1, 1], most, [most, 1]),
        ([65_537, 65_535], most, [65_536, 65_536]),
        ([most / 3, 0], most, [most / 3 + 1, 0]),
        ([5, 5], 0, [5, 6]),
        ([1, 31], 1 << 31, [1, 32]),
        ([most / 2, 0], most / 2, [most, 0]),
        ([65_536, 32_768], 1 << 31, [65_536, 65_536]),
        ([most, 1], most, [most, 2]),
    ];
    for (which, (fits, result, passes)) in (0..).zip(cases) {
        let mut y = [0];
        gpu.run(Grow { x: &[fits], y: &mut y, which }).unwrap();
        assert_eq!(y, [result / 2], "{which}");
        let error = gpu.run(Grow { x: &[passes], y: &mut y, which }).unwrap_err();
        assert!(
            matches!(error, Error::Fault { fault: Fault::Panic, .. })
                && error.to_string().contains("32 bits"),
            "{which}: {error}"
        );
    }
}

#[test]
fn a_fault_in_a_chain_or_a_reduction_names_its_own_line() {
    #[gpu]
    const NOTHING: u32 = 0;
    #[gpu]
    fn add_small(a: u32, b: u32) -> u32 {
        assert!(a < 100 && b < 100); // combining
        a + b
    }
    #[gpu]
    fn invert(x: &mut u32, sum: &mut u32) {
        *x = 12 / *x; // inverting
        *sum = *x;
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = invert)]
    struct Invert<'a> {
        x: SliceMut<'a, u32>,
        #[gpu(out, reduce = add_small, identity = NOTHING)]
        sum: &'a mut u32,
    }
    for gpu in engines() {
        let (mut x, mut sums) = ([1, 2, 20, 3], [0; 2]);
        let outcome = gpu.chain(|chain| {
            let x = chain.update(&mut x);
            sums.iter_mut().try_for_each(|sum| chain.run(Invert { x: x.into(), sum }))
        });
        expect(&outcome.unwrap_err(), (Fault::Panic, 2), (file!(), line_of("inverting")), "zero");
        let error = gpu.run(Invert { x: (&mut [1; 300]).into(), sum: &mut 0 }).unwrap_err();
        assert_eq!(error.position().map(|it| it.line), Some(line_of("combining")), "{error}");
    }
}

#[test]
fn a_float_past_32_bits_is_out_of_range_as_an_index() {
    #[gpu]
    fn count(x: [f32; 2], weights: &[u32], bins: &Atomic<u32>) {
        let weight = weights[x[0] as usize]; // weighing
        bins.add(x[1] as usize, weight); // counting
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = count)]
    struct Count<'a> {
        x: &'a [[f32; 2]],
        #[gpu(whole)]
        weights: &'a [u32],
        #[gpu(atomic)]
        bins: &'a mut [u32],
    }
    for gpu in engines() {
        let (weights, mut bins) = (&[3, 5], [0; 2]);
        gpu.run(Count { x: &[[f32::NAN, 1.9], [1.0, -7.0]], weights, bins: &mut bins }).unwrap();
        assert_eq!(bins, [5, 3]);
        for (x, mark) in [([4_294_967_296.0, 0.0], "weighing"), ([0.0, 1e30], "counting")] {
            let error = gpu.run(Count { x: &[[0.0; 2], x], weights, bins: &mut bins }).unwrap_err();
            assert!(
                matches!(error, Error::Fault { fault: Fault::OutOfRange, item: Some(1), .. }),
                "{error}"
            );
            assert_eq!(error.position().map(|it| it.line), Some(line_of(mark)), "{error}");
        }
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = products)]
struct Products<'a> {
    x: &'a mut [u32],
    factor: u32,
}

#[gpu]
fn products(x: &mut u32, factor: u32) {
    let first = *x as usize;
    for at in first..first + 2 {
        *x = (at * factor as usize / 2) as u32; // product in a loop
    }
}

#[test]
fn a_product_in_a_loop_may_reach_the_last_usize_of_a_device_and_no_further() {
    let gpu = crate::support::builder().native(false).build().unwrap();
    for (x, factor, half) in [(65_536, 65_535, u32::MAX / 2), (1 << 31, 0, 0)] {
        let mut x = [x];
        gpu.run(Products { x: &mut x, factor }).unwrap();
        assert_eq!(x, [half]);
    }
    let error = gpu.run(Products { x: &mut [65_536, 65_537], factor: 65_535 }).unwrap_err();
    expect(&error, (Fault::Panic, 1), (file!(), line_of("product in a loop")), "usize");
}
