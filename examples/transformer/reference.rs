//! The same block in plain Rust and `f64`, for one sequence.

use std::f64::consts::PI;

use crate::HEAD;
use crate::weights::{Layer, Weights};

pub(crate) fn block(weights: &Weights<Vec<f32>>, x: &[f32]) -> Vec<f64> {
    let rows = Vec::from_iter(
        x.chunks(weights.width()).map(|row| Vec::from_iter(row.iter().map(|it| f64::from(*it)))),
    );
    let qkv = Vec::from_iter(
        rows.iter().map(|row| linear(&weights.qkv, &norm(&weights.first_norm, row))),
    );
    let gelu = |x: f64| 0.5 * x * (1.0 + ((2.0 / PI).sqrt() * (x + 0.044715 * x.powi(3))).tanh());
    let finish = |(token, row): (usize, &Vec<f64>)| {
        let row = add(row, &linear(&weights.project, &attend(&qkv[..=token])));
        let hidden = linear(&weights.expand, &norm(&weights.second_norm, &row));
        add(&row, &linear(&weights.contract, &Vec::from_iter(hidden.into_iter().map(gelu))))
    };
    rows.iter().enumerate().flat_map(finish).collect()
}

/// What the last of these tokens takes from them all.
fn attend(qkv: &[Vec<f64>]) -> Vec<f64> {
    let (last, width) = (&qkv[qkv.len() - 1], qkv[0].len() / 3);
    let head = |start: usize| {
        let score = |other: &Vec<f64>| {
            (start..start + HEAD).map(|at| last[at] * other[width + at]).sum::<f64>()
        };
        let weights =
            Vec::from_iter(qkv.iter().map(|other| (score(other) / (HEAD as f64).sqrt()).exp()));
        let total: f64 = weights.iter().sum();
        (start..start + HEAD).map(move |at| {
            qkv.iter()
                .zip(&weights)
                .map(|(other, weight)| other[2 * width + at] * weight / total)
                .sum()
        })
    };
    (0..width).step_by(HEAD).flat_map(head).collect()
}

fn norm(layer: &Layer<Vec<f32>>, x: &[f64]) -> Vec<f64> {
    let mean = x.iter().sum::<f64>() / x.len() as f64;
    let deviation =
        (x.iter().map(|it| (it - mean).powi(2)).sum::<f64>() / x.len() as f64 + 1e-5).sqrt();
    let element = |at: usize| {
        (x[at] - mean) / deviation * f64::from(layer.weight[at]) + f64::from(layer.bias[at])
    };
    (0..x.len()).map(element).collect()
}

fn linear(layer: &Layer<Vec<f32>>, x: &[f64]) -> Vec<f64> {
    let mut y = Vec::from_iter(layer.bias.iter().map(|it| f64::from(*it)));
    for (x, row) in x.iter().zip(layer.weight.chunks(layer.bias.len())) {
        y.iter_mut().zip(row).for_each(|(y, weight)| *y += x * f64::from(*weight));
    }
    y
}

fn add(a: &[f64], b: &[f64]) -> Vec<f64> {
    a.iter().zip(b).map(|(a, b)| a + b).collect()
}
