// Four subgroups work out a tile of 128 × 128 on cooperative matrices, each a quarter of it. The
// factors pass through workgroup memory in slabs, which is also where their edges are filled up.

enable f16;
enable subgroups;
enable wgpu_cooperative_matrix;

const SUBGROUP = 32u;
const LANES = 4u * SUBGROUP;
const TILE = 128u;
const DEPTH = 32u;
// The side of a cooperative matrix.
const SIDE = 16u;
// In quads. Those to spare put rows on different banks, and keep them aligned to 16 bytes.
const A_PITCH = DEPTH / 4u + 2u;
const B_PITCH = TILE / 4u + 2u;
// The quads of each slab that a lane loads.
const SHARE = TILE * DEPTH / 4u / LANES;

alias Left = coop_mat16x16<f16, A>;
alias Right = coop_mat16x16<f16, B>;
alias Sums = coop_mat16x16<f32, C>;
struct Rights { c0: Right, c1: Right, c2: Right, c3: Right }
struct Strip { c0: Sums, c1: Sums, c2: Sums, c3: Sums }
struct Quarter { r0: Strip, r1: Strip, r2: Strip, r3: Strip }

var<workgroup> a_slab: array<array<vec4h, A_PITCH>, TILE>;
var<workgroup> b_slab: array<array<vec4h, B_PITCH>, DEPTH>;
var<workgroup> results: array<array<f32, SIDE * SIDE>, 4>;
var<private> of_a: array<vec2u, SHARE>;
var<private> of_b: array<vec2u, SHARE>;

// These two only move bits, so drivers leave them out.
fn packed(bits: vec4u) -> vec2u {
    return bits.xz | (bits.yw << vec2(16u));
}

fn halves(pairs: vec2u) -> vec4h {
    return vec4h(vec2h(unpack2x16float(pairs.x)), vec2h(unpack2x16float(pairs.y)));
}

// Four elements from `at` on in a row of `a`, or zeros for those outside it.
fn a_at_edge(at: vec2u) -> vec4u {
    let first = at.y * size.depth + at.x;
    var bits = vec4u();
    for (var i = 0u; i < 4u; i++) {
        if at.y < size.rows && at.x + i < size.depth { bits[i] = a_at(first + i); }
    }
    return bits;
}

fn b_at_edge(at: vec2u) -> vec4u {
    let first = at.y * size.cols + at.x;
    var bits = vec4u();
    for (var i = 0u; i < 4u; i++) {
        if at.y < size.depth && at.x + i < size.cols { bits[i] = b_at(first + i); }
    }
    return bits;
}

// The quad and the row of a slab that is `quads` wide, for a lane's load `i`.
fn slot(lane: u32, i: u32, quads: u32) -> vec2u {
    return vec2(lane % quads, lane / quads + i * (LANES / quads));
}

// For a slab that lies within both factors, in whole quads.
fn load_share(corner: vec2u, start: u32, lane: u32) {
    let in_a = slot(lane, 0u, DEPTH / 4u);
    let in_b = slot(lane, 0u, TILE / 4u);
    let a_first = (corner.y + in_a.y) * (size.depth / 4u) + start / 4u + in_a.x;
    let b_first = (start + in_b.y) * (size.cols / 4u) + corner.x / 4u + in_b.x;
    for (var i = 0u; i < SHARE; i++) {
        of_a[i] = packed(a_at4(a_first + slot(0u, i, DEPTH / 4u).y * (size.depth / 4u)));
        of_b[i] = packed(b_at4(b_first + slot(0u, i, TILE / 4u).y * (size.cols / 4u)));
    }
}

fn put_share(lane: u32) {
    for (var i = 0u; i < SHARE; i++) {
        let in_a = slot(lane, i, DEPTH / 4u);
        let in_b = slot(lane, i, TILE / 4u);
        a_slab[in_a.y][in_a.x] = halves(of_a[i]);
        b_slab[in_b.y][in_b.x] = halves(of_b[i]);
    }
}

// Slabs at an edge go straight to workgroup memory, as loops that stay rolled cannot index registers.
fn fill_at_edge(corner: vec2u, start: u32, lane: u32) {
    for (var i = 0u; i < SHARE; i++) {
        let in_a = slot(lane, i, DEPTH / 4u);
        let in_b = slot(lane, i, TILE / 4u);
        a_slab[in_a.y][in_a.x] = halves(packed(a_at_edge(vec2(start, corner.y) + in_a * vec2(4u, 1u))));
        b_slab[in_b.y][in_b.x] = halves(packed(b_at_edge(vec2(corner.x, start) + in_b * vec2(4u, 1u))));
    }
}

