// A workgroup counts a band of tiles, so that it stores neighbouring words of the table.

override lanes: u32 = 256u;
override band: u32 = 1u;
override sorted_tile: u32 = tile / band;
// The word to spare puts the tiles' counts of a digit on different banks.
var<workgroup> tallies: array<array<atomic<u32>, DIGITS + 1u>, band>;

fn count(word: u32, place: u32) {
    if place < keys_len() { atomicAdd(&tallies[place / sorted_tile][digit_of(key_of(word))], 1u); }
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    for (var round = 0u; round < rounds; round++) {
        let quad = round * lanes + lane;
        if !is_in_tile(quad) { break; }
        let words = keys_at4(quad);
        let places = places_of(quad);
        count(words.x, places.x);
        count(words.y, places.y);
        count(words.z, places.z);
        count(words.w, places.w);
    }
    workgroupBarrier();
    let tiles = table_len() / DIGITS;
    for (var iteration = 0u; iteration < band * DIGITS / lanes; iteration++) {
        let digit = (iteration * lanes + lane) / band;
        let member = (iteration * lanes + lane) % band;
        let column = group.x * band + member;
        if column < tiles { table_set(digit * tiles + column, atomicLoad(&tallies[member][digit])); }
    }
}
