//! `#[gpu(halo = r, edge = …)]`: each item's element and its neighbours.
//!
//! The binding holds a window of the array that covers every read of the chunk. In one dimension
//! the window takes the place of the array: a read only meets its end where that is the array's too.

use super::declare_called;
use super::role::{Problem, RoleCodegen};
use crate::generate::checks::Index;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{Edge, Field, FieldWord, Kind, Role, Word};

pub(super) const HALO: RoleCodegen = RoleCodegen {
    generate,
    option: Some("halo"),
    accessors: |_| &["at"],
    is_indexed: true,
    needs_coord: true,
    check_field,
    refuse_write: |name| {
        let message = format!("cannot assign to `{name}`, which has a halo");
        (message, "write to a second, `&mut [T]` field".to_owned())
    },
    bounded_arguments: |_| Some((Index::Offset, 0..3)),
    least_bound: |_, offsets| {
        offsets.iter().try_fold(0, |most, it| Some((*it)?.unsigned_abs().max(most)))
    },
    ..RoleCodegen::DEFAULT
};

fn check_field(field: &Field, kind: Kind) -> Option<Problem> {
    let name = &field.name;
    let (message, help) = match (kind, field.is_writable()) {
        (Kind::Workgroups, _) => (
            format!("a workgroup kernel cannot give `{name}` a halo"),
            "use `whole`, or write an item kernel",
        ),
        (_, true) => (
            format!(
                "`{name}` has a halo and is written, so an item would read what another writes"
            ),
            "read from a `&[T]` with the halo, and write to a second, `&mut [T]` field",
        ),
        _ => return None,
    };
    Some((Some("halo"), message, help))
}

/// It has one way out, so that a driver can have the loads of many calls under way at once.
const AT: &str = "\
fn $NAME($DELTAS) -> $T {
    $CHECK
    var at = $LEAD + gb_item;
    var stride = 1u;
    var exists = true;
    $AXES
    var value: $T;
    if exists { value = gb_$X_load($OFFSET + at * $SIZEu); }
    return value;
}";

/// Goes before [`AT`] for an item with no edge in reach.
const SHORTCUT: &str = "\
fn $X_at($DELTAS) -> $T {
    let radius = i32($RADIUS);
    var value: $T;
    $CHECK
    if gb_inner {
        if $INSIDE { value = gb_$X_load($OFFSET + ($LEAD + gb_item) * $SIZEu + ($STEPS) * $SIZEu); }
    } else {
        value = gb_$X_outer($ARGUMENTS);
    }
    return value;
}
$OUTER";

const INNER: &str = "($HERE >= $RADIUS) & (i32($HERE) < i32($EXTENT) - i32($RADIUS))";

/// All of it folds away for a constant offset of zero.
const AXIS: &str = "\
{
    exists &= u32(select($D, -$D, $D < 0)) <= $RADIUS;
    let here = i32($HERE);
    let extent = i32($EXTENT);
    var there = here + $D;
    if ($D != 0) & (u32(there) >= $EXTENT)$UNLESS {
        $BORDER
    }
    at += u32(there - here) * stride;
    stride *= $EXTENT;
}";

/// Remainders are unsigned, as drivers disagree on those of negative numbers.
fn border(edge: Edge) -> &'static str {
    match edge {
        Edge::Zero => "exists = false;",
        Edge::Clamp => "there = select(extent - 1, 0, there < 0);",
        Edge::Wrap => {
            "let phase = i32(u32(select(there, -1 - there, there < 0)) % u32(extent));\n\
             there = select(phase, extent - 1 - phase, there < 0);"
        }
        Edge::Mirror => {
            "let period = select(2u * u32(extent - 1), 1u, extent == 1);\n\
             let phase = u32(select(there, -there, there < 0)) % period;\n\
             there = i32(select(phase, period - phase, phase >= u32(extent)));"
        }
    }
}

fn generate(generator: &mut Generator, subject: Subject) {
    let Role::Halo(edge) = subject.field.role else { return };
    Memory::bind(generator, subject);
    let size = subject.field.ty.size();
    let offset = generator.fact(subject, FieldWord::Offset);
    let lead = generator.fact(subject, FieldWord::Lead);
    generator.declare(subject, "var<private> $X: $T;");
    let own = format!("$X = gb_$X_load({offset} + ({lead} + gb_item) * {size}u);");
    generator.sections.before.push(subject.fill(&own));

    let deltas = &["dx", "dy", "dz"][..generator.program.signature().axes()];
    let radius = generator.fact(subject, FieldWord::Extent);
    let (mut axes, mut inner, mut checks) = (Vec::new(), Vec::new(), String::new());
    let (mut steps, mut stride) = (Vec::new(), String::new());
    for (axis, delta) in deltas.iter().enumerate() {
        let (here, extent) = match deltas.len() {
            1 => (format!("({lead} + gb_item)"), generator.fact(subject, FieldWord::Len)),
            _ => (format!("gb_coord[{axis}]"), generator.word(Word::Shape(axis))),
        };
        // A cyclic window holds the far end of the slowest axis right beside the near one.
        let unless = match edge == Edge::Wrap && axis + 1 == deltas.len() {
            true => format!(" & ({} == 0u)", generator.fact(subject, FieldWord::Cyclic)),
            false => String::new(),
        };
        inner.push(wgsl!(INNER, HERE = here, RADIUS = radius, EXTENT = extent));
        steps.push(format!("u32({delta}){stride}"));
        stride += &format!(" * {extent}");
        checks += &generator.check(subject, Index::Offset, delta, &radius);
        axes.push(wgsl!(
            AXIS,
            D = delta,
            RADIUS = radius,
            HERE = here,
            EXTENT = extent,
            UNLESS = unless,
            BORDER = border(edge)
        ));
    }
    let each = |text: &str, separator| {
        deltas.iter().map(|delta| wgsl!(text, D = delta)).collect::<Vec<_>>().join(separator)
    };
    let mut at = wgsl!(AT, NAME = "$X_at", CHECK = checks, AXES = axes.join("\n"));
    if generator.variant.is_for_cpu && generator.calls(subject, "at") {
        generator.sections.inner.append(&mut inner);
        at = wgsl!(
            SHORTCUT,
            CHECK = checks,
            INSIDE = each("($D >= -radius) & ($D <= radius)", " & "),
            STEPS = steps.join(" + "),
            ARGUMENTS = each("$D", ", "),
            OUTER = wgsl!(AT, NAME = "gb_$X_outer", CHECK = "", AXES = axes.join("\n"))
        );
    }
    let deltas = each("$D: i32", ", ");
    let at =
        wgsl!(&at, DELTAS = deltas, RADIUS = radius, LEAD = lead, OFFSET = offset, SIZE = size);
    declare_called(generator, subject, &[("at", at)]);
}
