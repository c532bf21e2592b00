//! An accessor's index out of range ends an item kernel's job with an error, on every device.

use gigabind::formats::R32Uint;
use gigabind::runtime::{Edge, Field, Kernel, OutOfRange, Type};
use gigabind::{
    Error, Fault, Gpu, GpuBindings, GpuGroup, GpuVec, Result, Slice, SliceMut, Texture2d,
};

use crate::support::{
    Churn, Stamp, assert_same, builder, churned, default_limits, for_all_cases, gpu, noisy,
};

#[track_caller]
fn expect<T>(outcome: Result<T>, name: &str, line: usize, at: usize, words: &str) -> Error {
    let error = outcome.map(drop).unwrap_err();
    let Error::Fault { fault: Fault::OutOfRange, item, .. } = &error else { panic!("{error}") };
    assert_eq!((error.field(), *item), (Some(name), Some(at as u64)), "{error}");
    assert_eq!(error.position().unwrap().line, line, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    error
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() {
    if value % 2u == 1u { value = table_at(value / 2u); return; }
    value = table_at(value / 2u) + 1u;
}")]
struct Look<'a> {
    value: SliceMut<'a, u32>,
    #[gpu(whole)]
    table: Slice<'a, u32>,
}

fn looked_up(values: &[u32], table: &[u32]) -> Vec<u32> {
    values.iter().map(|it| table[*it as usize / 2].wrapping_add(1 - it % 2)).collect()
}

#[test]
fn the_lowest_item_is_named_wherever_the_data_lies_and_however_it_is_cut() {
    for_all_cases(20_000, |case| {
        let (table, len) = (case.values(100, |n| n), case.len + 1);
        let good = case.values(len, |n| n % 200);
        let (mut bad, first) = (good.clone(), case.below(len));
        for at in (first..len).step_by(1 + case.below(300)) {
            bad[at] = 200 + case.below(1 << 31) as u32;
        }
        let (placed_table, mut value) = (case.place(&table), case.place(&bad));
        let outcome = case.gpu.run(Look { value: value.get_mut(), table: placed_table.get() });
        let outcome = outcome.and_then(|_| case.gpu.copy(value.get(), &mut vec![0; len]));
        let words = format!(
            "the index {} is out of range for `table`, whose length is 100",
            bad[first] / 2
        );
        let error = expect(outcome, "table", 3 - bad[first] as usize % 2, first, &words);
        if let Some(stop) = error.resume_at().map(|it| it as usize) {
            value.expect(&[&looked_up(&good[..stop], &table), &bad[stop..]].concat());
        }
        let mut value = case.place(&good);
        case.gpu.run(Look { value: value.get_mut(), table: placed_table.get() }).unwrap();
        value.expect(&looked_up(&good, &table));
    });
}

#[test]
fn host_data_from_the_fault_on_is_untouched_so_the_job_resumes() {
    let open = || builder().max_chunk_bytes(4000).build().unwrap();
    for gpus in [vec![open()], vec![open(), open()]] {
        let (group, table) = (GpuGroup::new(gpus).unwrap(), &noisy(100));
        let good: Vec<_> = (0..9000).map(|i| i % 200).collect();
        let mut values = good.clone();
        values[7001..].fill(777);
        let outcome = group.run(Look { value: (&mut values).into(), table: table.into() });
        let stop = expect(outcome, "table", 2, 7001, "388").resume_at().unwrap();
        values[7001..].copy_from_slice(&good[7001..]);
        group
            .run_range(Look { value: (&mut values).into(), table: table.into() }, stop..9000)
            .unwrap();
        assert_same(&values, &looked_up(&good, table));
    }
}

/// Runs `statement` on line 3, where `n` is 1 in the items from `first` on and 0 before.
fn probe(gpu: &Gpu, statement: &str, rule: OutOfRange, first: usize) -> Result<()> {
    let array = |name| Field::array(name, Type::of::<u32>());
    let kernel = Kernel::builder("probe", &format!("fn kernel() {{\n\n{statement}\n}}"))
        .field(array("n"))
        .field(Field::array("y", Type::of::<u8>()).mutable())
        .field(array("r").mutable().rows(4).out_of_range(rule))
        .field(array("h").halo(1, Edge::Clamp).out_of_range(rule))
        .field(array("m").mutable().whole().rows(2).out_of_range(rule))
        .field(array("t").whole().out_of_range(rule))
        .field(array("a").atomic().out_of_range(rule))
        .field(array("s").sum())
        .build()?;
    let n = &Vec::from_iter((0..3001).map(|i| u32::from(i >= first)));
    let (mut y, mut r, mut m, mut a) = ([0_u8; 3001], [0_u32; 12_004], [0_u32; 6], [0_u32; 256]);
    let arguments = kernel.arguments().input("n", n).input("h", n).input("t", &n[..6]);
    let arguments = arguments.output("y", &mut y).output("r", &mut r).output("m", &mut m);
    gpu.run(arguments.output("a", &mut a).value_mut("s", &mut 0_u32)).map(drop)
}

#[test]
fn every_accessor_reports_even_with_no_storage_binding_to_spare() {
    let cases = [
        ("y = r_at(3u + n);", "r", "the index 4 is out of range for `r`, whose row length is 4"),
        ("r_set(4u * n, 1u);", "r", "the index 4"),
        ("y = r_at4(n).x + r_at(0u);", "r", "the quad 1"),
        ("r_set4(n, vec4(1u));", "r", "the quad 1"),
        ("y = h_at(-1 - i32(n));", "h", "the offset -2 is beyond the halo of `h`, which is 1"),
        (
            "y = m_at(2u + n, 0u);",
            "m",
            "the row 3 is out of range for `m`, whose number of rows is 3",
        ),
        (
            "m_set(0u, 1u + n, 1u);",
            "m",
            "the index 2 is out of range for `m`, whose row length is 2",
        ),
        ("y = t_at(t_at(0u) - n);", "t", "the index 4294967295"),
        ("y = t_at4(1u + n).w;", "t", "the quad 2"),
        ("a_add(255u + n, 1u);", "a", "the index 256 is out of range for `a`, whose length is 256"),
    ];
    assert_eq!(default_limits().capacity().storage_bindings, 8);
    for (statement, field, words) in cases {
        for gpu in [gpu(), default_limits()] {
            expect(probe(gpu, statement, OutOfRange::Fault, 2503), field, 3, 2503, words);
            probe(gpu, statement, OutOfRange::Fault, usize::MAX).unwrap();
        }
        probe(gpu(), statement, OutOfRange::Zero, 2503).unwrap();
    }
    expect(probe(gpu(), "y = t_at(6u);", OutOfRange::Fault, 0), "t", 3, 0, "the index 6");
    expect(probe(gpu(), "a_add(256u, 1u);", OutOfRange::Fault, 0), "a", 3, 0, "the index 256");
}

#[test]
fn a_constant_that_is_out_of_range_is_refused_at_the_build() {
    for statement in [
        "y = h_at(2);",
        "y = h_at(-1 - 1);",
        "const K = 4u; r_set(K, 1u);",
        "y = r_at4(1u).x;",
        "y = m_at(n, 2u);",
    ] {
        let error = probe(gpu(), statement, OutOfRange::Fault, 0).unwrap_err();
        assert!(
            matches!(error, Error::Shader { .. }) && error.position().unwrap().line == 3,
            "{error}"
        );
        probe(gpu(), statement, OutOfRange::Zero, 0).unwrap();
    }
}

#[test]
fn textures_report_and_so_do_extents_that_only_the_run_knows() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() {
        y = t_load(vec2(0u, index())).x;
        y += u_at(-2);
    }")]
    struct Peek<'a> {
        t: &'a Texture2d<R32Uint>,
        #[gpu(halo = radius, edge = zero)]
        u: &'a [u32],
        y: &'a mut [u32],
        radius: u32,
    }
    let t = &gpu().texture::<R32Uint, 2>([5, 3]).unwrap();
    let run = |len, radius| gpu().run(Peek { t, u: &vec![0; len], y: &mut vec![0; len], radius });
    run(3, 2).unwrap();
    expect(run(6, 2), "t", 2, 3, "the coordinate 3 is out of range for `t`");
    expect(run(3, 1), "u", 3, 0, "the offset -2");
}

