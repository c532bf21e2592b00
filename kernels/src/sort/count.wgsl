// A workgroup counts the digits of a band of keys, and writes a column of the table.

override lanes: u32 = 256u;
override source_kind = kind;
override per_pack = 4u / words;
var<workgroup> tallies: array<atomic<u32>, DIGITS>;

fn count(pack: Pack, index: u32) {
    for (var k = 0u; k < per_pack; k++) {
        if index * per_pack + k < source_elements() { atomicAdd(&tallies[digit_of(pack[k], shift, mask)], 1u); }
    }
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    // Four loads are under way at a time.
    for (var step = 0u; step < (band_packs + 4u * lanes - 1u) / (4u * lanes); step++) {
        let own = (4u * step + vec4(0u, 1u, 2u, 3u)) * lanes + lane;
        let at = select(vec4(source_elements()), group.x * band_packs + own, own < vec4(band_packs));
        let packs = array(source_pack(at.x), source_pack(at.y), source_pack(at.z), source_pack(at.w));
        count(packs[0], at.x);
        count(packs[1], at.y);
        count(packs[2], at.z);
        count(packs[3], at.w);
    }
    workgroupBarrier();
    for (var step = 0u; step < DIGITS / lanes; step++) {
        let digit = step * lanes + lane;
        table_set(digit * (table_len() / DIGITS) + group.x, atomicLoad(&tallies[digit]));
    }
}
