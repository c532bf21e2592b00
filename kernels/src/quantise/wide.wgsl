fn measure() {
    largest = bitcast<f32>(scale_for(data));
}

fn encode() {
    codes = code_of(data, block_scale_at(0u));
}

fn decode() {
    out = f32(codes) * block_scale_at(0u);
}
