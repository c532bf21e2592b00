//! One kernel for each role. They compute in integers, so their results are exact.

use anyhow::Result;
use gigabind::{Gpu, GpuBindings, SliceMut};

use super::{Check, LEN, compare, noise};

pub(super) const CHECKS: &[Check] = &[
    ("elements", elements),
    ("rows, with a team", rows),
    ("a halo", halo),
    ("a whole table", table),
    ("reductions, atomics and appends", results),
    ("queued kernels on device arrays", queued),
    ("workgroup memory", workgroup),
];

#[derive(GpuBindings)]
#[gpu(new, wgsl = "fn kernel() { word = 3u * word + index(); byte += word; }")]
struct Elements<'a> {
    word: SliceMut<'a, u32>,
    byte: SliceMut<'a, u8>,
}

fn stepped(word: u32, index: u32) -> u32 {
    word.wrapping_mul(3).wrapping_add(index)
}

fn elements(gpu: &Gpu) -> Result<()> {
    let (mut words, mut bytes) = (noise(LEN), vec![1; LEN]);
    gpu.run(Elements::new(&mut words, &mut bytes))?;
    compare(&words, noise(LEN).into_iter().zip(0..).map(|(word, index)| stepped(word, index)))?;
    compare(&bytes, words.iter().map(|word| (*word as u8).wrapping_add(1)))
}

fn queued(gpu: &Gpu) -> Result<()> {
    let (mut words, mut bytes) = (gpu.upload(&noise(LEN))?, gpu.zeros(LEN)?);
    for _ in 0..20 {
        gpu.run(Elements::new(&mut words, &mut bytes))?;
    }
    let after = |(word, index)| (0..20).fold(word, |word, _| stepped(word, index));
    compare(&words.to_vec()?, noise(LEN).into_iter().zip(0..).map(after))
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    var sum = 0u;
    for (var k = team_lane(); k < row_len(); k += team_size()) { sum += row_at(k); }
    total = team_sum(sum);
}")]
struct Rows<'a> {
    #[gpu(rows = 1000)]
    row: &'a [u32],
    #[gpu(out)]
    total: &'a mut [u32],
}

fn wrapping_sum(words: &[u32]) -> u32 {
    words.iter().fold(0, |sum, word| sum.wrapping_add(*word))
}

fn rows(gpu: &Gpu) -> Result<()> {
    let (row, mut total) = (&noise(201_000), vec![0; 201]);
    gpu.run(Rows { row, total: &mut total })?;
    compare(&total, row.chunks(1000).map(wrapping_sum))
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { for (var d = -4; d <= 4; d++) { sum += u_at(d); } }")]
struct Window<'a> {
    #[gpu(halo = 4, edge = wrap)]
    u: &'a [u32],
    #[gpu(out)]
    sum: &'a mut [u32],
}

fn halo(gpu: &Gpu) -> Result<()> {
    let (u, mut sum) = (&noise(LEN), vec![0; LEN]);
    gpu.run(Window { u, sum: &mut sum })?;
    compare(&sum, [&u[LEN - 4..], u, &u[..4]].concat().windows(9).map(wrapping_sum))
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x = table_at(x % table_len()); }")]
struct LookUp<'a> {
    x: &'a mut [u32],
    #[gpu(whole)]
    table: &'a [u32],
}

fn table(gpu: &Gpu) -> Result<()> {
    let (mut x, table) = (noise(LEN), &noise(5000));
    gpu.run(LookUp { x: &mut x, table })?;
    compare(&x, noise(LEN).into_iter().map(|word| table[word as usize % 5000]))
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    total = x;
    least = x;
    bins_add(x % bins_len(), 1u);
    if x % 100u == 0u { found_push(x); }
}")]
struct Results<'a> {
    x: &'a [u32],
    #[gpu(out, reduce = sum)]
    total: &'a mut u32,
    #[gpu(out, reduce = min)]
    least: &'a mut u32,
    #[gpu(atomic)]
    bins: &'a mut [u32],
    #[gpu(append)]
    found: &'a mut Vec<u32>,
}

fn results(gpu: &Gpu) -> Result<()> {
    let (x, mut total, mut least, mut bins, mut found) = (noise(LEN), 0, 0, [0; 99], Vec::new());
    gpu.run(Results {
        x: &x,
        total: &mut total,
        least: &mut least,
        bins: &mut bins,
        found: &mut found,
    })?;
    compare(&[total, least], [wrapping_sum(&x), x.iter().copied().fold(u32::MAX, u32::min)])?;
    compare(&bins, (0..99).map(|bin| x.iter().filter(|it| *it % 99 == bin).count() as u32))?;
    compare(&found, x.into_iter().filter(|it| it % 100 == 0))
}

/// It adds to its workgroup memory, so it also shows that this starts as zeros.
#[derive(GpuBindings)]
#[gpu(wgsl = "
var<workgroup> tile: array<u32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    tile[lane] += x[id.x];
    workgroupBarrier();
    x[id.x] = tile[63u - lane];
}")]
struct Reverse<'a> {
    x: &'a mut [u32],
}

fn workgroup(gpu: &Gpu) -> Result<()> {
    let mut x = noise(64 * 3000);
    gpu.dispatch(Reverse { x: &mut x }, [3000, 1, 1])?;
    compare(&x, noise(64 * 3000).chunks(64).flat_map(|tile| tile.iter().rev().copied()))
}
