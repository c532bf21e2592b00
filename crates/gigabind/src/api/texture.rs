//! Typed textures, and the kernels that move their pixels.

use std::marker::PhantomData;

use gigabind_codegen::{Access, Field, Format, Role, Signature, Source, TextureType};

use super::gpu::Gpu;
use super::slice::{Slice, SliceMut};
use crate::backend::Image;
use crate::base::formats::TextureFormat;
use crate::base::{GpuType, Mode, Result, block_on, zeroed_vec};
use crate::exec::{Argument, Call, Data, Options, start_job};
use crate::kernel::cached_kernel;

/// A texture on the device, with `D` dimensions. A kernel reads it through a `&` field, and writes
/// it through a `&mut` field.
///
/// ```
/// use gigabind::{ChannelOrder, Gpu, formats::Rgba8Unorm};
///
/// let gpu = Gpu::new()?;
/// let mut image = gpu.texture::<Rgba8Unorm, 2>([1, 2])?;
/// image.import(&[[1, 2, 3, 4], [5, 6, 7, 8]], ChannelOrder::Bgra)?;
/// assert_eq!(image.to_vec()?, [[3, 2, 1, 4], [7, 6, 5, 8]]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub struct Texture<F, const D: usize> {
    gpu: Gpu,
    pub(crate) image: Image,
    format: PhantomData<F>,
}

/// A [`Texture`] with one axis.
pub type Texture1d<F> = Texture<F, 1>;
/// A [`Texture`] with two axes.
pub type Texture2d<F> = Texture<F, 2>;
/// A [`Texture`] with three axes.
pub type Texture3d<F> = Texture<F, 3>;

/// The order of a pixel's channels in host memory. It has no effect on a single channel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChannelOrder {
    /// Red first.
    #[default]
    Rgba,
    /// Blue first.
    Bgra,
}

impl Gpu {
    /// A new texture of zeros. `size` is its width, then its height and depth if it has them.
    pub fn texture<F: TextureFormat, const D: usize>(
        &self,
        size: [u32; D],
    ) -> Result<Texture<F, D>> {
        block_on(self.texture_async(size))
    }

    /// [`texture`](Self::texture), without blocking.
    pub async fn texture_async<F: TextureFormat, const D: usize>(
        &self,
        size: [u32; D],
    ) -> Result<Texture<F, D>> {
        const { assert!(1 <= D && D <= 3, "a texture has one, two or three axes") };
        let take =
            |_| Image::new(&self.device.memory, F::FORMAT, &size, size_of::<F::Pixel>() as u64);
        let admitted = self.device.admit(self.device.deadline(Mode::current()), false, take);
        Ok(Texture { gpu: self.clone(), image: admitted.await?.0, format: PhantomData })
    }

    /// A new texture of `pixels`, which are tightly packed with x fastest, and in RGBA order.
    pub fn upload_texture<'a, F: TextureFormat, const D: usize>(
        &self,
        size: [u32; D],
        pixels: impl Into<Slice<'a, F::Pixel>>,
    ) -> Result<Texture<F, D>> {
        block_on(self.upload_texture_async(size, pixels))
    }

    /// [`upload_texture`](Self::upload_texture), without blocking.
    pub async fn upload_texture_async<'a, F: TextureFormat, const D: usize>(
        &self,
        size: [u32; D],
        pixels: impl Into<Slice<'a, F::Pixel>>,
    ) -> Result<Texture<F, D>> {
        let mut texture = self.texture_async(size).await?;
        texture.import_async(pixels, ChannelOrder::Rgba).await.map(|()| texture)
    }
}

impl<F: TextureFormat, const D: usize> Texture<F, D> {
    /// Its width, then its height and depth if it has them.
    pub fn size(&self) -> [u32; D] {
        std::array::from_fn(|axis| self.image.size()[axis])
    }

    /// The wgpu texture, to sample, copy or bind as storage. This submits all queued work, so that
    /// whatever the caller submits next sees its effect.
    pub fn texture(&self) -> Result<wgpu::Texture> {
        self.gpu.flush().map(|()| self.image.raw.clone())
    }

