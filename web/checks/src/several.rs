//! Results that stay on the device, and chains, against plain Rust.

use gigabind::{Gpu, GpuBindings, Result, Slice, SliceMut};
use gigabind_kernels::{Keep, select_into_async, sum_into_async};

use crate::{LEN, assert_same, noise};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = x ^ mask; }")]
struct Mask<'a> {
    x: Slice<'a, u32>,
    #[gpu(scalar)]
    mask: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = x_at(1); }")]
struct Shift<'a> {
    #[gpu(halo = 1, edge = zero)]
    x: Slice<'a, u32>,
    #[gpu(out)]
    y: SliceMut<'a, u32>,
}

pub(crate) async fn lists_and_chains(gpu: &Gpu) -> Result<()> {
    let (words, mut y) = (noise(LEN), vec![0; LEN]);
    let (x, mut kept) = (gpu.upload_async(&words).await?, gpu.list_async(LEN).await?);
    let mut sum = gpu.zeros_async(1).await?;
    select_into_async(gpu, &x, Keep::Above(1 << 31), &mut kept).await?;
    sum_into_async(gpu, &kept, &mut sum).await?;
    gpu.chain_async(|chain| {
        let [a, b] = [(); 2].map(|()| chain.temporary(LEN));
        chain.run(Mask { x: (&words).into(), mask: (&sum).into(), y: a.into() })?;
        chain.run(Mask { x: a.into(), mask: kept.count(), y: b.into() })?;
        chain.run(Shift { x: b.into(), y: (&mut y).into() })
    })
    .await?;
    let above = Vec::from_iter(words.iter().copied().filter(|it| *it > 1 << 31));
    let mask = above.iter().fold(0_u32, |sum, it| sum.wrapping_add(*it)) ^ above.len() as u32;
    assert_same(&kept.to_vec_async().await?, above);
    assert_same(&y, words[1..].iter().map(|it| it ^ mask).chain([0]));
    Ok(())
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var k = 0u; k < v_len(); k++) { old += cells_compare_exchange(v_at(k), 5u, index()); }
}")]
struct Claim<'a> {
    #[gpu(offsets)]
    starts: &'a [u32],
    #[gpu(ragged = starts)]
    v: &'a [u32],
    #[gpu(atomic, unordered)]
    cells: &'a mut [u32],
    #[gpu(out)]
    old: &'a mut [u32],
}

pub(crate) async fn ragged_and_unordered(gpu: &Gpu) -> Result<()> {
    let (mut cells, mut old) = ([5, 7, 5], [9; 3]);
    let (starts, v) = (&[0, 1, 1, 3], &[2, 1, 0]);
    gpu.run_async(Claim { starts, v, cells: &mut cells, old: &mut old }).await?;
    assert_eq!((cells, old), ([2, 7, 0], [5, 0, 12]));
    Ok(())
}
