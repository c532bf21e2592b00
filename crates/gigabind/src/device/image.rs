//! Textures and samplers.

use std::sync::{Arc, Mutex};

use gigabind_codegen::{
    Binding, BindingKind, Format, Interface, Resource, TextureAccess, TextureType,
};
use rustc_hash::FxHashMap;

use super::exit::DropGuard;
use super::memory::Reservation;
use super::pipeline::Recipe;
use super::{Bound, Command, Dependencies, Device, Launch, Pipeline};
use crate::error::within;
use crate::sync::lock;
use crate::{Error, Mismatch, Result, TextureSampler, formats};

/// wgpu's own command for this takes an optional feature.
const CLEAR: &str = "
@compute @workgroup_size(GROUP)
fn gb_main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) grid: vec3<u32>) {
    let size = extents();
    for (var z = id.z; z < size.z; z += grid.z) {
        for (var y = id.y; y < size.y; y += grid.y) {
            for (var x = id.x; x < size.x; x += grid.x * GROUP) { clear(vec3(x, y, z)); }
        }
    }
}";

/// A texture with its type erased.
pub(crate) struct Image {
    pub raw: wgpu::Texture,
    view: wgpu::TextureView,
    ty: TextureType,
    pub dependencies: Dependencies,
    reservation: Reservation,
    drop_guard: DropGuard,
}

/// What a device keeps for its textures.
#[derive(Default)]
pub(super) struct ImageTools {
    clears: Mutex<FxHashMap<TextureType, Arc<Pipeline>>>,
    samplers: Mutex<FxHashMap<TextureSampler, wgpu::Sampler>>,
}

impl Image {
    pub(crate) fn new(
        device: &Device,
        format: Format,
        size: &[u32],
        pixel_bytes: u64,
    ) -> Result<Self> {
        let limits = &device.limits;
        let (most, limit) = match size.len() {
            1 => (limits.max_texture_dimension_1d, "max_texture_dimension_1d"),
            2 => (limits.max_texture_dimension_2d, "max_texture_dimension_2d"),
            _ => (limits.max_texture_dimension_3d, "max_texture_dimension_3d"),
        };
        // wgpu's GL drops the stores to a line, and to every slice of a volume but its first.
        if device.info.adapter().backend == wgpu::Backend::Gl && size.len() != 2 {
            let subject = format!("a texture of {size:?} on GL, which takes only two axes,");
            return Err(Error::limit(&subject, limit, size[0].into(), 0));
        }
        if size.contains(&0) {
            return Err(Error::mismatch("texture", Mismatch::Empty { field: "size".to_owned() }));
        }
        let subject = || format!("a texture of {size:?}, unlike an array with `shape`,");
        size.iter().try_for_each(|extent| within((*extent).into(), most.into(), limit, subject))?;
        let bytes =
            size.iter().fold(pixel_bytes, |bytes, extent| bytes.saturating_mul((*extent).into()));
        let reservation = device.reserve(bytes)?;
        let (view, raw) = Self::create(device, format, size, bytes)?;
        let (ty, (dependencies, drop_guard)) =
            (TextureType { format, axes: size.len() }, Default::default());
        Ok(Self { raw, view, ty, dependencies, reservation, drop_guard })
    }

    /// A texture of zeros that takes `bytes`, outside the budget.
    pub(super) fn create(
        device: &Device,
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
            usage: wgpu::TextureUsages::TEXTURE_BINDING
                | wgpu::TextureUsages::STORAGE_BINDING
                | wgpu::TextureUsages::COPY_SRC
                | wgpu::TextureUsages::COPY_DST,
            view_formats: &[],
            texture_binding_view_dimension: None,
        };
        device.allocating(bytes, || {
            let raw = device.raw.create_texture(&descriptor);
            (raw.create_view(&wgpu::TextureViewDescriptor::default()), raw)
        })
    }

    pub(crate) fn size(&self) -> [u32; 3] {
        [self.raw.width(), self.raw.height(), self.raw.depth_or_array_layers()]
    }

    pub(crate) fn ty(&self) -> TextureType {
        self.ty
    }

    pub(crate) fn is_on(&self, device: &Device) -> bool {
        Arc::ptr_eq(&self.reservation.memory, &device.memory)
    }

    pub(crate) fn bound(&self) -> Bound {
        Bound::Texture(self.view.clone())
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.drop_guard.enter();
        self.reservation.memory.bind_groups.forget_view(&self.view);
    }
}

impl Device {
    pub(crate) fn sampler(&self, wanted: TextureSampler) -> Result<Bound> {
        let mut known = lock(&self.images.samplers);
        if let Some(sampler) = known.get(&wanted) {
            return Ok(Bound::Sampler(sampler.clone()));
        }
        let TextureSampler { filter, address_mode } = wanted;
        if address_mode == wgpu::AddressMode::ClampToBorder {
            self.require(wgpu::Features::ADDRESS_MODE_CLAMP_TO_BORDER, "a sampler")?;
        }
        let descriptor = wgpu::SamplerDescriptor {
            address_mode_u: address_mode,
            address_mode_v: address_mode,
            address_mode_w: address_mode,
            mag_filter: filter,
            min_filter: filter,
            ..Default::default()
        };
        let sampler = self.allocating(0, || self.raw.create_sampler(&descriptor))?;
        Ok(Bound::Sampler(known.entry(wanted).or_insert(sampler).clone()))
    }

    /// The command that sets every pixel of `image` to zero.
    pub(crate) fn clear_image(&self, image: &Image) -> Result<Command> {
        let [width, height, depth] = image.size();
        let grid = [width.div_ceil(self.caps.workgroup_size), height, depth]
            .map(|it| it.min(self.caps.grid_axis as u32));
        Ok(Command::Launch(Launch::new(
            self.clearer(image.ty)?,
            vec![image.bound()],
            Vec::new(),
            grid,
        )))
    }

    pub(super) fn clearer(&self, ty: TextureType) -> Result<Arc<Pipeline>> {
        if let Some(pipeline) = lock(&self.images.clears).get(&ty) {
            return Ok(Arc::clone(pipeline));
        }
        let (padding, axes) = (", 1u".repeat(3 - ty.axes), &"xyz"[..ty.axes]);
        let wgsl = format!(
            "const GROUP = {}u;
            @group(0) @binding(0) var image: {};
            fn extents() -> vec3<u32> {{ return vec3(textureDimensions(image){padding}); }}
            fn clear(at: vec3<u32>) {{ textureStore(image, at.{axes}, vec4<{}>()); }}{CLEAR}",
            self.caps.workgroup_size,
            ty.wgsl(TextureAccess::Write),
            ty.format.channel().rust_name(),
        );
        let (kind, resource) =
            (BindingKind::Texture(ty, TextureAccess::Write), Resource::Field { field: 0, page: 0 });
        let interface = Interface {
            bindings: vec![Binding { group: 0, index: 0, kind, resource }],
            ..Interface::default()
        };
        let pipeline = self.compile(&Recipe::new("gigabind clear", &wgsl), interface)?;
        Ok(Arc::clone(lock(&self.images.clears).entry(ty).or_insert(pipeline)))
    }
}
