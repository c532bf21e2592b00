// Neighbouring lanes take neighbouring elements. Beyond the row lies minus infinity.

fn places(nth: u32) -> vec4u {
    return (4u * nth + vec4(0u, 1u, 2u, 3u)) * team_size() + team_lane();
}

fn load(nth: u32) -> vec4<T> {
    let at = places(nth);
    return select(vec4(neg_infinity), vec4(row_at(at.x), row_at(at.y), row_at(at.z), row_at(at.w)), at < vec4(row_len()));
}

fn store(nth: u32, values: vec4<T>) {
    for (var k = 0u; k < 4u; k++) { row_set(places(nth)[k], values[k]); }
}
