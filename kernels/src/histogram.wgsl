override lanes: u32 = 256u;
// Zero if the bins are too many for workgroup memory.
override local_bins: u32 = 256u;
var<workgroup> local: array<atomic<u32>, max(local_bins, 1u)>;

// Arithmetic only estimates the bin. Near an edge the table decides, so no rounding can show.
fn bin_of(word: u32, key: u32) -> u32 {
    var distance = f32(key - scale.origin);
    if by_value { distance = bitcast<f32>(word) - bitcast<f32>(scale.origin); }
    let place = distance * scale.bins_per_unit - scale.bins_before;
    let guess = min(u32(place), last_keys_len() - 1u);
    if abs(place - f32(guess) - 0.5) < scale.trust { return guess; }
    if key <= last_keys_at(guess) && (guess == 0u || key > last_keys_at(guess - 1u)) { return guess; }
    var low = 0u;
    var high = last_keys_len() - 1u;
    for (var halving = 0u; halving < 32u - countLeadingZeros(last_keys_len()); halving++) {
        if low == high { break; }
        let middle = (low + high) / 2u;
        if key <= last_keys_at(middle) { high = middle; } else { low = middle + 1u; }
    }
    return low;
}

fn count(word: u32, place: u32) {
    let key = key_of(word);
    if (place < x_len()) & (key >= scale.low) & (key <= scale.high) {
        let bin = bin_of(word, key);
        if local_bins == 0u { counts_add(bin, 1u); } else { atomicAdd(&local[bin], 1u); }
    }
}

@compute @workgroup_size(lanes)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var round = 0u; round < rounds; round++) {
        let quad = round * lanes + lane;
        if 4u * quad >= x_len() { break; }
        let words = x_at4(quad);
        let places = places_of(quad);
        count(words.x, places.x);
        count(words.y, places.y);
        count(words.z, places.z);
        count(words.w, places.w);
    }
    workgroupBarrier();
    // There are never more lanes than bins.
    for (var turn = 0u; turn < local_bins / lanes; turn++) {
        let bin = turn * lanes + lane;
        let total = atomicLoad(&local[bin]);
        if total != 0u { counts_add(bin, total); }
    }
}
