// The tile is compacted in workgroup memory, so that neighbouring lanes store neighbouring elements.

var<workgroup> held: array<u32, tile>;
var<private> count: u32;

fn load(round: u32) -> vec4u {
    if round >= rounds || !is_in_tile(round * lanes + lane) { return vec4u(); }
    return x_at4(round * lanes + lane);
}

fn compact(round: u32, words: vec4u, group: u32) {
    if round >= rounds { return; }
    let quad = round * lanes + lane;
    var kept = vec4u();
    if is_in_tile(quad) { kept = kept_of(words, quad); }
    let prefix = lanes_prefix(kept.x + kept.y + kept.z + kept.w, false);
    let values = select(words, first + group * tile + places_of(quad), gives_indices);
    let place = count + prefix.before;
    if kept.x != 0u { held[place] = values.x; }
    if kept.y != 0u { held[place + kept.x] = values.y; }
    if kept.z != 0u { held[place + kept.x + kept.y] = values.z; }
    if kept.w != 0u { held[place + kept.x + kept.y + kept.z] = values.w; }
    count += prefix.total;
}

fn run(group: u32) {
    let start = starts_at(0u);
    let quads = array(load(0u), load(1u), load(2u), load(3u));
    compact(0u, quads[0], group);
    compact(1u, quads[1], group);
    compact(2u, quads[2], group);
    compact(3u, quads[3], group);
    workgroupBarrier();
    let stored = min(count, out_len() - min(start, out_len()));
    for (var iteration = 0u; iteration < (stored + lanes - 1u) / lanes; iteration++) {
        let k = iteration * lanes + lane;
        if k < stored { out_set(start + k, held[k]); }
    }
}
