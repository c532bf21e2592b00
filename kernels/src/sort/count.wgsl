override lanes: u32 = 256u;
var<workgroup> tally: array<atomic<u32>, DIGITS>;

@compute @workgroup_size(lanes)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) grid: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    for (var k = lane; k < keys_len(); k += lanes) { atomicAdd(&tally[digit_of(keys_at(k))], 1u); }
    workgroupBarrier();
    for (var digit = lane; digit < DIGITS; digit += lanes) {
        table_set(digit * grid.x + group.x, atomicLoad(&tally[digit]));
    }
}
