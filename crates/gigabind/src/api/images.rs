//! The buffers of the image crate as slices of pixels, and as textures.

use std::ops::{Deref, DerefMut};

use image::{ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};

use super::argument::Shaped;
use super::gpu::Gpu;
use super::slice::{Slice, SliceMut};
use super::texture::{ChannelOrder, Texture2d};
use crate::base::formats::{R32Float, R32Sint, R32Uint, Rgba8Unorm, Rgba32Float, TextureFormat};
use crate::base::{GpuType, Result, block_on, bytes_of, bytes_of_mut};
use crate::exec::Bytes;

/// A pixel of the image crate that a kernel can take.
pub trait ImagePixel: Pixel<Subpixel: GpuType> + sealed::Sealed {
    /// What a kernel sees: an array of the channels, or a number if there is only one channel.
    type Element: GpuType;
}

/// An [`ImagePixel`] that has a matching texture format.
#[diagnostic::on_unimplemented(
    message = "no texture format holds `{Self}`",
    note = "convert the image with `to_rgba8()`, `to_rgba32f()` or `to_luma32f()`"
)]
pub trait TexturePixel: ImagePixel {
    /// The matching texture format.
    type Format: TextureFormat<Pixel = Self::Element>;
}

/// A texture format for which the image crate has a pixel.
pub trait ImageFormat: TextureFormat {
    /// The matching pixel type of the image crate.
    type ImagePixel: ImagePixel<Element = Self::Pixel>;
}

/// An image with the pixels of a texture of the format `F`.
type ImageOf<F> = ImageBuffer<
    <F as ImageFormat>::ImagePixel,
    Vec<<<F as ImageFormat>::ImagePixel as Pixel>::Subpixel>,
>;

mod sealed {
    pub trait Sealed {}
}

macro_rules! pixels {
    ($($color:ident => $element:ty),*) => {$(
        impl<T> sealed::Sealed for $color<T> {}

        impl<T: GpuType> ImagePixel for $color<T> where Self: Pixel<Subpixel = T> {
            type Element = $element;
        }
    )*};
}
pixels!(Luma => T, LumaA => [T; 2], Rgb => [T; 3], Rgba => [T; 4]);

macro_rules! texture_pixels {
    ($($pixel:ty => $format:ty),*) => {$(
        impl TexturePixel for $pixel {
            type Format = $format;
        }

        impl ImageFormat for $format {
            type ImagePixel = $pixel;
        }
    )*};
}
texture_pixels!(
    Rgba<u8> => Rgba8Unorm, Rgba<f32> => Rgba32Float, Luma<f32> => R32Float, Luma<u32> => R32Uint, Luma<i32> => R32Sint
);

/// The channels of all pixels. The buffer may be longer.
fn channels<P: Pixel>(image: &ImageBuffer<P, impl Deref<Target = [P::Subpixel]>>) -> usize {
    image.pixels().len() * usize::from(P::CHANNEL_COUNT)
}

impl<'a, P: ImagePixel, C: Deref<Target = [P::Subpixel]>> From<&'a ImageBuffer<P, C>>
    for Slice<'a, P::Element>
{
    fn from(image: &'a ImageBuffer<P, C>) -> Self {
        Self::new(Bytes::Host(bytes_of(&image.deref()[..channels(image)])))
    }
}

impl<'a, P: ImagePixel, C: DerefMut<Target = [P::Subpixel]>> From<&'a mut ImageBuffer<P, C>>
    for SliceMut<'a, P::Element>
{
    fn from(image: &'a mut ImageBuffer<P, C>) -> Self {
        let len = channels(image);
        Self::new(Bytes::Host(bytes_of_mut(&mut image.deref_mut()[..len])))
    }
}

impl<P: Pixel, C: Deref<Target = [P::Subpixel]>> Shaped for ImageBuffer<P, C> {
    fn extents(&self) -> Vec<u64> {
        vec![self.width().into(), self.height().into()]
    }
}

impl Gpu {
    /// A new texture with the size and the pixels of `image`. It needs the feature `image`.
    ///
    /// ```
    /// let gpu = gigabind::Gpu::new()?;
    /// let photo = image::RgbaImage::from_fn(3, 2, |x, y| image::Rgba([x as u8, y as u8, 0, 255]));
    /// let texture = gpu.upload_image(&photo)?;
    /// assert_eq!(texture.to_image()?, photo);
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn upload_image<P: TexturePixel>(
        &self,
        image: &ImageBuffer<P, impl Deref<Target = [P::Subpixel]>>,
    ) -> Result<Texture2d<P::Format>> {
        block_on(self.upload_image_async(image))
    }

    /// [`upload_image`](Self::upload_image), without blocking.
    pub async fn upload_image_async<P: TexturePixel>(
        &self,
        image: &ImageBuffer<P, impl Deref<Target = [P::Subpixel]>>,
    ) -> Result<Texture2d<P::Format>> {
        self.upload_texture_async(image.dimensions().into(), image).await
    }
}

impl<F: ImageFormat> Texture2d<F> {
    /// Waits for the work queued so far, and reads the pixels into a new image. It needs the feature `image`.
    pub fn to_image(&self) -> Result<ImageOf<F>> {
        block_on(self.to_image_async())
    }

    /// [`to_image`](Self::to_image), without blocking.
    pub async fn to_image_async(&self) -> Result<ImageOf<F>> {
        let [width, height] = self.size();
        let mut image = ImageOf::<F>::new(width, height);
        self.export_async(&mut image, ChannelOrder::Rgba).await.map(|()| image)
    }
}
