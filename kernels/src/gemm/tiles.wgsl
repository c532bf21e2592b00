// A workgroup of `high` × `wide` lanes works out a tile. Each lane holds up to 2 × 2 blocks of 4 × 4 sums in its
// registers. The factors pass through workgroup memory in slabs that are 16 deep. Another file gives `a_quad`,
// `b_quad` and `store_blocks`.
//
// A slot is four rows of `a`, or four columns of `b`. It holds the slab in four blocks of 4 × 4, each as the
// quads in which it was loaded. So neither order in memory needs more than a quad's load and store.
//
// Sums and blocks in registers are indexed only by literals. With any other index, NVIDIA's driver keeps an array of
// `f64` in memory, and the product takes twelve times as long.

const DEPTH = 16u;
const MOST_LOADS = 32u;

override high: u32 = 8u;
override wide: u32 = 16u;
override row_blocks: u32 = 2u;
override col_blocks: u32 = 2u;
override lanes = high * wide;
override a_slots = high * row_blocks;
override b_slots = wide * col_blocks;
override a_loads = (a_slots * DEPTH + lanes - 1u) / lanes;
override b_loads = (b_slots * DEPTH + lanes - 1u) / lanes;

alias Quad = vec4<S>;
alias Block = array<Quad, 4>;
// The quad to spare puts slots on different banks.
struct Slot { blocks: array<Block, 4>, spare: Quad }

var<workgroup> a_slab: array<Slot, a_slots>;
var<workgroup> b_slab: array<Slot, b_slots>;

var<private> sums: array<Block, 4>;
var<private> of_a: array<Quad, MOST_LOADS>;
var<private> of_b: array<Quad, MOST_LOADS>;
var<private> lane: u32;
var<private> task: Task;

// A quad of a slab: its slot and its place there, and the outer index and the step of its first element.
struct Spot { slot: u32, place: u32, outer: u32, step: u32 }

// Neighbouring lanes load neighbouring quads.
fn spot_of(load: u32, slots: u32, mode: u32) -> Spot {
    let quad = min(load * lanes + lane, slots * DEPTH - 1u);
    if is_along_depth(mode) { return Spot(quad / DEPTH, quad % DEPTH, quad / DEPTH * 4u + quad % 4u, quad % DEPTH / 4u * 4u); }
    return Spot(quad % slots, quad / slots, quad % slots * 4u, quad / slots);
}

// `strides` are those of the outer axis and of the depth.
fn indices_of(start: u32, spot: Spot, corner: vec2u, strides: vec2u, mode: u32) -> vec4u {
    let first = start + dot(corner + vec2(spot.outer, spot.step), strides);
    return first + vec4(0u, 1u, 2u, 3u) * select(strides.x, strides.y, is_along_depth(mode));
}

// What lies beyond the outer axis only reaches sums that are never stored, so any element will do for it.
fn load_slab(step: u32) {
    for (var load = 0u; load < a_loads; load++) {
        let at = indices_of(task.a_start, spot_of(load, a_slots, a_mode), vec2(task.corner.x, step), shape.a_strides.xy, a_mode);
        of_a[load] = a_quad(at);
    }
    for (var load = 0u; load < b_loads; load++) {
        let at = indices_of(task.b_start, spot_of(load, b_slots, b_mode), vec2(task.corner.y, step), shape.b_strides.yx, b_mode);
        of_b[load] = b_quad(at);
    }
}

fn first_steps(quad: Quad, spot: Spot, mode: u32, steps: u32) -> Quad {
    return select(Quad(), quad, spot.step + vec4(0u, 1u, 2u, 3u) * u32(is_along_depth(mode)) < vec4(steps));
}

// Zeros all but the first `steps` of a short slab.
fn trim_slab(steps: u32) {
    for (var load = 0u; load < a_loads; load++) { of_a[load] = first_steps(of_a[load], spot_of(load, a_slots, a_mode), a_mode, steps); }
    for (var load = 0u; load < b_loads; load++) { of_b[load] = first_steps(of_b[load], spot_of(load, b_slots, b_mode), b_mode, steps); }
}

