//! The types of textures.

use crate::Scalar;

/// How a texture stores a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "each variant is the WebGPU format of that name")]
pub enum Format {
    R32Float,
    R32Uint,
    R32Sint,
    Rgba8Unorm,
    Rgba16Float,
    Rgba32Float,
}

/// A texture's format and its number of axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TextureType {
    /// How it stores a pixel.
    pub format: Format,
    /// One, two or three.
    pub axes: usize,
}

/// How a shader declares a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextureAccess {
    /// `texture_2d<f32>` and the like.
    Sampled {
        /// Whether a sampler may interpolate it.
        is_filtered: bool,
    },
    /// `texture_storage_2d<…, read>`.
    Read,
    /// `texture_storage_2d<…, write>`.
    Write,
    /// `texture_storage_2d<…, read_write>`.
    ReadWrite,
}

impl Format {
    /// Every format.
    pub const ALL: [Self; 6] = [
        Self::R32Float,
        Self::R32Uint,
        Self::R32Sint,
        Self::Rgba8Unorm,
        Self::Rgba16Float,
        Self::Rgba32Float,
    ];

    /// What a shader sees of one channel.
    pub fn channel(self) -> Scalar {
        match self {
            Self::R32Uint => Scalar::U32,
            Self::R32Sint => Scalar::I32,
            _ => Scalar::F32,
        }
    }

    /// Whether it has one channel, and not four. Every device can read and write those in place.
    pub fn is_single_channel(self) -> bool {
        matches!(self, Self::R32Float | Self::R32Uint | Self::R32Sint)
    }

    /// Whether interpolating it takes an optional feature.
    pub fn is_float32(self) -> bool {
        matches!(self, Self::R32Float | Self::Rgba32Float)
    }
}

impl TextureType {
    /// How WGSL spells it.
    pub fn wgsl(self, access: TextureAccess) -> String {
        let (axes, format) = (self.axes, format!("{:?}", self.format).to_lowercase());
        let mode = match access {
            TextureAccess::Sampled { .. } => {
                return format!("texture_{axes}d<{}>", self.format.channel().rust_name());
            }
            TextureAccess::Read => "read",
            TextureAccess::Write => "write",
            TextureAccess::ReadWrite => "read_write",
        };
        format!("texture_storage_{axes}d<{format}, {mode}>")
    }

    /// The WGSL type that has a `scalar` for each axis.
    pub fn position(self, scalar: &str) -> String {
        if self.axes == 1 { scalar.to_owned() } else { format!("vec{}<{scalar}>", self.axes) }
    }
}
