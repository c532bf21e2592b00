//! Turns an array of any size between Fortran order and C order, one tile at a time.

use crate::base::tuning::FILE_BLOCK_BYTES;
use crate::base::{Result, zeroed_vec};

/// The lines of a tile that are moved together, so that each stays in the cache until it is done.
const BAND: usize = 16;

/// Copies an array that has at least two `extents`, fastest first, so that its slowest axis becomes the fastest.
///
/// Its elements have `size` bytes. `read` and `write` take offsets in bytes.
pub(super) fn reverse_axes(
    extents: &[u64],
    size: usize,
    read: impl Fn(u64, &mut [u8]) -> Result<()>,
    write: impl Fn(u64, &[u8]) -> Result<()>,
) -> Result<()> {
    let tile = tile(extents, (FILE_BLOCK_BYTES / size) as u64);
    let bytes = tile.iter().product::<u64>() as usize * size;
    let (mut from, mut to) = (zeroed_vec::<u8>(bytes)?, zeroed_vec::<u8>(bytes)?);
    let counts =
        Vec::from_iter(extents.iter().zip(&tile).map(|(extent, len)| extent.div_ceil(*len)));
    for number in 0..counts.iter().product() {
        let axis = |(at, (&extent, &len)): (u64, (&u64, &u64))| Axis {
            extent,
            start: at * len,
            len: len.min(extent - at * len),
        };
        let mut axes =
            Vec::from_iter(digits(number, &counts).zip(extents.iter().zip(&tile)).map(axis));
        let (len, starts) = runs(&axes);
        for (start, run) in starts.zip(from.chunks_mut(len * size)) {
            read(start * size as u64, run)?;
        }
        let lens = Vec::from_iter(axes.iter().map(|it| it.len));
        // A size that is known here turns each copy into one instruction.
        match size {
            2 => reverse_tile(&lens, 2, &from, &mut to),
            4 => reverse_tile(&lens, 4, &from, &mut to),
            8 => reverse_tile(&lens, 8, &from, &mut to),
            _ => reverse_tile(&lens, size, &from, &mut to),
        }
        axes.reverse();
        let (len, starts) = runs(&axes);
        for (start, run) in starts.zip(to.chunks(len * size)) {
            write(start * size as u64, run)?;
        }
    }
    Ok(())
}

/// What a tile has of one axis.
struct Axis {
    extent: u64,
    start: u64,
    len: u64,
}

/// The extents of a tile of up to `most` elements, whose runs are about equally long in both orders.
fn tile(extents: &[u64], most: u64) -> Vec<u64> {
    let mut tile = vec![1; extents.len()];
    while 2 * tile.iter().product::<u64>() <= most {
        let mut partial = (0..tile.len()).filter(|&axis| tile[axis] < extents[axis]);
        let Some(first) = partial.next() else { break };
        let last = partial.next_back().unwrap_or(first);
        let is_read_shorter =
            tile[..=first].iter().product::<u64>() <= tile[last..].iter().product();
        let axis = if is_read_shorter { first } else { last };
        tile[axis] = extents[axis].min(2 * tile[axis]);
    }
    tile
}

/// The position along each axis of element `number` of an array with `extents`, fastest first.
fn digits(number: u64, extents: &[u64]) -> impl Iterator<Item = u64> {
    extents
        .iter()
        .scan(number, |rest, extent| Some(std::mem::replace(rest, *rest / extent) % extent))
}

/// The length of the runs of consecutive elements that make up a tile, and where each starts in the array.
fn runs(axes: &[Axis]) -> (usize, impl Iterator<Item = u64>) {
    let whole = axes.iter().take_while(|it| it.len == it.extent).count();
    let lens = Vec::from_iter(axes.iter().map(|it| it.len));
    let (run, total) = (lens.iter().take(whole + 1).product::<u64>(), lens.iter().product());
    let start = move |first| {
        let step = |(start, stride), (at, it): (u64, &Axis)| {
            (start + (it.start + at) * stride, stride * it.extent)
        };
        digits(first, &lens).zip(axes).fold((0, 1), step).0
    };
    (run as usize, (0..total).step_by(run as usize).map(start))
}

/// Transposes the first axis with the last, once for each position along those between them.
#[inline(always)]
fn reverse_tile(lens: &[u64], size: usize, from: &[u8], to: &mut [u8]) {
    let &[first, ref middle @ .., last] = lens else { return };
    let (first, last, planes) =
        (first as usize, last as usize, middle.iter().product::<u64>() as usize);
    for plane in 0..planes {
        let reversed = digits(plane as u64, middle)
            .zip(middle)
            .fold(0, |sum, (at, len)| sum * len + at) as usize;
        for band in (0..last).step_by(BAND) {
            for x in 0..first {
                for y in band..last.min(band + BAND) {
                    let (source, target) =
                        ((y * planes + plane) * first + x, (x * planes + reversed) * last + y);
                    to[target * size..][..size].copy_from_slice(&from[source * size..][..size]);
                }
            }
        }
    }
}
