// Strides are those of the rows, the columns and the two axes of the batch.
fn batch_start(strides: vec4u, batch: u32) -> u32 {
    return batch % shape.inner_batches * strides.z + batch / shape.inner_batches * strides.w;
}

// `start` is where the matrix starts in `out`. With no bias, reading one gives zero.
fn store(start: u32, row: u32, col: u32, sum: S) {
    if row >= shape.rows || col >= shape.cols { return; }
    let at = start + row * shape.out_strides.x + col * shape.out_strides.y;
    var value = alpha * sum + bias_at(col);
    if beta != S() { value += beta * out_at(at); }
    out_set(at, value);
}
