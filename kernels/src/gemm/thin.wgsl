// A product of few rows uses each element of `b` so seldom that it goes straight from memory to registers.
// A lane works out `height` rows of four columns, and neighbouring lanes take neighbouring columns.

const MOST_ROWS = 8u;
const STEPS = vec4(0u, 1u, 2u, 3u);

override height: u32 = 1u;
override lanes: u32 = 128u;

var<private> sums: array<vec4<S>, MOST_ROWS>;
var<private> task: Task;

// Past the end of the run, an index is far out of range and so reads zero.
fn along_depth(start: u32, stride: u32, step: u32) -> vec4u {
    return select(vec4(1u << 31u), start + (step + STEPS) * stride, step + STEPS < vec4(task.end_step));
}

fn b_quad(first: u32) -> vec4<S> {
    let at = first + STEPS * lanes;
    return vec4(b_at(at.x), b_at(at.y), b_at(at.z), b_at(at.w));
}

fn add_row(row: u32, step: u32, of_b: array<vec4<S>, 4>) {
    if row >= height { return; }
    let at = along_depth(task.a_start + (task.corner.x + row) * shape.a_strides.x, shape.a_strides.y, step);
    let of_a = vec4(a_at(at.x), a_at(at.y), a_at(at.z), a_at(at.w));
    for (var k = 0u; k < 4u; k++) { sums[row] = multiply_add(of_a[k], of_b[k], sums[row]); }
}

@compute @workgroup_size(lanes)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) lane: u32) {
    task = task_of(group, vec2(height, 4u * lanes));
    let col = task.corner.y + lane;
    let fours = (task.end_step - task.first_step + 3u) / 4u;
    for (var four = 0u; four < fours; four++) {
        let step = task.first_step + 4u * four;
        let at = along_depth(task.b_start + col, shape.b_strides.x, step);
        let of_b = array(b_quad(at.x), b_quad(at.y), b_quad(at.z), b_quad(at.w));
        add_row(0u, step, of_b);
        add_row(1u, step, of_b);
        add_row(2u, step, of_b);
        add_row(3u, step, of_b);
        add_row(4u, step, of_b);
        add_row(5u, step, of_b);
        add_row(6u, step, of_b);
        add_row(7u, step, of_b);
    }
    for (var row = 0u; row < min(height, shape.rows - task.corner.x); row++) {
        var values = sums[0];
        for (var other = 1u; other < height; other++) { values = select(values, sums[other], other == row); }
        for (var k = 0u; k < 4u; k++) { store(task.out_start, task.corner.x + row, col + k * lanes, values[k]); }
    }
}
