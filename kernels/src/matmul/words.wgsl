// A workgroup of `wide` × `high` lanes works out a tile, and each lane 8 × 8 of it in registers.
// The factors pass through workgroup memory in slabs that are `wide` deep.
//
// A slot is four rows of `a`, or four columns of `b`, that lie apart. So neighbouring lanes load
// neighbouring elements, and still read a slab in vectors.

const DEEPEST = 16u;
// `wide` is `high`, or twice that.
override wide: u32 = 16u;
override high: u32 = 8u;
// The step to spare puts slots on different banks. With the step last, it needs no bounds check.
var<workgroup> a_slab: array<array<vec4u, DEEPEST + 1u>, 2u * high>;
var<workgroup> b_slab: array<array<vec4u, DEEPEST + 1u>, 2u * wide>;

// The products of a slot of `a` and a slot of `b`, row by row.
struct Patch { r0: vec4u, r1: vec4u, r2: vec4u, r3: vec4u }
var<private> patches: array<Patch, 4>;

// What one lane loads of a slab: two slots of `a` at one step, and two of `b` at each of two steps.
struct Share { a: array<vec4u, 2>, b: array<vec4u, 4> }

// The four rows or columns of a slot, where `lanes` lie along that side of the tile.
fn spread(first: u32, lanes: u32) -> vec4u {
    return first + vec4(0u, 2u, 4u, 6u) * lanes;
}

// Past the end it is minus zero for floats, which is the one that changes no sum.
fn a_word(row: u32, k: u32, is_inside: bool) -> u32 {
    if is_inside || (row < size.rows && k < size.depth) { return a[row * size.depth + k]; }
    return select(0u, SIGN, is_float());
}

fn b_word(k: u32, col: u32, is_inside: bool) -> u32 {
    if is_inside || (k < size.depth && col < size.cols) { return b[k * size.cols + col]; }
    return 0u;
}

fn a_slot(first: u32, k: u32, is_inside: bool) -> vec4u {
    let rows = spread(first, high);
    return vec4(
        a_word(rows.x, k, is_inside),
        a_word(rows.y, k, is_inside),
        a_word(rows.z, k, is_inside),
        a_word(rows.w, k, is_inside),
    );
}

fn b_slot(k: u32, first: u32, is_inside: bool) -> vec4u {
    let cols = spread(first, wide);
    return vec4(
        b_word(k, cols.x, is_inside),
        b_word(k, cols.y, is_inside),
        b_word(k, cols.z, is_inside),
        b_word(k, cols.w, is_inside),
    );
}

fn load_share(corner: vec2u, own: vec2u, start: u32, is_inside: bool) -> Share {
    let at = corner + own;
    let later = start + own.y + wide - high;
    return Share(
        array(a_slot(at.y, start + own.x, is_inside), a_slot(at.y + high, start + own.x, is_inside)),
        array(
            b_slot(start + own.y, at.x, is_inside),
            b_slot(start + own.y, at.x + wide, is_inside),
            b_slot(later, at.x, is_inside),
            b_slot(later, at.x + wide, is_inside),
        ),
    );
}

// Most slabs lie within both factors, and take a copy of the loads that has no tests.
fn share_from(corner: vec2u, own: vec2u, start: u32) -> Share {
    if all(vec3(corner + 8u * vec2(wide, high), start + wide) <= vec3(size.cols, size.rows, size.depth)) {
        return load_share(corner, own, start, true);
    }
    return load_share(corner, own, start, false);
}

fn put_share(own: vec2u, share: Share) {
    a_slab[own.y][own.x] = share.a[0];
    a_slab[own.y + high][own.x] = share.a[1];
    b_slab[own.x][own.y] = share.b[0];
    b_slab[own.x + wide][own.y] = share.b[1];
    b_slab[own.x][own.y + wide - high] = share.b[2];
    b_slab[own.x + wide][own.y + wide - high] = share.b[3];
}

fn accumulate(sums: Patch, column: vec4u, row: vec4u) -> Patch {
    return Patch(
        times_plus4(column.xxxx, row, sums.r0),
        times_plus4(column.yyyy, row, sums.r1),
        times_plus4(column.zzzz, row, sums.r2),
        times_plus4(column.wwww, row, sums.r3),
    );
}

fn multiply(own: vec2u, k: u32) {
    if k >= wide { return; }
    let left = b_slab[own.x][k];
    let right = b_slab[own.x + wide][k];
    let upper = a_slab[own.y][k];
    patches[0] = accumulate(patches[0], upper, left);
    patches[1] = accumulate(patches[1], upper, right);
    let lower = a_slab[own.y + high][k];
    patches[2] = accumulate(patches[2], lower, left);
    patches[3] = accumulate(patches[3], lower, right);
}

// Drivers would not unroll a loop of these.
fn multiply_four(own: vec2u, first: u32) {
    multiply(own, first);
    multiply(own, first + 1u);
    multiply(own, first + 2u);
    multiply(own, first + 3u);
}

// Gives an element of `out`, after storing `value` there if it `stores`.
fn visit(row: u32, col: u32, value: u32, stores: bool) -> u32 {
    if row >= size.rows || col >= size.cols { return 0u; }
    if !stores { return out_at(row * size.cols + col); }
    out_set(row * size.cols + col, value);
    return value;
}

fn visit_row(row: u32, cols: vec4u, sums: vec4u, stores: bool) -> vec4u {
    return vec4(
        visit(row, cols.x, sums.x, stores),
        visit(row, cols.y, sums.y, stores),
        visit(row, cols.z, sums.z, stores),
        visit(row, cols.w, sums.w, stores),
    );
}

fn visit_patch(first: vec2u, sums: Patch, stores: bool) -> Patch {
    let rows = spread(first.y, high);
    let cols = spread(first.x, wide);
    return Patch(
        visit_row(rows.x, cols, sums.r0, stores),
        visit_row(rows.y, cols, sums.r1, stores),
        visit_row(rows.z, cols, sums.r2, stores),
        visit_row(rows.w, cols, sums.r3, stores),
    );
}

// Loads this lane's sums from `out`, or `stores` them.
fn visit_all(first: vec2u, stores: bool) {
    patches[0] = visit_patch(first, patches[0], stores);
    patches[1] = visit_patch(first + vec2(wide, 0u), patches[1], stores);
    patches[2] = visit_patch(first + vec2(0u, high), patches[2], stores);
    patches[3] = visit_patch(first + vec2(wide, high), patches[3], stores);
}

@compute @workgroup_size(wide * high)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    let corner = 8u * vec2(wide, high) * group.xy;
    let loader = vec2(lane % wide, lane / wide);
    // Lanes that read one slot lie in pairs, which workgroup memory serves at once.
    let pair = min(high, 2u);
    let own = vec2(lane / pair % wide, lane % pair + lane / (pair * wide) * pair);
    if carries_on { visit_all(corner + own, false); }
    var next = share_from(corner, loader, 0u);
    for (var slab = 0u; slab < (size.depth + wide - 1u) / wide; slab++) {
        put_share(loader, next);
        workgroupBarrier();
        // The next slab loads while this one is multiplied.
        next = share_from(corner, loader, (slab + 1u) * wide);
        multiply_four(own, 0u);
        multiply_four(own, 4u);
        multiply_four(own, 8u);
        multiply_four(own, 12u);
        workgroupBarrier();
    }
    visit_all(corner + own, true);
}
