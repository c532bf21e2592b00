//! The buffer in which a launch reports its first fault.
//!
//! It holds the launch, the position of that launch's first item in two words, and then 24 words for the
//! lowest failing item. WGSL's atomics are 32 bits wide, and a fault has 96 to tell: a code, a value and a
//! bound. So each word has the inverse of the item's position in its top 28 bits, and four of the fault's
//! below. `atomicMax` then leaves the same item's bits in every word, with no lock. Zeros mean no fault.

use crate::generate::{Index, describe_index};
use crate::{Format, Place, Program, TextureType};

/// The size of a record.
pub const FAULT_RECORD_BYTES: usize = 112;

/// The most items in a launch that reports faults, counting each lane of a team.
pub const MAX_REPORTING_ITEMS: u64 = (1 << 28) - 1;

/// The texture that takes the place of a record. Each invocation has three texels in a column.
pub const FAULT_MARKS: TextureType = TextureType { format: Format::R32Uint, axes: 2 };

/// Its width and height.
pub const FAULT_MARKS_SIZE: [u32; 2] = [1024, 3 * 256];

/// The most invocations in a launch that marks that texture.
pub const MAX_MARKING_THREADS: u64 = (FAULT_MARKS_SIZE[0] * FAULT_MARKS_SIZE[1] / 3) as u64;

/// The code of loops that were cut. Any other is `CODES_PER_SITE * (site + 1)`, plus the kind of index.
pub(crate) const CUT_LOOP: u32 = 1;
pub(crate) const CODES_PER_SITE: u32 = 8;

/// From this bit on, a code says how many low bits of the position are the lane of a team.
pub(crate) const LANE_BITS_SHIFT: u32 = 28;

/// A fault, as a shader reported it.
#[derive(Clone, Copy, Debug)]
pub struct FaultRecord {
    /// The launch's [`Word::Launch`](crate::Word::Launch).
    pub launch: u32,
    /// The position of the item in its arrays.
    pub item: u64,
    code: u32,
    value: u32,
    bound: u32,
}

/// What a [`FaultRecord`] means.
#[derive(Clone, Debug)]
pub enum FaultCause {
    /// An accessor was given an index that is out of range.
    OutOfRange {
        /// The field's index.
        field: usize,
        /// The call.
        place: Place,
        /// The index, and what it should have been within.
        message: String,
    },
    /// The driver ended a loop early.
    CutLoop,
}

impl FaultRecord {
    /// The fault in `bytes`, if there is one.
    pub fn read(bytes: &[u8; FAULT_RECORD_BYTES]) -> Option<Self> {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let [code, value, bound] = [3, 11, 19]
            .map(|first| (first..first + 8).rfold(0, |bits, index| bits << 4 | word(index) & 15));
        let start = u64::from(word(2)) << 32 | u64::from(word(1));
        let (lane_bits, code) = (code >> LANE_BITS_SHIFT, code % (1 << LANE_BITS_SHIFT));
        let item = start.wrapping_add(u64::from(!word(3) >> 4 >> lane_bits));
        (word(0) != 0).then_some(Self { launch: word(0), item, code, value, bound })
    }

    /// Explains a fault of `program`.
    pub fn cause(&self, program: &Program) -> FaultCause {
        let site = (self.code / CODES_PER_SITE).checked_sub(1);
        let Some(site) = site.and_then(|it| program.sites.get(it as usize)) else {
            return FaultCause::CutLoop;
        };
        let (name, kind) =
            (&program.signature().fields[site.field].name, self.code % CODES_PER_SITE);
        FaultCause::OutOfRange {
            field: site.field,
            place: Place::Text(site.source, site.name.clone()),
            message: describe_index(name, Index::numbered(kind), self.value, self.bound),
        }
    }
}
