// A team of at most 32 lanes ranks a stretch of the tile, `team` keys at a time. The tile is then
// put in order in workgroup memory, so that the keys of a digit are stored side by side.
//
// Each loop does one kind of access, so that a lane has all of those under way at once.

const MOST_PER_LANE = 16;
override tile: u32 = 256u;
override team: u32 = 32u;
override teams: u32 = lanes / team;
override per_lane: u32 = tile / lanes;
override digits_per_lane: u32 = DIGITS / lanes;

var<workgroup> held: array<u32, tile>;
// For each team and digit: its count, and then where its keys start in the ordered tile.
var<workgroup> tallies: array<array<atomic<u32>, DIGITS>, teams>;
// For each digit, from a place in the ordered tile to its place in the output.
var<workgroup> distances: array<u32, DIGITS>;

var<private> own: array<u32, MOST_PER_LANE>;
// Where this lane's elements go in the ordered tile.
var<private> places: array<u32, MOST_PER_LANE>;

fn peers_before(peers: u32) -> u32 {
    return countOneBits(peers & ((1u << (lane % team)) - 1u));
}

// Where in the tile this lane's element `i` lies.
fn source(i: u32) -> u32 {
    return lane / team * per_lane * team + lane % team + i * team;
}

fn rank(i: u32) {
    if i >= per_lane { return; }
    // A short tile is filled up with the greatest key, which stays at its end.
    own[i] = select(0xffffffffu, key_of(own[i]), source(i) < keys_len());
    places[i] = rank_in_team(digit_of(own[i]));
}

// Drivers would not unroll a loop of these, and `own` would leave the registers.
fn rank_four(first: u32) {
    rank(first);
    rank(first + 1u);
    rank(first + 2u);
    rank(first + 3u);
}

fn turn_counts_into_starts() {
    var count = 0u;
    for (var i = 0u; i < digits_per_lane; i++) {
        for (var t = 0u; t < teams; t++) { count += atomicLoad(&tallies[t][lane * digits_per_lane + i]); }
    }
    var start = lanes_prefix(count, false).before;
    for (var i = 0u; i < digits_per_lane; i++) {
        let digit = lane * digits_per_lane + i;
        distances[digit] -= start;
        for (var t = 0u; t < teams; t++) { start += atomicExchange(&tallies[t][digit], start); }
    }
}

fn run(group: u32) {
    for (var i = 0u; i < per_lane; i++) {
        if source(i) < keys_len() { own[i] = keys_at(source(i)); }
    }
    for (var i = 0u; i < digits_per_lane; i++) {
        let digit = lane * digits_per_lane + i;
        distances[digit] = table_at(digit * (table_len() / DIGITS) + group);
    }
    workgroupBarrier();
    rank_four(0u);
    rank_four(4u);
    rank_four(8u);
    rank_four(12u);
    workgroupBarrier();
    turn_counts_into_starts();
    workgroupBarrier();
    for (var i = 0u; i < per_lane; i++) { places[i] += atomicLoad(&tallies[lane / team][digit_of(own[i])]); }
    for (var i = 0u; i < per_lane; i++) { held[places[i]] = own[i]; }
    workgroupBarrier();
    var targets: array<u32, MOST_PER_LANE>;
    for (var i = 0u; i < per_lane; i++) { own[i] = held[i * lanes + lane]; }
    for (var i = 0u; i < per_lane; i++) { targets[i] = distances[digit_of(own[i])] + i * lanes + lane; }
    // What fills up a short tile belongs past the end.
    for (var i = 0u; i < per_lane; i++) {
        if targets[i] < keys_out_len() { keys_out_set(targets[i], word_of(own[i])); }
    }
    if !paired { return; }
    for (var i = 0u; i < per_lane; i++) {
        if source(i) < values_len() { own[i] = values_at(source(i)); }
    }
    workgroupBarrier();
    for (var i = 0u; i < per_lane; i++) { held[places[i]] = own[i]; }
    workgroupBarrier();
    for (var i = 0u; i < per_lane; i++) {
        if targets[i] < values_out_len() { values_out_set(targets[i], held[i * lanes + lane]); }
    }
}
