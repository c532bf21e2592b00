//! Tasks and kernels whose text is known only at run time.

use gigabind::formats::R32Uint;
use gigabind::runtime::{Edge, Field, Kernel, MAX_CHAINED, MAX_NESTING, MAX_TEXT_BYTES, Type};
use gigabind::{Error, Mismatch, bytemuck};

use crate::support::{assert_same, copying, counting, for_all_cases, gpu, noisy, profile};

const DOUBLE: &str = "\
@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> output: array<f32>;
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&input) { output[id.x] = input[id.x] * 2.0; }
}";

fn double(wgsl: &str) -> gigabind::Result<Vec<f32>> {
    let input: Vec<_> = (0..1024).map(|i| i as f32).collect();
    gpu().shader_task(wgsl).input(&input).output::<f32>(1024).grid([16, 1, 1]).run()?.to_vec(0)
}

fn doubled() -> Vec<f32> {
    (0..1024).map(|i| 2.0 * i as f32).collect()
}

#[test]
fn doubling_1024_floats() {
    assert_same(&double(DOUBLE).unwrap(), &doubled());
    let (capacity, limits) = (gpu().capacity(), gpu().device().limits());
    assert!((1 << 27..=limits.max_storage_buffer_binding_size).contains(&capacity.binding_bytes));
    assert_eq!(capacity.workgroup_invocations, limits.max_compute_invocations_per_workgroup);
    // Only a GPU that would swap has a budget by default.
    assert!(
        capacity.memory_budget.is_none()
            || profile().is_some()
            || gpu().info().shares_memory() && gpu().info().is_hardware()
            || cfg!(any(windows, target_vendor = "apple"))
    );
}

#[test]
fn two_inputs_and_two_outputs_typed_or_as_bytes_and_async() {
    const WGSL: &str = "
        struct Settings { scale: u32, shift: u32, spare: u32 }
        struct Tally { count: atomic<u32>, kept: array<u32> }
        @group(0) @binding(3) var<storage, read_write> tally: Tally;
        @group(0) @binding(0) var<storage> pairs: array<vec2<u32>>;
        @group(0) @binding(1) var<uniform> settings: Settings;
        @group(0) @binding(2) var<storage, read_write> sums: array<u32>;
        @compute @workgroup_size(1) fn other() {}
        @compute @workgroup_size(1) fn sum(@builtin(workgroup_id) id: vec3<u32>) {
            sums[id.y] = pairs[id.y].x * settings.scale + pairs[id.y].y + settings.shift;
            atomicAdd(&tally.count, 1u);
            tally.kept[1] = arrayLength(&tally.kept);
        }";
    let pairs = noisy(140_000);
    let resident = gpu().upload(&pairs).unwrap();
    let task = gpu()
        .shader_task(WGSL)
        .entry("sum")
        .input(&resident)
        .input_bytes(bytemuck::cast_slice(&[3_u32, 5, 0, 0]));
    let task = task.output::<u32>(70_000).output_bytes(16).grid([1, 70_000, 1]);
    fn sendable<T: Send>(future: T) -> T {
        future
    }
    let outputs = pollster::block_on(sendable(task.run_async())).unwrap();
    let sums = pairs.chunks(2).map(|it| it[0].wrapping_mul(3).wrapping_add(it[1]).wrapping_add(5));
    assert_same(&outputs.to_vec::<u32>(0).unwrap(), &sums.collect::<Vec<_>>());
    assert_eq!(outputs.bytes(1).unwrap(), bytemuck::cast_slice::<u32, u8>(&[70_000, 0, 3, 0]));
    assert!(outputs.bytes(2).is_err() && outputs.to_vec::<[u32; 3]>(1).is_err());
}

