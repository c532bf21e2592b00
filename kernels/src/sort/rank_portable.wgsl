// For each team and digit, a bit for each lane that has it.
var<workgroup> holders: array<atomic<u32>, teams * DIGITS>;

// Counts every lane's `digit` into its team's tally, and says how many such came before this one.
fn rank_in_team(digit: u32) -> u32 {
    let own = tally_of(digit);
    atomicOr(&holders[own], 1u << (lane % team));
    workgroupBarrier();
    let peers = atomicLoad(&holders[own]);
    let counted = atomicLoad(&tallies[own]);
    workgroupBarrier();
    let earlier = peers_before(peers);
    if earlier == 0u {
        atomicStore(&tallies[own], counted + countOneBits(peers));
        atomicStore(&holders[own], 0u);
    }
    workgroupBarrier();
    return counted + earlier;
}
