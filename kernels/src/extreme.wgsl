const NOWHERE = 0xffffffffu;
var<private> best: u32;
var<private> best_place: u32 = NOWHERE;

// With every key inverted, the greatest is the least.
fn consider(word: u32, place: u32) {
    let key = key_of(word) ^ inversion;
    let counts = (place < x_len()) & !(is_float() & is_float_nan(word));
    let is_better = counts & ((key > best) | (best_place == NOWHERE));
    best = select(best, key, is_better);
    best_place = select(best_place, place, is_better);
}

fn run(group: u32) {
    for (var round = 0u; round < rounds; round++) {
        let quad = round * lanes + lane;
        if !is_in_tile(quad) { break; }
        let words = x_at4(quad);
        let places = places_of(quad);
        consider(words.x, places.x);
        consider(words.y, places.y);
        consider(words.z, places.z);
        consider(words.w, places.w);
    }
    let top = team_max(best, lanes);
    let first = ~team_max(select(0u, ~best_place, best == top), lanes);
    if lane == 0u { winners_set(0u, vec2(top, first)); }
}
