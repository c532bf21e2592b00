//! Launches whose size only the device knows. A small shader works out their grid just before they run.

use super::faults::record_in_builtin;
use super::template::wgsl;
use super::{Generator, Shader};
use crate::BindingKind::{Read, ReadWrite, Uniform};
use crate::fault_record::{GRID_TOO_LARGE, LIST_CUT_SHORT};
use crate::{ENTRY_POINT, Resource, Word};

/// The size of the buffer that holds such a launch's grid, and then the words of its header that depend on that.
pub const INDIRECT_BYTES: u64 = 32;

const STRUCT: &str = "struct gb_Indirect { x: u32, y: u32, z: u32, items: u32, groups: u32, shape0: u32, shape1: u32, shape2: u32 }";

const PREPARE: &str = "\
$STRUCT
struct Header { at: u32, grid_axis: u32, $MEMBERS }
@group(0) @binding(0) var<storage, read> source: array<u32>;
@group(0) @binding(1) var<storage, read_write> launch: gb_Indirect;
@group(0) @binding(2) var<uniform> header: Header;
$RECORD
@compute @workgroup_size(1)
fn $MAIN() {
    $MEASURE
    let rows = max((launch.groups + header.grid_axis - 1u) / header.grid_axis, 1u);
    launch.x = (launch.groups + rows - 1u) / rows;
    launch.y = rows;
    launch.z = 1u;
}";

const OF_ITEMS: &str = "\
launch.items = min(max(source[header.at], header.first) - header.first, header.most);
launch.groups = (launch.items + header.per_group - 1u) / header.per_group;
if source[header.at + 1u] > source[header.at] {
    gb_record(0u, vec3($CODEu, source[header.at + 1u], source[header.at]));
}";

const OF_GRID: &str = "\
let shape = vec3(source[header.at], source[header.at + 1u], source[header.at + 2u]);
let some = max(shape, vec3(1u));
let fits = all(shape <= vec3(header.most_x, header.most_y, header.most_z))
    && some.z <= header.most / some.x / some.y;
launch = gb_Indirect(0u, 0u, 0u, 0u, select(0u, shape.x * shape.y * shape.z, fits), shape.x, shape.y, shape.z);
if !fits && all(shape != vec3(0u)) {
    gb_record(0u, vec3($CODEu, u32(f32(shape.x) * f32(shape.y) * f32(shape.z)), header.most));
}";

impl Generator<'_> {
    /// An expression for `word`, if the device works it out.
    pub(super) fn indirect_word(&mut self, word: Word) -> Option<String> {
        let member = match word {
            _ if !self.variant.is_indirect => return None,
            Word::Items => "items".to_owned(),
            Word::Groups => "groups".to_owned(),
            Word::Shape(axis) => format!("shape{axis}"),
            _ => return None,
        };
        if self.interface.bindings.iter().all(|it| it.resource != Resource::Indirect) {
            let binding = self.bind(Resource::Indirect, Uniform);
            self.shared(format!("{STRUCT}\n{binding} gb_indirect: gb_Indirect;"));
        }
        Some(format!("gb_indirect.{member}"))
    }
}

/// The shader that sizes one chunk of an item kernel from the count of a list, and reports a list that has overflowed.
///
/// Its header is the count's word in its binding, the most workgroups along an axis, the chunk's first item,
/// the most items that it takes, the items of a workgroup, and the launch's [`Word::Launch`].
pub fn prepare_items() -> Shader {
    let members = "first: u32, most: u32, per_group: u32, launch: u32";
    let wgsl = wgsl!(
        PREPARE,
        STRUCT = STRUCT,
        MEMBERS = members,
        RECORD = record_in_builtin(3),
        MEASURE = wgsl!(OF_ITEMS, CODE = LIST_CUT_SHORT),
        MAIN = ENTRY_POINT
    );
    Shader::builtin(wgsl, &[Read, ReadWrite, Uniform, ReadWrite], 6)
}

/// The shader that sizes the launch of a workgroup kernel from three words, and reports a grid that is too large.
///
/// Its header is the first word's place in its binding, the most workgroups along an axis of a launch, the most in
/// all, the most along each axis of the user's grid, and the launch's [`Word::Launch`].
pub fn prepare_grid() -> Shader {
    let wgsl = wgsl!(
        PREPARE,
        STRUCT = STRUCT,
        MEMBERS = "most: u32, most_x: u32, most_y: u32, most_z: u32, launch: u32",
        RECORD = record_in_builtin(3),
        MEASURE = wgsl!(OF_GRID, CODE = GRID_TOO_LARGE),
        MAIN = ENTRY_POINT,
    );
    Shader::builtin(wgsl, &[Read, ReadWrite, Uniform, ReadWrite], 7)
}
