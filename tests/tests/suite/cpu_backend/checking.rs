//! A checked device names the line and the item of a fault.

use std::sync::LazyLock;

use gigabind::formats::R32Uint;
use gigabind::runtime::{Edge, Field, Kernel, Type};
use gigabind::{Error, Fault, Gpu, GpuBindings, Result, Slice, SliceMut};

use crate::support::{assert_same, builder, noisy};

/// Its chunks are small, so that an item's position in its chunk is not its position in the job.
fn checked() -> &'static Gpu {
    static GPU: LazyLock<Gpu> =
        LazyLock::new(|| builder().checked(true).max_chunk_bytes(8000).build().unwrap());
    &GPU
}

#[track_caller]
fn expect<T>(outcome: Result<T>, kind: Fault, line: usize, at: u64, words: &str) -> Error {
    let error = outcome.map(drop).unwrap_err();
    assert!(
        matches!(error, Error::Fault { fault, item, .. } if (fault, item) == (kind, Some(at))),
        "{error}"
    );
    assert_eq!(error.position().unwrap().line, line, "{error}");
    assert!(error.to_string().contains(words), "{error}");
    error
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn look(j: u32) -> u32 {
    return table_at(j);
}
fn kernel() { value = look(value); }")]
struct Gather<'a> {
    value: SliceMut<'a, u32>,
    #[gpu(whole)]
    table: Slice<'a, u32>,
}

fn indices() -> Vec<u32> {
    (0..9000).map(|i| if i == 7001 || i == 8500 { i } else { i % 100 }).collect()
}

#[test]
fn the_first_fault_is_reported_and_the_job_can_resume_once_it_is_mended() {
    let (table, mut values) = (&noisy(100), indices());
    let outcome = checked().run(Gather { value: (&mut values).into(), table: table.into() });
    let words = "the index 7001 is out of range for `table`, whose length is 100, in item 7001";
    let error = expect(outcome, Fault::OutOfRange, 2, 7001, words);
    assert!(error.to_string().contains("2 |     return table_at(j);"), "{error}");
    let stop = error.resume_at().unwrap();
    assert_same(&values[stop as usize..], &indices()[stop as usize..]);

    (values[7001], values[8500]) = (1, 0);
    checked()
        .run_range(Gather { value: (&mut values).into(), table: table.into() }, stop..9000)
        .unwrap();
    assert_same(&values, &(0..9000).map(|i| table[i % 100]).collect::<Vec<_>>());
}

#[test]
fn device_data_async_calls_and_recorded_kernels_are_checked_too() {
    let gpu = builder().checked(true).build().unwrap();
    let (table, fresh) = (&gpu.upload(&noisy(100)).unwrap(), || gpu.upload(&indices()).unwrap());
    let expect = |outcome: Result<()>| expect(outcome, Fault::OutOfRange, 2, 7001, "`table`");
    expect(gpu.run(Gather { value: (&mut fresh()).into(), table: table.into() }).map(drop));
    let mut values = indices();
    let future = gpu.run_async(Gather { value: (&mut values).into(), table: table.into() });
    expect(pollster::block_on(future).map(drop));

    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    gpu.record(&mut encoder, Gather { value: (&mut fresh()).into(), table: table.into() }).unwrap();
    gpu.wait().unwrap();
    gpu.device().queue().submit([encoder.finish()]);
    expect(gpu.wait());
    gpu.wait().unwrap();
}

