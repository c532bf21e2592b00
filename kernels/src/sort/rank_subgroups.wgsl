// The lanes of the team for which `bit` of `digit` is as it is for this one.
fn agreeing(digit: u32, bit: u32) -> u32 {
    let is_set = (digit & bit) != 0u;
    let ballot = subgroupBallot(is_set);
    var votes = ballot.x;
    if team < widest { votes = ballot[first_of_team() / 32u] >> (first_of_team() % 32u); }
    return select(~votes, votes, is_set);
}

// A subgroup holds one team or several.
fn first_of_team() -> u32 {
    return select(0u, lane_in_subgroup & ~(team - 1u), team < widest);
}

// Counts every lane's `digit` into its team's tally, and says how many such came before this one.
fn rank_in_team(digit: u32) -> u32 {
    // Drivers make a poor job of unrolling ballots.
    let low = agreeing(digit, 1u) & agreeing(digit, 2u) & agreeing(digit, 4u) & agreeing(digit, 8u);
    let high = agreeing(digit, 16u) & agreeing(digit, 32u) & agreeing(digit, 64u) & agreeing(digit, 128u);
    let peers = low & high & (0xffffffffu >> (32u - team));
    let earlier = peers_before(peers);
    var counted = 0u;
    if earlier == 0u { counted = atomicAdd(&held[tally(digit)], countOneBits(peers)); }
    return subgroupShuffle(counted, first_of_team() + firstTrailingBit(peers)) + earlier;
}
