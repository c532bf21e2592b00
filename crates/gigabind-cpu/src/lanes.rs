//! Invocations that run together: a batch of lanes, in blocks, with a mask of the active ones.

use std::ops::{Deref, DerefMut, Range};

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, transmute_mut, transmute_ref};

/// One bit of a `u32` for each lane of a block, and one for each block of a batch.
pub(crate) const BLOCK_LANES: usize = 32;
pub(crate) const MOST_LANES: usize = BLOCK_LANES * BLOCK_LANES;

/// Compiles a function once for each vector width, and picks among them when it runs.
macro_rules! widest {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512bw+avx512dq+avx512vl+avx512cd+avx2+fma+f16c+bmi1+bmi2+lzcnt+popcnt",
            "x86_64+avx2+fma+f16c+bmi1+bmi2+lzcnt+popcnt",
        ))]
        $function
    };
}
pub(crate) use widest;

/// A word for each lane of a block.
#[derive(Clone, Copy, Debug, Default, FromBytes, Immutable, IntoBytes, KnownLayout)]
#[repr(transparent)]
pub(crate) struct Block(pub [u32; BLOCK_LANES]);

/// Blocks that start on a line of the cache.
#[derive(Clone, Default)]
pub(crate) struct Blocks(Box<[Aligned]>);

#[derive(Clone, Copy, Default, FromBytes, Immutable, IntoBytes, KnownLayout)]
#[repr(C, align(64))]
struct Aligned(Block);

impl Blocks {
    pub(crate) fn zeroed(count: usize) -> Self {
        Self(vec![Aligned::default(); count].into())
    }
}

impl Deref for Blocks {
    type Target = [Block];

    #[inline(always)]
    fn deref(&self) -> &[Block] {
        transmute_ref!(&*self.0)
    }
}

impl DerefMut for Blocks {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [Block] {
        transmute_mut!(&mut *self.0)
    }
}

/// The first `count` blocks of `words`, if there are so many.
#[inline(always)]
pub(crate) fn as_blocks(words: &[u32], count: usize) -> Option<&[Block]> {
    let arrays: &[[u32; BLOCK_LANES]] = words.as_chunks().0.get(..count)?;
    Some(transmute_ref!(arrays))
}

/// The same, to write.
#[inline(always)]
pub(crate) fn as_blocks_mut(words: &mut [u32], count: usize) -> Option<&mut [Block]> {
    let arrays: &mut [[u32; BLOCK_LANES]] = words.as_chunks_mut().0.get_mut(..count)?;
    Some(transmute_mut!(arrays))
}

impl Block {
    /// Takes the lanes of `other` that are set in `bits`.
    #[inline(always)]
    pub(crate) fn blend(&mut self, other: &Self, bits: u32) {
        for lane in 0..BLOCK_LANES {
            self.0[lane] = if bits & (1 << lane) != 0 { other.0[lane] } else { self.0[lane] };
        }
    }
}

#[inline(always)]
pub(crate) fn flat_mut(blocks: &mut [Block]) -> &mut [u32] {
    transmute_mut!(blocks)
}

/// The blocks that a step reads. One block can stand for all.
#[derive(Clone, Copy, Default)]
pub(crate) struct Operand<'a> {
    blocks: &'a [Block],
    index_mask: usize,
}

impl<'a> Operand<'a> {
    pub(crate) fn new(blocks: &'a [Block], is_uniform: bool) -> Self {
        Self { blocks, index_mask: if is_uniform { 0 } else { usize::MAX } }
    }

    #[inline(always)]
    pub(crate) fn block(&self, index: usize) -> &'a Block {
        &self.blocks[index & self.index_mask]
    }

    /// The word of each lane, unless one block stands for all.
    #[inline(always)]
    pub(crate) fn flat(&self) -> Option<&'a [u32]> {
        (self.index_mask != 0).then(|| transmute_ref!(self.blocks))
    }
}

/// The positions of the set bits, lowest first.
pub(crate) struct Ones(pub u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let position = (self.0 != 0).then(|| self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        Some(position)
    }
}

