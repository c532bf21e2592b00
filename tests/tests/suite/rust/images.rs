//! Textures in kernels that are written in Rust.

use gigabind::formats::{R32Float, R32Sint, R32Uint, Rgba8Unorm, Rgba16Float, Rgba32Float};
use gigabind::view::{Group, Image, Item};
use gigabind::{Error, Fault, GpuBindings, Texture1d, Texture2d, Texture3d, f16, gpu};
use glam::Vec4;

use super::groups::devices;
use crate::support::{assert_same, noise};

const SIZE: [u32; 2] = [37, 21];

fn pixels() -> Vec<[u8; 4]> {
    Vec::from_iter((0..37 * 21).map(|at| noise(at, 0).to_le_bytes()))
}

#[derive(GpuBindings)]
#[gpu(kernel = blur, shape = soft)]
struct Blur<'a> {
    sharp: &'a Texture2d<Rgba8Unorm>,
    soft: &'a mut Texture2d<Rgba8Unorm>,
}

#[gpu]
fn clamped(image: &Image<Rgba8Unorm>, x: i32, y: i32) -> Vec4 {
    let [width, height] = image.size();
    image.load([(x.max(0) as u32).min(width - 1), (y.max(0) as u32).min(height - 1)]).into()
}

#[gpu]
fn blur(item: Item<2>, sharp: &Image<Rgba8Unorm>, soft: &Image<Rgba8Unorm, 2>) {
    let [x, y] = item.coord().map(|it| it as i32);
    let sum: Vec4 = (0..9).map(|at| clamped(sharp, x + at % 3 - 1, y + at / 3 - 1)).sum();
    soft.store(item.coord(), (sum / 9.0).into());
}

#[derive(GpuBindings)]
#[gpu(kernel = blur_in_tiles)]
struct TiledBlur<'a> {
    sharp: &'a Texture2d<Rgba8Unorm>,
    soft: &'a mut Texture2d<Rgba8Unorm>,
}

#[gpu]
fn blur_in_tiles(group: Group<8, 8>, sharp: &Image<Rgba8Unorm>, soft: &Image<Rgba8Unorm>) {
    let (left, top) = (8 * group.id()[0], 8 * group.id()[1]);
    let mut tile = [[Vec4::ZERO; 10]; 10];
    group.each(|lane| {
        for at in (lane.index()..100).step_by(64) {
            tile[at / 10][at % 10] =
                clamped(sharp, (left + at % 10) as i32 - 1, (top + at / 10) as i32 - 1);
        }
    });
    group.each(|lane| {
        let (position, [width, height]) =
            ([left + lane.x, top + lane.y].map(|it| it as u32), soft.size());
        if position[0] < width && position[1] < height {
            let sum: Vec4 = (0..9).map(|at| tile[lane.y + at / 3][lane.x + at % 3]).sum();
            soft.store(position, (sum / 9.0).into());
        }
    });
}

#[test]
fn a_blur_is_the_mean_of_nine_bytes_on_the_host_by_items_and_in_tiles() {
    let sum = |at: i32, channel: usize| {
        let byte = |k: i32| {
            pixels()[((at / 37 + k / 3 - 1).clamp(0, 20) * 37 + (at % 37 + k % 3 - 1).clamp(0, 36))
                as usize][channel]
        };
        (0..9).map(|k| u32::from(byte(k))).sum::<u32>()
    };
    // A device may store a value that is up to 0.6 of a step away, which is five ninths here.
    let assert_means = |got: &[[u8; 4]], most: u32| {
        for (at, channel) in (0..37 * 21).flat_map(|at| [0, 1, 2, 3].map(|channel| (at, channel))) {
            assert!(
                (9 * u32::from(got[at as usize][channel])).abs_diff(sum(at, channel)) <= most,
                "pixel {at}"
            );
        }
    };
    let (mut source, mut on_host) = (pixels(), pixels());
    let (sharp, soft) = (Image::new(&mut source, SIZE), Image::new(&mut on_host, SIZE));
    (0..37 * 21).for_each(|at| blur(Item::new(at.into(), [at % 37, at / 37]), &sharp, &soft));
    assert_means(&on_host, 4);
    for gpu in devices() {
        let sharp = &gpu.upload_texture(SIZE, &pixels()).unwrap();
        let [mut soft, mut tiled] = [(); 2].map(|()| gpu.texture(SIZE).unwrap());
        gpu.run(Blur { sharp, soft: &mut soft }).unwrap();
        gpu.dispatch(TiledBlur { sharp, soft: &mut tiled }, [5, 3, 1]).unwrap();
        assert_means(&soft.to_vec().unwrap(), 5);
        assert_same(&tiled.to_vec().unwrap(), &soft.to_vec().unwrap());
    }
}

