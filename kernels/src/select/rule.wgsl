// `rule` keeps the keys up to `width` beyond `low`, or all others.
fn passes(bits: vec2u) -> bool {
    return is_below(rule.width, subtract_bits(key_of(bits), rule.low)) == (rule.inverts != 0u);
}
