//! The formats that a [`Texture`](crate::Texture) can have.

use gigabind_codegen::Format;
use half::f16;

use super::element::GpuType;

/// How a texture stores its pixels. The types of this module are all there are.
pub trait TextureFormat: sealed::Sealed + Send + Sync + 'static {
    /// One pixel in host memory.
    type Pixel: GpuType;

    #[doc(hidden)]
    const FORMAT: Format;
}

mod sealed {
    pub trait Sealed {}
}

macro_rules! formats {
    ($($(#[$doc:meta])* $name:ident: $pixel:ty,)*) => {
        $(
            $(#[$doc])*
            #[derive(Debug)]
            pub enum $name {}

            impl sealed::Sealed for $name {}

            impl TextureFormat for $name {
                type Pixel = $pixel;
                const FORMAT: Format = Format::$name;
            }
        )*

        pub(crate) fn in_wgpu(format: Format) -> wgpu::TextureFormat {
            match format {
                $(Format::$name => wgpu::TextureFormat::$name,)*
            }
        }
    };
}

formats! {
    /// One `f32`.
    R32Float: f32,
    /// One `u32`.
    R32Uint: u32,
    /// One `i32`.
    R32Sint: i32,
    /// Four bytes, which a kernel sees as floats from 0 to 1.
    Rgba8Unorm: [u8; 4],
    /// Four `f16`, which a kernel sees as `f32`.
    Rgba16Float: [f16; 4],
    /// Four `f32`.
    Rgba32Float: [f32; 4],
}
