//! The test of one workgroup kernel.

use std::sync::LazyLock;

use gigabind::view::{Group, Scatter};
use gigabind::{Error, Gpu, Report};

use crate::compare::{ENGINES, Input, inputs, on_host};

type Tables<'a> = (&'a [[u32; 4]], &'a [f32], &'a [u32]);
type Kernel = fn(Group<4, 2>, &[[u32; 4]], &[f32], &[u32], &Scatter<u32>);
type Run = fn(&Gpu, Tables, &mut [u32]) -> gigabind::Result<Report>;

macro_rules! compare_groups {
    ($kernel:ident) => {
        #[derive(gigabind::GpuBindings)]
        #[gpu(kernel = $kernel)]
        struct Job<'a> {
            xs: &'a [[u32; 4]],
            reals: &'a [f32],
            rows: &'a [u32],
            exact: &'a mut [u32],
        }

        #[test]
        fn agrees() {
            crate::groups::check($kernel, |gpu, (xs, reals, rows), exact| {
                gpu.dispatch(Job { xs, reals, rows, exact }, [xs.len() as u32 / 8, 1, 1])
            });
        }
    };
}
pub(crate) use compare_groups;

/// It would find a barrier that the translation lacks.
static CHECKED: LazyLock<Gpu> =
    LazyLock::new(|| Gpu::builder().device("cpu").checked(true).build().unwrap());

/// Gives `work` the tables of `lanes`, and then returns what it has written.
fn with_tables<T>(lanes: &[Input], work: impl FnOnce(Tables, &mut [u32]) -> T) -> (T, Vec<u32>) {
    let (xs, reals): (Vec<_>, Vec<_>) = lanes.iter().map(|it| (it.0, it.1)).unzip();
    let (rows, mut exact) =
        (Vec::from_iter(lanes.iter().flat_map(|it| it.2)), vec![0; lanes.len()]);
    (work((&xs, &reals, &rows), &mut exact), exact)
}

pub(crate) fn check(kernel: Kernel, run: Run) {
    let (mut good, mut expected, mut bad) = (Vec::new(), Vec::new(), None);
    for lanes in inputs().chunks(8) {
        let call = |(xs, reals, rows): Tables, exact: &mut [u32]| {
            kernel(Group::new([0; 3], [1; 3]), xs, reals, rows, &Scatter::new(exact))
        };
        match on_host(|| with_tables(lanes, call).1) {
            Ok(exact) => {
                good.extend(lanes);
                expected.extend(exact);
            }
            Err(_) => bad = Some(lanes.to_vec()),
        }
    }
    for (engine, gpu) in ENGINES.iter().chain([&*CHECKED]).enumerate() {
        let (outcome, exact) = with_tables(&good, |tables, exact| run(gpu, tables, exact));
        outcome.unwrap_or_else(|error| panic!("engine {engine}: {error}"));
        assert_eq!(exact, expected, "engine {engine}");
        if let Some(bad) = &bad {
            let (outcome, _) =
                with_tables(&[&good[..], bad].concat(), |tables, exact| run(gpu, tables, exact));
            let is_last = matches!(outcome, Err(Error::Fault { item, .. }) if item == Some(good.len() as u64 / 8));
            assert!(
                is_last,
                "engine {engine}: the last workgroup panics on the host, and not: {outcome:?}"
            );
        }
    }
}
