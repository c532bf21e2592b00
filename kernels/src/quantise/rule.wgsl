const STEPS = 127.0;
// A scale any smaller could be flushed to zero, and 127 times one any larger would overflow.
const LEAST_SCALE = 0x1p-125f;
const GREATEST_SCALE = 0x1.020406p121f;

// The bits of the scale that `word` alone would need. They order as the scales do.
fn scale_for(word: u32) -> u32 {
    let magnitude = word & ~SIGN;
    let wanted = bitcast<f32>(select(0u, magnitude, magnitude < INFINITY)) * (1.0 / STEPS);
    return bitcast<u32>(select(min(wanted, GREATEST_SCALE), 0.0, wanted < LEAST_SCALE));
}

fn code_of(word: u32, scale: f32) -> i32 {
    if (word & ~SIGN) == INFINITY { return i32(select(STEPS, -STEPS, word >= SIGN)); }
    if scale == 0.0 || is_float_nan(word) { return 0; }
    return i32(clamp(round(bitcast<f32>(word) / scale), -STEPS, STEPS));
}
