fn run(group: u32) {
    let share = share_of(matrix_len());
    var total = 0u;
    if in_quads {
        // A row is whole quads, so a lane takes those in place of elements.
        let quads = cols / 4u;
        let own = select(0u, (quads + team - 1u - lane % team) / team, share.row * cols < matrix_len());
        var totals = vec4u();
        for (var turn = 0u; turn < own; turn++) {
            let quad = turn * team + lane % team;
            totals = times_plus4(matrix_at4(share.row * quads + quad), x_at4(quad), totals);
        }
        total = plus(plus(totals.x, totals.y), plus(totals.z, totals.w));
    } else {
        for (var turn = 0u; turn < share.turns; turn++) {
            total = times_plus(matrix_at(share.first + turn * team), x_at(turn * team + lane % team), total);
        }
    }
    total = team_sum(total, team, is_float());
    if leads(share) { out_set(share.row, total); }
}
