//! The entry point around a workgroup kernel.
//!
//! A launch is a flat run of the grid's workgroups. The user's entry point becomes a plain function,
//! and is told the builtins that it would have had in one launch of the whole grid.

use super::roles::append::has_append;
use super::roles::rows::has_rows;
use super::template::wgsl;
use super::{Generator, Scope, faults};
use crate::text::{ComputeEntry, Parameter};
use crate::{ENTRY_POINT, Place, Word};

/// The condition is the same for a whole workgroup, so barriers inside it are sound.
const ENTRY: &str = "\
@compute @workgroup_size($SIZE)
fn $MAIN(
    @builtin(workgroup_id) gb_id: vec3<u32>,
    @builtin(num_workgroups) gb_launch: vec3<u32>,
    @builtin(local_invocation_id) gb_local: vec3<u32>,
    @builtin(local_invocation_index) gb_lane: u32,
    $OTHERS
) {
    let gb_group = gb_id.y * gb_launch.x + gb_id.x;
    if gb_group < $GROUPS {
        let gb_size = vec3<u32>($EXTENTS);
        let gb_grid = vec3<u32>($GRID);
        $LOCATE
        $PUSHER
        $SETUP
        $KERNEL($ARGUMENTS);
        $FINISH
        $REPORT
    }
}";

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
}
gb_item = gb_at.x - $FIRST;";

pub(super) fn generate(generator: &mut Generator, entry: &ComputeEntry) {
    let program = generator.program;
    let mut axes =
        |word: fn(usize) -> Word| [0, 1, 2].map(|axis| generator.word(word(axis))).join(", ");
    let grid = axes(Word::Shape);
    let locate = if has_rows(program) {
        generator.shared("var<private> gb_item: u32;");
        wgsl!(LOCATE_BY_ROW, FIRST = generator.word(Word::FirstLow))
    } else {
        let origin = axes(Word::Origin);
        generator.shared(ADVANCE);
        format!("let gb_at = gb_advance(vec3<u32>({origin}), gb_group, gb_grid);")
    };
    let mut pusher = "";
    if has_append(program) {
        generator.shared("var<private> gb_pusher: u32;");
        pusher = "gb_pusher = gb_group * (gb_size.x * gb_size.y * gb_size.z) + gb_lane;";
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
    let report = if faults::declare_report(generator) { "gb_report(0u);" } else { "" };
    let text = wgsl!(
        ENTRY,
        REPORT = report,
        SETUP = generator.sections.setup.join("\n"),
        FINISH = generator.sections.finish.join("\n"),
        MAIN = ENTRY_POINT,
        SIZE = entry.size.join(", "),
        OTHERS = others.join("\n"),
        GROUPS = generator.word(Word::Groups),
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
