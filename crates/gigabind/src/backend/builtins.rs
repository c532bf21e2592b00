//! The shaders of the runtime's own kernels.

use gigabind_codegen::{
    Binding, BindingKind, Interface, Resource, Shader, TextureAccess, Word, append_pushes,
    count_pushes, gather_faults, order_pushes, prepare_grid, prepare_items,
};

use crate::command::Builtin;
use crate::plan::Caps;

const COPY: &str = "
struct Header { source: u32, destination: u32, len: u32, keep: u32 }
@group(0) @binding(0) var<storage, read> source: array<Unit>;
@group(0) @binding(1) var<storage, read_write> destination: array<Unit>;

@compute @workgroup_size(GROUP)
fn gb_main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
    let end = (header.destination + header.len + UNIT - 1u) / UNIT;
    for (var unit = header.destination / UNIT + id.x; unit < end; unit += grid.x * GROUP) {
        copy(unit);
    }
}";

const COPY_VECTORS: &str = "
alias Unit = vec4<u32>;
const UNIT = 16u;

fn copy(unit: u32) {
    destination[unit] = source[unit - header.destination / UNIT + header.source / UNIT];
}";

/// Each invocation owns one word of the destination. With `keep` zero, it clears.
const COPY_BYTES: &str = "
alias Unit = u32;
const UNIT = 4u;

fn copy(unit: u32) {
    let first = max(unit * 4u, header.destination);
    let count = min(unit * 4u + 4u, header.destination + header.len) - first;
    let at = (first - header.destination + header.source) & header.keep;
    let shift = (at & 3u) * 8u;
    let high = source[((at + count - 1u) & header.keep) >> 2u];
    var bits = ((source[at >> 2u] >> shift) | ((high << (31u - shift)) << 1u)) & header.keep;
    if count < 4u {
        bits = insertBits(destination[unit], bits, (first & 3u) * 8u, count * 8u);
    }
    destination[unit] = bits;
}";

/// wgpu's own command for this takes an optional feature.
const CLEAR_TEXTURE: &str = "
@compute @workgroup_size(GROUP)
fn gb_main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
    let size = extents();
    for (var z = id.z; z < size.z; z += grid.z) {
        for (var y = id.y; y < size.y; y += grid.y) {
            for (var x = id.x; x < size.x; x += grid.x * GROUP) { clear(vec3(x, y, z)); }
        }
    }
}";

/// Its label, its text and its interface.
pub(super) fn builtin_shader(builtin: Builtin, caps: &Caps) -> (&'static str, String, Interface) {
    let generated = |label, shader: Shader| (label, shader.wgsl, shader.interface);
    let field = |field| Resource::Field { field, page: 0 };
    let (label, wgsl, bindings, header_words) = match builtin {
        Builtin::CopyVectors | Builtin::CopyBytes => {
            let mut bindings =
                vec![(BindingKind::Read, field(0)), (BindingKind::ReadWrite, field(1))];
            let mut header = "var<immediate>";
            if caps.immediate_bytes < 16 {
                bindings.push((BindingKind::Uniform, Resource::Header));
                header = "@group(0) @binding(2) var<uniform>";
            }
            let unit = if builtin == Builtin::CopyVectors { COPY_VECTORS } else { COPY_BYTES };
            ("gigabind copy", format!("{header} header: Header;{unit}{COPY}"), bindings, 4)
        }
        Builtin::ClearTexture(ty) => {
            let (padding, axes) = (", 1u".repeat(3 - ty.axes), &"xyz"[..ty.axes]);
            let wgsl = format!(
                "@group(0) @binding(0) var image: {};
                fn extents() -> vec3<u32> {{ return vec3(textureDimensions(image){padding}); }}
                fn clear(at: vec3<u32>) {{ textureStore(image, at.{axes}, vec4<{}>()); }}{CLEAR_TEXTURE}",
                ty.wgsl(TextureAccess::Write),
                ty.format.channel().rust_name(),
            );
            let image = (BindingKind::Texture(ty, TextureAccess::Write), field(0));
            ("gigabind clear", wgsl, vec![image], 0)
        }
        Builtin::OrderPushes => {
            return generated("gigabind order", order_pushes(caps.workgroup_size));
        }
        Builtin::AppendPushes => {
            return generated("gigabind append", append_pushes(caps.workgroup_size));
        }
        Builtin::CountPushes => return generated("gigabind count", count_pushes()),
        Builtin::PrepareItems => return generated("gigabind items", prepare_items()),
        Builtin::PrepareGrid => return generated("gigabind grid", prepare_grid()),
        Builtin::GatherFaults => {
            return generated("gigabind faults", gather_faults(caps.workgroup_size));
        }
    };
    let bind = |(index, (kind, resource))| Binding { group: 0, index, kind, resource };
    let interface = Interface {
        bindings: (0..).zip(bindings).map(bind).collect(),
        // Only the length of the header matters here.
        header: vec![Word::Items; header_words],
        ..Interface::default()
    };
    (label, format!("const GROUP = {}u;\n{wgsl}", caps.workgroup_size), interface)
}
