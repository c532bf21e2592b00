// The extra column keeps a tile's columns in different banks.
var<workgroup> tile: array<array<u32, 17>, 16>;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    let read = group.xy * 16u + local.xy;
    if all(read < size) {
        tile[local.y][local.x] = source[read.y * size.x + read.x];
    }
    workgroupBarrier();
    let written = group.yx * 16u + local.xy;
    if all(written < size.yx) {
        flipped[written.y * size.y + written.x] = tile[local.x][local.y];
    }
}
