//! Adds one with CubeCL, through WGSL on wgpu. Usage: `gigabind-cubecl-bench [MIB]`

use std::error::Error;
use std::time::Instant;

use cubecl::bytes::Bytes;
use cubecl::prelude::*;
use cubecl::server::Handle;

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

/// Timed runs, after one to warm up.
const RUNS: usize = 5;
const LAUNCHES: usize = 100;
const WIDTH: usize = 4;

#[cube(launch_unchecked)]
fn add_one<N: Size>(values: &mut [Vector<f32, N>]) {
    if ABSOLUTE_POS < values.len() {
        values[ABSOLUTE_POS] += Vector::new(1.0);
    }
}

fn launch(client: &Client, values: &Handle, len: usize) {
    let lanes = CubeDim::new_1d(256);
    let grid = cubecl::calculate_cube_count_elemwise(client, len / WIDTH, lanes);
    // SAFETY: `values` holds `len` floats, and the kernel stays below that length.
    unsafe {
        let values = BufferArg::from_raw_parts(values.clone(), len);
        add_one::launch_unchecked(client, grid, lanes, WIDTH, values);
    }
}

fn pattern(index: usize) -> f32 {
    (index % 1_000_003) as f32
}

fn verify(bytes: &[u8], len: usize, added: usize) -> Result {
    let expected = (0..len).map(|index| pattern(index) + added as f32);
    let is_right = f32::from_bytes(bytes).iter().copied().eq(expected);
    if is_right { Ok(()) } else { Err("the result is wrong".into()) }
}

/// Prints the median time of `work`, which adds one `repeats` times.
fn row(name: &str, len: usize, repeats: usize, mut work: impl FnMut() -> Result) -> Result {
    work()?;
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let started = Instant::now();
        work()?;
        times.push(started.elapsed());
    }
    times.sort();
    let seconds = times[RUNS / 2].as_secs_f64() / repeats as f64;
    println!("  {name:<48} {:>10.3} ms {:>8.1} GB/s", seconds * 1e3, len as f64 * 4e-9 / seconds);
    Ok(())
}

fn main() -> Result {
    let len = std::env::args().nth(1).map_or(Ok(1024), |mib| mib.parse::<usize>())? << 18;
    let client = &cubecl::Device::default().client();
    let fresh = || (0..len).map(pattern).collect::<Vec<_>>();
    println!("\ncubecl, on {}", client.name());

    let mut values = fresh();
    row("CubeCL, from a borrowed slice", len, 1, || {
        let handle = client.create_from_slice(f32::as_bytes(&values));
        launch(client, &handle, len);
        values.copy_from_slice(f32::from_bytes(&client.read_one(handle)?));
        Ok(())
    })?;
    verify(f32::as_bytes(&values), len, RUNS + 1)?;

    // Each run takes an array of its own, which is made beforehand.
    let (mut inputs, mut output) = (vec![fresh(); RUNS + 1], None);
    row("CubeCL, owned bytes in and its own bytes out", len, 1, || {
        output = None;
        let handle = client.create(Bytes::from_elems(inputs.pop().ok_or("no input is left")?));
        launch(client, &handle, len);
        output = Some(client.read_one(handle)?);
        Ok(())
    })?;
    verify(&output.ok_or("nothing ran")?, len, 1)?;

    let handle = client.create(Bytes::from_elems(fresh()));
    row("CubeCL, resident", len, LAUNCHES, || {
        (0..LAUNCHES).for_each(|_| launch(client, &handle, len));
        Ok(cubecl::future::block_on(client.sync())?)
    })?;
    verify(&client.read_one(handle)?, len, (RUNS + 1) * LAUNCHES)
}
