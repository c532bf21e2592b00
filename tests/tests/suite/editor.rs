//! A kernel in a file, with the declarations that the derive writes for editors.

use gigabind::runtime::check_shader;
use gigabind::{GpuBindings, GpuType};

use crate::support::gpu;

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Star {
    mass: f32,
}

#[derive(GpuBindings)]
#[gpu(shader = "shaders/every-role.wgsl", include = ["shaders/twice.wgsl"], declarations)]
struct EveryRole<'a> {
    x: &'a mut [f32],
    #[gpu(rows = 2)]
    row: &'a [f32],
    #[gpu(whole, rows = 2)]
    t: &'a [Star],
    #[gpu(halo = 1, edge = zero)]
    u: &'a [f32],
    #[gpu(atomic)]
    bins: &'a mut [u32],
    #[gpu(append)]
    hits: &'a mut Vec<u32>,
}

#[test]
fn the_import_changes_nothing() {
    let (mut x, t) = ([0.0; 2], [10.0, 20.0].map(|mass| Star { mass }));
    gpu()
        .run(EveryRole {
            x: &mut x,
            row: &[1.0, 2.0, 3.0, 4.0],
            t: &t,
            u: &[0.0, 0.5],
            bins: &mut [0; 2],
            hits: &mut Vec::new(),
        })
        .unwrap();
    assert_eq!(x, [16.5, 34.0]);
}

#[test]
fn the_declarations_complete_the_kernel_and_offer_what_it_does_not_use() {
    let (kernel, declarations) = (
        include_str!("../../shaders/every-role.wgsl"),
        include_str!("../../shaders/every_role_declarations.wgsl"),
    );
    let check = |kernel: &str| check_shader("kernel", &format!("{kernel}\n{declarations}"));
    check(kernel).unwrap();
    check("fn kernel() { x = row_at4(t_rows()).w + u; bins_add(index64().y, bins_len()); }")
        .unwrap();
    for mistake in ["x = t_at(0u);", "row_set(0u, x);", "hits_push(x);", "x = t_at(0u, 0u).size;"] {
        let error = check(&format!("fn kernel() {{\n{mistake}\n}}")).unwrap_err();
        assert_eq!(error.position().map(|it| it.line), Some(2), "{error}");
    }
}
