//! Each primitive, against plain Rust.

use std::cmp::Reverse;

use gigabind::{Gpu, Result, f16};
use gigabind_kernels::*;

use crate::{LEN, assert_same, noise};

/// Small whole numbers, whose sums are exact.
fn floats(len: usize) -> Vec<f32> {
    noise(len).into_iter().map(|it| (it % 17) as f32 - 8.0).collect()
}

pub(crate) async fn reductions(gpu: &Gpu) -> Result<()> {
    let (words, x) = (noise(LEN), floats(LEN));
    assert_eq!(sum_async(gpu, &x).await?, x.iter().sum());
    let resident = gpu.upload_async(&x).await?;
    assert_eq!(dot_async(gpu, &x, &resident).await?, x.iter().map(|x| x * x).sum());
    assert_eq!(min_async(gpu, &words).await?, words.iter().copied().min());
    assert_eq!(max_async(gpu, &words).await?, words.iter().copied().max());
    assert_eq!(argmin_async(gpu, &x).await?, x.iter().position(|x| *x == -8.0));
    assert_eq!(argmax_async(gpu, &resident).await?, x.iter().position(|x| *x == 8.0));
    Ok(())
}

pub(crate) async fn scans(gpu: &Gpu) -> Result<()> {
    let (mut on_host, mut resident) = (noise(LEN), gpu.upload_async(&noise(LEN)).await?);
    inclusive_scan_async(gpu, &mut on_host).await?;
    exclusive_scan_async(gpu, &mut resident).await?;
    let sums = noise(LEN).into_iter().scan(0_u32, |sum, word| {
        *sum = sum.wrapping_add(word);
        Some(*sum)
    });
    assert_same(&on_host, sums.clone());
    assert_same(&resident.to_vec_async().await?, [0].into_iter().chain(sums.take(LEN - 1)));
    Ok(())
}

pub(crate) async fn selections(gpu: &Gpu) -> Result<()> {
    let (words, x, mut out) = (noise(LEN), floats(LEN), vec![0.0; LEN]);
    let count = select_async(gpu, &x, Keep::Above(2.0), &mut out).await?;
    assert_same(&out[..count], x.iter().copied().filter(|x| *x > 2.0));
    let count_in = |bin| words.iter().filter(|it| *it >> 29 == bin).count() as u64;
    assert_same(&histogram_async(gpu, &words, 0..=u32::MAX, 8).await?, (0..8).map(count_in));
    let mut ranked = Vec::from_iter(words.iter().copied().enumerate());
    ranked.sort_by_key(|(_, word)| Reverse(*word));
    assert_same(&top_k_async(gpu, &words, 50).await?, ranked.into_iter().take(50));
    let indices = Vec::from_iter(words.iter().map(|it| it % LEN as u32));
    gather_async(gpu, &x, &indices, &mut out).await?;
    assert_same(&out, indices.iter().map(|at| x[*at as usize]));
    Ok(())
}

pub(crate) async fn sorts(gpu: &Gpu) -> Result<()> {
    let (mut words, mut expected) = (noise(LEN), noise(LEN));
    sort_async(gpu, &mut words).await?;
    expected.sort();
    assert_same(&words, expected);

    let (x, mut order) = (floats(9001), Vec::from_iter(0..9001_u32));
    let (mut keys, mut values) = (gpu.upload_async(&x).await?, gpu.upload_async(&order).await?);
    sort_by_key_async(gpu, &mut keys, &mut values).await?;
    order.sort_by(|a, b| x[*a as usize].total_cmp(&x[*b as usize]));
    assert_same(&values.to_vec_async().await?, order.iter().copied());
    let mut found = vec![0; x.len()];
    argsort_async(gpu, &x, &mut found).await?;
    assert_same(&found, order);

    let (mut distinct, mut counts) = ([0.0; 17], [0_u64; 17]);
    let ones = vec![1_u8; x.len()];
    assert_eq!(unique_async(gpu, &keys, &mut distinct).await?, 17);
    reduce_by_key_async(gpu, &keys, &ones, Reduction::Sum, &mut distinct, &mut counts).await?;
    assert_same(&counts, distinct.map(|key| x.iter().filter(|it| **it == key).count() as u64));

    // A browser has no 64-bit types.
    let mut wide = Vec::from_iter(noise(9001).into_iter().map(|it| i64::from(it as i32) << 20));
    let mut expected = wide.clone();
    sort_async(gpu, &mut wide).await?;
    expected.sort();
    assert_eq!(sum_async(gpu, &wide).await?, expected.iter().sum());
    assert_same(&wide, expected);
    Ok(())
}

