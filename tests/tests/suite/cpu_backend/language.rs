//! Control flow, pointers and layouts, against the same in Rust.

use gigabind::{GpuBindings, f16};

use super::{cpu, run_on};
use crate::support::{assert_same, noisy};

/// Checks `fn work(x: u32, id: u32) -> u32`, in workgroups that are packed, uneven and full.
#[track_caller]
fn check(work: &str, expected: impl Fn(u32, u32) -> u32) {
    for (size, groups) in [(1, 1500), (50, 43), (300, 7), (1024, 3)] {
        let wgsl = format!(
            "{work}
            @compute @workgroup_size({size}) fn main(@builtin(global_invocation_id) id: vec3u) {{
                output[id.x] = work(input[id.x], id.x);
            }}"
        );
        let input = noisy(size * groups);
        let expected: Vec<_> = input.iter().zip(0..).map(|(x, id)| expected(*x, id)).collect();
        assert_same(&run_on(cpu(), &wgsl, &input, input.len(), [groups as u32, 1, 1]), &expected);
    }
}

#[test]
fn lanes_leave_nested_loops_each_in_its_own_way() {
    let work = "fn work(x: u32, id: u32) -> u32 {
        var total = id;
        for (var a = 0u; a < x % 7; a++) {
            if (x >> a) % 3 == 0 { continue; }
            var b = 0u;
            loop {
                if b == a { break; }
                total += a * b;
                if total % 11 == 0 { return total ^ 0xff00; }
                continuing { b++; break if b > id % 4; }
            }
            total = total * 3 + b;
        }
        return total;
    }";
    check(work, |x, id| {
        let mut total = id;
        for a in (0..x % 7).filter(|a| (x >> a) % 3 != 0) {
            let mut b = 0;
            while b != a && b <= id % 4 {
                total += a * b;
                if total % 11 == 0 {
                    return total ^ 0xff00;
                }
                b += 1;
            }
            total = total * 3 + b;
        }
        total
    });
}

#[test]
fn a_switch_in_a_loop_breaks_only_itself_and_variables_swap() {
    let work = "fn work(x: u32, id: u32) -> u32 {
        var a = x;
        var b = id;
        for (var turn = 0u; turn < 5; turn++) {
            switch i32((x >> turn) % 6) - 2 {
                case -2, 3: { if id % 2 == 0 { break; } a ^= 5; }
                default: { b += turn; }
                case 0: { continue; }
            }
            let kept = a; a = b; b = kept;
        }
        return a - 3 * b;
    }";
    check(work, |x, id| {
        let (mut a, mut b) = (x, id);
        for turn in 0..5 {
            match (x >> turn) % 6 {
                0 | 5 => a ^= 5 * (id % 2),
                2 => continue,
                _ => b = b.wrapping_add(turn),
            }
            (a, b) = (b, a);
        }
        a.wrapping_sub(b.wrapping_mul(3))
    });
}

#[test]
fn pointers_reach_parts_of_variables_and_short_circuits_skip_effects() {
    let work = "struct Heap { len: u32, cells: array<vec2u, 5> }
    var<private> calls: u32 = 100;
    fn push(heap: ptr<function, Heap>, value: u32) -> bool {
        calls++;
        (*heap).cells[(*heap).len][value % 2] = value;
        (*heap).len++;
        return value % 3 == 0;
    }
    fn work(x: u32, id: u32) -> u32 {
        var heap: Heap;
        if (push(&heap, x) && push(&heap, id)) || push(&heap, x >> 4) { calls *= 2; }
        let last = heap.cells[heap.len - 1];
        return last.x ^ (last.y << 1) ^ heap.cells[4].x ^ calls;
    }";
    check(work, |x, id| {
        let mut pushed = Vec::new();
        let mut push = |value: u32| {
            pushed.push(value);
            value.is_multiple_of(3)
        };
        let factor = if push(x) && push(id) || push(x >> 4) { 2 } else { 1 };
        let last = pushed[pushed.len() - 1];
        (last << (last % 2)) ^ ((100 + pushed.len() as u32) * factor)
    });
}

#[test]
fn arithmetic_on_indices_is_right_where_it_wraps_or_crosses() {
    let work = "fn work(x: u32, id: u32) -> u32 {
        let falling = 700 - id;
        let steep = id * 0x01000193u;
        var total = falling / 3 + (falling >> 2) + steep % 1000 + min(id * 2, falling) + (id * 12 + 5) / 4;
        if (id >= 37) & (i32(falling) > -90) { total += (id * 4 + 1) >> 2; }
        if id * 3 <= falling { total ^= 1; }
        if (steep < 0x90000000u) | (id == 1030) { total ^= 2; }
        return total + u32(id > 1100) + u32(i32(id) - 500 < 0) + (id & 63);
    }";
    check(work, |_, id| {
        let (falling, steep) = (700_u32.wrapping_sub(id), id.wrapping_mul(0x0100_0193));
        let mut total =
            falling / 3 + (falling >> 2) + steep % 1000 + falling.min(id * 2) + id * 3 + 1;
        total += if (37..790).contains(&id) { id } else { 0 };
        total ^= u32::from(id * 3 <= falling) | u32::from(steep < 0x9000_0000 || id == 1030) << 1;
        total + u32::from(id > 1100) + u32::from(id < 500) + id % 64
    });
}

