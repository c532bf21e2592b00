// Sums, minima and maxima. Each merges terms, of which zero is the identity. `fold.rs` has the host's side.

const SUM = 0u;
const MIN = 1u;
const MAX = 2u;
override reduction: u32 = SUM;

// For a minimum or a maximum, the better element has the greater term, and NaN has zero.
fn term_of(bits: vec2u) -> vec2u {
    if reduction == SUM { return bits; }
    let key = key_of(bits);
    let term = select(key, subtract_bits(greatest_key(), key), reduction == MIN);
    return select(term, vec2u(), is_below(greatest_key(), key));
}

fn result_of(term: vec2u) -> vec2u {
    if reduction == SUM { return term; }
    return bits_of(select(term, subtract_bits(greatest_key(), term), reduction == MIN));
}

fn merge(a: vec2u, b: vec2u) -> vec2u {
    if reduction != SUM { return select(a, b, is_below(a, b)); }
    if family != FLOAT { return add_bits(a, b); }
    if is_wide { return add_doubles(a, b); }
    return vec2(bitcast<u32>(bitcast<f32>(a.x) + bitcast<f32>(b.x)), 0u);
}
