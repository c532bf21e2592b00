// A NaN or an infinity spoils its row by the usual rules of arithmetic.

fn softmax() {
    var top = lowest;
    for (var k = team_lane(); k < row_len(); k += team_size()) { top = max(top, row_at(k)); }
    top = team_max(top);
    // A team may be one lane, whose long sum keeps its rounding errors apart.
    var total = T();
    var error = T();
    for (var k = team_lane(); k < row_len(); k += team_size()) {
        let weight = exp(row_at(k) - top) - error;
        let sum = total + weight;
        error = sum - total - weight;
        total = sum;
    }
    let factor = 1.0 / team_sum(total);
    for (var k = team_lane(); k < row_len(); k += team_size()) { row_set(k, exp(row_at(k) - top) * factor); }
}

// These two take a row that is too long for a team.
fn weigh() {
    total = exp(x - top);
}

fn normalise() {
    x = exp(x - top) / total;
}
