//! Runs a test at the lengths where a primitive changes what it does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::LazyLock;

use gigabind::{Gpu, wgpu};

use crate::support::{Case, bare_device, builder, gpu, noise, rounds, tiny_limits};

pub(super) struct Device {
    pub name: &'static str,
    pub gpu: Gpu,
    /// The lengths of its tiles, chunks and bindings.
    edges: &'static [usize],
}

pub(super) static DEVICES: LazyLock<[Device; 7]> = LazyLock::new(|| {
    let (bare, _queue) = bare_device();
    assert!(!bare.features().contains(wgpu::Features::SUBGROUP));
    let paged =
        wgpu::Limits { max_storage_buffer_binding_size: 64 << 10, ..wgpu::Limits::default() };
    let device =
        |name, gpu: gigabind::Result<Gpu>, edges| Device { name, gpu: gpu.unwrap(), edges };
    [
        device(
            "best",
            builder().native(false).build(),
            &[1, 32, 1024, 1536, 3584, 4096, 28672, 65536],
        ),
        device(
            "no subgroups",
            builder().native(false).adopt(bare),
            &[1, 256, 1024, 1536, 3584, 32768],
        ),
        device(
            "small bindings and chunks",
            builder().shared_memory(false).limits(paged).max_chunk_bytes(32 << 10).build(),
            &[1536, 3584, 8192, 16384, 32768],
        ),
        device(
            "16 lanes",
            builder().shared_memory(false).limits(tiny_limits(4096)).build(),
            &[1, 16, 128, 192, 256, 1024, 3072],
        ),
        // A user who checks their own kernels must find no fault in these.
        device("checked", builder().checked(true).build(), &[2, 3072]),
        device(
            "checked, with tiles that end within a round",
            builder().checked(true).max_chunk_bytes(5120).build(),
            &[1280],
        ),
        device("native", Ok(gpu().clone()), &[1, 65536]),
    ]
});

/// Runs `test` on each device: just before, at and just after each edge, and at a random length.
pub(super) fn at_every_edge(test: impl Fn(&Case)) {
    for round in 0..rounds() {
        for (number, device) in DEVICES.iter().enumerate() {
            let longest = device.edges[device.edges.len() - 1];
            let around = device.edges.iter().flat_map(|&edge| edge - 1..=edge + 1);
            for len in around.chain([noise(number, round) as usize % (2 * longest)]) {
                let seed = noise(len * DEVICES.len() + number, round);
                let outcome =
                    catch_unwind(AssertUnwindSafe(|| test(&Case::new(&device.gpu, len, seed))));
                assert!(outcome.is_ok(), "on `{}`, with length {len} and seed {seed}", device.name);
            }
        }
    }
}
