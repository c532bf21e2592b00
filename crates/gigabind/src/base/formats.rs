//! The formats that a [`Texture`](crate::Texture) can have.

use std::convert::identity;

use gigabind_codegen::Format;
use half::f16;

use super::element::GpuType;

/// How a texture stores its pixels. Only the types of this module implement it.
pub trait TextureFormat: sealed::Sealed + Send + Sync + 'static {
    /// One pixel in host memory.
    type Pixel: GpuType;

    /// One pixel as a kernel in Rust sees it.
    type Texel: Copy;

    #[doc(hidden)]
    const FORMAT: Format;

    #[doc(hidden)]
    fn to_texel(pixel: Self::Pixel) -> Self::Texel;

    #[doc(hidden)]
    fn to_pixel(texel: Self::Texel) -> Self::Pixel;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $pixel:ty => $texel:ty, $to_texel:expr, $to_pixel:expr;)*) => {
        $(
            $(#[$doc])*
            #[derive(Debug)]
            pub enum $name {}

            impl sealed::Sealed for $name {}

            impl TextureFormat for $name {
                type Pixel = $pixel;
                type Texel = $texel;
                const FORMAT: Format = Format::$name;

                fn to_texel(pixel: $pixel) -> $texel {
                    $to_texel(pixel)
                }

                fn to_pixel(texel: $texel) -> $pixel {
                    $to_pixel(texel)
                }
            }
        )*

        pub(crate) fn in_wgpu(format: Format) -> wgpu::TextureFormat {
            match format {
                $(Format::$name => wgpu::TextureFormat::$name,)*
            }
        }
    };
}

fn each<A, B>(convert: impl Fn(A) -> B) -> impl Fn([A; 4]) -> [B; 4] {
    move |channels| channels.map(&convert)
}

formats! {
    /// One `f32`.
    R32Float: f32 => f32, identity, identity;
    /// One `u32`.
    R32Uint: u32 => u32, identity, identity;
    /// One `i32`.
    R32Sint: i32 => i32, identity, identity;
    /// Four bytes, which a kernel sees as floats from 0 to 1.
    Rgba8Unorm: [u8; 4] => [f32; 4], each(|it: u8| f32::from(it) / 255.0), each(|it: f32| (it * 255.0).round_ties_even() as u8);
    /// Four `f16`, which a kernel sees as `f32`.
    Rgba16Float: [f16; 4] => [f32; 4], each(f16::to_f32), each(f16::from_f32);
    /// Four `f32`.
    Rgba32Float: [f32; 4] => [f32; 4], identity, identity;
}
