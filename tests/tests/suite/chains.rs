//! A chain gives what its kernels give one by one, and a file what the same data gives in memory.

use std::ops::ControlFlow;
use std::path::Path;

use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};
use gigabind::runtime::{Arguments, Edge, Field, Kernel, Type};
use gigabind::{Error, Gpu, GpuBindings, Slice, SliceMut};

use crate::support::{
    Case, assert_same, builder, copying, counting, for_all_cases, for_each_choice, gpu, noisy,
};

/// Every array has a multiple of this many elements.
const ROW: usize = 3;

/// A kernel from `x` to `y`, with the same arithmetic in Rust. The rest of its effect goes to `z`.
struct Stage {
    kernel: Kernel,
    side: Side,
    reference: fn(&[u32], &mut [u32], &mut Vec<u32>),
}

#[derive(Clone, Copy)]
enum Side {
    None,
    Array(usize),
    Pushes,
}

fn near(x: &[u32], at: usize, step: isize, edge: Edge) -> u32 {
    let (at, len) = (at as isize + step, x.len() as isize);
    match edge {
        Edge::Wrap => x[at.rem_euclid(len) as usize],
        Edge::Clamp => x[at.clamp(0, len - 1) as usize],
        _ => x.get(at as usize).copied().unwrap_or(0),
    }
}

fn each(y: &mut [u32], mut value: impl FnMut(usize, u32) -> u32) {
    y.iter_mut().enumerate().for_each(|(at, it)| *it = value(at, *it));
}

fn stages() -> Vec<Stage> {
    let [x, y, z] = ["x", "y", "z"].map(|name| move || Field::array(name, Type::of::<u32>()));
    let stage = |body: &str, fields: Vec<Field>, side, reference| {
        let builder = Kernel::builder(
            "stage",
            &format!("const K = {}u;\nfn kernel() {{ {body} }}", body.len()),
        );
        Stage {
            kernel: fields.into_iter().fold(builder, |it, field| it.field(field)).build().unwrap(),
            side,
            reference,
        }
    };
    vec![
        stage("y = x ^ index();", vec![x(), y().out()], Side::None, |x, y, _| {
            each(y, |at, _| x[at] ^ at as u32)
        }),
        stage("if x % 2u == 0u { y = x / 2u; }", vec![x(), y().out()], Side::None, |x, y, _| {
            each(y, |at, _| if x[at] % 2 == 0 { x[at] / 2 } else { 0 })
        }),
        stage(
            "y = x_at(-2) ^ (x_at(1) >> 1u);",
            vec![x().halo(2, Edge::Clamp), y().out()],
            Side::None,
            |x, y, _| {
                each(y, |at, _| near(x, at, -2, Edge::Clamp) ^ near(x, at, 1, Edge::Clamp) >> 1)
            },
        ),
        stage(
            "y = x_at(-1) ^ (x_at(1) >> 1u);",
            vec![x().halo(1, Edge::Wrap), y().out()],
            Side::None,
            |x, y, _| {
                each(y, |at, _| near(x, at, -1, Edge::Wrap) ^ near(x, at, 1, Edge::Wrap) >> 1)
            },
        ),
        stage(
            "for (var k = 0u; k < 3u; k++) { y_set(k, x_at(2u - k)); }",
            vec![x().rows(3), y().rows(3).out()],
            Side::None,
            |x, y, _| each(y, |at, _| x[at - at % ROW + 2 - at % ROW]),
        ),
        stage(
            "y = x_at(x_len() - 1u - index());",
            vec![x().whole(), y().out()],
            Side::None,
            |x, y, _| each(y, |at, _| x[x.len() - 1 - at]),
        ),
        stage("y = ~x; z = x;", vec![x(), y().out(), z().sum()], Side::Array(1), |x, y, z| {
            each(y, |at, _| {
                z[0] = z[0].wrapping_add(x[at]);
                !x[at]
            })
        }),
        stage(
            "y = x_at(3); z_add(x % 5u, 1u);",
            vec![x().halo(3, Edge::Zero), y().out(), z().atomic()],
            Side::Array(5),
            |x, y, z| {
                each(y, |at, _| {
                    z[x[at] as usize % 5] += 1;
                    near(x, at, 3, Edge::Zero)
                })
            },
        ),
        stage(
            "y = x >> 1u; for (var k = 0u; k < x % 4u; k++) { z_push(x); }",
            vec![x(), y().out(), z().append()],
            Side::Pushes,
            |x, y, z| {
                each(y, |at, _| {
                    z.extend(vec![x[at]; x[at] as usize % 4]);
                    x[at] >> 1
                })
            },
        ),
        // This one is last, as a file that is being written cannot be its `y`.
        stage("y ^= x >> 3u;", vec![x(), y().mutable()], Side::None, |x, y, _| {
            each(y, |at, y| y ^ x[at] >> 3)
        }),
    ]
}