#[test]
fn a_mistake_in_the_text_or_its_bindings_has_a_position_and_spoils_nothing() {
    let mistakes = [
        ("input[id.x] * 2.0", "input[id.x] * ", (5, 66), "expected expression"),
        ("output: array<f32>;", "output: array<f32>", (2, 65), "expected `;`"),
        ("size(64)", "size(LANES)", (3, 26), "cannot find `LANES`"),
        ("global_invocation_id", "global_id", (4, 18), "unknown builtin"),
        ("size(64)", "size(,64)", (3, 26), "expected expression"),
        ("2.0; }\n}", "by; }\n}\nvar<immediate> by: f32;", (7, 16), "nothing sets"),
        ("* 2.0", "* two", (5, 66), "cannot find `two`"),
        ("2.0; }", "2.0; ", (4, 55), "never closed"),
        ("read> input", "read_write> input", (1, 48), "does not match the input at binding 0"),
        ("read_write> output", "read> output", (2, 42), "does not match the output at binding 1"),
        ("input: array<f32>", "input: array<i32>", (1, 42), "`i32` in WGSL and `f32` in Rust"),
        (
            "2.0; }\n}",
            "extra; }\n}\n@group(0) @binding(2) var<uniform> extra: f32;",
            (7, 36),
            "no input or output is there",
        ),
        ("2.0; }", "2.0; workgroupBarrier(); }", (5, 71), "only some invocations"),
    ];
    for (right, wrong, (line, column), words) in mistakes {
        let error = double(&DOUBLE.replace(right, wrong)).unwrap_err();
        assert!(
            matches!(error, Error::Shader { .. }) && error.to_string().contains(words),
            "{error}"
        );
        assert_eq!(
            error.position().map(|it| (it.line, it.column)),
            Some((line, column)),
            "{error}"
        );
    }
    assert!(
        double(&DOUBLE.replace("binding(1)", "binding(5)"))
            .unwrap_err()
            .to_string()
            .contains("@binding(1)` for output 0")
    );
    assert!(matches!(double(""), Err(Error::Shader { position: None, .. })));

    let task = || gpu().shader_task(DOUBLE).grid([1; 3]);
    let problem = |outcome| match outcome {
        Err(Error::Mismatch { problem, .. }) => problem,
        other => panic!("{other:?}"),
    };
    assert!(matches!(
        problem(task().input_bytes(&[0; 6]).output_bytes(8).run()),
        Mismatch::Stride { bytes: 6, stride: 4, .. }
    ));
    assert!(matches!(
        problem(task().input_bytes(&[]).output_bytes(8).run()),
        Mismatch::Empty { .. }
    ));
    assert_eq!(
        problem(gpu().shader_task(DOUBLE).input(&[1.0_f32]).output_bytes(4).run()),
        Mismatch::NoGrid
    );
    assert!(matches!(
        task().input(&[1.0_f32]).output::<f32>(usize::MAX).run(),
        Err(Error::OutOfMemory { .. })
    ));
    let vectors =
        DOUBLE.replace("input: array<f32>", "input: array<vec3f>").replace("] * 2.0", "].x");
    let packed =
        gpu().shader_task(&vectors).input(&[[0.0_f32; 3]; 4]).output_bytes(16).grid([1; 3]).run();
    assert!(packed.unwrap_err().to_string().contains("byte 16 in WGSL and at byte 12 in Rust"));
    let frugal = copying().memory_budget(1 << 20).build().unwrap();
    let run =
        |len| frugal.shader_task(DOUBLE).input(&[4.0_f32]).output::<f32>(len).grid([1; 3]).run();
    assert!(matches!(run(1 << 20), Err(Error::OutOfMemory { .. })));
    assert_eq!(run(2).unwrap().to_vec::<f32>(0).unwrap(), [8.0, 0.0]);
    assert_same(&double(DOUBLE).unwrap(), &doubled());
}

#[test]
fn pipelines_are_cached_by_content_within_a_bound() {
    let compilations =
        |wgsl: String| counting(|| assert_eq!(double(&wgsl).unwrap()[1], 7.0)).compilations;
    let wgsl = || DOUBLE.replace("2.0", "7.0");
    assert_eq!([compilations(wgsl()), compilations(wgsl())], [1, 0]);
    // As many as the docs say are remembered.
    for number in 0..128 {
        Kernel::builder("filler", &format!("fn kernel() {{ _ = {number}; }}")).build().unwrap();
    }
    assert_eq!(compilations(wgsl()), 1);
}

