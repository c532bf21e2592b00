//! The Rust side of `index.html`: the same kernels as anywhere, through the async API.

use std::ops::ControlFlow;

use gigabind::{Gpu, GpuBindings, wgpu};
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { value += amount; }")]
struct Add<'a> {
    value: &'a mut [f32],
    amount: f32,
}

#[derive(GpuBindings)]
#[gpu(shader = "src/julia.wgsl", shape = size)]
struct Julia<'a> {
    #[gpu(out)]
    pixel: &'a mut [[u8; 4]],
    size: [u32; 2],
    seed: [f32; 2],
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = showProgress)]
    fn show_progress(share: f64);
}

#[wasm_bindgen]
pub struct Demo(Gpu);

#[wasm_bindgen]
impl Demo {
    /// Opens WebGPU, or the CPU backend where that is missing.
    pub async fn open() -> Result<Demo, JsError> {
        console_error_panic_hook::set_once();
        // Every adapter has these limits, so the job is as far past a binding on all of them.
        Ok(Self(Gpu::builder().limits(wgpu::Limits::default()).build_async().await?))
    }

    pub fn adapter(&self) -> String {
        self.0.info().to_string()
    }

    /// Adds one to half as much again as a binding holds, and checks every element.
    pub async fn stream(&self) -> Result<String, JsError> {
        let binding = self.0.capacity().binding_bytes as usize;
        let before = |index: usize| (index % 1_000_003) as f32;
        let mut values: Vec<_> = (0..binding / 4 * 3 / 2).map(before).collect();
        let job = self.0.job(Add { value: &mut values, amount: 1.0 }).on_progress(|progress| {
            show_progress(progress.done as f64 / progress.total as f64);
            ControlFlow::Continue(())
        });
        let report = job.run_async().await?;
        if let Some(index) = (0..values.len()).find(|&it| values[it] != before(it) + 1.0) {
            return Err(JsError::new(&format!("element {index} is wrong")));
        }
        Ok(format!(
            "{} MiB through bindings of {} MiB, in {} chunks and {:.2?}. Every element is right.",
            size_of_val(&values[..]) >> 20,
            binding >> 20,
            report.chunks(),
            report.elapsed(),
        ))
    }

    /// The pixels of a Julia set, as a canvas takes them.
    pub async fn picture(&self, width: u32, height: u32) -> Result<Clamped<Vec<u8>>, JsError> {
        let mut pixels = vec![[0; 4]; width as usize * height as usize];
        let julia = Julia { pixel: &mut pixels, size: [width, height], seed: [-0.8, 0.156] };
        self.0.run_async(julia).await?;
        Ok(Clamped(pixels.into_flattened()))
    }
}
