//! The lengths at which the primitives change what they do, for their tests.

use gigabind::Gpu;

use crate::common::{Budget, Tile};
use crate::{Element, reduce, sort, tuning};

/// The tiles, the longest streaming row and the binding for elements of `T` on `gpu`, and the chunk of native code.
#[doc(hidden)]
pub fn tile_lengths<T: Element>(gpu: &Gpu) -> Vec<usize> {
    let longest = [tuning::SCAN, tuning::SELECT].map(|it| Tile::new(gpu, it, T::KIND));
    let sorts = [tuning::SORT, tuning::SHORT_SORT_TILE, tuning::LONE_SORT_TILE]
        .map(|it| sort::Layout::new(gpu, it, T::KIND).tile);
    let tiles = [&longest[..], &longest.map(|it| it.for_len(gpu, 0)), &sorts].concat();
    let others = [
        reduce::shortest_tile(gpu),
        Budget::longest_row::<T>(gpu),
        Budget::left(gpu).share::<T>(1),
        tuning::NATIVE_CHUNK,
    ];
    let mut lengths = Vec::from_iter(tiles.iter().map(|it| it.len() as usize).chain(others));
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}
