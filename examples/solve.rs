//! Solves a sparse linear system by conjugate gradients. The matrix is in CSR form, and every number stays on the
//! device: the host waits only to test for the end.
//!
//! `cargo run --release --example solve -- [large]`

use anyhow::{Result, ensure};
use gigabind::view::Item;
use gigabind::{Gpu, GpuBindings, Slice, SliceMut, gpu};
use gigabind_examples::{noise, sized, timed};
use gigabind_kernels::dot_into;

const STEPS_PER_TEST: usize = 10;

/// `q = A p`, and the product of `p` with that.
#[derive(GpuBindings)]
#[gpu(new, kernel = multiply)]
struct Multiply<'a> {
    #[gpu(offsets)]
    starts: Slice<'a, u32>,
    #[gpu(ragged = starts)]
    columns: Slice<'a, u32>,
    #[gpu(ragged = starts)]
    values: Slice<'a, f32>,
    #[gpu(whole)]
    p: Slice<'a, f32>,
    #[gpu(out)]
    q: SliceMut<'a, f32>,
    #[gpu(out, reduce = sum)]
    pq: SliceMut<'a, f32>,
}

#[gpu]
fn multiply(row: Item, columns: &[u32], values: &[f32], p: &[f32], q: &mut f32, pq: &mut f32) {
    *q = values.iter().zip(columns).map(|(value, &column)| value * p[column as usize]).sum();
    *pq = p[row.index()] * *q;
}

/// Moves `x` along `p`, and measures the residual `r` that is left.
#[derive(GpuBindings)]
#[gpu(new, kernel = advance)]
struct Advance<'a> {
    #[gpu(scalar)]
    rr: Slice<'a, f32>,
    #[gpu(scalar)]
    pq: Slice<'a, f32>,
    p: Slice<'a, f32>,
    q: Slice<'a, f32>,
    x: SliceMut<'a, f32>,
    r: SliceMut<'a, f32>,
    #[gpu(out, reduce = sum)]
    next_rr: SliceMut<'a, f32>,
}

#[gpu]
fn advance(rr: f32, pq: f32, p: f32, q: f32, x: &mut f32, r: &mut f32, next_rr: &mut f32) {
    *x += ratio(rr, pq) * p;
    *r -= ratio(rr, pq) * q;
    *next_rr = *r * *r;
}

#[derive(GpuBindings)]
#[gpu(new, kernel = turn)]
struct Turn<'a> {
    #[gpu(scalar)]
    rr: Slice<'a, f32>,
    #[gpu(scalar)]
    next_rr: Slice<'a, f32>,
    r: Slice<'a, f32>,
    p: SliceMut<'a, f32>,
}

#[gpu]
fn turn(rr: f32, next_rr: f32, r: f32, p: &mut f32) {
    *p = r + ratio(next_rr, rr) * *p;
}

/// Steps past the exact solution must leave it alone.
#[gpu]
fn ratio(a: f32, b: f32) -> f32 {
    if b > 0.0 { a / b } else { 0.0 }
}

/// The entries of one row of the matrix: heat that spreads over a square plate, and leaks from it.
fn entries(row: usize, side: usize) -> impl Iterator<Item = (usize, f32)> {
    let (x, y) = (row % side, row / side);
    let before =
        [(y > 0, side), (x > 0, 1)].into_iter().filter(|it| it.0).map(move |it| (row - it.1, -1.0));
    let after = [(x + 1 < side, 1), (y + 1 < side, side)]
        .into_iter()
        .filter(|it| it.0)
        .map(move |it| (row + it.1, -1.0));
    before.chain([(row, 4.01)]).chain(after)
}

fn main() -> Result<()> {
    let side: usize = sized(37, 1000)?;
    let (len, mut starts, mut columns, mut values) = (side * side, vec![0], Vec::new(), Vec::new());
    for row in 0..len {
        for (column, value) in entries(row, side) {
            columns.push(column as u32);
            values.push(value);
        }
        starts.push(values.len() as u32);
    }
    let b = Vec::from_iter((0..len).map(|row| (noise(row) % 2001) as f32 / 1000.0 - 1.0));
    let bb: f64 = b.iter().map(|it| f64::from(*it).powi(2)).sum();

    let gpu = Gpu::new()?;
    let (starts, columns, values) =
        (gpu.upload(&starts)?, gpu.upload(&columns)?, gpu.upload(&values)?);
    let (mut x, mut q, mut r, mut p) =
        (gpu.zeros(len)?, gpu.zeros(len)?, gpu.upload(&b)?, gpu.upload(&b)?);
    let (mut rr, mut next_rr, mut pq) = (gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?);
    let mut steps = 0;
    timed(gpu.info(), || {
        dot_into(&gpu, &r, &r, &mut rr)?;
        while steps % STEPS_PER_TEST != 0 || f64::from(rr.to_vec()?[0]) > 1e-10 * bb && steps < len
        {
            gpu.run(Multiply::new(&starts, &columns, &values, &p, &mut q, &mut pq))?;
            gpu.run(Advance::new(&rr, &pq, &p, &q, &mut x, &mut r, &mut next_rr))?;
            gpu.run(Turn::new(&rr, &next_rr, &r, &mut p))?;
            std::mem::swap(&mut rr, &mut next_rr);
            steps += 1;
        }
        anyhow::Ok(())
    })?;

    let x = x.to_vec()?;
    let left = |row| {
        f64::from(b[row])
            - entries(row, side)
                .map(|(column, value)| f64::from(value) * f64::from(x[column]))
                .sum::<f64>()
    };
    let residual = ((0..len).map(|row| left(row).powi(2)).sum::<f64>() / bb).sqrt();
    ensure!(residual < 1e-4, "the CPU finds a relative residual of {residual:e}");
    println!("{len} unknowns in {steps} steps, with a relative residual of {residual:.1e}");
    Ok(())
}
