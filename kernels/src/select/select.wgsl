// A value counts the elements that are kept. The tile is compacted in workgroup memory, so that
// neighbouring lanes store neighbouring elements.

override source_kind = kind;
override per_pack = 4u / words;
const uses_y = false;
const uses_z = false;

var<workgroup> held: array<u32, tile_len * words>;
var<private> packs: array<Pack, MOST_ROUNDS>;
var<private> pack_flags: array<vec4u, MOST_ROUNDS>;
// For each round, a bit for each element that this lane keeps.
var<private> kept: array<u32, MOST_ROUNDS>;

fn combine(a: Value, b: Value) -> Value {
    return a + b;
}

fn load_round(tile: u32, round: u32) {
    let index = pack_index(tile, round);
    packs[round] = source_pack(index);
    if !by_flag { return; }
    if is_wide { pack_flags[round] = half_of(flags_at4(index / 2u), index); } else { pack_flags[round] = flags_at4(index); }
}

fn total_of_round(tile: u32, round: u32) -> Value {
    var bits = 0u;
    for (var k = 0u; k < per_pack; k++) {
        bits |= select(0u, 1u << k, select(passes(packs[round][k]), pack_flags[round][k] != 0u, by_flag));
    }
    let first = pack_index(tile, round) * per_pack;
    let inside = min(max(source_elements(), first) - first, per_pack);
    kept[round] = bits & ((1u << inside) - 1u);
    return Value(countOneBits(kept[round]), 0u, 0u);
}

fn compact_round(tile: u32, round: u32, start: u32, before_squad: u32) {
    if round >= rounds { return; }
    var place = before_squad + in_squad[round].x;
    for (var k = 0u; k < per_pack; k++) {
        if (kept[round] & (1u << k)) == 0u { continue; }
        held[place * words] = packs[round][k].x;
        if is_wide { held[place * words + 1u] = packs[round][k].y; }
        if gives_indices { indices_set(start + place, first_index + pack_index(tile, round) * per_pack + k); }
        place++;
    }
}

fn finish(tile: u32, earlier: Value, in_tile: Prefix) {
    compact_round(tile, 0u, earlier.x, in_tile.before.x);
    compact_round(tile, 1u, earlier.x, in_tile.before.x);
    compact_round(tile, 2u, earlier.x, in_tile.before.x);
    compact_round(tile, 3u, earlier.x, in_tile.before.x);
    compact_round(tile, 4u, earlier.x, in_tile.before.x);
    compact_round(tile, 5u, earlier.x, in_tile.before.x);
    compact_round(tile, 6u, earlier.x, in_tile.before.x);
    compact_round(tile, 7u, earlier.x, in_tile.before.x);
    workgroupBarrier();
    let units = in_tile.total.x * words;
    for (var step = 0u; step < (units + lanes - 1u) / lanes; step++) {
        let unit = step * lanes + lane;
        if unit < units { out_set(earlier.x * words + unit, held[unit]); }
    }
}
