//! Textures of one level and one layer, their views, and samplers.

use std::sync::Arc;

use gigabind_cpu::{Address, Sampler, TexelFormat};
use wgpu::custom::{DispatchTextureView, SamplerInterface, TextureInterface, TextureViewInterface};
use wgpu::{
    AddressMode, Extent3d, FilterMode, TextureDimension, TextureFormat, TextureUsages,
    TextureViewDimension,
};

use super::resource::{Place, View};
use super::status::{Checked, Handle, Status, debug_by_name, foreign, require, unsupported};
use super::store::Store;
use super::timeline::Timeline;

pub(super) struct Texture {
    timeline: Arc<Timeline>,
    store: Arc<Store>,
    shape: wgpu::wgt::TextureDescriptor<(), ()>,
}

debug_by_name!(Texture);

impl TextureViewInterface for Handle<View> {}
impl SamplerInterface for Handle<Sampler> {}

pub(super) fn texel_format(format: TextureFormat) -> Checked<TexelFormat> {
    Ok(match format {
        TextureFormat::R32Float => TexelFormat::R32Float,
        TextureFormat::R32Uint => TexelFormat::R32Uint,
        TextureFormat::R32Sint => TexelFormat::R32Sint,
        TextureFormat::Rgba8Unorm => TexelFormat::Rgba8Unorm,
        TextureFormat::Rgba16Float => TexelFormat::Rgba16Float,
        TextureFormat::Rgba32Float => TexelFormat::Rgba32Float,
        other => return Err(unsupported(&format!("the texture format {other:?}"))),
    })
}

fn axes(size: Extent3d) -> [u32; 3] {
    [size.width, size.height, size.depth_or_array_layers]
}

impl Texture {
    pub(super) fn new(timeline: &Arc<Timeline>, descriptor: &wgpu::TextureDescriptor) -> Self {
        let (status, size) = (&timeline.status, axes(descriptor.size));
        let allocate = || {
            let texel = texel_format(descriptor.format)?;
            let is_array = descriptor.dimension == TextureDimension::D2 && size[2] > 1;
            if is_array || descriptor.mip_level_count != 1 || descriptor.sample_count != 1 {
                return Err(unsupported("textures with several layers, levels or samples"));
            }
            let limits = &status.limits;
            let most = match descriptor.dimension {
                TextureDimension::D1 => [limits.max_texture_dimension_1d, 1, 1],
                TextureDimension::D2 => [limits.max_texture_dimension_2d; 3],
                TextureDimension::D3 => [limits.max_texture_dimension_3d; 3],
            };
            let fits = size.iter().zip(most).all(|(extent, most)| (1..=most).contains(extent));
            require!(fits, "a texture of {size:?} is empty, or larger than {most:?}");
            Store::zeroed(size.map(u64::from).iter().product::<u64>() * 4 * texel.words() as u64)
        };
        Self {
            timeline: Arc::clone(timeline),
            store: status.report(allocate()).unwrap_or_else(Store::invalid),
            shape: descriptor.map_label_and_view_formats(|_| (), |_| ()),
        }
    }

    /// Where a box of `size` texels lies, and its words along each axis.
    pub(super) fn place(
        info: &wgpu::TexelCopyTextureInfo,
        status: &Status,
        usage: TextureUsages,
        size: Extent3d,
    ) -> Checked<(Place, [usize; 3])> {
        let texture = info.texture.as_custom::<Self>();
        let texture = texture.filter(|it| std::ptr::eq(&raw const *it.timeline.status, status));
        let Self { store, shape, .. } = texture.ok_or_else(|| foreign("texture"))?;
        store.check_exists()?;
        require!(shape.usage.contains(usage), "the texture lacks the usage {usage:?}");
        let (origin, size, whole) =
            ([info.origin.x, info.origin.y, info.origin.z], axes(size), axes(shape.size));
        let is_inside = (0..3).all(|axis| origin[axis].saturating_add(size[axis]) <= whole[axis]);
        require!(is_inside && info.mip_level == 0, "the copy reaches beyond the texture");
        let texel = texel_format(shape.format)?.words();
        let in_words = |[x, y, z]: [u32; 3]| [x as usize * texel, y as usize, z as usize];
        let ([x, y, z], [row, rows, _]) = (in_words(origin), in_words(whole));
        let place = Place::new(store, x + (y + z * rows) * row);
        Ok((Place { pitches: [row, row * rows], ..place }, in_words(size)))
    }

