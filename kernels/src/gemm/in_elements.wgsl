// Moves matrices of any layout, an element at a time.

var<workgroup> results: array<Quad, 4u * lanes>;

fn a_quad(at: vec4u) -> Quad {
    return Quad(a_at(at.x), a_at(at.y), a_at(at.z), a_at(at.w));
}

fn b_quad(at: vec4u) -> Quad {
    return Quad(b_at(at.x), b_at(at.y), b_at(at.z), b_at(at.w));
}

// The blocks pass through workgroup memory, so that neighbouring lanes store neighbouring elements.
fn store_blocks(own: vec2u, which: vec2u, block: Block) {
    if which.x >= row_blocks || which.y >= col_blocks { return; }
    workgroupBarrier();
    let first = 4u * own.x * wide + own.y;
    results[first] = block[0];
    results[first + wide] = block[1];
    results[first + 2u * wide] = block[2];
    results[first + 3u * wide] = block[3];
    workgroupBarrier();
    let corner = task.corner + 4u * which * vec2(high, wide);
    for (var step = 0u; step < shape.stores; step++) {
        let at = step * lanes + lane;
        store(task.out_start, corner.x + at / (4u * wide), corner.y + at % (4u * wide), results[at / 4u][at % 4u]);
    }
}
