//! Textures: their pixels on the host, and their accessors in both kinds of kernel.

use gigabind::formats::*;
use gigabind::{
    ChannelOrder, Error, Gpu, GpuBindings, Mismatch, Texture, Texture1d, Texture2d, Texture3d,
    TextureSampler, f16, wgpu,
};

use crate::support::{
    Case, assert_same, bare_device, builder, default_limits, for_all_cases, gpu, lacks, noise,
};

/// `swap` exchanges red and blue.
fn round_trip<F: TextureFormat, const D: usize>(
    case: &Case,
    make: fn(u32) -> F::Pixel,
    swap: fn(F::Pixel) -> F::Pixel,
) where
    F::Pixel: PartialEq + std::fmt::Debug,
{
    let size: [u32; D] = std::array::from_fn(|axis| {
        1 + case.below([[700, 0, 0], [67, 9, 0], [13, 5, 4]][D - 1][axis]) as u32
    });
    let pixels = case.values(size.iter().product::<u32>() as usize, make);
    let orders = [0, 1].map(|_| [ChannelOrder::Rgba, ChannelOrder::Bgra][case.below(2)]);
    let mut texture = case.gpu.texture::<F, D>(size).unwrap();
    let (source, mut exported) =
        (case.place(&pixels), case.place(&case.values(pixels.len(), make)));
    texture.import(source.get(), orders[0]).unwrap();
    texture.export(exported.get_mut(), orders[1]).unwrap();
    exported.expect(
        &pixels
            .iter()
            .map(|it| if orders[0] == orders[1] { *it } else { swap(*it) })
            .collect::<Vec<_>>(),
    );
    assert_eq!(texture.size(), size);
}

fn swap<T>([r, g, b, a]: [T; 4]) -> [T; 4] {
    [b, g, r, a]
}

/// Any finite float, subnormals included.
fn float(bits: u32) -> f32 {
    f32::from_bits(if bits.is_multiple_of(8) { bits & 0x807f_ffff } else { bits & !(1 << 23) })
}

#[test]
fn every_format_makes_the_round_trip_at_any_width_in_either_order() {
    for_all_cases(0, |case| match case.below(6) {
        0 => round_trip::<R32Float, 1>(case, float, |it| it),
        1 => round_trip::<R32Uint, 3>(case, |n| n, |it| it),
        2 => round_trip::<R32Sint, 2>(case, |n| n as i32, |it| it),
        3 => round_trip::<Rgba8Unorm, 2>(case, u32::to_le_bytes, swap),
        4 => round_trip::<Rgba16Float, 3>(
            case,
            |n| [0, 5, 10, 16].map(|by| f16::from_bits((n >> by) as u16 & !(1 << 10))),
            swap,
        ),
        _ => round_trip::<Rgba32Float, 2>(
            case,
            |n| [0, 5, 10, 16].map(|by| float(n.rotate_left(by))),
            swap,
        ),
    });
}

#[test]
fn a_4096_by_4096_rgba32float_round_trip_and_an_odd_one() {
    for [width, height] in [[4096, 4096], [1021, 3]] {
        let pixels: Vec<_> =
            (0..width * height).map(|i| [i as f32, -(i as f32), (i % width) as f32, 0.5]).collect();
        let texture =
            default_limits().upload_texture::<Rgba32Float, 2>([width, height], &pixels).unwrap();
        assert_same(&texture.to_vec().unwrap(), &pixels);
    }
}

/// The round trip alone would not notice a mistake that both directions share.
#[test]
fn wgpu_finds_the_pixels_where_they_belong() {
    let pixels: Vec<_> = (0..128).map(|i| noise(i, 1).to_le_bytes()).collect();
    let mut texture = gpu().texture::<Rgba8Unorm, 2>([64, 2]).unwrap();
    pollster::block_on(texture.import_async(&pixels, ChannelOrder::Bgra)).unwrap();
    let (copy, raw) = (gpu().zeros::<[u8; 4]>(128).unwrap(), texture.texture().unwrap());
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(256), ..Default::default() };
    let mut encoder = gpu().device().create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        raw.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer: &copy.buffer().unwrap(), layout },
        raw.size(),
    );
    gpu().device().queue().submit([encoder.finish()]);
    assert_same(&copy.to_vec().unwrap(), &pixels.into_iter().map(swap).collect::<Vec<_>>());
}

