//! The calls that are no kernel of the user's.

use gigabind::formats::R32Uint;

use super::sweep;
use crate::support::{Stamp, assert_same, builder, noisy, stamped};

#[test]
fn uploads_copies_fills_and_downloads() {
    let bytes = Vec::from_iter(noisy(701).into_iter().map(|it| it as u8));
    let expected = [&bytes[401..], &[9; 101], &bytes[401..]].concat();
    sweep("arrays", &builder().max_chunk_bytes(512), |trial| {
        let outcome = trial.sabotage(|gpu| {
            let mut values = gpu.upload(&bytes)?;
            let (head, tail) = values.split_at_mut(401);
            gpu.copy(tail, head.slice_mut(..300))?;
            gpu.fill(values.slice_mut(300..401), 9)?;
            values.to_vec()
        });
        outcome.into_iter().for_each(|values| assert_same(&values, &expected));
    });
}

#[test]
fn textures() {
    sweep("textures", &builder().max_chunk_bytes(256), |trial| {
        let outcome =
            trial.sabotage(|gpu| gpu.upload_texture::<R32Uint, 2>([10, 10], &noisy(100))?.to_vec());
        outcome.into_iter().for_each(|pixels| assert_same(&pixels, &noisy(100)));
    });
}

#[test]
fn a_timed_async_job() {
    sweep("async", &builder().max_chunk_bytes(256), |trial| {
        let mut values = noisy(150);
        let is_timed =
            trial.gpu.device().features().contains(gigabind::wgpu::Features::TIMESTAMP_QUERY);
        let outcome = trial.sabotage(|gpu| {
            let job = gpu.job(Stamp { value: (&mut values).into() });
            pollster::block_on(if is_timed { job.timed() } else { job }.run_async())
        });
        let reached = outcome.map_or_else(|error| error.resume_at().unwrap() as usize, |_| 150);
        assert_same(&values, &stamped(&noisy(150), 0..reached));
    });
}
