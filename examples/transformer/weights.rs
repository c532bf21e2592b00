//! The weights of a block, from a checkpoint or made up.

use anyhow::{Context, Result, ensure};
use gigabind::files::ArrayFile;
use gigabind::{Gpu, GpuVec};
use gigabind_examples::signed_noise;

use crate::HEAD;

/// A linear layer's `weight` has a row for each input. A norm's has one row.
pub(crate) struct Layer<A> {
    pub weight: A,
    pub bias: A,
}

pub(crate) struct Weights<A> {
    pub first_norm: Layer<A>,
    pub qkv: Layer<A>,
    pub project: Layer<A>,
    pub second_norm: Layer<A>,
    pub expand: Layer<A>,
    pub contract: Layer<A>,
}

impl Weights<Vec<f32>> {
    pub(crate) fn made_up(width: usize) -> Self {
        let mut used = 0;
        let mut layer = |inputs: usize, outputs: usize| {
            let mut take = |len: usize| {
                used += len;
                Vec::from_iter(
                    (used - len..used).map(|at| signed_noise(at) / (inputs as f32).sqrt()),
                )
            };
            Layer { weight: take(inputs * outputs), bias: take(outputs) }
        };
        Self {
            first_norm: layer(1, width),
            qkv: layer(width, 3 * width),
            project: layer(width, width),
            second_norm: layer(1, width),
            expand: layer(width, 4 * width),
            contract: layer(4 * width, width),
        }
    }

    pub(crate) fn load(path: &str) -> Result<Self> {
        let file = ArrayFile::open(path)?;
        let tensor = |name: String| -> Result<Vec<f32>> {
            // Some checkpoints put `transformer.` before each name.
            let array = file.arrays().iter().find(|it| it.info().name.ends_with(&name));
            Ok(array.with_context(|| format!("{path} has no `{name}`, as GPT-2 has"))?.to_vec()?)
        };
        let width = tensor("h.0.ln_1.bias".to_owned())?.len();
        ensure!(width > 0 && width.is_multiple_of(HEAD), "{path} does not have heads of {HEAD}");
        let layer = |name: &str, inputs: usize, outputs: usize| {
            let (weight, bias) =
                (tensor(format!("h.0.{name}.weight"))?, tensor(format!("h.0.{name}.bias"))?);
            ensure!(
                [weight.len(), bias.len()] == [inputs * outputs, outputs],
                "`{name}` is not {inputs} × {outputs}"
            );
            Ok(Layer { weight, bias })
        };
        Ok(Self {
            first_norm: layer("ln_1", 1, width)?,
            qkv: layer("attn.c_attn", width, 3 * width)?,
            project: layer("attn.c_proj", width, width)?,
            second_norm: layer("ln_2", 1, width)?,
            expand: layer("mlp.c_fc", width, 4 * width)?,
            contract: layer("mlp.c_proj", 4 * width, width)?,
        })
    }

    pub(crate) fn width(&self) -> usize {
        self.first_norm.bias.len()
    }

    pub(crate) fn upload(&self, gpu: &Gpu) -> Result<Weights<GpuVec<f32>>> {
        let upload = |layer: &Layer<Vec<f32>>| {
            anyhow::Ok(Layer { weight: gpu.upload(&layer.weight)?, bias: gpu.upload(&layer.bias)? })
        };
        Ok(Weights {
            first_norm: upload(&self.first_norm)?,
            qkv: upload(&self.qkv)?,
            project: upload(&self.project)?,
            second_norm: upload(&self.second_norm)?,
            expand: upload(&self.expand)?,
            contract: upload(&self.contract)?,
        })
    }
}