#[derive(GpuBindings)]
#[gpu(shape = to, wgsl = "
fn kernel() {
    let left = source_load_masked(coord() - vec2(1u, 0u), vec4(true, false, true, true));
    if coord().y > 0u { to_store_masked(coord(), left + vec4(vec2<f32>(source_size()), 0.5, 9.0), vec4(true, true, true, false)); }
    to_store(coord() + to_size(), vec4(-1.0));
}")]
struct Shift<'a> {
    #[gpu(out_of_range = zero)]
    source: &'a Texture2d<Rgba32Float>,
    #[gpu(out)]
    #[gpu(out_of_range = zero)]
    to: &'a mut Texture2d<Rgba16Float>,
}

#[test]
fn masked_channels_and_pixels_out_of_range_are_zero() {
    for_all_cases(0, |case| {
        let [width, height] = [1 + case.below(90), 1 + case.below(9)];
        let (size, pixels) = (
            [width as u32, height as u32],
            case.values(width * height, |n| n.to_le_bytes().map(f32::from)),
        );
        let source = &case.gpu.upload_texture(size, &pixels).unwrap();
        let mut to = case.gpu.upload_texture(size, &vec![[f16::ONE; 4]; pixels.len()]).unwrap();
        case.gpu.run(Shift { source, to: &mut to }).unwrap();
        let expected = |i: usize| {
            let [r, _, b, _] = if i.is_multiple_of(width) { [0.0; 4] } else { pixels[i - 1] };
            if i < width { [0.0; 4] } else { [r + width as f32, height as f32, b + 0.5, 0.0] }
                .map(f16::from_f32)
        };
        assert_same(&to.to_vec().unwrap(), &(0..pixels.len()).map(expected).collect::<Vec<_>>());
    });
}

#[derive(GpuBindings)]
#[gpu(
    wgsl = "fn kernel() { found = vec3(line_sample(at.x).r, plane_sample(at.xy).g, volume_sample(at).r); }"
)]
struct Probe<'a> {
    at: &'a [[f32; 3]],
    #[gpu(out)]
    found: &'a mut [[f32; 3]],
    line: &'a Texture1d<R32Float>,
    plane: &'a Texture<Rgba32Float, 2>,
    volume: &'a Texture3d<R32Float>,
}

#[test]
fn sampling_interpolates_between_centres_and_clamps_with_no_device_feature() {
    let (device, _queue) = bare_device();
    let gpu = Gpu::from_device(device).unwrap();
    // Interpolation reproduces a function that is linear along each axis.
    let field = |[x, y, z]: [f32; 3]| 3.0 * x + 20.0 * y + 100.0 * z + x * y * z;
    let pixels: Vec<_> =
        (0..60).map(|i| field([i % 5, i / 5 % 4, i / 20].map(|it| it as f32))).collect();
    let line = &gpu.upload_texture([5], &pixels[..5]).unwrap();
    let plane = &gpu
        .upload_texture(
            [5, 4],
            &pixels[..20].iter().map(|it| [0.0, *it, 0.0, 0.0]).collect::<Vec<_>>(),
        )
        .unwrap();
    let volume = &gpu.upload_texture([5, 4, 3], &pixels).unwrap();
    let at: &Vec<_> = &(0..500)
        .map(|i| [0, 1, 2].map(|axis| (noise(i, axis) % 1400) as f32 / 1000.0 - 0.2))
        .collect();
    let mut found = vec![[0.0; 3]; 500];
    gpu.run(Probe { at, found: &mut found, line, plane, volume }).unwrap();
    for (at, found) in at.iter().zip(found) {
        let [x, y, z] = [(0, 5.0), (1, 4.0), (2, 3.0)]
            .map(|(axis, size)| (at[axis] * size - 0.5_f32).clamp(0.0, size - 1.0));
        let expected = [[x, 0.0, 0.0], [x, y, 0.0], [x, y, z]].map(field);
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3),
            "{found:?} is not {expected:?}"
        );
    }
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(2, 2, 2)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    counts_store(id, counts_load(id) * 2 + vec4(i32(textureLoad(steps, id.x % 2u, 0).r)));
}")]
struct Accumulate<'a> {
    counts: &'a mut Texture3d<R32Sint>,
    steps: &'a Texture1d<R32Uint>,
}

