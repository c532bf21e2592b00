//! The range checks in accessors.
//!
//! An item kernel, or one in Rust, notes a failure in a private variable, which it [reports](super::faults) at its end. A
//! workgroup kernel in WGSL checks only in a checked variant, by a call that the CPU backend stops at.

use super::template::wgsl;
use super::{Generator, Subject, role_of};
use crate::fault_record::CODES_PER_SITE;
use crate::{ASSERT_FUNCTION, FAILED_FUNCTION, OutOfRange, Program, REQUIRE_FUNCTION};

/// A checked variant calls this with `false` at an access out of range, and then what
/// [`Program::describe_check`] takes.
pub const CHECK_FUNCTION: &str = "gb_check";

const CHECK: &str = "fn gb_check(holds: bool, field: u32, what: u32, value: u32, bound: u32) {}";

/// On the CPU backend, a branch that no invocation takes costs least.
const EXPECT: &str = "\
fn gb_expect(holds: bool, code: u32, value: u32, bound: u32) {
    if holds {} else if gb_fault.x == 0u { gb_fault = vec4<u32>(code, value, bound, gb_item); }
}";

/// A GPU's driver neither unrolls a loop that has such branches, nor has several of its loads under way at once.
/// So there a failure is noted with `select`. The code says which bound to look up afterwards.
const NOTE: &str = "\
fn gb_note(holds: bool, code: u32, value: u32) {
    let is_first = !holds & !gb_failed;
    gb_fault.x = select(gb_fault.x, code, is_first);
    gb_fault.y = select(gb_fault.y, value, is_first);
    gb_failed |= !holds;
}";

/// The same with no value, in two instructions. Until there is a fault, the code is that of the last such check.
const NOTE_CODE: &str = "gb_fault.x = select(gb_site, gb_fault.x, gb_failed); gb_failed |= !holds;";

const ASSERT: &str = "fn $NAME($SITEholds: bool$VALUES) { $NOTE }";

const RESOLVE: &str = "\
if gb_failed {
    switch gb_fault.x >> $SHIFTu {
        $CASES
        default: {}
    }
}
gb_fault.x = select(0u, gb_fault.x % (1u << $SHIFTu), gb_failed);";

/// From this bit on, a noted code has the number of its bound, or zero if that was noted too.
const BOUND_SHIFT: u32 = 24;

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
    /// The start of a ragged row, and its end.
    Falling,
    /// One of those, and the length of the array.
    PastEnd,
}

impl Index {
    pub(crate) fn numbered(number: u32) -> Self {
        let others = [
            Self::Row,
            Self::Column,
            Self::Quad,
            Self::Coordinate,
            Self::Offset,
            Self::Falling,
            Self::PastEnd,
        ];
        others.into_iter().find(|it| *it as u32 == number).unwrap_or(Self::Element)
    }
}

