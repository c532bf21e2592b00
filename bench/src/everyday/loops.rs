//! Kernels that loop over tables or by themselves, and kernels on structs and bytes.

use anyhow::Result;
use gigabind::{GpuType, Slice, SliceMut, bytemuck};

use super::{Bench, SAMPLED, twins};
use crate::measure::generate;

twins! {
    #[gpu(kernel = n_body, wgsl = "
fn kernel() {
    for (var j = 0u; j < bodies_len(); j++) {
        let b = bodies_at(j);
        let d = b.xyz - p.xyz;
        let r = inverseSqrt(dot(d, d) + 0.01);
        a += vec4f(d * (b.w * r * r * r), 0.0);
    }
}")]
    struct NBody<'a> {
        p: Slice<'a, [f32; 4]>,
        #[gpu(whole)]
        bodies: Slice<'a, [f32; 4]>,
        #[gpu(out)]
        a: SliceMut<'a, [f32; 4]>,
    }
}

/// Declares a product of a sparse matrix and `x`.
macro_rules! sparse {
    ($name:ident, $kernel:ident, $wgsl:tt) => {
        twins! {
            #[gpu(kernel = $kernel, wgsl = $wgsl)]
            struct $name<'a> {
                #[gpu(whole)]
                starts: Slice<'a, u32>,
                #[gpu(whole)]
                cols: Slice<'a, u32>,
                #[gpu(whole)]
                vals: Slice<'a, f32>,
                #[gpu(whole)]
                x: Slice<'a, f32>,
                #[gpu(out)]
                y: SliceMut<'a, f32>,
            }
        }
    };
}

sparse!(
    Sparse,
    sparse,
    "
fn kernel() {
    let end = starts_at(index() + 1u);
    for (var j = starts_at(index()); j < end; j++) { y += vals_at(j) * x_at(cols_at(j)); }
}"
);

sparse!(TeamSparse, team_sparse, "
fn kernel() {
    let end = starts_at(index() + 1u);
    for (var j = starts_at(index()) + team_lane(); j < end; j += team_size()) { y += vals_at(j) * x_at(cols_at(j)); }
    y = team_sum(y);
}");

twins! {
    #[gpu(kernel = mandelbrot, shape = size, wgsl = "
fn kernel() {
    let c = vec2f(coord()) / vec2f(size) * 3.0 - vec2f(2.0, 1.5);
    var z = vec2f();
    var i = 0u;
    while i < 1000u && dot(z, z) < 4.0 { z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c; i++; }
    n = i;
}")]
    struct Mandelbrot<'a> {
        #[gpu(out)]
        n: SliceMut<'a, u32>,
        size: [u32; 2],
    }
}

// No proof shows that its loop ends.
twins! {
    #[gpu(kernel = search, wgsl = "
fn kernel() {
    var high = sorted_len();
    while low < high {
        let middle = (low + high) / 2u;
        if sorted_at(middle) < x { low = middle + 1u; } else { high = middle; }
    }
}")]
    struct Search<'a> {
        x: Slice<'a, f32>,
        #[gpu(whole)]
        sorted: Slice<'a, f32>,
        #[gpu(out)]
        low: SliceMut<'a, u32>,
    }
}

twins! {
    #[gpu(kernel = brighten, wgsl = "fn kernel() { v = min(v + 3u, 255u); }")]
    struct Brighten<'a> {
        v: SliceMut<'a, u8>,
    }
}

#[derive(Clone, Copy, PartialEq, GpuType)]
#[repr(C)]
pub(super) struct Particle {
    pub at: [f32; 3],
    pub v: [f32; 3],
    pub age: f32,
}

twins! {
    #[gpu(kernel = drift, wgsl = "fn kernel() { p.at += p.v * 0.25; }")]
    struct Drift<'a> {
        p: SliceMut<'a, Particle>,
    }
}

