//! Textures of one level and one layer.

use naga::{BinaryOperator as Binary, Expression, Handle, ImageClass, ImageDimension, ImageQuery};
use naga::{SampleLevel, StorageFormat as Format, TypeInner};

use super::number::Number;
use super::{Item, Lowerer, Result};
use crate::code::{Action, TextureAction, Value};
use crate::ops::{Kind, convert};

type Id = Handle<Expression>;

impl Lowerer<'_> {
    pub(super) fn check_texture_type(
        &self,
        dim: ImageDimension,
        arrayed: bool,
        class: ImageClass,
    ) -> Result<()> {
        let refused = match class {
            _ if arrayed => "texture arrays",
            _ if dim == ImageDimension::Cube => "cube textures",
            ImageClass::Depth { .. } => "depth textures",
            ImageClass::External => "external textures",
            ImageClass::Sampled { multi: true, .. } => "multisampled textures",
            ImageClass::Sampled { .. } => return Ok(()),
            ImageClass::Storage { format, .. } => match format {
                Format::R32Float | Format::R32Uint | Format::R32Sint => return Ok(()),
                Format::Rgba8Unorm | Format::Rgba16Float | Format::Rgba32Float => return Ok(()),
                other => &format!("the texture format `{other:?}`"),
            },
        };
        Err(self.unsupported(refused))
    }

    pub(super) fn read_texture(&mut self, expression: &Expression) -> Result<Vec<Value>> {
        match *expression {
            Expression::ImageQuery { image, query: ImageQuery::Size { .. } } => {
                self.texture_size(image)
            }
            Expression::ImageLoad { image, coordinate, .. } => {
                let (slot, at) = (self.slot(image)?, self.texel_position(image, coordinate)?);
                Ok(self.code.ordered(Action::Texture(slot, TextureAction::Load), at, 4))
            }
            Expression::ImageSample {
                image,
                sampler,
                gather,
                coordinate,
                offset,
                level,
                clamp_to_edge,
                ..
            } => {
                let mut at = self.numbers(coordinate)?;
                if clamp_to_edge {
                    at = self.within_outer_centres(image, &at)?;
                }
                let level = match level {
                    SampleLevel::Zero => self.code.constant(0),
                    SampleLevel::Exact(level) => self.word(level)?,
                    SampleLevel::Gradient { x, y } => self.level_of(image, [x, y])?,
                    _ => return Err(self.unsupported("sampling with implicit derivatives")),
                };
                let offsets = offset.map_or(Ok(Vec::new()), |it| self.data(it))?;
                let (axes, gathered) = (at.len(), gather.map(|it| it as usize));
                let action = TextureAction::Sample { sampler: self.slot(sampler)?, axes, gathered };
                let at = self.on_three_axes(at.iter().map(|it| it.words[0]).collect());
                let inputs = [at, self.on_three_axes(offsets), vec![level]].concat();
                let action = Action::Texture(self.slot(image)?, action);
                Ok(self.code.ordered(action, inputs, 4))
            }
            // The levels, the layers or the samples.
            _ => Ok(vec![self.code.constant(1)]),
        }
    }

    pub(super) fn store_texel(&mut self, image: Id, coordinate: Id, value: Id) -> Result<()> {
        let inputs = [self.texel_position(image, coordinate)?, self.data(value)?].concat();
        let action = Action::Texture(self.slot(image)?, TextureAction::Store);
        self.code.push(action, inputs, Vec::new());
        Ok(())
    }

    fn slot(&mut self, handle: Id) -> Result<usize> {
        match self.item(handle)? {
            Item::Handle(slot) => Ok(slot),
            _ => Err(self.unsupported("values as textures")),
        }
    }

    fn texture_size(&mut self, image: Id) -> Result<Vec<Value>> {
        let action = Action::Texture(self.slot(image)?, TextureAction::Size);
        let axes = match self.frame.info[image].ty.inner_with(&self.module.types) {
            TypeInner::Image { dim: ImageDimension::D1, .. } => 1,
            TypeInner::Image { dim: ImageDimension::D2, .. } => 2,
            _ => 3,
        };
        Ok(self.code.pure(action, Vec::new(), 3)[..axes].to_vec())
    }

    fn texel_position(&mut self, image: Id, coordinate: Id) -> Result<Vec<Value>> {
        let at = self.numbers(coordinate)?;
        for (index, extent) in at.iter().zip(self.texture_size(image)?) {
            self.check_index(*index, extent);
        }
        Ok(self.on_three_axes(at.iter().map(|it| it.words[0]).collect()))
    }

    fn on_three_axes(&mut self, mut words: Vec<Value>) -> Vec<Value> {
        words.resize(3, self.code.constant(0));
        words
    }

    /// A number with the sign of the level of detail, which with one level only picks the filter.
    fn level_of(&mut self, image: Id, gradients: [Id; 2]) -> Result<Value> {
        let extents = self.float_extents(image)?;
        let mut level = self.constant_like(extents[0], 0.0);
        for gradient in gradients {
            let gradient = self.numbers(gradient)?;
            let texels = self.pairwise(Binary::Multiply, &gradient, &extents)?;
            let mut excess = vec![self.constant_like(level, -1.0)];
            for square in self.pairwise(Binary::Multiply, &texels, &texels)? {
                excess = self.pairwise(Binary::Add, &excess, &[square])?;
            }
            let most = self.constant_like(level, f32::MAX.into());
            level = self.clamp(&excess, &[level], &[most])?[0];
        }
        Ok(level.words[0])
    }

    fn float_extents(&mut self, image: Id) -> Result<Vec<Number>> {
        let to_float = |extent| {
            let op = convert::convert(Kind::U32, Kind::F32);
            (op, [Number::word(Kind::U32, extent)])
        };
        let extents = self.texture_size(image)?.into_iter().map(to_float);
        extents.map(|(op, extent)| self.apply_if_any(op, &Kind::F32, &extent, Kind::F32)).collect()
    }

    fn within_outer_centres(&mut self, image: Id, at: &[Number]) -> Result<Vec<Number>> {
        let extents = self.float_extents(image)?;
        let [half, one] = [0.5, 1.0].map(|it| [self.constant_like(at[0], it)]);
        let low = self.pairwise(Binary::Divide, &half, &extents)?;
        let high = self.pairwise(Binary::Subtract, &one, &low)?;
        self.clamp(at, &low, &high)
    }
}
