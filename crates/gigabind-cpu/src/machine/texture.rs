//! Reads, writes and samples textures. Outside one, a read gives zero and a write is dropped.

use std::array::from_fn;

use half::f16;

use super::Machine;
use super::memory::Word;
use super::register::Registers;
use super::view::{Image, View, Words};
use crate::code::{TextureAction, Value};
use crate::ops::packing::quantize;
use crate::{Address, Sampler, TexelFormat};

impl Machine<'_, '_> {
    pub(super) fn texture(
        &mut self,
        slot: usize,
        action: TextureAction,
        inputs: &[Value],
        outputs: &[Value],
    ) {
        let View::Image(texture) = self.views[slot] else { return };
        let three = |registers: &Registers, first: usize, lane| {
            from_fn(|axis| registers.lane(inputs[first + axis], lane))
        };
        match action {
            TextureAction::Size => self.registers.set_uniforms(outputs, &texture.size),
            TextureAction::Load => {
                self.for_each_lane(outputs, |registers, lane| {
                    texture.load(three(registers, 0, lane))
                });
            }
            TextureAction::Store => {
                for lane in self.active.lanes() {
                    let channels =
                        from_fn(|channel| self.registers.lane(inputs[3 + channel], lane));
                    texture.store(three(&self.registers, 0, lane), channels);
                }
            }
            TextureAction::Sample { sampler, axes, gathered } => {
                let View::Sampler(sampler) = self.views[sampler] else { return };
                self.for_each_lane(outputs, |registers, lane| {
                    let is_linear = match f32::from_bits(registers.lane(inputs[6], lane)) > 0.0 {
                        true => sampler.minifies_linearly,
                        false => sampler.magnifies_linearly,
                    };
                    let at: [u32; 3] = three(registers, 0, lane);
                    let offsets: [u32; 3] = three(registers, 3, lane);
                    let sides = from_fn(|axis| {
                        let texels = f32::from_bits(at[axis]) * texture.size[axis] as f32;
                        let texels = texels + offsets[axis].cast_signed() as f32;
                        let is_linear = axis < axes && (is_linear || gathered.is_some());
                        Sides::of(texels, is_linear, sampler, axis, texture.size[axis])
                    });
                    match gathered {
                        Some(channel) => texture.gather(sides, channel),
                        None => texture.blend(sides, [0; 3], 0).map(f32::to_bits),
                    }
                });
            }
        }
    }
}

/// The two texels around a point along one axis, and the share of the second.
#[derive(Clone, Copy)]
struct Sides([u32; 2], f32);

impl Sides {
    fn of(texels: f32, is_linear: bool, sampler: Sampler, axis: usize, extent: u32) -> Self {
        let at = if is_linear { texels - 0.5 } else { texels };
        let (low, extent) = (i64::from(at.floor() as i32), i64::from(extent.max(1)));
        let inside = |texel: i64| match sampler.address[axis] {
            Address::Clamp => texel.clamp(0, extent - 1),
            Address::Repeat => texel.rem_euclid(extent),
            Address::Mirror => {
                let phase = texel.rem_euclid(2 * extent);
                phase.min(2 * extent - 1 - phase)
            }
        };
        let share = if is_linear { at - at.floor() } else { 0.0 };
        Self([inside(low) as u32, inside(low + 1) as u32], share)
    }
}

impl Image<'_> {
    fn texel(&self, at: [u32; 3]) -> Option<Words<'_>> {
        let ([x, y, z], [width, height, depth]) = (at.map(u128::from), self.size.map(u128::from));
        let words = self.format.words();
        let first = usize::try_from(((z * height + y) * width + x) * words as u128).ok()?;
        let is_inside = x < width && y < height && z < depth;
        self.texels.slice(first..first.checked_add(words)?).filter(|_| is_inside)
    }

    fn load(&self, at: [u32; 3]) -> [u32; 4] {
        let Some(texel) = self.texel(at) else { return [0; 4] };
        let word = |index: usize| match texel {
            Words::Read(words) => words[index],
            Words::Shared(words) => words[index].read(),
        };
        match self.format {
            TexelFormat::R32Float => [word(0), 0, 0, 1_f32.to_bits()],
            TexelFormat::R32Uint | TexelFormat::R32Sint => [word(0), 0, 0, 1],
            TexelFormat::Rgba8Unorm => {
                word(0).to_le_bytes().map(|byte| (f32::from(byte) / 255.0).to_bits())
            }
            TexelFormat::Rgba16Float => from_fn(|channel| {
                f16::from_bits((word(channel / 2) >> (channel % 2 * 16)) as u16).to_f32().to_bits()
            }),
            TexelFormat::Rgba32Float => from_fn(word),
        }
    }

    fn store(&self, at: [u32; 3], channels: [u32; 4]) {
        let Some(Words::Shared(texel)) = self.texel(at) else { return };
        let floats = channels.map(f32::from_bits);
        let words = match self.format {
            TexelFormat::Rgba8Unorm => {
                [u32::from_le_bytes(floats.map(|it| quantize(it, 0.0, 255.0) as u8)); 4]
            }
            TexelFormat::Rgba16Float => {
                let [r, g, b, a] = floats.map(|it| u32::from(f16::from_f32(it).to_bits()));
                [r | g << 16, b | a << 16, 0, 0]
            }
            _ => channels,
        };
        texel.iter().zip(words).for_each(|(place, word)| place.write(word));
    }

    /// Interpolates along `axis` and those after it. `at` holds the earlier ones.
    fn blend(&self, sides: [Sides; 3], mut at: [u32; 3], axis: usize) -> [f32; 4] {
        let Some(&Sides(texels, share)) = sides.get(axis) else {
            return self.load(at).map(f32::from_bits);
        };
        let mut side = |index: usize| {
            at[axis] = texels[index];
            self.blend(sides, at, axis + 1)
        };
        let low = side(0);
        if share == 0.0 {
            return low;
        }
        let high = side(1);
        from_fn(|channel| low[channel] * (1.0 - share) + high[channel] * share)
    }

    fn gather(&self, [Sides(x, _), Sides(y, _), _]: [Sides; 3], channel: usize) -> [u32; 4] {
        [(0, 1), (1, 1), (1, 0), (0, 0)].map(|(i, j)| self.load([x[i], y[j], 0])[channel])
    }
}