#[test]
fn a_workgroup_kernel_updates_a_texture_in_place() {
    let pixels: Vec<_> = (0..3 * 5 * 7).map(|i| i - 50).collect();
    let (mut counts, steps) = (
        gpu().upload_texture([3, 5, 7], &pixels).unwrap(),
        gpu().upload_texture([2], &[10, 20]).unwrap(),
    );
    for _ in 0..2 {
        gpu().dispatch(Accumulate { counts: &mut counts, steps: &steps }, [2, 3, 4]).unwrap();
    }
    let expected = pixels.iter().enumerate().map(|(i, held)| 4 * held + 3 * [10, 20, 10][i % 3]);
    assert_same(&counts.to_vec().unwrap(), &expected.collect::<Vec<_>>());
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@group(0) @binding(0) var smooth_: sampler;
@group(0) @binding(1) var small: texture_2d<f32>;
@group(1) @binding(1) var large: texture_storage_2d<rgba32float, write>;
@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    textureStore(large, id.xy, textureSampleLevel(small, smooth_, (vec2<f32>(id.xy) + 0.5) / vec2(4.0, 1.0), 0.0));
}")]
struct Enlarge<'a> {
    #[gpu(name = "smooth_")]
    sampler: TextureSampler,
    small: &'a Texture2d<Rgba8Unorm>,
    large: &'a mut Texture2d<Rgba32Float>,
}

#[test]
fn an_existing_shader_samples_with_a_sampler() {
    let (small, mut large) = (
        &gpu().upload_texture([2, 1], &[[0; 4], [255; 4]]).unwrap(),
        gpu().texture([4, 1]).unwrap(),
    );
    let samplers = [
        (TextureSampler::LINEAR, [0.0, 0.25, 0.75, 1.0]),
        (TextureSampler::NEAREST, [0.0, 0.0, 1.0, 1.0]),
        (
            TextureSampler::LINEAR.with_address_mode(wgpu::AddressMode::Repeat),
            [0.25, 0.25, 0.75, 0.75],
        ),
    ];
    for (sampler, expected) in samplers {
        gpu().dispatch(Enlarge { sampler, small, large: &mut large }, [1; 3]).unwrap();
        let found = large.to_vec().unwrap();
        assert!(found.iter().zip(expected).all(|(a, b)| (a[0] - b).abs() < 0.01), "{found:?}");
    }
}

#[derive(GpuBindings)]
#[gpu(shape = image, wgsl = "fn kernel() { image_store(index(), 1.0 - image_load(index())); }")]
struct Invert<'a> {
    image: &'a mut Texture1d<Rgba32Float>,
}

#[test]
fn updating_four_channels_in_place_works_or_names_its_feature() {
    if lacks(gigabind::wgpu::Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
        return;
    }
    let invert = |gpu: &Gpu| {
        let mut image = gpu.upload_texture([2], &[[0.25; 4], [3.0; 4]])?;
        gpu.run(Invert { image: &mut image }).and_then(|_| image.to_vec())
    };
    assert_eq!(invert(gpu()).unwrap(), [[0.75; 4], [-2.0; 4]]);
    let (device, _queue) = bare_device();
    assert!(matches!(
        invert(&Gpu::from_device(device).unwrap()),
        Err(Error::MissingFeature { .. })
    ));
}

#[test]
fn refusals_say_what_to_do_and_a_texture_counts_towards_the_budget() {
    let error = default_limits().texture::<R32Float, 2>([8193, 1]).unwrap_err();
    assert!(matches!(error, Error::Limit { limit: "max_texture_dimension_2d", needed: 8193, .. }));
    assert!(error.to_string().contains("`shape`"), "{error}");
    assert!(matches!(
        gpu().texture::<R32Float, 2>([4, 0]),
        Err(Error::Mismatch { problem: Mismatch::Empty { .. }, .. })
    ));
    let short = gpu().upload_texture::<R32Float, 2>([4, 2], &[0.0; 7]);
    assert!(matches!(
        short,
        Err(Error::Mismatch { problem: Mismatch::Items { items: 7, other_items: 8, .. }, .. })
    ));

    let frugal = builder().memory_budget(1 << 20).build().unwrap();
    let mut image = frugal.texture::<Rgba32Float, 1>([1000]).unwrap();
    assert!(matches!(
        gpu().run(Invert { image: &mut image }),
        Err(Error::Mismatch { problem: Mismatch::OtherDevice { .. }, .. })
    ));
    assert!(matches!(
        frugal.texture::<R32Uint, 2>([512, 512]),
        Err(Error::OutOfMemory { needed: 1_048_576, .. })
    ));
    drop(image);
    assert_eq!(
        frugal.texture::<R32Uint, 2>([512, 512]).map(|_kept| frugal.memory_in_use()).unwrap(),
        1 << 20
    );
}
