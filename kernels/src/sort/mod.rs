//! A stable radix sort, from the lowest digit of the keys to the highest.

mod blocks;
mod native;
mod pairs;
mod pass;

use std::ops::Range;

use gigabind::{Gpu, GpuBindings, GpuType, Result, Slice, SliceMut, block_on, gpu, view::Item};

use crate::common::{Call, Recast, Scratch};
use crate::gather::look_up;
use crate::{Element, Unsigned};
use pairs::Pairs;
pub(crate) use pass::Layout;

const DIGIT_BITS: u32 = 8;
const DIGITS: usize = 1 << DIGIT_BITS;

/// Sorts `keys` in ascending order.
///
/// `-0.0` comes before `0.0`. NaNs come last whatever their signs, and keep their order and their bits.
/// Empty data is left alone. It is exact on every device.
///
/// The sort needs a temporary array as large as the keys. For keys in host memory, it needs twice
/// their size on the device. Keys that exceed one binding or the free memory are sorted in blocks,
/// through a second array. That array is in the same kind of memory as the keys if there is space,
/// and otherwise on the host.
///
/// ```
/// let mut keys = [2.5, -1.0, 0.0];
/// gigabind_kernels::sort(&gigabind::Gpu::new()?, &mut keys)?;
/// assert_eq!(keys, [-1.0, 0.0, 2.5]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sort<'a, K: Element>(gpu: &Gpu, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
    block_on(sort_async(gpu, keys))
}

/// [`sort`], without blocking.
pub async fn sort_async<'a, K: Element>(gpu: &Gpu, keys: impl Into<SliceMut<'a, K>>) -> Result<()> {
    keys_alone(Call::new(gpu, "sort"), keys.into(), 0..K::KIND.bits).await
}

/// Sorts `keys` as [`sort`] does, and moves `values` with them. Equal keys keep their order.
///
/// Values of 4 or 8 bytes move with their keys in every pass. Values of other sizes move once, in
/// the order that [`argsort`] finds. Sorting more than 2³² values needs a value size that is a
/// multiple of 4 bytes.
///
/// ```
/// let (mut keys, mut values) = ([7, 1, 7, 0], [0.1, 0.2, 0.3, 0.4]);
/// gigabind_kernels::sort_by_key(&gigabind::Gpu::new()?, &mut keys, &mut values)?;
/// assert_eq!((keys, values), ([0, 1, 7, 7], [0.4, 0.2, 0.1, 0.3]));
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sort_by_key<'a, K: Element, V: GpuType>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
) -> Result<()> {
    block_on(sort_by_key_async(gpu, keys, values))
}

/// [`sort_by_key`], without blocking.
pub async fn sort_by_key_async<'a, K: Element, V: GpuType>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
) -> Result<()> {
    with_values(Call::new(gpu, "sort_by_key"), keys.into(), values.into(), 0..K::KIND.bits).await
}

/// [`sort`] by only a range of the keys' `bits`, where bit 0 is the lowest. It takes one pass for
/// every eight bits.
///
/// Keys that are equal in those bits keep their order.
///
/// ```
/// let mut keys = [0x21_u32, 0x13, 0x20];
/// gigabind_kernels::sort_bits(&gigabind::Gpu::new()?, &mut keys, 4..8)?;
/// assert_eq!(keys, [0x13, 0x21, 0x20]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sort_bits<'a, K: Unsigned>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    bits: Range<u32>,
) -> Result<()> {
    block_on(sort_bits_async(gpu, keys, bits))
}

/// [`sort_bits`], without blocking.
pub async fn sort_bits_async<'a, K: Unsigned>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    bits: Range<u32>,
) -> Result<()> {
    keys_alone(Call::new(gpu, "sort_bits"), keys.into(), bits).await
}

/// [`sort_by_key`] by only some `bits` of the keys, as in [`sort_bits`].
///
/// ```
/// let (mut cells, mut points) = ([3_u32, 1], [[0.5_f32, 0.5], [0.1, 0.2]]);
/// gigabind_kernels::sort_by_key_bits(&gigabind::Gpu::new()?, &mut cells, &mut points, 0..12)?;
/// assert_eq!(points[0], [0.1, 0.2]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn sort_by_key_bits<'a, K: Unsigned, V: GpuType>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    bits: Range<u32>,
) -> Result<()> {
    block_on(sort_by_key_bits_async(gpu, keys, values, bits))
}

/// [`sort_by_key_bits`], without blocking.
pub async fn sort_by_key_bits_async<'a, K: Unsigned, V: GpuType>(
    gpu: &Gpu,
    keys: impl Into<SliceMut<'a, K>>,
    values: impl Into<SliceMut<'a, V>>,
    bits: Range<u32>,
) -> Result<()> {
    with_values(Call::new(gpu, "sort_by_key_bits"), keys.into(), values.into(), bits).await
}

