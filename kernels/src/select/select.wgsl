const MOST_PER_LANE = 16;
override per_lane: u32 = tile / lanes;
var<workgroup> held: array<u32, tile>;

// The tile is compacted in workgroup memory, so that neighbouring lanes store neighbouring elements.
fn run(group: u32) {
    for (var k = lane; k < tile; k += lanes) {
        if k < x_len() { held[k] = x_at(k); }
    }
    workgroupBarrier();
    var own: array<u32, MOST_PER_LANE>;
    var kept = 0u;
    for (var i = 0u; i < per_lane; i++) {
        let k = lane * per_lane + i;
        own[i] = held[k];
        if k < x_len() { kept |= u32(keeps(own[i], k)) << i; }
    }
    let prefix = lanes_prefix(countOneBits(kept), false);
    workgroupBarrier();
    var place = prefix.before;
    for (var i = 0u; i < per_lane; i++) {
        if ((kept >> i) & 1u) != 0u {
            held[place] = own[i];
            place++;
        }
    }
    workgroupBarrier();
    for (var k = lane; k < prefix.total; k += lanes) { out_set(starts_at(0u) + k, held[k]); }
}