    fn view(&self, descriptor: &wgpu::TextureViewDescriptor) -> Checked<View> {
        self.store.check_exists()?;
        let (format, usage) = (self.shape.format, self.shape.usage);
        let dimension = match self.shape.dimension {
            TextureDimension::D1 => TextureViewDimension::D1,
            TextureDimension::D2 => TextureViewDimension::D2,
            TextureDimension::D3 => TextureViewDimension::D3,
        };
        let is_plain = descriptor.format.is_none_or(|it| it == format)
            && descriptor.dimension.is_none_or(|it| it == dimension)
            && (descriptor.base_mip_level, descriptor.base_array_layer) == (0, 0)
            && descriptor.swizzle == Default::default();
        if !is_plain {
            return Err(unsupported("views that differ from their texture"));
        }
        let (store, size) = (Arc::clone(&self.store), axes(self.shape.size));
        Ok(View { store, size, texel: texel_format(format)?, format, dimension, usage })
    }
}

/// The bytes from one row and from one image to the next, and the bytes in all, of a box of `words`.
pub(super) fn linear(
    layout: wgpu::TexelCopyBufferLayout,
    words: [usize; 3],
) -> Checked<([u64; 2], u64)> {
    let [row_bytes, rows, images] = [4 * words[0], words[1], words[2]].map(|it| it as u64);
    let is_given = (layout.bytes_per_row.is_some() || rows * images <= 1)
        && (layout.rows_per_image.is_some() || images <= 1);
    require!(is_given, "the copy needs `bytes_per_row` or `rows_per_image`");
    let row = layout.bytes_per_row.map_or(row_bytes, u64::from);
    let image_rows = layout.rows_per_image.map_or(rows, u64::from);
    require!(row >= row_bytes && image_rows >= rows, "the copy's rows or images overlap");
    let image = row * image_rows;
    let len = match words.contains(&0) {
        true => 0,
        false => image.saturating_mul(images - 1).saturating_add(row * (rows - 1) + row_bytes),
    };
    Ok(([row, image], len))
}

impl TextureInterface for Texture {
    fn create_view(&self, descriptor: &wgpu::TextureViewDescriptor) -> DispatchTextureView {
        DispatchTextureView::custom(self.timeline.status.handle(self.view(descriptor)))
    }

    fn destroy(&self) {
        self.timeline.release(&self.store);
    }

    fn size(&self) -> Extent3d {
        self.shape.size
    }

    fn mip_level_count(&self) -> u32 {
        self.shape.mip_level_count
    }

    fn sample_count(&self) -> u32 {
        self.shape.sample_count
    }

    fn dimension(&self) -> TextureDimension {
        self.shape.dimension
    }

    fn format(&self) -> TextureFormat {
        self.shape.format
    }

    fn usage(&self) -> TextureUsages {
        self.shape.usage
    }

    fn texture_binding_view_dimension(&self) -> Option<TextureViewDimension> {
        None
    }
}

pub(super) fn sampler(descriptor: &wgpu::SamplerDescriptor) -> Checked<Sampler> {
    if descriptor.compare.is_some() {
        return Err(unsupported("comparison samplers"));
    }
    let address = |mode| match mode {
        AddressMode::ClampToEdge => Ok(Address::Clamp),
        AddressMode::Repeat => Ok(Address::Repeat),
        AddressMode::MirrorRepeat => Ok(Address::Mirror),
        other => Err(unsupported(&format!("the address mode {other:?}"))),
    };
    Ok(Sampler {
        address: [
            address(descriptor.address_mode_u)?,
            address(descriptor.address_mode_v)?,
            address(descriptor.address_mode_w)?,
        ],
        magnifies_linearly: descriptor.mag_filter == FilterMode::Linear,
        minifies_linearly: descriptor.min_filter == FilterMode::Linear,
    })
}
