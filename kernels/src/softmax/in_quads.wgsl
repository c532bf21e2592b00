// A lane takes neighbouring elements, in one access. Beyond the row lies minus infinity.

fn load(nth: u32) -> vec4<T> {
    let quad = nth * team_size() + team_lane();
    return select(vec4(neg_infinity), row_at4(quad), quad < row_len() / 4u);
}

fn store(nth: u32, values: vec4<T>) {
    row_set4(nth * team_size() + team_lane(), values);
}
