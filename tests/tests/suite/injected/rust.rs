//! A kernel in Rust for each role, as a shader and as native code.

use gigabind::formats::R32Uint;
use gigabind::view::{Atomic, Group, Halo, Image, Item, Scatter, Team, Unordered};
use gigabind::{GpuBindings, GpuList, Slice, SliceMut, Texture2d, gpu};

use super::job::{ITEMS, Job, Reference, Run, Written};
use super::sweep;
use crate::support::{Memory, Place, Stamp, assert_same, builder, noisy};

/// A device that does not share the host's memory runs the kernel as a shader.
fn check(run: Box<Run>, y: Written, reference: Reference) {
    let job = Job { run, y, reference };
    job.check_in(Place::Host, false);
    job.check_in(Place::Device, false);
}

/// Runs `$kernel`, whose fields `x` and `y` have these attributes.
macro_rules! run {
    ($kernel:ident, $(#[$x:meta])? x, $(#[$y:meta])? y) => {{
        #[derive(GpuBindings)]
        #[gpu(kernel = $kernel)]
        struct Fields<'a> {
            $(#[$x])?
            x: Slice<'a, u32>,
            $(#[$y])?
            y: SliceMut<'a, u32>,
        }
        Box::new(|gpu, x, y, items| gpu.run_range(Fields { x, y: y.get_mut() }, items))
    }};
}

#[test]
fn a_halo_in_a_shape() {
    #[derive(GpuBindings)]
    #[gpu(kernel = add_next_row, shape = size)]
    struct AddNextRow<'a> {
        #[gpu(halo = 1, edge = wrap)]
        x: Slice<'a, u32>,
        y: SliceMut<'a, u32>,
        size: [u32; 2],
    }
    #[gpu]
    fn add_next_row(x: &Halo<u32, 2>, y: &mut u32) {
        *y += x.at([0, 1]);
    }
    let run: Box<Run> = Box::new(|gpu, x, y, items| {
        gpu.run_range(AddNextRow { x, y: y.get_mut(), size: [10, 15] }, items)
    });
    check(run, Written::Split(ITEMS), |i, x, y| y[i] += x[(i + 10) % ITEMS]);
}

#[test]
fn rows_of_a_team() {
    #[gpu]
    fn add_sum(team: Team, x: u32, y: &mut [u32]) {
        let sum = team.sum(y.len(), |k| y[k]);
        team.update(y, |_, old| old + sum + x);
    }
    check(
        run!(
            add_sum,
            x,
            #[gpu(rows = 2)]
            y
        ),
        Written::Split(2 * ITEMS),
        |i, x, y| {
            let sum = y[2 * i] + y[2 * i + 1];
            y[2 * i..][..2].iter_mut().for_each(|it| *it += sum + x[i]);
        },
    );
}

#[test]
fn a_table_that_is_read() {
    #[gpu]
    fn look_up(item: Item, x: &[u32], y: &mut u32) {
        *y += x[149 - item.index()];
    }
    check(
        run!(
            look_up,
            #[gpu(whole)]
            x,
            y
        ),
        Written::Split(ITEMS),
        |i, x, y| y[i] += x[149 - i],
    );
}

#[test]
fn a_table_that_is_written() {
    #[gpu]
    fn scatter(item: Item, x: u32, y: &Scatter<u32>) {
        let at = 149 - item.index();
        y.set(at, y.get(at) + x);
    }
    check(
        run!(
            scatter,
            x,
            #[gpu(whole)]
            y
        ),
        Written::Shared(ITEMS),
        |i, x, y| y[149 - i] += x[i],
    );
}

#[test]
fn a_reduction() {
    #[gpu]
    fn offer(x: u32, y: &mut u32) {
        *y = x;
    }
    let run: Box<Run> = run!(
        offer,
        x,
        #[gpu(reduce = min)]
        y
    );
    check(run, Written::Shared(1), |i, x, y| y[0] = y[0].min(x[i]));
}

#[test]
fn atomics() {
    #[gpu]
    fn tally(x: u32, y: &Atomic<u32>) {
        y.add(x as usize % 7, x);
    }
    let run: Box<Run> = run!(
        tally,
        x,
        #[gpu(atomic)]
        y
    );
    check(run, Written::Shared(7), |i, x, y| y[x[i] as usize % 7] += x[i]);
}

#[test]
fn appends() {
    #[derive(GpuBindings)]
    #[gpu(kernel = keep_odd)]
    struct KeepOdd<'a> {
        x: Slice<'a, u32>,
        #[gpu(append)]
        y: &'a mut Vec<u32>,
    }
    #[gpu]
    fn keep_odd(x: u32, y: &mut Vec<u32>) {
        if x % 2 == 1 {
            y.push(x);
        }
    }
    let run: Box<Run> = Box::new(|gpu, x, y, items| {
        let Memory::Host(y) = y else { panic!("values are appended to a `Vec`") };
        gpu.run_range(KeepOdd { x, y }, items)
    });
    check(run, Written::Appended, |i, x, y| y.extend((x[i] % 2 == 1).then_some(x[i])));
}

