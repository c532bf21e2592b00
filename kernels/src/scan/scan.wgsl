// A value is a term, and a one if a segment starts within what it covers.

override source_kind: u32 = 32u << 8u;
override per_pack = 4u / words;
override uses_y = is_wide;
override uses_z = segmented;
const is_count = false;

var<private> packs: array<Pack, MOST_ROUNDS>;
var<private> pack_heads: array<vec4u, MOST_ROUNDS>;
// For each round, the total of what comes before this lane's pack in its warp.
var<private> in_warp: array<Value, MOST_ROUNDS>;
var<private> warp_total: Value;

fn combine(a: Value, b: Value) -> Value {
    if !segmented { return Value(merge(a.xy, b.xy), 0u); }
    return select(Value(merge(a.xy, b.xy), a.z), b, b.z != 0u);
}

fn load_round(tile: u32, round: u32) {
    let index = pack_index(tile, round);
    if in_place { packs[round] = unpack(data_at4(index), words); } else { packs[round] = source_pack(index); }
    if !segmented { return; }
    if is_wide { pack_heads[round] = half_of(heads_at4(index / 2u), index); } else { pack_heads[round] = heads_at4(index); }
}

// What lies past the end must not reach the total, which a later block starts from.
fn value_at(tile: u32, round: u32, k: u32) -> Value {
    let counts = reduction == SUM || pack_index(tile, round) * per_pack + k < data_len() / words;
    let term = select(vec2u(), term_of(widen(packs[round][k])), counts);
    return Value(term, u32(segmented && pack_heads[round][k] != 0u));
}

fn total_of_round(tile: u32, round: u32) -> Value {
    var total = value_at(tile, round, 0u);
    for (var k = 1u; k < per_pack; k++) { total = combine(total, value_at(tile, round, k)); }
    return total;
}

fn scan_round(tile: u32, round: u32) {
    if round >= rounds { return; }
    let prefix = warp_prefix(total_of_round(tile, round));
    in_warp[round] = combine(warp_total, prefix.before);
    warp_total = combine(warp_total, prefix.total);
}

fn scan_tile(tile: u32) -> Prefix {
    // All loads are under way before the first is needed.
    for (var round = 0u; round < rounds; round++) { load_round(tile, round); }
    warp_total = Value();
    scan_round(tile, 0u);
    scan_round(tile, 1u);
    scan_round(tile, 2u);
    scan_round(tile, 3u);
    scan_round(tile, 4u);
    scan_round(tile, 5u);
    scan_round(tile, 6u);
    scan_round(tile, 7u);
    return across_warps(warp_total);
}

// The small sums come first, so that each result is rounded only once at its full size.
fn store_round(tile: u32, round: u32, before_warp: Value) {
    if round >= rounds { return; }
    var total = in_warp[round];
    var results: Pack;
    for (var k = 0u; k < per_pack; k++) {
        let value = value_at(tile, round, k);
        let exclusive = select(combine(before_warp, total).xy, vec2u(), value.z != 0u);
        total = combine(total, value);
        results[k] = result_of(select(exclusive, combine(before_warp, total).xy, inclusive));
    }
    let narrow = vec4(results[0].x, results[1].x, results[2].x, results[3].x);
    data_set4(pack_index(tile, round), select(narrow, vec4(results[0], results[1]), is_wide));
}

fn finish(tile: u32, earlier: Value, in_tile: Prefix) {
    let before_warp = combine(Value(term_of(start), 0u), combine(earlier, in_tile.before));
    store_round(tile, 0u, before_warp);
    store_round(tile, 1u, before_warp);
    store_round(tile, 2u, before_warp);
    store_round(tile, 3u, before_warp);
    store_round(tile, 4u, before_warp);
    store_round(tile, 5u, before_warp);
    store_round(tile, 6u, before_warp);
    store_round(tile, 7u, before_warp);
}
