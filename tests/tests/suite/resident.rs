//! Results that stay on the device: reductions, scalars, lists and indirect grids.

use gigabind::{Error, GpuBindings, GpuList, Slice, SliceMut};
use gigabind_kernels::{Keep, dot_into, max_into, min_into, select_into, sum_into};

use crate::support::{assert_same, counting, for_all_cases, for_each_choice, gpu, noisy};

#[derive(GpuBindings)]
#[gpu(wgsl = "
fn later(a: u32, b: u32) -> u32 { return select(a, b, b != 0u); }
fn kernel() { total = x; least = i32(x); last = x % 3u * x; }")]
struct Summarise<'a> {
    x: Slice<'a, u32>,
    #[gpu(reduce = sum)]
    total: SliceMut<'a, u32>,
    #[gpu(out, reduce = min)]
    least: SliceMut<'a, i32>,
    #[gpu(reduce = later, identity = "0u")]
    last: SliceMut<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { x += amount; }")]
struct Raise<'a> {
    x: SliceMut<'a, u32>,
    #[gpu(scalar)]
    amount: Slice<'a, u32>,
}

#[derive(GpuBindings)]
#[gpu(wgsl = "fn kernel() { for (var k = 0u; k < x % 3u; k++) { next_push(x / 3u + k); } }")]
struct Spread<'a> {
    x: Slice<'a, u32>,
    #[gpu(append)]
    next: &'a mut GpuList<u32>,
}

fn spread(values: &[u32]) -> Vec<u32> {
    values.iter().flat_map(|x| (0..x % 3).map(move |k| x / 3 + k)).collect()
}

fn total(values: &[u32]) -> u32 {
    values.iter().fold(0, |total, it| total.wrapping_add(*it))
}

#[test]
fn reductions_and_scalars_are_right_wherever_they_lie() {
    let test = |case: &crate::support::Case| {
        let (gpu, values) = (case.gpu, case.values(case.len, |it| it));
        let (mut x, mut sum, mut least, mut last) =
            (case.place(&values), case.place(&[7]), case.place(&[-1]), case.place(&[9]));
        gpu.run(Summarise {
            x: x.get(),
            total: sum.get_mut(),
            least: least.get_mut(),
            last: last.get_mut(),
        })
        .unwrap();
        gpu.run(Raise { x: x.get_mut(), amount: sum.get() }).unwrap();
        let expected = total(&values).wrapping_add(7);
        sum.expect(&[expected]);
        least.expect(&[values.iter().map(|it| *it as i32).min().unwrap_or(i32::MAX)]);
        last.expect(&[values
            .iter()
            .map(|it| (it % 3).wrapping_mul(*it))
            .rfind(|it| *it != 0)
            .unwrap_or(9)]);
        x.expect(&Vec::from_iter(values.iter().map(|it| it.wrapping_add(expected))));
    };
    for_all_cases(3000, test);
}

#[test]
fn reductions_on_the_device_are_right_at_every_cut_and_in_every_strategy() {
    let test = |case: &crate::support::Case| {
        let (gpu, values) = (case.gpu, case.values(case.len, |it| (it % 64) as f32 - 30.0));
        let (x, mut results) = (gpu.upload(&values).unwrap(), gpu.upload(&[5.0_f32; 4]).unwrap());
        sum_into(gpu, &x, results.slice_mut(0..1)).unwrap();
        dot_into(gpu, &x, &x, results.slice_mut(1..2)).unwrap();
        min_into(gpu, &x, results.slice_mut(2..3)).unwrap();
        max_into(gpu, &x, results.slice_mut(3..4)).unwrap();
        let all = || values.iter().copied();
        let expected = [
            all().sum(),
            all().map(|it| it * it).sum(),
            all().fold(f32::INFINITY, f32::min),
            all().fold(f32::NEG_INFINITY, f32::max),
        ];
        assert_eq!(results.to_vec().unwrap(), expected);
    };
    for_each_choice(9000, test);
    test(&crate::support::Case::new(gpu(), 0, 0));
}

