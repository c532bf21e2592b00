// A workgroup moves a band of keys, tile by tile. A team of at most 32 lanes ranks a stretch of the tile,
// `team` keys at a time. The tile is then put in order in workgroup memory, so that the keys of a digit
// are stored side by side.
//
// If one tile holds all the keys, the workgroup is `alone`, and sorts them in place by one digit after another.
//
// Each step does one kind of access, so that a lane has all of those under way at once. A lane takes its keys
// in rounds of a few, as drivers would not unroll one long loop, and the keys would then leave the registers.

const MOST_ROUNDS = 8u;
const uses_y = false;
const uses_z = false;
override rounds: u32 = 4u;
override team: u32 = 32u;
override teams = lanes / team;
override per_pack: u32 = 4u;
override tile_len = lanes * rounds * per_pack;
override digits_per_lane = DIGITS / lanes;

override held_len = max(tile_len * words, teams * DIGITS);
override next_targets = select(DIGITS, 0u, repeats_once);
override distances_len = next_targets + DIGITS;

// The less memory a workgroup takes, the more of them run at once. So the ordered tile replaces the tallies,
// which have for each team and digit its count, and then where its keys start in the ordered tile.
var<workgroup> held: array<atomic<u32>, held_len>;
// For each digit, how far its keys' places in the output are from those in the ordered tile.
// From `next_targets` on, where its next key goes.
var<workgroup> distances: array<u32, distances_len>;

// This lane's keys, and later the words of its values.
var<private> own: array<array<vec2u, 4>, MOST_ROUNDS>;
// Where each goes in the ordered tile. At first, its rank in its team and its digit.
var<private> places: array<vec4u, MOST_ROUNDS>;
// Where this lane's share of the ordered tile goes in the output.
var<private> targets: array<vec4u, MOST_ROUNDS>;
var<private> tile_start: u32;
var<private> digit_shift: u32;

fn combine(a: Value, b: Value) -> Value {
    return a + b;
}

fn tally(its_digit: u32) -> u32 {
    return lane / team * DIGITS + its_digit;
}

fn peers_before(peers: u32) -> u32 {
    return countOneBits(peers & ((1u << (lane % team)) - 1u));
}

fn digit(bits: vec2u) -> u32 {
    return digit_of(bits, digit_shift, (1u << min(8u, end_bit - digit_shift)) - 1u);
}

fn key_unit(at: u32) -> u32 {
    if alone { return keys_out_at(at); }
    return keys_at(at);
}

// A short tile is filled up with the greatest key, which stays at its end and is never stored.
fn load_key(index: u32) -> vec2u {
    var bits = vec2(key_unit(index * words), 0u);
    if is_wide { bits.y = key_unit(index * words + 1u); }
    return select(bits_of(all_bits()), bits, index * words < keys_out_len());
}

fn load_value(at: u32) -> u32 {
    if alone { return values_out_at(at); }
    return values_at(at);
}

// Where in the array a key of this lane lies.
fn source(round: u32, k: u32) -> u32 {
    return tile_start + ((lane / team * rounds + round) * per_pack + k) * team + lane % team;
}

// Which place of the ordered tile this lane stores.
fn slot(round: u32, k: u32) -> u32 {
    return (round * per_pack + k) * lanes + lane;
}

fn load(round: u32) {
    for (var k = 0u; k < per_pack; k++) { own[round][k] = load_key(source(round, k)); }
}

fn rank_key(round: u32, k: u32) {
    if k >= per_pack { return; }
    let its_digit = digit(own[round][k]);
    places[round][k] = (rank_in_team(its_digit) << 8u) | its_digit;
}

fn rank(round: u32) {
    if round >= rounds { return; }
    rank_key(round, 0u);
    rank_key(round, 1u);
    rank_key(round, 2u);
    rank_key(round, 3u);
}

fn place(round: u32) {
    for (var k = 0u; k < per_pack; k++) {
        places[round][k] = (places[round][k] >> 8u) + atomicLoad(&held[tally(places[round][k] & 0xffu)]);
    }
}

fn hold(round: u32, has_high_word: bool) {
    for (var k = 0u; k < per_pack; k++) {
        atomicStore(&held[places[round][k]], own[round][k].x);
        if has_high_word { atomicStore(&held[tile_len + places[round][k]], own[round][k].y); }
    }
}

fn aim(round: u32) {
    for (var k = 0u; k < per_pack; k++) {
        own[round][k] = vec2(atomicLoad(&held[slot(round, k)]), 0u);
        if is_wide { own[round][k].y = atomicLoad(&held[tile_len + slot(round, k)]); }
        targets[round][k] = distances[digit(own[round][k])] + slot(round, k);
    }
}

