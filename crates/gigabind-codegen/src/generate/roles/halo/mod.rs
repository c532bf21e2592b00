//! `#[gpu(halo = r, edge = …)]`: each item's element and its neighbours.
//!
//! The binding holds a window of the array that covers every read of the chunk. In one dimension
//! the window takes the place of the array: a read only meets its end where that is the array's too.

mod tile;

use super::declare_called;
use super::role::{Problem, RoleCodegen};
use crate::generate::checks::Index;
use crate::generate::memory::Memory;
use crate::generate::template::wgsl;
use crate::generate::{Generator, Subject};
use crate::{Edge, Field, FieldWord, Kind, KnownBound, Mapping, Role, Strategy, Word};

pub(super) const HALO: RoleCodegen = RoleCodegen {
    generate,
    option: Some("halo"),
    accessors: |_| &["at"],
    is_indexed: true,
    bound: Some(FieldWord::Extent),
    has_vectors: true,
    reads_memory: |field| field.role != Role::Halo(Edge::Zero),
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
    var exists = $GUARD;
    $AXES
    var value: $T;
    if exists { value = gb_$X_load($OFFSET + at * $SIZEu); }
    return value;
}";

/// Goes before [`AT`] for an item with no edge in reach.
const SHORTCUT: &str = "\
fn $X_at($DELTAS) -> $T {
    var value: $T;
    $CHECK
    if gb_inner {
        if $GUARD { value = gb_$X_load($OFFSET + ($LEAD + gb_item) * $SIZEu + ($STEPS) * $SIZEu); }
    } else {
        value = gb_$X_outer($ARGUMENTS);
    }
    return value;
}
$OUTER";

const INNER: &str = "($HERE >= $RADIUS) & (i32($HERE)$SPAN < i32($EXTENT) - i32($RADIUS))";

const INSIDE: &str = "(u32(select($D, -$D, $D < 0)) <= $RADIUS)";

/// All of it folds away for a constant offset of zero.
const AXIS: &str = "\
{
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

/// A cyclic window holds the far end of the slowest axis right beside the near one, and so has no edge there.
fn unless_cyclic(generator: &mut Generator, subject: Subject, edge: Edge, axis: usize) -> String {
    match edge == Edge::Wrap && axis + 1 == generator.program.signature().axes() {
        true => format!(" & ({} == 0u)", generator.fact(subject, FieldWord::Cyclic)),
        false => String::new(),
    }
}

fn generate(generator: &mut Generator, subject: Subject) {
    let Role::Halo(edge) = subject.field.role else { return };
    Memory::bind(generator, subject);
    generator.declare(subject, "var<private> $X: $T;");
    let deltas = &["dx", "dy", "dz"][..generator.program.signature().axes()];
    let variant = generator.variant;
    let at =
        match (generator.strategy(subject), variant.mapping, variant.known_bound(subject.index)) {
            (Strategy::Tiled, Mapping::Tiles(tile), Some(KnownBound::Constant(radius))) => {
                tile::declare(generator, subject, (tile, radius, edge))
            }
            _ => from_window(generator, subject, edge, deltas),
        };
    let radius = generator.fact(subject, FieldWord::Extent);
    let check = |delta: &&str| generator.check(subject, Index::Offset, delta, &radius);
    let checks: String = deltas.iter().map(check).collect();
    let each = |text: &str, separator| {
        deltas.iter().map(|delta| wgsl!(text, D = delta)).collect::<Vec<_>>().join(separator)
    };
    let at =
        wgsl!(&at, CHECK = checks, INSIDE = each(INSIDE, " & "), DELTAS = each("$D: i32", ", "));
    declare_called(generator, subject, &[("at", wgsl!(&at, RADIUS = radius))]);
}

/// Has items read the binding itself, and returns the text of the accessor.
fn from_window(generator: &mut Generator, subject: Subject, edge: Edge, deltas: &[&str]) -> String {
    let size = subject.field.ty.size();
    let offset = generator.offset(subject);
    let lead = generator.fact(subject, FieldWord::Lead);
    let own = format!("$X = gb_$X_load({offset} + ({lead} + gb_item) * {size}u);");
    generator.sections.before.push(subject.fill(&own));

    let radius = generator.fact(subject, FieldWord::Extent);
    let (mut axes, mut inner) = (Vec::new(), Vec::new());
    let (mut steps, mut stride) = (Vec::new(), String::new());
    for (axis, delta) in deltas.iter().enumerate() {
        let (here, extent) = match deltas.len() {
            1 => (format!("({lead} + gb_item)"), generator.fact(subject, FieldWord::Len)),
            _ => (format!("gb_coord[{axis}]"), generator.word(Word::Shape(axis))),
        };
        let span = if axis == 0 { " + (gb_span - 1)" } else { "" };
        inner.push(wgsl!(INNER, HERE = here, SPAN = span, RADIUS = radius, EXTENT = extent));
        steps.push(format!("u32({delta}){stride}"));
        stride += &format!(" * {extent}");
        let unless = unless_cyclic(generator, subject, edge, axis);
        axes.push(wgsl!(
            AXIS,
            D = delta,
            HERE = here,
            EXTENT = extent,
            UNLESS = unless,
            BORDER = border(edge)
        ));
    }
    let at = wgsl!(AT, AXES = axes.join("\n"));
    let at = if generator.strategy(subject) == Strategy::Interior {
        generator.sections.inner.append(&mut inner);
        let outer = wgsl!(&at, NAME = "gb_$X_outer", CHECK = "");
        wgsl!(SHORTCUT, STEPS = steps.join(" + "), ARGUMENTS = deltas.join(", "), OUTER = outer)
    } else {
        wgsl!(&at, NAME = "$X_at")
    };
    let guard = if generator.guards_loads(subject) { "$INSIDE" } else { "true" };
    wgsl!(&at, GUARD = guard, LEAD = lead, OFFSET = offset, SIZE = size)
}