impl Generator<'_> {
    /// Whether the accessors of `subject` take their call's code first, as `gb_site`.
    pub(super) fn takes_site(&self, subject: Subject) -> bool {
        self.variant.faults.indices && subject.field.out_of_range == OutOfRange::Fault
    }

    /// Whether a load must be kept within the field. Where leaving it is a fault, what the load gives does
    /// not matter, and wgpu keeps it within the binding. A driver can then have many loads under way at once.
    pub(super) fn guards_loads(&self, subject: Subject) -> bool {
        !self.program.checks_ranges()
            || subject.field.out_of_range == OutOfRange::Zero
            || self.variant.is_for_cpu
            || self.variant.is_checked
            || self.variant.paging.iter().any(|it| it.field == subject.index)
    }

    /// The number of `bound`, from one on, unless the codes have run out.
    fn number_of_bound(&mut self, bound: &str) -> Option<u32> {
        let position = self.bounds.iter().position(|it| it == bound).unwrap_or(self.bounds.len());
        let number = u8::try_from(position + 1).ok()?;
        self.bounds.extend((position == self.bounds.len()).then(|| bound.to_owned()));
        Some(number.into())
    }

    /// The statements that turn what an invocation has noted into its first fault, or into none.
    pub(super) fn resolve_notes(&mut self) -> String {
        if !self.variant.faults.indices || self.variant.is_for_cpu {
            return String::new();
        }
        self.shared("var<private> gb_failed: bool;");
        self.sections
            .before
            .insert(0, "gb_fault.w = select(gb_item, gb_fault.w, gb_failed);".to_owned());
        let cases = (1..)
            .zip(&self.bounds)
            .map(|(number, bound)| format!("case {number}u: {{ gb_fault.z = {bound}; }}"));
        wgsl!(RESOLVE, SHIFT = BOUND_SHIFT, CASES = cases.collect::<Vec<_>>().join("\n"))
    }

    /// A statement that notes a fault at a site unless something `holds`. A bound that `is_global` is the same for all items.
    fn note(
        &mut self,
        holds: &str,
        (site, what): (&str, u32),
        [value, bound]: [&str; 2],
        is_global: bool,
    ) -> String {
        if self.variant.is_for_cpu {
            self.shared(EXPECT);
            return format!("gb_expect({holds}, {site} + {what}u, u32({value}), {bound});");
        }
        self.shared(NOTE);
        let (code, keep) = match is_global.then(|| self.number_of_bound(bound)).flatten() {
            Some(number) => (number << BOUND_SHIFT | what, String::new()),
            None => (what, format!("gb_fault.z = select({bound}, gb_fault.z, gb_failed); ")),
        };
        format!("{keep}gb_note({holds}, {site} + {code}u, u32({value}));")
    }

    /// An expression for whether the invocation has had a fault.
    pub(super) fn has_failed(&self) -> &'static str {
        match (self.variant.faults.indices, self.variant.is_for_cpu) {
            (false, _) => "false",
            (true, false) => "gb_failed",
            (true, true) => "gb_fault.x != 0u",
        }
    }

    /// Declares the functions through which a kernel that was translated from Rust makes checks of its own.
    pub(super) fn declare_assertions(&mut self) {
        let checks = self.variant.faults.indices;
        for (name, values) in
            [(ASSERT_FUNCTION, ", value: u32, bound: u32"), (REQUIRE_FUNCTION, "")]
        {
            let note = match (name, self.variant.is_for_cpu) {
                _ if self.program.call_of(name).is_none() => continue,
                _ if !checks => String::new(),
                (ASSERT_FUNCTION, _) => {
                    self.note("holds", ("gb_site", 0), ["value", "bound"], false)
                }
                (_, true) => self.note("holds", ("gb_site", 0), ["0u"; 2], false),
                (_, false) => NOTE_CODE.to_owned(),
            };
            let site = if checks { "gb_site: u32, " } else { "" };
            self.shared(wgsl!(ASSERT, NAME = name, SITE = site, VALUES = values, NOTE = note));
        }
        if self.program.call_of(FAILED_FUNCTION).is_some() {
            let state = self.has_failed();
            self.shared(format!("fn {FAILED_FUNCTION}() -> bool {{ return {state}; }}"));
        }
    }

    /// A statement that checks what the field itself holds, or nothing if the variant does not check.
    pub(super) fn check_data(
        &mut self,
        subject: Subject,
        what: Index,
        holds: &str,
        values: [&str; 2],
    ) -> String {
        let site =
            format!("{}u", (self.program.sites.len() + subject.index + 1) as u32 * CODES_PER_SITE);
        match self.variant.faults.indices {
            true => self.note(holds, (&site, what as u32), values, false),
            false => String::new(),
        }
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
        let is_global =
            !matches!(what, Index::Coordinate) && !role_of(subject.field).has_own_length;
        let (field, what) = (subject.index, what as u32);
        if self.takes_site(subject) {
            return self.note(&holds, ("gb_site", what), [value, bound], is_global);
        }
        let is_checked = self.variant.is_checked && !self.program.checks_ranges();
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
        Index::Falling => return format!("the offsets `{name}` fall from {value} to {bound}"),
        Index::PastEnd => {
            let offset = if value > i32::MAX as u32 {
                "an offset".to_owned()
            } else {
                format!("the offset {value}")
            };
            return format!("{offset} in `{name}` lies outside the {bound} elements of its rows");
        }
        Index::Element => ("index", "length"),
        Index::Row => ("row", "number of rows"),
        Index::Column => ("index", "row length"),
        Index::Quad => ("quad", "number of quads"),
        Index::Coordinate => ("coordinate", "extent on that axis"),
    };
    format!("the {noun} {value} is out of range for `{name}`, whose {measure} is {bound}")
}