impl Stage {
    fn side(&self) -> Vec<u32> {
        vec![1; if let Side::Array(len) = self.side { len } else { 0 }]
    }

    fn arguments<'a>(
        &'a self,
        x: Slice<'a, u32>,
        y: SliceMut<'a, u32>,
        z: &'a mut Vec<u32>,
    ) -> Arguments<'a> {
        let given = self.kernel.arguments().input("x", x).output("y", y);
        match self.side {
            Side::None => given,
            Side::Array(_) => given.output("z", z),
            Side::Pushes => given.vector("z", z),
        }
    }
}

fn header(len: usize) -> Header {
    Header::new(Format::Npy, vec![ArrayInfo::new("data", DType::U32, &[len as u64])])
}

pub(crate) fn saved(path: &Path, values: &[u32]) -> ArrayFile {
    let mut writer = ArrayWriter::create(path, header(values.len())).unwrap();
    writer.write(values).and_then(|()| writer.finish()).unwrap();
    ArrayFile::open(path).unwrap()
}

fn loaded(path: &Path) -> Vec<u32> {
    ArrayFile::open(path).unwrap().arrays()[0].to_vec().unwrap()
}

/// Runs random stages between an input, two arrays that are updated, and two temporaries.
fn check_chain(case: &Case, stages: &[Stage]) {
    let len = case.len / ROW * ROW;
    let mut arrays =
        [0, 1, 2, 3, 4].map(|number| case.values(len, |it| if number < 3 { it } else { 0 }));
    let (input, mut first, mut second) =
        (case.place(&arrays[0]), case.place(&arrays[1]), case.place(&arrays[2]));
    let (mut steps, mut from) = (Vec::new(), 0);
    for _ in 0..=case.below(5) {
        let to = 1 + (from + case.below(3)) % 4;
        steps.push((case.below(stages.len()), from, to));
        from = if case.below(5) == 0 { case.below(5) } else { to };
    }
    println!("{steps:?}");
    let mut sides = Vec::from_iter(steps.iter().map(|it| stages[it.0].side()));
    let outcome = case.gpu.chain(|chain| {
        let known = [
            chain.input(input.get()),
            chain.update(first.get_mut()),
            chain.update(second.get_mut()),
        ];
        let handles = [&known[..], &[chain.temporary(len), chain.temporary(len)]].concat();
        steps.iter().zip(&mut sides).try_for_each(|(&(stage, from, to), side)| {
            chain.run(stages[stage].arguments(handles[from].into(), handles[to].into(), side))
        })
    });
    outcome.unwrap();
    for (&(stage, from, to), side) in steps.iter().zip(&sides) {
        let mut expected = stages[stage].side();
        (stages[stage].reference)(&arrays[from].clone(), &mut arrays[to], &mut expected);
        assert_same(side, &expected);
    }
    first.expect(&arrays[1]);
    second.expect(&arrays[2]);
}

#[test]
fn a_chain_equals_its_stages_at_any_cut() {
    let stages = stages();
    for_all_cases(1500, |case| check_chain(case, &stages));
}

#[test]
fn a_chain_equals_its_stages_in_every_strategy() {
    let stages = stages();
    for_each_choice(6000, |case| check_chain(case, &stages));
}

