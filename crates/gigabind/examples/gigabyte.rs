//! Adds one to a gibibyte of floats, checks every element, and says how fast that was.

use gigabind::{Gpu, GpuBindings};

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value += amount; }")]
struct Add<'a> {
    value: &'a mut [f32],
    amount: f32,
}

fn main() -> anyhow::Result<()> {
    // Small enough to stay exact in f32, and different from chunk to chunk.
    let start = |index: usize| (index % 1_000_003) as f32;
    let mut values: Vec<f32> = (0..1 << 28).map(start).collect();

    let gpu = Gpu::new()?;
    println!("device: {}", gpu.info());
    for (added, round) in [(1.0, "first run"), (2.0, "warm run")] {
        let report = gpu.run(Add { value: &mut values, amount: 1.0 })?;
        let wrong =
            (0..values.len()).filter(|&index| values[index] != start(index) + added).count();
        anyhow::ensure!(wrong == 0, "{wrong} elements are wrong");
        let rate = size_of_val(&values[..]) as f64 / 1e9 / report.elapsed().as_secs_f64();
        let (chunks, time) = (report.chunks(), report.elapsed());
        println!(
            "{round}: 1 GiB in {chunks} chunks, {time:.1?}, {rate:.1} GB/s each way, every element right"
        );
    }
    Ok(())
}