#[test]
fn a_float_sum_on_the_device_does_not_stall_over_many_chunks() {
    let gpu = crate::support::builder().max_chunk_bytes(64).build().unwrap();
    let (ones, mut sum) =
        (gpu.upload(&[0.03125_f32; 1600]).unwrap(), gpu.upload(&[16_777_216.0_f32]).unwrap());
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { sum = x; }")]
    struct Add<'a> {
        x: Slice<'a, f32>,
        #[gpu(reduce = sum)]
        sum: SliceMut<'a, f32>,
    }
    gpu.run(Add { x: (&ones).into(), sum: (&mut sum).into() }).unwrap();
    assert_eq!(sum.to_vec().unwrap(), [16_777_266.0]);
}

#[test]
fn lists_take_pushes_in_order_and_size_later_jobs() {
    let test = |case: &crate::support::Case| {
        let (gpu, values) = (case.gpu, case.values(case.len, |it| it));
        let once = [vec![8, 4], spread(&values)].concat();
        let twice = spread(&once);
        let list = |len: usize| gpu.list(len + case.below(2) * case.below(500)).unwrap();
        let (mut first, mut second) = (list(once.len()), list(twice.len()));
        first.extend_from_slice(&[8, 4]).unwrap();
        gpu.run(Spread { x: case.place(&values).get(), next: &mut first }).unwrap();
        gpu.run(Spread { x: (&first).into(), next: &mut second }).unwrap();
        let (mut sum, mut count) = (case.place(&[1]), case.place(&[0]));
        sum_into(gpu, &second, sum.get_mut()).unwrap();
        gpu.run(Raise { x: count.get_mut(), amount: second.count() }).unwrap();
        assert_same(&first.to_vec().unwrap(), &once);
        assert_same(&second.to_vec().unwrap(), &twice);
        sum.expect(&[total(&twice)]);
        count.expect(&[twice.len() as u32]);
        second.clear().unwrap();
        assert!(second.is_empty().unwrap());
    };
    for_all_cases(2000, test);
    for_each_choice(5000, test);
}

#[test]
fn a_job_on_a_list_leaves_the_rest_of_its_other_arrays_alone() {
    #[derive(GpuBindings)]
    #[gpu(wgsl = "fn kernel() { y = x + index() % 100u; }")]
    struct Number<'a> {
        x: Slice<'a, u32>,
        y: SliceMut<'a, u8>,
    }
    for_all_cases(2000, |case| {
        let (gpu, spare) = (case.gpu, case.below(300));
        let (values, mut bytes) =
            (case.values(case.len, |it| it % 100), case.values(case.len + spare, |it| it as u8));
        let (mut list, mut y) =
            (gpu.list(case.len + case.below(2 * spare + 1)).unwrap(), case.place(&bytes));
        list.extend_from_slice(&values).unwrap();
        gpu.run(Number { x: (&list).into(), y: y.get_mut() }).unwrap();
        values.iter().enumerate().for_each(|(at, x)| bytes[at] = (*x as usize + at % 100) as u8);
        y.expect(&bytes);
    });
}

#[test]
fn an_overflow_gives_the_capacity_needed_until_the_list_is_cleared() {
    for_all_cases(2000, |case| {
        let (gpu, values) =
            (case.gpu, case.values(case.len + 1, |it| it % 1000 * 3 + 1 + it / 1000 % 2));
        let pushes = spread(&values).len();
        let (x, mut list) = (case.place(&values), gpu.list(case.below(pushes)).unwrap());
        let is_overflow = |error: Error| {
            assert!(
                matches!(error, Error::Limit { needed, .. } if needed == pushes as u64),
                "{error}, not {pushes}"
            );
        };
        is_overflow(
            gpu.run(Spread { x: x.get(), next: &mut list }).and_then(|_| gpu.wait()).unwrap_err(),
        );
        is_overflow(list.len().unwrap_err());
        let mut sum = case.place(&[0]);
        is_overflow(sum_into(gpu, &list, sum.get_mut()).and_then(|()| gpu.wait()).unwrap_err());
        list.clear().unwrap();
        assert_eq!(list.len().unwrap(), 0);
    });
}