    /// Sets every pixel from host or device memory that is tightly packed, with x fastest.
    pub fn import<'a>(
        &mut self,
        pixels: impl Into<Slice<'a, F::Pixel>>,
        order: ChannelOrder,
    ) -> Result<()> {
        block_on(self.import_async(pixels, order))
    }

    /// [`import`](Self::import), without blocking.
    pub async fn import_async<'a>(
        &mut self,
        pixels: impl Into<Slice<'a, F::Pixel>>,
        order: ChannelOrder,
    ) -> Result<()> {
        self.transfer(Argument::array(pixels), Access::Read, order).await
    }

    /// Copies every pixel to host or device memory, tightly packed and with x fastest.
    pub fn export<'a>(
        &self,
        pixels: impl Into<SliceMut<'a, F::Pixel>>,
        order: ChannelOrder,
    ) -> Result<()> {
        block_on(self.export_async(pixels, order))
    }

    /// [`export`](Self::export), without blocking.
    pub async fn export_async<'a>(
        &self,
        pixels: impl Into<SliceMut<'a, F::Pixel>>,
        order: ChannelOrder,
    ) -> Result<()> {
        self.transfer(Argument::array_mut(pixels), Access::Out, order).await
    }

    /// Waits for the work queued so far, and reads the pixels in RGBA order.
    pub fn to_vec(&self) -> Result<Vec<F::Pixel>> {
        block_on(self.to_vec_async())
    }

    /// [`to_vec`](Self::to_vec), without blocking.
    pub async fn to_vec_async(&self) -> Result<Vec<F::Pixel>> {
        let mut pixels = zeroed_vec(self.size().iter().map(|extent| *extent as usize).product())?;
        self.export_async(&mut pixels, ChannelOrder::Rgba).await.map(|()| pixels)
    }

    /// A kernel needs no padded rows, streams within the budget, and swaps channels for nothing.
    async fn transfer(
        &self,
        pixels: Argument<'_>,
        access: Access,
        order: ChannelOrder,
    ) -> Result<()> {
        let ty = TextureType { format: F::FORMAT, axes: D };
        let (name, image_access) = match access {
            Access::Out => ("export", Access::Read),
            _ => ("import", Access::ReadWrite),
        };
        let fields = vec![
            Field::new("pixels", F::Pixel::describe(), Role::Element, access),
            Field::new("texture", u32::describe(), Role::Texture(ty), image_access),
        ];
        // Any driver's arithmetic is good enough for channels of eight bits.
        let (shape, fast_math) = (Some(1), true);
        let signature =
            Signature { name: name.to_owned(), fields, shape, fast_math, ..Signature::default() };
        let source = Source::new(name, &transfer_text(ty, access, order));
        let kernel = &cached_kernel(signature, vec![source]).await?;
        let call = Call::new(kernel, vec![pixels, Argument::texture(self)]);
        start_job(&self.gpu.device, call, Options::default()).await.map(drop)
    }
}

impl<'a> Argument<'a> {
    /// A texture field.
    pub fn texture<F: TextureFormat, const D: usize>(texture: &'a Texture<F, D>) -> Self {
        Self::new(Data::Texture { image: &texture.image, is_mutable: false })
    }
}

fn transfer_text(ty: TextureType, access: Access, order: ChannelOrder) -> String {
    let at = if ty.axes == 1 { "index()" } else { "coord()" };
    let channels = if order == ChannelOrder::Bgra { "bgra" } else { "rgba" };
    let statement = match (ty.format, access) {
        (format, Access::Out) if format.is_single_channel() => {
            format!("pixels = texture_load({at}).r")
        }
        (format, _) if format.is_single_channel() => format!("texture_store({at}, vec4(pixels))"),
        (Format::Rgba8Unorm, Access::Out) => {
            format!("pixels = vec4<u32>(round(texture_load({at}).{channels} * 255.0))")
        }
        (Format::Rgba8Unorm, _) => {
            format!("texture_store({at}, vec4<f32>(pixels.{channels}) / 255.0)")
        }
        (_, Access::Out) => format!("pixels = texture_load({at}).{channels}"),
        _ => format!("texture_store({at}, pixels.{channels})"),
    };
    format!("fn kernel() {{ {statement}; }}")
}

impl<F: TextureFormat, const D: usize> std::fmt::Debug for Texture<F, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Texture").field("format", &F::FORMAT).field("size", &self.size()).finish()
    }
}
