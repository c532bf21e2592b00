//! Runs a test for each type, at the lengths where a primitive changes what it does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use gigabind::{Gpu, wgpu};
use gigabind_kernels::{Element, Shape, tile_lengths};

use crate::support::{Case, bare_device, builder, gpu, noise, rounds, tiny_limits};

pub(super) struct Device {
    pub name: &'static str,
    pub gpu: Gpu,
    /// It is tested at no edge beyond this.
    longest: usize,
}

/// These run shaders, even on the CPU backend.
pub(super) static DEVICES: LazyLock<[Device; 6]> = LazyLock::new(|| {
    let (bare, _queue) = bare_device();
    assert!(!bare.features().contains(wgpu::Features::SUBGROUP));
    let paged =
        wgpu::Limits { max_storage_buffer_binding_size: 64 << 10, ..wgpu::Limits::default() };
    let device =
        |name, gpu: gigabind::Result<Gpu>, longest| Device { name, gpu: gpu.unwrap(), longest };
    [
        device("best", builder().native(false).build(), 1 << 16),
        device("no subgroups", builder().native(false).adopt(bare), 1 << 15),
        device(
            "small bindings and chunks",
            builder().shared_memory(false).limits(paged).max_chunk_bytes(32 << 10).build(),
            1 << 15,
        ),
        device(
            "16 lanes",
            builder().shared_memory(false).limits(tiny_limits(4096)).build(),
            1 << 12,
        ),
        // A user who checks their own kernels must find no fault in these.
        device("checked", builder().checked(true).build(), 1 << 13),
        device(
            "checked, with tiles that end within a round",
            builder().checked(true).max_chunk_bytes(5120).build(),
            1 << 12,
        ),
    ]
});

static NATIVE: LazyLock<Device> = LazyLock::new(|| Device {
    name: "native",
    gpu: builder().device("cpu").build().unwrap(),
    longest: 1 << 16,
});

/// Those, and native code.
pub(super) fn all_devices() -> impl Iterator<Item = &'static Device> {
    DEVICES.iter().chain([&*NATIVE])
}

/// A test for one type, or for one pair of them.
pub(super) struct Typed {
    name: &'static str,
    is_common: bool,
    edges: fn(&Gpu) -> Vec<usize>,
    test: fn(&Case),
}

impl Typed {
    pub(super) fn new<T: Element>(name: &'static str, test: fn(&Case)) -> Self {
        Self { name, is_common: size_of::<T>() == 4, edges: tile_lengths::<T>, test }
    }

    /// Just before, at and just after each edge, and a random length.
    fn lengths(&self, device: &Device, seed: u32) -> Vec<usize> {
        let edges = (self.edges)(&device.gpu).into_iter().filter(|it| *it <= device.longest);
        let around = [1, 32].into_iter().chain(edges).flat_map(|edge| edge - 1..=edge + 1);
        around.chain([seed as usize % (2 * device.longest)]).collect()
    }

    fn run(&self, device: &'static Device, len: usize, seed: u32) {
        let outcome =
            catch_unwind(AssertUnwindSafe(|| (self.test)(&Case::new(&device.gpu, len, seed))));
        assert!(
            outcome.is_ok(),
            "for {} on `{}`, with length {len} and seed {seed}",
            self.name,
            device.name
        );
    }
}

/// The types of 32 bits take turns on every device. Each other type runs on the best, natively, and on one more.
///
/// lavapipe takes seconds to compile a shader, so there those others run only on that one, and only at three lengths.
pub(super) fn run_typed(tests: &[Typed]) {
    let (common, others): (Vec<_>, Vec<_>) = tests.iter().partition(|it| it.is_common);
    let is_slow = !gpu().info().is_embedded() && !gpu().info().is_hardware();
    for round in 0..rounds() {
        for (number, device) in all_devices().enumerate() {
            let seed_of = |len: usize| noise(len * 8 + number, round);
            for len in
                common.first().map_or(Vec::new(), |it| it.lengths(device, noise(number, round)))
            {
                common[noise(len, seed_of(len)) as usize % common.len()].run(
                    device,
                    len,
                    seed_of(len),
                );
            }
            for (index, typed) in others.iter().enumerate() {
                let is_its_turn = number == (index + round as usize) % DEVICES.len();
                if is_its_turn || !is_slow && [0, DEVICES.len()].contains(&number) {
                    let lengths = typed.lengths(device, noise(number + index, round));
                    let lengths =
                        lengths.into_iter().rev().take(if is_slow { 3 } else { usize::MAX });
                    lengths.for_each(|len| typed.run(device, len, seed_of(len + index)));
                }
            }
        }
    }
}

/// Runs the generic function `$test` for each of the types, or of the pairs of them.
macro_rules! at_every_edge {
    ($test:ident: numbers) => { at_every_edge!($test: u32, i32, f32, u64, i64, f64) };
    ($test:ident: elements) => {
        at_every_edge!($test: u32, i32, f32, u64, i64, f64, u8, i8, u16, i16, gigabind::f16, gigabind::bf16)
    };
    ($test:ident: $($type:ty $(=> $wider:ty)?),*) => {
        super::edges::run_typed(&[$(
            super::edges::Typed::new::<$type>(stringify!($type $(=> $wider)?), $test::<$type $(, $wider)?>)
        ),*])
    };
}
pub(super) use at_every_edge;

/// A shape of about the case's length, which is one of its sides at times.
pub(super) fn shape_of(case: &Case) -> Shape {
    /// Sides just before, at and just after the edges of teams and tiles.
    const SIDES: [usize; 14] = [1, 2, 3, 7, 8, 9, 17, 31, 32, 33, 64, 127, 128, 129];
    let side = SIDES[case.below(SIDES.len())];
    match case.below(4) {
        0 => Shape::new(1 + case.below(3), case.len),
        1 => Shape::new(case.len, 1 + case.below(3)),
        2 => Shape::new(side, case.len.div_ceil(side)),
        _ => Shape::new(case.len.div_ceil(side), side),
    }
}
