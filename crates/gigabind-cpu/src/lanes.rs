//! Invocations that run together: a batch of lanes, in blocks, with a mask of the active ones.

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
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(64))]
pub(crate) struct Block(pub [u32; BLOCK_LANES]);

impl Block {
    /// Takes the lanes of `other` that are set in `bits`.
    #[inline(always)]
    pub(crate) fn blend(&mut self, other: &Self, bits: u32) {
        for lane in 0..BLOCK_LANES {
            self.0[lane] = if bits & (1 << lane) != 0 { other.0[lane] } else { self.0[lane] };
        }
    }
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
        let low_bits = |count: usize| ((1_u64 << count.min(BLOCK_LANES)) - 1) as u32;
        Self {
            bits: std::array::from_fn(|block| low_bits(count.saturating_sub(block * BLOCK_LANES))),
            live: low_bits(count.div_ceil(BLOCK_LANES)),
        }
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
        let (before, until) = (Self::first_lanes(start), Self::first_lanes(end));
        let bits: [u32; BLOCK_LANES] =
            std::array::from_fn(|block| self.bits[block] & until.bits[block] & !before.bits[block]);
        Self { bits, live: pack(&Block(bits)) }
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

/// A bit for each lane that is not zero.
#[inline(always)]
pub(crate) fn pack(block: &Block) -> u32 {
    let mut bits = 0;
    for lane in 0..BLOCK_LANES {
        bits |= if block.0[lane] != 0 { 1 << lane } else { 0 };
    }
    bits
}
