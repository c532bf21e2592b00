@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) own: u32) {
    lane = own;
    run(group.x);
}

// The value of the lane whose number differs in the bit `gap`.
fn exchange(value: Value, gap: u32) -> Value {
    return exchange_through_memory(value, gap);
}
