fn run(group: u32) {
    var count = 0u;
    for (var k = lane; k < tile; k += lanes) {
        if k < x_len() { count += u32(keeps(x_at(k), k)); }
    }
    count = team_sum(count, lanes, false);
    if lane == 0u { counts_set(0u, count); }
}
