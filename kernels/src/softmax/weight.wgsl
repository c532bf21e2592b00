const NAN = 0x7fc00000u;

// e to the power of `word` less `top`, which is finite. Minus infinity gives zero.
fn weight(word: u32, top: f32) -> f32 {
    let power = bitcast<f32>(word) - top;
    return select(exp(power), 0.0, word == (SIGN | INFINITY) || power < -104.0);
}
