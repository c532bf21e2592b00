//! What a shader's bindings are given.

use std::sync::atomic::AtomicU32;

use zerocopy::transmute_mut;

/// What stands behind one binding.
#[derive(Debug)]
#[non_exhaustive]
pub enum Resource<'a> {
    /// A uniform or storage buffer. Reads beyond its end give zero, and such writes are dropped.
    Buffer(Memory<'a>),
    /// A sampled or storage texture.
    Texture(Texture<'a>),
    /// A sampler.
    Sampler(Sampler),
}

/// Borrowed words.
#[derive(Debug)]
pub enum Memory<'a> {
    /// To read only.
    Read(&'a [u32]),
    /// To read and write.
    Write(&'a mut [u32]),
    /// To read and write, through more than one binding.
    Shared(&'a [AtomicU32]),
}

/// The same words, in the form that several bindings can write.
pub fn atomics(words: &mut [u32]) -> &[AtomicU32] {
    let atomics: &mut [AtomicU32] = transmute_mut!(words);
    atomics
}

/// A texture with one level, whose rows lie end to end.
#[derive(Debug)]
pub struct Texture<'a> {
    /// Its texels, x fastest.
    pub texels: Memory<'a>,
    /// Its extent, with 1 for an axis that it lacks.
    pub size: [u32; 3],
    /// How a texel is stored.
    pub format: TexelFormat,
}

/// How a texel is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant is the WebGPU format of that name")]
pub enum TexelFormat {
    R32Float,
    R32Uint,
    R32Sint,
    Rgba8Unorm,
    Rgba16Float,
    Rgba32Float,
}

impl TexelFormat {
    /// The words in one texel.
    pub fn words(self) -> usize {
        match self {
            Self::R32Float | Self::R32Uint | Self::R32Sint | Self::Rgba8Unorm => 1,
            Self::Rgba16Float => 2,
            Self::Rgba32Float => 4,
        }
    }
}

/// How a texture is read between and beyond its texels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sampler {
    /// What lies beyond each axis.
    pub address: [Address; 3],
    /// Whether level 0 is interpolated.
    pub magnifies_linearly: bool,
    /// Whether any higher level is.
    pub minifies_linearly: bool,
}

/// What lies beyond a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Address {
    /// Its last texel.
    #[default]
    Clamp,
    /// Itself again.
    Repeat,
    /// Itself, mirrored.
    Mirror,
}
