//! Seeded random shaders give the same results here and on lavapipe.
//!
//! `GIGABIND_TEST_CASES` asks for more of them than usual.

mod formulas;
mod programs;

use std::sync::LazyLock;

use gigabind::Gpu;

use super::{cpu, run_on};
use crate::support::{builder, noise};

fn lavapipe() -> &'static Gpu {
    static GPU: LazyLock<Gpu> = LazyLock::new(|| builder().device("lavapipe").build().unwrap());
    &GPU
}

fn cases(usual: u32) -> std::ops::Range<u32> {
    0..std::env::var("GIGABIND_TEST_CASES").map_or(usual, |cases| cases.parse().unwrap())
}

struct Dice {
    seed: u32,
    rolls: usize,
}

impl Dice {
    fn word(&mut self) -> u32 {
        self.rolls += 1;
        noise(self.rolls, self.seed)
    }

    fn below(&mut self, bound: usize) -> usize {
        self.word() as usize % bound
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())].clone()
    }
}

#[test]
fn random_programs_agree_exactly() {
    let mut distinct = std::collections::BTreeSet::new();
    for seed in cases(64) {
        let mut dice = Dice { seed, rolls: 0 };
        let (size, groups) = dice.pick(&[(1, 70), (24, 50), (64, 20), (256, 3), (1000, 2)]);
        let input: Vec<_> =
            (0..size * groups + 8).map(|_| programs::interesting(&mut dice)).collect();
        let (wgsl, len) = (programs::shader(dice, size), size * groups * programs::RESULTS);
        let [ours, theirs] =
            [cpu(), lavapipe()].map(|gpu| run_on(gpu, &wgsl, &input, len, [groups as u32, 1, 1]));
        if let Some(at) = (0..len).find(|&at| ours[at] != theirs[at]) {
            let (ours, theirs) = (ours[at], theirs[at]);
            panic!(
                "{wgsl}\nwith seed {seed}, word {at} is {ours:#x} here and {theirs:#x} on lavapipe"
            );
        }
        distinct.extend(ours);
    }
    assert!(distinct.len() > 100 * cases(64).len(), "the programs compute too little");
}

#[test]
fn random_formulas_agree_within_the_accuracy_that_wgsl_asks() {
    const LANES: usize = 100;
    const PER_SHADER: usize = 24;
    let (mut tight, mut all) = (0, 0);
    for seed in cases(12) {
        let mut dice = Dice { seed, rolls: 0 };
        let input: Vec<_> =
            (0..3 * LANES).map(|_| dice.word() as i32 as f32 / (1 << 29) as f32).collect();
        let formulas: Vec<_> =
            (0..PER_SHADER).map(|_| formulas::Formula::new(&mut dice, 4)).collect();
        let stores = formulas.iter().enumerate().map(|(number, formula)| {
            format!("output[{number} * {LANES} + lane] = bitcast<u32>({formula});\n")
        });
        let wgsl = format!(
            "@compute @workgroup_size({LANES}) fn main(@builtin(local_invocation_index) lane: u32) {{
                let x = bitcast<vec3f>(vec3(input[3 * lane], input[3 * lane + 1], input[3 * lane + 2]));
                {}}}",
            stores.collect::<String>()
        );
        let words = bytemuck::cast_slice(&input);
        let results =
            [cpu(), lavapipe()].map(|gpu| run_on(gpu, &wgsl, words, PER_SHADER * LANES, [1; 3]));
        for at in 0..PER_SHADER * LANES {
            let (formula, x) = (&formulas[at / LANES], &input[at % LANES * 3..][..3]);
            let [low, high] = formula.bounds(x);
            let got = results.each_ref().map(|words| f64::from(f32::from_bits(words[at])));
            let agree = got.iter().all(|it| (low..=high).contains(it));
            assert!(
                agree,
                "{formula} of {x:?} is in {low}..={high}; ours and lavapipe's are {got:?}"
            );
            (tight, all) = (tight + usize::from(high - low < 0.01 * high.abs().max(1.0)), all + 1);
        }
    }
    assert!(tight > all * 9 / 10, "only {tight} of {all} bounds say much");
}
