//! Values that rise evenly from lane to lane, as indices and addresses mostly do.
//!
//! Arithmetic on those costs no more than on one lane, and shows which loads are plain copies.

use crate::lanes::{BLOCK_LANES, Block, Mask};
use crate::ops::{Law, Op};

/// `base + lane * step`, wrapping. It need only be right for the lanes that were active.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Line {
    pub base: u32,
    pub step: u32,
}

impl Line {
    pub(super) fn flat(word: u32) -> Self {
        Self { base: word, step: 0 }
    }

    pub(super) fn uniform(self) -> Option<u32> {
        (self.step == 0).then_some(self.base)
    }

    #[inline(always)]
    pub(super) fn at(self, lane: u32) -> u32 {
        self.base.wrapping_add(lane.wrapping_mul(self.step))
    }

    #[inline(always)]
    pub(super) fn block(self, block: usize) -> Block {
        let mut words = Block::default();
        let first = self.at((block * BLOCK_LANES) as u32);
        for lane in 0..BLOCK_LANES {
            words.0[lane] = first.wrapping_add((lane as u32).wrapping_mul(self.step));
        }
        words
    }

    fn plus(self, other: Self) -> Self {
        Self { base: self.base.wrapping_add(other.base), step: self.step.wrapping_add(other.step) }
    }

    fn minus(self, other: Self) -> Self {
        self.plus(other.times(u32::MAX))
    }

    fn times(self, factor: u32) -> Self {
        Self { base: self.base.wrapping_mul(factor), step: self.step.wrapping_mul(factor) }
    }

    /// Its values at the two lanes, unless it wraps between them.
    pub(super) fn between(self, [first, last]: [u32; 2], is_signed: bool) -> Option<[u32; 2]> {
        let start = self.at(first);
        let from_least = i64::from(if is_signed { start ^ (1 << 31) } else { start });
        let rise = i64::from(self.step.cast_signed()) * i64::from(last - first);
        u32::try_from(from_least + rise).is_ok().then(|| [start, self.at(last)])
    }

    fn divided(self, divisor: u32, lanes: [u32; 2]) -> Option<Self> {
        let [start, end] = self.between(lanes, false)?;
        let quotient = start.checked_div(divisor)?;
        if quotient == end / divisor {
            return Some(Self::flat(quotient));
        }
        let step = self.step / divisor;
        (start < end && self.step.is_multiple_of(divisor))
            .then(|| Self { base: quotient.wrapping_sub(step.wrapping_mul(lanes[0])), step })
    }

    fn remainder(self, divisor: u32, lanes: [u32; 2]) -> Option<Self> {
        Some(self.minus(self.divided(divisor, lanes)?.times(divisor)))
    }
}

/// A result that takes no work for each lane.
pub(super) enum Shortcut {
    Line(Line),
    Input(usize),
}

/// `line` gives each input of `op` that is one.
#[inline(always)]
pub(super) fn shortcut(
    op: &Op,
    line: impl Fn(usize) -> Option<Line>,
    active: &Mask,
) -> Option<Shortcut> {
    let uniform = |input| line(input)?.uniform();
    let either = |word| (0..2).find(|input| uniform(*input) == Some(word));
    match op.law {
        Law::None => None,
        Law::Select => Some(Shortcut::Input(usize::from(uniform(2)? != 0))),
        Law::And | Law::Multiply if either(0).is_some() => Some(Shortcut::Line(Line::flat(0))),
        _ => of_lines(op, line(0)?, line(1)?, active.ends()).map(Shortcut::Line),
    }
}

fn of_lines(op: &Op, a: Line, b: Line, lanes: [u32; 2]) -> Option<Line> {
    let once = |a, b| (op.once)(&[a, b])[0];
    // For the operations that commute.
    let (rising, other) = if a.step == 0 { (b, a) } else { (a, b) };
    let ends = |is_signed| Some((a.between(lanes, is_signed)?, b.between(lanes, is_signed)?));
    match op.law {
        Law::Add => Some(a.plus(b)),
        Law::Subtract => Some(a.minus(b)),
        Law::Multiply => Some(rising.times(other.uniform()?)),
        Law::ShiftLeft => Some(a.times(1_u32.wrapping_shl(b.uniform()?))),
        Law::ShiftRight => a.divided(1_u32.wrapping_shl(b.uniform()?), lanes),
        Law::Divide => a.divided(b.uniform()?, lanes),
        Law::Remainder => a.remainder(b.uniform()?, lanes),
        Law::And => {
            let modulus = other.uniform()?.wrapping_add(1);
            rising.remainder(Some(modulus).filter(|it| it.is_power_of_two())?, lanes)
        }
        // Two lines cross once at most, so what holds at both ends holds between them.
        Law::Order { is_signed } => {
            let (a, b) = ends(is_signed)?;
            let holds = once(a[0], b[0]);
            (holds == once(a[1], b[1])).then_some(Line::flat(holds))
        }
        Law::Extreme { is_signed } => {
            let (a_ends, b_ends) = ends(is_signed)?;
            let picked = [0, 1].map(|end| once(a_ends[end], b_ends[end]));
            (picked == a_ends).then_some(a).or((picked == b_ends).then_some(b))
        }
        Law::Equality => {
            let gap = a.minus(b);
            let is_settled = gap.step == 0 || !gap.between(lanes, false)?.contains(&0);
            is_settled.then(|| Line::flat(once(a.at(lanes[0]), b.at(lanes[0]))))
        }
        Law::None | Law::Or | Law::Select => None,
    }
}
