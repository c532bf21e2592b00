//! `println!`, `dbg!` and `debug_print`. Each test runs its jobs in a second process, whose output it reads.

use std::process::Command;

use gigabind::formats::R32Uint;
use gigabind::view::{Group, Item, Scatter, Team};
use gigabind::{Error, Gpu, GpuBindings, GpuGroup, Mismatch, SliceMut, Texture2d, f16, gpu};
use glam::{Mat2, Vec3};

use crate::support::{assert_same, builder, gpu, noise, noisy, tiny_limits};

/// What `work` writes to the standard output and to the standard error.
fn output_of(work: impl FnOnce()) -> [String; 2] {
    const IS_CHILD: &str = "GIGABIND_TEST_PRINTS";
    const MARK: &str = "<<<>>>";
    if std::env::var_os(IS_CHILD).is_some() {
        // A driver may have something to say as it starts.
        gpu();
        let mark = || (print!("{MARK}"), eprint!("{MARK}"));
        mark();
        work();
        mark();
        std::process::exit(0);
    }
    let test = std::thread::current().name().unwrap().to_owned();
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "--nocapture", &test])
        .env(IS_CHILD, "1")
        .output()
        .unwrap();
    let texts = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{}", texts[1]);
    texts.map(|it| it.split(MARK).nth(1).unwrap().to_owned())
}

/// Checks that each of `runs` prints what `on_host` does.
fn assert_as_on_host(on_host: impl Fn(), run: impl Fn(&Gpu)) {
    let texts = output_of(|| {
        on_host();
        for gpu in
            [builder(), builder().max_chunk_bytes(2400), builder().device("cpu").checked(true)]
        {
            let gpu = gpu.build().unwrap();
            print!("\0");
            eprint!("\0");
            run(&gpu);
        }
    });
    assert!(!texts[0].starts_with('\0'));
    for parts in texts
        .each_ref()
        .map(|it| Vec::from_iter(it.split('\0').map(|it| Vec::from_iter(it.lines()))))
    {
        assert_eq!(parts.len(), 4);
        parts[1..].iter().for_each(|part| assert_same(part, &parts[0]));
    }
}

#[gpu]
#[derive(Clone, Copy, Debug)]
#[expect(dead_code, reason = "its members are only printed")]
enum Shape {
    Empty,
    Dot(i8, Option<Vec3>),
    Frame { size: [u16; 2], inside: Unit },
}

#[gpu]
#[derive(Clone, Copy, Debug)]
struct Unit;

#[derive(GpuBindings)]
#[gpu(kernel = show)]
struct Show<'a> {
    x: &'a mut [u32],
    #[gpu(rows = 3)]
    row: &'a [f32],
}

#[gpu]
fn shown<T: Copy + std::fmt::Debug>(value: T) -> T {
    println!("{value:?}");
    value
}

#[gpu]
#[expect(clippy::dbg_macro, clippy::print_literal, reason = "these are what is tested")]
fn show(item: Item, x: &mut u32, row: &[f32]) {
    let (at, width, real) = (item.index(), (*x % 12) as usize, row[0]);
    print!("{at:>3} {{{x:#010x}}} {0:+width$.2} {0:e} {name} {1}", real, "text", name = *x as i16);
    println!();
    let shape = match *x % 3 {
        0 => Shape::Empty,
        1 => Shape::Dot(*x as i8, (real > 0.0).then_some(Vec3::from_slice(row))),
        _ => Shape::Frame { size: [*x as u16, 7], inside: Unit },
    };
    for k in 0..*x % 3 {
        eprintln!("{k} {shape:#.1?} {:?}", &row[k as usize..]);
    }
    println!("{:?} {} {}", shown((shape, at % 2 == 0)), Mat2::IDENTITY * real, f16::from_f32(real));
    let (a, b) = dbg!(*x >> 4, [real; 2]);
    *x = dbg!(a + 1) + shown(b[1] as u32);
    dbg!();
}

#[test]
fn a_kernel_in_rust_prints_what_the_host_does() {
    let row = Vec::from_iter((0..90).map(|at| noise(at, 1) as i16 as f32 / 7.0));
    let on_host = || {
        let mut x = noisy(30);
        (0..30).for_each(|at| show(Item::new(at as u64, [0]), &mut x[at], &row[3 * at..][..3]));
        println!("{x:?}");
    };
    assert_as_on_host(on_host, |gpu| {
        let mut x = noisy(30);
        gpu.run(Show { x: &mut x, row: &row }).unwrap();
        println!("{x:?}");
    });
}

