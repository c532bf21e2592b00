// A team may be one lane, so a long sum is taken in runs to keep its error small.
const RUN = 256u;

fn kernel() {
    var total = S();
    var run = S();
    var steps = 0u;
    for (var k = team_lane(); k < matrix_len(); k += team_size()) {
        run += matrix_at(k) * vector_at(k);
        steps++;
        if steps % RUN == 0u {
            total += run;
            run = S();
        }
    }
    let product = alpha * team_sum(total + run) + bias_at(index() * bias_stride);
    out = select(product, product + beta * out, beta != S());
}