#[test]
fn select_into_keeps_what_a_filter_keeps() {
    for_all_cases(3000, |case| {
        let values = case
            .values(case.len, |it| if it % 9 == 0 { f32::NAN } else { (it % 100) as f32 - 50.0 });
        let flags = case.values(case.len, |it| (it % 3) as u8);
        let (gpu, data, placed) = (case.gpu, case.place(&values), case.place(&flags));
        let (mut flagged, mut above) = (gpu.list(case.len).unwrap(), gpu.list(case.len).unwrap());
        select_into(gpu, data.get(), Keep::Below(3.0), &mut flagged).unwrap();
        select_into(gpu, data.get(), Keep::Flagged(placed.get()), &mut flagged).unwrap();
        select_into(gpu, &flagged, Keep::Above(-7.0), &mut above).unwrap();
        let kept = values.iter().zip(&flags).filter(|(it, flag)| **flag != 0 && **it > -7.0);
        assert_same(&above.to_vec().unwrap(), &Vec::from_iter(kept.map(|it| *it.0)));
    });
}

#[derive(GpuBindings)]
#[gpu(wgsl = "
@compute @workgroup_size(2)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u, @builtin(local_invocation_index) lane: u32) {
    if lane == 0u { marks[(id.z * grid.y + id.y) * grid.x + id.x] += 1u + id.x + 10u * id.y + 100u * id.z; }
}")]
pub(crate) struct Mark<'a> {
    pub marks: SliceMut<'a, u32>,
}

#[test]
fn an_indirect_grid_runs_each_of_its_workgroups_once() {
    for_all_cases(0, |case| {
        let [x, y, z] = [case.below(4), case.below(4), case.below(3)].map(|it| it as u32);
        let (grid, mut marks) = (case.place(&[[x, y, z]]), case.place(&[0; 20]));
        case.gpu.dispatch_indirect(Mark { marks: marks.get_mut() }, grid.get()).unwrap();
        let mark = |at| {
            if at < x * y * z { 1 + at % x + 10 * (at / x % y) + 100 * (at / x / y) } else { 0 }
        };
        marks.expect(&Vec::from_iter((0..20).map(mark)));
    });
}

#[test]
fn work_on_resident_results_can_be_recorded_and_never_waits() {
    let (gpu, values) = (gpu(), noisy(1000));
    let (mut x, mut list) = (gpu.upload(&values).unwrap(), gpu.list(2000).unwrap());
    let (mut sum, mut least, mut last) =
        (gpu.zeros(1).unwrap(), gpu.zeros(1).unwrap(), gpu.zeros(1).unwrap());
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    gpu.record(&mut encoder, Spread { x: (&x).into(), next: &mut list }).unwrap();
    let (total_of, least, last) = ((&mut sum).into(), (&mut least).into(), (&mut last).into());
    gpu.record(&mut encoder, Summarise { x: (&list).into(), total: total_of, least, last })
        .unwrap();
    gpu.record(&mut encoder, Raise { x: (&mut x).into(), amount: (&sum).into() }).unwrap();
    gpu.device().queue().submit([encoder.finish()]);
    let amount = total(&spread(&values));
    assert_same(
        &x.to_vec().unwrap(),
        &Vec::from_iter(values.iter().map(|it| it.wrapping_add(amount))),
    );

    let mut step = || {
        list.clear().unwrap();
        gpu.run(Spread { x: (&x).into(), next: &mut list }).unwrap();
        sum_into(gpu, &list, &mut sum).unwrap();
        gpu.run(Raise { x: (&mut x).into(), amount: (&sum).into() }).unwrap();
    };
    step();
    // Each wait would submit what is queued.
    assert!(counting(step).submissions <= 1);
}
