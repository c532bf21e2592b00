override tile: u32 = 256u;
const NOWHERE = 0xffffffffu;

// With every key inverted, the greatest is the least.
fn run(group: u32) {
    var best = 0u;
    var place = NOWHERE;
    for (var k = lane; k < tile; k += lanes) {
        if k < x_len() {
            let word = x_at(k);
            let key = key_of(word) ^ inversion;
            let is_better = (key > best || place == NOWHERE) && !(is_float() && is_float_nan(word));
            best = select(best, key, is_better);
            place = select(place, k, is_better);
        }
    }
    let top = team_max(best, lanes);
    let first = ~team_max(select(0u, ~place, best == top), lanes);
    if lane == 0u { winners_set(0u, vec2(top, first)); }
}
