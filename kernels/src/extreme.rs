//! The least and the greatest element, and where they are.

use gigabind::{Gpu, Result, Slice, SliceMut, block_on, zeroed_vec};

use crate::common::{Call, Tile, cooperative};
use crate::number::{Kind, of_key};
use crate::{Number, tuning};

cooperative! {
    /// The greatest key of each tile, and its first place there.
    #[gpu(shader = "src/extreme.wgsl", include = ["src/common/quads.wgsl"])]
    struct Extreme<'a> {
        #[gpu(rows = tile)]
        x: Slice<'a, u32>,
        #[gpu(rows = 1)]
        winners: SliceMut<'a, [u32; 2]>,
        inversion: u32,
        tile: u32,
        kind: u32,
    }
}

/// The place of a tile that holds only NaN.
const NOWHERE: u32 = u32::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Least,
    Greatest,
}

/// An element, by its key.
pub(crate) struct Found {
    pub index: usize,
    pub key: u32,
}

/// The least element.
///
/// It passes over NaN, and is `None` if there is nothing else. `-0.0` is less than `0.0`. It is exact
/// on every device.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::min(&gpu, &[2.0, f32::NAN, -1.0])?, Some(-1.0));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn min<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<T>> {
    block_on(min_async(gpu, data))
}

/// [`min`], without blocking.
pub async fn min_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<T>> {
    Ok(search(gpu, "min", data.into(), End::Least).await?.map(|found| of_key(found.key)))
}

/// The greatest element. It behaves as [`min`] does.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::max(&gpu, &[2, 7, -1])?, Some(7));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn max<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<T>> {
    block_on(max_async(gpu, data))
}

/// [`max`], without blocking.
pub async fn max_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<T>> {
    Ok(search(gpu, "max", data.into(), End::Greatest).await?.map(|found| of_key(found.key)))
}

/// The index of the element that [`min`] gives. Of equal elements, it is the first.
///
/// ```
/// # let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::argmin(&gpu, &[2, -1, -1])?, Some(1));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn argmin<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<usize>> {
    block_on(argmin_async(gpu, data))
}

/// [`argmin`], without blocking.
pub async fn argmin_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<usize>> {
    Ok(search(gpu, "argmin", data.into(), End::Least).await?.map(|found| found.index))
}

/// The index of the element that [`max`] gives. Of equal elements, it is the first.
///
/// ```
/// let gpu = gigabind::Gpu::new()?;
/// assert_eq!(gigabind_kernels::argmax(&gpu, &[3, 9, 9, 1])?, Some(1));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn argmax<'a, T: Number>(gpu: &Gpu, data: impl Into<Slice<'a, T>>) -> Result<Option<usize>> {
    block_on(argmax_async(gpu, data))
}

/// [`argmax`], without blocking.
pub async fn argmax_async<'a, T: Number>(
    gpu: &Gpu,
    data: impl Into<Slice<'a, T>>,
) -> Result<Option<usize>> {
    Ok(search(gpu, "argmax", data.into(), End::Greatest).await?.map(|found| found.index))
}

async fn search<T: Number>(
    gpu: &Gpu,
    name: &'static str,
    data: Slice<'_, T>,
    end: End,
) -> Result<Option<Found>> {
    let call = Call::new(gpu, name);
    find(call, T::KIND, call.words("data", data)?, end).await
}

pub(crate) async fn find(
    call: Call<'_>,
    kind: Kind,
    x: Slice<'_, u32>,
    end: End,
) -> Result<Option<Found>> {
    let tile = Tile::new(call.gpu, tuning::REDUCE);
    let inversion = if end == End::Least { u32::MAX } else { 0 };
    let mut winners = zeroed_vec(tile.count(x.len()))?;
    let kernel =
        Extreme { x, winners: (&mut winners).into(), inversion, tile: tile.len, kind: kind as u32 };
    kernel.dispatch(call, tile.lanes, call.grid(x.len(), tile.len)?).await?;
    // Of equal elements `max_by_key` takes the last.
    let placed = winners.iter().enumerate().rev().filter(|(_, [_, place])| *place != NOWHERE);
    Ok(placed.max_by_key(|(_, [key, _])| key).map(|(number, [key, place])| Found {
        index: number * tile.len as usize + *place as usize,
        key: key ^ inversion,
    }))
}