/// Each way of being deep, `n` levels deep, as a shader that still doubles.
fn deep_shaders(n: usize, chained: usize) -> [String; 7] {
    let with = |factor: String, more: String| DOUBLE.replace("2.0", &factor) + &more;
    let chain = |link: &dyn Fn(usize) -> String| (0..n).map(link).collect::<String>();
    [
        with(format!("{}2.0{}", "(".repeat(n), ")".repeat(n)), String::new()),
        with(format!("2.0; {}{}", "{".repeat(n), "}".repeat(n)), String::new()),
        with(
            format!("2.0; let x = f32(id.y); output[id.x] += x{}", " + x".repeat(chained)),
            String::new(),
        ),
        with(
            format!("2.0; if id.y > 0u {{}}{}", " else if id.z > 0u {}".repeat(chained / 10)),
            String::new(),
        ),
        with(format!("c{n}"), chain(&|i| format!("const c{} = c{i};", i + 1)) + "const c0 = 2.0;"),
        with(
            format!("g{n}()"),
            chain(&|i| format!("fn g{}() -> f32 {{ return g{i}(); }}", i + 1))
                + "fn g0() -> f32 { return 2.0; }",
        ),
        with(
            "2.0".to_owned(),
            format!(
                "alias A = {}f32{};",
                "array<".repeat(chained / 20),
                ", 1>".repeat(chained / 20)
            ),
        ),
    ]
}

#[test]
fn text_past_the_bounds_is_refused_and_text_within_them_overflows_no_stack() {
    let on_a_small_stack = std::thread::Builder::new().stack_size(512 << 10).spawn(|| {
        for wgsl in deep_shaders(MAX_NESTING - 5, MAX_CHAINED - 20) {
            assert_same(&double(&wgsl).unwrap(), &doubled());
        }
        for wgsl in deep_shaders(20_000, 200_000) {
            assert!(wgsl.len() < MAX_TEXT_BYTES);
            let error = double(&wgsl).unwrap_err();
            assert!(
                error.to_string().contains("more than") && error.position().is_some(),
                "{error}"
            );
        }
        let link = |i| format!("fn g{}() {{ g{i}(); }}", i + 1);
        let chain: String = (0..20_000).map(link).collect();
        for leaf in ["let g20000 = 0;", "g20000();"] {
            let error = double(&format!("{DOUBLE}{chain}fn g0() {{ {leaf} }}")).unwrap_err();
            assert!(error.to_string().contains("more than 100 declarations"), "{error}");
        }
        let inferred: String =
            (0..1000).map(|i| format!("let a{} = array(a{i});", i + 1)).collect();
        let error =
            double(&DOUBLE.replace("if id.x", &format!("let a0 = id.x; {inferred} if id.x")))
                .unwrap_err();
        assert!(error.to_string().contains("a type nests more than 100 deep"), "{error}");
        let deep =
            Field::parameter("x", Type::of::<u32>()).reduce("f", &("1u+".repeat(5000) + "1u"));
        let error = Kernel::builder("k", "fn kernel() {}").field(deep).build().unwrap_err();
        assert!(error.to_string().contains("more than 1000 operators"), "{error}");
        let padded = |len: usize| format!("{DOUBLE}{}", " ".repeat(len - DOUBLE.len()));
        assert_same(&double(&padded(MAX_TEXT_BYTES)).unwrap(), &doubled());
        assert!(
            double(&padded(MAX_TEXT_BYTES + 1))
                .unwrap_err()
                .to_string()
                .contains("at most 1048576")
        );
    });
    on_a_small_stack.unwrap().join().unwrap();
}

