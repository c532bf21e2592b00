//! What `driver.js` runs in the browser. A check that fails panics.

mod calls;
mod floats;
mod primitives;
mod roles;
mod several;

use std::fmt::Debug;

use gigabind::{Gpu, GpuBuilder, Tuning, wgpu};
use wasm_bindgen::prelude::*;

/// Bindings are this small, so that short arrays cross their seams.
const BINDING_BYTES: u64 = 64 << 10;

/// More than two bindings of words, and no multiple of any tile.
const LEN: usize = 40_003;

#[wasm_bindgen]
extern "C" {
    fn log(line: &str);
}

macro_rules! run_each {
    ($device:expr, $argument:expr, [$($check:path),* $(,)?]) => {$(
        $check($argument).await.map_err(|it| JsError::new(&format!("{}: {it}", stringify!($check))))?;
        log(&format!("ok  {} on {}", stringify!($check), $device));
    )*};
}

/// Runs every check on `webgpu` or on `cpu`.
#[wasm_bindgen]
pub async fn check_device(device: &str) -> Result<(), JsError> {
    console_error_panic_hook::set_once();
    let limits =
        wgpu::Limits { max_storage_buffer_binding_size: BINDING_BYTES, ..Default::default() };
    let builder: &GpuBuilder = &Gpu::builder().device(device).limits(limits);
    let gpu = &builder.clone().build_async().await?;
    assert_eq!(gpu.info().is_embedded(), device == "cpu");
    assert!(gpu.device().features().contains(wgpu::Features::SUBGROUP));
    #[rustfmt::skip]
    run_each!(device, gpu, [
        roles::elements, roles::packed_structs, roles::rows, roles::halos, roles::tables,
        roles::reductions, roles::atomics_and_appends, roles::workgroups, roles::workgroups_in_rust,
        roles::textures,
        calls::device_arrays, calls::cancelling, calls::dropped_futures, calls::blocking,
        calls::refused_shaders,
    ]);
    // Only large jobs get strategies, and a browser is stricter about their barriers than naga.
    for candidate in [0, 12] {
        let forced = &builder.clone().tuning(Tuning::Candidate(candidate)).build_async().await?;
        #[rustfmt::skip]
        run_each!(format!("{device}, candidate {candidate}"), forced, [
            roles::packed_structs, roles::rows, roles::halos, roles::tables, roles::reductions,
            roles::atomics_and_appends, roles::teams,
        ]);
    }
    run_each!(device, builder, [calls::shared_budget, calls::timeouts, calls::lost_device]);

    // An adopted device has no features, so this takes the paths that need no subgroups. Nor is it
    // probed, so none of its float operations is trusted.
    let (_queue, bare) = calls::adopt_bare(device).await?;
    for (name, gpu) in [("own", gpu), ("adopted", &bare)] {
        #[rustfmt::skip]
        run_each!(format!("{device}, {name}"), gpu, [
            several::lists_and_chains, several::ragged_and_unordered,
            primitives::reductions, primitives::scans, primitives::selections, primitives::sorts,
            primitives::matrices, primitives::conversions, floats::bounds, floats::order,
        ]);
    }
    Ok(())
}

/// Runs a job with no device named, where WebGPU is missing.
#[wasm_bindgen]
pub async fn check_fallback() -> Result<(), JsError> {
    let gpu = &Gpu::builder().max_chunk_bytes(BINDING_BYTES).build_async().await?;
    assert!(gpu.info().is_embedded(), "{} was opened", gpu.info());
    run_each!("the fallback", gpu, [roles::elements]);
    Ok(())
}

/// What the runtime puts before a shader that uses subgroups.
#[wasm_bindgen]
pub fn subgroup_directives() -> String {
    gigabind_codegen::BROWSER_SUBGROUPS.to_owned()
}

fn noise(len: usize) -> Vec<u32> {
    (1..=len as u32).map(|it| it.wrapping_mul(0x9e37_79b9).rotate_left(it % 29)).collect()
}

#[track_caller]
fn assert_same<T: PartialEq + Debug>(got: &[T], expected: impl IntoIterator<Item = T>) {
    let expected = Vec::from_iter(expected);
    assert_eq!(got.len(), expected.len());
    for (index, (got, expected)) in got.iter().zip(&expected).enumerate() {
        assert_eq!(got, expected, "at {index}");
    }
}
