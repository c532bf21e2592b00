const SIDE = 32u;
override lanes: u32 = 256u;
override iterations: u32 = SIDE * SIDE / lanes;
// Rows are a word longer than the tile, so that a column lies on different banks.
var<workgroup> held: array<array<u32, SIDE + 1u>, SIDE>;

// What lies beyond the matrix is never stored, so any element will do for it.
@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let corner = group.xy * SIDE;
    for (var iteration = 0u; iteration < iterations; iteration++) {
        let k = iteration * lanes + lane;
        let at = min(corner + vec2(k % SIDE, k / SIDE), size - 1u);
        held[k / SIDE][k % SIDE] = matrix_at(at.y * size.x + at.x);
    }
    workgroupBarrier();
    for (var iteration = 0u; iteration < iterations; iteration++) {
        let k = iteration * lanes + lane;
        let at = corner + vec2(k / SIDE, k % SIDE);
        if all(at < size) { out_set(at.x * size.y + at.y, held[k % SIDE][k / SIDE]); }
    }
}
