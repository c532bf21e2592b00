//! Finds the fastest [candidate](super::choice::CANDIDATES) for a kind of job, by timing the user's own calls.
//!
//! Each call runs once, so no effect is repeated. Nothing is compiled or timed until a job has been in use for
//! a while, so a short program never pays for this.

use std::sync::Mutex;
use std::time::Duration;

use hashlink::LruCache;
use web_time::Instant;

use crate::base::lock;
use crate::base::tuning::{MOST_CONSTANT_LENGTHS, TUNING_CALLS, TUNING_DELAY};

/// How often each candidate is timed. Its least time counts, as noise only ever adds.
const SAMPLES: u32 = 3;

/// A candidate that takes this many times as long as the best one is not tried again.
const HOPELESS: f64 = 1.3;

/// The planner's own choice stays, unless another takes at most this share of its time.
const WORTHWHILE: f64 = 0.97;

const MOST_ENTRIES: usize = 4096;

/// What a call is to do. Each number is that of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Advice {
    Run(usize),
    /// Run the planner's own choice, and have the others compiled in the background.
    Compile,
    /// Run it, and [report](Tuner::report) its time.
    Time(usize),
}

enum State {
    Waiting { since: Instant, calls: u32 },
    Compiling,
    Timing(Vec<Trial>),
    Settled(usize),
}

struct Trial {
    candidate: usize,
    samples: u32,
    /// In seconds for each item.
    least: f64,
}

pub(crate) struct Tuner {
    /// By a hash of the kernel and of the job's sizes.
    states: Mutex<LruCache<u64, State>>,
    /// By the kernel's id, a hash of each set of lengths that it has been compiled for.
    lengths: Mutex<LruCache<u64, Vec<u64>>>,
}

impl Tuner {
    pub(crate) fn new() -> Self {
        Self {
            states: Mutex::new(LruCache::new(MOST_ENTRIES)),
            lengths: Mutex::new(LruCache::new(MOST_ENTRIES)),
        }
    }

    /// Whether `kernel` may be compiled for these `lengths`. One whose lengths keep changing soon stops that.
    pub(crate) fn admits_lengths(&self, kernel: u64, lengths: u64) -> bool {
        let mut all = lock(&self.lengths);
        let mut known = all.remove(&kernel).unwrap_or_default();
        if !known.contains(&lengths) && known.len() < MOST_CONSTANT_LENGTHS {
            known.push(lengths);
        }
        let is_admitted = known.contains(&lengths);
        all.insert(kernel, known);
        is_admitted
    }

    /// `remembered` gives what an earlier process has found. A call that cannot be timed only gets [`Advice::Run`].
    pub(crate) fn advise(
        &self,
        key: u64,
        now: Instant,
        can_time: bool,
        remembered: impl FnOnce() -> Option<usize>,
    ) -> Advice {
        let mut states = lock(&self.states);
        if !states.contains_key(&key) {
            states.insert(
                key,
                remembered().map_or(State::Waiting { since: now, calls: 0 }, State::Settled),
            );
        }
        match states.get_mut(&key) {
            Some(State::Settled(candidate)) => Advice::Run(*candidate),
            Some(State::Waiting { since, calls }) if can_time => {
                *calls = calls.saturating_add(1);
                if *calls <= TUNING_CALLS || now - *since < TUNING_DELAY {
                    return Advice::Run(0);
                }
                states.insert(key, State::Compiling);
                Advice::Compile
            }
            Some(State::Timing(trials)) if can_time => {
                Advice::Time(next_trial(trials).unwrap_or(0))
            }
            _ => Advice::Run(0),
        }
    }

    /// Takes in that `candidates` are compiled. The planner's own choice is the first.
    pub(crate) fn begin_trials(&self, key: u64, candidates: &[usize]) {
        let trial = |&candidate: &usize| Trial { candidate, samples: 0, least: f64::INFINITY };
        let state = match candidates {
            [0, _, ..] => State::Timing(candidates.iter().map(trial).collect()),
            _ => State::Settled(0),
        };
        lock(&self.states).insert(key, state);
    }

    /// Takes in a candidate's `time` for `items`. After the last trial, it returns the winner.
    pub(crate) fn report(
        &self,
        key: u64,
        candidate: usize,
        time: Duration,
        items: u64,
    ) -> Option<usize> {
        let mut states = lock(&self.states);
        let Some(State::Timing(trials)) = states.get_mut(&key) else { return None };
        let trial = trials.iter_mut().find(|it| it.candidate == candidate)?;
        (trial.samples, trial.least) =
            (trial.samples + 1, trial.least.min(time.as_secs_f64() / items as f64));
        if next_trial(trials).is_some() {
            return None;
        }
        let best = trials.iter().min_by(|a, b| a.least.total_cmp(&b.least))?;
        let winner = if best.least < WORTHWHILE * trials[0].least { best.candidate } else { 0 };
        states.insert(key, State::Settled(winner));
        Some(winner)
    }
}

/// The candidates take turns, so that a change in the data or in the device's clock hits them alike.
fn next_trial(trials: &[Trial]) -> Option<usize> {
    let best = trials.iter().map(|it| it.least).fold(f64::INFINITY, f64::min);
    let is_open = |it: &&Trial| {
        it.samples == 0
            || it.samples < SAMPLES && (it.candidate == 0 || it.least <= HOPELESS * best)
    };
    trials.iter().filter(is_open).min_by_key(|it| it.samples).map(|it| it.candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The winner and the number of trials, if the candidates take these milliseconds.
    fn tune(times: &[u64]) -> (usize, usize) {
        let (tuner, start) = (Tuner::new(), Instant::now());
        let advise = |after| tuner.advise(7, start + after, true, || None);
        (0..1000).for_each(|_| assert_eq!(advise(Duration::ZERO), Advice::Run(0)));
        assert_eq!([advise(TUNING_DELAY), advise(TUNING_DELAY)], [Advice::Compile, Advice::Run(0)]);
        tuner.begin_trials(7, &Vec::from_iter(0..times.len()));
        assert_eq!(tuner.advise(7, start, false, || None), Advice::Run(0));
        for trials in 0.. {
            match advise(TUNING_DELAY) {
                Advice::Time(candidate) => {
                    _ = tuner.report(7, candidate, Duration::from_millis(times[candidate]), 9)
                }
                Advice::Run(winner) => return (winner, trials),
                Advice::Compile => break,
            }
        }
        unreachable!("it compiled twice")
    }

    #[test]
    fn the_fastest_wins_if_it_is_worth_it_and_a_slow_one_runs_once() {
        assert_eq!(tune(&[100, 90, 500, 80]), (3, 10));
        assert_eq!(tune(&[100, 99, 101]), (0, 9));
        assert_eq!(tune(&[100]), (0, 0));
    }

    #[test]
    fn a_kernel_is_compiled_for_only_a_few_sets_of_lengths() {
        let tuner = Tuner::new();
        let admitted = (0..20).filter(|lengths| tuner.admits_lengths(1, *lengths)).count();
        assert_eq!(admitted, MOST_CONSTANT_LENGTHS);
        assert!(tuner.admits_lengths(1, 0) && tuner.admits_lengths(2, 19));
    }
}
