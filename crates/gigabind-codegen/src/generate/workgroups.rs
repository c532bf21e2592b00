//! The entry point around a workgroup kernel.
//!
//! A launch is a flat run of the grid's workgroups. The user's entry point becomes a plain function,
//! and is told the builtins that it would have had in one launch of the whole grid.

use super::entry::SUBGROUP_LANES;
use super::roles::append::has_append;
use super::roles::rows::has_rows;
use super::template::wgsl;
use super::{Generator, Scope, faults, scans};
use crate::text::{ComputeEntry, Parameter};
use crate::{ENTRY_POINT, FaultChecks, MAX_MARKING_THREADS, MAX_REPORTING_ITEMS, Place, Word};

/// The condition is the same for a whole workgroup, so barriers inside it are sound.
const ENTRY: &str = "\
@compute @workgroup_size($SIZE)
fn $MAIN(
    @builtin(workgroup_id) gb_id: vec3<u32>,
    @builtin(num_workgroups) gb_launch: vec3<u32>,
    $LANES
    $OTHERS
) {
    let gb_group = gb_id.y * gb_launch.x + gb_id.x;
    if gb_group < $GROUPS {
        let gb_size = vec3<u32>($EXTENTS);
        let gb_grid = vec3<u32>($GRID);
        $LANE
        gb_item = gb_group;
        gb_invocation = gb_lane;
        gb_invocations = $THREADS;
        $LOCATE
        $PUSHER
        $SETUP
        $KERNEL($ARGUMENTS);
        $FINISH
        $REPORT
    }
}";

/// An item is a workgroup, or all those of a row. These are its position in the launch, and the invocation's among its own.
const POSITION: &str = "\
var<private> gb_item: u32;
var<private> gb_invocation: u32;
var<private> gb_invocations: u32;";

const OWN_LANES: &str = "\
@builtin(local_invocation_id) gb_local: vec3<u32>,
@builtin(local_invocation_index) gb_lane: u32,";

/// Where lanes are numbered subgroup by subgroup, the workgroup has one axis, as only then are all subgroups full.
const LANE_IN_SUBGROUPS: &str = "\
let gb_lane = gb_subgroup * $WIDTHu + gb_in_subgroup;
let gb_local = vec3<u32>(gb_lane, gb_lane / gb_size.x, gb_lane / (gb_size.x * gb_size.y)) % gb_size;";

/// Only an indirect launch, which cannot be cut, has more invocations than can be told apart.
const REPORT: &str = "gb_report((gb_item * gb_invocations + gb_invocation) % $MOSTu);";

/// Workgroups run in order with x fastest. Most launches stay within one row, and never divide.
const ADVANCE: &str = "\
fn gb_advance(origin: vec3<u32>, steps: u32, grid: vec3<u32>) -> vec3<u32> {
    let remaining = grid - origin;
    if steps < remaining.x { return vec3<u32>(origin.x + steps, origin.yz); }
    let x = (steps - remaining.x) % grid.x;
    let rows = (steps - remaining.x) / grid.x + 1u;
    if rows < remaining.y { return vec3<u32>(x, origin.y + rows, origin.z); }
    return vec3<u32>(x, (rows - remaining.y) % grid.y, origin.z + (rows - remaining.y) / grid.y + 1u);
}";

/// Where `x` owns a row of data, all its workgroups run together.
const LOCATE_BY_ROW: &str = "\
var gb_at = vec3<u32>($FIRST + gb_group, 0u, 0u);
if gb_grid.y * gb_grid.z > 1u {
    let gb_rest = gb_group / gb_grid.y;
    gb_at = vec3<u32>($FIRST + gb_rest / gb_grid.z, gb_group % gb_grid.y, gb_rest % gb_grid.z);
    gb_invocation += gb_group % (gb_grid.y * gb_grid.z) * gb_invocations;
    gb_invocations *= gb_grid.y * gb_grid.z;
}
gb_item = gb_at.x - $FIRST;";

pub(super) fn generate(generator: &mut Generator, entry: &ComputeEntry) {
    let (program, variant) = (generator.program, generator.variant);
    generator.shared(POSITION);
    let mut axes =
        |word: fn(usize) -> Word| [0, 1, 2].map(|axis| generator.word(word(axis))).join(", ");
    let grid = axes(Word::Shape);
    let locate = if has_rows(program) {
        wgsl!(LOCATE_BY_ROW, FIRST = generator.word(Word::FirstLow))
    } else {
        let origin = axes(Word::Origin);
        generator.shared(ADVANCE);
        format!("let gb_at = gb_advance(vec3<u32>({origin}), gb_group, gb_grid);")
    };
    let mut pusher = "";
    if has_append(program) {
        generator.shared("var<private> gb_pusher: u32;");
        pusher = "gb_pusher = gb_item * gb_invocations + gb_invocation;";
    }

    let others = entry.builtins().filter(|name| value(name).is_none());
    let others: Vec<_> = others.map(|name| format!("@builtin({name}) gb_{name}: u32,")).collect();
    let pass = |name: &String| value(name).map_or_else(|| format!("gb_{name}"), str::to_owned);
    let arguments = entry.parameters.iter().map(|parameter| match parameter {
        Parameter::Builtin(name) => pass(name),
        Parameter::Struct(name, members) => {
            format!("{name}({})", members.iter().map(pass).collect::<Vec<_>>().join(", "))
        }
    });
    let extents = [0, 1, 2]
        .map(|axis| entry.size.get(axis).map_or("1u".to_owned(), |it| format!("u32({it})")));
    let report = match (faults::declare_report(generator, "gb_invocations"), variant.faults) {
        (false, _) => String::new(),
        (_, FaultChecks { indices: false, .. }) => "gb_report(0u);".to_owned(),
        (_, FaultChecks { marks_texture: true, .. }) => wgsl!(REPORT, MOST = MAX_MARKING_THREADS),
        _ => wgsl!(REPORT, MOST = MAX_REPORTING_ITEMS),
    };
    let (size, lanes, lane) = match variant.subgroup_size {
        Some(width) => {
            (extents.join(" * "), SUBGROUP_LANES, wgsl!(LANE_IN_SUBGROUPS, WIDTH = width))
        }
        None => (entry.size.join(", "), OWN_LANES, String::new()),
    };
    scans::declare(generator, entry);
    let text = wgsl!(
        ENTRY,
        REPORT = report,
        SETUP = generator.sections.setup.join("\n"),
        FINISH = generator.sections.finish.join("\n"),
        MAIN = ENTRY_POINT,
        SIZE = size,
        LANES = lanes,
        LANE = lane,
        OTHERS = others.join("\n"),
        GROUPS = generator.word(Word::Groups),
        THREADS = extents.join(" * "),
        EXTENTS = extents.join(", "),
        GRID = grid,
        LOCATE = locate,
        PUSHER = pusher,
        KERNEL = program.entry,
        ARGUMENTS = arguments.collect::<Vec<_>>().join(", "),
    );
    if generator.scope == Scope::Whole {
        generator.pieces.push((Place::Kernel(Some("entry")), text));
    }
}

/// The builtins that the entry point has anyway, or must adjust.
fn value(builtin: &str) -> Option<&'static str> {
    Some(match builtin {
        "workgroup_id" => "gb_at",
        "num_workgroups" => "gb_grid",
        "global_invocation_id" => "gb_at * gb_size + gb_local",
        "local_invocation_id" => "gb_local",
        "local_invocation_index" => "gb_lane",
        _ => return None,
    })
}
