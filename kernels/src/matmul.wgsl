// A workgroup of `side` × `side` lanes works out a tile, and each lane 8 × 8 of it in registers.
// The factors pass through workgroup memory in slabs that are `side` deep.
//
// A slot is four rows of `a`, or four columns of `b`, that lie `slots` apart. So neighbouring lanes
// load neighbouring elements, and still read a slab in vectors.

override side: u32 = 16u;
override slots: u32 = 2u * side;
var<workgroup> a_slab: array<vec4u, side * slots>;
var<workgroup> b_slab: array<vec4u, side * slots>;

// The products of a slot of `a` and a slot of `b`, row by row.
struct Quad { r0: vec4u, r1: vec4u, r2: vec4u, r3: vec4u }

fn row_times_plus(factor: u32, row: vec4u, sums: vec4u) -> vec4u {
    return vec4(
        times_plus(factor, row.x, sums.x),
        times_plus(factor, row.y, sums.y),
        times_plus(factor, row.z, sums.z),
        times_plus(factor, row.w, sums.w),
    );
}

fn accumulate(quad: Quad, column: vec4u, row: vec4u) -> Quad {
    return Quad(
        row_times_plus(column.x, row, quad.r0),
        row_times_plus(column.y, row, quad.r1),
        row_times_plus(column.z, row, quad.r2),
        row_times_plus(column.w, row, quad.r3),
    );
}

// For floats it is minus zero, which is the one that changes no sum.
fn a_or_zero(row: u32, k: u32) -> u32 {
    if row < size.rows && k < size.depth { return a_at(row * size.depth + k); }
    return select(0u, SIGN, is_float());
}

fn b_or_zero(k: u32, col: u32) -> u32 {
    if k < size.depth && col < size.cols { return b_at(k * size.cols + col); }
    return 0u;
}

fn out_or_zero(row: u32, col: u32) -> u32 {
    if row < size.rows && col < size.cols { return out_at(row * size.cols + col); }
    return 0u;
}

fn store(row: u32, col: u32, value: u32) {
    if row < size.rows && col < size.cols { out_set(row * size.cols + col, value); }
}

// The four rows or columns of the slot that starts at `first`.
fn spread(first: u32) -> vec4u {
    return first + vec4(0u, 1u, 2u, 3u) * slots;
}

fn a_slot(rows: vec4u, k: u32) -> vec4u {
    return vec4(
        a_or_zero(rows.x, k),
        a_or_zero(rows.y, k),
        a_or_zero(rows.z, k),
        a_or_zero(rows.w, k),
    );
}

fn b_slot(k: u32, cols: vec4u) -> vec4u {
    return vec4(
        b_or_zero(k, cols.x),
        b_or_zero(k, cols.y),
        b_or_zero(k, cols.z),
        b_or_zero(k, cols.w),
    );
}

fn load_row(row: u32, cols: vec4u) -> vec4u {
    return vec4(
        out_or_zero(row, cols.x),
        out_or_zero(row, cols.y),
        out_or_zero(row, cols.z),
        out_or_zero(row, cols.w),
    );
}

fn store_row(row: u32, cols: vec4u, sums: vec4u) {
    store(row, cols.x, sums.x);
    store(row, cols.y, sums.y);
    store(row, cols.z, sums.z);
    store(row, cols.w, sums.w);
}

fn load_quad(rows: vec4u, cols: vec4u) -> Quad {
    if !carries_on { return Quad(); }
    return Quad(
        load_row(rows.x, cols),
        load_row(rows.y, cols),
        load_row(rows.z, cols),
        load_row(rows.w, cols),
    );
}

fn store_quad(rows: vec4u, cols: vec4u, quad: Quad) {
    store_row(rows.x, cols, quad.r0);
    store_row(rows.y, cols, quad.r1);
    store_row(rows.z, cols, quad.r2);
    store_row(rows.w, cols, quad.r3);
}

@compute @workgroup_size(side * side)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let x = lane % side;
    let y = lane / side;
    let upper = spread(group.y * 4u * slots + y);
    let lower = upper + side;
    let left = spread(group.x * 4u * slots + x);
    let right = left + side;
    var quads = array(
        load_quad(upper, left),
        load_quad(upper, right),
        load_quad(lower, left),
        load_quad(lower, right),
    );
    var next = array(a_slot(upper, x), a_slot(lower, x), b_slot(y, left), b_slot(y, right));
    for (var start = 0u; start < size.depth; start += side) {
        // Mixing the depth into the slot puts the lanes' stores on different banks.
        a_slab[x * slots + (y ^ x)] = next[0];
        a_slab[x * slots + (y ^ x) + side] = next[1];
        b_slab[y * slots + x] = next[2];
        b_slab[y * slots + x + side] = next[3];
        workgroupBarrier();
        // The next slab loads while this one is multiplied.
        let ahead = start + side;
        next = array(
            a_slot(upper, ahead + x),
            a_slot(lower, ahead + x),
            b_slot(ahead + y, left),
            b_slot(ahead + y, right),
        );
        for (var k = 0u; k < side; k++) {
            let a_upper = a_slab[k * slots + (y ^ k)];
            let a_lower = a_slab[k * slots + (y ^ k) + side];
            let b_left = b_slab[k * slots + x];
            let b_right = b_slab[k * slots + x + side];
            quads[0] = accumulate(quads[0], a_upper, b_left);
            quads[1] = accumulate(quads[1], a_upper, b_right);
            quads[2] = accumulate(quads[2], a_lower, b_left);
            quads[3] = accumulate(quads[3], a_lower, b_right);
        }
        workgroupBarrier();
    }
    store_quad(upper, left, quads[0]);
    store_quad(upper, right, quads[1]);
    store_quad(lower, left, quads[2]);
    store_quad(lower, right, quads[3]);
}