#[derive(GpuBindings)]
#[gpu(kernel = phases)]
struct Phases<'a> {
    out: &'a mut [u32],
}

#[gpu]
fn phases(group: Group<8, 8>, out: &Scatter<u32>) {
    let mut tile = [0; 64];
    for round in 0..2 {
        println!("{:?} starts round {round} with {:?}", group.id(), &tile[..3]);
        group.each(|lane| {
            tile[lane.index()] += lane.x as u32;
            if lane.y == lane.x {
                println!("lane {}", lane.index());
            }
        });
        println!("{}", group.sum(|lane| tile[63 - lane.index()]));
    }
    group.each(|lane| out.set(lane.index(), tile[lane.index()]));
}

#[derive(GpuBindings)]
#[gpu(kernel = teamwork)]
struct Teamwork<'a> {
    #[gpu(rows = 600)]
    row: &'a [u32],
}

#[gpu]
fn teamwork(team: Team, row: &[u32]) {
    println!("starts with {}", row[0]);
    let most = team.max(row.len(), |k| {
        if row[k].is_multiple_of(16) {
            println!("{k}");
        }
        row[k]
    });
    println!("ends with {most}");
}

#[test]
fn the_lanes_of_workgroups_and_teams_print_in_the_hosts_order() {
    let row = noisy(2400);
    let on_host = || {
        (0..6).for_each(|at| {
            phases(Group::new([at % 3, at / 3, 0], [3, 2, 1]), &Scatter::new(&mut [0; 64]))
        });
        row.chunks(600).for_each(|row| teamwork(Team::new(), row));
    };
    assert_as_on_host(on_host, |gpu| {
        gpu.dispatch(Phases { out: &mut [0; 64] }, [3, 2, 1]).unwrap();
        gpu.run(Teamwork { row: &row }).unwrap();
    });
}

#[derive(GpuBindings)]
#[gpu(kernel = count)]
struct Count<'a> {
    x: SliceMut<'a, u32>,
    from: u32,
    lines: u32,
    fails: u32,
}

#[gpu]
fn count(item: Item, x: &mut u32, from: u32, lines: u32, fails: u32) {
    let at = item.index() as u32;
    for line in 0..if at >= from { lines } else { 0 } {
        println!("{at}.{line}");
        assert!(at != fails);
    }
    *x = at;
}

fn counted(items: std::ops::Range<u32>, lines: u32) -> String {
    items.flat_map(|at| (0..lines).map(move |line| format!("{at}.{line}\n"))).take(1000).collect()
}

#[test]
fn the_first_thousand_lines_are_printed_and_every_item_still_runs() {
    const CASES: [(u32, u32); 4] = [(0, 1), (0, 700), (200_001, 3), (299_000, 1)];
    let [out, errors] = output_of(|| {
        for (from, lines) in CASES {
            let mut x = gpu().zeros(300_000).unwrap();
            gpu().run(Count { x: (&mut x).into(), from, lines, fails: u32::MAX }).unwrap();
            assert!(x.to_vec().unwrap().into_iter().eq(0..300_000));
        }
    });
    assert_eq!(out, String::from_iter(CASES.map(|(from, lines)| counted(from..300_000, lines))));
    assert_eq!(
        errors,
        "gigabind: `Count` prints more, which is left out after 1000 lines\n".repeat(3)
    );
}

#[test]
fn a_log_that_overflows_prints_only_what_is_in_order() {
    let [out, errors] = output_of(|| {
        let gpu = builder().limits(tiny_limits(4096)).build().unwrap();
        gpu.run(Count { x: (&mut [0; 100]).into(), from: 40, lines: 300, fails: u32::MAX })
            .unwrap();
    });
    assert!(!out.is_empty() && counted(40..100, 300).starts_with(&out), "{out}");
    assert!(errors.contains(&format!("left out after {} lines", out.lines().count())), "{errors}");
}

#[test]
fn a_job_prints_up_to_its_fault_on_several_devices_and_in_async_calls() {
    let [out, errors] = output_of(|| {
        let (mut x, group) = (
            [0; 500],
            GpuGroup::new([builder().build().unwrap(), builder().build().unwrap()]).unwrap(),
        );
        let error =
            group.run(Count { x: (&mut x).into(), from: 90, lines: 2, fails: 100 }).unwrap_err();
        assert!(matches!(error, Error::Fault { item: Some(100), .. }), "{error}");
        pollster::block_on(gpu().run_async(Count {
            x: (&mut x).into(),
            from: 498,
            lines: 1,
            fails: 0,
        }))
        .unwrap();
    });
    assert_eq!((out, &*errors), (counted(90..100, 2) + "100.0\n" + &counted(498..500, 1), ""));
}

