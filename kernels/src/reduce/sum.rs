//! Sums, and sums of products.

use gigabind::{Gpu, Result, Slice, block_on};
use rayon::prelude::*;

use super::rows::Rows;
use crate::common::{Adding, Call, Fold, sum_of_pairs};
use crate::element::{of_bits, of_words, widen};
use crate::tuning::NATIVE_CHUNK;
use crate::{Element, Number, WidensTo};

/// The sum of `data`. Integers wrap.
///
/// The sum is zero for empty data, and NaN if any element is NaN. `f32` is added in `f32` within
/// tiles of up to 65,536 elements, and the tiles' sums are added in `f64`. The result is
/// deterministic on one `Gpu`, whether the data is in host or device memory.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::sum(&gpu, &[1, 2, -7])?, -4);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sum<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<T> {
    block_on(sum_async(gpu, data))
}

/// [`sum`], without blocking.
pub async fn sum_async<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<T> {
    let call = Call::new(gpu, "sum");
    total(call, call.input("data", data)?, Adding).await
}

/// The sum of `data` in its [wide type](Element::Wide), such as `u64` for `u8` or `u32`. Otherwise it behaves as [`sum`] does.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::wide_sum(&gpu, &[u32::MAX, 1])?, 1 << 32);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn wide_sum<'a, T: Element>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<T::Wide> {
    block_on(wide_sum_async(gpu, data))
}

/// [`wide_sum`], without blocking.
pub async fn wide_sum_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<T::Wide> {
    let call = Call::new(gpu, "wide_sum");
    total(call, call.input("data", data)?, Adding).await
}

/// The sum of the products of `x` and `y`, which are equally long. It behaves as [`sum`] does.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::dot(&gpu, &[1.0_f32, 2.0], &[10.0, 0.25])?, 10.5);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn dot<'a, T: Number>(
    gpu: &Gpu,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
) -> Result<T> {
    block_on(dot_async(gpu, x, y))
}

/// [`dot`], without blocking.
pub async fn dot_async<'a, T: Number>(
    gpu: &Gpu,
    x: impl Into<Slice<'a, T>>,
    y: impl Into<Slice<'a, T>>,
) -> Result<T> {
    let call = Call::new(gpu, "dot");
    let (x, y) = (call.input("x", x)?, call.input("y", y)?);
    call.require_len("y", y.len(), x.len())?;
    sum_of_products(call, x, y).await
}

pub(super) async fn total<T: WidensTo<W>, W: Number, F: Fold<W>>(
    call: Call<'_>,
    data: Slice<'_, T>,
    fold: F,
) -> Result<W> {
    match call.gpu.run_native_async(data, |data| native_total(data, fold)).await? {
        Some(total) => Ok(total),
        None => merge_tiles(Rows::new(call, data, W::KIND, fold.reduction()), fold).await,
    }
}

pub(super) fn native_total<T: WidensTo<W>, W, F: Fold<W>>(data: &[T], fold: F) -> W {
    if data.len() <= NATIVE_CHUNK {
        return fold.result_of(fold.term_of_all(data, widen));
    }
    // Merging the chunks in order makes the result independent of the threads.
    let terms = data.par_chunks(NATIVE_CHUNK).map(|chunk| fold.term_of_all(chunk, widen));
    fold.result_of(fold.merge_all(Vec::from_par_iter(terms)))
}

pub(crate) async fn sum_of_products<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    x: Slice<'_, T>,
    y: Slice<'_, T>,
) -> Result<W> {
    let native = call.gpu.run_native_async((x, y), |(x, y)| {
        let chunks = x.par_chunks(NATIVE_CHUNK).zip(y.par_chunks(NATIVE_CHUNK));
        let terms = chunks.map(|(x, y)| sum_of_pairs(x, y, |x, y| W::times(widen(x), widen(y))));
        W::of_total(Fold::<W>::merge_all(Adding, Vec::from_par_iter(terms)))
    });
    match native.await? {
        Some(sum) => Ok(sum),
        None => {
            merge_tiles(
                Rows { other: y, ..Rows::new(call, x, W::KIND, crate::Reduction::Sum) },
                Adding,
            )
            .await
        }
    }
}

async fn merge_tiles<T: WidensTo<W>, W: Number>(
    rows: Rows<'_, T>,
    fold: impl Fold<W>,
) -> Result<W> {
    let (_, results) = rows.of_tiles().await?;
    let terms =
        results.chunks(rows.result_words()).map(|words| fold.term_of(of_bits(of_words(words))));
    Ok(fold.result_of(fold.merge_all(terms)))
}