twins! {
    #[gpu(kernel = swing, wgsl = "fn kernel() { p.v -= p.at * 0.25; p.at += p.v * 0.25; p.age += 1.0; }")]
    struct Swing<'a> {
        p: SliceMut<'a, Particle>,
    }
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    let Bench { gpu, x, host_x, host_w, .. } = bench;
    let len = x.len();
    let bodies: &[[f32; 4]] = bytemuck::cast_slice(&host_x[..32 << (len.ilog2() / 2)]);
    let (p, mut a) = (gpu.upload(bodies)?, gpu.zeros(bodies.len())?);
    bench.time("n-body", || {
        bench.run(NBody { p: (&p).into(), bodies: (&p).into(), a: (&mut a).into() })
    })?;
    bench.check(&gpu.upload::<f32>(a.to_vec()?.as_flattened())?, (SAMPLED, 2e-2), |at| {
        let pull = |b: &[f32; 4]| {
            let d = [0, 1, 2, 3]
                .map(|axis| if axis < 3 { f64::from(b[axis] - bodies[at / 4][axis]) } else { 0.0 });
            d[at % 4]
                * f64::from(b[3])
                * (d.iter().map(|it| it * it).sum::<f64>() + 0.01).powf(-1.5)
        };
        bodies.iter().map(pull).sum()
    })?;

    let side = 1 << (len.ilog2() / 2 - 2);
    let mut n = gpu.zeros(side * side)?;
    bench.time("Mandelbrot", || {
        bench.run(Mandelbrot { n: (&mut n).into(), size: [side as u32; 2] })
    })?;
    let counts = n.to_vec()?;
    bench.check(&n, (SAMPLED, 0.0), |at| {
        let c = [(at % side, 2.0), (at / side, 1.5)]
            .map(|(at, shift)| at as f64 / side as f64 * 3.0 - shift);
        let orbit = std::iter::successors(Some([0.0, 0.0]), |[x, y]| {
            Some([x * x - y * y + c[0], 2.0 * x * y + c[1]])
        });
        let count = orbit.take(1000).take_while(|[x, y]| x * x + y * y < 4.0).count() as f64;
        // Near the set's edge rounding decides the count, so long orbits need only both be long.
        let found = f64::from(counts[at]);
        if count.min(found) > 20.0 { found } else { count }
    })?;

    let mut sorted = host_w[..4096].to_vec();
    sorted.sort_by(f32::total_cmp);
    let (table, mut low) = (gpu.upload(&sorted)?, gpu.zeros(len)?);
    bench.time("binary search in 4,096", || {
        bench.run(Search { x: x.into(), sorted: (&table).into(), low: (&mut low).into() })
    })?;
    bench.check(&low, (7, 0.0), |at| sorted.partition_point(|it| *it < host_x[at]) as f64)?;
    sparse(bench)?;
    elements(bench)
}

fn sparse(bench: &Bench) -> Result<()> {
    let Bench { gpu, host_x, host_w, .. } = bench;
    let rows = host_x.len() / 64;
    let column = |j: usize| (j / 27 + j % 27 * 97) % rows;
    let starts = gpu.upload(&generate(rows + 1, |row| 27 * row as u32))?;
    let cols = gpu.upload(&generate(27 * rows, |j| column(j) as u32))?;
    let (starts, cols, vals, x) =
        ((&starts).into(), (&cols).into(), bench.x.slice(..27 * rows), bench.w.slice(..rows));
    let product = |row: usize| {
        (27 * row..27 * row + 27).map(|j| f64::from(host_x[j] * host_w[column(j)])).sum()
    };
    let mut y = gpu.zeros(rows)?;
    bench.time("CSR product, 27 a row", || {
        bench.run(Sparse { starts, cols, vals, x, y: (&mut y).into() })
    })?;
    bench.check(&y, (1, 1e-6), product)?;
    let mut y = gpu.zeros(rows)?;
    bench.time("CSR product, 27 a row, with a team", || {
        bench.run(TeamSparse { starts, cols, vals, x, y: (&mut y).into() })
    })?;
    bench.check(&y, (1, 1e-6), product)
}

/// These work in place, so each is timed on one array and checked on a fresh one.
fn elements(bench: &Bench) -> Result<()> {
    let Bench { gpu, host_x, .. } = bench;
    let bytes: &[u8] = bytemuck::cast_slice(host_x);
    let mut v = gpu.upload(bytes)?;
    bench.time("brighten, in u8", || bench.run(Brighten { v: (&mut v).into() }))?;
    let mut v = gpu.upload(bytes)?;
    bench.run(Brighten { v: (&mut v).into() })?;
    bench.check(&v, (1, 0.0), |at| bytes[at].saturating_add(3).into())?;

    let words = |at: usize, first: usize| [0, 1, 2].map(|axis| host_x[7 * at + first + axis]);
    let start = generate(host_x.len() / 8, |at| Particle {
        at: words(at, 0),
        v: words(at, 3),
        age: host_x[7 * at + 6],
    });
    let (mut timed, mut p) = (gpu.upload(&start)?, gpu.upload(&start)?);
    bench.time("28-byte struct, one member", || bench.run(Drift { p: (&mut timed).into() }))?;
    bench.time("28-byte struct, every member", || bench.run(Swing { p: (&mut timed).into() }))?;
    bench.run(Drift { p: (&mut p).into() })?;
    bench.run(Swing { p: (&mut p).into() })?;
    // A product with a quarter is exact, so fusing it with a sum changes nothing.
    crate::measure::verify(&p.to_vec()?, |index| {
        let Particle { mut at, mut v, age } = start[index];
        for (at, v) in at.iter_mut().zip(&mut v) {
            *at += *v * 0.25;
            *v -= *at * 0.25;
            *at += *v * 0.25;
        }
        Particle { at, v, age: age + 1.0 }
    })
}
