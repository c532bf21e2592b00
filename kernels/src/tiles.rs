//! The lengths at which the primitives change what they do, for their tests.

use gigabind::Gpu;

use crate::common::{Budget, Tile};
use crate::{Element, reduce, select, sort, tuning};

/// The tiles, the longest streaming row and the binding for elements of `T` on `gpu`, and the chunk of native code.
#[doc(hidden)]
pub fn tile_lengths<T: Element>(gpu: &Gpu) -> Vec<usize> {
    let tiles = [
        Tile::new(gpu, tuning::SCAN, T::KIND),
        select::tile(gpu, T::KIND),
        sort::Layout::new(gpu, T::KIND).tile,
    ];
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
