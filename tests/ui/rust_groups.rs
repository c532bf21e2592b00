//! Workgroup kernels in Rust that a device would run otherwise than the host.
#![allow(unused)]
use gigabind::view::{Group, Item, Scatter};
use gigabind::{GpuBindings, gpu};

macro_rules! with_y {
    ($($name:ident = $kernel:ident,)*) => { $(#[derive(GpuBindings)] #[gpu(kernel = $kernel)] struct $name<'a> { y: &'a mut [u32] })* };
}

#[gpu] fn nested(group: Group<8>, y: &Scatter<u32>) { group.each(|lane| if lane.x < 4 { group.each(|_| y.set(0, 1)) }); }
#[gpu] fn counted(group: Group<8>, y: &Scatter<u32>) { let mut total = 0; group.each(|_| total += 1); group.each(|lane| y.set(lane.x, total)); }
#[gpu] fn outside(group: Group<8>, y: &Scatter<u32>) { y.set(0, y.get(0) + 1); }
#[gpu] fn with_item(group: Group<8>, item: Item, y: &Scatter<u32>) {}
#[gpu] fn moved_lane(group: Group<8>, y: &Scatter<u32>) { group.each(|mut lane| { lane.x += 1; y.set(lane.x, 1) }); }
#[gpu] fn as_slice(group: Group<8>, y: &mut [u32]) { group.each(|lane| y[lane.x] = 1); }
#[gpu] fn counted_if(group: Group<8>, y: &Scatter<u32>) { let mut odd = 0; group.each(|lane| if y.get(lane.x) % 2 == 1 { odd += 1 }); }
#[gpu] fn histogram(group: Group<8>, y: &Scatter<u32>) {
    let mut bins = [0; 4];
    group.each(|lane| for at in (lane.x..y.len()).step_by(8) { bins[y.get(at) as usize] += 1 });
}
with_y! { CountedIf = counted_if, Histogram = histogram, Nested = nested, Counted = counted, Outside = outside, WithItem = with_item, MovedLane = moved_lane, AsSlice = as_slice, }

#[gpu] fn parts(group: Group<4, 4>, row: &mut [[u32; 4]]) { group.each(|lane| row[lane.y][lane.x] = 1); }
#[derive(GpuBindings)]
#[gpu(kernel = parts)]
struct Parts<'a> { #[gpu(rows = 4)] row: &'a mut [[u32; 4]] }

#[gpu] fn two_pushes(group: Group<8>, hits: &mut Vec<u32>) { group.each(|_| hits.push(1)); group.each(|_| hits.push(2)); }
#[derive(GpuBindings)]
#[gpu(kernel = two_pushes)]
struct TwoPushes<'a> { #[gpu(append)] hits: &'a mut Vec<u32> }

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = 1u; }", declarations)]
struct NoFile<'a> { y: &'a mut [u32] }

fn main() {}
