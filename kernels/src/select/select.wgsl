// A value counts the elements that are kept. They are packed in workgroup memory, so that neighbouring lanes store
// neighbouring elements. That holds only a part of a tile at a time, so that more workgroups run at once.

override source_kind = kind;
override per_pack = 4u / words;
const uses_y = false;
const uses_z = false;
const is_count = true;

override part_words: u32 = 2048u;
override part_len = part_words / words;
var<workgroup> part: array<u32, part_words>;
var<workgroup> parts: u32;

var<private> packs: array<Pack, MOST_ROUNDS>;
var<private> pack_flags: array<vec4u, MOST_ROUNDS>;
// Four bits for each round, which say which elements this lane keeps.
var<private> kept: u32;
// A byte for each round, with how many the lanes before this one in its warp keep, and how many all do.
var<private> kept_before: vec2u;
var<private> kept_by_warp: vec2u;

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

// A warp keeps at most 128 elements in a round, so the counts of four rounds share a word and one scan.
fn scan_four_rounds(tile: u32, half: u32) {
    if 4u * half >= rounds { return; }
    var counts = 0u;
    for (var round = 4u * half; round < min(4u * half + 4u, rounds); round++) {
        let bits = kept_in_round(tile, round);
        kept |= bits << (4u * round);
        counts |= countOneBits(bits) << (8u * (round % 4u));
    }
    let prefix = warp_prefix(Value(counts, 0u, 0u));
    kept_before[half] = prefix.before.x;
    kept_by_warp[half] = prefix.total.x;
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
    for (var round = 0u; round < rounds; round++) { total += count_of(kept_by_warp, round); }
    return across_warps(Value(total, 0u, 0u));
}

fn keeps(round: u32, k: u32) -> bool {
    return (kept & (1u << (4u * round + k))) != 0u;
}

// The warp's elements of this round begin at `start` in the part, which wraps round if they begin before it.
// Gives the place after them.
fn pack_round(round: u32, start: u32) -> u32 {
    if round >= rounds { return start; }
    var place = start + count_of(kept_before, round);
    for (var k = 0u; k < per_pack; k++) {
        if keeps(round, k) & (place < part_len) {
            part[place * words] = packs[round][k].x;
            if is_wide { part[place * words + 1u] = packs[round][k].y; }
        }
        place += u32(keeps(round, k));
    }
    return start + count_of(kept_by_warp, round);
}

fn pack_part(first: u32) {
    var start = pack_round(0u, first);
    start = pack_round(1u, start);
    start = pack_round(2u, start);
    start = pack_round(3u, start);
    start = pack_round(4u, start);
    start = pack_round(5u, start);
    start = pack_round(6u, start);
    pack_round(7u, start);
}

fn store_indices(tile: u32, first: u32) {
    var start = first;
    for (var round = 0u; round < rounds; round++) {
        var place = start + count_of(kept_before, round);
        for (var k = 0u; k < per_pack; k++) {
            if keeps(round, k) { indices_set(place, first_index + pack_index(tile, round) * per_pack + k); }
            place += u32(keeps(round, k));
        }
        start += count_of(kept_by_warp, round);
    }
}

fn finish(tile: u32, earlier: Value, in_tile: Prefix) {
    if gives_indices { store_indices(tile, earlier.x + in_tile.before.x); }
    if lane == 0u { parts = (in_tile.total.x + part_len - 1u) / part_len; }
    let all_parts = workgroupUniformLoad(&parts);
    for (var number = 0u; number < all_parts; number++) {
        let done = number * part_len;
        let first = in_tile.before.x - done;
        let most = warp * rounds * per_pack;
        // Only a warp that may have elements in this part goes through them.
        if first + most < part_len + most { pack_part(first); }
        workgroupBarrier();
        let units = min(in_tile.total.x - done, part_len) * words;
        for (var step = 0u; step < (units + lanes - 1u) / lanes; step++) {
            let at = step * lanes + lane;
            if at < units { out_set((earlier.x + done) * words + at, part[at]); }
        }
        workgroupBarrier();
    }
}
