//! Gives each invocation of an item kernel its items, as the variant's [`Mapping`] says.
//!
//! `gb_thread` numbers the groups of consecutive items that one invocation runs together.

use super::Generator;
use super::template::wgsl;
use crate::{Mapping, Tile, Word};

const LINEAR: &str = "\
let gb_thread = gb_first;
$RUN";

/// Lanes that combine their results after each round get consecutive items over all rounds.
const ROUNDS: &str = "\
for (var gb_round = 0u; gb_round < $ROUNDS; gb_round++) {
    let gb_thread = (gb_first / $WIDTHu * $ROUNDS + gb_round) * $WIDTHu + gb_lane % $WIDTHu;
    $RUN
}";

/// Items are consecutive in one dimension, so the tile's corner is the position of its first.
const LINE: &str = "\
gb_corner.x = gb_group * $EXTENTu;
gb_cell.x = gb_lane % $THREADSu;";

/// Tiles start at the chunk's first row or plane. A chunk that starts inside an invocation's items also ends there.
const BOX: &str = "\
let gb_across = (vec2<u32>($WIDTH, $HEIGHT) + $EXTENTS.xy - 1u) / $EXTENTS.xy;
gb_corner = $TILE * $EXTENTS;
gb_corner.x += $ORIGIN % $ITEMS.x;
gb_corner[$LAST] += $START;
gb_cell = vec3<u32>(gb_lane, gb_lane / $THREADS.x, gb_lane / ($THREADS.x * $THREADS.y)) % $THREADS;";

/// With no branch between its steps, a driver loads what they share only once.
const STEPS: &str = "\
let gb_at = gb_corner + gb_cell * $SPANS;
let gb_start = $POSITION;
if $INSIDE {
    if gb_start < $ITEMS && gb_start + $STRIDE * ($STEPSu - 1u) + $PERu <= $ITEMS {
        $ALL
    } else {
        for (var gb_number = 0u; gb_number < $STEPSu; gb_number++) {
            $ONE
        }
    }
}";

const STEP: &str = "\
{
    gb_step = $STEP;
    gb_item = gb_start + $STRIDE * gb_step;
    if $TEST {
        let gb_thread = gb_item / $PERu;
        let gb_count = $COUNT;
        gb_coord = gb_at.$AXES;
        gb_coord[$LAST] += gb_step;
        $BODY
    }
}";

const RUN: &str = "\
gb_item = gb_thread * $PERu;
$BEGIN
if gb_item < $ITEMS {
    let gb_count = $ITEMS - gb_item;
    $BODY
}
$END";

/// The statements that find the tile of the workgroup, if it has one. `gb_corner` is the coordinate of the
/// tile's first item. `gb_cell` is the invocation's place among those of the tile, and `gb_step`
/// counts its items along the slowest axis.
pub(super) fn locate_tile(generator: &mut Generator) -> String {
    let Mapping::Tiles(tile) = generator.variant.mapping else { return String::new() };
    generator.shared("var<private> gb_corner: vec3<u32>;\nvar<private> gb_cell: vec3<u32>;\nvar<private> gb_step: u32;");
    let axes = generator.program.signature().axes();
    let index = match axes {
        1 => return wgsl!(LINE, EXTENT = tile.extent(0), THREADS = tile.threads[0]),
        2 => "vec3<u32>(gb_group % gb_across.x, gb_group / gb_across.x, 0u)",
        _ => {
            "vec3<u32>(gb_group % gb_across.x, gb_group / gb_across.x % gb_across.y, gb_group / (gb_across.x * gb_across.y))"
        }
    };
    wgsl!(
        BOX,
        TILE = index,
        WIDTH = generator.word(Word::Shape(0)),
        HEIGHT = generator.word(Word::Shape(1)),
        ORIGIN = generator.word(Word::Origin(0)),
        START = generator.word(Word::Origin(axes - 1)),
        LAST = axes - 1,
        EXTENTS = vector([0, 1, 2].map(|axis| tile.extent(axis))),
        THREADS = vector(tile.threads),
        ITEMS = vector(tile.items),
    )
}

pub(super) fn vector([x, y, z]: [u32; 3]) -> String {
    format!("vec3<u32>({x}u, {y}u, {z}u)")
}

/// Whether the mapping gives each item its coordinates, so that they need not be worked out from its position.
pub(super) fn sets_coord(generator: &Generator) -> bool {
    matches!(generator.variant.mapping, Mapping::Tiles(_))
        && generator.program.signature().axes() > 1
}

/// The statements that run `body` for each group of an invocation's items. Every invocation runs `begin`
/// and `end` around each group, even one that has no items.
pub(super) fn for_each_thread(generator: &mut Generator, [begin, body, end]: [&str; 3]) -> String {
    let per_thread = generator.program.items_per_thread(generator.variant);
    let items = generator.word(Word::Items);
    let run = wgsl!(RUN, PER = per_thread, ITEMS = items, BEGIN = begin, BODY = body, END = end);
    match generator.variant.mapping {
        Mapping::Tiles(tile) if sets_coord(generator) => for_each_step(generator, tile, body),
        Mapping::Rounds => {
            let width = generator.variant.round_width();
            wgsl!(ROUNDS, ROUNDS = generator.word(Word::Rounds), WIDTH = width, RUN = run)
        }
        _ => wgsl!(LINEAR, RUN = run),
    }
}

/// An invocation steps along the slowest axis. The position of an item before the chunk wraps, and so lies after it.
fn for_each_step(generator: &mut Generator, tile: Tile, body: &str) -> String {
    let last = generator.program.signature().axes() - 1;
    let (mut terms, mut inside, mut stride) = (Vec::new(), Vec::new(), "1u".to_owned());
    for axis in 0..=last {
        let origin = generator.word(Word::Origin(axis));
        terms.push(format!("(gb_at[{axis}] - {origin}) * {stride}"));
        if axis < last {
            let extent = generator.word(Word::Shape(axis));
            inside.push(format!("gb_at[{axis}] < {extent}"));
            stride = format!("{stride} * {extent}");
        }
    }
    let (items, per_thread, steps) = (generator.word(Word::Items), tile.items[0], tile.items[last]);
    let step = |step: &str, test: &str, count: &str| {
        let axes = &"xyz"[..=last];
        wgsl!(STEP, STEP = step, TEST = test, COUNT = count, AXES = axes, LAST = last, BODY = body)
    };
    let all = (0..steps).map(|number| step(&format!("{number}u"), "true", "$PERu"));
    let text = wgsl!(
        STEPS,
        POSITION = terms.join(" + "),
        INSIDE = inside.join(" && "),
        STEPS = steps,
        SPANS = vector(tile.items),
        ALL = all.collect::<Vec<_>>().join("\n"),
        ONE = step("gb_number", "gb_item < $ITEMS", "$ITEMS - gb_item"),
    );
    wgsl!(&text, ITEMS = items, STRIDE = stride, PER = per_thread)
}
