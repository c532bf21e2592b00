override lanes: u32 = 256u;
override high: u32 = 32u;
override wide: u32 = 32u;
override steps = high * wide / lanes;
// Rows are an element longer than the tile, so that a column lies on different banks.
var<workgroup> held: array<B, high * (wide + 1u)>;

// What lies beyond the matrix is never stored, so any element will do for it.
@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let corner = group.xy * vec2(wide, high);
    for (var step = 0u; step < steps; step++) {
        let own = vec2((step * lanes + lane) % wide, (step * lanes + lane) / wide);
        let at = min(corner + own, size - 1u);
        held[own.y * (wide + 1u) + own.x] = matrix_at(at.y * size.x + at.x);
    }
    workgroupBarrier();
    for (var step = 0u; step < steps; step++) {
        let own = vec2((step * lanes + lane) / high, (step * lanes + lane) % high);
        let at = corner + own;
        if all(at < size) { out_set(at.x * size.y + at.y, held[own.y * (wide + 1u) + own.x]); }
    }
}
