//! Runs one block of GPT-2 on a batch of sequences, with every array on the device.
//!
//! `cargo run --release --example transformer -- [large | MODEL.safetensors]`
//!
//! With a checkpoint, such as that of openai-community/gpt2, it takes the first block. Else it makes up weights.

mod reference;
mod weights;

use std::time::Instant;

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, GpuVec, Slice, SliceMut, gpu};
use gigabind_examples::signed_noise;
use gigabind_kernels::{Gemm, Layout, Shape, softmax};
use weights::{Layer, Weights};

/// The width of an attention head.
const HEAD: usize = 64;

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    var sum = 0.0;
    for (var c = team_lane(); c < width; c += team_size()) { sum += x_at(c); }
    let mean = team_sum(sum) / f32(width);
    var squares = 0.0;
    for (var c = team_lane(); c < width; c += team_size()) { squares += (x_at(c) - mean) * (x_at(c) - mean); }
    let scale = inverseSqrt(team_sum(squares) / f32(width) + 1e-5);
    for (var c = team_lane(); c < width; c += team_size()) { y_set(c, (x_at(c) - mean) * scale * weight_at(c) + bias_at(c)); }
}")]
struct LayerNorm<'a> {
    #[gpu(rows = width)]
    x: Slice<'a, f32>,
    #[gpu(rows = width)]
    y: SliceMut<'a, f32>,
    #[gpu(whole)]
    weight: Slice<'a, f32>,
    #[gpu(whole)]
    bias: Slice<'a, f32>,
    width: u32,
}

/// Hides from each token those that come after it.
#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var k = index() % tokens + 1u + team_lane(); k < tokens; k += team_size()) { scores_set(k, -1e30); }
}")]
struct CausalMask<'a> {
    #[gpu(rows = tokens)]
    scores: SliceMut<'a, f32>,
    tokens: u32,
}

#[derive(GpuBindings)]
#[gpu(kernel = gelu)]
struct Gelu<'a> {
    x: SliceMut<'a, f32>,
}

#[gpu]
fn gelu(x: &mut f32) {
    *x *= 0.5 * (1.0 + (0.797_884_6 * (*x + 0.044_715 * *x * *x * *x)).tanh());
}

/// A block's weights, and the arrays between its steps.
struct Block<'g> {
    gpu: &'g Gpu,
    weights: Weights<GpuVec<f32>>,
    sequences: usize,
    tokens: usize,
    normed: GpuVec<f32>,
    /// For each token, its queries, its keys and its values.
    qkv: GpuVec<f32>,
    scores: GpuVec<f32>,
    attended: GpuVec<f32>,
    hidden: GpuVec<f32>,
}

impl<'g> Block<'g> {
    fn new(
        gpu: &'g Gpu,
        weights: &Weights<Vec<f32>>,
        sequences: usize,
        tokens: usize,
    ) -> Result<Self> {
        let (rows, width) = (sequences * tokens, weights.width());
        Ok(Self {
            gpu,
            weights: weights.upload(gpu)?,
            sequences,
            tokens,
            normed: gpu.zeros(rows * width)?,
            qkv: gpu.zeros(rows * 3 * width)?,
            scores: gpu.zeros(rows * width / HEAD * tokens)?,
            attended: gpu.zeros(rows * width)?,
            hidden: gpu.zeros(rows * weights.expand.bias.len())?,
        })
    }

    /// A `beta` of one adds each half's result to `x`.
    fn run(&mut self, x: &mut GpuVec<f32>) -> gigabind::Result<()> {
        let gpu = self.gpu;
        norm(gpu, &self.weights.first_norm, x, &mut self.normed)?;
        linear(gpu, &self.weights.qkv, &self.normed, 0.0, &mut self.qkv)?;
        self.attend()?;
        linear(gpu, &self.weights.project, &self.attended, 1.0, x)?;

        norm(gpu, &self.weights.second_norm, x, &mut self.normed)?;
        linear(gpu, &self.weights.expand, &self.normed, 0.0, &mut self.hidden)?;
        gpu.run(Gelu { x: self.hidden.slice_mut(..) })?;
        linear(gpu, &self.weights.contract, &self.hidden, 1.0, x)
    }

