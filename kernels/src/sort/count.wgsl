// A workgroup counts the digits of a few bands of keys, and writes them to the table: digit after digit if
// that `is_scanned`, and else band after band.

override lanes: u32 = 256u;
override bands_each: u32 = 1u;
override source_kind = kind;
override per_pack = 4u / words;
var<workgroup> tallies: array<array<atomic<u32>, DIGITS>, bands_each>;

fn count(own_band: u32, pack: Pack, index: u32) {
    for (var k = 0u; k < per_pack; k++) {
        if index * per_pack + k < source_elements() { atomicAdd(&tallies[own_band][digit_of(pack[k], shift, mask)], 1u); }
    }
}

fn count_band(own_band: u32, first_pack: u32, lane: u32) {
    // Four loads are under way at a time.
    for (var step = 0u; step < (band_packs + 4u * lanes - 1u) / (4u * lanes); step++) {
        let own = (4u * step + vec4(0u, 1u, 2u, 3u)) * lanes + lane;
        let at = select(vec4(source_elements()), first_pack + own, own < vec4(band_packs));
        let packs = array(source_pack(at.x), source_pack(at.y), source_pack(at.z), source_pack(at.w));
        count(own_band, packs[0], at.x);
        count(own_band, packs[1], at.y);
        count(own_band, packs[2], at.z);
        count(own_band, packs[3], at.w);
    }
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let bands = table_len() / DIGITS;
    let first_band = group.x * bands_each;
    let own_bands = min(bands_each, bands - first_band);
    for (var step = 0u; step < bands_each * DIGITS / lanes; step++) {
        atomicStore(&tallies[step % bands_each][step / bands_each * lanes + lane], 0u);
    }
    workgroupBarrier();
    for (var own = 0u; own < own_bands; own++) { count_band(own, (first_band + own) * band_packs, lane); }
    workgroupBarrier();
    for (var step = 0u; step < bands_each * DIGITS / lanes; step++) {
        let own = (step * lanes + lane) % bands_each;
        let digit = (step * lanes + lane) / bands_each;
        let at = select((first_band + own) * DIGITS + digit, digit * bands + first_band + own, is_scanned);
        if own < own_bands { table_set(at, atomicLoad(&tallies[own][digit])); }
    }
}
