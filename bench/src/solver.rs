//! Conjugate gradients on a CSR matrix: with item kernels alone, and with its sums as workgroup kernels.

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, GpuVec, Slice, SliceMut};

use crate::measure::{RUNS, generate, medians, row};

const SIDE: usize = 1000;
const LEN: usize = SIDE * SIDE;
const STEPS: u32 = 100;

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    for (var k = 0u; k < values_len(); k++) { q += values_at(k) * p_at(columns_at(k)); }
    pq = p_at(index()) * q;
}")]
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

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let alpha = rr / pq; x += alpha * p; r -= alpha * q; next = r * r; }")]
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
    next: SliceMut<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { p = r + next / rr * p; }")]
struct Turn<'a> {
    #[gpu(scalar)]
    rr: Slice<'a, f32>,
    #[gpu(scalar)]
    next: Slice<'a, f32>,
    r: Slice<'a, f32>,
    p: SliceMut<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn kernel() {
    let end = starts_at(index() + 1u);
    for (var k = starts_at(index()); k < end; k++) { q += values_at(k) * p_at(columns_at(k)); }
}")]
struct OnlyMultiply<'a> {
    #[gpu(whole)]
    starts: Slice<'a, u32>,
    #[gpu(whole)]
    columns: Slice<'a, u32>,
    #[gpu(whole)]
    values: Slice<'a, f32>,
    #[gpu(whole)]
    p: Slice<'a, f32>,
    #[gpu(out)]
    q: SliceMut<'a, f32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { let alpha = rr / pq; x += alpha * p; r -= alpha * q; }")]
struct OnlyAdvance<'a> {
    #[gpu(scalar)]
    rr: Slice<'a, f32>,
    #[gpu(scalar)]
    pq: Slice<'a, f32>,
    p: Slice<'a, f32>,
    q: Slice<'a, f32>,
    x: SliceMut<'a, f32>,
    r: SliceMut<'a, f32>,
}

/// Each workgroup's share of a dot product. A second launch adds those up, with ones for `b`.
#[derive(GpuBindings)]
#[gpu(wgsl = "
var<workgroup> shares: array<f32, 256>;
@compute @workgroup_size(256)
fn main(@builtin(local_invocation_index) lane: u32, @builtin(workgroup_id) group: vec3u, @builtin(num_workgroups) grid: vec3u) {
    var sum = 0.0;
    for (var at = group.x * 256u + lane; at < a_len(); at += grid.x * 256u) { sum += a[at] * b[at]; }
    shares[lane] = sum;
    for (var half = 128u; half > 0u; half /= 2u) {
        workgroupBarrier();
        if lane < half { shares[lane] += shares[lane + half]; }
    }
    if lane == 0u { sums[group.x] = shares[0]; }
}")]
struct PartialDot<'a> {
    a: Slice<'a, f32>,
    b: Slice<'a, f32>,
    sums: SliceMut<'a, f32>,
}

const PARTS: usize = 1024;

struct Solver<'a> {
    gpu: &'a Gpu,
    matrix: (Slice<'a, u32>, Slice<'a, u32>, Slice<'a, f32>),
    b: &'a GpuVec<f32>,
    /// `x`, `r`, `p` and `q`.
    vectors: [GpuVec<f32>; 4],
    /// `r · r`, its next value, and `p · q`.
    scalars: [GpuVec<f32>; 3],
    parts: GpuVec<f32>,
    ones: GpuVec<f32>,
}

