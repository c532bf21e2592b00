//! ndarray's arrays and image's buffers as fields, with their shapes.

use gigabind::formats::Rgba8Unorm;
use gigabind::view::{Halo, Item};
use gigabind::{Error, GpuBindings, Mismatch, Texture2d, gpu};
use image::{GrayImage, ImageBuffer, Luma, Rgb, RgbImage, Rgba, RgbaImage};
use ndarray::{
    Array1, Array2, Array3, ArrayD, ArrayRef2, ArrayView2, ArrayViewMut2, ShapeBuilder, s,
};

use crate::support::{every_device, gpu, noise};

#[derive(GpuBindings)]
#[gpu(shape = u, wgsl = "fn kernel() { next = u_at(1, 0) + 2u * u_at(0, 1) + coord().y; }")]
struct Step<'a> {
    #[gpu(halo = 1, edge = wrap)]
    u: ArrayView2<'a, u32>,
    #[gpu(out)]
    next: ArrayViewMut2<'a, u32>,
}

fn matrix(rows: usize, columns: usize) -> Array2<u32> {
    Array2::from_shape_fn((rows, columns), |(y, x)| noise(x, y as u32) % 1000)
}

#[test]
fn an_array_gives_the_job_its_shape() {
    let u = matrix(13, 7);
    let expected = Array2::from_shape_fn((13, 7), |(y, x)| {
        u[(y, (x + 1) % 7)] + 2 * u[((y + 1) % 13, x)] + y as u32
    });
    for gpu in every_device() {
        let mut next = Array2::zeros((13, 7));
        gpu.run(Step { u: u.view(), next: next.view_mut() }).unwrap();
        assert_eq!(next, expected);
    }
    let mut next = Array2::zeros((13, 7));
    gpu().chain(|chain| chain.run(Step { u: u.view(), next: next.view_mut() })).unwrap();
    assert_eq!(next, expected);
    gpu().run(Step { u: matrix(0, 7).view(), next: matrix(0, 7).view_mut() }).unwrap();
}

#[test]
fn a_kernel_in_rust_takes_an_array_of_three_axes() {
    #[gpu]
    fn below(u: &Halo<u32, 3>, y: &mut u32, item: Item<3>) {
        *y = u.at([0, 0, 1]) + item.coord()[0];
    }
    #[derive(GpuBindings)]
    #[gpu(kernel = below, shape = y)]
    struct Below<'a> {
        #[gpu(halo = 1, edge = clamp)]
        u: &'a Array3<u32>,
        #[gpu(out)]
        y: &'a mut Array3<u32>,
    }
    let (u, mut y) =
        (matrix(12, 5).into_shape_with_order((3, 4, 5)).unwrap(), Array3::zeros((3, 4, 5)));
    gpu().run(Below { u: &u, y: &mut y }).unwrap();
    assert_eq!(
        y,
        Array3::from_shape_fn((3, 4, 5), |(z, y, x)| u[((z + 1).min(2), y, x)] + x as u32)
    );
}

#[test]
fn rows_may_come_from_an_array() {
    #[derive(GpuBindings)]
    #[gpu(
        wgsl = "fn kernel() { for (var c = 0u; c < m_len(); c++) { y += m_at(c) * v_at(c); m_set(c, c); } }"
    )]
    struct Product<'a> {
        #[gpu(rows = m.ncols())]
        m: &'a mut ArrayRef2<u32>,
        #[gpu(whole)]
        v: &'a ArrayD<u32>,
        #[gpu(out)]
        y: &'a mut Array1<u32>,
    }
    let (mut m, v, mut y) = (matrix(9, 4), Array1::from(vec![3, 1, 4, 1]), Array1::zeros(9));
    let expected = m.dot(&v);
    gpu().run(Product { m: &mut m, v: &v.into_dyn(), y: &mut y }).unwrap();
    assert_eq!((y, m), (expected, Array2::from_shape_fn((9, 4), |(_, x)| x as u32)));
}

#[test]
fn arrays_whose_elements_would_not_line_up_are_refused() {
    let (u, mut next) = (matrix(4, 6), Array2::from_elem((6, 4), 7));
    let error = gpu().run(Step { u: u.view(), next: next.view_mut() }).unwrap_err();
    assert!(matches!(error, Error::Mismatch { problem: Mismatch::Shape { .. }, .. }), "{error}");
    assert!(error.to_string().contains("`next` has the extents [4, 6], but `u` has [6, 4]"));

    let (wide, mut fortran) = (matrix(6, 8), Array2::zeros((4, 6).f()));
    for view in
        [u.t(), wide.slice(s![.., ..;2]), wide.slice(s![.., 4..]), wide.slice(s![..;-1, ..4])]
    {
        let message = gpu().run(Step { u: view, next: next.view_mut() }).unwrap_err().to_string();
        assert!(
            message.contains("`u` must be contiguous") && message.contains("as_standard_layout"),
            "{message}"
        );
        assert!(gpu().copy(view, &mut next).is_err());
        let chained = gpu().chain(|chain| chain.run(Step { u: view, next: next.view_mut() }));
        assert!(chained.unwrap_err().to_string().contains("must be contiguous"));
    }
    assert!(next.iter().all(|it| *it == 7));
    assert!(gpu().run(Step { u: u.view(), next: fortran.view_mut() }).is_err());
    assert!(gigabind_kernels::sum(gpu(), u.t()).is_err());
    gpu().run(Step { u: u.t().as_standard_layout().view(), next: next.view_mut() }).unwrap();
    assert_eq!(gigabind_kernels::sum(gpu(), &u).unwrap(), u.sum());
}

