//! The built-in functions through which invocations work together, against the same in Rust.

use super::{cpu, run_on};
use crate::support::{assert_same, noisy};

const SUBGROUP: usize = 32;

#[test]
fn each_atomic_takes_every_update_from_every_thread() {
    let wgsl = "
        struct Cells { u: array<atomic<u32>, 10>, i: array<atomic<i32>, 2>, f: atomic<f32> }
        @group(0) @binding(0) var<storage> input: array<u32>;
        @group(0) @binding(1) var<storage, read_write> cells: Cells;
        @group(0) @binding(2) var<storage, read_write> seen: array<vec2u>;
        @compute @workgroup_size(100) fn main(@builtin(global_invocation_id) id: vec3u) {
            let x = input[id.x];
            seen[id.x] = vec2(atomicAdd(&cells.u[0], 1), atomicExchange(&cells.u[1], id.x + 1));
            atomicSub(&cells.u[2], x);
            atomicMax(&cells.u[3], x);
            atomicOr(&cells.u[4], x & (x >> 7) & 0x0ff00ff0);
            atomicXor(&cells.u[5 + x % 2], x);
            atomicMin(&cells.i[0], i32(x));
            atomicMax(&cells.i[1], i32(x));
            atomicAdd(&cells.f, f32(x % 4));
            var old = atomicLoad(&cells.u[7]);
            while id.x % 50 == 0 {
                let outcome = atomicCompareExchangeWeak(&cells.u[7], old, old + x);
                if outcome.exchanged { break; }
                old = outcome.old_value;
            }
            if id.x == 77 {
                atomicStore(&cells.u[8], 0xff0);
                atomicStore(&cells.u[9], atomicAnd(&cells.u[8], 0x0ff) + atomicMin(&cells.u[8], 0xe1));
            }
        }";
    let input = noisy(200_000);
    let task = cpu().shader_task(wgsl).input(&input).output_bytes(52).output::<u32>(400_000);
    let done = task.grid([2000, 1, 1]).run().unwrap();
    let [cells, seen] = [0, 1].map(|output| done.to_vec::<u32>(output).unwrap());
    let all = || input.iter().copied();
    let xor = |parity| all().filter(|x| x % 2 == parity).fold(0, |a, b| a ^ b);
    let expected = [
        all().fold(0, u32::wrapping_sub),
        all().max().unwrap(),
        0x0ff0_0ff0 & u32::MAX >> 7,
        xor(0),
        xor(1),
        all().step_by(50).fold(0, u32::wrapping_add),
        0xe1,
        0xff0 + 0xf0,
        all().min_by_key(|x| x.cast_signed()).unwrap(),
        all().max_by_key(|x| x.cast_signed()).unwrap(),
        (all().map(|x| x % 4).sum::<u32>() as f32).to_bits(),
    ];
    assert_eq!(cells[2..], expected);
    // Each value is handed to exactly one invocation, or is the last.
    for (side, last) in cells[..2].iter().enumerate() {
        let mut handed: Vec<_> = seen.iter().skip(side).step_by(2).chain([last]).copied().collect();
        handed.sort_unstable();
        assert_same(&handed, &(0..=200_000).collect::<Vec<_>>());
    }
}

#[test]
fn workgroup_memory_starts_at_zero_and_barriers_order_it() {
    let wgsl = "
        var<workgroup> sums: array<u32, 200>;
        var<workgroup> odd: atomic<u32>;
        var<workgroup> chosen: u32;
        @compute @workgroup_size(200)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
            sums[lane] += input[id.x];
            atomicAdd(&odd, input[id.x] % 2);
            for (var gap = 1u; gap < 200; gap *= 2) {
                workgroupBarrier();
                var more = 0u;
                if lane >= gap { more = sums[lane - gap]; }
                workgroupBarrier();
                sums[lane] += more;
            }
            if lane == 150 { chosen = atomicLoad(&odd); }
            output[id.x] = sums[lane] + workgroupUniformLoad(&chosen);
            storageBarrier();
            let mirrored = output[id.x - lane + 199 - lane];
            textureBarrier();
            storageBarrier();
            output[id.x] = mirrored;
        }";
    let input = noisy(200 * 30);
    let expected = input.chunks(200).flat_map(|group| {
        let odd = group.iter().map(|x| x % 2).sum();
        (0..200)
            .rev()
            .map(move |lane| group[..=lane].iter().fold(odd, |a: u32, b| a.wrapping_add(*b)))
    });
    assert_same(
        &run_on(cpu(), wgsl, &input, input.len(), [30, 1, 1]),
        &expected.collect::<Vec<_>>(),
    );
}

/// What one lane gets, given the value of each lane of its subgroup that is active.
type Reference = fn(&[Option<u32>], usize) -> u32;

fn fold(lanes: &[Option<u32>], start: u32, combine: fn(u32, u32) -> u32) -> u32 {
    lanes.iter().flatten().copied().fold(start, combine)
}

