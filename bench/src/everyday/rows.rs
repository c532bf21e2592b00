//! Kernels on rows: with one invocation for each row, and with a team.

use anyhow::Result;
use gigabind::{Slice, SliceMut};

use super::{Bench, SAMPLED, twins};

twins! {
    #[gpu(kernel = mat_vec, wgsl = "fn kernel() { for (var c = 0u; c < m_len(); c++) { y += m_at(c) * v_at(c); } }")]
    struct MatVec<'a> {
        #[gpu(rows = cols)]
        m: Slice<'a, f32>,
        #[gpu(whole)]
        v: Slice<'a, f32>,
        #[gpu(out)]
        y: SliceMut<'a, f32>,
        cols: u32,
    }
}

twins! {
    #[gpu(kernel = team_mat_vec, wgsl = "
fn kernel() {
    var sum = 0.0;
    for (var c = team_lane(); c < m_len(); c += team_size()) { sum += m_at(c) * v_at(c); }
    y = team_sum(sum);
}")]
    struct TeamMatVec<'a> {
        #[gpu(rows = cols)]
        m: Slice<'a, f32>,
        #[gpu(whole)]
        v: Slice<'a, f32>,
        #[gpu(out)]
        y: SliceMut<'a, f32>,
        cols: u32,
    }
}

/// Declares a kernel from rows `x` to rows `y`.
macro_rules! row_map {
    ($name:ident, $kernel:ident, $wgsl:tt) => {
        twins! {
            #[gpu(kernel = $kernel, wgsl = $wgsl)]
            struct $name<'a> {
                #[gpu(rows = cols)]
                x: Slice<'a, f32>,
                #[gpu(out, rows = cols)]
                y: SliceMut<'a, f32>,
                cols: u32,
            }
        }
    };
}

row_map!(
    Norm,
    norm,
    "
fn kernel() {
    let n = x_len();
    var sum = 0.0;
    for (var c = 0u; c < n; c++) { sum += x_at(c); }
    let mean = sum / f32(n);
    var squares = 0.0;
    for (var c = 0u; c < n; c++) { let d = x_at(c) - mean; squares += d * d; }
    let scale = inverseSqrt(squares / f32(n) + 1e-5);
    for (var c = 0u; c < n; c++) { y_set(c, (x_at(c) - mean) * scale); }
}"
);

row_map!(
    TeamNorm,
    team_norm,
    "
fn kernel() {
    let n = x_len();
    var sum = 0.0;
    for (var c = team_lane(); c < n; c += team_size()) { sum += x_at(c); }
    let mean = team_sum(sum) / f32(n);
    var squares = 0.0;
    for (var c = team_lane(); c < n; c += team_size()) { let d = x_at(c) - mean; squares += d * d; }
    let scale = inverseSqrt(team_sum(squares) / f32(n) + 1e-5);
    for (var c = team_lane(); c < n; c += team_size()) { y_set(c, (x_at(c) - mean) * scale); }
}"
);

row_map!(Softmax, softmax, "
fn kernel() {
    var most = x_at(0u);
    for (var c = team_lane(); c < x_len(); c += team_size()) { most = max(most, x_at(c)); }
    most = team_max(most);
    var sum = 0.0;
    for (var c = team_lane(); c < x_len(); c += team_size()) { sum += exp(x_at(c) - most); }
    let scale = 1.0 / team_sum(sum);
    for (var c = team_lane(); c < x_len(); c += team_size()) { y_set(c, exp(x_at(c) - most) * scale); }
}");

twins! {
    #[gpu(kernel = row_norms, wgsl = "
fn kernel() {
    var sum = 0.0;
    for (var c = team_lane(); c < x_len(); c += team_size()) { sum += x_at(c) * x_at(c); }
    y = sqrt(team_sum(sum));
}")]
    struct RowNorms<'a> {
        #[gpu(rows = cols)]
        x: Slice<'a, f32>,
        #[gpu(out)]
        y: SliceMut<'a, f32>,
        cols: u32,
    }
}

// The assignment step of Rodinia's k-means.
twins! {
    #[gpu(kernel = nearest, wgsl = "
fn kernel() {
    var least = 1e30;
    for (var centre = 0u; centre < centres_rows(); centre++) {
        var distance = 0.0;
        for (var c = 0u; c < point_len(); c++) { let d = point_at(c) - centres_at(centre, c); distance += d * d; }
        if distance < least { least = distance; nearest = centre; }
    }
}")]
    struct Nearest<'a> {
        #[gpu(rows = cols)]
        point: Slice<'a, f32>,
        #[gpu(whole, rows = cols)]
        centres: Slice<'a, f32>,
        #[gpu(out)]
        nearest: SliceMut<'a, u32>,
        cols: u32,
    }
}

