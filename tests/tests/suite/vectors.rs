//! num-complex's numbers and glam's `Vec3A` in WGSL, and the structs that NumPy packs.

use gigabind::runtime::{Field, Kernel, Type};
use gigabind::{GpuBindings, GpuType, f16};
use glam::{Vec3A, vec3a};
use num_complex::{Complex, Complex32};

use crate::support::{assert_same, every_device, gpu, noise};

fn small(index: usize, seed: u32) -> f32 {
    (noise(index, seed) % 17) as f32 - 8.0
}

#[test]
fn a_complex_number_is_a_vector_of_two() {
    #[derive(GpuBindings)]
    #[gpu(
        wgsl = "fn kernel() { z = vec2(z.x * by.x - z.y * by.y, z.x * by.y + z.y * by.x); total = z; }"
    )]
    struct Turn<'a> {
        z: &'a mut [Complex<f32>],
        by: Complex32,
        #[gpu(reduce = sum)]
        total: &'a mut num_complex::Complex<f32>,
    }
    let (before, by) = (
        Vec::from_iter((0..999).map(|it| Complex::new(small(it, 0), small(it, 1)))),
        Complex::new(2.0, -3.0),
    );
    let (mut z, mut total) = (before.clone(), Complex::ZERO);
    gpu().run(Turn { z: &mut z, by, total: &mut total }).unwrap();
    assert_same(&z, &Vec::from_iter(before.iter().map(|it| it * by)));
    assert_eq!(total, z.iter().sum());
}

#[derive(Clone, Copy, Debug, PartialEq, GpuType)]
#[repr(C)]
struct Body {
    position: Vec3A,
    mass: [f32; 4],
    trail: [Vec3A; 2],
}

/// One whose fourth lane holds what must never be read.
fn point(index: usize) -> Vec3A {
    Vec3A::from_vec4(glam::vec4(small(index, 0), small(index, 1), small(index, 2), f32::NAN))
}

#[test]
fn a_padded_vector_has_three_components_in_every_role() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() {
        body.position += cross(v_at(1), axis) * body.mass.y + body.trail[1];
        body.trail[0] = table_at(index() % 2u) * dot(v, v);
        total = v;
        if v.x > 6.0 { far_push(v); }
    }")]
    struct Move<'a> {
        body: &'a mut [Body],
        #[gpu(halo = 1, edge = wrap)]
        v: &'a [Vec3A],
        #[gpu(whole)]
        table: &'a [Vec3A],
        axis: Vec3A,
        #[gpu(reduce = sum)]
        total: &'a mut Vec3A,
        #[gpu(append)]
        far: &'a mut Vec<Vec3A>,
    }
    let (v, table, axis) =
        (Vec::from_iter((0..301).map(point)), [point(400), point(401)], point(402));
    let before = |it: usize| Body {
        position: point(it + 7),
        mass: [1.0, small(it, 3), 2.0, 3.0],
        trail: [point(it + 8), point(it + 9)],
    };
    let after = |it: usize| {
        let Body { position, mass, trail } = before(it);
        let position = position + v[(it + 1) % 301].cross(axis) * mass[1] + trail[1];
        Body { position, mass, trail: [table[it % 2] * v[it].length_squared(), trail[1]] }
    };
    for gpu in every_device() {
        let (mut body, mut total, mut far) =
            (Vec::from_iter((0..301).map(before)), Vec3A::ONE, Vec::new());
        gpu.run(Move {
            body: &mut body,
            v: &v,
            table: &table,
            axis,
            total: &mut total,
            far: &mut far,
        })
        .unwrap();
        assert_same(&body, &Vec::from_iter((0..301).map(after)));
        assert_same(&far, &Vec::from_iter(v.iter().copied().filter(|it| it.x > 6.0)));
        assert_eq!(total, v.iter().sum::<Vec3A>() + 1.0);
    }
}

#[test]
fn a_padded_vector_matches_an_existing_shader() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
        @group(0) @binding(0) var<storage, read_write> p: array<vec3f>;
        @group(0) @binding(1) var<uniform> by: vec3f;
        @compute @workgroup_size(1) fn main(@builtin(workgroup_id) id: vec3u) { p[id.x] = p[id.x].zxy + by; }")]
    struct Shift<'a> {
        p: &'a mut [Vec3A],
        by: Vec3A,
    }
    let mut p = [vec3a(1.0, 2.0, 3.0), vec3a(4.0, 5.0, 6.0)];
    gpu().dispatch(Shift { p: &mut p, by: vec3a(10.0, 20.0, 30.0) }, [2, 1, 1]).unwrap();
    assert_eq!(p, [vec3a(13.0, 21.0, 32.0), vec3a(16.0, 24.0, 35.0)]);
}

#[test]
fn a_struct_that_is_described_at_run_time_may_be_packed_and_hold_bools() {
    let inner = Type::structure("Inner", [("tag", Type::of::<u8>()), ("count", Type::of::<i32>())]);
    let members = [
        ("flag", Type::named("bool").unwrap()),
        ("weight", Type::of::<f32>()),
        ("half", Type::of::<f16>()),
        ("many", Type::array(inner, 40)),
        ("last", Type::of::<i16>()),
    ];
    let text = "fn kernel() {
        r.flag = !r.flag; r.weight *= 2.0; r.half += 1.0; r.last -= 1;
        for (var i = 0; i < 40; i++) { r.many[i].count -= i32(r.many[i].tag); }
    }";
    let field = Field::array("r", Type::structure("Packed", members)).mutable();
    let kernel = Kernel::builder("packed", text).field(field).build().unwrap();
    let record = |it: usize, step: u8| {
        let (float, tag) = (f32::from(step), |at: usize| noise(it, at as u32) as u8);
        let count =
            |at| (noise(at, it as u32) as i32 / 2 - i32::from(step * tag(at))).to_le_bytes();
        let many = Vec::from_iter((0..40).flat_map(|at| [&[tag(at)][..], &count(at)].concat()));
        let (weight, half) =
            (small(it, 0) * 1.1 * (1.0 + float), f16::from_f32(small(it, 1) + float));
        let last = it as i16 - 20 - i16::from(step);
        [
            &[(it as u8 + step) % 2][..],
            &weight.to_le_bytes(),
            &half.to_le_bytes(),
            &many,
            &last.to_le_bytes(),
        ]
        .concat()
    };
    let mut bytes = Vec::from_iter((0..41).flat_map(|it| record(it, 0)));
    gpu().run(kernel.arguments().output("r", &mut bytes)).unwrap();
    assert_same(&bytes, &Vec::from_iter((0..41).flat_map(|it| record(it, 1))));
}
