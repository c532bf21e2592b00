//! Textures and samplers.

use std::sync::Arc;

use gigabind_codegen::{Format, TextureType};
use wgpu::TextureUsages as Uses;

use super::dependencies::Dependencies;
use super::driver::Driver;
use super::exit::DropGuard;
use super::memory::{Memory, Reservation};
use super::resources::Handle;
use crate::base::formats;
use crate::base::{Error, Mismatch, Result, TextureSampler, limit, within};
use crate::command::Bound;

/// A texture with its type erased.
pub(crate) struct Image {
    pub raw: wgpu::Texture,
    view: Handle<wgpu::TextureView>,
    ty: TextureType,
    pub dependencies: Dependencies,
    reservation: Reservation,
    drop_guard: DropGuard,
}

impl Image {
    pub(crate) fn new(
        memory: &Arc<Memory>,
        format: Format,
        size: &[u32],
        pixel_bytes: u64,
    ) -> Result<Self> {
        let (driver, limits) = (&memory.driver, &memory.driver.limits);
        let (most, limit) = match size.len() {
            1 => limit!(limits, max_texture_dimension_1d),
            2 => limit!(limits, max_texture_dimension_2d),
            _ => limit!(limits, max_texture_dimension_3d),
        };
        // wgpu's GL drops the stores to a line, and to every slice of a volume but its first.
        if driver.info.adapter().backend == wgpu::Backend::Gl && size.len() != 2 {
            let subject = format!("a texture of {size:?} on GL, which takes only two axes,");
            return Err(Error::limit(&subject, limit, size[0].into(), 0));
        }
        if size.contains(&0) {
            return Err(Error::mismatch("texture", Mismatch::Empty { field: "size".to_owned() }));
        }
        let subject = || format!("a texture of {size:?}, unlike an array with `shape`,");
        size.iter().try_for_each(|extent| within((*extent).into(), most, limit, subject))?;
        let bytes =
            size.iter().fold(pixel_bytes, |bytes, extent| bytes.saturating_mul((*extent).into()));
        let reservation = memory.reserve(bytes)?;
        let (view, raw) = create_texture(driver, format, size, bytes)?;
        let view = driver.resources.register(view);
        let ty = TextureType { format, axes: size.len() };
        let (dependencies, drop_guard) = Default::default();
        Ok(Self { raw, view, ty, dependencies, reservation, drop_guard })
    }

    pub(crate) fn size(&self) -> [u32; 3] {
        [self.raw.width(), self.raw.height(), self.raw.depth_or_array_layers()]
    }

    pub(crate) fn ty(&self) -> TextureType {
        self.ty
    }

    pub(crate) fn is_on(&self, memory: &Arc<Memory>) -> bool {
        Arc::ptr_eq(&self.reservation.memory, memory)
    }

    pub(crate) fn bound(&self) -> Bound {
        Bound::Texture(self.view.id)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.drop_guard.enter();
    }
}

/// A texture of zeros that takes `bytes`, outside the budget.
pub(super) fn create_texture(
    driver: &Driver,
    format: Format,
    size: &[u32],
    bytes: u64,
) -> Result<(wgpu::TextureView, wgpu::Texture)> {
    let dimension = match size.len() {
        1 => wgpu::TextureDimension::D1,
        2 => wgpu::TextureDimension::D2,
        _ => wgpu::TextureDimension::D3,
    };
    let [width, height, depth_or_array_layers] =
        [0, 1, 2].map(|axis| size.get(axis).copied().unwrap_or(1));
    let descriptor = wgpu::TextureDescriptor {
        label: Some("gigabind"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension,
        format: formats::in_wgpu(format),
        usage: Uses::TEXTURE_BINDING | Uses::STORAGE_BINDING | Uses::COPY_SRC | Uses::COPY_DST,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    driver.allocating(bytes, || {
        let raw = driver.raw.create_texture(&descriptor);
        (raw.create_view(&wgpu::TextureViewDescriptor::default()), raw)
    })
}

pub(super) fn create_sampler(driver: &Driver, sampler: TextureSampler) -> Result<wgpu::Sampler> {
    let descriptor = wgpu::SamplerDescriptor {
        address_mode_u: sampler.address_mode,
        address_mode_v: sampler.address_mode,
        address_mode_w: sampler.address_mode,
        mag_filter: sampler.filter,
        min_filter: sampler.filter,
        ..Default::default()
    };
    driver.allocating(0, || driver.raw.create_sampler(&descriptor))
}
