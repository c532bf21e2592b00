override lanes: u32 = 256u;
// Zero if the bins are too many for workgroup memory.
override local_bins: u32 = 256u;
var<workgroup> local: array<atomic<u32>, max(local_bins, 1u)>;

// An element lies in one of the 2^halvings bins around its estimate.
override halvings: u32 = 1u;

fn estimate(word: u32, key: u32) -> f32 {
    var distance = f32(key - scale.origin);
    if by_value { distance = bitcast<f32>(word) - bitcast<f32>(scale.origin); }
    return distance * scale.bins_per_unit - scale.bins_before;
}

fn look_up(near: f32, key: u32) -> u32 {
    var bin = min(u32(near - 0.5 * f32((1u << halvings) - 1u)), last_keys_len() - 1u);
    for (var halving = 0u; halving < halvings; halving++) {
        let step = 1u << (halvings - 1u - halving);
        bin += select(0u, step, key > last_keys_at(min(bin + step, last_keys_len()) - 1u));
    }
    return bin;
}

fn count(bin: u32, is_counted: bool) {
    if is_counted {
        if local_bins == 0u { counts_add(bin, 1u); } else { atomicAdd(&local[bin], 1u); }
    }
}

// Arithmetic only estimates a bin. Near an edge the table decides, so no rounding can show.
fn count_quad(quad: u32) {
    let words = x_at4(quad);
    let keys = vec4(key_of(words.x), key_of(words.y), key_of(words.z), key_of(words.w));
    let are_counted = (places_of(quad) < vec4(x_len())) & (keys >= vec4(scale.low)) & (keys <= vec4(scale.high));
    let near = vec4(estimate(words.x, keys.x), estimate(words.y, keys.y), estimate(words.z, keys.z), estimate(words.w, keys.w));
    var bins = vec4u(near);
    if any(are_counted & (abs(near - vec4f(bins) - 0.5) >= vec4(scale.trust))) {
        bins = vec4(look_up(near.x, keys.x), look_up(near.y, keys.y), look_up(near.z, keys.z), look_up(near.w, keys.w));
    }
    count(bins.x, are_counted.x);
    count(bins.y, are_counted.y);
    count(bins.z, are_counted.z);
    count(bins.w, are_counted.w);
}

@compute @workgroup_size(lanes)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var round = 0u; round < rounds; round++) {
        let quad = round * lanes + lane;
        if 4u * quad < x_len() { count_quad(quad); }
        // The last of these completes the counts, and the others keep the lanes in step.
        workgroupBarrier();
    }
    // There are never more lanes than bins.
    for (var iteration = 0u; iteration < local_bins / lanes; iteration++) {
        let bin = iteration * lanes + lane;
        let total = atomicLoad(&local[bin]);
        if total != 0u { counts_add(bin, total); }
    }
}
