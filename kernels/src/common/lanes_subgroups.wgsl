enable subgroups;

override in_order = (subgroups >> 24u) != 0u;
var<private> lane_in_subgroup: u32;

// Lanes are numbered by subgroup, unless those are known to be `in_order` of the invocations.
@compute @workgroup_size(lanes)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) invocation: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) own: u32,
) {
    // Its lanes are counted, as some drivers' `subgroup_size` is more than they run.
    if in_order { lane = invocation; } else { lane = subgroup * subgroupAdd(1u) + own; }
    lane_in_subgroup = own;
    run(group.x);
}

// The value of the lane whose number differs in the bit `gap`.
fn exchange(value: Value, gap: u32) -> Value {
    if gap >= narrowest { return exchange_through_memory(value, gap); }
    var other = Value(subgroupShuffleXor(value.x, gap), 0u, 0u);
    if uses_y { other.y = subgroupShuffleXor(value.y, gap); }
    if uses_z { other.z = subgroupShuffleXor(value.z, gap); }
    return other;
}
