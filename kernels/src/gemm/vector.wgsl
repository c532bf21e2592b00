// A team may be one lane, so a long sum is taken in runs to keep its error small.
const RUN = 128u;

fn kernel() {
    var total = S();
    var run = S();
    var steps = 0u;
    for (var quad = team_lane(); quad < (matrix_len() + 3u) / 4u; quad += 2u * team_size()) {
        // Two loads of each are under way at a time.
        let next = quad + team_size();
        let row = array(matrix_at4(quad), matrix_at4(next));
        run += dot(row[0], vector_at4(quad)) + dot(row[1], vector_at4(next));
        steps++;
        if steps % RUN == 0u {
            total += run;
            run = S();
        }
    }
    let product = alpha * team_sum(total + run) + bias_at(index() * bias_stride);
    if team_lane() != 0u { return; }
    if beta == S() { out_set(0u, product); } else { out_set(0u, product + beta * out_at(0u)); }
}