#[test]
fn images_are_arrays_of_pixels() {
    #[derive(GpuBindings)]
    #[gpu(shape = photo, wgsl = "fn kernel() { gray = photo_at(0, 1).g; deep = vec4(photo * 257u, coord().x); }")]
    struct Develop<'a> {
        #[gpu(halo = 1, edge = clamp)]
        photo: &'a RgbImage,
        #[gpu(out)]
        gray: &'a mut GrayImage,
        #[gpu(out)]
        deep: &'a mut ImageBuffer<Rgba<u16>, Vec<u16>>,
    }
    // Its buffer is longer than its pixels.
    let photo = RgbImage::from_raw(7, 5, (0..120).map(|it| noise(it, 0) as u8).collect()).unwrap();
    let (mut gray, mut deep) = (GrayImage::new(7, 5), ImageBuffer::new(7, 5));
    gpu().run(Develop { photo: &photo, gray: &mut gray, deep: &mut deep }).unwrap();
    assert_eq!(gray, GrayImage::from_fn(7, 5, |x, y| Luma([photo[(x, (y + 1).min(4))][1]])));
    let widen = |x, y| {
        let Rgb([r, g, b]): Rgb<u8> = photo[(x, y)];
        Rgba(
            [r, g, b]
                .map(|it| u16::from(it) * 257)
                .into_iter()
                .chain([x as u16])
                .collect::<Vec<_>>()
                .try_into()
                .unwrap(),
        )
    };
    assert_eq!(deep, ImageBuffer::from_fn(7, 5, widen));
    assert!(
        gpu()
            .run(Develop { photo: &photo, gray: &mut GrayImage::new(5, 7), deep: &mut deep })
            .is_err()
    );
}

#[test]
fn images_go_to_textures_and_back() {
    #[derive(GpuBindings)]
    #[gpu(shape = to, wgsl = "fn kernel() { to_store(coord(), photo_load(coord().yx)); }")]
    struct Transpose<'a> {
        photo: &'a Texture2d<Rgba8Unorm>,
        to: &'a mut Texture2d<Rgba8Unorm>,
    }
    let photo = RgbaImage::from_fn(5, 3, |x, y| Rgba(noise(x as usize, y).to_le_bytes()));
    let mut to = gpu().texture([3, 5]).unwrap();
    gpu().run(Transpose { photo: &gpu().upload_image(&photo).unwrap(), to: &mut to }).unwrap();
    assert_eq!(to.to_image().unwrap(), RgbaImage::from_fn(3, 5, |x, y| photo[(y, x)]));
    let depth = ImageBuffer::from_fn(4, 2, |x, y| Luma([x as f32 - y as f32 / 3.0]));
    assert_eq!(gpu().upload_image(&depth).unwrap().to_image().unwrap(), depth);
}

#[test]
fn rows_and_axes_of_one_hide_no_other_shape() {
    type Matrix = Array2<u32>;
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { first = wide_at(0u); total = first; }")]
    struct First<'a> {
        #[gpu(rows = len)]
        wide: &'a ArrayD<u32>,
        #[gpu(out, as = Array2<u32>)]
        first: &'a mut Matrix,
        #[gpu(reduce = sum)]
        total: &'a mut Array1<u32>,
        len: u32,
    }
    let run = |shape: &[usize], len| {
        let (wide, mut total) = (ArrayD::ones(shape), Array1::zeros(1));
        let outcome = gpu().run(First {
            wide: &wide,
            first: &mut Matrix::zeros((3, 2)),
            total: &mut total,
            len,
        });
        outcome.ok().map(|_| total[0])
    };
    assert_eq!(
        [run(&[3, 2, 4], 4), run(&[3, 2, 2, 2], 4), run(&[3, 1, 2], 1), run(&[6, 4], 4)],
        [Some(6); 4]
    );
    assert_eq!([run(&[2, 3, 4], 4), run(&[2, 3, 2, 2], 4), run(&[1, 2, 3], 1)], [None; 3]);
}

#[test]
fn a_type_of_ones_own_may_have_the_name_of_an_image() {
    mod own {
        #[derive(Clone, Copy, gigabind::GpuType)]
        #[repr(C)]
        pub(super) struct GrayImage {
            pub width: u32,
        }
        #[derive(gigabind::GpuBindings)]
        #[gpu(wgsl = "fn kernel() { y = image.width; }")]
        pub(super) struct Width<'a> {
            pub image: self::GrayImage,
            pub y: &'a mut [u32],
        }
    }
    let mut y = [0];
    gpu().run(own::Width { image: own::GrayImage { width: 7 }, y: &mut y }).unwrap();
    assert_eq!(y, [7]);
}
