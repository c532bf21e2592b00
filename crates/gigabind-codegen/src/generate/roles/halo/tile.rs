//! A workgroup's part of a halo field, in workgroup memory.
//!
//! The edge is applied as the tile is loaded, so an accessor is one load with no test.
//!
//! A cell's coordinate along each axis is a number of invocations, and a phase. The tile is an array for each phase.
//! So neighbouring lanes read neighbouring words, and only the inner index varies and needs wgpu's clamp.

use super::border;
use crate::generate::mapping::vector;
use crate::generate::template::{repeat, wgsl};
use crate::generate::{Generator, Subject};
use crate::{Edge, FieldWord, Tile, Word};

/// A cell that only other chunks' items read may lie outside the window, where a load is harmless.
const TILE: &str = "\
var<workgroup> gb_$X_cells: array<array<$T, $INNER>, $OUTER>;
var<private> gb_$X_slot: u32;

fn gb_$X_phase(cell: vec3<u32>) -> u32 {
    let phase = cell % $PHASES;
    return (phase.z * $PHASES.y + phase.y) * $PHASES.x + phase.x;
}
fn gb_$X_place(place: vec3<u32>) -> u32 { return (place.z * $PLACES.y + place.y) * $PLACES.x + place.x; }

fn gb_$X_fill(number: u32, sweep: u32) {
    var cell = vec3<u32>(number % $PLANEu % $WIDTHu, number % $PLANEu / $WIDTHu, 0u);
    cell[$SLOWEST] = number / $PLANEu + sweep * $PLANESu;
    var at = $LEAD;
    var stride = 1u;
    var exists = true;
    $AXES
    var value = gb_$X_load($OFFSET + at * $SIZEu);
    if !exists { value = $T(); }
    if (number < $PLANEu * $PLANESu) & (cell[$SLOWEST] < $DEPTHu) {
        gb_$X_cells[gb_$X_phase(cell)][gb_$X_place(cell / $PHASES)] = value;
    }
}

fn gb_$X_cell(delta: vec3<i32>) -> $T {
    var cell = vec3<u32>(delta + vec3<i32>($MARGINS));
    cell.x += gb_$X_slot;
    cell[$SLOWEST] += gb_step;
    return gb_$X_cells[gb_$X_phase(cell)][gb_$X_place(gb_cell) + gb_$X_place(cell / $PHASES)];
}";

const AXIS: &str = "\
{
    let extent = i32($EXTENT);
    var there = i32($CORNER + cell[$AXIS]) - $RADIUS;
    if (u32(there) >= $EXTENT)$UNLESS {
        $BORDER
    }
    at += (u32(there) - $ORIGIN) * stride;
    stride *= $EXTENT;
}";

const AT: &str = "\
fn $X_at($DELTAS) -> $T {
    $CHECK
    $GUARD
    return gb_$X_cell(vec3<i32>($ARGUMENTS));
}";

/// Declares the tile, and returns the text of the field's accessor.
pub(super) fn declare(
    generator: &mut Generator,
    subject: Subject,
    (tile, radius, edge): (Tile, u32, Edge),
) -> String {
    let axes = generator.program.signature().axes();
    let (lead, len) =
        (generator.fact(subject, FieldWord::Lead), generator.fact(subject, FieldWord::Len));
    let axis = |axis: usize| {
        let (corner, origin, extent) = match axes {
            1 => (format!("{lead} + gb_corner.x"), lead.clone(), len.clone()),
            _ => {
                let words = [Word::Origin(axis), Word::Shape(axis)];
                let [origin, extent] = words.map(|it| generator.word(it));
                (format!("gb_corner[{axis}]"), origin, extent)
            }
        };
        wgsl!(
            AXIS,
            AXIS = axis,
            CORNER = corner,
            ORIGIN = origin,
            EXTENT = extent,
            RADIUS = radius,
            UNLESS = super::unless_cyclic(generator, subject, edge, axis),
            BORDER = border(edge)
        )
    };
    let each_axis = Vec::from_iter((0..axes).map(axis)).join("\n");
    let padded = |parts: [&str; 3]| {
        Vec::from_iter((0..3).map(|axis| if axis < axes { parts[axis] } else { "0" })).join(", ")
    };
    let (extents, group) = (tile.with_halo(radius, axes), generator.variant.workgroup_size);
    let phases = [0, 1, 2].map(|axis| if axis < axes { tile.phases(axis, radius) } else { 1 });
    let places = [0, 1, 2].map(|axis| extents[axis] / phases[axis]);
    // An invocation keeps its place in a row or a plane as it fills one after another, and so finds that once.
    let slowest = axes.max(2) - 1;
    let (plane, depth) = (extents[..slowest].iter().product::<u32>(), extents[slowest]);
    let planes = (group / plane).clamp(1, depth);
    let text = wgsl!(
        TILE,
        AXES = each_axis,
        INNER = places.iter().product::<u32>(),
        OUTER = phases.iter().product::<u32>(),
        PHASES = vector(phases),
        PLACES = vector(places),
        WIDTH = extents[0],
        PLANE = plane,
        PLANES = planes,
        DEPTH = depth,
        SLOWEST = slowest,
        MARGINS = padded([&radius.to_string(); 3]),
        LEAD = lead,
        OFFSET = generator.offset(subject),
        SIZE = subject.field.ty.size(),
    );
    generator.declare(subject, &text);
    let sweeps = depth.div_ceil(planes);
    let fill =
        format!("gb_$X_fill($K / {sweeps}u * {group}u + gb_lane % {group}u, $K % {sweeps}u);");
    let fill = repeat((plane.div_ceil(group) * sweeps).into(), &fill);
    generator.sections.fill_tiles.push(subject.fill(&fill));
    let own = "gb_$X_slot = gb_slot;\n$X = gb_$X_cell(vec3<i32>());";
    generator.sections.before.push(subject.fill(own));
    let guard = if generator.guards_loads(subject) { "if !($INSIDE) { return $T(); }" } else { "" };
    wgsl!(AT, GUARD = guard, ARGUMENTS = padded(["dx", "dy", "dz"]))
}
