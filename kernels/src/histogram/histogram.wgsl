// Arithmetic only estimates a bin. Near an edge the table of keys decides, so no rounding can show.

override lanes: u32 = 256u;
override source_kind = kind;
override per_pack = 4u / words;
// Zero if the bins are too many for workgroup memory.
override local_bins: u32 = 256u;
var<workgroup> local: array<atomic<u32>, max(local_bins, 1u)>;

// How far an element lies beyond the start of the range.
fn distance_of(bits: vec2u) -> f32 {
    if by_value { return single_of(bits, kind) - bitcast<f32>(scale.origin.x); }
    let keys = subtract_bits(key_of(bits), scale.origin);
    return select(f32(keys.x), f32(keys.x) + f32(keys.y) * 0x1p32f, is_wide);
}

fn last_key(bin: u32) -> vec2u {
    if !is_wide { return vec2(last_keys_at(bin), 0u); }
    return vec2(last_keys_at(2u * bin), last_keys_at(2u * bin + 1u));
}

// The bin of an element, or one past the last if it has none. It is one of the 2^halvings around its estimate.
fn look_up(bits: vec2u) -> u32 {
    let key = key_of(bits);
    if is_below(key, scale.low) || is_below(scale.high, key) { return counts_len(); }
    // The search only moves up, so it must not start from an estimate far beyond the bins.
    let near = min(distance_of(bits) * scale.bins_per_unit - scale.bins_before, f32(counts_len()));
    var bin = min(u32(near - 0.5 * f32((1u << scale.halvings) - 1u)), counts_len() - 1u);
    for (var halving = 0u; halving < scale.halvings; halving++) {
        let step = 1u << (scale.halvings - 1u - halving);
        bin += select(0u, step, is_below(last_key(min(bin + step, counts_len()) - 1u), key));
    }
    return bin;
}

// `scale.offset` has a power of two that leaves the estimate in the sum's low bits, in fixed point.
fn count(bits: vec2u) {
    let fixed = bitcast<u32>(fma(distance_of(bits), scale.bins_per_unit, scale.offset)) - scale.zero;
    var bin = fixed >> scale.point;
    if bin >= counts_len() || (fixed & ((1u << scale.point) - 1u)) >= scale.certain {
        bin = look_up(bits);
        if bin >= counts_len() { return; }
    }
    if local_bins == 0u { counts_add(bin, 1u); } else { atomicAdd(&local[bin], 1u); }
}

fn count_pack(pack: Pack) {
    count(pack[0]);
    count(pack[1]);
    if per_pack == 2u { return; }
    count(pack[2]);
    count(pack[3]);
}

@compute @workgroup_size(lanes)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var step = 0u; step < local_bins / lanes; step++) { atomicStore(&local[step * lanes + lane], 0u); }
    workgroupBarrier();
    // Two loads are under way at a time. Four gain little, and take long to compile.
    let steps = source_elements() / (2u * lanes * per_pack);
    for (var step = 0u; step < steps; step++) {
        let at = 2u * step * lanes + lane;
        let packs = array(source_pack(at), source_pack(at + lanes));
        count_pack(packs[0]);
        count_pack(packs[1]);
    }
    let done = steps * 2u * lanes * per_pack;
    for (var step = 0u; step < (source_elements() - done + lanes - 1u) / lanes; step++) {
        let index = done + step * lanes + lane;
        if index < source_elements() { count(source_element(index)); }
    }
    workgroupBarrier();
    // There are never more lanes than bins.
    for (var step = 0u; step < local_bins / lanes; step++) {
        let bin = step * lanes + lane;
        let total = atomicLoad(&local[bin]);
        if total != 0u { counts_add(bin, total); }
    }
}
