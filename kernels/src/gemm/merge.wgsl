// Adds up the sums of `shape.depth` runs, each of which has a whole copy of the output with no gaps.
// `ways` lanes share out the runs of one element.

override lanes: u32 = 256u;
var<workgroup> shares: array<S, lanes>;

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let len = partial_len() / shape.depth;
    let across = lanes / ways;
    let element = group.x * across + lane % across;
    var total = S();
    // Four loads are under way at a time.
    for (var step = 0u; step < (shape.depth + 4u * ways - 1u) / (4u * ways); step++) {
        let at = ((4u * step + vec4(0u, 1u, 2u, 3u)) * ways + lane / across) * len + element;
        total += (partial_at(at.x) + partial_at(at.y)) + (partial_at(at.z) + partial_at(at.w));
    }
    shares[lane] = total;
    workgroupBarrier();
    if lane >= across || element >= len { return; }
    for (var way = 1u; way < ways; way++) { total += shares[way * across + lane]; }
    let row = element / shape.cols;
    store(batch_start(shape.out_strides, row / shape.rows), row % shape.rows, element % shape.cols, total);
}
