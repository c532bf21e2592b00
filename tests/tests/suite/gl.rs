//! What GL would get wrong in silence is refused there. It needs Mesa's llvmpipe.

use gigabind::formats::R32Uint;
use gigabind::{Error, Gpu, GpuBindings, wgpu};
use gigabind_accuracy::{measure, operands, operations};

use crate::support::{assert_same, builder, noisy};

fn open() -> Gpu {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::GL;
    let adapter =
        pollster::block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()));
    let adapter = adapter.expect("GL must be installed");
    let (device, _queue) = pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    builder().adopt(device).unwrap()
}

#[test]
fn what_it_would_get_wrong_is_refused() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "@compute @workgroup_size(1) fn main() { y[0] = turn[1].y; }")]
    struct InHeader<'a> {
        y: &'a mut [f32],
        turn: [[f32; 2]; 2],
    }
    #[derive(GpuBindings)]
    #[gpu(wgsl = "
        @group(0) @binding(1) var<uniform> turn: mat2x2f;
        @compute @workgroup_size(1) fn main() { y[0] = turn[1].x; }")]
    struct InUniform<'a> {
        y: &'a mut [f32],
        turn: [[f32; 2]; 2],
    }
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { y = turn[1].x; }")]
    struct InItems<'a> {
        y: &'a mut [f32],
        turn: [[f32; 2]; 2],
    }
    let (gpu, mut y, turn) = (open(), [0.0], [[1.0, 2.0], [3.0, 4.0]]);
    let error = gpu.dispatch(InUniform { y: &mut y, turn }, [1; 3]).unwrap_err();
    assert!(
        matches!(error, Error::Shader { .. }) && error.to_string().contains("`turn`"),
        "{error}"
    );
    gpu.run(InItems { y: &mut y, turn }).unwrap();
    assert_eq!(y, [3.0]);
    gpu.dispatch(InHeader { y: &mut y, turn }, [1; 3]).unwrap();
    assert_eq!(y, [4.0]);

    assert!(matches!(gpu.texture::<R32Uint, 1>([6]), Err(Error::Limit { .. })));
    assert!(matches!(gpu.texture::<R32Uint, 3>([1, 2, 3]), Err(Error::Limit { .. })));
    for size in [[6, 1], [1, 6], [2, 3]] {
        let texture = gpu.upload_texture::<R32Uint, 2>(size, &noisy(6)).unwrap();
        assert_same(&texture.to_vec().unwrap(), &noisy(6));
    }
}

#[test]
fn floats_meet_their_bounds() {
    let (gpu, operands) = (open(), operands::<f32>(1000));
    // GL has no 64-bit integers.
    for operation in operations::<f32>().iter().filter(|it| !it.wgsl.contains("64(")) {
        let worst = pollster::block_on(measure(&gpu, operation, &operands, false)).unwrap();
        assert!(worst.meets(operation), "{}: {worst:?}", operation.wgsl);
    }
}
