//! What the examples share: their size, their data and their clock.

use std::time::Instant;

use anyhow::{Result, bail};

/// `large` if that word is the program's argument, and `small` if it has none.
pub fn sized<T>(small: T, large: T) -> Result<T> {
    match std::env::args().nth(1).as_deref() {
        None => Ok(small),
        Some("large") => Ok(large),
        Some(other) => bail!("the only argument is `large`, and not `{other}`"),
    }
}

/// A number that depends on every bit of `index`.
pub fn noise(index: usize) -> u32 {
    let mixed = (index as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9) >> 32) as u32
}

/// The same, from -1 to 1.
pub fn signed_noise(index: usize) -> f32 {
    noise(index) as i32 as f32 / i32::MAX as f32
}

/// Prints how long `work` takes.
pub fn timed<T>(name: impl std::fmt::Display, work: impl FnOnce() -> T) -> T {
    let started = Instant::now();
    let outcome = work();
    println!("{name}: {:.3?}", started.elapsed());
    outcome
}
