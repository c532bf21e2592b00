//! A chain of three kernels, one with a halo, from file to file in the temporary folder. It needs Linux.

use std::time::Instant;

use anyhow::Result;
use gigabind::files::{ArrayFile, ArrayWriter};
use gigabind::{Gpu, GpuBindings, Slice, SliceMut};

use crate::files::create;
use crate::measure::{pattern, row, verify};
use crate::memory::mebibytes;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = x * by; }")]
struct Scale<'a> {
    x: Slice<'a, f32>,
    #[gpu(out)]
    y: SliceMut<'a, f32>,
    by: f32,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { y = x_at(-1) + x; }")]
struct AddLeft<'a> {
    #[gpu(halo = 1, edge = clamp)]
    x: Slice<'a, f32>,
    #[gpu(out)]
    y: SliceMut<'a, f32>,
}

pub(crate) fn run(gpu: &Gpu, len: usize) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [from, to] = ["in.npy", "out.npy"].map(|name| folder.path().join(name));
    // The first run compiles the kernels.
    for len in [len, len, 10 * len] {
        create(&from, len)?;
        let (started, input, mut peak) = (Instant::now(), ArrayFile::open(&from)?, 0);
        let mut output = ArrayWriter::create(&to, input.header().clone())?;
        gpu.chain(|chain| {
            chain.on_progress(|_| {
                peak = peak.max(mebibytes("self", "VmRSS").unwrap_or(0));
                std::ops::ControlFlow::Continue(())
            });
            let [a, b] = [(); 2].map(|()| chain.temporary(len));
            chain.run(Scale { x: input.arrays()[0].as_slice()?, y: a.into(), by: 4.0 })?;
            chain.run(AddLeft { x: a.into(), y: b.into() })?;
            chain.run(Scale { x: b.into(), y: output.as_slice_mut()?, by: 0.25 })
        })?;
        output.finish()?;
        row(&format!("{} MiB, with {peak} MiB resident", len >> 18), started.elapsed(), 4 * len);
        ArrayFile::open(&to)?.arrays()[0].for_each_block(|first, block: &[f32]| {
            let first = first as usize;
            verify(block, |at| pattern((first + at).saturating_sub(1)) + pattern(first + at))
        })?;
        std::fs::remove_file(&to)?;
    }
    Ok(())
}
