override tile: u32 = 256u;
override per_lane: u32 = tile / lanes;
var<workgroup> held: array<u32, tile>;

// Neighbouring lanes load and store neighbouring elements, and in between each scans a stretch.
fn run(group: u32) {
    for (var k = lane; k < tile; k += lanes) {
        if k < data_len() { held[k] = data_at(k); }
    }
    workgroupBarrier();
    let first = lane * per_lane;
    var own = 0u;
    for (var i = 0u; i < per_lane; i++) { own = plus(own, held[first + i]); }
    var running = plus(starts_at(0u), lanes_prefix(own, is_float()).before);
    for (var i = 0u; i < per_lane; i++) {
        let next = plus(running, held[first + i]);
        held[first + i] = select(running, next, inclusive);
        running = next;
    }
    workgroupBarrier();
    for (var k = lane; k < tile; k += lanes) {
        if k < data_len() { data_set(k, held[k]); }
    }
}
