// `high` × `wide` subgroups work out a tile on cooperative matrices, each 64 × 64 of it. The factors pass through
// workgroup memory in slabs, in the order in which they lie. They are loaded as words, eight halves at a time.

enable f16;
enable subgroups;
enable wgpu_cooperative_matrix;

const SUBGROUP = 32u;
// The side of a cooperative matrix, and of a subgroup's part of the tile.
const SIDE = 16u;
const PART = 4u * SIDE;
// Slabs of 16 or 64 are slower, and so are two sets of slabs.
const DEPTH = 2u * SIDE;
const MOST_LOADS = 4u;

override high: u32 = 2u;
override wide: u32 = 2u;
override lanes = SUBGROUP * high * wide;
override a_outer = PART * high;
override b_outer = PART * wide;
override a_loads = a_outer * DEPTH / 8u / lanes;
override b_loads = b_outer * DEPTH / 8u / lanes;
// A line of a slab has eight halves to spare, which puts lines on different banks.
override a_pitch = select(a_outer, DEPTH, (a_mode & ALONG_DEPTH) != 0u) / 8u + 1u;
override b_pitch = select(b_outer, DEPTH, (b_mode & ALONG_DEPTH) != 0u) / 8u + 1u;
override a_size = a_outer * DEPTH / 8u / (a_pitch - 1u) * a_pitch;
override b_size = b_outer * DEPTH / 8u / (b_pitch - 1u) * b_pitch;

alias Left = coop_mat16x16<f16, A>;
alias Right = coop_mat16x16<f16, B>;
alias Sums = coop_mat16x16<f32, C>;
struct Rights { c0: Right, c1: Right, c2: Right, c3: Right }
struct Strip { c0: Sums, c1: Sums, c2: Sums, c3: Sums }
struct Part { r0: Strip, r1: Strip, r2: Strip, r3: Strip }

var<workgroup> a_slab: array<vec4h, 2u * a_size>;
var<workgroup> b_slab: array<vec4h, 2u * b_size>;
var<workgroup> results: array<f32, SIDE * SIDE * high * wide>;
var<private> of_a: array<vec4u, MOST_LOADS>;
var<private> of_b: array<vec4u, MOST_LOADS>;
var<private> lane: u32;
var<private> task: Task;

// Eight halves of a slab: their place in it, and the outer index and the step of the first.
struct Spot { place: u32, outer: u32, step: u32 }

fn spot_of(load: u32, pitch: u32, mode: u32) -> Spot {
    let line = (load * lanes + lane) / (pitch - 1u);
    let octet = (load * lanes + lane) % (pitch - 1u);
    if is_along_depth(mode) { return Spot(line * pitch + octet, line, 8u * octet); }
    return Spot(line * pitch + octet, 8u * octet, line);
}

// The first half of each word. `strides` are those of the outer axis and of the depth.
fn indices_of(start: u32, spot: Spot, corner: vec2u, strides: vec2u, mode: u32) -> vec2u {
    return vec2(start + dot(corner + vec2(spot.outer, spot.step), strides), select(strides.x, strides.y, is_along_depth(mode)));
}

fn a_pair(at: u32, stride: u32) -> u32 {
    return a_at(at) | (a_at(at + stride) << 16u);
}

fn b_pair(at: u32, stride: u32) -> u32 {
    return b_at(at) | (b_at(at + stride) << 16u);
}

// A factor is words if it is loaded in vectors, and else halves.
fn load_slab(step: u32) {
    for (var load = 0u; load < a_loads; load++) {
        let first = indices_of(task.a_start, spot_of(load, a_pitch, a_mode), vec2(task.corner.x, step), shape.a_strides.xy, a_mode);
        let at = first.x + vec4(0u, 2u, 4u, 6u) * first.y;
        if a_mode >= IN_VECTORS { of_a[load] = a_at4(at.x / 8u); continue; }
        of_a[load] = vec4(a_pair(at.x, first.y), a_pair(at.y, first.y), a_pair(at.z, first.y), a_pair(at.w, first.y));
    }
    for (var load = 0u; load < b_loads; load++) {
        let first = indices_of(task.b_start, spot_of(load, b_pitch, b_mode), vec2(task.corner.y, step), shape.b_strides.yx, b_mode);
        let at = first.x + vec4(0u, 2u, 4u, 6u) * first.y;
        if b_mode >= IN_VECTORS { of_b[load] = b_at4(at.x / 8u); continue; }
        of_b[load] = vec4(b_pair(at.x, first.y), b_pair(at.y, first.y), b_pair(at.z, first.y), b_pair(at.w, first.y));
    }
}

fn first_steps(octet: vec4u, spot: Spot, mode: u32, steps: u32) -> vec4u {
    let along = u32(is_along_depth(mode));
    let low = spot.step + vec4(0u, 2u, 4u, 6u) * along;
    return octet & select(select(vec4u(), vec4(0xffffu), low < vec4(steps)), vec4(~0u), low + along < vec4(steps));
}

