// A scan in one pass, in which no workgroup waits for another without bound. The shader gives
// `scan_tile`, `finish` and `is_count`.
//
// Each tile publishes its total in `status`. Those are the leaves of a tree, in which a node is the total of
// `warp` nodes below it, and is published by its last tile. What comes before a tile is then a few nodes of each
// level, which its lanes fetch at once. The tree is fixed, so floats add up in the same order whatever the timing.
//
// If a node is late, the workgroup does the work of the tile that owes it, and then starts its own again.
// That is the Decoupled Fallback of Smith, Levien and Owens (SPAA 2025).
//
// In a scan in place, such a helper may read a tile while its owner overwrites it. But an owner writes only
// once it has seen its own total in `status`, where a helper's total never replaces an owner's.

const MOST_ROUNDS = 8u;
override rounds: u32 = 4u;
override tile_len = lanes * rounds * per_pack;

// WGSL cannot order a flag after a value, so each word of a node has 16 bits of the value and flags of its own.
// A value that `is_count` stays below 2^30, and so takes one word.
const BY_OWNER = 1u << 31u;
const BY_HELPER = 1u << 30u;
override node_words = select(select(2u, 4u, uses_y), 1u, is_count);
// The total of all tiles comes first, as three plain words.
const TOTAL_WORDS = 4u;

// The complement of the first tile that owes a node, or zero.
var<workgroup> missing_tiles: atomic<u32>;
var<workgroup> verdict: u32;

// A warp has a stretch of the tile, and goes through it with neighbouring lanes on neighbouring packs.
fn pack_index(tile: u32, round: u32) -> u32 {
    return tile * lanes * rounds + (lane / warp * rounds + round) * warp + lane % warp;
}

fn node_address(level: u32, node: u32) -> u32 {
    return TOTAL_WORDS + (nodes - (nodes >> level) + node) * node_words;
}

fn publish(level: u32, node: u32, total: Value, author: u32) {
    if lane != 0u { return; }
    if is_count {
        status_fetch_max(node_address(level, node), author | total.x);
        return;
    }
    for (var word = 0u; word < node_words; word++) {
        let piece = (total[word / 2u] >> (16u * (word % 2u))) & 0xffffu;
        status_fetch_max(node_address(level, node) + word, author | (total.z << 16u) | piece);
    }
}

// Waits for a node by `author` or its owner, but not for long.
fn fetch(level: u32, node: u32, author: u32) -> Value {
    let at = node_address(level, node);
    for (var poll = 0u; poll < most_polls; poll++) {
        if is_count {
            let word = status_load(at);
            if word >= author { return Value(word % BY_HELPER, 0u, 0u); }
            continue;
        }
        var pieces = vec4(status_load(at), status_load(at + 1u), BY_OWNER, BY_OWNER);
        if uses_y { pieces = vec4(pieces.xy, status_load(at + 2u), status_load(at + 3u)); }
        if all(pieces >= vec4(author)) {
            return used_parts(Value((pieces.xz & vec2(0xffffu)) | (pieces.yw << vec2(16u)), (pieces.x >> 16u) & 1u));
        }
    }
    atomicMax(&missing_tiles, ~(((node + 1u) << (level * firstTrailingBit(warp))) - 1u));
    return Value();
}

// Publishes the nodes that `tile` owes, and gives the total of the tiles before it. It stops at a `verdict`.
fn look_back(tile: u32, own_total: Value, author: u32) -> Value {
    let digit_bits = firstTrailingBit(warp);
    let last_step = min(countTrailingZeros(~tile) / max(digit_bits, 1u), levels - 1u);
    // Each warp watches one level, the highest first.
    let is_watching = lane / warp < levels;
    let level = select(0u, levels - 1u - lane / warp, is_watching);
    let own_node = tile >> (level * digit_bits);
    let node = own_node - own_node % warp + lane % warp;
    var total = own_total;
    // A node is published as soon as its children are there, so that no chain of waits can form.
    for (var step = 0u; step <= last_step; step++) {
        publish(step, tile >> (step * digit_bits), total, author);
        let is_summed = is_watching & select(level == step, node < own_node, step == last_step);
        let is_own = is_watching & (level == 0u) & (node == tile);
        var value = Value();
        if is_summed | is_own { value = fetch(level, node, select(BY_HELPER, author, is_own)); }
        total = lanes_prefix(select(Value(), value, is_summed)).total;
        if lane == 0u { verdict = atomicExchange(&missing_tiles, 0u); }
        if workgroupUniformLoad(&verdict) != 0u { break; }
    }
    return total;
}

fn run(own: u32) {
    var tile = own;
    var in_tile: Prefix;
    var earlier: Value;
    if lane == 0u { atomicStore(&missing_tiles, 0u); }
    loop {
        in_tile = scan_tile(tile);
        if levels == 0u { break; }
        earlier = look_back(tile, in_tile.total, select(BY_HELPER, BY_OWNER, tile == own));
        let missing = workgroupUniformLoad(&verdict);
        if missing == 0u && tile == own { break; }
        tile = select(~missing, own, missing == 0u);
    }
    if own == tiles - 1u && lane == 0u {
        let total = combine(earlier, in_tile.total);
        for (var word = 0u; word < 3u; word++) { status_swap(word, total[word]); }
    }
    if stores != 0u { finish(own, earlier, in_tile); }
}
