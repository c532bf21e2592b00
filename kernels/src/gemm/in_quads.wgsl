// Moves matrices whose every quad is aligned, in one access for each.

fn a_quad(at: vec4u) -> Quad {
    return a_at4(at.x / 4u);
}

fn b_quad(at: vec4u) -> Quad {
    return b_at4(at.x / 4u);
}

// What is to be stored in the output's `quad`.
fn scaled(sums: Quad, offsets: Quad, quad: u32, is_inside: bool) -> Quad {
    let value = alpha * sums + offsets;
    if beta == S() || !is_inside { return value; }
    return value + beta * out_at4(quad);
}

fn store_blocks(own: vec2u, which: vec2u, block: Block) {
    if which.x >= row_blocks || which.y >= col_blocks { return; }
    let corner = task.corner + 4u * (own + which * vec2(high, wide));
    if corner.y >= shape.cols { return; }
    let rows = corner.x + vec4(0u, 1u, 2u, 3u);
    let quads = (task.out_start + rows * shape.out_strides.x + corner.y) / 4u;
    let inside = rows < vec4(shape.rows);
    let offsets = bias_at4(corner.y / 4u);
    // All four loads come before any store, so that they overlap.
    let values = Block(
        scaled(block[0], offsets, quads.x, inside.x),
        scaled(block[1], offsets, quads.y, inside.y),
        scaled(block[2], offsets, quads.z, inside.z),
        scaled(block[3], offsets, quads.w, inside.w),
    );
    if inside.x { out_set4(quads.x, values[0]); }
    if inside.y { out_set4(quads.y, values[1]); }
    if inside.z { out_set4(quads.z, values[2]); }
    if inside.w { out_set4(quads.w, values[3]); }
}
