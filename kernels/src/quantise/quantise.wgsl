var<workgroup> found: array<f32, teams>;

fn run(group: u32) {
    let share = share_of(data_len());
    var largest = 0u;
    for (var iteration = 0u; iteration < share.iterations; iteration++) {
        largest = max(largest, scale_for(data_at(share.first + iteration * team)));
    }
    let scale = bitcast<f32>(team_max(largest, team));
    if leads(share) {
        scales_set(share.row, scale);
        found[share.row] = scale;
    }
    workgroupBarrier();
    for (var iteration = 0u; iteration < quad_iterations(data_len()); iteration++) {
        let quad = iteration * lanes + lane;
        if 4u * quad >= data_len() { break; }
        let words = data_at4(quad);
        let blocks = blocks_of(quad, data_len());
        codes_set4(quad, vec4(
            code_of(words.x, found[blocks.x]),
            code_of(words.y, found[blocks.y]),
            code_of(words.z, found[blocks.z]),
            code_of(words.w, found[blocks.w]),
        ));
    }
}