/// Queues a job whose item 7 fails.
fn queue_a_fault(gpu: &Gpu) -> GpuVec<u32> {
    let table = gpu.upload(&noisy(100)).unwrap();
    let mut values = gpu.upload(&Vec::from_iter((0..50).map(|i| 193 + i))).unwrap();
    gpu.run(Look { value: (&mut values).into(), table: (&table).into() }).unwrap();
    values
}

#[test]
fn queued_work_reports_once_at_the_next_read_or_wait() {
    let gpu = &builder().build().unwrap();
    let expect = |outcome: Result<()>| expect(outcome, "table", 3, 7, "the index 100");
    let values = queue_a_fault(gpu);
    expect(gpu.wait());
    gpu.wait().and_then(|()| values.to_vec()).unwrap();

    let values = queue_a_fault(gpu);
    expect(pollster::block_on(values.to_vec_async()).map(drop));
    gpu.wait().unwrap();

    let (other, values) = (gpu.zeros::<u32>(1).unwrap(), queue_a_fault(gpu));
    expect(other.to_vec().map(drop));
    other.to_vec().unwrap();
    let mut on_host = [0];
    let streamed = Look { value: (&mut on_host).into(), table: (&values).into() };
    expect(gpu.run(streamed).map(drop));
    gpu.wait().unwrap();
}

