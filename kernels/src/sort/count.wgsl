// A workgroup counts the digits of a few bands of keys, and writes them to the table: digit after digit if
// that `is_scanned`, and else band after band.

override lanes: u32 = 256u;
override bands_each: u32 = 1u;
override source_kind = kind;
override per_pack = 4u / words;
override band_lanes = lanes / bands_each;
var<workgroup> tallies: array<array<atomic<u32>, DIGITS>, bands_each>;

fn count(own_band: u32, pack: Pack, counts: bool) {
    if !counts { return; }
    for (var k = 0u; k < per_pack; k++) { atomicAdd(&tallies[own_band][digit_of(pack[k], shift, mask)], 1u); }
}

fn count_band(own_band: u32, first_pack: u32, member: u32) {
    let end = min(first_pack + band_packs, (source_elements() + per_pack - 1u) / per_pack);
    // Four loads are under way at a time.
    for (var step = 0u; step < (band_packs + 4u * band_lanes - 1u) / (4u * band_lanes); step++) {
        let at = min(first_pack + (4u * step + vec4(0u, 1u, 2u, 3u)) * band_lanes + member, vec4(end));
        let packs = array(source_pack(at.x), source_pack(at.y), source_pack(at.z), source_pack(at.w));
        count(own_band, packs[0], at.x < end);
        count(own_band, packs[1], at.y < end);
        count(own_band, packs[2], at.z < end);
        count(own_band, packs[3], at.w < end);
    }
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let bands = table_len() / DIGITS;
    let first_band = group.x * bands_each;
    for (var step = 0u; step < DIGITS / band_lanes; step++) {
        atomicStore(&tallies[lane / band_lanes][step * band_lanes + lane % band_lanes], 0u);
    }
    workgroupBarrier();
    count_band(lane / band_lanes, (first_band + lane / band_lanes) * band_packs, lane % band_lanes);
    workgroupBarrier();
    let band = first_band + lane % bands_each;
    if band >= bands { return; }
    // The zeros that fill up the last pack have been counted too.
    let surplus = select(0u, (per_pack - source_elements() % per_pack) % per_pack, band == bands - 1u);
    for (var step = 0u; step < DIGITS / band_lanes; step++) {
        let digit = step * band_lanes + lane / bands_each;
        let total = atomicLoad(&tallies[lane % bands_each][digit]) - select(0u, surplus, digit == digit_of(vec2u(), shift, mask));
        table_set(select(band * DIGITS + digit, digit * bands + band, is_scanned), total);
    }
}
