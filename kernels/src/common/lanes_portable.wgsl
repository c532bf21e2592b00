var<workgroup> offers: array<u32, lanes>;

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) own: u32) {
    lane = own;
    run(group.x);
}

// The value of the lane whose number differs in the bit `gap`.
fn exchange(value: u32, gap: u32) -> u32 {
    return exchange_through_memory(value, gap);
}
