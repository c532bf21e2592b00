const DIGITS = 256u;

// Every NaN has the same digits, so that they keep their order whatever sign a device gave them.
fn digit_of(bits: vec2u, shift: u32, mask: u32) -> u32 {
    let key = select(key_of(bits), all_bits(), family == FLOAT && is_below(greatest_key(), key_of(bits)));
    if !is_wide { return (key.x >> shift) & mask; }
    // A digit may lie in both words.
    let across = (key.x >> shift) | ((key.y << 1u) << (31u - shift % 32u));
    return select(across, key.y >> (shift % 32u), shift >= 32u) & mask;
}
