// A value counts the elements that are kept. The tile is compacted in workgroup memory, so that
// neighbouring lanes store neighbouring elements.

override source_kind = kind;
override per_pack = 4u / words;
override direct = false;
override one_word = false;
const uses_y = false;
const uses_z = false;

var<workgroup> held: array<u32, select(tile_len * words, 1u, direct)>;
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

fn is_kept(round: u32, k: u32) -> bool {
    return (kept & (1u << (4u * round + k))) != 0u;
}

// Gives the place after those of the squad's elements in this round, which begin at `start`.
fn hold_round(round: u32, start: u32) -> u32 {
    if round >= rounds { return start; }
    var place = start + count_of(kept_before, round);
    for (var k = 0u; k < per_pack; k++) {
        if is_kept(round, k) {
            if direct { out_set(place * words, packs[round][k].x); } else { held[place * words] = packs[round][k].x; }
            if is_wide { held[place * words + 1u] = packs[round][k].y; }
            place++;
        }
    }
    return start + count_of(kept_by_squad, round);
}

fn prepare(in_tile: Prefix) {
    if direct { return; }
    let middle = hold_round(3u, hold_round(2u, hold_round(1u, hold_round(0u, in_tile.before.x))));
    hold_round(7u, hold_round(6u, hold_round(5u, hold_round(4u, middle))));
}

fn store_indices(tile: u32, first_place: u32) {
    var start = first_place;
    for (var round = 0u; round < rounds; round++) {
        var place = start + count_of(kept_before, round);
        for (var k = 0u; k < per_pack; k++) {
            if !is_kept(round, k) { continue; }
            indices_set(place, first_index + pack_index(tile, round) * per_pack + k);
            place++;
        }
        start += count_of(kept_by_squad, round);
    }
}

fn store_unit(start: u32, unit: u32, units: u32) {
    let value = held[min(unit, tile_len * words - 1u)];
    if unit < units { out_set(start + unit, value); }
}

fn finish(tile: u32, earlier: Value, in_tile: Prefix) {
    if gives_indices { store_indices(tile, earlier.x + in_tile.before.x); }
    if direct { hold_round(7u, hold_round(6u, hold_round(5u, hold_round(4u, hold_round(3u, hold_round(2u, hold_round(1u, hold_round(0u, earlier.x + in_tile.before.x)))))))); return; }
    workgroupBarrier();
    let units = in_tile.total.x * words;
    for (var step = 0u; step < (units + 4u * lanes - 1u) / (4u * lanes); step++) {
        for (var k = 0u; k < 4u; k++) { store_unit(earlier.x * words, (4u * step + k) * lanes + lane, units); }
    }
}
