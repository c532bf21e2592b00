//! Which elements are kept. `rule.wgsl` has the device's side.

use std::ops::RangeInclusive;

use gigabind::{GpuType, Slice};

use crate::Element;
use crate::common::parameters;
use crate::element::{bits_of, key_of, of_words, words_of};

/// Which elements [`select`](crate::select) keeps. Comparisons are Rust's: NaN passes only `NotEqual`, and the two
/// zeros are equal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Keep<'a, T: Element> {
    /// Those greater than this.
    Above(T),
    /// Those greater than or equal to this.
    AtLeast(T),
    /// Those less than this.
    Below(T),
    /// Those less than or equal to this.
    AtMost(T),
    /// Those from the first to the second, both included.
    Between(T, T),
    /// Those equal to this.
    Equal(T),
    /// Those not equal to this.
    NotEqual(T),
    /// Those whose flag is not zero. A kernel of your own can set the flags by any rule.
    Flagged(Slice<'a, u8>),
}

/// Keeps the keys up to `width` beyond `low`, or all others.
#[derive(Clone, Copy, GpuType)]
#[repr(C)]
pub(crate) struct Rule {
    low: [u32; 2],
    width: [u32; 2],
    inverts: u32,
}
parameters!(Rule);

impl Rule {
    pub(crate) fn within(keys: RangeInclusive<u64>) -> Self {
        match keys.end().checked_sub(*keys.start()) {
            Some(width) => {
                Self { low: words_of(*keys.start()), width: words_of(width), inverts: 0 }
            }
            None => Self { low: [0; 2], width: [u32::MAX; 2], inverts: 1 },
        }
    }

    #[inline]
    pub(super) fn passes<T: Element>(self, element: T) -> bool {
        let all = T::KIND.all_bits();
        let distance = key_of(element).wrapping_sub(of_words(&self.low)) & all;
        (distance > of_words(&self.width) & all) == (self.inverts != 0)
    }
}

impl<T: Element> Keep<'_, T> {
    pub(crate) fn rule(self) -> Rule {
        let equals = |value: T| T::KIND.keys_equal_to(bits_of(value));
        let (first, last) = (|it| Some(*equals(it)?.start()), |it| Some(*equals(it)?.end()));
        let greatest = Some(T::KIND.greatest_key());
        let (low, high) = match self {
            Self::Above(it) => (last(it).and_then(|key| key.checked_add(1)), greatest),
            Self::AtLeast(it) => (first(it), greatest),
            Self::Below(it) => (Some(0), first(it).and_then(|key| key.checked_sub(1))),
            Self::AtMost(it) => (Some(0), last(it)),
            Self::Between(low, high) => (first(low), last(high)),
            Self::Equal(it) | Self::NotEqual(it) => (first(it), last(it)),
            Self::Flagged(_) => (None, None),
        };
        let (low, high) = low.zip(high).unwrap_or((1, 0));
        let rule = Rule::within(low..=high);
        Rule { inverts: rule.inverts ^ u32::from(matches!(self, Self::NotEqual(_))), ..rule }
    }
}
