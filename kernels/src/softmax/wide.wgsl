fn weigh() {
    if is_float_nan(x) { has_nan = 1u; } else { total = weight(x, top); }
}

fn normalise() {
    x = bitcast<u32>(weight(x, top) * factor);
}