pub(super) fn run(bench: &Bench) -> Result<()> {
    maps(bench)?;
    let Bench { gpu, x, w, host_x, host_w, .. } = bench;
    let row = |at: usize, cols: usize| host_x[at * cols..][..cols].iter().map(|it| f64::from(*it));
    let (cols, mut y) = (4096, gpu.zeros(x.len() / 4096)?);
    let product = |at| row(at, cols).zip(host_w).map(|(m, v)| m * f64::from(*v)).sum();
    let (m, v, width) = (x.into(), w.slice(..cols), cols as u32);
    bench.time("matrix by vector, rows of 4,096", || {
        bench.run(MatVec { m, v, y: (&mut y).into(), cols: width })
    })?;
    bench.check(&y, (1, 2e-5), product)?;
    let mut y = gpu.zeros(y.len())?;
    bench.time("matrix by vector, rows of 4,096, with a team", || {
        bench.run(TeamMatVec { m, v, y: (&mut y).into(), cols: width })
    })?;
    bench.check(&y, (1, 2e-5), product)?;

    for (name, cols) in
        [("norms of rows of 8, with a team", 8), ("norms of rows of 2^20, with a team", 1 << 20)]
    {
        let mut y = gpu.zeros(x.len() / cols)?;
        bench.time(name, || bench.run(RowNorms { x: m, y: (&mut y).into(), cols: cols as u32 }))?;
        bench.check(&y, (1, 1e-3), |at| row(at, cols).map(|it| it * it).sum::<f64>().sqrt())?;
    }

    let (cols, count) = (32, 8);
    let (centres, mut nearest) = (w.slice(..cols * count), gpu.zeros(x.len() / cols)?);
    bench.time("k-means, 8 centres in 32 dimensions", || {
        bench.run(Nearest { point: m, centres, nearest: (&mut nearest).into(), cols: 32 })
    })?;
    let distance = |at, centre: usize| {
        row(at, cols)
            .zip(&host_w[centre * cols..])
            .map(|(a, b)| (a - f64::from(*b)).powi(2))
            .sum::<f64>()
    };
    let found = nearest.to_vec()?;
    // Rounding decides between two centres that are almost as near.
    let is_nearest = |at: usize| {
        (0..count).all(|other| distance(at, found[at] as usize) <= distance(at, other) + 1e-5)
    };
    bench.check(&nearest, (SAMPLED, 0.0), |at| if is_nearest(at) { found[at].into() } else { -1.0 })
}

fn maps(bench: &Bench) -> Result<()> {
    let (gpu, x, host_x) = (bench.gpu, Slice::from(&bench.x), &bench.host_x);
    let row_of =
        |at: usize, cols: usize| host_x[at / cols * cols..][..cols].iter().map(|it| f64::from(*it));
    let normalised = |at: usize| {
        let mean = row_of(at, 1024).sum::<f64>() / 1024.0;
        let variance = row_of(at, 1024).map(|it| (it - mean).powi(2)).sum::<f64>() / 1024.0;
        (f64::from(host_x[at]) - mean) / (variance + 1e-5).sqrt()
    };
    let mut y = gpu.zeros(x.len())?;
    bench.time("layer norm, rows of 1,024", || {
        bench.run(Norm { x, y: (&mut y).into(), cols: 1024 })
    })?;
    bench.check(&y, (SAMPLED, 1e-4), normalised)?;
    let mut y = gpu.zeros(x.len())?;
    bench.time("layer norm, rows of 1,024, with a team", || {
        bench.run(TeamNorm { x, y: (&mut y).into(), cols: 1024 })
    })?;
    bench.check(&y, (SAMPLED, 1e-4), normalised)?;
    bench.time("softmax, rows of 512, with a team", || {
        bench.run(Softmax { x, y: (&mut y).into(), cols: 512 })
    })?;
    bench.check(&y, (SAMPLED, 1e-7), |at| {
        f64::from(host_x[at]).exp() / row_of(at, 512).map(f64::exp).sum::<f64>()
    })
}
