//! Jobs across ranks, with threads for processes.

mod jobs;

use std::hash::{DefaultHasher, Hasher};
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, mpsc};

use gigabind::{Error, Gpu, GpuBindings, Network, Result};
use jobs::Rank;

use crate::resident::Mark;
use crate::support::{Churn, Stamp, builder, copying, gpu, noisy, tiny_limits};

/// A channel to each rank, and one from each.
struct Channels {
    rank: usize,
    to: Vec<mpsc::Sender<Vec<u8>>>,
    from: Mutex<Vec<mpsc::Receiver<Vec<u8>>>>,
}

impl Network for Channels {
    fn rank(&self) -> usize {
        self.rank
    }

    fn ranks(&self) -> usize {
        self.to.len()
    }

    fn exchange(&self, outgoing: &[&[u8]]) -> Result<Vec<Vec<u8>>> {
        self.to.iter().zip(outgoing).for_each(|(to, message)| drop(to.send(message.to_vec())));
        let from = self.from.lock().unwrap();
        let receive = |rank: usize| from[rank].recv().map_err(|_| Error::rank(rank, "it is gone"));
        (0..self.ranks()).map(receive).collect()
    }
}

fn on_ranks(ranks: usize, program: impl Fn(&Channels) + Sync) {
    let empty = |rank| Channels { rank, to: Vec::new(), from: Mutex::default() };
    let mut all = Vec::from_iter((0..ranks).map(empty));
    for pair in 0..ranks * ranks {
        let (sender, receiver) = mpsc::channel();
        all[pair / ranks].to.push(sender);
        all[pair % ranks].from.get_mut().unwrap().push(receiver);
    }
    std::thread::scope(|scope| {
        for network in all {
            let program = &program;
            scope.spawn(move || program(&network));
        }
    });
}

#[test]
fn every_role_gives_what_one_process_does() {
    let small = copying().limits(tiny_limits(1024)).build().unwrap();
    for (ranks, gpu) in [(1, gpu()), (2, gpu()), (3, &small), (5, gpu())] {
        on_ranks(ranks, |network| Rank { gpu, network }.every_job());
    }
}

#[test]
fn a_failure_midway_reaches_every_rank() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { total = x; }")]
    struct Sum<'a> {
        x: &'a [u32],
        #[gpu(reduce = sum)]
        total: &'a mut u32,
    }
    let gpus: [Gpu; 3] = [(); 3].map(|()| builder().max_chunk_bytes(400).build().unwrap());
    for is_lost in [false, true] {
        on_ranks(3, |network| {
            let (gpu, x, total) = (&gpus[network.rank], &noisy(5000), &mut 0);
            let job = gpu.job(Sum { x, total }).on_progress(|_| match network.rank {
                1 if is_lost => {
                    gpu.device().destroy();
                    ControlFlow::Continue(())
                }
                1 => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            });
            let error = job.run_across(network).unwrap_err();
            assert_eq!(matches!(error, Error::Rank { rank: 1, .. }), network.rank != 1, "{error}");
            assert!(error.to_string().contains(if is_lost { "lost" } else { "cancelled" }));
            assert_eq!(error.resume_at(), None);
        });
    }
}

#[test]
fn a_panic_that_one_rank_catches_fails_the_job_on_the_others() {
    on_ranks(2, |network| {
        let mut values = noisy(100);
        let job =
            gpu().job(Stamp { value: (&mut values).into() }).on_progress(|_| match network.rank {
                1 => resume_unwind(Box::new(())),
                _ => ControlFlow::Continue(()),
            });
        match catch_unwind(AssertUnwindSafe(|| job.run_across(network))) {
            Ok(outcome) => {
                assert_eq!(outcome.unwrap_err().to_string(), "rank 1 failed: it panicked")
            }
            Err(_) => assert_eq!(network.rank, 1),
        }
        gpu().job(Stamp { value: (&mut values).into() }).run_across(network).unwrap();
    });
}

fn fingerprint(job: gigabind::Job<impl gigabind::KernelArguments>) -> u64 {
    let mut state = DefaultHasher::new();
    job.fingerprint(&mut state).unwrap();
    state.finish()
}