const COMBINING: [(&str, Reference); 17] = [
    ("subgroupAdd(x)", |all, _| fold(all, 0, u32::wrapping_add)),
    ("subgroupMul(x | 1)", |all, _| fold(all, 1, |a, b| a.wrapping_mul(b | 1))),
    ("subgroupMin(x)", |all, _| fold(all, u32::MAX, u32::min)),
    ("u32(subgroupMax(i32(x)))", |all, _| fold(all, 0, |a, b| a.max(b ^ 1 << 31)) ^ 1 << 31),
    ("subgroupAnd(x | (x << 1) | (x << 2))", |all, _| {
        fold(all, !0, |a, x| a & (x | x << 1 | x << 2))
    }),
    ("subgroupOr(1u << (x % 32))", |all, _| fold(all, 0, |a, x| a | 1 << (x % 32))),
    ("subgroupXor(vec2(0, x)).y", |all, _| fold(all, 0, |a, b| a ^ b)),
    ("u32(subgroupAdd(f32(x % 9)))", |all, _| fold(all, 0, |a, b| a + b % 9)),
    ("subgroupInclusiveAdd(x)", |all, me| fold(&all[..=me], 0, u32::wrapping_add)),
    ("subgroupExclusiveAdd(x)", |all, me| fold(&all[..me], 0, u32::wrapping_add)),
    ("subgroupInclusiveMul(x | 1)", |all, me| fold(&all[..=me], 1, |a, b| a.wrapping_mul(b | 1))),
    ("subgroupExclusiveMul(x | 1)", |all, me| fold(&all[..me], 1, |a, b| a.wrapping_mul(b | 1))),
    ("u32(subgroupAll(x % 31 > 0))", |all, _| all.iter().flatten().all(|x| x % 31 > 0).into()),
    ("u32(subgroupAny(x % 31 == 0))", |all, _| all.iter().flatten().any(|x| x % 31 == 0).into()),
    ("subgroupBallot(x % 2 == 1).x", |all, _| {
        all.iter().rfold(0, |a, x| a << 1 | x.unwrap_or(0) & 1)
    }),
    ("subgroupBroadcastFirst(x)", |all, _| *all.iter().flatten().next().unwrap()),
    ("me + 100 * size", |_, me| me as u32 + 3200),
];

/// These read one lane, which must be active.
const MOVING: [(&str, Reference); 9] = [
    ("subgroupBroadcast(x, 3u)", |all, _| all[3].unwrap()),
    ("subgroupShuffle(x, x % 8)", |all, me| all[all[me].unwrap() as usize % 8].unwrap()),
    ("subgroupShuffleXor(x, 5u)", |all, me| all[me ^ 5].unwrap()),
    (
        "subgroupShuffleUp(x, 2u) * u32(me >= 2)",
        |all, me| if me >= 2 { all[me - 2].unwrap() } else { 0 },
    ),
    (
        "subgroupShuffleDown(x, 2u) * u32(me < 6)",
        |all, me| if me < 6 { all[me + 2].unwrap() } else { 0 },
    ),
    ("quadBroadcast(x, 2u)", |all, me| all[me / 4 * 4 + 2].unwrap()),
    ("quadSwapX(x)", |all, me| all[me ^ 1].unwrap()),
    ("quadSwapY(x)", |all, me| all[me ^ 2].unwrap()),
    ("quadSwapDiagonal(x)", |all, me| all[me ^ 3].unwrap()),
];

#[test]
fn each_subgroup_function_sees_the_active_lanes_of_its_own_subgroup() {
    // The last subgroup of each workgroup is short.
    let (size, input) = (72, noisy(72 * 20));
    let combining = COMBINING.iter().flat_map(|it| [(it, 1), (it, 3)]);
    for (&(expression, reference), one_in) in combining.chain(MOVING.iter().map(|it| (it, 1))) {
        let wgsl = format!(
            "@compute @workgroup_size(72) fn main(@builtin(global_invocation_id) id: vec3u,
                @builtin(subgroup_invocation_id) me: u32, @builtin(subgroup_size) size: u32) {{
                let x = input[id.x];
                subgroupBarrier();
                if (x >> 8) % {one_in} == 0 {{ output[id.x] = {expression}; }}
            }}"
        );
        let subgroups = input.chunks(size).flat_map(|group| group.chunks(SUBGROUP));
        let expected = subgroups.flat_map(|lanes| {
            let all: Vec<_> =
                lanes.iter().map(|x| ((x >> 8) % one_in == 0).then_some(*x)).collect();
            (0..all.len()).map(move |me| all[me].map_or(0, |_| reference(&all, me)))
        });
        let got = run_on(cpu(), &wgsl, &input, input.len(), [20, 1, 1]);
        assert!(got.into_iter().eq(expected), "{expression}, with one lane in {one_in}");
    }
}

#[test]
fn subgroups_are_numbered_within_their_workgroup() {
    let wgsl = "@compute @workgroup_size(72) fn main(@builtin(global_invocation_id) id: vec3u,
        @builtin(subgroup_id) which: u32, @builtin(num_subgroups) count: u32) {
        output[id.x] = which + 10 * count;
    }";
    let expected: Vec<_> = (0..72 * 20).map(|id| id % 72 / 32 + 30).collect();
    assert_same(&run_on(cpu(), wgsl, &[0], expected.len(), [20, 1, 1]), &expected);
}
