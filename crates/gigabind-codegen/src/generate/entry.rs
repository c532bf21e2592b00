//! The entry point around an item kernel, and the helpers that tell an item where it is.

use super::roles::role_of;
use super::template::wgsl;
use super::{Generator, faults};
use crate::{ENTRY_POINT, Word};

/// The private variable that holds an item's position in its chunk.
pub const ITEM_VARIABLE: &str = "gb_item";

/// The function that runs one item of an item kernel.
pub const ITEM_FUNCTION: &str = "gb_run";

/// Local names carry the prefix too, as they would otherwise hide fields.
const ENTRY: &str = "\
var<private> gb_item: u32;

fn gb_run(gb_slot: u32) {
    $BEFORE
    $KERNEL
    $AFTER
    gb_item += 1u;
}

@compute @workgroup_size($SIZE)
fn $MAIN(
    @builtin(workgroup_id) gb_id: vec3<u32>,
    @builtin(num_workgroups) gb_grid: vec3<u32>,
    @builtin(local_invocation_index) gb_lane: u32,
) {
    let gb_group = gb_id.y * gb_grid.x + gb_id.x;
    let gb_thread = gb_group * $SIZEu + gb_lane;
    gb_item = gb_thread * $PERu;
    $SETUP
    if gb_item < $ITEMS {
        let gb_count = $ITEMS - gb_item;
        $LOAD
        $RUN
        $STORE
    }
    $FINISH
}";

/// Makes a second copy of the kernel for most items, in which halos know of no edge.
const BY_PLACE: &str = "\
if $INNER {
    gb_inner = true;
    $CALL
    gb_inner = false;
} else {
    $CALL
}";

const INDEX: &str = "fn index() -> u32 { return $LOW + gb_item; }";

const INDEX64: &str = "\
fn index64() -> vec2<u32> {
    let low = $LOW + gb_item;
    return vec2<u32>(low, $HIGH + u32(low < gb_item));
}";

/// Moves `steps` along an axis, and returns how far that carries into the next.
const ADVANCE: &str = "\
var<private> gb_coord: vec$AXES<u32>;
fn gb_advance(axis: u32, origin: u32, steps: u32, extent: u32) -> u32 {
    let remaining = extent - origin;
    if steps < remaining {
        gb_coord[axis] = origin + steps;
        return 0u;
    }
    gb_coord[axis] = (steps - remaining) % extent;
    return (steps - remaining) / extent + 1u;
}";

/// The same with no branch, which would part the lanes of a CPU. The sum cannot overflow, as a
/// halo keeps axes short.
const ADVANCE_SHORT: &str = "\
var<private> gb_coord: vec$AXES<u32>;
fn gb_advance(axis: u32, origin: u32, steps: u32, extent: u32) -> u32 {
    let carry = select((origin + steps) / extent, 0u, axis + 1u == $AXESu);
    gb_coord[axis] = origin + steps - carry * extent;
    return carry;
}";

const STEP: &str = "\
gb_coord[$AXIS] += 1u;
if gb_coord[$AXIS] == $EXTENT {
    gb_coord[$AXIS] = 0u;
    $CARRY
}";

/// The statements that roles add to the entry point, in the order they run.
#[derive(Default)]
pub(super) struct Sections {
    /// Once per invocation, even one with no items.
    pub setup: Vec<String>,
    /// Before an invocation's items. `gb_count` items are left from its first on.
    pub load: Vec<String>,
    /// Before each item, which is number `gb_slot` of its invocation and `gb_item` of its chunk.
    pub before: Vec<String>,
    /// No statements, but the conditions under which an item has no edge within its halos.
    pub inner: Vec<String>,
    /// After each item.
    pub after: Vec<String>,
    /// After an invocation's items.
    pub store: Vec<String>,
    /// Last, in every invocation, where barriers are allowed.
    pub finish: Vec<String>,
}

pub(super) fn generate(generator: &mut Generator) {
    declare_position(generator);
    if faults::declare_report(generator) {
        generator.sections.finish.push("gb_report(gb_thread);".to_owned());
    }
    let per_thread = generator.program.items_per_thread(generator.variant);
    let later =
        (1..per_thread).map(|slot| format!("\nif gb_count > {slot}u {{ gb_run({slot}u); }}"));
    let items = generator.word(Word::Items);
    let sections = std::mem::take(&mut generator.sections);
    let mut call = format!("{}();", generator.program.entry);
    if !sections.inner.is_empty() {
        generator.shared("var<private> gb_inner: bool;");
        call = wgsl!(BY_PLACE, INNER = sections.inner.join(" & "), CALL = call);
    }
    generator.shared(wgsl!(
        ENTRY,
        MAIN = ENTRY_POINT,
        KERNEL = call,
        SIZE = generator.variant.workgroup_size,
        PER = per_thread,
        ITEMS = items,
        SETUP = sections.setup.join("\n"),
        LOAD = sections.load.join("\n"),
        BEFORE = sections.before.join("\n"),
        RUN = format!("gb_run(0u);{}", later.collect::<String>()),
        AFTER = sections.after.join("\n"),
        STORE = sections.store.join("\n"),
        FINISH = sections.finish.join("\n"),
    ));
}

fn declare_position(generator: &mut Generator) {
    let program = generator.program;
    if program.call_of("index").is_some() {
        let low = generator.word(Word::FirstLow);
        generator.shared(wgsl!(INDEX, LOW = low));
    }
    if program.call_of("index64").is_some() {
        let (low, high) = (generator.word(Word::FirstLow), generator.word(Word::FirstHigh));
        generator.shared(wgsl!(INDEX64, LOW = low, HIGH = high));
    }
    let axes = program.signature().axes();
    let needs_coord = program.signature().fields.iter().any(|it| role_of(it).needs_coord);
    let calls_coord = program.call_of("coord").is_some();
    if axes > 1 && (needs_coord || calls_coord) {
        let advance =
            if needs_coord && generator.variant.is_for_cpu { ADVANCE_SHORT } else { ADVANCE };
        generator.shared(wgsl!(advance, AXES = axes));
        track_coord(generator, axes);
        if calls_coord {
            generator.shared(format!("fn coord() -> vec{axes}<u32> {{ return gb_coord; }}"));
        }
    }
}

/// Divides once per invocation, and counts from there.
fn track_coord(generator: &mut Generator, axes: usize) {
    let mut advance = "gb_item".to_owned();
    for axis in 0..axes {
        let (origin, extent) =
            (generator.word(Word::Origin(axis)), generator.word(Word::Shape(axis)));
        advance = format!("gb_advance({axis}u, {origin}, {advance}, {extent})");
    }
    generator.sections.load.push(format!("_ = {advance};"));
    let step = (0..axes).rev().fold(String::new(), |carry, axis| {
        wgsl!(STEP, AXIS = axis, EXTENT = generator.word(Word::Shape(axis)), CARRY = carry)
    });
    generator.sections.after.push(step);
}