#[test]
fn a_file_equals_memory_alone_and_in_a_chain() {
    let (stages, folder) = (stages(), tempfile::tempdir().unwrap());
    for_all_cases(1500, |case| {
        let mut values = case.values(case.len / ROW * ROW, |it| it);
        let (path, len) = (folder.path().join("x.npy"), values.len());
        let (file, mut writer) =
            (saved(&path, &values), ArrayWriter::create(&path, header(len)).unwrap());
        let steps = Vec::from_iter((0..=case.below(3)).map(|_| case.below(stages.len() - 1)));
        println!("{steps:?}");
        let mut sides = Vec::from_iter(steps.iter().map(|it| stages[*it].side()));
        let (x, y) = (file.arrays()[0].as_slice().unwrap(), writer.as_slice_mut().unwrap());
        match steps[..] {
            [stage] => case.gpu.run(stages[stage].arguments(x, y, &mut sides[0])),
            _ => case.gpu.chain(|chain| {
                let mut arrays = vec![chain.input(x)];
                arrays.extend(steps[1..].iter().map(|_| chain.temporary(len)));
                arrays.push(chain.output(y));
                steps.iter().zip(&mut sides).zip(arrays.array_windows()).try_for_each(
                    |((stage, side), &[x, y])| {
                        chain.run(stages[*stage].arguments(x.into(), y.into(), side))
                    },
                )
            }),
        }
        .unwrap();
        writer.finish().unwrap();
        for (stage, side) in steps.iter().zip(&sides) {
            let mut expected = stages[*stage].side();
            (stages[*stage].reference)(&values.clone(), &mut values, &mut expected);
            assert_same(side, &expected);
        }
        assert_same(&loaded(&path), &values);
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = x * by + 1u; }")]
struct Scale<'a> {
    x: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    by: u32,
}

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "fn kernel() { y = u_at(-1, 1) + 3u * u_at(1, -1); }")]
struct Slant<'a> {
    #[gpu(halo = 1, edge = mirror)]
    u: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
    size: [u32; 2],
}

/// Scales `x`, slants it twice, and scales it again.
pub(crate) fn four_stages(
    gpu: &Gpu,
    x: Slice<u32>,
    y: SliceMut<u32>,
    size: [u32; 2],
) -> gigabind::Result<gigabind::Report> {
    gpu.chain(|chain| {
        let [a, b] = [(); 2].map(|()| chain.temporary(x.len()));
        chain.run(Scale { x, y: a.into(), by: 3 })?;
        chain.run(Slant { u: a.into(), y: b.into(), size })?;
        chain.run(Slant { u: b.into(), y: a.into(), size })?;
        chain.run(Scale { x: a.into(), y, by: 5 })
    })
}

pub(crate) fn one_by_one(values: &[u32], size: [u32; 2]) -> Vec<u32> {
    let (mut a, mut b) = (values.to_vec(), values.to_vec());
    gpu().run(Scale { x: values.into(), y: (&mut a).into(), by: 3 }).unwrap();
    gpu().run(Slant { u: (&a).into(), y: (&mut b).into(), size }).unwrap();
    gpu().run(Slant { u: (&b).into(), y: (&mut a).into(), size }).unwrap();
    a.iter().map(|it| it.wrapping_mul(5).wrapping_add(1)).collect()
}

#[test]
fn halos_in_a_shape_widen_through_the_stages() {
    let test = |case: &Case| {
        let width = 1 + case.below(70);
        let (values, size) = (
            case.values(case.len / width * width, |it| it),
            [width, case.len / width].map(|it| it as u32),
        );
        let (x, mut y) = (case.place(&values), case.place(&values));
        four_stages(case.gpu, x.get(), y.get_mut(), size).unwrap();
        y.expect(&one_by_one(&values, size));
    };
    for_all_cases(2000, test);
    for_each_choice(9000, test);
}

#[test]
fn data_past_the_devices_memory_crosses_the_bus_once() {
    let gpu = copying().shared_memory(false).memory_budget(1 << 20).build().unwrap();
    let (values, size) = (noisy(1 << 19), [64, 1 << 13]);
    let mut y = vec![0; values.len()];
    let report = four_stages(&gpu, (&values).into(), (&mut y).into(), size).unwrap();
    assert_same(&y, &one_by_one(&values, size));
    assert_eq!(report.bytes_downloaded(), 1 << 21);
    assert!(report.bytes_uploaded() < (1 << 21) * 11 / 10, "{report}");
}

