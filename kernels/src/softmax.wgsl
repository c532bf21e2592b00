// A NaN or an infinity spoils its row by the usual rules of arithmetic.

// Four elements of this lane, whose loads are under way together. Beyond the row lies minus infinity.
fn four_from(first: u32) -> vec4<T> {
    let at = first + vec4(0u, 1u, 2u, 3u) * team_size();
    return select(vec4(nothing), vec4(row_at(at.x), row_at(at.y), row_at(at.z), row_at(at.w)), at < vec4(row_len()));
}

fn softmax() {
    // One pass adds up exp(x - top). `top` follows the greatest element only in steps, as each step rounds the sum.
    var top = nothing;
    // A team may be one lane, whose long sum keeps its rounding errors apart.
    var total = T();
    var error = T();
    for (var k = team_lane(); k < row_len(); k += 4u * team_size()) {
        let x = four_from(k);
        let greatest = max(max(x.x, x.y), max(x.z, x.w));
        if greatest > top + 1.0 {
            total = (total - error) * exp(top - greatest);
            error = T();
            top = greatest;
        }
        let weights = select(exp(x - top), vec4<T>(), x == vec4(nothing));
        let weight = (weights.x + weights.y) + (weights.z + weights.w) - error;
        let sum = total + weight;
        error = sum - total - weight;
        total = sum;
    }
    let team_top = team_max(top);
    let factor = 1.0 / team_sum(total * exp(top - team_top));
    for (var k = team_lane(); k < row_len(); k += 4u * team_size()) {
        let shares = exp(four_from(k) - team_top) * factor;
        for (var j = 0u; j < 4u; j++) { row_set(k + j * team_size(), shares[j]); }
    }
}

// These two take a row that is too long for a team.
fn weigh() {
    total = exp(x - top);
}

fn normalise() {
    x = exp(x - top) / total;
}
