// An element of `source_kind` as one of `kind`.
fn widen(bits: vec2u) -> vec2u {
    if source_kind == kind || family == UNSIGNED { return bits; }
    if family == SIGNED {
        let unused = 32u - bits_in(source_kind);
        let value = i32(bits.x << unused) >> unused;
        return vec2u(vec2(value, value >> 31u)) & all_bits();
    }
    let single = single_of(bits, source_kind);
    return select(vec2(bitcast<u32>(single), 0u), double_of(single), is_wide);
}
