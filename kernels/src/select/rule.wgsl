// For each of `words`, which are the tile's `quad`: one to keep it, and else zero.
fn kept_of(words: vec4u, quad: u32) -> vec4u {
    if by_flag { return vec4u(flags_at4(quad) != vec4u()); }
    let keys = vec4(key_of(words.x), key_of(words.y), key_of(words.z), key_of(words.w));
    let is_within = (keys >= vec4(rule.low)) & (keys <= vec4(rule.high));
    return vec4u((is_within != vec4(rule.inverts != 0u)) & (places_of(quad) < vec4(x_len())));
}
