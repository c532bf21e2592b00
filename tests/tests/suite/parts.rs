//! A job on one part of a larger array gives the whole array's result, or is refused at any size.

use gigabind::files::{Array, ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};
use gigabind::runtime::{Edge, Field, Kernel, Type};
use gigabind::{Error, GpuBindings, Mismatch, Result, Slice};
use gigabind_kernels as kernels;

use crate::support::{assert_same, gpu};

/// An array of `shape` whose elements count from zero. It takes two blocks from 8 Mi elements on.
fn counting_file(shape: &[u64]) -> Array {
    let (path, info) =
        (tempfile::NamedTempFile::new().unwrap(), ArrayInfo::new("data", DType::U32, shape));
    let values = Vec::from_iter(0..info.len() as u32);
    let mut writer = ArrayWriter::create(&path, Header::new(Format::Npy, vec![info])).unwrap();
    writer.write(&values).and_then(|()| writer.finish()).unwrap();
    ArrayFile::open(&path).unwrap().arrays()[0].clone()
}

#[track_caller]
fn assert_refused<T>(outcome: Result<T>, words: &str) {
    let error = outcome.map(drop).unwrap_err();
    let is_refusal = matches!(error, Error::Mismatch { problem: Mismatch::Part { .. }, .. });
    assert!(is_refusal && error.to_string().contains(words), "{error}");
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { numbers_push(vec2(index(), row_at(0u))); count = row_len(); }")]
struct NumberRows<'a> {
    #[gpu(rows = cols)]
    row: Slice<'a, u32>,
    #[gpu(append)]
    numbers: &'a mut Vec<[u32; 2]>,
    #[gpu(reduce = sum)]
    count: &'a mut u32,
    cols: u32,
}

#[test]
fn rows_are_numbered_as_in_the_whole_array() {
    for (shape, cols, is_uploaded) in [(&[9 << 20][..], 1024, false), (&[9000, 1000], 1000, true)] {
        let (array, mut numbers, mut count) = (counting_file(shape), Vec::new(), 0);
        let outcome = array.for_each_block(|first, block: &[u32]| {
            let copy = gpu().upload(if is_uploaded { block } else { &[] })?;
            let row = if is_uploaded { (&copy).into() } else { block.into() };
            let job = gpu().job(NumberRows { row, numbers: &mut numbers, count: &mut count, cols });
            job.numbered_from(first).run().map(drop)
        });
        outcome.unwrap();
        assert_eq!(u64::from(count), array.info().len());
        assert_same(&numbers, &Vec::from_iter((0..count / cols).map(|row| [row, row * cols])));
    }
}

#[test]
fn what_cannot_be_done_in_parts_is_refused_even_on_a_file_of_one_block() {
    let (array, x) = (counting_file(&[12]), || Field::array("x", Type::of::<u32>()));
    let total = || Field::array("total", Type::of::<u32>());
    for (body, x, total, words) in [
        ("total = x_at(1);", x().halo(1, Edge::Clamp), total().sum(), "halo of `x`"),
        ("total = x;", x(), total().sum().out(), "start `total` afresh"),
        ("total_add(0u, x);", x(), total().atomic().out(), "start `total` afresh"),
        ("total = x + coord().x;", x(), total().sum(), "`coord()`"),
        ("total = x_at(0u);", x().whole(), total().sum(), "the table `x`"),
        ("total = x_at(0u);", x().rows(3), total().sum(), "cut an item of `x`"),
    ] {
        let mut builder =
            Kernel::builder("k", &format!("fn kernel() {{ {body} }}")).field(x).field(total);
        builder = builder.field(Field::parameter("size", Type::of::<[u32; 2]>()));
        let kernel =
            if body.contains("coord") { builder.shape("size") } else { builder }.build().unwrap();
        let run = |is_numbered: bool, is_per_block: bool| {
            array.for_each_block(|first, block: &[u32]| {
                let (mut total, arguments) =
                    ([0_u32], kernel.arguments().value("size", &[4_u32, 3]));
                let mut job =
                    gpu().job(arguments.input("x", block).output("total", &mut total)).range(0..4);
                job = if is_numbered { job.numbered_from(first) } else { job };
                if is_per_block { job.per_block() } else { job }.run().map(drop)
            })
        };
        assert_refused(run(true, false), words);
        assert_refused(run(false, false), words);
        run(false, true).unwrap();
    }
}

#[test]
fn positions_need_a_number_and_a_workgroup_kernel_takes_none() {
    let array = counting_file(&[12]);
    let unnumbered = array.for_each_block(|_, block: &[u32]| {
        gpu()
            .run(NumberRows { row: block.into(), numbers: &mut Vec::new(), count: &mut 0, cols: 4 })
            .map(drop)
    });
    assert_refused(unnumbered, "numbered_from");
    let kernel = Kernel::builder("k", "@compute @workgroup_size(1) fn main() {}").build().unwrap();
    assert_refused(gpu().job(kernel.arguments()).grid([1; 3]).numbered_from(0).run(), "workgroup");
    let sum = |_, block: &[u32]| kernels::sum(gpu(), block).map(|sum| assert_eq!(sum, 66));
    array.for_each_block(sum).unwrap();
}

#[test]
fn an_append_starts_afresh_only_on_parts_that_the_caller_has_cut() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { if x % 2u == 1u { odd_push(index()); } }")]
    struct Odd<'a> {
        x: &'a [u32],
        #[gpu(out, append)]
        odd: &'a mut Vec<u32>,
    }
    let mut odd = vec![1];
    let mut run = |first, x: &[u32]| gpu().job(Odd { x, odd: &mut odd }).numbered_from(first).run();
    let on_file = counting_file(&[12]).for_each_block(|first, x| run(first, x).map(drop));
    assert_refused(on_file, "start `odd` afresh");
    run(100, &[4, 5, 7]).unwrap();
    assert_eq!(odd, [101, 102]);
}
