//! The same kernels in Rust, each as a Rust programmer would write it.

use gigabind::view::{Atomic, Halo, Item, Rows, Team};
use gigabind::{Float, gpu};
use glam::{Vec2, Vec3, Vec4};

use super::gathers::Best;
use super::loops::Particle;

#[gpu]
pub(super) fn histogram(x: f32, bins: &Atomic<u32>) {
    bins.add((x * bins.len() as f32) as usize, 1);
}

#[gpu]
pub(super) fn weighted(x: f32, w: f32, bins: &Atomic<f32>) {
    bins.add((x * bins.len() as f32) as usize, w);
}

#[gpu]
pub(super) fn find(item: Item, x: f32, below: f32, hits: &mut Vec<u32>) {
    if x < below {
        hits.push(item.index() as u32);
    }
}

#[gpu]
pub(super) fn dot(x: f32, w: f32, total: &mut f32) {
    *total = x * w;
}

#[gpu]
pub(super) fn sum(x: f32, total: &mut f32) {
    *total = x;
}

#[gpu]
pub(super) const WORST: Best = Best { value: -1.0, at: 0 };

#[gpu]
pub(super) fn better(a: Best, b: Best) -> Best {
    if b.value > a.value { b } else { a }
}

#[gpu]
pub(super) fn arg_max(item: Item, x: f32, best: &mut Best) {
    *best = Best { value: x, at: item.index() as u32 };
}

#[gpu]
pub(super) fn mat_vec(m: &[f32], v: &[f32], y: &mut f32) {
    *y = m.iter().zip(v).map(|(m, v)| m * v).sum();
}

#[gpu]
pub(super) fn team_mat_vec(team: Team, m: &[f32], v: &[f32], y: &mut f32) {
    *y = team.sum(m.len(), |c| m[c] * v[c]);
}

#[gpu]
pub(super) fn norm(x: &[f32], y: &mut [f32]) {
    let n = x.len() as f32;
    let mean = x.iter().sum::<f32>() / n;
    let squares: f32 = x.iter().map(|x| (x - mean).powi(2)).sum();
    let scale = (squares / n + 1e-5).inverse_sqrt();
    for (y, x) in y.iter_mut().zip(x) {
        *y = (x - mean) * scale;
    }
}

#[gpu]
pub(super) fn team_norm(team: Team, x: &[f32], y: &mut [f32]) {
    let n = x.len() as f32;
    let mean = team.sum(x.len(), |c| x[c]) / n;
    let scale = (team.sum(x.len(), |c| (x[c] - mean).powi(2)) / n + 1e-5).inverse_sqrt();
    team.fill(y, |c| (x[c] - mean) * scale);
}

#[gpu]
pub(super) fn softmax(team: Team, x: &[f32], y: &mut [f32]) {
    let most = team.max(x.len(), |c| x[c]);
    let scale = 1.0 / team.sum(x.len(), |c| (x[c] - most).exp());
    team.fill(y, |c| (x[c] - most).exp() * scale);
}

#[gpu]
pub(super) fn row_norms(team: Team, x: &[f32], y: &mut f32) {
    *y = team.sum(x.len(), |c| x[c] * x[c]).sqrt();
}

#[gpu]
pub(crate) fn nearest(point: &[f32], centres: &Rows<f32>, nearest: &mut u32) {
    let mut least = 1e30;
    for (number, centre) in centres.iter().enumerate() {
        let distance: f32 = point.iter().zip(centre).map(|(a, b)| (a - b).powi(2)).sum();
        if distance < least {
            (least, *nearest) = (distance, number as u32);
        }
    }
}

#[gpu]
pub(super) fn five_point(u: &Halo<f32, 2>, y: &mut f32) {
    *y = 0.2 * (u.get() + u.at([-1, 0]) + u.at([1, 0]) + u.at([0, -1]) + u.at([0, 1]));
}

