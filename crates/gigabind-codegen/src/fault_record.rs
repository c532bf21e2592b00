//! The buffer in which a launch reports its first fault.
//!
//! It holds the launch, the position of that launch's first item in two words, 24 words for the lowest failing
//! invocation, and the invocations of each item. WGSL's atomics are 32 bits wide, and a fault has 96 to tell: a code, a value and a
//! bound. So each word has the inverse of the invocation's position in its top 28 bits, and four of the fault's
//! below. `atomicMax` then leaves the same invocation's bits in every word, with no lock. Zeros mean no fault.

use crate::generate::{Index, describe_index};
use crate::{Failure, Format, Place, Program, Signature, TextureType};

/// The size of a record.
pub const FAULT_RECORD_BYTES: usize = 112;

/// The most items in a launch that reports faults, counting each lane of a team or a workgroup.
pub const MAX_REPORTING_ITEMS: u64 = (1 << 28) - 1;

/// The texture that takes the place of a record. Each invocation has three texels in a column.
pub const FAULT_MARKS: TextureType = TextureType { format: Format::R32Uint, axes: 2 };

/// Its width and height.
pub const FAULT_MARKS_SIZE: [u32; 2] = [1024, 3 * 256];

/// The most invocations in a launch that marks that texture.
pub const MAX_MARKING_THREADS: u64 = (FAULT_MARKS_SIZE[0] * FAULT_MARKS_SIZE[1] / 3) as u64;

/// The codes of faults that have no site. Those of a list have its field's index in the place of an item.
pub(crate) const CUT_LOOP: u32 = 1;
pub(crate) const LIST_FULL: u32 = 2;
pub(crate) const LOG_FULL: u32 = 3;
pub(crate) const GRID_TOO_LARGE: u32 = 4;
pub(crate) const LIST_CUT_SHORT: u32 = 5;

/// Any other code is `CODES_PER_SITE * (site + 1)`, plus the kind of index. Behind the calls in the text, each
/// field has a site for the checks of its data.
pub(crate) const CODES_PER_SITE: u32 = 8;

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
    /// An assertion of a kernel in Rust has failed.
    Assertion {
        /// The call.
        place: Place,
        /// What has failed.
        message: String,
        /// Whether that is an index or a range.
        is_out_of_range: bool,
    },
    /// The offsets of ragged rows fall, or pass the end.
    Offsets {
        /// The index of their field.
        field: usize,
        /// The offsets.
        message: String,
    },
    /// The driver ended a loop early.
    CutLoop,
    /// Something on the device has outgrown a limit.
    Limit {
        /// What it is.
        subject: String,
        /// The limit's name.
        limit: &'static str,
        /// The least that would do. It saturates.
        needed: u32,
        /// What there is.
        available: u32,
    },
}

impl FaultRecord {
    /// The fault in `bytes`, if there is one.
    pub fn read(bytes: &[u8; FAULT_RECORD_BYTES]) -> Option<Self> {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let [code, value, bound] = [3, 11, 19]
            .map(|first| (first..first + 8).rfold(0, |bits, index| bits << 4 | word(index) & 15));
        let start = u64::from(word(2)) << 32 | u64::from(word(1));
        let item = start.wrapping_add(u64::from((!word(3) >> 4) / word(27).max(1)));
        (word(0) != 0).then_some(Self { launch: word(0), item, code, value, bound })
    }

    /// For a fault of a `fused` kernel, the part that had it, and the fault as that part would have reported it.
    pub fn in_part(self, fused: &Program) -> Option<(usize, Self)> {
        if let LIST_FULL | LOG_FULL = self.code {
            let (part, field) = *fused.origins.fields.get(self.item as usize)?;
            return Some((part, Self { item: field as u64, ..self }));
        }
        let (part, site) = *fused.origins.sites.get(self.site()?)?;
        let code = (site as u32 + 1) * CODES_PER_SITE + self.code % CODES_PER_SITE;
        Some((part, Self { code, ..self }))
    }

    fn site(&self) -> Option<usize> {
        ((self.code / CODES_PER_SITE) as usize).checked_sub(1)
    }

    /// Explains a fault of `program`.
    pub fn cause(&self, program: &Program) -> FaultCause {
        let Signature { name: kernel, fields, .. } = program.signature();
        let name = |field: usize| fields.get(field).map_or("", |it| &it.name);
        let Some(site) = self.site() else {
            let list = name(self.item as usize);
            let (subject, limit) = match self.code {
                LIST_FULL => (format!("the list `{list}` of `{kernel}`"), "capacity"),
                LIST_CUT_SHORT => (format!("the list that `{kernel}` reads"), "capacity"),
                LOG_FULL => {
                    (format!("one launch of `{kernel}`"), "the pushes that one binding holds")
                }
                GRID_TOO_LARGE => {
                    (format!("the grid of `{kernel}`"), "the workgroups of an indirect launch")
                }
                _ => return FaultCause::CutLoop,
            };
            return FaultCause::Limit { subject, limit, needed: self.value, available: self.bound };
        };
        let kind = Index::numbered(self.code % CODES_PER_SITE);
        let describe = |field| describe_index(name(field), kind, self.value, self.bound);
        let Some(site) = program.sites.get(site) else {
            let field = site - program.sites.len();
            return FaultCause::Offsets { field, message: describe(field) };
        };
        let place = Place::Text(site.source, site.name.clone());
        if let Some(field) = site.field {
            return FaultCause::OutOfRange { field, place, message: describe(field) };
        }
        let origin = program.sources()[site.source].origin_of(site.name.start);
        let failure = origin.and_then(|it| it.failure.as_ref()).unwrap_or(&Failure::Index);
        let is_out_of_range = !matches!(failure, Failure::Panic(_));
        FaultCause::Assertion {
            place,
            message: failure.describe(self.value, self.bound),
            is_out_of_range,
        }
    }
}