#[test]
fn every_accessor_and_every_index_is_checked() {
    // `n` is 1 in item 2,500, and 0 in all the others.
    let cases = [
        ("y = r_at(1u + n);", "the index 2 is out of range for `r`, whose row length is 2"),
        ("r_set(2u * n, 1u);", "the index 2 is out of range for `r`"),
        ("y = h_at(-1 - i32(n));", "the offset -2 is beyond the halo of `h`, which is 1"),
        ("y = m_at(2u + n, 0u);", "the row 3 is out of range for `m`, whose number of rows is 3"),
        ("m_set(0u, 1u + n, 1u);", "the index 2 is out of range for `m`, whose row length is 2"),
        ("a_add(3u + n, 1u);", "the index 4 is out of range for `a`, whose length is 4"),
        (
            "var own: array<u32, 3>; own[2u + n] = 1u;",
            "the index 3 is out of range for a length of 3",
        ),
        ("y = vec2(1u, 2u)[-i32(n)];", "the index -1 is out of range for a length of 2"),
        ("y = u32(mat2x2f()[1u + n].x);", "the index 2 is out of range for a length of 2"),
    ];
    let array = |name| Field::array(name, Type::of::<u32>());
    for (statement, words) in cases {
        let kernel = Kernel::builder("probe", &format!("fn kernel() {{\n\n{statement}\n}}"))
            .field(array("n"))
            .field(Field::array("y", Type::of::<u8>()).mutable())
            .field(array("r").mutable().rows(2))
            .field(array("h").halo(1, Edge::Clamp))
            .field(array("m").mutable().whole().rows(2))
            .field(array("a").atomic())
            .build()
            .unwrap();
        let run = |n: &[u32]| {
            let (mut y, mut r, mut m, mut a) =
                ([0_u8; 3001], [0_u32; 6002], [0_u32; 6], [0_u32; 4]);
            let arguments = kernel.arguments().input("n", n).input("h", n).output("y", &mut y);
            checked().run(arguments.output("r", &mut r).output("m", &mut m).output("a", &mut a))
        };
        let mut n = [0; 3001];
        run(&n).unwrap();
        n[2500] = 1;
        expect(run(&n), Fault::OutOfRange, 3, 2500, words);
    }
}

#[test]
fn textures_are_checked_through_accessors_and_built_ins() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() {
        if way == 0u { y = t_load(vec2(0u, index())).x; }
        if way == 1u { y = textureLoad(t, vec2(index(), 0u), 0).x; }
    }")]
    struct Peek<'a> {
        t: &'a gigabind::Texture2d<R32Uint>,
        y: &'a mut [u32],
        way: u32,
    }
    let t = &checked().texture::<R32Uint, 2>([5, 3]).unwrap();
    let run = |way| checked().run(Peek { t, y: &mut [0; 6], way });
    expect(run(0), Fault::OutOfRange, 2, 3, "the coordinate 3 is out of range for `t`");
    expect(run(1), Fault::OutOfRange, 3, 5, "the index 5 is out of range for a length of 5");
}

#[test]
fn a_workgroup_kernel_names_the_workgroup_and_the_invocation() {
    let wgsl = "@group(0) @binding(0) var<storage, read_write> cells: array<u32>;
        var<workgroup> tile: array<u32, 8>;
        @compute @workgroup_size(8)
        fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
            let odd = u32(all(group == vec3(2, 1, 1)) && lane >= 5);
            STATEMENT
        }
        fn put(to: ptr<function, u32>, n: u32) { *to = n; }";
    let run = |statement| {
        let wgsl = wgsl.replace("STATEMENT", statement);
        checked().shader_task(&wgsl).output::<u32>(4).grid([3, 2, 2]).run()
    };
    let who = "in invocation 5 of workgroup (2, 1, 1)";
    expect(run("cells[4 * odd] = 1;"), Fault::OutOfRange, 6, 11, &format!("length of 4, {who}"));
    expect(
        run("tile[lane + 3 * odd] = 1;"),
        Fault::OutOfRange,
        6,
        11,
        &format!("length of 8, {who}"),
    );
    // The check at build time does not follow a value through a pointer.
    let skipping = "var skips = 0u; put(&skips, odd); if skips == 0 { workgroupBarrier(); }";
    expect(
        run(skipping),
        Fault::Barrier,
        6,
        11,
        &format!("only 5 of 8 invocations reach a barrier, {who}"),
    );
}

#[test]
fn only_the_cpu_backend_checks() {
    assert!(checked().info().is_embedded());
    for (index, adapter) in Gpu::adapters().iter().enumerate() {
        let outcome = builder().checked(true).device(index).build();
        assert_eq!(matches!(outcome, Err(Error::NoDevice { .. })), !adapter.is_embedded());
    }
}
