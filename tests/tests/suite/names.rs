//! Names, files and aliases: the ways a struct and its shader find each other.

use gigabind::{GpuBindings, GpuType, wgpu};

use crate::support::gpu;

#[derive(GpuBindings)]
#[gpu(shader = "shaders/two_kernels.wgsl", include = ["shaders/shared.wgsl"], entry = "double")]
struct Double<'a> {
    value: &'a mut [u32],
}

#[derive(GpuBindings)]
#[gpu(shader = "shaders/two_kernels.wgsl", entry = "copy")]
struct Shift<'a> {
    original: &'a Vec<u32>,
    copied: &'a mut Vec<u32>,
}

#[test]
fn one_file_holds_several_kernels() {
    let (mut original, mut copied) = (vec![1, 2], vec![0, 0]);
    gpu().run(Double { value: &mut original }).unwrap();
    gpu().run(Shift { original: &original, copied: &mut copied }).unwrap();
    assert_eq!(copied, [3, 5]);
}

#[derive(GpuBindings)]
#[gpu(wgsl = "const TABLE = array(1u, 2u); var<private> unchanged = 5u;
fn kernel() { goal = kind + index + step + value + at + TABLE[1] + unchanged; min = goal; }")]
struct Awkward<'a> {
    #[gpu(name = "goal")]
    target: &'a mut [u32],
    #[gpu(name = "kind")]
    r#type: u32,
    #[gpu(reduce = min)]
    min: &'a mut u32,
    index: &'a [u32],
    step: u32,
    value: u32,
    #[gpu(halo = 0, edge = clamp)]
    at: &'a [u32],
}

#[test]
fn fields_may_share_names_with_built_ins_that_go_unused() {
    let (mut target, mut min) = ([0; 2], u32::MAX);
    gpu()
        .run(Awkward {
            target: &mut target,
            r#type: 10,
            min: &mut min,
            index: &[200, 100],
            step: 1000,
            value: 10_000,
            at: &[1, 2],
        })
        .unwrap();
    assert_eq!((target, min), ([11_218, 11_119], 11_119));
}

mod metric {
    #[derive(Clone, Copy, gigabind::GpuType)]
    #[repr(C)]
    pub(super) struct Length {
        pub metres: f32,
    }
}

mod imperial {
    #[derive(Clone, Copy, gigabind::GpuType)]
    #[gpu(name = "Feet")]
    #[repr(C)]
    pub(super) struct Length {
        #[gpu(name = "count", as = f32)]
        pub feet: super::Real,
    }
}

type Real = f32;
type Reals<'a> = &'a mut [Real];
const TAPS: usize = 5;

#[derive(GpuBindings)]
#[gpu(
    wgsl = "struct Length { metres: f32 } fn kernel() { sum = a.metres + b.count * scale + taps[4]; }"
)]
struct Aliased<'a> {
    a: &'a [metric::Length],
    b: imperial::Length,
    #[gpu(as = f32)]
    scale: Real,
    #[gpu(as = [f32; 5])]
    taps: [f32; TAPS],
    #[gpu(as = &mut [f32])]
    sum: Reals<'a>,
}

#[test]
fn aliases_renamed_types_and_a_struct_that_the_shader_declares() {
    let mut sum = [0.0];
    let (a, b) = (&[metric::Length { metres: 1.0 }], imperial::Length { feet: 4.0 });
    gpu()
        .run(Aliased { a, b, scale: 0.25, taps: [0.0, 0.0, 0.0, 0.0, 8.0], sum: &mut sum })
        .unwrap();
    assert_eq!(sum, [10.0]);
}

#[test]
fn types_declared_inside_a_function_or_by_a_macro() {
    macro_rules! stamp {
        ($($module:ident),*) => {$(
            mod $module {
                #[derive(Clone, Copy, gigabind::GpuType)]
                #[repr(C)]
                #[expect(unreachable_pub, reason = "only `pub` types export a macro")]
                pub struct Cell { pub n: u32 }
            }
        )*};
    }
    stamp!(first, second);

    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { pair.a.n += pair.b[1].n; }")]
    struct Local<'a> {
        pair: &'a mut [Pair],
    }
    #[derive(Clone, Copy, GpuType)]
    #[repr(C)]
    struct Pair {
        a: first::Cell,
        b: [second::Cell; 2],
    }
    let mut pairs =
        [Pair { a: first::Cell { n: 1 }, b: [second::Cell { n: 10 }, second::Cell { n: 20 }] }];
    gpu().run(Local { pair: &mut pairs }).unwrap();
    assert_eq!(pairs[0].a.n, 21);
}

#[test]
fn the_shader_and_the_layout_make_a_pipeline() {
    let entries = Shift::layout_entries();
    let kinds: Vec<_> = entries.iter().map(|entry| (entry.binding, entry.ty)).collect();
    let buffer =
        |ty| wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    let storage = |read_only| buffer(wgpu::BufferBindingType::Storage { read_only });
    assert_eq!(
        kinds,
        [(0, storage(true)), (1, storage(false)), (2, buffer(wgpu::BufferBindingType::Uniform))]
    );

    let device = gpu().device();
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let group = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
        label: None,
        entries: &entries,
    });
    let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
        label: None,
        bind_group_layouts: &[Some(&group)],
        immediate_size: 0,
    });
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(Shift::WGSL.into()),
    });
    let compilation_options = wgpu::PipelineCompilationOptions::default();
    let _pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label: None,
        layout: Some(&layout),
        module,
        entry_point: None,
        compilation_options,
        cache: None,
    });
    assert!(pollster::block_on(scope.pop()).is_none());
}