#[test]
fn builtin_inputs_are_right_along_three_axes() {
    for size @ [x, y, z] in [[3, 2, 2], [1, 5, 1], [8, 8, 5]] {
        let wgsl = format!(
            "@compute @workgroup_size({x}, {y}, {z}) fn main(
                @builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_id) local: vec3u,
                @builtin(local_invocation_index) index: u32, @builtin(workgroup_id) group: vec3u,
                @builtin(num_workgroups) grid: vec3u,
            ) {{
                let at = id.x + grid.x * {x} * (id.y + grid.y * {y} * id.z);
                output[at] = dot(group, vec3(1, 16, 256)) + dot(local, vec3(1, 16, 256)) * 4096 + index * 1000003;
            }}"
        );
        let [width, height, depth] = [5 * x, 3 * y, 2 * z];
        let expected = (0..width * height * depth).map(|at| {
            let id = [at % width, at / width % height, at / width / height];
            let [group, local] = [u32::wrapping_div, u32::wrapping_rem]
                .map(|part| [0, 1, 2].map(|axis| part(id[axis], size[axis])));
            let digits = |it: [u32; 3]| it[0] + it[1] * 16 + it[2] * 256;
            digits(group)
                + digits(local) * 4096
                + (local[0] + x * (local[1] + y * local[2])) * 1_000_003
        });
        let expected: Vec<_> = expected.collect();
        assert_same(&run_on(cpu(), &wgsl, &[0], expected.len(), [5, 3, 2]), &expected);
    }
}

#[test]
fn structs_matrices_and_halves_lie_where_wgsl_puts_them() {
    let wgsl = "enable f16;
        struct Record { flag: u32, axis: vec3f, turn: mat2x3f, @align(8) small: vec3h, big: u64 }
        struct All { count: u32, records: array<Record> }
        @group(0) @binding(0) var<storage, read_write> all: All;
        @compute @workgroup_size(3) fn main(@builtin(local_invocation_index) lane: u32) {
            let n = f32(lane);
            all.records[lane] = Record(lane, vec3(n), mat2x3f(1, 2, 3, 4, 5, n), vec3h(7, 8, 9), u64(lane) << 32);
            all.records[lane].small[lane] = 0.5h;
            all.count = arrayLength(&all.records);
        }";
    let done = cpu().shader_task(wgsl).output_bytes(16 + 3 * 80).grid([1; 3]).run().unwrap();
    let words = done.to_vec::<u32>(0).unwrap();
    assert_eq!(words[0], 3);
    for (lane, record) in words[4..].chunks(20).enumerate() {
        let n = lane as f32;
        let floats = [4, 5, 6, 8, 9, 10, 12, 13, 14].map(|at| f32::from_bits(record[at]));
        assert_eq!(floats, [n, n, n, 1.0, 2.0, 3.0, 4.0, 5.0, n]);
        let mut small = [7.0, 8.0, 9.0].map(f16::from_f32);
        small[lane] = f16::from_f32(0.5);
        assert_eq!(bytemuck::cast_slice::<_, f16>(&record[16..18])[..3], small);
        assert_eq!([record[0], record[18], record[19]], [lane as u32, 0, lane as u32]);
    }
}

#[test]
fn overrides_size_workgroups_and_their_memory() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "override width: u32; override twice = width * 2;
        var<workgroup> row: array<u32, width>;
        @compute @workgroup_size(width) fn main(@builtin(local_invocation_index) lane: u32) {
            row[lane] = lane + twice;
            workgroupBarrier();
            values[lane] = row[width - 1 - lane];
        }")]
    struct Mirror<'a> {
        values: &'a mut [u32],
        width: u32,
    }
    for width in [3, 70] {
        let mut values = vec![0; width as usize];
        cpu().dispatch(Mirror { values: &mut values, width }, [1; 3]).unwrap();
        assert_same(&values, &(2 * width..3 * width).rev().collect::<Vec<_>>());
    }
}

#[test]
fn an_index_out_of_range_touches_nothing_else() {
    let wgsl = "@compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {
        var small = array(1u, 2u);
        var beside = array(7u, 7u);
        small[lane] = 9;
        output[lane + 2] = input[lane * 0x40000001u] * 0 + beside[lane % 2];
    }";
    assert_eq!(run_on(cpu(), wgsl, &[1], 4, [1; 3]), [0, 0, 7, 7]);
}
