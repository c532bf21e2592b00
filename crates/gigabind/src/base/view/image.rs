//! A texture.

use std::cell::Cell;

use crate::base::formats::TextureFormat;

/// A texture field of the format `F`, on `D` axes. A position that lies outside it panics.
///
/// A texel is one number, or `[f32; 4]` if the format has four channels. No item may read or write
/// a texel that another item stores.
pub struct Image<'a, F: TextureFormat, const D: usize = 2> {
    pixels: &'a [Cell<F::Pixel>],
    size: [u32; D],
}

impl<'a, F: TextureFormat, const D: usize> Image<'a, F, D> {
    /// A view of `pixels` as an image of extents `size`, with x varying fastest.
    ///
    /// # Panics
    ///
    /// If the length of `pixels` does not match `size`.
    pub fn new(pixels: &'a mut [F::Pixel], size: [u32; D]) -> Self {
        let len = size.iter().try_fold(1_usize, |len, extent| len.checked_mul(*extent as usize));
        assert!(len == Some(pixels.len()), "{} pixels do not fill {size:?}", pixels.len());
        Self { pixels: Cell::from_mut(pixels).as_slice_of_cells(), size }
    }

    /// Its extent along each axis.
    pub fn size(&self) -> [u32; D] {
        self.size
    }

    /// The texel at `position`.
    #[track_caller]
    pub fn load(&self, position: [u32; D]) -> F::Texel {
        F::to_texel(self.pixel(position).get())
    }

    /// Stores `texel` at `position`, rounded to the texture's format. The field must be `&mut`.
    #[track_caller]
    pub fn store(&self, position: [u32; D], texel: F::Texel) {
        self.pixel(position).set(F::to_pixel(texel));
    }

    #[track_caller]
    fn pixel(&self, position: [u32; D]) -> &Cell<F::Pixel> {
        assert!(
            position.iter().zip(self.size).all(|(at, len)| *at < len),
            "{position:?} lies outside {:?}",
            self.size
        );
        &self.pixels[position
            .iter()
            .zip(self.size)
            .rfold(0, |rows, (at, len)| rows * len as usize + *at as usize)]
    }

    /// Interpolates between the centres of the nearest pixels. `uv` goes from 0 to 1, and is clamped.
    pub fn sample(&self, uv: [f32; D]) -> F::Texel
    where
        F::Texel: Blend,
    {
        let at = std::array::from_fn(|axis| {
            let extent = self.size[axis] as f32;
            (uv[axis] * extent - 0.5).max(0.0).min(extent - 1.0)
        });
        self.blend(at, at.map(|it| it as u32), 0)
    }

    /// Interpolates from `corner` along `axis` and those after it.
    fn blend(&self, at: [f32; D], mut corner: [u32; D], axis: usize) -> F::Texel
    where
        F::Texel: Blend,
    {
        let Some(share) = at.get(axis).map(|it| it.fract()) else { return self.load(corner) };
        let low = self.blend(at, corner, axis + 1);
        corner[axis] += 1;
        if share == 0.0 { low } else { low.blend(self.blend(at, corner, axis + 1), share) }
    }
}

impl<F: TextureFormat, const D: usize> std::fmt::Debug for Image<'_, F, D> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Image").field("format", &F::FORMAT).field("size", &self.size).finish()
    }
}

/// A texel of floats.
#[diagnostic::on_unimplemented(
    message = "a texture of integers cannot be sampled",
    label = "use `load`"
)]
pub trait Blend {
    /// Interpolates linearly, from `self` at a `share` of 0 to `other` at 1.
    fn blend(self, other: Self, share: f32) -> Self;
}

impl Blend for f32 {
    fn blend(self, other: Self, share: f32) -> Self {
        self * (1.0 - share) + other * share
    }
}

impl Blend for [f32; 4] {
    fn blend(self, other: Self, share: f32) -> Self {
        std::array::from_fn(|channel| self[channel].blend(other[channel], share))
    }
}
