//! The tuner, which times candidates on the user's own calls.

use std::path::Path;
use std::time::{Duration, Instant};

use gigabind::{Gpu, GpuBindings, Slice, SliceMut, Tuning, wgpu};

use crate::support::{
    Stamp, assert_same, builder, counting, for_each_choice, gpu, noisy, plain, report_skipped,
    stamped,
};

#[derive(GpuBindings)]
#[gpu(shape = size, wgsl = "
fn kernel() {
    for (var i = -1; i <= 1; i++) { y = y * 0.7 + u_at(i, -i) * weights_at(u32(i + 1)); }
    for (var c = 0u; c < row_len(); c++) { y += sqrt(row_at(c)) / f32(row_len() + c); }
}")]
struct Blend<'a> {
    #[gpu(halo = 1, edge = mirror)]
    u: Slice<'a, f32>,
    #[gpu(whole)]
    weights: &'a [f32],
    #[gpu(rows = 4)]
    row: Slice<'a, f32>,
    y: SliceMut<'a, f32>,
    size: [u32; 2],
}

#[test]
fn no_choice_changes_a_bit_of_a_float() {
    for_each_choice(2000, |case| {
        let (size, len) = ([12, case.len.div_ceil(12) as u32], case.len.next_multiple_of(12));
        let [u, row, start] = [len, 4 * len, len].map(|len| case.values(len, |it| it as f32 / 3e9));
        let run = |gpu: &Gpu| {
            let mut y = start.clone();
            gpu.run(Blend {
                u: (&u).into(),
                weights: &[0.1, -0.7, 0.3],
                row: (&row).into(),
                y: (&mut y).into(),
                size,
            })
            .unwrap();
            Vec::from_iter(y.into_iter().map(f32::to_bits))
        };
        assert_same(&run(case.gpu), &run(plain()));
    });
}

fn stored_choices(folder: &Path) -> Vec<std::path::PathBuf> {
    let files =
        std::fs::read_dir(folder.join("tuning")).into_iter().flatten().map(|it| it.unwrap().path());
    files.filter(|it| !it.file_name().unwrap().to_string_lossy().starts_with('.')).collect()
}

#[test]
fn a_job_that_keeps_coming_is_tuned_with_no_call_run_twice_and_the_choice_is_remembered() {
    if gpu().info().is_embedded()
        || !gpu().device().features().contains(wgpu::Features::TIMESTAMP_QUERY)
    {
        return report_skipped("is not tuned");
    }
    let (folder, mut expected) = (tempfile::tempdir().unwrap(), noisy(1 << 17));
    let open = |tuning| {
        builder().pipeline_cache(Some(folder.path().into())).tuning(tuning).build().unwrap()
    };
    let (gpu, started) = (open(Tuning::Measured), Instant::now());
    let mut value = gpu.upload(&expected).unwrap();
    let mut call = || {
        assert_eq!(gpu.run(Stamp { value: (&mut value).into() }).unwrap().kernel_time(), None);
        expected = stamped(&expected, 0..expected.len());
    };
    let compiles = counting(|| (0..10).for_each(|_| call())).compilations;
    assert_eq!(
        (compiles, stored_choices(folder.path()).len()),
        (1, 0),
        "a short program has paid for tuning"
    );
    while stored_choices(folder.path()).is_empty() {
        assert!(started.elapsed() < Duration::from_secs(300), "no choice was stored");
        std::thread::sleep(Duration::from_millis(20));
        call();
    }
    assert_same(&value.to_vec().unwrap(), &expected);

    let [file] = &stored_choices(folder.path())[..] else {
        panic!("one job has left several choices")
    };
    let size_after = |text: &str, tuning| {
        std::fs::write(file, text).unwrap();
        let gpu = open(tuning);
        let mut value = gpu.upload(&expected).unwrap();
        gpu.inspect(&Stamp { value: (&mut value).into() }).unwrap().workgroup_size()[0]
    };
    let choice = "workgroup_size=64 items_per_thread=usual tile_steps=usual inverted=false subgroups=true\r\n";
    assert_eq!(
        [size_after(choice, Tuning::Measured), size_after(choice, Tuning::Fixed)],
        [64, 256]
    );
    assert_eq!(size_after(&choice.replace("64", "3"), Tuning::Measured), 256);
}
