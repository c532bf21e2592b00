override tile: u32 = 256u;

fn run(group: u32) {
    var total = 0u;
    for (var k = lane; k < tile; k += lanes) {
        if k < x_len() {
            if paired { total = times_plus(x_at(k), y_at(k), total); } else { total = plus(total, x_at(k)); }
        }
    }
    total = team_sum(total, lanes, is_float());
    if lane == 0u { sums_set(0u, total); }
}
