//! The calls by which a checked variant tells the CPU backend of each access that could race.

use super::codec::codec;
use super::template::{repeat, wgsl};
use super::{Generator, Subject};
use crate::Kind;

/// A checked kernel calls this at each access to a table or a workgroup's row that it writes, with the field, the element, whether it is a write,
/// a hash of what is written, and which of a workgroup kernel's item's invocations it is. The CPU backend finds data races by those.
pub const ACCESS_FUNCTION: &str = "gb_record_access";

const ACCESS: &str =
    "fn gb_record_access(field: u32, element: u32, writes: bool, hash: u32, invocation: u32) {}";

const NOTE_WRITE: &str = "\
{
            let gb_words = gb_encode$N(value);
            var gb_hash = 0u;
            $HASH
            gb_record_access($FIELD, $ELEMENT, true, gb_hash, $WHO);
        }";

impl Generator<'_> {
    /// The statements that note a read of the field's `element`, and a write of `value` to it, if races are looked for.
    pub(super) fn note_accesses(&mut self, subject: Subject, element: &str) -> [String; 2] {
        if !self.variant.is_checked || !subject.field.is_writable() {
            return Default::default();
        }
        self.shared(ACCESS);
        let (field, ty) = (format!("{}u", subject.index), &subject.field.ty);
        let hash = repeat(ty.words(), "gb_hash = gb_hash * 0x9e3779b1u + gb_words[$K];");
        let who = if self.program.kind() == Kind::Workgroups { "gb_invocation" } else { "0u" };
        [
            format!("{ACCESS_FUNCTION}({field}, {element}, false, 0u, {who});"),
            wgsl!(
                NOTE_WRITE,
                N = codec(self, ty),
                HASH = hash,
                FIELD = field,
                ELEMENT = element,
                WHO = who
            ),
        ]
    }
}
