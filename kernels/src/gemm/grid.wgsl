// What one workgroup takes: a tile of one matrix of the batch, and a run of the depth.
struct Task { corner: vec2u, first_step: u32, end_step: u32, a_start: u32, b_start: u32, out_start: u32 }

// Tiles follow each other down bands of this many, so that those that run together share their factors in the cache.
const BAND = 8u;

fn task_of(group: vec3u, tile: vec2u) -> Task {
    let tiles = (vec2(shape.rows, shape.cols) + tile - 1u) / tile;
    let top = group.x / (BAND * tiles.y) * BAND;
    let in_band = group.x - top * tiles.y;
    let high = min(BAND, tiles.x - top);
    return Task(
        vec2(top + in_band % high, in_band / high) * tile,
        group.y * shape.run,
        min((group.y + 1u) * shape.run, shape.depth),
        batch_start(shape.a_strides, group.z),
        batch_start(shape.b_strides, group.z),
        batch_start(shape.out_strides, group.z) + group.y * shape.run_stride,
    );
}

// How a factor is loaded. Its outer axis is the rows of `a`, or the columns of `b`.
const ALONG_DEPTH = 1u;
const IN_VECTORS = 2u;
override a_mode: u32 = 3u;
override b_mode: u32 = 2u;

fn is_along_depth(mode: u32) -> bool {
    return (mode & ALONG_DEPTH) != 0u;
}