#[test]
fn a_queued_fault_follows_the_data_and_spares_other_threads() {
    let gpu = &builder().build().unwrap();
    let mut derived = std::thread::scope(|scope| {
        let derive = || {
            let (values, mut copy) = (queue_a_fault(gpu), gpu.zeros(50).unwrap());
            gpu.copy(&values, &mut copy).map(|()| copy).unwrap()
        };
        scope.spawn(derive).join().unwrap()
    });
    assert_eq!(gpu.upload(&[1, 2]).unwrap().to_vec().unwrap(), [1, 2]);
    gpu.run(Stamp { value: (&mut derived).into() }).unwrap();
    expect(derived.to_vec(), "table", 3, 7, "the index 100");
    gpu.wait().unwrap();
}

#[test]
fn a_recorded_kernel_reports_after_it_is_submitted() {
    let gpu = builder().build().unwrap();
    let (table, mut values) = (gpu.zeros(2).unwrap(), gpu.upload(&[0, 1, 11]).unwrap());
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    gpu.record(&mut encoder, Look { value: (&mut values).into(), table: (&table).into() }).unwrap();
    gpu.wait().unwrap();
    gpu.device().queue().submit([encoder.finish()]);
    expect(values.to_vec(), "table", 2, 2, "the index 5");
    gpu.wait().unwrap();
}

#[test]
fn a_long_loop_runs_in_full_or_is_an_error() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> value: u32;
        @compute @workgroup_size(1) fn main() {
            value = 5u;
            for (var i = 0u; i < 100000u; i++) { value = (value ^ (value >> 7u)) * 1664525u + i; }
        }";
    let mut value = [5];
    let as_items =
        gpu().run(Churn { value: (&mut value).into(), turns: 100_000 }).map(|_| value[0]);
    let task = gpu().shader_task(wgsl).output::<u32>(1).grid([1; 3]);
    for outcome in [as_items, task.run().and_then(|it| Ok(it.to_vec(0)?[0]))] {
        match gpu().capacity().loop_turns {
            None => assert_eq!(outcome.unwrap(), churned(5, 100_000)),
            Some(_) => {
                assert!(matches!(outcome, Err(Error::Fault { fault: Fault::LoopLimit, .. })))
            }
        }
    }
    let mut value = [5];
    gpu().run(Churn { value: (&mut value).into(), turns: 60_000 }).unwrap();
    assert_eq!(value, [churned(5, 60_000)]);
}

#[test]
fn a_fault_in_an_inline_shader_names_the_rust_file_and_line() {
    let line = line!() + 4;
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
        fn kernel() {
            x = t_at(x);
        }")]
    struct Inline<'a> {
        x: &'a mut [u32],
        #[gpu(whole)]
        t: &'a [u32],
    }
    let error = crate::support::gpu().run(Inline { x: &mut [0, 9], t: &[1] }).unwrap_err();
    assert!(error.to_string().contains(&format!("{}:{line}:17", file!())), "{error}");
}
