use gigabind::view::{Halo, Item};
use gigabind::{GpuBindings, gpu};

#[derive(GpuBindings)]
#[gpu(kernel = look_up)]
struct NoWhole<'a> {
    x: &'a mut [u32],
    table: &'a [u32],
}

#[gpu]
fn look_up(x: &mut u32, table: &[u32]) {
    *x = table[*x as usize];
}

#[derive(GpuBindings)]
#[gpu(kernel = keep)]
struct NoAppend<'a> {
    x: &'a [u32],
    kept: &'a mut Vec<u32>,
}

#[gpu]
fn keep(x: u32, kept: &mut Vec<u32>) {
    kept.push(x);
}

#[derive(GpuBindings)]
#[gpu(kernel = below)]
struct NoShape<'a> {
    #[gpu(halo = 1, edge = clamp)]
    x: &'a [u32],
    y: &'a mut [u32],
}

#[gpu]
fn below(x: &Halo<u32, 2>, y: &mut u32) {
    *y = x.at([0, 1]);
}

#[derive(GpuBindings)]
#[gpu(kernel = argmax)]
struct AsInALoop<'a> {
    x: &'a [f32],
    #[gpu(out, reduce = max)]
    best: &'a mut f32,
    #[gpu(out, reduce = max)]
    at: &'a mut u32,
}

#[gpu]
fn argmax(item: Item, x: f32, best: &mut f32, at: &mut u32) {
    if x > *best {
        *best = x;
        *at = item.index() as u32;
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = running_sum)]
struct AsAScan<'a> {
    x: &'a mut [f32],
    #[gpu(reduce = sum)]
    total: &'a mut f32,
}

#[gpu]
fn running_sum(x: &mut f32, total: &mut f32) {
    *total += *x;
    *x = *total;
}

#[derive(GpuBindings)]
#[gpu(kernel = leaves_early)]
struct LeavesEarly<'a> {
    x: &'a [u32],
    #[gpu(reduce = max)]
    best: &'a mut u32,
    #[gpu(append)]
    records: &'a mut Vec<u32>,
}

#[gpu]
fn leaves_early(x: u32, best: &mut u32, records: &mut Vec<u32>) {
    let is_lower = x <= *best;
    if is_lower {
        return;
    }
    *best = x;
    records.push(x);
}

#[derive(GpuBindings)]
#[gpu(kernel = matches_on_it)]
struct MatchesOnIt<'a> {
    x: &'a [u32],
    #[gpu(reduce = max)]
    best: &'a mut u32,
    #[gpu(append)]
    records: &'a mut Vec<u32>,
}

#[gpu]
fn matches_on_it(x: u32, best: &mut u32, records: &mut Vec<u32>) {
    match x.cmp(best) {
        std::cmp::Ordering::Greater => records.push(x),
        _ => *best = x,
    }
}

#[derive(Clone, Copy, gigabind::GpuType)]
enum Mode {
    Fast,
}

fn main() {}
