import super::every_role_declarations::{x, row_at, row_len, t_at, u_at, bins_add, hits_push, index, team_lane, team_size, twice};

fn kernel() {
    var sum = 0.0;
    for (var k = team_lane(); k < row_len(); k += team_size()) { sum += row_at(k); }
    x = twice(team_sum(sum)) + t_at(0u, index()).mass + u_at(1);
    if team_lane() == 0u { bins_add(index(), 1u); }
    hits_push(index());
}
