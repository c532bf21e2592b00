//! The test of one item kernel.

use std::cell::Cell;
use std::sync::{LazyLock, Once};

use gigabind::{Error, Gpu, Report};

const ROW: [u32; 5] = [7, 0xffff_ff00, 12_345, 0, 1 << 31];

pub(crate) type Input = ([u32; 4], f32, [u32; 5]);
pub(crate) type Kernel = fn([u32; 4], f32, &[u32], &mut u32, &mut f32);
pub(crate) type Run =
    fn(&Gpu, (&[[u32; 4]], &[f32], &[u32]), (&mut [u32], &mut [f32])) -> gigabind::Result<Report>;

macro_rules! compare {
    ($kernel:ident) => {
        #[derive(gigabind::GpuBindings)]
        #[gpu(kernel = $kernel)]
        struct Job<'a> {
            x: &'a [[u32; 4]],
            real: &'a [f32],
            #[gpu(rows = 5)]
            row: &'a [u32],
            #[gpu(out)]
            exact: &'a mut [u32],
            #[gpu(out)]
            rounded: &'a mut [f32],
        }

        #[test]
        fn agrees() {
            crate::compare::check($kernel, |gpu, (x, real, row), (exact, rounded)| {
                gpu.run(Job { x, real, row, exact, rounded })
            });
        }
    };
}
pub(crate) use compare;

/// Native code, the interpreter, and the device that `GIGABIND_DEVICE` names if that is another.
pub(crate) static ENGINES: LazyLock<Vec<Gpu>> = LazyLock::new(|| {
    let builder = || Gpu::builder().pipeline_cache(None);
    let [device, native, interpreter] =
        [builder(), builder().device("cpu"), builder().device("cpu").native(false)]
            .map(|it| it.build().unwrap());
    [native, interpreter]
        .into_iter()
        .chain((!device.info().is_embedded()).then_some(device))
        .collect()
});

thread_local!(static PANIC_LINE: Cell<Option<u32>> = const { Cell::new(None) });

/// What `work` gives, or the line at which it panics.
pub(crate) fn on_host<T>(work: impl FnOnce() -> T) -> Result<T, u32> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |it| match PANIC_LINE.get() {
            Some(_) => PANIC_LINE.set(it.location().map(|it| it.line())),
            None => usual(it),
        }));
    });
    PANIC_LINE.set(Some(0));
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    let line = PANIC_LINE.take();
    outcome.map_err(|_| line.unwrap())
}

pub(crate) fn inputs() -> Vec<Input> {
    let noise = |at: u32| {
        crate::prelude::mix(crate::prelude::mix(at, 1), at) >> [0, 0, 24, 30][at as usize / 64 % 4]
    };
    let real = |at: u32| {
        [0.0, f32::NAN, f32::INFINITY, -1e9, 2.5]
            .get(at as usize % 16)
            .copied()
            .unwrap_or(noise(at) as i16 as f32 / 8.0)
    };
    Vec::from_iter((0..512).map(|at| {
        (
            [0, 1, 2, 3].map(|it| noise(16 * at + it)),
            real(at),
            [0, 1, 2, 3, 4].map(|it| ROW[it] ^ noise(16 * at + 4 + it as u32)),
        )
    }))
}

pub(crate) fn check(kernel: Kernel, run: Run) {
    let call = |(x, real, row): Input| {
        let (mut exact, mut rounded) = (0, 0.0);
        kernel(x, real, &row, &mut exact, &mut rounded);
        (exact, rounded)
    };
    let (good, bad): (Vec<_>, Vec<_>) =
        inputs().into_iter().map(|it| (it, on_host(|| call(it)))).partition(|it| it.1.is_ok());
    for (engine, gpu) in ENGINES.iter().enumerate() {
        // First the items that succeed, and then those with each of a few that do not.
        for extra in [None].into_iter().chain(bad.iter().take(4).map(Some)) {
            let items = Vec::from_iter(good.iter().chain(extra));
            let (x, real): (Vec<_>, Vec<_>) = items.iter().map(|it| (it.0.0, it.0.1)).unzip();
            let (row, mut exact, mut rounded) = (
                Vec::from_iter(items.iter().flat_map(|it| it.0.2)),
                vec![0; x.len()],
                vec![0.0; x.len()],
            );
            let outcome = run(gpu, (&x, &real, &row), (&mut exact, &mut rounded));
            if let Some((input, Err(line))) = extra {
                let error = outcome.expect_err(&format!(
                    "engine {engine} has no fault at line {line} for {input:?}"
                ));
                let is_same = matches!(error, Error::Fault { item, position: Some(at), .. } if item == Some(good.len() as u64) && at.line == *line as usize);
                assert!(
                    is_same,
                    "engine {engine}: the host panics at line {line} for {input:?}, and not: {error}"
                );
                continue;
            }
            outcome.unwrap_or_else(|error| panic!("engine {engine}: {error}"));
            for ((input, expected), got) in good.iter().zip(exact.into_iter().zip(rounded)) {
                let expected = expected.unwrap();
                // Two ulp are the device's, and one is the host's own.
                let is_close = got.1 == expected.1
                    || got.1.to_bits().abs_diff(expected.1.to_bits()) <= 3
                    || got.1.is_nan() && expected.1.is_nan();
                assert!(
                    got.0 == expected.0 && is_close,
                    "engine {engine} gives {got:?} for {input:?}, and the host {expected:?}"
                );
            }
        }
    }
}