pub(crate) async fn matrices(gpu: &Gpu) -> Result<()> {
    let (rows, cols, wide) = (201, 99, 7);
    let (shape, a, b) = (Shape::new(rows, cols), floats(rows * cols), floats(cols * wide));
    let mut out = vec![0.0; a.len()];
    transpose_async(gpu, &a, shape, &mut out).await?;
    assert_same(&out, (0..a.len()).map(|at| a[at % rows * cols + at / rows]));

    let dot = |row: usize, first: usize, step: usize| {
        a[row * cols..][..cols]
            .iter()
            .zip(b[first..].iter().step_by(step))
            .map(|(a, b)| a * b)
            .sum()
    };
    reduce_cols_async(gpu, &a, shape, Reduction::Sum, &mut out[..cols]).await?;
    assert_same(&out[..cols], (0..cols).map(|col| a[col..].iter().step_by(cols).sum()));
    matvec_async(gpu, &a, shape, &b[..cols], &mut out[..rows]).await?;
    assert_same(&out[..rows], (0..rows).map(|row| dot(row, 0, 1)));
    let (b_shape, mut product) = (Shape::new(cols, wide), vec![0.0; rows * wide]);
    let expected = (0..rows * wide).map(|at| dot(at / wide, at % wide, wide));
    matmul_async(gpu, &a, shape, &b, b_shape, &mut product).await?;
    assert_same(&product, expected.clone());
    let [a16, b16] = [&a, &b].map(|it| Vec::from_iter(it.iter().copied().map(f16::from_f32)));
    product.fill(0.0);
    matmul_f16_async(gpu, &a16, shape, &b16, b_shape, &mut product).await?;
    assert_same(&product, expected);

    convolve_async(gpu, &a, shape, &[1.0, 0.0, 2.0], Shape::new(3, 1), Edge::Wrap, &mut out)
        .await?;
    let near = |at: usize| a[at % a.len()];
    assert_same(&out, (0..a.len()).map(|at| near(at + cols) + 2.0 * near(at + a.len() - cols)));

    out.copy_from_slice(&a);
    softmax_async(gpu, &mut out, shape).await?;
    for (got, row) in out.chunks(cols).zip(a.chunks(cols)) {
        let total: f32 = row.iter().map(|x| x.exp()).sum();
        assert!(got.iter().zip(row).all(|(got, x)| (got * total / x.exp() - 1.0).abs() < 1e-4));
    }
    Ok(())
}

pub(crate) async fn conversions(gpu: &Gpu) -> Result<()> {
    // Threefry's published answer for a key and a counter of zero.
    let mut words = vec![0_u32; LEN];
    random_async(gpu, 0, 0, &mut words).await?;
    assert_eq!(words[0], 0x6b20_0159);
    let mut x = vec![0.0_f32; LEN - 9];
    random_async(gpu, 0, 9, &mut x).await?;
    assert_same(&x, words[9..].iter().map(|word| (word >> 8) as f32 / (1 << 24) as f32));

    let mut halves = vec![f16::ZERO; x.len()];
    cast_async(gpu, &x, &mut halves).await?;
    assert_same(&halves, x.iter().copied().map(f16::from_f32));

    let (mut codes, mut scales) = (vec![0; x.len()], vec![0.0; x.len().div_ceil(32)]);
    let mut back = vec![0.0; x.len()];
    quantise_async(gpu, &x, 32, &mut codes, &mut scales).await?;
    dequantise_async(gpu, &codes, &scales, 32, &mut back).await?;
    assert!(codes.chunks(32).all(|block| block.contains(&127)));
    assert!(back.iter().zip(&x).all(|(back, x)| (back - x).abs() < 0.004));
    Ok(())
}
