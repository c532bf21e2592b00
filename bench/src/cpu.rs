//! The CPU backend, beside rayon and lavapipe.

use std::time::Duration;

use anyhow::{Result, ensure};
use gigabind::{Gpu, GpuBindings};
use rayon::prelude::*;

use crate::measure::{generate, medians, pattern, row, time_add_one, verify};
use crate::roles::{Laplace, WIDTH};
use crate::round_trip::add_one;

pub(crate) const RUNS: usize = 7;
const ITERATIONS: u32 = 256;

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "
fn kernel() {
    let c = vec2f(coord()) * pitch - vec2f(2.0, 1.5);
    var z = vec2f();
    while iterations < most && z.x * z.x + z.y * z.y <= 4.0 {
        z = vec2f(z.x * z.x - z.y * z.y, 2.0 * z.x * z.y) + c;
        iterations++;
    }
}")]
struct Mandelbrot<'a> {
    #[gpu(out)]
    iterations: &'a mut [u32],
    size: [u32; 2],
    pitch: f32,
    most: u32,
}

/// It opens its own devices, whichever the other sections use.
pub(crate) fn run(_: &Gpu, len: usize) -> Result<()> {
    let cpu = Gpu::builder().device("cpu").build()?;
    adding(&cpu, len)?;
    stencil(&cpu, len, WIDTH)?;
    stencil(&cpu, len, 1920)?;
    mandelbrot(&cpu, len)
}

fn compare(name: &str, [rayon, backend]: [Duration; 2], bytes: usize) {
    row(&format!("{name}, rayon"), rayon, bytes);
    row(
        &format!("{name}, CPU backend: {:.2} of rayon", backend.div_duration_f64(rayon)),
        backend,
        bytes,
    );
}

fn adding(cpu: &Gpu, len: usize) -> Result<()> {
    let (mut by_rayon, mut values) = (generate(len, pattern), generate(len, pattern));
    let mut with_rayon = || {
        by_rayon.par_chunks_mut(1 << 16).for_each(|it| it.iter_mut().for_each(|it| *it += 1.0));
        Ok(())
    };
    let times = medians(RUNS, [&mut with_rayon, &mut || add_one(cpu, &mut values)])?;
    for values in [&by_rayon, &values] {
        verify(values, |index| pattern(index) + (2 * RUNS) as f32)?;
    }
    compare("add one", times, 4 * len);
    match Gpu::builder().device("lavapipe").build() {
        Ok(driver) => {
            let time =
                time_add_one("add one, lavapipe", RUNS, &mut values, |it| add_one(&driver, it))?;
            println!(
                "  the CPU backend is {:.1} times as fast as lavapipe",
                time.div_duration_f64(times[1])
            );
        }
        Err(error) => println!("  add one, lavapipe: not measured, as there is {error}"),
    }
    Ok(())
}

/// Short rows put edges into most batches of lanes.
fn stencil(cpu: &Gpu, len: usize, width: usize) -> Result<()> {
    let len = len / width * width;
    let (u, height) = (&generate(len, pattern), len / width);
    let (mut by_rayon, mut v) = (vec![0.0; len], vec![0.0; len]);
    let mut with_rayon = || {
        laplace_rows(u, width, &mut by_rayon);
        Ok(())
    };
    let size = [width as u32, height as u32];
    let mut backend = || Ok(cpu.run(Laplace { u, v: &mut v, size }).map(drop)?);
    let times = medians(RUNS, [&mut with_rayon, &mut backend])?;
    verify(&v, |index| by_rayon[index])?;
    compare(&format!("stencil {width} wide"), times, 4 * len);
    Ok(())
}

pub(crate) fn laplace_rows(u: &[f32], width: usize, v: &mut [f32]) {
    v.par_chunks_mut(width).enumerate().for_each(|(y, out)| laplace_row(u, y, out));
}

#[multiversion::multiversion(targets("x86_64+avx2+fma"))]
fn laplace_row(u: &[f32], y: usize, out: &mut [f32]) {
    let (width, height) = (out.len(), u.len() / out.len());
    let [up, here, down] =
        [y.saturating_sub(1), y, (y + 1).min(height - 1)].map(|y| &u[y * width..][..width]);
    let at = |left: usize, x: usize, right: usize| {
        here[left] + here[right] + up[x] + down[x] - 4.0 * here[x]
    };
    // The ends are apart, so that the loop between them is vectorised.
    let inner = here.windows(3).zip(&up[1..]).zip(&down[1..]);
    for (out, ((row, up), down)) in out[1..].iter_mut().zip(inner) {
        *out = row[0] + row[2] + up + down - 4.0 * row[1];
    }
    (out[0], out[width - 1]) = (at(0, 0, 1), at(width - 2, width - 1, width - 1));
}

/// A sixty-fourth as many pixels as the others have floats: 2,048 squared for 1 GiB.
fn mandelbrot(cpu: &Gpu, len: usize) -> Result<()> {
    let side = (len / 64).isqrt();
    let (size, pitch) = ([side as u32; 2], 3.0 / side as f32);
    let (mut by_rayon, mut iterations) = (vec![0; side * side], vec![0; side * side]);
    let mut with_rayon = || {
        by_rayon.par_chunks_mut(side).enumerate().for_each(|(y, out)| {
            for (x, out) in out.iter_mut().enumerate() {
                *out = escape_time(x as f32 * pitch - 2.0, y as f32 * pitch - 1.5);
            }
        });
        Ok(())
    };
    let mut backend = || {
        Ok(cpu
            .run(Mandelbrot { iterations: &mut iterations, size, pitch, most: ITERATIONS })
            .map(drop)?)
    };
    let times = medians(RUNS, [&mut with_rayon, &mut backend])?;
    ensure!(iterations.contains(&ITERATIONS) && iterations.contains(&1), "the picture is blank");
    verify(&iterations, |index| by_rayon[index])?;
    compare("Mandelbrot", times, 4 * side * side);
    Ok(())
}

fn escape_time(real: f32, imaginary: f32) -> u32 {
    let (mut x, mut y, mut iterations) = (0.0_f32, 0.0_f32, 0);
    while iterations < ITERATIONS && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + real, 2.0 * x * y + imaginary);
        iterations += 1;
    }
    iterations
}
