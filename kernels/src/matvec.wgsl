fn run(group: u32) {
    let share = share_of(matrix_len());
    var total = 0u;
    if in_quads {
        // A row is whole quads, so a lane takes those in place of elements.
        let quads = cols / 4u;
        let own = select(0u, (quads + team - 1u - lane % team) / team, share.row * cols < matrix_len());
        var totals = vec4u();
        for (var iteration = 0u; iteration < own; iteration++) {
            let quad = iteration * team + lane % team;
            totals = times_plus4(matrix_at4(share.row * quads + quad), x_at4(quad), totals);
        }
        total = plus(plus(totals.x, totals.y), plus(totals.z, totals.w));
    } else {
        for (var iteration = 0u; iteration < share.iterations; iteration++) {
            total = times_plus(matrix_at(share.first + iteration * team), x_at(iteration * team + lane % team), total);
        }
    }
    total = team_sum(total, team, is_float());
    if leads(share) { out_set(share.row, total); }
}