#[test]
fn a_kernel_that_prints_cannot_be_recorded() {
    let (mut x, mut encoder) =
        (gpu().zeros(3).unwrap(), gpu().device().create_command_encoder(&Default::default()));
    let error = gpu()
        .record(&mut encoder, Count { x: (&mut x).into(), from: 0, lines: 1, fails: 9 })
        .unwrap_err();
    assert!(matches!(error, Error::Mismatch { problem: Mismatch::Prints, .. }), "{error}");
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
struct Pair { near: bool, far: array<i32, 2> }
fn unused() { debug_print(1); }
fn kernel() {
    let half = f32(x) / 2.0;
    debug_print(x, /* a comment */ half, half,
        t_at(index()  +  1u), is_nan(half),);
    if x > 5u { debug_print(vec2(x, 1u), mat2x2f(), Pair(true, array<i32, 2>(-1, 2))); } else { debug_print(); }
    for (var k = 0u; k < 5000u; k++) { hits_push(k); }
}")]
struct InWgsl<'a> {
    x: &'a [u32],
    #[gpu(whole)]
    t: &'a [i8],
    #[gpu(append)]
    hits: &'a mut Vec<u32>,
}

/// The place of the line of this file that first has `text`.
fn place_of(text: &str) -> String {
    let (line, column) = (1..)
        .zip(include_str!("printing.rs").lines())
        .find_map(|(line, it)| Some((line, it.find(text)?)))
        .unwrap();
    format!("[{}:{line}:{}]", file!(), column + 1)
}

/// The pushes overflow their log, so that the items run again.
#[test]
fn debug_print_shows_each_argument_once_with_its_value() {
    let [out, _] = output_of(|| {
        let mut hits = Vec::new();
        gpu().run(InWgsl { x: &[3, 8], t: &[0, -1, -2], hits: &mut hits }).unwrap();
        assert_eq!(hits.len(), 10_000);
    });
    let [first, second, third] =
        ["debug_print(x,", "debug_print(vec2", "debug_print();"].map(place_of);
    let expected = [
        format!(
            "{first} item 0: x = 3, half = 1.5, half = 1.5, t_at(index() + 1u) = -1, is_nan(half) = false"
        ),
        format!("{third} item 0"),
        format!(
            "{first} item 1: x = 8, half = 4.0, half = 4.0, t_at(index() + 1u) = -2, is_nan(half) = false"
        ),
        format!(
            "{second} item 1: vec2(x, 1u) = [8, 1], mat2x2f() = [[0.0, 0.0], [0.0, 0.0]], Pair(true, array<i32, 2>(-1, 2)) = Pair {{ near: true, far: [-1, 2] }}"
        ),
    ];
    assert_eq!(Vec::from_iter(out.lines()), expected);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(2)
fn main(@builtin(global_invocation_id) id: vec3u) {
    image_store(id.xy, image_load(id.xy) + 7u);
    debug_print(id.xy);
}")]
struct InWorkgroups<'a> {
    image: &'a mut Texture2d<R32Uint>,
}

#[test]
fn debug_print_names_the_workgroup_and_the_invocation() {
    let [out, _] = output_of(|| {
        let mut image = gpu().texture([4, 2]).unwrap();
        gpu().dispatch(InWorkgroups { image: &mut image }, [2, 2, 1]).unwrap();
        assert_eq!(image.to_vec().unwrap(), [7; 8]);
    });
    let line = |at: u32| {
        format!(
            "{} workgroup ({}, {}, 0), invocation {}: id.xy = [{}, {}]\n",
            place_of("debug_print(id.xy)"),
            at / 2 % 2,
            at / 4,
            at % 2,
            at % 4,
            at / 4
        )
    };
    assert_eq!(out, String::from_iter((0..8).map(line)));
}

#[test]
fn in_a_chain_each_kernel_prints_all_its_lines_before_the_next() {
    let [out, _] = output_of(|| {
        let gpu = builder().max_chunk_bytes(400).build().unwrap();
        let twice = gpu.chain(|chain| {
            let x = chain.temporary::<u32>(300);
            (1..=2).try_for_each(|lines| {
                chain.run(Count { x: x.into(), from: 0, lines, fails: u32::MAX })
            })
        });
        twice.unwrap();
    });
    assert_eq!(out, counted(0..300, 1) + &counted(0..300, 2));
}

#[test]
fn a_kernel_that_does_not_print_has_no_log() {
    assert!(Count::WGSL.contains("gb_prints") && !crate::support::Stamp::WGSL.contains("print"));
}
