// Moves matrices whose every quad is aligned, in one access for each.

fn a_quad(at: vec4u) -> Quad {
    return a_at4(at.x / 4u);
}

fn b_quad(at: vec4u) -> Quad {
    return b_at4(at.x / 4u);
}

fn store_blocks(own: vec2u, which: vec2u) {
    if which.x >= row_blocks || which.y >= col_blocks { return; }
    let corner = task.corner + 4u * (own + which * vec2(high, wide));
    if corner.y >= shape.cols { return; }
    let quads = (task.out_start + (corner.x + vec4(0u, 1u, 2u, 3u)) * shape.out_strides.x + corner.y) / 4u;
    let offsets = bias_at4(corner.y / 4u);
    var values: Block;
    for (var row = 0u; row < 4u; row++) { values[row] = alpha * sums[2u * which.x + which.y][row] + offsets; }
    if beta != S() {
        for (var row = 0u; row < 4u; row++) {
            if corner.x + row < shape.rows { values[row] += beta * out_at4(quads[row]); }
        }
    }
    for (var row = 0u; row < 4u; row++) {
        if corner.x + row < shape.rows { out_set4(quads[row], values[row]); }
    }
}
