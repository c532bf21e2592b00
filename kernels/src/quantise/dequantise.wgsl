fn run(group: u32) {
    for (var iteration = 0u; iteration < quad_iterations(codes_len()); iteration++) {
        let quad = iteration * lanes + lane;
        if 4u * quad >= codes_len() { break; }
        let blocks = blocks_of(quad, codes_len());
        let by = vec4(scales_at(blocks.x), scales_at(blocks.y), scales_at(blocks.z), scales_at(blocks.w));
        out_set4(quad, vec4f(codes_at4(quad)) * by);
    }
}
