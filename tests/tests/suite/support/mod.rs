//! Devices, data and kernels that many tests share.

mod choices;
mod devices;
mod memory;
mod pipeline;
mod property;
mod trace;

pub(crate) use choices::{for_each_choice, forcing, plain};
pub(crate) use devices::{
    bare_device, bare_device_with, builder, copying, default_limits, every_device, gpu, profile,
    tiny_limits,
};
use gigabind::wgpu::Features;
use gigabind::{GpuBindings, SliceMut};
pub(crate) use memory::{Memory, Place};
pub(crate) use pipeline::own_pipeline;
pub(crate) use property::{Case, Placed, for_all_cases, rounds};
pub(crate) use trace::counting;

/// Says that a test cannot do its job on this device. It writes past the harness, which would hide that.
pub(crate) fn report_skipped(reason: &str) {
    let test = std::thread::current().name().unwrap_or_default().to_owned();
    let line = format!("SKIPPED {test}: {} {reason}\n", gpu().info());
    std::io::Write::write_all(&mut std::io::stderr(), line.as_bytes()).unwrap();
}

/// Whether the device lacks any of `features`. If so, it says that the test is skipped.
pub(crate) fn lacks(features: Features) -> bool {
    let lacking = features - gpu().device().features();
    if !lacking.is_empty() {
        report_skipped(&format!("lacks {lacking}"));
    }
    !lacking.is_empty()
}

/// The features of 64-bit integers, and of `f64`.
pub(crate) const INT64: Features = Features::SHADER_INT64;
pub(crate) const FLOAT64: Features = Features::SHADER_F64.union(INT64);

/// A number that depends on every bit of `index` and `seed`.
pub(crate) fn noise(index: usize, seed: u32) -> u32 {
    let mixed = (index as u64 + (u64::from(seed) << 32) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

pub(crate) fn noisy(len: usize) -> Vec<u32> {
    (0..len).map(|index| noise(index, 0)).collect()
}

/// Names the first difference, where `assert_eq!` would print both arrays.
#[track_caller]
pub(crate) fn assert_same<T: PartialEq + std::fmt::Debug>(got: &[T], expected: &[T]) {
    assert_eq!(got.len(), expected.len(), "the lengths differ");
    if got != expected {
        let at = got.iter().zip(expected).position(|(a, b)| a != b).unwrap();
        panic!("element {at} of {} is {:?}, not {:?}", got.len(), got[at], expected[at]);
    }
}

/// Shows if an item ran twice, not at all, or under the wrong index.
#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value = value * 3u + index(); }")]
pub(crate) struct Stamp<'a> {
    pub value: SliceMut<'a, u32>,
}

/// `values` after `Stamp` has run on the items in `range`.
pub(crate) fn stamped(values: &[u32], range: std::ops::Range<usize>) -> Vec<u32> {
    let stamp = |(i, v): (usize, &u32)| {
        if range.contains(&i) { v.wrapping_mul(3).wrapping_add(i as u32) } else { *v }
    };
    values.iter().enumerate().map(stamp).collect()
}

/// Takes as long as `turns` says. Some drivers fail past 65,535.
#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { for (var i = 0u; i < turns; i++) { value = (value ^ (value >> 7u)) * 1664525u + i; } }"
)]
pub(crate) struct Churn<'a> {
    pub value: SliceMut<'a, u32>,
    pub turns: u32,
}

pub(crate) fn churned(value: u32, turns: u32) -> u32 {
    (0..turns).fold(value, |value, i| (value ^ value >> 7).wrapping_mul(1_664_525).wrapping_add(i))
}
