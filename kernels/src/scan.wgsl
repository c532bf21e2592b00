var<private> start: u32;

fn load(round: u32) -> vec4u {
    if round >= rounds || !is_in_tile(round * lanes + lane) { return vec4u(); }
    return data_at4(round * lanes + lane);
}

fn scan(round: u32, words: vec4u) {
    if round >= rounds { return; }
    var sums = words;
    sums.y = plus(sums.x, sums.y);
    sums.z = plus(sums.y, sums.z);
    sums.w = plus(sums.z, sums.w);
    let prefix = lanes_prefix(sums.w, is_float());
    let own = select(vec4(0u, sums.xyz), sums, inclusive);
    let quad = round * lanes + lane;
    if is_in_tile(quad) { data_set4(quad, plus4(vec4(plus(start, prefix.before)), own)); }
    start = plus(start, prefix.total);
}

// All loads are under way before the first is needed.
fn run(group: u32) {
    start = starts_at(0u);
    let quads = array(load(0u), load(1u), load(2u), load(3u));
    scan(0u, quads[0]);
    scan(1u, quads[1]);
    scan(2u, quads[2]);
    scan(3u, quads[3]);
}