/// Sets `order` to the indices of `keys` in the order that [`sort`] would give them, and leaves the keys alone.
/// Equal keys keep their order. There can be at most 2³² keys.
///
/// ```
/// let mut order = [0; 4];
/// gigabind_kernels::argsort(&gigabind::Gpu::new()?, &[7, 1, 7, 0], &mut order)?;
/// assert_eq!(order, [3, 1, 0, 2]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn argsort<'a, K: Element>(
    gpu: &Gpu,
    keys: impl Into<Slice<'a, K>>,
    order: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    block_on(argsort_async(gpu, keys, order))
}

/// [`argsort`], without blocking.
pub async fn argsort_async<'a, K: Element>(
    gpu: &Gpu,
    keys: impl Into<Slice<'a, K>>,
    order: impl Into<SliceMut<'a, u32>>,
) -> Result<()> {
    let call = Call::new(gpu, "argsort");
    let (keys, order) = (call.input("keys", keys)?, call.output("order", order)?);
    call.require_len("order", order.len(), keys.len())?;
    require_indices(call, keys.len())?;
    let mut copy = Scratch::beside(gpu, order.as_slice(), keys.len()).await?;
    gpu.copy_async(keys, copy.get_mut()).await?;
    find_order(call, copy.get_mut(), order, 0..K::KIND.bits).await
}

/// The bits of each pass.
fn digits(bits: &Range<u32>) -> impl Iterator<Item = Range<u32>> + use<> {
    let end = bits.end;
    bits.clone().step_by(DIGIT_BITS as usize).map(move |start| start..end.min(start + DIGIT_BITS))
}

fn require_bits<K: Element>(call: Call, bits: &Range<u32>) -> Result<()> {
    let is_inside = bits.start <= bits.end && bits.end <= K::KIND.bits;
    if is_inside {
        Ok(())
    } else {
        Err(call.refuse_value("bits", &format!("a range within 0..{}", K::KIND.bits)))
    }
}

fn require_indices(call: Call, len: usize) -> Result<()> {
    call.within("keys", "the range of u32", len.saturating_sub(1), u32::MAX as usize)
}

async fn keys_alone<K: Element>(
    call: Call<'_>,
    keys: SliceMut<'_, K>,
    bits: Range<u32>,
) -> Result<()> {
    require_bits::<K>(call, &bits)?;
    sort_pairs::<K, u32>(call, call.output("keys", keys)?, SliceMut::default(), bits).await
}

async fn with_values<K: Element, V: GpuType>(
    call: Call<'_>,
    keys: SliceMut<'_, K>,
    values: SliceMut<'_, V>,
    bits: Range<u32>,
) -> Result<()> {
    let (keys, values) = (call.output::<K>("keys", keys)?, call.output::<V>("values", values)?);
    call.require_len("values", values.len(), keys.len())?;
    require_bits::<K>(call, &bits)?;
    let has_indices = require_indices(call, keys.len());
    if size_of::<V>().is_multiple_of(4) && (size_of::<V>() <= 8 || has_indices.is_err()) {
        return sort_pairs(call, keys, values, bits).await;
    }
    has_indices?;
    let mut order = Scratch::beside(call.gpu, keys.as_slice(), keys.len()).await?;
    let mut ordered = Scratch::beside(call.gpu, values.as_slice(), values.len()).await?;
    find_order(call, keys, order.get_mut(), bits).await?;
    look_up(call, values.as_slice(), order.get(), ordered.get_mut()).await?;
    call.gpu.copy_async(ordered.get(), values).await
}

#[derive(GpuBindings)]
#[gpu(kernel = number)]
struct Iota<'a> {
    #[gpu(out)]
    order: SliceMut<'a, u32>,
}

#[gpu]
fn number(item: Item, order: &mut u32) {
    *order = item.index() as u32;
}

/// Sorts `keys`, and sets `order` to where each of them was.
async fn find_order<K: Element>(
    call: Call<'_>,
    keys: SliceMut<'_, K>,
    mut order: SliceMut<'_, u32>,
    bits: Range<u32>,
) -> Result<()> {
    call.run(Iota { order: order.reborrow() }).await?;
    sort_pairs(call, keys, order, bits).await
}

/// `values` are whole words, or none.
async fn sort_pairs<K: Element, V: GpuType>(
    call: Call<'_>,
    mut keys: SliceMut<'_, K>,
    mut values: SliceMut<'_, V>,
    bits: Range<u32>,
) -> Result<()> {
    if keys.len() < 2 || bits.is_empty() {
        return Ok(());
    }
    let arrays = (keys.reborrow(), values.reborrow());
    if let Some(outcome) = call
        .gpu
        .run_native_async(arrays, |(keys, values)| native::sort(keys, values, &bits))
        .await?
    {
        return outcome;
    }
    let value_words = if values.is_empty() { 0 } else { size_of::<V>() / 4 };
    blocks::sort(call, Pairs { keys, values: values.recast(), value_words }, bits).await
}