#[test]
fn ragged_rows_a_scalar_a_list_an_unordered_atomic_and_a_custom_reduction() {
    #[derive(GpuBindings)]
    #[gpu(new, kernel = gather)]
    struct Gather<'a> {
        #[gpu(offsets)]
        starts: Slice<'a, u32>,
        #[gpu(ragged = starts)]
        row: Slice<'a, u32>,
        #[gpu(scalar)]
        by: Slice<'a, u32>,
        #[gpu(append)]
        sums: &'a mut GpuList<u32>,
        #[gpu(atomic, unordered)]
        count: &'a mut [u32],
        #[gpu(reduce = either, identity = NO_BITS)]
        bits: &'a mut u32,
    }
    #[gpu]
    const NO_BITS: u32 = 0;
    #[gpu]
    fn either(a: u32, b: u32) -> u32 {
        a ^ b
    }
    #[gpu]
    fn gather(row: &[u32], by: u32, sums: &mut Vec<u32>, count: &Unordered<u32>, bits: &mut u32) {
        *bits = by * row.iter().sum::<u32>();
        sums.push(*bits);
        count.fetch_add(0, row.len() as u32);
    }
    let starts = Vec::from_iter((0..=30).map(|row| 2 * row + row % 3 / 2));
    let values = Vec::from_iter(noisy(60).iter().map(|it| it % 1000));
    let sum =
        |&[start, end]: &[u32; 2]| 3 * values[start as usize..end as usize].iter().sum::<u32>();
    let expected = Vec::from_iter(starts.array_windows().map(sum));
    sweep("five roles", &builder().max_chunk_bytes(128).shared_memory(false), |trial| {
        let (mut count, mut bits) = ([0], 0);
        let outcome = trial.sabotage(|gpu| {
            let (by, mut sums) = (gpu.upload(&[3])?, gpu.list(30)?);
            gpu.run(Gather::new(&starts, &values, &by, &mut sums, &mut count, &mut bits))?;
            sums.to_vec()
        });
        if let Ok(sums) = outcome {
            assert_same(&sums, &expected);
            assert_eq!((count, bits), ([60], expected.iter().fold(0, |all, it| all ^ it)));
        }
    });
}

#[test]
fn a_workgroup_kernel_between_textures() {
    #[derive(GpuBindings)]
    #[gpu(kernel = mirror)]
    struct Mirror<'a> {
        from: &'a Texture2d<R32Uint>,
        to: &'a mut Texture2d<R32Uint>,
    }
    #[gpu]
    fn mirror(group: Group<8>, from: &Image<R32Uint>, to: &Image<R32Uint>) {
        let (row, mut line) = (group.id()[0] as u32, [0_u32; 8]);
        group.each(|lane| line[lane.x] = from.load([lane.x as u32, row]));
        group.each(|lane| to.store([lane.x as u32, row], line[7 - lane.x]));
    }
    let pixels = noisy(24);
    let expected = Vec::from_iter(pixels.chunks(8).flat_map(|row| row.iter().rev().copied()));
    sweep("textures", &builder(), |trial| {
        let outcome = trial.sabotage(|gpu| {
            let (from, mut to) = (gpu.upload_texture([8, 3], &pixels)?, gpu.texture([8, 3])?);
            gpu.dispatch(Mirror { from: &from, to: &mut to }, [3, 1, 1])?;
            to.to_vec()
        });
        outcome.into_iter().for_each(|pixels| assert_same(&pixels, &expected));
    });
}

/// Native code makes no call to the device, but it reads what queued work has written.
#[test]
fn native_code_never_reads_an_array_that_a_failure_has_spoiled() {
    #[derive(GpuBindings)]
    #[gpu(kernel = triple)]
    struct Triple<'a> {
        x: Slice<'a, u32>,
        #[gpu(out)]
        y: &'a mut [u32],
    }
    #[gpu]
    fn triple(x: u32, y: &mut u32) {
        *y = 3 * x;
    }
    sweep("native code", &builder().device("cpu"), |trial| {
        let mut y = [0; 9];
        let outcome = trial.sabotage(|gpu| {
            let mut x = gpu.upload(&[1; 9])?;
            gpu.run(Stamp { value: (&mut x).into() })?;
            gpu.run(Triple { x: (&x).into(), y: &mut y })
        });
        let tripled = std::array::from_fn(|at| 9 + 3 * at as u32);
        assert_eq!(y, if outcome.is_ok() { tripled } else { [0; 9] });
    });
}