impl Solver<'_> {
    fn solve(&mut self, by_hand: bool) -> Result<()> {
        let (gpu, (starts, columns, values)) = (self.gpu, self.matrix);
        let ([x, r, p, q], [rr, next, pq]) = (&mut self.vectors, &mut self.scalars);
        let mut dot = |a: Slice<f32>, b: Slice<f32>, sums: SliceMut<f32>| {
            gpu.dispatch(
                PartialDot { a, b, sums: (&mut self.parts).into() },
                [PARTS as u32, 1, 1],
            )?;
            gpu.dispatch(
                PartialDot { a: (&self.parts).into(), b: (&self.ones).into(), sums },
                [1; 3],
            )
        };
        gpu.fill(&mut *x, 0.0)?;
        gpu.copy(self.b, &mut *r).and_then(|()| gpu.copy(self.b, &mut *p))?;
        dot(r.into(), self.b.into(), rr.into())?;
        for _ in 0..STEPS {
            if by_hand {
                gpu.run(OnlyMultiply { starts, columns, values, p: p.into(), q: q.into() })?;
                dot(p.into(), q.into(), pq.into())?;
                gpu.run(OnlyAdvance {
                    rr: rr.into(),
                    pq: pq.into(),
                    p: p.into(),
                    q: q.into(),
                    x: x.into(),
                    r: r.into(),
                })?;
                dot(r.slice(..), r.slice(..), next.into())?;
            } else {
                gpu.run(Multiply {
                    starts,
                    columns,
                    values,
                    p: p.into(),
                    q: q.into(),
                    pq: pq.into(),
                })?;
                gpu.run(Advance {
                    rr: rr.into(),
                    pq: pq.into(),
                    p: p.into(),
                    q: q.into(),
                    x: x.into(),
                    r: r.into(),
                    next: next.into(),
                })?;
            }
            gpu.run(Turn { rr: rr.into(), next: next.into(), r: r.into(), p: p.into() })?;
            std::mem::swap(rr, next);
        }
        Ok(gpu.wait()?)
    }
}

/// One row of the five-point Laplacian, with a little more on its diagonal.
fn entries(row: usize) -> impl Iterator<Item = (usize, f32)> {
    let (x, y) = (row % SIDE, row / SIDE);
    let near = [
        (y > 0, row.wrapping_sub(SIDE)),
        (x > 0, row.wrapping_sub(1)),
        (true, row),
        (x + 1 < SIDE, row + 1),
        (y + 1 < SIDE, row + SIDE),
    ];
    near.into_iter()
        .filter(|it| it.0)
        .map(move |(_, column)| (column, if column == row { 4.02 } else { -1.0 }))
}

pub(crate) fn run(gpu: &Gpu) -> Result<()> {
    let (columns, values): (Vec<_>, Vec<_>) =
        (0..LEN).flat_map(entries).map(|(column, value)| (column as u32, value)).unzip();
    let mut starts = vec![0];
    (0..LEN).for_each(|row| starts.push(starts[row] + entries(row).count() as u32));
    let wanted = generate(LEN, |at| (at * at % 1009) as f32 / 1009.0 - 0.5);
    let (starts, columns, values, b) =
        (gpu.upload(&starts)?, gpu.upload(&columns)?, gpu.upload(&values)?, &gpu.upload(&wanted)?);
    let solver = || {
        let vectors = [gpu.zeros(LEN)?, gpu.zeros(LEN)?, gpu.zeros(LEN)?, gpu.zeros(LEN)?];
        let (scalars, matrix) = (
            [gpu.zeros(1)?, gpu.zeros(1)?, gpu.zeros(1)?],
            ((&starts).into(), (&columns).into(), (&values).into()),
        );
        anyhow::Ok(Solver {
            gpu,
            matrix,
            b,
            vectors,
            scalars,
            parts: gpu.zeros(PARTS)?,
            ones: gpu.upload(&[1.0; PARTS])?,
        })
    };
    let (mut by_hand, mut items) = (solver()?, solver()?);
    let runs = if gpu.info().is_hardware() { RUNS } else { 1 };
    let [hand_time, time] =
        medians(runs, [&mut || by_hand.solve(true), &mut || items.solve(false)])?;
    for solver in [by_hand, items] {
        let x = solver.vectors[0].to_vec()?;
        let is_solved = |row| {
            (entries(row).map(|(column, value)| value * x[column]).sum::<f32>() - wanted[row]).abs()
                < 1e-3
        };
        ensure!((0..LEN).all(is_solved), "the system is not solved");
    }
    let bytes = 8 * values.len() + 48 * LEN;
    row("a step of conjugate gradients, sums by hand", hand_time / STEPS, bytes);
    row(
        &format!("with item kernels alone: {:.2} of that", time.div_duration_f64(hand_time)),
        time / STEPS,
        bytes,
    );
    Ok(())
}
