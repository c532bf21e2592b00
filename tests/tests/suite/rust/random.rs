//! Random numbers inside a kernel.

use gigabind::{Rng, gpu};

use super::compare;
use crate::support::gpu;

#[gpu]
fn draws([seed, stream]: [u32; 2]) -> [u32; 6] {
    let mut rng = Rng::new(seed, stream);
    [
        rng.next_u32(),
        rng.below(6),
        rng.below(0xc000_0000),
        rng.uniform().to_bits(),
        rng.next_u32(),
        (rng.normal() * 1e4) as i32 as u32,
    ]
}

#[test]
fn every_engine_draws_what_the_host_does() {
    let agree = |a: &[u32; 6], b: &[u32; 6]| {
        a[..5] == b[..5] && a[5].cast_signed().abs_diff(b[5].cast_signed()) <= 1
    };
    compare!(draws: [u32; 2] => [u32; 6], (0..1000).map(|at| [at % 3, at / 3]), agree);
}

/// The first is the known answer that the authors of Threefry publish.
#[test]
fn the_words_are_those_of_threefry() {
    let mut rng = Rng::new(0, 0);
    assert_eq!([rng.next_u32(), rng.next_u32()], [0x6b20_0159, 0x99ba_4efe]);
    let mut words = [0_u32; 100];
    gigabind_kernels::random(gpu(), 5 << 32 | 9, 0, &mut words).unwrap();
    assert_eq!(words, std::array::from_fn(|at| Rng::new64(9, 5 << 32 | at as u64).next_u32()));
}

#[test]
fn the_distributions_have_their_moments() {
    let mean = |draw: fn(&mut Rng) -> f32| {
        let streams = (0..200).flat_map(|stream| {
            (0..500).scan(Rng::new(1, stream), move |rng, _| Some(f64::from(draw(rng))))
        });
        streams.sum::<f64>() / 1e5
    };
    // Each bound is about four standard errors.
    assert!((mean(Rng::uniform) - 0.5).abs() < 0.004);
    assert!(
        mean(Rng::normal).abs() < 0.013 && (mean(|it| it.normal().powi(2)) - 1.0).abs() < 0.018
    );
    assert!((mean(|it| f32::from(it.below(0xc000_0000) < 0x4000_0000)) - 1.0 / 3.0).abs() < 0.006);
}
