//! Kernels that are written in Rust.

mod faults;
mod foreign_types;
mod groups;
mod images;
mod language;
mod linking;
mod methods;
mod native;
mod random;
mod reductions;
mod roles;
mod traits;

use std::fmt::Debug;
use std::sync::LazyLock;

use gigabind::{Error, Gpu};

use crate::support::{builder, gpu, lacks};

/// The device, once for each engine that it has.
fn engines() -> impl Iterator<Item = &'static Gpu> {
    static INTERPRETER: LazyLock<Gpu> = LazyLock::new(|| builder().native(false).build().unwrap());
    [gpu()].into_iter().chain(gpu().info().is_embedded().then(|| &*INTERPRETER))
}

/// Compares a `#[gpu] fn(Input) -> Output` on each engine with a call of it on the host.
macro_rules! compare {
    ($function:ident: $input:ty => $output:ty, $inputs:expr) => {
        $crate::rust::compare!($function: $input => $output, $inputs, |a, b| a == b)
    };
    ($function:ident: $input:ty => $output:ty, $inputs:expr, $agree:expr) => {{
        #[gigabind::gpu]
        fn apply(x: $input, y: &mut $output) {
            *y = $function(x);
        }
        #[derive(gigabind::GpuBindings)]
        #[gpu(kernel = apply)]
        struct Apply<'a> {
            x: &'a [$input],
            #[gpu(out)]
            y: &'a mut [$output],
        }
        let inputs = Vec::<$input>::from_iter($inputs);
        $crate::rust::compare_engines(&inputs, $function, $agree, |gpu, y| gpu.run(Apply { x: &inputs, y }).map(drop));
    }};
}
use compare;

#[track_caller]
fn compare_engines<I: Copy + Debug, O: gigabind::GpuType + Debug>(
    inputs: &[I],
    on_host: fn(I) -> O,
    agree: fn(&O, &O) -> bool,
    run: impl Fn(&Gpu, &mut [O]) -> gigabind::Result<()>,
) {
    for (engine, gpu) in engines().enumerate() {
        let mut outputs = gigabind::zeroed_vec(inputs.len()).unwrap();
        match run(gpu, &mut outputs) {
            Err(Error::MissingFeature { features, .. }) if lacks(features) => return,
            outcome => outcome.unwrap(),
        }
        for (input, got) in inputs.iter().zip(outputs) {
            let expected = on_host(*input);
            assert!(
                agree(&got, &expected),
                "engine {engine}, {input:?}:\n got {got:?}\nhost {expected:?}"
            );
        }
    }
}
