//! Moves words between memory and a register.

use super::line::Line;
use super::memory::{Word, read, write};
use super::register::{Registers, Shape};
use crate::code::Value;
use crate::lanes::{BLOCK_LANES, Block, Mask, Ones, Operand, flat_mut, widest};

#[derive(Clone, Copy)]
pub(super) enum Addresses<'a> {
    Line(Line),
    Listed(Operand<'a>),
}

/// Lanes side by side, whose words are in range and evenly spaced.
struct Stride<'w, W> {
    lanes: std::ops::Range<usize>,
    /// From the first lane's to the last one's.
    words: &'w [W],
    step: usize,
}

impl<'a> Addresses<'a> {
    /// A register that is not a line must be spelled out.
    pub(super) fn of(registers: &'a Registers, address: Value) -> Self {
        match registers.shape(address) {
            Shape::Line(line) => Self::Line(line),
            _ => Self::Listed(registers.operand(address)),
        }
    }

    #[inline(always)]
    fn stride<'w, W>(self, words: &'w [W], active: &Mask) -> Option<Stride<'w, W>> {
        let Self::Line(line @ Line { step: 1..0x8000_0000, .. }) = self else { return None };
        let lanes = active.as_range()?;
        let [first, last] = line.between([lanes.start as u32, lanes.end as u32 - 1], false)?;
        Some(Stride {
            lanes,
            words: words.get(first as usize..=last as usize)?,
            step: line.step as usize,
        })
    }

    #[inline(always)]
    fn block(self, block: usize) -> Block {
        match self {
            Self::Line(line) => line.block(block),
            Self::Listed(operand) => *operand.block(block),
        }
    }
}

/// The words at `addresses`, if they lie side by side.
#[inline(always)]
fn run<'w, W>(addresses: &Block, words: &'w [W]) -> Option<&'w [W; BLOCK_LANES]> {
    let mut strays = 0;
    for (lane, address) in addresses.0.iter().enumerate() {
        strays |= address.wrapping_sub(lane as u32) ^ addresses.0[0];
    }
    words.get(addresses.0[0] as usize..).filter(|_| strays == 0)?.first_chunk()
}

/// Runs `$each` for every lane of a [`Stride`], with its word in memory and its place in `$lanes`.
/// A step that is a constant lets the compiler use vectors.
macro_rules! stride_over {
    ($stride:expr, $lanes:expr, |$word:ident, $lane:ident| $each:expr) => {{
        let (Stride { words, step, .. }, mut lanes) = ($stride, $lanes);
        macro_rules! over {
            ($words:expr) => {{
                if let Some(($word, $lane)) = words.last().zip(lanes.next_back()) {
                    $each;
                }
                for ($word, $lane) in $words.map(|run| &run[0]).zip(lanes) {
                    $each;
                }
            }};
        }
        match step {
            1 => words.iter().zip(lanes).for_each(|($word, $lane)| $each),
            2 => over!(words.as_chunks::<2>().0.iter()),
            3 => over!(words.as_chunks::<3>().0.iter()),
            4 => over!(words.as_chunks::<4>().0.iter()),
            _ => over!(words.chunks_exact(step)),
        }
    }};
}

widest! {
    pub(super) fn gather<W: Word>(words: &[W], addresses: Addresses, active: &Mask, blocks: &mut [Block]) {
        if let Some(stride) = addresses.stride(words, active) {
            let lanes = flat_mut(blocks)[stride.lanes.clone()].iter_mut();
            return stride_over!(stride, lanes, |word, lane| *lane = word.read());
        }
        for block in Ones(active.live) {
            let (addresses, loaded) = (addresses.block(block), &mut blocks[block].0);
            if let Some(run) = run(&addresses, words) {
                for lane in 0..BLOCK_LANES {
                    loaded[lane] = run[lane].read();
                }
            } else if active.bits[block] == u32::MAX {
                for (loaded, address) in loaded.iter_mut().zip(addresses.0) {
                    *loaded = read(words, address);
                }
            } else {
                for lane in Ones(active.bits[block]) {
                    loaded[lane] = read(words, addresses.0[lane]);
                }
            }
        }
    }
}

widest! {
    pub(super) fn scatter<W: Word>(words: &[W], addresses: Addresses, active: &Mask, values: Operand) {
        if let Some(stride) = addresses.stride(words, active) {
            let range = stride.lanes.clone();
            return match values.flat() {
                Some(flat) => stride_over!(stride, flat[range].iter(), |word, lane| word.write(*lane)),
                None => {
                    let value = values.block(0).0[0];
                    stride_over!(stride, range, |word, _lane| word.write(value))
                }
            };
        }
        for block in Ones(active.live) {
            let (addresses, bits) = (addresses.block(block), active.bits[block]);
            let values = values.block(block).0;
            if let Some(run) = run(&addresses, words).filter(|_| bits == u32::MAX) {
                for lane in 0..BLOCK_LANES {
                    run[lane].write(values[lane]);
                }
            } else {
                for lane in Ones(bits) {
                    write(words, addresses.0[lane], values[lane]);
                }
            }
        }
    }
}
