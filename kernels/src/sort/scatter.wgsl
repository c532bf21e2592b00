// A team of at most 32 lanes ranks a stretch of the tile, `team` keys at a time. The tile is then
// put in order in workgroup memory, so that the keys of a digit are stored side by side.

const MOST_PER_LANE = 16;
override tile: u32 = 256u;
override team: u32 = 32u;
override teams: u32 = lanes / team;
override per_lane: u32 = tile / lanes;

var<workgroup> held: array<u32, tile>;
// For each team and digit: its count, and then where its keys start in the ordered tile.
var<workgroup> tallies: array<atomic<u32>, teams * DIGITS>;
// For each digit, from a place in the ordered tile to its place in the output.
var<workgroup> distances: array<u32, DIGITS>;

fn tally_of(digit: u32) -> u32 {
    return lane / team * DIGITS + digit;
}

fn peers_before(peers: u32) -> u32 {
    return countOneBits(peers & ((1u << (lane % team)) - 1u));
}

// Where in the tile this lane's element `i` lies.
fn source(i: u32) -> u32 {
    return (lane / team * per_lane + i) * team + lane % team;
}

fn turn_counts_into_starts(group: u32) {
    let first = lane * (DIGITS / lanes);
    let end = first + DIGITS / lanes;
    var own = 0u;
    for (var digit = first; digit < end; digit++) {
        for (var t = 0u; t < teams; t++) { own += atomicLoad(&tallies[t * DIGITS + digit]); }
    }
    var start = lanes_prefix(own, false).before;
    for (var digit = first; digit < end; digit++) {
        distances[digit] = table_at(digit * (table_len() / DIGITS) + group) - start;
        for (var t = 0u; t < teams; t++) { start += atomicExchange(&tallies[t * DIGITS + digit], start); }
    }
}

fn run(group: u32) {
    var own: array<u32, MOST_PER_LANE>;
    var places: array<u32, MOST_PER_LANE>;
    // A short tile is filled up with the greatest key, which stays at its end.
    for (var i = 0u; i < per_lane; i++) {
        own[i] = select(0xffffffffu, ~SIGN, kind != UNSIGNED);
        if source(i) < keys_len() { own[i] = keys_at(source(i)); }
    }
    for (var i = 0u; i < per_lane; i++) { places[i] = rank_in_team(digit_of(own[i])); }
    workgroupBarrier();
    turn_counts_into_starts(group);
    workgroupBarrier();
    for (var i = 0u; i < per_lane; i++) {
        places[i] += atomicLoad(&tallies[tally_of(digit_of(own[i]))]);
        held[places[i]] = own[i];
    }
    workgroupBarrier();
    // From here on, `own` holds where this lane stores.
    for (var i = 0u; i < per_lane; i++) {
        let k = i * lanes + lane;
        own[i] = distances[digit_of(held[k])] + k;
        if k < keys_len() { keys_out_set(own[i], held[k]); }
    }
    if !paired { return; }
    workgroupBarrier();
    for (var i = 0u; i < per_lane; i++) {
        if source(i) < values_len() { held[places[i]] = values_at(source(i)); }
    }
    workgroupBarrier();
    for (var i = 0u; i < per_lane; i++) {
        let k = i * lanes + lane;
        if k < values_len() { values_out_set(own[i], held[k]); }
    }
}
