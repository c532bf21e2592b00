//! Spreads heat over a plate whose rows are shared among the ranks, and prints the time of a step.
//!
//! `mpirun -n 4 heat [SIDE [STEPS]]`

use std::time::Instant;

use gigabind::{GpuBindings, Slice, SliceMut};

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "
fn kernel() {
    next = u + 0.2 * (u_at(-1, 0) + u_at(1, 0) + u_at(0, -1) + u_at(0, 1) - 4.0 * u);
    heat = next;
}")]
struct Step<'a> {
    #[gpu(halo = 1, edge = wrap)]
    u: Slice<'a, f32>,
    #[gpu(out)]
    next: SliceMut<'a, f32>,
    #[gpu(out, reduce = sum)]
    heat: &'a mut f32,
    size: [u32; 2],
}

fn main() -> gigabind::Result<()> {
    gigabind_mpi::run(|cluster| {
        let argument =
            |number, default| std::env::args().nth(number).map_or(Ok(default), |it| it.parse());
        let (side, steps): (u32, u32) = (argument(1, 1024)?, argument(2, 100)?);
        let (gpu, size, cells) = (cluster.gpu(), [side; 2], u64::from(side).pow(2));
        let start = Vec::from_iter(cluster.share(cells).map(|cell| f32::from(cell < cells / 2)));
        let (mut u, mut next, mut heat) = (gpu.upload(&start)?, gpu.zeros(start.len())?, 0.0);
        let mut started = Instant::now();
        for step in 0..=steps {
            cluster.run(Step {
                u: (&u).into(),
                next: (&mut next).into(),
                heat: &mut heat,
                size,
            })?;
            (u, next) = (next, u);
            // The first one compiles.
            if step == 0 {
                started = Instant::now();
            }
        }
        if (f64::from(heat) / (cells / 2) as f64 - 1.0).abs() > 1e-3 {
            return Err(format!("the heat has changed from {} to {heat}", cells / 2).into());
        }
        if cluster.rank() == 0 {
            let (ranks, time) = (cluster.ranks(), started.elapsed() / steps.max(1));
            println!("{side} × {side} on {ranks} ranks of {}: {time:.2?} a step", gpu.info());
        }
        Ok(())
    })
}