#[derive(GpuBindings)]
#[gpu(kernel = look_up, shape = counts)]
struct LookUp<'a> {
    counts: &'a mut Texture3d<R32Uint>,
    signs: &'a Texture1d<R32Sint>,
    ramp: &'a Texture1d<R32Float>,
    colours: &'a Texture2d<Rgba16Float>,
    out: &'a mut Texture3d<Rgba32Float>,
}

#[gpu]
fn look_up(
    item: Item<3>,
    counts: &Image<R32Uint, 3>,
    signs: &Image<R32Sint, 1>,
    ramp: &Image<R32Float, 1>,
    colours: &Image<Rgba16Float>,
    out: &Image<Rgba32Float, 3>,
) {
    let (at, count) = (item.coord(), counts.load(item.coord()));
    counts.store(at, count + signs.size()[0] * counts.size()[2]);
    let [u, v, w] = at.map(|it| it as f32 * 0.375 - 0.125);
    let [red, green, ..] = colours.sample([u, v]);
    out.store(at, [signs.load([count]) as f32, ramp.sample([w]), red, green]);
}

#[test]
fn every_format_and_number_of_axes_agrees_with_the_host() {
    let (size, mut signs, mut ramp) = ([4, 3, 5], [-3, 5, i32::MIN], [1.0, -7.5, 100.0]);
    let mut colours = Vec::from_iter(
        (0..6).map(|at| [1, 2, 3, 4].map(|seed| f16::from_f32(noise(at, seed) as f32 / 1e8))),
    );
    let counts = Vec::from_iter((0..60).map(|at| noise(at, 5) % 3));
    let (mut expected_counts, mut expected) = (counts.clone(), vec![[0.0; 4]; 60]);
    for at in 0..60 {
        let (signs, ramp, colours) = (
            Image::new(&mut signs, [3]),
            Image::new(&mut ramp, [3]),
            Image::new(&mut colours, [3, 2]),
        );
        let item = Item::new(at.into(), [at % 4, at / 4 % 3, at / 12]);
        look_up(
            item,
            &Image::new(&mut expected_counts, size),
            &signs,
            &ramp,
            &colours,
            &Image::new(&mut expected, size),
        );
    }
    assert_eq!((expected[12][1], expected[59][1]), (0.75 * 1.0 + 0.25 * -7.5, 100.0));
    for gpu in devices() {
        let (signs, ramp) =
            (&gpu.upload_texture([3], &signs).unwrap(), &gpu.upload_texture([3], &ramp).unwrap());
        let colours = &gpu.upload_texture([3, 2], &colours).unwrap();
        let (mut counts, mut out) =
            (gpu.upload_texture(size, &counts).unwrap(), gpu.texture(size).unwrap());
        let mut run = |counts: &mut Texture3d<R32Uint>| {
            gpu.run(LookUp { counts, signs, ramp, colours, out: &mut out })
                .and_then(|_| out.to_vec())
        };
        assert_same(&run(&mut counts).unwrap(), &expected);
        assert_same(&counts.to_vec().unwrap(), &expected_counts);
        let error = run(&mut counts).unwrap_err();
        assert!(
            matches!(error, Error::Fault { fault: Fault::OutOfRange, item: Some(0), .. })
                && error.field() == Some("signs"),
            "{error}"
        );
    }
}
