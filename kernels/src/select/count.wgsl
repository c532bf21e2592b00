fn run(group: u32) {
    var kept = vec4u();
    for (var round = 0u; round < rounds; round++) {
        let quad = round * lanes + lane;
        if is_in_tile(quad) { kept += kept_of(x_at4(quad), quad); }
    }
    let count = team_sum(kept.x + kept.y + kept.z + kept.w, lanes, false);
    if lane == 0u { counts_set(0u, count); }
}