fn right(k: u32, col: u32) -> Right {
    return coopLoadT<Right>(&b_slab[k][col / 4u], B_PITCH);
}

fn accumulate(sums: Strip, row: u32, k: u32, rights: Rights) -> Strip {
    let left = coopLoadT<Left>(&a_slab[row][k / 4u], A_PITCH);
    return Strip(
        coopMultiplyAdd(left, rights.c0, sums.c0),
        coopMultiplyAdd(left, rights.c1, sums.c1),
        coopMultiplyAdd(left, rights.c2, sums.c2),
        coopMultiplyAdd(left, rights.c3, sums.c3),
    );
}

// Adds the steps of the slabs from `k` on, for the quarter that starts at `first` in the tile.
fn multiply(sums: Quarter, first: vec2u, k: u32) -> Quarter {
    let cols = first.x + vec4(0u, 1u, 2u, 3u) * SIDE;
    let rights = Rights(right(k, cols.x), right(k, cols.y), right(k, cols.z), right(k, cols.w));
    return Quarter(
        accumulate(sums.r0, first.y, k, rights),
        accumulate(sums.r1, first.y + SIDE, k, rights),
        accumulate(sums.r2, first.y + 2u * SIDE, k, rights),
        accumulate(sums.r3, first.y + 3u * SIDE, k, rights),
    );
}

fn store(sums: Sums, first: vec2u, subgroup: u32, own: u32) {
    let staging = &results[subgroup][0];
    coopStoreT(sums, staging, SIDE);
    workgroupBarrier();
    for (var iteration = 0u; iteration < SIDE * SIDE / SUBGROUP; iteration++) {
        let k = iteration * SUBGROUP + own;
        let at = first + vec2(k % SIDE, k / SIDE);
        if at.y >= size.rows || at.x >= size.cols { continue; }
        var sum = results[subgroup][k];
        if carries_on { sum += out_at(at.y * size.cols + at.x); }
        out_set(at.y * size.cols + at.x, sum);
    }
    workgroupBarrier();
}

fn store_strip(sums: Strip, first: vec2u, subgroup: u32, own: u32) {
    store(sums.c0, first, subgroup, own);
    store(sums.c1, first + vec2(SIDE, 0u), subgroup, own);
    store(sums.c2, first + vec2(2u * SIDE, 0u), subgroup, own);
    store(sums.c3, first + vec2(3u * SIDE, 0u), subgroup, own);
}

@compute @workgroup_size(LANES)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) lane: u32,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) own: u32,
) {
    let corner = group.xy * TILE;
    let quarter = vec2(subgroup % 2u, subgroup / 2u) * (TILE / 2u);
    let is_whole = all(corner + TILE <= vec2(size.cols, size.rows)) && (size.cols | size.depth) % 4u == 0u;
    let inner_slabs = select(0u, size.depth / DEPTH, is_whole);
    var sums: Quarter;
    if inner_slabs > 0u { load_share(corner, 0u, lane); }
    for (var slab = 0u; slab < inner_slabs; slab++) {
        put_share(lane);
        workgroupBarrier();
        // The next slab loads while this one is multiplied.
        load_share(corner, min(slab + 1u, inner_slabs - 1u) * DEPTH, lane);
        sums = multiply(multiply(sums, quarter, 0u), quarter, SIDE);
        workgroupBarrier();
    }
    for (var slab = inner_slabs; slab < (size.depth + DEPTH - 1u) / DEPTH; slab++) {
        fill_at_edge(corner, slab * DEPTH, lane);
        workgroupBarrier();
        sums = multiply(multiply(sums, quarter, 0u), quarter, SIDE);
        workgroupBarrier();
    }
    store_strip(sums.r0, corner + quarter, subgroup, own);
    store_strip(sums.r1, corner + quarter + vec2(0u, SIDE), subgroup, own);
    store_strip(sums.r2, corner + quarter + vec2(0u, 2u * SIDE), subgroup, own);
    store_strip(sums.r3, corner + quarter + vec2(0u, 3u * SIDE), subgroup, own);
}