fn put_slab() {
    for (var load = 0u; load < a_loads; load++) {
        let spot = spot_of(load, a_slots, a_mode);
        if load * lanes + lane < a_slots * DEPTH { a_slab[spot.slot].blocks[spot.place / 4u][spot.place % 4u] = of_a[load]; }
    }
    for (var load = 0u; load < b_loads; load++) {
        let spot = spot_of(load, b_slots, b_mode);
        if load * lanes + lane < b_slots * DEPTH { b_slab[spot.slot].blocks[spot.place / 4u][spot.place % 4u] = of_b[load]; }
    }
}

// A block as a quad of outer elements for each of its steps.
fn by_steps(block: Block, mode: u32) -> Block {
    if !is_along_depth(mode) { return block; }
    return Block(
        Quad(block[0].x, block[1].x, block[2].x, block[3].x),
        Quad(block[0].y, block[1].y, block[2].y, block[3].y),
        Quad(block[0].z, block[1].z, block[2].z, block[3].z),
        Quad(block[0].w, block[1].w, block[2].w, block[3].w),
    );
}

fn add_outer_product(block: Block, column: Quad, row: Quad) -> Block {
    return Block(
        multiply_add(column.x, row, block[0]),
        multiply_add(column.y, row, block[1]),
        multiply_add(column.z, row, block[2]),
        multiply_add(column.w, row, block[3]),
    );
}

fn add_product(block: Block, left: Block, right: Block) -> Block {
    let columns = by_steps(left, a_mode);
    let rows = by_steps(right, b_mode);
    var total = add_outer_product(block, columns[0], rows[0]);
    total = add_outer_product(total, columns[1], rows[1]);
    total = add_outer_product(total, columns[2], rows[2]);
    return add_outer_product(total, columns[3], rows[3]);
}

// `own` is this lane's first slot of each factor.
fn multiply(own: vec2u, block: u32) {
    let upper = a_slab[own.x].blocks[block];
    let lower = a_slab[own.x + (row_blocks - 1u) * high].blocks[block];
    let left = b_slab[own.y].blocks[block];
    let right = b_slab[own.y + (col_blocks - 1u) * wide].blocks[block];
    sums[0] = add_product(sums[0], upper, left);
    if col_blocks == 2u { sums[1] = add_product(sums[1], upper, right); }
    if row_blocks == 2u { sums[2] = add_product(sums[2], lower, left); }
    if row_blocks * col_blocks == 4u { sums[3] = add_product(sums[3], lower, right); }
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) invocation: u32) {
    lane = invocation;
    let own_task = task_of(group, 4u * vec2(a_slots, b_slots));
    task = own_task;
    // Lanes that read one slot lie in pairs, which workgroup memory serves at once.
    let pair = min(high, 2u);
    let own = vec2(lane % pair + lane / (pair * wide) * pair, lane / pair % wide);
    let steps = own_task.end_step - own_task.first_step;
    load_slab(task.first_step);
    for (var slab = 0u; slab < (steps + DEPTH - 1u) / DEPTH; slab++) {
        if steps - slab * DEPTH < DEPTH { trim_slab(steps - slab * DEPTH); }
        put_slab();
        workgroupBarrier();
        // The next slab loads while this one is multiplied.
        if (slab + 1u) * DEPTH < steps { load_slab(task.first_step + (slab + 1u) * DEPTH); }
        // A loop here would compile in half the time, and run a third slower.
        multiply(own, 0u);
        multiply(own, 1u);
        multiply(own, 2u);
        multiply(own, 3u);
        workgroupBarrier();
    }
    store_blocks(own, vec2(0u, 0u), sums[0]);
    store_blocks(own, vec2(0u, 1u), sums[1]);
    store_blocks(own, vec2(1u, 0u), sums[2]);
    store_blocks(own, vec2(1u, 1u), sums[3]);
}