#[test]
fn an_item_kernel_built_at_run_time_has_every_role() {
    const WGSL: &str = "fn kernel() {
        sample.level += twice(u_at(-1)) + table_at(u % 2u, 1u) + pair_at(1u);
        if is_counted { total = u; low = u; all = u; bins_add(u % 3u, step); }
        if u % 5u == 0u { kept_push(sample); }
    }
    fn both(a: u32, b: u32) -> u32 { return a ^ b; }";
    let (word, named) = (Type::of::<u32>(), |name| Type::named(name).unwrap());
    let sample =
        Type::structure("Sample", [("level", named("u16")), ("tag", Type::array(named("u8"), 2))]);
    let fields = [
        Field::array("sample", sample.clone()).mutable(),
        Field::array("u", word.clone()).halo(1, Edge::Wrap),
        Field::array("pair", named("u8")).rows(2),
        Field::array("table", word.clone()).whole().rows(2),
        Field::parameter("total", word.clone()).sum(),
        Field::parameter("low", word.clone()).min().out(),
        Field::parameter("all", word.clone()).reduce("both", "0u"),
        Field::array("bins", word.clone()).atomic(),
        Field::array("kept", sample).append(),
        Field::parameter("step", word),
        Field::parameter("is_counted", named("bool")),
    ];
    let builder = Kernel::builder("mix", WGSL)
        .include("shared", "fn twice(x: u32) -> u32 { return 2u * x; }");
    let kernel =
        fields.into_iter().fold(builder, |builder, field| builder.field(field)).build().unwrap();
    for_all_cases(1500, |case| {
        let (u, pairs) =
            (case.values(case.len, |n| n % 1000), case.values(2 * case.len, |n| n as u8));
        let mut samples = case.values(4 * case.len, |n| n as u8);
        let mut expected = samples.clone();
        let (placed, mut bins, mut kept) = (case.place(&u), case.place(&[0_u32; 3]), vec![1_u8; 4]);
        let (mut total, mut low, mut all) = (1_u32, 0_u32, 0_u32);
        let arguments = kernel
            .arguments()
            .output("sample", &mut samples)
            .input("u", placed.get())
            .input("pair", &pairs);
        let arguments = arguments
            .input("table", &[0_u32, 10, 0, 20])
            .value("step", &2_u32)
            .flag("is_counted", true);
        let arguments = arguments
            .value_mut("total", &mut total)
            .value_mut("low", &mut low)
            .value_mut("all", &mut all);
        match case.gpu.run(arguments.output("bins", bins.get_mut()).vector("kept", &mut kept)) {
            Err(Error::Limit { needed: 9, available: 8, .. }) => return,
            outcome => drop(outcome.unwrap()),
        }
        let mut pushed = vec![1; 4];
        for (i, sample) in expected.chunks_mut(4).enumerate() {
            let added = 2 * u[(i + case.len - 1) % case.len]
                + 10
                + 10 * (u[i] % 2)
                + u32::from(pairs[2 * i + 1]);
            [sample[0], sample[1]] =
                u16::from_le_bytes([sample[0], sample[1]]).wrapping_add(added as u16).to_le_bytes();
            pushed.extend(sample.iter().filter(|_| u[i] % 5 == 0));
        }
        assert_same(&samples, &expected);
        assert_same(&kept, &pushed);
        bins.expect(&[0, 1, 2].map(|bin| 2 * u.iter().filter(|it| *it % 3 == bin).count() as u32));
        let folded = (
            1 + u.iter().sum::<u32>(),
            *u.iter().min().unwrap_or(&u32::MAX),
            u.iter().fold(0, |a, b| a ^ b),
        );
        assert_eq!((total, low, all), folded);
    });
}

