enable subgroups;

// The driver may pick any subgroup size between these.
override narrowest: u32 = 4u;
override widest: u32 = 128u;
var<workgroup> offers: array<u32, select(lanes, 1u, narrowest >= SQUAD)>;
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
fn exchange(value: u32, gap: u32) -> u32 {
    if gap < narrowest { return subgroupShuffleXor(value, gap); }
    return exchange_through_memory(value, gap);
}
