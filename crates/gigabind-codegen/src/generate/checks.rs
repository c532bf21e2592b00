//! What accessors add in a checked variant, so that a backend can report what they would pass over.

use super::{Generator, Subject};
use crate::Program;

/// A checked variant calls this with `false` at an access out of range, and then what
/// [`Program::describe_check`] takes.
pub const CHECK_FUNCTION: &str = "gb_check";

const DECLARATION: &str =
    "fn gb_check(holds: bool, field: u32, what: u32, value: u32, bound: u32) {}";

/// What an accessor was given.
#[derive(Clone, Copy)]
pub(super) enum Checked {
    Index,
    Row,
    Column,
    Quad,
    Coordinate,
    /// Signed, and allowed up to its bound on both sides.
    Offset,
}

impl Generator<'_> {
    /// A statement that checks `value` against `bound`, or nothing if the variant does not check.
    pub(super) fn check(
        &mut self,
        subject: Subject,
        what: Checked,
        value: &str,
        bound: &str,
    ) -> String {
        if !self.variant.is_checked {
            return String::new();
        }
        self.shared(DECLARATION);
        let holds = match what {
            Checked::Offset => format!("u32({value}) + {bound} <= 2u * {bound}"),
            _ => format!("({value} < {bound})"),
        };
        let (field, what) = (subject.index, what as u32);
        format!("{CHECK_FUNCTION}({holds}, {field}u, {what}u, u32({value}), {bound});")
    }
}

impl Program {
    /// Says what failed, given the `words` that followed `false` in a call of [`CHECK_FUNCTION`].
    pub fn describe_check(&self, words: &[u32]) -> String {
        let [field, what, value, bound] = words.try_into().unwrap_or_default();
        let name = self.signature().fields.get(field as usize).map_or("", |field| &field.name);
        let (noun, measure) = match what {
            _ if what == Checked::Offset as u32 => {
                let offset = value.cast_signed();
                return format!(
                    "the offset {offset} is beyond the halo of `{name}`, which is {bound}"
                );
            }
            _ if what == Checked::Row as u32 => ("row", "number of rows"),
            _ if what == Checked::Column as u32 => ("index", "row length"),
            _ if what == Checked::Quad as u32 => ("quad", "number of quads"),
            _ if what == Checked::Coordinate as u32 => ("coordinate", "extent on that axis"),
            _ => ("index", "length"),
        };
        format!("the {noun} {value} is out of range for `{name}`, whose {measure} is {bound}")
    }
}
