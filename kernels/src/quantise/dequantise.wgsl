fn run(group: u32) {
    for (var turn = 0u; turn < quad_turns(codes_len()); turn++) {
        let quad = turn * lanes + lane;
        if 4u * quad >= codes_len() { break; }
        let blocks = blocks_of(quad, codes_len());
        let by = vec4(scales_at(blocks.x), scales_at(blocks.y), scales_at(blocks.z), scales_at(blocks.w));
        out_set4(quad, vec4f(codes_at4(quad)) * by);
    }
}
