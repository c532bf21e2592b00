//! The entry point around an item kernel, and the helpers that tell an item where it is.

use super::roles::role_of;
use super::template::wgsl;
use super::{Generator, faults, mapping, teams};
use crate::{Access, ENTRY_POINT, Role, Word};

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
    $LANES
) {
    $LANE
    let gb_group = gb_id.y * gb_grid.x + gb_id.x;
    let gb_first = gb_group * $TEAMSu + gb_lane / $TEAMu % $TEAMSu;
    $SETUP
    $THREADS
    $FINISH
}";

/// Lanes are numbered subgroup by subgroup, which `local_invocation_index` does not promise.
pub(super) const SUBGROUP_LANES: &str = "\
@builtin(subgroup_id) gb_subgroup: u32,
@builtin(subgroup_invocation_id) gb_in_subgroup: u32,";

/// A second copy of the kernel, in which halos know of no edge.
const BY_PLACE: &str = "\
if $INNER {
    gb_inner = true;
    $INSIDE
    gb_inner = false;
} else {
    $OUTSIDE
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
    /// After that, and before a barrier.
    pub fill_tiles: Vec<String>,
    /// Before each round, in every invocation.
    pub begin_round: Vec<String>,
    /// Before an invocation's items. `gb_count` items are left from its first on.
    pub load: Vec<String>,
    /// Before each item, which is number `gb_slot` of its invocation and `gb_item` of its chunk.
    pub before: Vec<String>,
    /// No statements, but the conditions under which the next `gb_span` items have no edge within their halos.
    pub inner: Vec<String>,
    /// After each item.
    pub after: Vec<String>,
    /// After an invocation's items.
    pub store: Vec<String>,
    /// After each round, in every invocation, where barriers are allowed.
    pub end_round: Vec<String>,
    /// Last, in every invocation, where barriers are allowed.
    pub finish: Vec<String>,
}

pub(super) fn generate(generator: &mut Generator) {
    declare_position(generator);
    if faults::declare_report(generator, &format!("{}u", generator.variant.team_size())) {
        generator.sections.finish.push("gb_report(gb_first);".to_owned());
    }
    let variant = generator.variant;
    let mut setup = vec![teams::declare_lanes(generator), mapping::locate_tile(generator)];
    let mut sections = std::mem::take(&mut generator.sections);
    setup.append(&mut sections.setup);
    if !sections.fill_tiles.is_empty() {
        setup.extend([sections.fill_tiles.join("\n"), "workgroupBarrier();".to_owned()]);
    }
    let (call, run) = run_items(generator, &sections.inner);
    let body = [sections.load.join("\n"), run, store(generator, &sections.store)];
    let round = [sections.begin_round.join("\n"), lines(&body), sections.end_round.join("\n")];
    let threads = mapping::for_each_thread(generator, round.each_ref().map(String::as_str));
    let (lanes, lane) = match variant.subgroup_size {
        Some(size) => {
            (SUBGROUP_LANES, format!("let gb_lane = gb_subgroup * {size}u + gb_in_subgroup;"))
        }
        None => ("@builtin(local_invocation_index) gb_lane: u32,", String::new()),
    };
    generator.shared(wgsl!(
        ENTRY,
        MAIN = ENTRY_POINT,
        KERNEL = call,
        SIZE = variant.workgroup_size,
        TEAM = variant.team_size(),
        TEAMS = variant.teams(),
        LANES = lanes,
        LANE = lane,
        SETUP = lines(&setup),
        THREADS = threads,
        BEFORE = sections.before.join("\n"),
        AFTER = sections.after.join("\n"),
        FINISH = sections.finish.join("\n"),
    ));
}

fn lines(parts: &[String]) -> String {
    Vec::from_iter(parts.iter().flat_map(|part| part.lines())).join("\n")
}

/// The statements that run the kernel for one item, and those that run an invocation's items.
fn run_items(generator: &mut Generator, inner: &[String]) -> (String, String) {
    let per_thread = generator.program.items_per_thread(generator.variant);
    let call = format!("{}();", generator.program.entry);
    let run = |slot: u32| format!("gb_run({slot}u);");
    // Nested tests let an item use what the ones before it have loaded.
    let guarded = (0..per_thread - 1).rev().fold(run(per_thread - 1), |later, slot| {
        let nested = "$RUN\nif gb_count > $NEXTu {\n    $LATER\n}";
        wgsl!(nested, RUN = run(slot), NEXT = slot + 1, LATER = later)
    });
    if inner.is_empty() {
        return (call, guarded);
    }
    generator.shared("var<private> gb_inner: bool;");
    // The CPU backend runs each branch for the lanes that take it, so there each item decides alone.
    let span = if generator.variant.is_for_cpu { 1 } else { per_thread };
    generator.shared(format!("const gb_span = {span};"));
    let inner = inner.join(" & ");
    if generator.variant.is_for_cpu {
        return (wgsl!(BY_PLACE, INNER = inner, INSIDE = call, OUTSIDE = call), guarded);
    }
    let mut inner = format!("(gb_count >= {per_thread}u) & {inner}");
    if generator.variant.subgroup_size.is_some() {
        // A subgroup whose lanes disagreed would run both copies.
        inner = format!("subgroupAll({inner})");
    }
    let all = Vec::from_iter((0..per_thread).map(run)).join("\n");
    (call, wgsl!(BY_PLACE, INNER = inner, INSIDE = all, OUTSIDE = guarded))
}

/// Of a team, only the first lane stores, once the others have loaded what it overwrites.
fn store(generator: &Generator, statements: &[String]) -> String {
    let (variant, stores) = (generator.variant, statements.join("\n"));
    if variant.team_size() == 1 || statements.is_empty() {
        return stores;
    }
    let mut fields = generator.program.signature().fields.iter();
    let updates = fields.any(|it| it.role == Role::Element && it.access == Access::ReadWrite);
    let waits = updates && variant.team_size() > variant.subgroup_size.unwrap_or(1);
    let barrier = if waits { "storageBarrier();" } else { "" };
    wgsl!("$BARRIER\nif gb_team_lane == 0u {\n    $STORES\n}", BARRIER = barrier, STORES = stores)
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
    if !mapping::sets_coord(generator) {
        generator.sections.load.push(format!("_ = {advance};"));
    }
    let step = (0..axes).rev().fold(String::new(), |carry, axis| {
        wgsl!(STEP, AXIS = axis, EXTENT = generator.word(Word::Shape(axis)), CARRY = carry)
    });
    generator.sections.after.push(step);
}
