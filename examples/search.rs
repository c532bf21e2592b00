//! Finds the ten best embeddings for each of many queries, on a device that may hold an eighth of them.
//!
//! `cargo run --release --example search -- [large]`

use anyhow::{Result, ensure};
use gigabind::view::Item;
use gigabind::{Gpu, GpuBindings, GpuType, Slice, gpu};
use gigabind_examples::{noise, sized, timed};
use gigabind_kernels::{Shape, matmul};
use rayon::prelude::*;

const K: usize = 10;

#[derive(Clone, Copy, GpuType)]
#[repr(C)]
struct Hit {
    row: u32,
    query: u32,
    score: f32,
}

/// Only the scores that beat a query's tenth best so far come back.
#[derive(GpuBindings)]
#[gpu(kernel = beat)]
struct Beat<'a> {
    #[gpu(rows = queries)]
    scores: Slice<'a, f32>,
    #[gpu(whole)]
    bars: &'a [f32],
    #[gpu(out, append)]
    hits: &'a mut Vec<Hit>,
    queries: u32,
}

#[gpu]
fn beat(item: Item, scores: &[f32], bars: &[f32], hits: &mut Vec<Hit>) {
    for (query, (&score, &bar)) in scores.iter().zip(bars).enumerate() {
        if score > bar {
            hits.push(Hit { row: item.index() as u32, query: query as u32, score });
        }
    }
}

/// Scores with their rows, best first.
type Best = [(f32, u32); K];
const NONE: Best = [(f32::MIN, 0); K];

fn main() -> Result<()> {
    let (rows, dim, queries) = sized((1 << 13, 32, 64), (1 << 21, 384, 1024))?;
    // Small whole numbers add up exactly, so every device must give the same answer.
    let numbers = |range: std::ops::Range<usize>| {
        Vec::from_par_iter(range.into_par_iter().map(|at| (noise(at) % 255) as f32 - 127.0))
    };
    // Each query is a column.
    let (embeddings, asked) = (numbers(0..rows * dim), numbers(rows * dim..(rows + queries) * dim));

    let budget = size_of_val(&embeddings[..]) / 8;
    let gpu = Gpu::builder().memory_budget(budget as u64).build()?;
    let found = timed(gpu.info(), || {
        let (asked, block) = (gpu.upload(&asked)?, budget / 2 / size_of::<f32>() / queries);
        let (mut scores, mut hits) = (gpu.zeros(block * queries)?, Vec::new());
        let (mut best, mut first) = (vec![NONE; queries], 0);
        while first < rows {
            // Blocks start small, as at first every score is a hit.
            let len = first.clamp(K, block).min(rows - first);
            let (part, mut scores) =
                (&embeddings[first * dim..][..len * dim], scores.slice_mut(..len * queries));
            matmul(
                &gpu,
                part,
                Shape::new(len, dim),
                &asked,
                Shape::new(dim, queries),
                &mut scores,
            )?;
            let bars = &Vec::from_iter(best.iter().map(|it| it[K - 1].0));
            let beat =
                Beat { scores: scores.into(), bars, hits: &mut hits, queries: queries as u32 };
            gpu.job(beat).numbered_from(first as u64).run()?;
            hits.iter().for_each(|hit| keep(&mut best[hit.query as usize], (hit.score, hit.row)));
            first += len;
        }
        anyhow::Ok(best)
    })?;

    let expected = timed("rayon", || {
        let parts = embeddings.par_chunks(dim << 12).enumerate();
        let parts = parts.map(|(number, part)| search(part, number << 12, &asked, dim));
        parts.reduce_with(|mut best, later| {
            best.iter_mut()
                .zip(later)
                .for_each(|(best, it)| it.iter().for_each(|it| keep(best, *it)));
            best
        })
    });
    ensure!(Some(&found) == expected.as_ref(), "the best rows differ from the CPU's");
    println!("{rows} rows of {dim}, {queries} queries. The first finds row {}", found[0][0].1);
    Ok(())
}

/// Of equal scores, the one that came first stays ahead.
fn keep(best: &mut Best, entry: (f32, u32)) {
    if entry.0 > best[K - 1].0 {
        let place = best.partition_point(|it| it.0 >= entry.0);
        best[place..].rotate_right(1);
        best[place] = entry;
    }
}

/// Scores 4 rows by 64 queries at a time, which stay in registers.
#[multiversion::multiversion(targets = "simd")]
fn search(part: &[f32], first: usize, asked: &[f32], dim: usize) -> Vec<Best> {
    let queries = asked.len() / dim;
    let mut best = vec![NONE; queries];
    for (tile, best) in best.chunks_mut(64).enumerate() {
        let packed = Vec::from_iter(asked.chunks(queries).map(|it| it.as_chunks::<64>().0[tile]));
        for (row, rows) in (first as u32..).step_by(4).zip(part.chunks_exact(4 * dim)) {
            let mut scores = [[0.0_f32; 64]; 4];
            for (axis, asked) in packed.iter().enumerate() {
                let values =
                    [rows[axis], rows[dim + axis], rows[2 * dim + axis], rows[3 * dim + axis]];
                for q in 0..64 {
                    for r in 0..4 {
                        scores[r][q] = values[r].mul_add(asked[q], scores[r][q]);
                    }
                }
            }
            for (row, scores) in (row..).zip(scores) {
                best.iter_mut().zip(scores).for_each(|(best, score)| keep(best, (score, row)));
            }
        }
    }
    best
}