// Zeros all but the first `steps` of a short slab.
fn trim_slab(steps: u32) {
    for (var load = 0u; load < a_loads; load++) { of_a[load] = first_steps(of_a[load], spot_of(load, a_pitch, a_mode), a_mode, steps); }
    for (var load = 0u; load < b_loads; load++) { of_b[load] = first_steps(of_b[load], spot_of(load, b_pitch, b_mode), b_mode, steps); }
}

fn put_slab() {
    for (var load = 0u; load < a_loads; load++) {
        let at = 2u * spot_of(load, a_pitch, a_mode).place;
        a_slab[at] = bitcast<vec4h>(of_a[load].xy);
        a_slab[at + 1u] = bitcast<vec4h>(of_a[load].zw);
    }
    for (var load = 0u; load < b_loads; load++) {
        let at = 2u * spot_of(load, b_pitch, b_mode).place;
        b_slab[at] = bitcast<vec4h>(of_b[load].xy);
        b_slab[at + 1u] = bitcast<vec4h>(of_b[load].zw);
    }
}

fn left(row: u32, step: u32) -> Left {
    if (a_mode & ALONG_DEPTH) != 0u { return coopLoadT<Left>(&a_slab[2u * (row * a_pitch + step / 8u)], 2u * a_pitch); }
    return coopLoad<Left>(&a_slab[2u * (step * a_pitch + row / 8u)], 2u * a_pitch);
}

fn right(col: u32, step: u32) -> Right {
    if (b_mode & ALONG_DEPTH) != 0u { return coopLoad<Right>(&b_slab[2u * (col * b_pitch + step / 8u)], 2u * b_pitch); }
    return coopLoadT<Right>(&b_slab[2u * (step * b_pitch + col / 8u)], 2u * b_pitch);
}

fn add_products(sums: Strip, factor: Left, rights: Rights) -> Strip {
    return Strip(
        coopMultiplyAdd(factor, rights.c0, sums.c0),
        coopMultiplyAdd(factor, rights.c1, sums.c1),
        coopMultiplyAdd(factor, rights.c2, sums.c2),
        coopMultiplyAdd(factor, rights.c3, sums.c3),
    );
}

// Adds 16 steps of the slabs, for the part that starts at `own` in the tile.
fn multiply(sums: Part, own: vec2u, step: u32) -> Part {
    let rows = own.x + vec4(0u, 1u, 2u, 3u) * SIDE;
    let cols = own.y + vec4(0u, 1u, 2u, 3u) * SIDE;
    let rights = Rights(right(cols.x, step), right(cols.y, step), right(cols.z, step), right(cols.w, step));
    return Part(
        add_products(sums.r0, left(rows.x, step), rights),
        add_products(sums.r1, left(rows.y, step), rights),
        add_products(sums.r2, left(rows.z, step), rights),
        add_products(sums.r3, left(rows.w, step), rights),
    );
}

fn store_sums(sums: Sums, corner: vec2u) {
    let first = lane / SUBGROUP * SIDE * SIDE;
    coopStoreT(sums, &results[first], SIDE);
    workgroupBarrier();
    for (var step = 0u; step < shape.stores / 2u; step++) {
        let at = step * SUBGROUP + lane % SUBGROUP;
        store(task.out_start, corner.x + at / SIDE, corner.y + at % SIDE, results[first + at]);
    }
    workgroupBarrier();
}

fn store_strip(sums: Strip, corner: vec2u) {
    store_sums(sums.c0, corner);
    store_sums(sums.c1, corner + vec2(0u, SIDE));
    store_sums(sums.c2, corner + vec2(0u, 2u * SIDE));
    store_sums(sums.c3, corner + vec2(0u, 3u * SIDE));
}

@compute @workgroup_size(lanes)
fn main(
    @builtin(workgroup_id) group: vec3u,
    @builtin(subgroup_id) subgroup: u32,
    @builtin(subgroup_invocation_id) in_subgroup: u32,
) {
    lane = subgroup * SUBGROUP + in_subgroup;
    let own_task = task_of(group, vec2(a_outer, b_outer));
    task = own_task;
    let own = vec2(subgroup / wide % high, subgroup % wide) * PART;
    let steps = own_task.end_step - own_task.first_step;
    var sums: Part;
    load_slab(task.first_step);
    for (var slab = 0u; slab < (steps + DEPTH - 1u) / DEPTH; slab++) {
        if steps - slab * DEPTH < DEPTH { trim_slab(steps - slab * DEPTH); }
        put_slab();
        workgroupBarrier();
        // The next slab loads while this one is multiplied.
        load_slab(task.first_step + (slab + 1u) * DEPTH);
        sums = multiply(multiply(sums, own, 0u), own, SIDE);
        workgroupBarrier();
    }
    store_strip(sums.r0, task.corner + own);
    store_strip(sums.r1, task.corner + own + vec2(SIDE, 0u));
    store_strip(sums.r2, task.corner + own + vec2(2u * SIDE, 0u));
    store_strip(sums.r3, task.corner + own + vec2(3u * SIDE, 0u));
}
