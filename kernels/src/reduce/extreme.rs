//! The least and the greatest element, and where they are.

use gigabind::{Gpu, Result, Slice, block_on};
use rayon::prelude::*;

use super::rows::Rows;
use crate::Element;
use crate::common::{Call, Extreme, Fold};
use crate::element::{of_bits, of_words};
use crate::tuning::NATIVE_CHUNK;

/// The least element.
///
/// It ignores NaN, and returns `None` if there is no other element. `-0.0` is less than `0.0`. The
/// result is exact on every device.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::min(&gpu, &[2.0, f32::NAN, -1.0])?, Some(-1.0));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn min<'a, T: Element>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<T>> {
    block_on(min_async(gpu, data))
}

/// [`min`], without blocking.
pub async fn min_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<T>> {
    Ok(search(gpu, "min", data.into(), Extreme::Least).await?.map(|(_, element)| element))
}

/// The greatest element. It behaves as [`min`] does.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::max(&gpu, &[2, 7, -1])?, Some(7));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn max<'a, T: Element>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<T>> {
    block_on(max_async(gpu, data))
}

/// [`max`], without blocking.
pub async fn max_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<T>> {
    Ok(search(gpu, "max", data.into(), Extreme::Greatest).await?.map(|(_, element)| element))
}

/// The index of the element that [`min`] gives. Of equal elements, it is the first.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::argmin(&gpu, &[2, -1, -1])?, Some(1));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn argmin<'a, T: Element>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<usize>> {
    block_on(argmin_async(gpu, data))
}

/// [`argmin`], without blocking.
pub async fn argmin_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<usize>> {
    Ok(search(gpu, "argmin", data.into(), Extreme::Least).await?.map(|(index, _)| index))
}

/// The index of the element that [`max`] gives. Of equal elements, it is the first.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::argmax(&gpu, &[3, 9, 9, 1])?, Some(1));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn argmax<'a, T: Element>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<usize>> {
    block_on(argmax_async(gpu, data))
}

/// [`argmax`], without blocking.
pub async fn argmax_async<'a, T: Element>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<usize>> {
    Ok(search(gpu, "argmax", data.into(), Extreme::Greatest).await?.map(|(index, _)| index))
}

async fn search<T: Element>(
    gpu: &Gpu,
    name: &'static str,
    data: Slice<'_, T>,
    extreme: Extreme,
) -> Result<Option<(usize, T)>> {
    let call = Call::new(gpu, name);
    find(call, call.input("data", data)?, extreme).await
}

/// The first of the best elements, with its index.
pub(crate) async fn find<T: Element>(
    call: Call<'_>,
    data: Slice<'_, T>,
    extreme: Extreme,
) -> Result<Option<(usize, T)>> {
    /// The place that a tile gives if it holds only NaN.
    const NOWHERE: u32 = u32::MAX;
    if let Some(found) =
        call.gpu.run_native_async(data, |data| find_natively(data, extreme)).await?
    {
        return Ok(found);
    }
    let rows =
        Rows { finds_place: true, ..Rows::new(call, data, T::KIND, Fold::<T>::reduction(extreme)) };
    let (tile, results) = rows.of_tiles().await?;
    let winners = results.chunks(rows.result_words()).enumerate().filter_map(|(number, words)| {
        let (place, bits) = words.split_last().filter(|(place, _)| **place != NOWHERE)?;
        Some((number * tile + *place as usize, of_bits(of_words(bits))))
    });
    // Of equal elements `max_by_key` takes the last.
    Ok(winners.rev().max_by_key(|(_, element)| extreme.rank::<T>(*element)))
}

/// Only the chunk that has the best element is searched for its place.
fn find_natively<T: Element>(data: &[T], extreme: Extreme) -> Option<(usize, T)> {
    let terms = data.par_chunks(NATIVE_CHUNK).map(|chunk| extreme.term_of_all(chunk, |it| it));
    let terms = Vec::from_par_iter(terms);
    let best = *terms.iter().max()?;
    let first = terms.iter().position(|it| *it == best)? * NATIVE_CHUNK;
    data.iter().copied().enumerate().skip(first).find(|(_, it)| extreme.rank(*it) == Some(best))
}
