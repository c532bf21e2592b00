//! The range checks in accessors.
//!
//! An item kernel notes a failure in a private variable, which it [reports](super::faults) at its end. A
//! workgroup kernel checks only in a checked variant, by a call that the CPU backend stops at.

use super::{Generator, Subject};
use crate::{Kind, OutOfRange, Program};

/// A checked variant calls this with `false` at an access out of range, and then what
/// [`Program::describe_check`] takes.
pub const CHECK_FUNCTION: &str = "gb_check";

const CHECK: &str = "fn gb_check(holds: bool, field: u32, what: u32, value: u32, bound: u32) {}";

/// A branch that no invocation takes costs less than three `select`s, on a GPU as on the CPU.
const EXPECT: &str = "\
fn gb_expect(holds: bool, code: u32, value: u32, bound: u32) {
    if holds {} else if gb_fault.x == 0u { gb_fault = vec3<u32>(code, value, bound); }
}";

/// What an accessor was given.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Index {
    Element,
    Row,
    Column,
    Quad,
    Coordinate,
    /// Signed, and allowed up to its bound on both sides.
    Offset,
}

impl Index {
    pub(crate) fn numbered(number: u32) -> Self {
        let others = [Self::Row, Self::Column, Self::Quad, Self::Coordinate, Self::Offset];
        others.into_iter().find(|it| *it as u32 == number).unwrap_or(Self::Element)
    }
}

impl Generator<'_> {
    /// Whether the accessors of `subject` take their call's code first, as `gb_site`.
    pub(super) fn takes_site(&self, subject: Subject) -> bool {
        self.variant.faults.indices && subject.field.out_of_range == OutOfRange::Fault
    }

    /// A statement that checks `value` against `bound`, or nothing if the variant does not check.
    pub(super) fn check(
        &mut self,
        subject: Subject,
        what: Index,
        value: &str,
        bound: &str,
    ) -> String {
        // These are the accessors' own comparisons, so that a driver makes each only once.
        let holds = match what {
            Index::Offset => format!("u32(select({value}, -{value}, {value} < 0)) <= {bound}"),
            _ => format!("({value} < {bound})"),
        };
        let (field, what) = (subject.index, what as u32);
        if self.takes_site(subject) {
            self.shared(EXPECT);
            return format!("gb_expect({holds}, gb_site + {what}u, u32({value}), {bound});");
        }
        let is_checked = self.variant.is_checked && self.program.kind() == Kind::Workgroups;
        if !is_checked || subject.field.out_of_range == OutOfRange::Zero {
            return String::new();
        }
        self.shared(CHECK);
        format!("{CHECK_FUNCTION}({holds}, {field}u, {what}u, u32({value}), {bound});")
    }
}

impl Program {
    /// The field's name and what failed, given the `words` that followed `false` in a call of
    /// [`CHECK_FUNCTION`].
    pub fn describe_check(&self, words: &[u32]) -> (&str, String) {
        let [field, what, value, bound] = words.try_into().unwrap_or_default();
        let name = self.signature().fields.get(field as usize).map_or("", |field| &field.name);
        (name, describe_index(name, Index::numbered(what), value, bound))
    }
}

/// Says that `value` is out of range for the field `name`.
pub(crate) fn describe_index(name: &str, what: Index, value: u32, bound: u32) -> String {
    let (noun, measure) = match what {
        Index::Offset => {
            let offset = value.cast_signed();
            return format!("the offset {offset} is beyond the halo of `{name}`, which is {bound}");
        }
        Index::Element => ("index", "length"),
        Index::Row => ("row", "number of rows"),
        Index::Column => ("index", "row length"),
        Index::Quad => ("quad", "number of quads"),
        Index::Coordinate => ("coordinate", "extent on that axis"),
    };
    format!("the {noun} {value} is out of range for `{name}`, whose {measure} is {bound}")
}
