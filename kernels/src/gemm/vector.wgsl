// A team may be one lane, so a long sum is taken in runs to keep its error small.
const RUN = 256u;

fn kernel() {
    var total = S();
    var run = S();
    var steps = 0u;
    for (var k = team_lane(); k < matrix_len(); k += 4u * team_size()) {
        // Four loads of each are under way at a time.
        let at = k + vec4(0u, 1u, 2u, 3u) * team_size();
        let row = vec4(matrix_at(at.x), matrix_at(at.y), matrix_at(at.z), matrix_at(at.w));
        run += dot(row, vec4(vector_at(at.x), vector_at(at.y), vector_at(at.z), vector_at(at.w)));
        steps++;
        if steps % RUN == 0u {
            total += run;
            run = S();
        }
    }
    let product = alpha * team_sum(total + run) + bias_at(index() * bias_stride);
    out = select(product, product + beta * out, beta != S());
}
