// Arithmetic only estimates a bin. Near an edge the table of keys decides, so no rounding can show.

override lanes: u32 = 256u;
override source_kind = kind;
override per_pack = 4u / words;
// Zero if the bins are too many for workgroup memory.
override local_bins: u32 = 256u;
// The last takes what is not counted, which saves a branch.
var<workgroup> local: array<atomic<u32>, local_bins + 1u>;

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

fn is_in_range(bits: vec2u) -> bool {
    return !is_below(key_of(bits), scale.low) & !is_below(scale.high, key_of(bits));
}

// The bin of an element that is in range. It is one of the 2^halvings around its estimate.
fn look_up(bits: vec2u) -> u32 {
    let key = key_of(bits);
    // The search only moves up, so it must not start from an estimate far beyond the bins.
    let near = min(distance_of(bits) * scale.bins_per_unit - scale.bins_before, f32(counts_len()));
    var bin = min(u32(near - 0.5 * f32((1u << scale.halvings) - 1u)), counts_len() - 1u);
    for (var halving = 0u; halving < scale.halvings; halving++) {
        let step = 1u << (scale.halvings - 1u - halving);
        bin += select(0u, step, is_below(last_key(min(bin + step, counts_len()) - 1u), key));
    }
    return bin;
}

fn count(bin: u32, counts: bool) {
    if local_bins != 0u {
        atomicAdd(&local[select(local_bins, bin, counts)], 1u);
    } else if counts {
        counts_add(bin, 1u);
    }
}

// Counts an element if its estimate is certain, and else gives one.
// `scale.offset` has a power of two that leaves the estimate in the sum's low bits, in fixed point.
fn try_to_count(bits: vec2u) -> u32 {
    let fixed = bitcast<u32>(fma(distance_of(bits), scale.bins_per_unit, scale.offset)) - scale.zero;
    let bin = fixed >> scale.point;
    let is_certain = (bin < counts_len()) & ((fixed & ((1u << scale.point) - 1u)) < scale.certain);
    count(bin, is_certain);
    return u32(!is_certain);
}

// Counts four packs from `first` on, whose loads are under way together. Gives a bit for each element that must be looked up.
fn count_packs(first: u32) -> u32 {
    let packs = array(source_pack(first), source_pack(first + lanes), source_pack(first + 2u * lanes), source_pack(first + 3u * lanes));
    var unsure = 0u;
    for (var k = 0u; k < per_pack; k++) {
        unsure |= (try_to_count(packs[0][k]) | (try_to_count(packs[1][k]) << 4u)) << k;
        unsure |= (try_to_count(packs[2][k]) | (try_to_count(packs[3][k]) << 4u)) << (8u + k);
    }
    if unsure == 0u { return 0u; }
    var in_range = 0u;
    for (var k = 0u; k < per_pack; k++) {
        in_range |= (u32(is_in_range(packs[0][k])) | (u32(is_in_range(packs[1][k])) << 4u)) << k;
        in_range |= (u32(is_in_range(packs[2][k])) | (u32(is_in_range(packs[3][k])) << 4u)) << (8u + k);
    }
    return unsure & in_range;
}

@compute @workgroup_size(lanes)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var step = 0u; step < local_bins / lanes; step++) { atomicStore(&local[step * lanes + lane], 0u); }
    workgroupBarrier();
    let per_step = 4u * lanes * per_pack;
    for (var step = 0u; step < (source_elements() + per_step - 1u) / per_step; step++) {
        let first = 4u * step * lanes + lane;
        // All elements of a short last step are looked up.
        var unsure = 0x1111u * ((1u << per_pack) - 1u);
        if step < source_elements() / per_step { unsure = count_packs(first); }
        let lookups = countOneBits(unsure);
        for (var done = 0u; done < lookups; done++) {
            let bit = firstTrailingBit(unsure);
            unsure &= unsure - 1u;
            let index = (first + bit / 4u * lanes) * per_pack + bit % 4u;
            if index >= source_elements() { continue; }
            let bits = source_element(index);
            if is_in_range(bits) { count(look_up(bits), true); }
        }
    }
    workgroupBarrier();
    // There are never more lanes than bins.
    for (var step = 0u; step < local_bins / lanes; step++) {
        let bin = step * lanes + lane;
        let total = atomicLoad(&local[bin]);
        if total != 0u { counts_add(bin, total); }
    }
}