#[test]
fn shapes_textures_and_workgroups_at_run_time() {
    let paint = Kernel::builder(
        "paint",
        "fn kernel() { image_store(coord(), vec4(coord().x + 10u * coord().y)); }",
    );
    let paint = paint
        .field(Field::texture::<R32Uint, 2>("image").mutable())
        .shape("image")
        .build()
        .unwrap();
    let mut image = gpu().texture::<R32Uint, 2>([2, 2]).unwrap();
    gpu().run(paint.arguments().texture_mut("image", &mut image)).unwrap();
    assert_eq!(image.to_vec().unwrap(), [0, 1, 10, 11]);
    assert!(gpu().run(paint.arguments().texture("image", &image)).is_err());

    let double = Kernel::builder("double", DOUBLE).field(Field::array("input", Type::of::<f32>()));
    let double = pollster::block_on(
        double.field(Field::array("output", Type::of::<f32>()).out()).build_async(),
    )
    .unwrap();
    let mut output = [9.0_f32; 2];
    gpu()
        .dispatch(
            double.arguments().input("input", &[4.0_f32]).output("output", &mut output),
            [1; 3],
        )
        .unwrap();
    assert_eq!((output, double.wgsl().trim()), ([8.0, 0.0], DOUBLE));
}

#[test]
fn fields_and_arguments_that_do_not_fit_are_refused() {
    let build = |field| Kernel::builder("k", "fn kernel() {}").field(field).build();
    for field in [
        Field::array("x", Type::named("bool").unwrap()).whole(),
        Field::array("fn", Type::of::<u8>()),
        Field::array("x", Type::of::<u8>()).atomic(),
    ] {
        assert!(matches!(build(field), Err(Error::Shader { .. })));
    }
    let x = || Field::array("x", Type::of::<u32>());
    for (field, roles) in [
        (x().rows(4).atomic(), "`rows` and `atomic`"),
        (x().halo(1, Edge::Wrap).whole().rows(2), "`halo` and `whole`"),
        (x().sum().max(), "`sum` and `max`"),
        (Field::sampler("x").append(), "`sampler` and `append`"),
    ] {
        let error = build(field).unwrap_err();
        assert!(matches!(error, Error::Mismatch { .. }) && error.to_string().contains(roles));
    }
    assert!(build(x().rows(2).whole()).is_ok() && build(x().whole().rows(2)).is_ok());
    assert!(
        Type::named("usize").is_err()
            && Kernel::builder("k", "fn kernel() {}").shape("size").build().is_err()
    );

    let kernel = build(Field::array("x", Type::of::<f32>()).mutable()).unwrap();
    let (mut words, mut bytes, mut resident) = ([1_u32], [1_u8; 6], gpu().zeros::<u8>(4).unwrap());
    let wrong = [
        (kernel.arguments(), "`x` was given no data"),
        (kernel.arguments().input("y", &[1.0_f32]), "there is no `y`"),
        (kernel.arguments().input("x", &[1.0_f32]), "does not fit `x: &mut [f32]`"),
        (kernel.arguments().output("x", &mut words), "does not fit"),
        (kernel.arguments().output("x", &mut bytes), "does not fit"),
        (kernel.arguments().output("x", &mut resident), "does not fit"),
    ];
    for (arguments, words) in wrong {
        assert!(gpu().plan(&arguments).is_err());
        let error = gpu().run(arguments).unwrap_err();
        assert!(
            matches!(error, Error::Mismatch { .. }) && error.to_string().contains(words),
            "{error}"
        );
    }
}

#[test]
fn a_list_and_an_unordered_atomic_can_be_described_at_run_time() {
    let word = Type::of::<u32>;
    let wgsl = "fn kernel() { if x % 2u == 1u { odd_push(x); _ = count_fetch_add(0u, 1u); } }";
    let kernel = Kernel::builder("odd", wgsl)
        .field(Field::array("x", word()))
        .field(Field::array("odd", word()).mutable().append_to_list())
        .field(Field::array("count", word()).mutable().unordered_atomic())
        .build()
        .unwrap();
    let (x, mut odd, mut count) = (noisy(500), gpu().list::<u32>(500).unwrap(), [0_u32]);
    let arguments = kernel.arguments().input("x", &x).list("odd", &mut odd);
    gpu().run(arguments.output("count", &mut count)).unwrap();
    let expected = Vec::from_iter(x.into_iter().filter(|it| it % 2 == 1));
    assert_same(&odd.to_vec().unwrap(), &expected);
    assert_eq!(count, [expected.len() as u32]);
}
