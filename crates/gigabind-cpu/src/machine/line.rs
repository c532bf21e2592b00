//! Values that rise evenly from lane to lane, as indices and addresses mostly do.
//!
//! Arithmetic on those costs no more than on one lane, and shows which loads are plain copies.

use super::register::Shape;
use crate::lanes::{BLOCK_LANES, Block, MOST_LANES, Mask};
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

    /// [`divided`](Self::divided) by a power of two, as for every address, without dividing.
    #[inline(always)]
    fn shifted(self, by: u32, lanes: [u32; 2]) -> Option<Self> {
        let [start, end] = self.between(lanes, false)?;
        if start >> by == end >> by {
            return Some(Self::flat(start >> by));
        }
        let step = self.step >> by;
        (start < end && step << by == self.step)
            .then(|| Self { base: (start >> by).wrapping_sub(step.wrapping_mul(lanes[0])), step })
    }

    fn divided(self, divisor: u32, lanes: [u32; 2]) -> Option<Self> {
        let [start, end] = self.between(lanes, false)?;
        let quotient = start.checked_div(divisor)?;
        if end.wrapping_sub(quotient * divisor) < divisor && end >= quotient * divisor {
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

/// One for the lanes from `start` on and before `end`, and zero for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct LaneRange {
    pub start: u32,
    pub end: u32,
}

impl LaneRange {
    #[inline(always)]
    pub(super) fn at(self, lane: u32) -> u32 {
        u32::from((self.start <= lane) & (lane < self.end))
    }
}

/// The result of `op` on two lines, if no more than that is needed to tell.
#[inline(always)]
pub(super) fn plainly(op: &Op, a: Line, b: Line) -> Option<Line> {
    match op.law {
        Law::Add => Some(a.plus(b)),
        Law::Subtract => Some(a.minus(b)),
        Law::Multiply if a.step == 0 => Some(b.times(a.base)),
        Law::Multiply => Some(a.times(b.uniform()?)),
        Law::ShiftLeft => Some(a.times(1_u32.wrapping_shl(b.uniform()?))),
        _ if a.step | b.step == 0 => Some(Line::flat((op.once)(&[a.base, b.base])[0])),
        Law::ShiftRight => a.shifted(b.uniform()? % 32, [0, MOST_LANES as u32 - 1]),
        _ => None,
    }
}

/// The result of `op`, if that takes no work for each lane.
pub(super) fn formula(op: &Op, a: Shape, b: Shape, active: &Mask) -> Option<Shape> {
    const ZERO: Shape = Shape::Line(Line { base: 0, step: 0 });
    const ONE: Shape = Shape::Line(Line { base: 1, step: 0 });
    match (op.law, a, b) {
        (Law::None, ..) => None,
        (Law::And | Law::Multiply, ZERO, _) | (Law::And | Law::Multiply, _, ZERO) => Some(ZERO),
        (Law::Order { is_signed, is_less, or_equal }, Shape::Line(a), Shape::Line(b)) => compare(
            if is_less { [a, b] } else { [b, a] },
            or_equal.into(),
            active.ends(),
            is_signed,
        ),
        (_, Shape::Line(a), Shape::Line(b)) => of_lines(op, a, b, active.ends()).map(Shape::Line),
        (Law::And, Shape::Range(a), Shape::Range(b)) => {
            Some(Shape::Range(LaneRange { start: a.start.max(b.start), end: a.end.min(b.end) }))
        }
        (Law::And, range @ Shape::Range(_), ONE) | (Law::And, ONE, range @ Shape::Range(_)) => {
            Some(range)
        }
        _ => None,
    }
}

/// Where `low` is less than `high` plus `margin`. Two lines cross once at most.
#[inline(always)]
fn compare([low, high]: [Line; 2], margin: i64, lanes: [u32; 2], is_signed: bool) -> Option<Shape> {
    let widen = |word: u32| if is_signed { i64::from(word.cast_signed()) } else { word.into() };
    let (lows, highs) = (low.between(lanes, is_signed)?, high.between(lanes, is_signed)?);
    let [first, last] = [0, 1].map(|end| widen(highs[end]) + margin - widen(lows[end]));
    let rise = i64::from(high.step.cast_signed()) - i64::from(low.step.cast_signed());
    let (start, end) = match (first > 0, last > 0) {
        (true, false) => (0, lanes[0] + ((first - 1) / -rise) as u32 + 1),
        (false, true) => (lanes[0] + (-first / rise) as u32 + 1, MOST_LANES as u32),
        (holds, _) => return Some(Shape::Line(Line::flat(holds.into()))),
    };
    Some(Shape::Range(LaneRange { start, end }))
}

fn of_lines(op: &Op, a: Line, b: Line, lanes: [u32; 2]) -> Option<Line> {
    let once = |a, b| (op.once)(&[a, b])[0];
    // For the operations that commute.
    let (rising, other) = if a.step == 0 { (b, a) } else { (a, b) };
    let ends = |is_signed| Some((a.between(lanes, is_signed)?, b.between(lanes, is_signed)?));
    match op.law {
        Law::ShiftRight => a.shifted(b.uniform()? % 32, lanes),
        Law::Divide => a.divided(b.uniform()?, lanes),
        Law::Remainder => a.remainder(b.uniform()?, lanes),
        Law::And => {
            let modulus = other.uniform()?.wrapping_add(1);
            rising.remainder(Some(modulus).filter(|it| it.is_power_of_two())?, lanes)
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
        _ => None,
    }
}
