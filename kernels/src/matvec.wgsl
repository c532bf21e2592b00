fn run(group: u32) {
    let share = share_of(matrix_len());
    var total = 0u;
    for (var k = share.first; k < share.end; k += team) {
        total = times_plus(matrix_at(k), x_at(k - share.row * cols), total);
    }
    total = team_sum(total, team, is_float());
    if leads(share) { out_set(share.row, total); }
}
