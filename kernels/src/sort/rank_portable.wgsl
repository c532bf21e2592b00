// For each team and digit, a bit for each lane that has it.
var<workgroup> holders: array<array<atomic<u32>, DIGITS>, teams>;

// Counts every lane's `digit` into its team's tally, and says how many such came before this one.
fn rank_in_team(digit: u32) -> u32 {
    let holder = &holders[lane / team][digit];
    atomicStore(holder, 0u);
    workgroupBarrier();
    atomicOr(holder, 1u << (lane % team));
    workgroupBarrier();
    let peers = atomicLoad(holder);
    let counted = atomicLoad(&held[tally(digit)]);
    workgroupBarrier();
    let earlier = peers_before(peers);
    if earlier == 0u { atomicStore(&held[tally(digit)], counted + countOneBits(peers)); }
    return counted + earlier;
}
