//! Finds 16 clusters among points that stay on the device. Only their sums come back in each round.
//!
//! `cargo run --release --example kmeans -- [large]`

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings, Slice, gpu};
use gigabind_examples::{signed_noise, sized, timed};
use glam::{Vec3, Vec4};
use rayon::prelude::*;

type Centres = [[f32; 3]; 16];
/// For each cluster, the sum of its points and then their number.
type Sums = [[f32; 4]; 16];

/// An item takes 64 points, so that there are few sums to merge.
#[derive(GpuBindings)]
#[gpu(kernel = assign)]
struct Assign<'a> {
    #[gpu(rows = 64)]
    points: Slice<'a, [f32; 3]>,
    centres: [[f32; 3]; 16],
    #[gpu(reduce = sum)]
    sums: &'a mut [[f32; 4]; 16],
}

#[gpu]
fn assign(points: &[[f32; 3]], centres: &[[f32; 3]; 16], sums: &mut [[f32; 4]; 16]) {
    for point in points.iter().map(|it| Vec3::from(*it)) {
        let (mut nearest, mut least) = (0, f32::MAX);
        for (cluster, centre) in centres.iter().enumerate() {
            let squared = point.distance_squared(Vec3::from(*centre));
            if squared < least {
                (nearest, least) = (cluster, squared);
            }
        }
        sums[nearest] = (Vec4::from(sums[nearest]) + point.extend(1.0)).into();
    }
}

fn main() -> Result<()> {
    let (len, rounds) = sized((1 << 13, 5), (1 << 25, 100))?;
    // Clouds that touch, on a grid of 4 by 4.
    let point = |at: usize| {
        let middle = [at % 4, at / 4 % 4, 0];
        [0, 1, 2].map(|axis| 2.0 * middle[axis] as f32 + 0.9 * signed_noise(3 * at + axis))
    };
    let points = Vec::from_par_iter((0..len).into_par_iter().map(point));
    let first: Centres = std::array::from_fn(point);

    let gpu = Gpu::new()?;
    let found = timed(gpu.info(), || {
        let points = gpu.upload(&points)?;
        (0..rounds).try_fold(first, |centres, _| {
            let mut sums = Sums::default();
            gpu.run(Assign { points: (&points).into(), centres, sums: &mut sums })?;
            anyhow::Ok(means(sums))
        })
    })?;

    let round = |centres, _| {
        let shares = points.par_chunks(1 << 14).map(|points| assign_on_host(points, &centres));
        means(shares.reduce(Sums::default, |a, b| std::array::from_fn(|c| add(a[c], b[c]))))
    };
    let expected = timed("rayon", || (0..rounds).fold(first, round));
    let mut pairs = found.as_flattened().iter().zip(expected.as_flattened());
    ensure!(pairs.all(|(a, b)| (a - b).abs() < 0.01), "{found:?} is not {expected:?}");
    println!("{len} points, {rounds} rounds. The last centre is {:.2?}", found[15]);
    Ok(())
}

fn means(sums: Sums) -> Centres {
    sums.map(|[x, y, z, count]| [x, y, z].map(|sum| sum / count.max(1.0)))
}

fn add(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    std::array::from_fn(|axis| a[axis] + b[axis])
}

/// Takes 64 points at once, so that it vectorises.
#[multiversion::multiversion(targets = "simd")]
fn assign_on_host(points: &[[f32; 3]], centres: &Centres) -> Sums {
    let mut sums = Sums::default();
    for points in points.as_chunks::<64>().0 {
        let [mut x, mut y, mut z] = [[0.0; 64]; 3];
        for p in 0..64 {
            [x[p], y[p], z[p]] = points[p];
        }
        let (mut nearest, mut least) = ([0_u32; 64], [f32::MAX; 64]);
        for (c, [cx, cy, cz]) in (0..).zip(*centres) {
            for p in 0..64 {
                let (dx, dy, dz) = (x[p] - cx, y[p] - cy, z[p] - cz);
                let squared = dx * dx + dy * dy + dz * dz;
                (nearest[p], least[p]) =
                    if squared < least[p] { (c, squared) } else { (nearest[p], least[p]) };
            }
        }
        for (&[x, y, z], c) in points.iter().zip(nearest) {
            sums[c as usize] = add(sums[c as usize], [x, y, z, 1.0]);
        }
    }
    sums
}
