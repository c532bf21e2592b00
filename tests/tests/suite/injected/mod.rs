//! Fails every allocation, submission and mapping of a call in turn, and loses the device at each.

mod arrays;
mod job;
mod panics;
mod resident;
mod roles;
mod rust;
mod shortage;

use std::sync::{Arc, Mutex};

use gigabind::injection::{Failure, Step};
use gigabind::{Error, Gpu, GpuBuilder};

const BUDGET: usize = 1 << 17;

/// Decides which steps of one device fail.
#[derive(Clone, Default)]
struct Saboteur(Arc<Mutex<Option<Plot>>>);

#[derive(Clone, Copy, Debug)]
struct Plot {
    failure: Failure,
    /// Whether every later step fails too.
    persists: bool,
    /// The number of the step that fails, and how many there have been.
    due: usize,
    seen: usize,
}

/// One attempt at a call, on a device of its own.
struct Trial {
    gpu: Gpu,
    saboteur: Saboteur,
    plot: Plot,
}

impl Saboteur {
    fn decide(&self, _: Step) -> Option<Failure> {
        let mut plot = self.0.lock().unwrap();
        let plot = plot.as_mut()?;
        plot.seen += 1;
        (plot.seen == plot.due + 1 || plot.persists && plot.seen > plot.due).then_some(plot.failure)
    }
}

impl Trial {
    /// Runs `call`, of which one step fails. Nothing fails before or after.
    fn sabotage<T>(
        &mut self,
        call: impl FnOnce(&Gpu) -> gigabind::Result<T>,
    ) -> gigabind::Result<T> {
        *self.saboteur.0.lock().unwrap() = Some(self.plot);
        let outcome = call(&self.gpu);
        self.plot = self.saboteur.0.lock().unwrap().take().unwrap();
        if let Err(error) = &outcome {
            let is_fitting = match self.plot.failure {
                Failure::DeviceLoss => matches!(error, Error::DeviceLost { .. }),
                _ => matches!(
                    error,
                    Error::OutOfMemory { .. } | Error::Driver { .. } | Error::DeviceLost { .. }
                ),
            };
            assert!(is_fitting && self.has_struck(), "{error}");
            assert_eq!(self.is_alive(), !matches!(error, Error::DeviceLost { .. }), "{error}");
        }
        outcome
    }

    fn has_struck(&self) -> bool {
        self.plot.seen > self.plot.due
    }

    fn is_alive(&self) -> bool {
        match self.gpu.upload(&[7_u32]).and_then(|it| it.to_vec()) {
            Err(Error::DeviceLost { .. }) if self.has_struck() => false,
            outcome => outcome.unwrap() == [7],
        }
    }
}

/// Says which trial a failed assertion belongs to.
struct Label<'a>(&'a str, Plot);

impl Drop for Label<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("in {}, with {:?}", self.0, self.1);
        }
    }
}

/// Gives `attempt` a trial for each step of its call, and each way in which that can fail.
fn sweep(name: &str, builder: &GpuBuilder, mut attempt: impl FnMut(&mut Trial)) {
    for (failure, persists) in
        [(Failure::Refusal, false), (Failure::Refusal, true), (Failure::DeviceLoss, false)]
    {
        for due in 0.. {
            let (plot, saboteur) = (Plot { failure, persists, due, seen: 0 }, Saboteur::default());
            let (_label, agent) = (Label(name, plot), saboteur.clone());
            let builder = builder.clone().memory_budget(BUDGET as u64);
            let gpu = builder.inject(move |step| agent.decide(step)).build().unwrap();
            let mut trial = Trial { gpu, saboteur, plot };
            attempt(&mut trial);
            if trial.is_alive() {
                trial.gpu.zeros::<u8>(BUDGET).expect("some of the budget has leaked");
            }
            let has_struck = trial.has_struck();
            drop(trial.gpu);
            assert_eq!(Arc::strong_count(&trial.saboteur.0), 1, "the device has leaked");
            if !has_struck {
                assert!(due > 2, "the call has only {due} steps");
                break;
            }
        }
    }
}
