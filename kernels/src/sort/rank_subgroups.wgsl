// Counts every lane's `digit` into its team's tally, and says how many such came before this one.
fn rank_in_team(digit: u32) -> u32 {
    // A subgroup holds one team or several.
    let first = lane_in_subgroup & ~(team - 1u);
    var peers = 0xffffffffu >> (32u - team);
    for (var bit = 0u; bit < DIGIT_BITS; bit++) {
        let is_set = ((digit >> bit) & 1u) != 0u;
        let votes = subgroupBallot(is_set)[first / 32u] >> (first % 32u);
        peers &= select(~votes, votes, is_set);
    }
    let earlier = peers_before(peers);
    var counted = 0u;
    if earlier == 0u { counted = atomicAdd(&tallies[tally_of(digit)], countOneBits(peers)); }
    return subgroupShuffle(counted, first + firstTrailingBit(peers)) + earlier;
}
