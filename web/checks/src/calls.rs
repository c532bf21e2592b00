//! Device arrays, and the ways in which a call can stop.

use std::ops::ControlFlow;
use std::pin::pin;
use std::time::Duration;

use futures_lite::future::{poll_once, try_zip};
use gigabind::{Error, Gpu, GpuBindings, GpuBuilder, Mismatch, Result, wgpu};
use gigabind_kernels::Add;

use crate::{BINDING_BYTES, LEN, assert_same, noise};

fn plus(amount: u32) -> impl Iterator<Item = u32> {
    noise(LEN).into_iter().map(move |it| it.wrapping_add(amount))
}

pub(crate) async fn adopt_bare(device: &str) -> Result<(wgpu::Queue, Gpu)> {
    let adapter = match device {
        "cpu" => Gpu::embedded_adapter(),
        _ => wgpu::Instance::default().request_adapter(&Default::default()).await.ok(),
    };
    let (device, queue) = adapter.unwrap().request_device(&Default::default()).await.unwrap();
    Ok((queue, Gpu::builder().max_chunk_bytes(BINDING_BYTES).adopt(device)?))
}

pub(crate) async fn device_arrays(gpu: &Gpu) -> Result<()> {
    gpu.prepare::<Add<u32>>().await?;
    let mut values = gpu.upload_async(&noise(LEN)).await?;
    // Enough launches to fill the queue several times.
    for _ in 0..1000 {
        gpu.run_async(Add { value: (&mut values).into(), amount: 1 }).await?;
    }
    let mut copy = gpu.zeros_async(LEN + 2).await?;
    gpu.copy_async(&values, copy.slice_mut(1..=LEN)).await?;
    gpu.fill_async(copy.slice_mut(..1), 9).await?;
    gpu.wait_async().await?;
    assert_same(&copy.to_vec_async().await?, [9].into_iter().chain(plus(1000)).chain([0]));
    Ok(())
}

pub(crate) async fn cancelling(gpu: &Gpu) -> Result<()> {
    let (mut values, len) = (vec![0_u32; 20 * LEN], 20 * LEN as u64);
    let mut add = Add { value: (&mut values).into(), amount: 1 };
    let stopped = gpu.job(&mut add).on_progress(|_| ControlFlow::Break(())).run_async().await;
    let next = stopped.unwrap_err().resume_at().unwrap();
    assert!(0 < next && next < len);
    gpu.run_range_async(add, next..len).await?;
    assert!(values.iter().all(|value| *value == 1));
    Ok(())
}

pub(crate) async fn dropped_futures(gpu: &Gpu) -> Result<()> {
    let (first, second) = (gpu.upload_async(&noise(LEN)).await?, gpu.upload_async(&[7; 5]).await?);
    poll_once(pin!(first.to_vec_async())).await;
    let (short, long) = try_zip(second.to_vec_async(), first.to_vec_async()).await?;
    assert_same(&short, [7; 5]);
    assert_same(&long, noise(LEN));
    Ok(())
}

pub(crate) async fn blocking(gpu: &Gpu) -> Result<()> {
    let mut values = noise(LEN);
    let ran = gpu.run(Add { value: (&mut values).into(), amount: 1 }).map(drop);
    let sorted = gigabind_kernels::sort(gpu, &mut [2, 1]);
    for outcome in [ran, sorted, gpu.upload(&[1]).map(drop), gpu.wait()] {
        let is_refused =
            matches!(outcome, Err(Error::Mismatch { problem: Mismatch::Blocking, .. }));
        assert!(if gpu.info().is_embedded() { outcome.is_ok() } else { is_refused }, "{outcome:?}");
    }
    assert_same(&values, plus(gpu.info().is_embedded().into()));
    assert!(matches!(Gpu::new(), Err(Error::Mismatch { problem: Mismatch::Blocking, .. })));

    // These have nothing to wait for.
    let (mut zeros, mut encoder) =
        (gpu.zeros::<u32>(3)?, gpu.device().create_command_encoder(&Default::default()));
    gpu.record(&mut encoder, Add { value: (&mut zeros).into(), amount: 4 })?;
    gpu.device().queue().submit([encoder.finish()]);
    assert_same(&zeros.to_vec_async().await?, [4; 3]);
    Ok(())
}

/// naga lets a barrier depend on memory that is written, and Chromium does not.
pub(crate) async fn refused_shaders(gpu: &Gpu) -> Result<()> {
    let wgsl = "
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1)
        fn main() { if out[0] == 0u { workgroupBarrier(); } out[0] = 5u; }";
    match gpu.shader_task(wgsl).output::<u32>(1).grid([1; 3]).run_async().await {
        Ok(outputs) if gpu.info().is_embedded() => assert_eq!(outputs.to_vec::<u32>(0)?, [5]),
        Err(Error::Shader { message, .. }) => assert!(message.contains("uniform"), "{message}"),
        other => panic!("{other:?}"),
    }
    crate::roles::elements(gpu).await
}

pub(crate) async fn shared_budget(builder: &GpuBuilder) -> Result<()> {
    let gpu = builder.clone().memory_budget(2 * BINDING_BYTES).build_async().await?;
    let (mut first, mut second) = (noise(LEN), noise(LEN));
    try_zip(
        gpu.run_async(Add { value: (&mut first).into(), amount: 1 }),
        gpu.run_async(Add { value: (&mut second).into(), amount: 2 }),
    )
    .await?;
    assert_same(&first, plus(1));
    assert_same(&second, plus(2));
    assert!(matches!(gpu.zeros_async::<u32>(LEN).await, Err(Error::OutOfMemory { .. })));
    Ok(())
}

pub(crate) async fn timeouts(builder: &GpuBuilder) -> Result<()> {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { for (var k = 0u; k < turns; k++) { x = (x ^ k) * 5u + 1u; } }")]
    struct Churn<'a> {
        x: &'a mut [u32],
        turns: u32,
    }
    let gpu = builder.clone().timeout(Duration::from_millis(5)).build_async().await?;
    let mut x = noise(100 * LEN);
    let error = gpu.run_async(Churn { x: &mut x, turns: 20_000 }).await.unwrap_err();
    assert!(matches!(error, Error::Timeout { .. }), "{error}");
    let next = error.resume_at().unwrap() as usize;
    assert_same(&x[next..], noise(100 * LEN).split_off(next));
    Ok(())
}

pub(crate) async fn lost_device(builder: &GpuBuilder) -> Result<()> {
    let (gpu, mut values) = (builder.clone().build_async().await?, vec![0_u32; 20 * LEN]);
    let job = gpu.job(Add { value: (&mut values).into(), amount: 1 }).on_progress(|_| {
        gpu.device().destroy();
        ControlFlow::Continue(())
    });
    let error = job.run_async().await.unwrap_err();
    assert!(matches!(error, Error::DeviceLost { .. }), "{error}");
    let next = error.resume_at().unwrap() as usize;
    assert_same(&values, (0..20 * LEN).map(|at| u32::from(at < next)));
    Ok(())
}