/// A set of lanes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mask {
    pub bits: [u32; BLOCK_LANES],
    /// The blocks that have any.
    pub live: u32,
}

impl Mask {
    /// The first `count` lanes.
    pub(crate) fn first_lanes(count: usize) -> Self {
        Self {
            bits: std::array::from_fn(|block| low_bits(count.saturating_sub(block * BLOCK_LANES))),
            live: low_bits(count.div_ceil(BLOCK_LANES)),
        }
    }

    /// Its lanes, if they lie side by side and are not none.
    #[inline(always)]
    pub(crate) fn as_range(&self) -> Option<Range<usize>> {
        if self.bits.iter().fold(u32::MAX, |all, bits| all & bits) == u32::MAX {
            return Some(0..MOST_LANES);
        }
        let count: u32 = self.bits.iter().map(|bits| bits.count_ones()).sum();
        let [first, last] = (count > 0).then(|| self.ends())?;
        (last - first + 1 == count).then_some(first as usize..last as usize + 1)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.live == 0
    }

    /// The lowest lane and the highest, of a mask that is not empty.
    pub(crate) fn ends(&self) -> [u32; 2] {
        let (low, high) = (self.live.trailing_zeros(), self.live.ilog2());
        let lane = |block: u32, within: u32| block * BLOCK_LANES as u32 + within;
        [
            lane(low, self.bits[low as usize].trailing_zeros()),
            lane(high, self.bits[high as usize].ilog2()),
        ]
    }

    pub(crate) fn lanes(&self) -> impl Iterator<Item = usize> {
        let within = |block| Ones(self.bits[block]).map(move |lane| block * BLOCK_LANES + lane);
        Ones(self.live).flat_map(within)
    }

    /// Its lanes from `start` on, and before `end`.
    pub(crate) fn within(&self, start: usize, end: usize) -> Self {
        let mut inside = *self;
        inside.split_off_outside(start..end);
        inside
    }

    /// Keeps the lanes in `range`, and returns the rest.
    pub(crate) fn split_off_outside(&mut self, range: Range<usize>) -> Self {
        let [start, end] = [range.start, range.end].map(|lane| lane.min(MOST_LANES) as u32);
        split_at(self, start, end)
    }

    pub(crate) fn add(&mut self, other: &Self) {
        self.live |= other.live;
        self.bits.iter_mut().zip(&other.bits).for_each(|(bits, more)| *bits |= more);
    }

    /// Keeps the lanes where `condition` holds, and returns the rest.
    pub(crate) fn split_off_false(&mut self, condition: Operand) -> Self {
        split(self, condition)
    }
}

widest! {
    fn split(mask: &mut Mask, condition: Operand) -> Mask {
        let mut rest = Mask::default();
        for block in Ones(std::mem::take(&mut mask.live)) {
            let holds = pack(condition.block(block));
            rest.bits[block] = mask.bits[block] & !holds;
            mask.bits[block] &= holds;
            rest.live |= u32::from(rest.bits[block] != 0) << block;
            mask.live |= u32::from(mask.bits[block] != 0) << block;
        }
        rest
    }
}

widest! {
    fn split_at(mask: &mut Mask, start: u32, end: u32) -> Mask {
        let (mut kept, mut rest) = (Block::default(), Block::default());
        for block in 0..BLOCK_LANES {
            let from = |lane: u32| u32::MAX.unbounded_shl(lane.saturating_sub((block * BLOCK_LANES) as u32));
            let inside = from(start) & !from(end);
            (kept.0[block], rest.0[block]) = (mask.bits[block] & inside, mask.bits[block] & !inside);
        }
        *mask = Mask { bits: kept.0, live: pack(&kept) };
        Mask { bits: rest.0, live: pack(&rest) }
    }
}

fn low_bits(count: usize) -> u32 {
    ((1_u64 << count.min(BLOCK_LANES)) - 1) as u32
}

/// A bit for each lane that is not zero.
#[inline(always)]
pub(crate) fn pack(block: &Block) -> u32 {
    let mut bits = 0;
    for lane in 0..BLOCK_LANES {
        bits |= if block.0[lane] != 0 { 1 << lane } else { 0 };
    }
    bits
}