#[test]
fn a_scalar_from_an_earlier_stage_has_all_of_its_result() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { top = x; }")]
    struct Top<'a> {
        x: Slice<'a, u32>,
        #[gpu(out, reduce = max)]
        top: SliceMut<'a, u32>,
    }
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x = top - x; }")]
    struct Flip<'a> {
        x: SliceMut<'a, u32>,
        #[gpu(scalar)]
        top: Slice<'a, u32>,
    }
    for_all_cases(2000, |case| {
        let values = case.values(case.len, |it| it);
        let mut placed = case.place(&values);
        let outcome = case.gpu.chain(|chain| {
            let (x, top) = (chain.update(placed.get_mut()), chain.temporary(1));
            chain.run(Top { x: x.into(), top: top.into() })?;
            chain.run(Flip { x: x.into(), top: top.into() })
        });
        outcome.unwrap();
        let top = values.iter().max().unwrap_or(&0);
        placed.expect(&Vec::from_iter(values.iter().map(|it| top - it)));
    });
}

#[test]
fn progress_reaches_its_total_and_can_cancel() {
    let (gpu, values) = (builder().max_chunk_bytes(400).build().unwrap(), noisy(3000));
    for stops_at in [u64::MAX, 1000] {
        let (mut y, mut seen) = (values.clone(), Vec::new());
        let outcome = gpu.chain(|chain| {
            chain.on_progress(|it| {
                seen.push((it.done, it.total));
                if it.done < stops_at { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            let between = chain.temporary(values.len());
            chain.run(Scale { x: (&values).into(), y: between.into(), by: 3 })?;
            chain.run(Slant { u: between.into(), y: (&mut y).into(), size: [10, 300] })
        });
        assert!(seen.len() > 2 && seen.is_sorted());
        match outcome {
            Ok(_) => assert_eq!((stops_at, seen.last()), (u64::MAX, Some(&(6000, 6000)))),
            Err(error) => {
                assert!(stops_at == 1000 && matches!(error, Error::Cancelled { .. }), "{error}")
            }
        }
    }
}

#[test]
fn a_fault_in_a_fused_stage_names_that_stage() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { x = table_at(x); }")]
    struct Look<'a> {
        x: SliceMut<'a, u32>,
        #[gpu(whole)]
        table: &'a [u32],
    }
    let (x, mut y) = ([0, 1, 5, 0], [0; 4]);
    let outcome = gpu().chain(|chain| {
        let y = chain.output(&mut y);
        chain.run(Scale { x: (&x).into(), y: y.into(), by: 2 })?;
        chain.run(Look { x: y.into(), table: &[7; 4] })
    });
    let message = outcome.unwrap_err().to_string();
    assert!(["Look", "table", "item 2"].iter().all(|it| message.contains(it)), "{message}");
}

#[test]
fn a_chain_that_is_refused_writes_nothing() {
    let (x, mut y, mut stray) = ([1, 2, 3], [9; 3], None);
    let outcome = gpu().chain(|chain| {
        let (x, y) = (chain.input(&x), chain.output(&mut y));
        stray = Some(y);
        chain.run(Scale { x: x.into(), y: y.into(), by: 2 })?;
        assert!(chain.run(Scale { x: y.into(), y: x.into(), by: 2 }).is_err());
        assert!(chain.run(Scale { x: y.into(), y: y.into(), by: 2 }).is_err());
        chain.run(Scale { x: x.into(), y: chain.temporary(4).into(), by: 2 })
    });
    assert!(matches!(outcome, Err(Error::Mismatch { .. })) && y == [9; 3]);
    let stray = || Scale { x: (&x).into(), y: stray.unwrap().into(), by: 2 };
    assert!(gpu().run(stray()).is_err() && gpu().chain(|chain| chain.run(stray())).is_err());
}

#[test]
fn a_writers_array_is_written_in_order_and_never_read() {
    let (folder, values) = (tempfile::tempdir().unwrap(), noisy(100));
    let path = folder.path().join("y.npy");
    let mut writer = ArrayWriter::create(&path, header(100)).unwrap();
    let (stages, mut side) = (stages(), Vec::new());
    let update = stages.last().unwrap().arguments(
        (&values).into(),
        writer.as_slice_mut().unwrap(),
        &mut side,
    );
    assert!(gpu().run(update).unwrap_err().to_string().contains("`out`"));
    let mut part = |items| {
        gpu().run_range(Scale { x: (&values).into(), y: writer.as_slice_mut()?, by: 1 }, items)
    };
    assert!(part(40..100).unwrap_err().to_string().contains("in order"));
    part(0..40).and_then(|_| part(40..100)).unwrap();
    assert!(writer.pending().is_none());
    writer.finish().unwrap();
    assert_same(&loaded(&path), &Vec::from_iter(values.iter().map(|it| it.wrapping_add(1))));
}

#[test]
fn ragged_rows_and_primitives_read_files() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { for (var k = 0u; k < v_len(); k++) { y ^= v_at(k); } }")]
    struct Fold<'a> {
        #[gpu(offsets)]
        starts: Slice<'a, u32>,
        #[gpu(ragged = starts)]
        v: Slice<'a, u32>,
        #[gpu(out)]
        y: SliceMut<'a, u32>,
    }
    let folder = tempfile::tempdir().unwrap();
    for_all_cases(500, |case| {
        let starts = crate::ragged::offsets(case, 10);
        let values = case.values(starts[case.len] as usize, |it| it);
        let files = [("s", &starts), ("v", &values)]
            .map(|(name, values)| saved(&folder.path().join(name), values));
        let ([offsets, v], mut y) = (
            files.each_ref().map(|it| it.arrays()[0].as_slice().unwrap()),
            case.place(&starts[1..]),
        );
        case.gpu.run(Fold { starts: offsets, v, y: y.get_mut() }).unwrap();
        let fold = |&[start, end]: &[u32; 2]| {
            values[start as usize..end as usize].iter().fold(0, |a, b| a ^ b)
        };
        y.expect(&Vec::from_iter(starts.array_windows().map(fold)));
        assert_eq!(gigabind_kernels::max(case.gpu, v).unwrap(), values.iter().copied().max());
    });
}