    /// Layouts pick each head of each sequence out of its rows, so that two products serve all and nothing is copied.
    fn attend(&mut self) -> gigabind::Result<()> {
        let Self { gpu, sequences, tokens, .. } = *self;
        let width = self.normed.len() / (sequences * tokens);
        let heads = |pitch: usize| {
            let head = Layout::new(tokens, HEAD).row_stride(pitch);
            head.batch(width / HEAD, HEAD).batch(sequences, tokens * pitch)
        };
        let area = tokens * tokens;
        let squares = Layout::new(tokens, tokens)
            .batch(width / HEAD, area)
            .batch(sequences, width / HEAD * area);
        let [queries, keys, values] = [0, 1, 2].map(|part| self.qkv.slice(part * width..));

        Gemm::new(queries, heads(3 * width), keys, heads(3 * width).transposed())
            .alpha((HEAD as f32).sqrt().recip())
            .run(gpu, &mut self.scores, squares)?;
        gpu.run(CausalMask { scores: self.scores.slice_mut(..), tokens: tokens as u32 })?;
        let shape = Shape::new(self.scores.len() / tokens, tokens);
        softmax(gpu, &mut self.scores, shape)?;
        Gemm::new(&self.scores, squares, values, heads(3 * width)).run(
            gpu,
            &mut self.attended,
            heads(width),
        )
    }
}

fn norm(
    gpu: &Gpu,
    layer: &Layer<GpuVec<f32>>,
    x: &GpuVec<f32>,
    y: &mut GpuVec<f32>,
) -> gigabind::Result<()> {
    let (weight, bias) = (layer.weight.slice(..), layer.bias.slice(..));
    gpu.run(LayerNorm { x: x.into(), y: y.into(), weight, bias, width: layer.bias.len() as u32 })
        .map(drop)
}

/// `y = x * weight + bias + beta * y`
fn linear(
    gpu: &Gpu,
    layer: &Layer<GpuVec<f32>>,
    x: &GpuVec<f32>,
    beta: f32,
    y: &mut GpuVec<f32>,
) -> gigabind::Result<()> {
    let (inputs, outputs) = (layer.weight.len() / layer.bias.len(), layer.bias.len());
    let rows = x.len() / inputs;
    Gemm::new(x, Shape::new(rows, inputs), &layer.weight, Shape::new(inputs, outputs))
        .bias(&layer.bias)
        .beta(beta)
        .run(gpu, y, Shape::new(rows, outputs))
}

fn main() -> Result<()> {
    let (weights, sequences, tokens, runs) = match std::env::args().nth(1).as_deref() {
        None => (Weights::made_up(2 * HEAD), 2, 24, 1),
        Some("large") => (Weights::made_up(12 * HEAD), 8, 512, 21),
        Some(path) => (Weights::load(path)?, 8, 512, 21),
    };
    let width = weights.width();
    let input = Vec::from_iter((0..sequences * tokens * width).map(signed_noise));
    let gpu = Gpu::new()?;
    let (mut block, mut x) = (Block::new(&gpu, &weights, sequences, tokens)?, gpu.upload(&input)?);
    block.run(&mut x)?;

    // A token sees only those before it, so the start of the last sequence can be checked alone.
    let start = (sequences - 1) * tokens * width;
    let expected = reference::block(&weights, &input[start..start + 24 * width]);
    let greatest = expected.iter().fold(0.0, |most, it| it.abs().max(most));
    for (at, (got, exact)) in x.to_vec()?[start..].iter().zip(expected).enumerate() {
        ensure!(
            (f64::from(*got) - exact).abs() <= 1e-5 * greatest,
            "element {at} is {got}, and not {exact}"
        );
    }

    let mut times = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        block.run(&mut x)?;
        gpu.wait()?;
        times.push(started.elapsed());
    }
    let median = times.select_nth_unstable(runs / 2).1;
    println!(
        "{}: {sequences} sequences of {tokens} tokens, {width} wide, take {median:.3?}",
        gpu.info()
    );
    Ok(())
}