#[gpu]
pub(super) fn blur(u: &Halo<f32, 2>, y: &mut f32) {
    for j in -4..=4 {
        for i in -4..=4 {
            *y += u.at([i, j]);
        }
    }
    *y /= 81.0;
}

#[gpu]
pub(super) fn heat(u: &Halo<f32, 3>, y: &mut f32) {
    let mut around = 0.0;
    for d in [-1, 1] {
        around += u.at([d, 0, 0]) + u.at([0, d, 0]) + u.at([0, 0, d]);
    }
    *y = 0.25 * u.get() + 0.125 * around;
}

#[gpu]
pub(super) fn cube(u: &Halo<f32, 3>, y: &mut f32) {
    for k in -1..=1 {
        for j in -1..=1 {
            for i in -1..=1 {
                *y += u.at([i, j, k]);
            }
        }
    }
}

#[gpu]
pub(super) fn filter(u: &Halo<f32>, taps: &[f32], y: &mut f32, radius: i32) {
    for d in -radius..=radius {
        *y += u.at([d]) * taps[(d + radius) as usize];
    }
}

#[gpu]
pub(super) fn life(u: &Halo<u8, 2>, next: &mut u8) {
    let row = |y| u.at([-1, y]) + u.at([0, y]) + u.at([1, y]);
    let around = row(-1) + u.at([-1, 0]) + u.at([1, 0]) + row(1);
    *next = u8::from(around | u.get() == 3);
}

#[gpu]
pub(crate) fn n_body(p: [f32; 4], bodies: &[[f32; 4]], a: &mut [f32; 4]) {
    let pull = |body: &[f32; 4]| {
        let d = Vec4::from(*body).truncate() - Vec4::from(p).truncate();
        let r = (d.length_squared() + 0.01).inverse_sqrt();
        d * (body[3] * r * r * r)
    };
    *a = bodies.iter().map(pull).sum::<Vec3>().extend(0.0).into();
}

#[gpu]
pub(super) fn sparse(
    item: Item,
    starts: &[u32],
    cols: &[u32],
    vals: &[f32],
    x: &[f32],
    y: &mut f32,
) {
    for j in starts[item.index()] as usize..starts[item.index() + 1] as usize {
        *y += vals[j] * x[cols[j] as usize];
    }
}

#[gpu]
pub(super) fn team_sparse(
    team: Team,
    item: Item,
    starts: &[u32],
    cols: &[u32],
    vals: &[f32],
    x: &[f32],
    y: &mut f32,
) {
    let (start, end) = (starts[item.index()] as usize, starts[item.index() + 1] as usize);
    *y = team.sum(end - start, |k| vals[start + k] * x[cols[start + k] as usize]);
}

#[gpu]
pub(crate) fn mandelbrot(item: Item<2>, n: &mut u32, size: [u32; 2]) {
    let [at, size] = [item.coord(), size].map(|[x, y]| Vec2::new(x as f32, y as f32));
    let (c, mut z, mut i) = (at / size * 3.0 - Vec2::new(2.0, 1.5), Vec2::ZERO, 0);
    while i < 1000 && z.length_squared() < 4.0 {
        z = Vec2::new(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        i += 1;
    }
    *n = i;
}

#[gpu]
pub(super) fn search(x: f32, sorted: &[f32], low: &mut u32) {
    let mut high = sorted.len() as u32;
    while *low < high {
        let middle = (*low + high) / 2;
        if sorted[middle as usize] < x { *low = middle + 1 } else { high = middle }
    }
}

#[gpu]
pub(super) fn brighten(v: &mut u8) {
    *v = v.saturating_add(3);
}

#[gpu]
pub(super) fn drift(p: &mut Particle) {
    p.at = (Vec3::from(p.at) + Vec3::from(p.v) * 0.25).into();
}

#[gpu]
pub(super) fn swing(p: &mut Particle) {
    p.v = (Vec3::from(p.v) - Vec3::from(p.at) * 0.25).into();
    drift(p);
    p.age += 1.0;
}