fn store(round: u32) {
    for (var k = 0u; k < per_pack; k++) {
        keys_out_set(targets[round][k] * words, own[round][k].x);
        if is_wide { keys_out_set(targets[round][k] * words + 1u, own[round][k].y); }
    }
}

fn load_values(round: u32, word: u32) {
    for (var k = 0u; k < per_pack; k++) { own[round][k].x = load_value(source(round, k) * value_words + word); }
}

fn store_values(round: u32, word: u32) {
    for (var k = 0u; k < per_pack; k++) { values_out_set(targets[round][k] * value_words + word, atomicLoad(&held[slot(round, k)])); }
}

fn turn_counts_into_starts() {
    var count = 0u;
    for (var i = 0u; i < digits_per_lane; i++) {
        for (var t = 0u; t < teams; t++) { count += atomicLoad(&held[t * DIGITS + lane * digits_per_lane + i]); }
    }
    var start = lanes_prefix(Value(count, 0u, 0u)).before.x;
    for (var i = 0u; i < digits_per_lane; i++) {
        let its_digit = lane * digits_per_lane + i;
        let distance = select(distances[next_targets + its_digit] - start, 0u, alone);
        for (var t = 0u; t < teams; t++) { start += atomicExchange(&held[t * DIGITS + its_digit], start); }
        distances[its_digit] = distance;
        if !repeats_once { distances[next_targets + its_digit] = distance + start; }
    }
}

// The keys of a digit in the bands before `band`, and in all. What lies beyond the table reads as zero.
fn count_in_bands(its_digit: u32, band: u32) -> vec2u {
    var counts = vec2u();
    for (var step = 0u; step < (table_len() / DIGITS + 7u) / 8u; step++) {
        for (var k = 0u; k < 8u; k++) {
            let count = table_at((8u * step + k) * DIGITS + its_digit);
            counts += vec2(select(0u, count, 8u * step + k < band), count);
        }
    }
    return counts;
}

// If the table `is_scanned`, it has the places. Else it has counts, band after band.
fn find_targets(band: u32) {
    var total = 0u;
    for (var i = 0u; i < digits_per_lane; i++) {
        let its_digit = lane * digits_per_lane + i;
        if is_scanned {
            distances[next_targets + its_digit] = table_at(its_digit * (table_len() / DIGITS) + band);
        } else {
            let counts = count_in_bands(its_digit, band);
            distances[next_targets + its_digit] = total + counts.x;
            total += counts.y;
        }
    }
    if is_scanned { return; }
    let start = lanes_prefix(Value(total, 0u, 0u)).before.x;
    for (var i = 0u; i < digits_per_lane; i++) { distances[next_targets + lane * digits_per_lane + i] += start; }
}

fn move_tile() {
    for (var round = 0u; round < rounds; round++) { load(round); }
    for (var i = 0u; i < teams * digits_per_lane; i++) { atomicStore(&held[i * lanes + lane], 0u); }
    workgroupBarrier();
    rank(0u);
    rank(1u);
    rank(2u);
    rank(3u);
    rank(4u);
    rank(5u);
    rank(6u);
    rank(7u);
    workgroupBarrier();
    turn_counts_into_starts();
    workgroupBarrier();
    for (var round = 0u; round < rounds; round++) { place(round); }
    workgroupBarrier();
    for (var round = 0u; round < rounds; round++) { hold(round, is_wide); }
    workgroupBarrier();
    for (var round = 0u; round < rounds; round++) { aim(round); }
    if alone { storageBarrier(); }
    for (var round = 0u; round < rounds; round++) { store(round); }
    if !paired { return; }
    for (var word = 0u; word < value_words; word++) {
        for (var round = 0u; round < rounds; round++) { load_values(round, word); }
        workgroupBarrier();
        for (var round = 0u; round < rounds; round++) { hold(round, false); }
        workgroupBarrier();
        if alone { storageBarrier(); }
        for (var round = 0u; round < rounds; round++) { store_values(round, word); }
    }
}

fn run(band: u32) {
    if !alone { find_targets(band); }
    if repeats_once {
        tile_start = band * tile_len;
        digit_shift = shift;
        move_tile();
        return;
    }
    let tiles_left = (key_count + tile_len - 1u) / tile_len - band * repeats;
    for (var repeat = 0u; repeat < select(min(repeats, tiles_left), repeats, alone); repeat++) {
        tile_start = select((band * repeats + repeat) * tile_len, 0u, alone);
        digit_shift = shift + select(0u, 8u * repeat, alone);
        move_tile();
        workgroupBarrier();
        if alone { storageBarrier(); }
    }
}
