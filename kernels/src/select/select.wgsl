// A value counts the elements that are kept. Lanes store straight from their registers, as compacting a tile
// in workgroup memory first takes a third longer.

override source_kind = kind;
override per_pack = 4u / words;
const uses_y = false;
const uses_z = false;
const is_count = true;

var<private> packs: array<Pack, MOST_ROUNDS>;
var<private> pack_flags: array<vec4u, MOST_ROUNDS>;
// Four bits for each round, which say which elements this lane keeps.
var<private> kept: u32;
// A byte for each round, with how many the lanes before this one in its squad keep, and how many all do.
var<private> kept_before: vec2u;
var<private> kept_by_squad: vec2u;

fn combine(a: Value, b: Value) -> Value {
    return a + b;
}

fn load_round(tile: u32, round: u32) {
    let index = pack_index(tile, round);
    packs[round] = source_pack(index);
    if !by_flag { return; }
    if is_wide { pack_flags[round] = half_of(flags_at4(index / 2u), index); } else { pack_flags[round] = flags_at4(index); }
}

fn kept_in_round(tile: u32, round: u32) -> u32 {
    var bits = 0u;
    for (var k = 0u; k < per_pack; k++) {
        bits |= select(0u, 1u << k, select(passes(packs[round][k]), pack_flags[round][k] != 0u, by_flag));
    }
    let first = pack_index(tile, round) * per_pack;
    return bits & ((1u << min(max(source_elements(), first) - first, per_pack)) - 1u);
}

// A squad keeps at most 128 elements in a round, so the counts of four rounds share a word and one scan.
fn scan_four_rounds(tile: u32, half: u32) {
    if 4u * half >= rounds { return; }
    var counts = 0u;
    for (var round = 4u * half; round < min(4u * half + 4u, rounds); round++) {
        let bits = kept_in_round(tile, round);
        kept |= bits << (4u * round);
        counts |= countOneBits(bits) << (8u * (round % 4u));
    }
    let prefix = squad_prefix(Value(counts, 0u, 0u));
    kept_before[half] = prefix.before.x;
    kept_by_squad[half] = prefix.total.x;
}

fn count_of(counts: vec2u, round: u32) -> u32 {
    return (counts[round / 4u] >> (8u * (round % 4u))) & 0xffu;
}

fn scan_tile(tile: u32) -> Prefix {
    // All loads are under way before the first is needed.
    for (var round = 0u; round < rounds; round++) { load_round(tile, round); }
    kept = 0u;
    scan_four_rounds(tile, 0u);
    scan_four_rounds(tile, 1u);
    var total = 0u;
    for (var round = 0u; round < rounds; round++) { total += count_of(kept_by_squad, round); }
    return across_squads(Value(total, 0u, 0u));
}

// Gives the place after those of the squad's elements in this round, which begin at `start`.
fn store_round(tile: u32, round: u32, start: u32) -> u32 {
    if round >= rounds { return start; }
    var place = start + count_of(kept_before, round);
    for (var k = 0u; k < per_pack; k++) {
        if (kept & (1u << (4u * round + k))) != 0u {
            out_set(place * words, packs[round][k].x);
            if is_wide { out_set(place * words + 1u, packs[round][k].y); }
            if gives_indices { indices_set(place, first_index + pack_index(tile, round) * per_pack + k); }
            place++;
        }
    }
    return start + count_of(kept_by_squad, round);
}

fn finish(tile: u32, earlier: Value, in_tile: Prefix) {
    var start = earlier.x + in_tile.before.x;
    start = store_round(tile, 0u, start);
    start = store_round(tile, 1u, start);
    start = store_round(tile, 2u, start);
    start = store_round(tile, 3u, start);
    start = store_round(tile, 4u, start);
    start = store_round(tile, 5u, start);
    start = store_round(tile, 6u, start);
    store_round(tile, 7u, start);
}
