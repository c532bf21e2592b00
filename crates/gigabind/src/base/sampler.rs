//! How a texture is sampled.

/// A field that gives the shader a `sampler`, for WGSL's own `textureSampleLevel`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureSampler {
    pub(crate) filter: wgpu::FilterMode,
    pub(crate) address_mode: wgpu::AddressMode,
}

impl TextureSampler {
    /// Interpolates, and clamps at the border.
    pub const LINEAR: Self =
        Self { filter: wgpu::FilterMode::Linear, address_mode: wgpu::AddressMode::ClampToEdge };
    /// Takes the nearest pixel, and clamps at the border.
    pub const NEAREST: Self = Self { filter: wgpu::FilterMode::Nearest, ..Self::LINEAR };

    /// This sampler with another address mode, which says what is read beyond the border.
    pub const fn with_address_mode(self, address_mode: wgpu::AddressMode) -> Self {
        Self { address_mode, ..self }
    }
}