#[test]
fn a_fingerprint_follows_the_kernel_the_parameters_and_the_data() {
    let churn = |mut values: [u32; 2], turns, first| {
        fingerprint(gpu().job(Churn { value: (&mut values).into(), turns }).numbered_from(first))
    };
    let stamp = fingerprint(gpu().job(Stamp { value: (&mut [1, 2]).into() }));
    assert_eq!(churn([1, 2], 3, 0), churn([1, 2], 3, 0));
    for other in [churn([1, 3], 3, 0), churn([1, 2], 4, 0), churn([1, 2], 3, 1), stamp] {
        assert_ne!(other, churn([1, 2], 3, 0));
    }
    let mut resident = gpu().zeros(2).unwrap();
    let job = gpu().job(Stamp { value: (&mut resident).into() });
    assert!(job.is_separable() && job.fingerprint(&mut DefaultHasher::new()).is_err());
}

#[test]
fn a_halo_needs_no_memory_for_a_copy_of_a_ranks_stretch() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { rises = u32(x > x_at(-1)); }")]
    struct Rises<'a> {
        #[gpu(halo = 1, edge = clamp)]
        x: gigabind::Slice<'a, u32>,
        #[gpu(reduce = sum)]
        rises: &'a mut u32,
    }
    const LEN: usize = 160_000;
    let values = noisy(2 * LEN);
    on_ranks(2, |network| {
        let gpu = builder().memory_budget(6 * LEN as u64).build().unwrap();
        let (x, mut rises) = (gpu.upload(&values[network.rank * LEN..][..LEN]).unwrap(), 0);
        gpu.job(Rises { x: (&x).into(), rises: &mut rises }).run_across(network).unwrap();
        assert_eq!(rises as usize, values.array_windows().filter(|[a, b]| b > a).count());
    });
}

#[test]
fn unordered_atomics_are_refused() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { ticket = next_fetch_add(0u, 1u); }")]
    struct Draw<'a> {
        ticket: &'a mut [u32],
        #[gpu(atomic, unordered)]
        next: &'a mut [u32],
    }
    on_ranks(2, |network| {
        let outcome = gpu().job(Draw { ticket: &mut [0; 4], next: &mut [0] }).run_across(network);
        assert!(matches!(
            outcome,
            Err(Error::Mismatch { problem: gigabind::Mismatch::NotShareable { .. }, .. })
        ));
    });
}

#[test]
fn a_fingerprint_follows_the_shape_of_an_array_and_an_indirect_grid() {
    #[derive(GpuBindings)]
    #[gpu(shape = x, wgsl = "fn kernel() { x += coord().x; }")]
    struct Columns<'a> {
        x: ndarray::ArrayViewMut2<'a, u32>,
    }
    let of_shape =
        |shape| fingerprint(gpu().job(Columns { x: ndarray::Array2::zeros(shape).view_mut() }));
    assert_eq!(of_shape([2, 3]), of_shape([2, 3]));
    assert_ne!(of_shape([2, 3]), of_shape([3, 2]));
    let of_grid =
        |grid| fingerprint(gpu().job(Mark { marks: (&mut [0; 6]).into() }).indirect_grid(&[grid]));
    assert_ne!(of_grid([2, 3, 1]), of_grid([3, 2, 1]));
}

#[test]
fn an_indirect_grid_can_be_planned_and_shared_between_ranks() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "@compute @workgroup_size(1)
        fn main(@builtin(workgroup_id) id: vec3u) { sum_add(0u, id.x); }")]
    struct AddIds<'a> {
        #[gpu(atomic)]
        sum: &'a mut [u32],
    }
    on_ranks(2, |network| {
        let (grid, mut sum) = (gpu().upload(&[[5, 1, 1]]).unwrap(), [0]);
        let job = gpu().job(AddIds { sum: &mut sum }).indirect_grid(&grid);
        assert_eq!(job.plan().unwrap().items(), 5);
        job.run_across(network).unwrap();
        assert_eq!(sum, [10]);
    });
}
