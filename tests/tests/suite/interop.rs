//! Sharing buffers and encoders with the caller's own wgpu code.

use gigabind::wgpu::util::DeviceExt;
use gigabind::wgpu::{self, BufferUsages as Usages};
use gigabind::{Error, Gpu, GpuVec, Mismatch};
use gigabind_kernels::Axpy;

use crate::support::{Stamp, assert_same, bare_device, builder, gpu, noisy, stamped, tiny_limits};

const SHARED: Usages = Usages::STORAGE.union(Usages::COPY_SRC).union(Usages::COPY_DST);

fn buffer_of(device: &wgpu::Device, values: &[u32], usage: Usages) -> wgpu::Buffer {
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(values),
        usage,
    })
}

/// Finishes `encoder` with a copy of `buffer`, submits it and reads that, using wgpu alone.
fn submit_and_read(
    gpu: &Gpu,
    mut encoder: wgpu::CommandEncoder,
    buffer: &wgpu::Buffer,
    len: usize,
) -> Vec<u32> {
    let readback = buffer_of(gpu.device(), &vec![0; len], Usages::MAP_READ | Usages::COPY_DST);
    encoder.copy_buffer_to_buffer(buffer, 0, &readback, 0, readback.size());
    encoder.map_buffer_on_submit(&readback, wgpu::MapMode::Read, .., Result::unwrap);
    gpu.device().queue().submit([encoder.finish()]);
    gpu.device().poll(wgpu::PollType::wait_indefinitely()).unwrap();
    bytemuck::cast_slice(&readback.get_mapped_range(..).unwrap()).to_vec()
}

fn encoder(gpu: &Gpu) -> wgpu::CommandEncoder {
    gpu.device().create_command_encoder(&wgpu::CommandEncoderDescriptor::default())
}

#[test]
fn a_buffer_becomes_an_array_even_past_the_binding_limit() {
    let gpu = builder()
        .limits(wgpu::Limits { max_buffer_size: 1 << 20, ..tiny_limits(4096) })
        .build()
        .unwrap();
    for len in [0, 5, 3001] {
        let buffer = buffer_of(gpu.device(), &noisy(len), SHARED);
        let mut values = GpuVec::<u32>::from_buffer(&gpu, buffer.clone()).unwrap();
        gpu.run(Stamp { value: (&mut values).into() }).unwrap();
        assert_same(&values.to_vec().unwrap(), &stamped(&noisy(len), 0..len));
        assert!(len == 0 || values.buffer().unwrap() == buffer);
    }
}

#[test]
fn an_array_gives_its_buffer_with_queued_work_submitted() {
    let gpu = builder().build().unwrap();
    let mut values = gpu.upload(&noisy(99)).unwrap();
    gpu.run(Stamp { value: (&mut values).into() }).unwrap();
    let buffer = values.buffer().unwrap();
    assert!(buffer.usage().contains(Usages::VERTEX));
    drop(values);
    let _would_reuse_it = gpu.upload(&[0_u32; 99]).unwrap();
    assert_same(&submit_and_read(&gpu, encoder(&gpu), &buffer, 99), &stamped(&noisy(99), 0..99));
}

#[test]
fn a_recorded_kernel_runs_when_the_caller_submits() {
    let gpu = builder().max_chunk_bytes(1024).build().unwrap();
    let mut values = gpu.upload(&noisy(1000)).unwrap();
    let mut commands = encoder(&gpu);
    gpu.record(&mut commands, Stamp { value: (&mut values).into() }).unwrap();
    gpu.job(Stamp { value: (&mut values).into() }).range(3..500).record(&mut commands).unwrap();
    assert_same(&values.to_vec().unwrap(), &noisy(1000));
    let expected = stamped(&stamped(&noisy(1000), 0..1000), 3..500);
    assert_same(&submit_and_read(&gpu, commands, &values.buffer().unwrap(), 1000), &expected);
}

#[test]
fn a_recorded_kernel_can_read_and_write_halves_of_one_array() {
    let gpu = builder().build().unwrap();
    let (mut values, mut commands) =
        (gpu.upload(&[1.0, 2.0, 10.0, 20.0_f32]).unwrap(), encoder(&gpu));
    let (x, y) = values.split_at_mut(2);
    gpu.record(&mut commands, Axpy { a: 2.0, x: x.into(), y }).unwrap();
    assert_eq!(
        submit_and_read(&gpu, commands, &values.buffer().unwrap(), 4),
        [1.0, 2.0, 12.0, 24.0].map(f32::to_bits)
    );
}

#[test]
fn what_cannot_be_shared_is_refused() {
    let recorded = gpu().record(&mut encoder(gpu()), Stamp { value: (&mut [1]).into() });
    assert!(matches!(recorded, Err(Error::Mismatch { problem: Mismatch::NeedsHost { .. }, .. })));
    for (values, usage) in [(&[1, 2, 3][..], Usages::STORAGE), (&[1, 2], SHARED)] {
        let adopted =
            GpuVec::<[u32; 3]>::from_buffer(gpu(), buffer_of(gpu().device(), values, usage));
        assert!(matches!(adopted, Err(Error::Mismatch { problem: Mismatch::Buffer { .. }, .. })));
    }
    let (other, _queue) = bare_device();
    assert!(GpuVec::<u32>::from_buffer(gpu(), buffer_of(&other, &[1], SHARED)).is_err());
    let paged = builder().limits(tiny_limits(4096)).build().unwrap().zeros::<u32>(2000).unwrap();
    assert!(matches!(paged.buffer(), Err(Error::Limit { needed: 8000, available: 4096, .. })));
    gpu().wait().unwrap();
}