#[test]
fn a_file_is_finished_only_if_a_chain_has_written_all_of_it_and_succeeded() {
    let (folder, values) = (tempfile::tempdir().unwrap(), noisy(100));
    let (path, stages) = (folder.path().join("y.npy"), stages());
    let mut writer = ArrayWriter::create(&path, header(100)).unwrap();
    let in_part = gpu().chain(|chain| {
        let y = chain.output(writer.as_slice_mut()?);
        chain.run_range(Scale { x: (&values).into(), y: y.into(), by: 1 }, 0..50)
    });
    assert!(in_part.unwrap_err().to_string().contains("all of its array"));
    let refused = gigabind_kernels::random::<u32>(gpu(), 1, 0, writer.as_slice_mut().unwrap());
    assert!(refused.unwrap_err().to_string().contains("in memory"));

    // The second stage reads a table from its end, and has one item too many.
    let (mut side, mut longer) = (Vec::new(), vec![0; 101]);
    let outcome = gpu().chain(|chain| {
        chain.run(Scale { x: (&values).into(), y: writer.as_slice_mut()?, by: 1 })?;
        chain.run_range(
            stages[5].arguments((&values).into(), (&mut longer).into(), &mut side),
            0..101,
        )
    });
    assert!(matches!(outcome, Err(Error::Fault { .. })), "{outcome:?}");
    assert!(writer.finish().is_err() && !path.exists());
}

#[test]
fn neighbouring_element_wise_stages_become_one_shader() {
    let (gpu, stages, values) = (builder().build().unwrap(), stages(), noisy(100));
    let (x, mut y, mut sides) =
        (gpu.upload(&values).unwrap(), gpu.zeros(100).unwrap(), [Vec::new(), Vec::new()]);
    let counts = counting(|| {
        let outcome = gpu.chain(|chain| {
            let (between, [first, second]) = (chain.temporary(100), &mut sides);
            chain.run(stages[0].arguments((&x).into(), between.into(), first))?;
            chain.run(stages[1].arguments(between.into(), (&mut y).into(), second))
        });
        outcome.unwrap();
    });
    assert_eq!(counts.compilations, 1);
    let mut expected = values;
    stages[..2]
        .iter()
        .for_each(|it| (it.reference)(&expected.clone(), &mut expected, &mut Vec::new()));
    assert_same(&y.to_vec().unwrap(), &expected);
}
