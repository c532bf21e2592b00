// `start` is where the matrix starts in `out`. With no bias, reading one gives zero.
fn store(start: u32, row: u32, col: u32, sum: S) {
    if row >= shape.rows || col >= shape.cols { return; }
    let at = start + row * shape.out_strides.x + col * shape.out_strides.y;
    var value = alpha * sum + bias_at(col);
    if beta != S() { value += beta * out_at(at); }
    out_set(at, value);
}
