//! Asks a device's tuner how a job is to run, and tells it how long that took.

use std::sync::Arc;
use std::time::Duration;

use gigabind_codegen::{Kind, Variant, fingerprint};
use web_time::Instant;
use wgpu::Features;

use crate::backend::Device;
use crate::base::tuning::{CONSTANT_ELEMENTS, CONSTANT_TABLE_LEN, STAGING_BYTES, TUNED_ELEMENTS};
use crate::base::{IS_WEB, Mode, Tuning, detach};
use crate::plan::{Advice, CANDIDATES, Choice, Job, Residency, plan_job, role_of};

/// A run whose time the tuner wants.
#[derive(Clone, Copy)]
pub(super) struct Trial {
    key: u64,
    candidate: usize,
}

/// The choice for `job`. If the call `may_wait` for its kernels, it may be a trial.
pub(super) fn choose(device: &Device, job: &Job, may_wait: bool) -> (Choice, Option<Trial>) {
    if let Tuning::Candidate(number) = device.caps().tuning {
        return (CANDIDATES[number as usize % CANDIDATES.len()], None);
    }
    let elements = job.elements();
    let has_constant_lengths = elements >= CONSTANT_ELEMENTS && admits_lengths(device, job);
    let choice = |candidate: usize| Choice { has_constant_lengths, ..CANDIDATES[candidate] };
    if elements < TUNED_ELEMENTS || !is_tunable(device, job) {
        return (choice(0), None);
    }
    let key = sizes(job).fold(job.stages[0].kernel.id, fingerprint::mix);
    // A trial must not make a call fail that would have succeeded.
    let can_time = may_wait
        && device.timeout.is_none()
        && device.memory.free_eventually() >= 2 * STAGING_BYTES;
    let remembered = || device.choices.as_ref()?.load(&describe(job));
    match device.tuner.advise(key, Instant::now(), can_time, remembered) {
        Advice::Run(candidate) => (choice(candidate), None),
        Advice::Time(candidate) => (choice(candidate), Some(Trial { key, candidate })),
        Advice::Compile => {
            compile_candidates(device, job, key, choice);
            (choice(0), None)
        }
    }
}

impl Trial {
    pub(super) fn report(self, device: &Device, job: &Job, time: Option<Duration>) {
        // A driver that gives no times leaves the planner's own choice as the only one.
        let Some(time) = time else { return device.tuner.begin_trials(self.key, &[0]) };
        if let Some(winner) = device.tuner.report(self.key, self.candidate, time, job.items()) {
            tracing::debug!(kernel = job.name(), choice = %CANDIDATES[winner], "tuned");
            device.choices.iter().for_each(|cache| cache.store(&describe(job), winner));
        }
    }
}

fn admits_lengths(device: &Device, job: &Job) -> bool {
    let bounded = job.buffers.iter().filter(|it| role_of(it.field).has_bound);
    let lengths = bounded.flat_map(|it| {
        [it.extent, if it.field.role.is_split() { 0 } else { it.len.min(CONSTANT_TABLE_LEN + 1) }]
    });
    let lengths = lengths.fold(0, fingerprint::mix);
    lengths == 0 || device.tuner.admits_lengths(job.stages[0].kernel.id, lengths)
}

/// Only a kernel whose result is the same however its items are grouped is tuned, and only where the bus does
/// not set its time. A driver's own arithmetic may differ from one variant to another.
fn is_tunable(device: &Device, job: &Job) -> bool {
    let ([stage], caps) = (&job.stages[..], device.caps()) else { return false };
    let program = stage.program();
    caps.tuning == Tuning::Measured
        && caps.features.contains(Features::TIMESTAMP_QUERY)
        && !(IS_WEB || caps.is_for_cpu || job.keeps_order || job.is_indirect)
        && program.kind() == Kind::Items
        && program.is_precise()
        && !(program.profile().uses_teams || program.profile().prints)
        && !(program.profile().has_long_loops && caps.must_limit_iterations())
        && job.buffers.iter().all(|it| !(role_of(it.field).depends_on_grouping)(program, it.field))
        && job.split_buffers().all(|(_, it)| matches!(it.residency, Residency::Device(_)))
}

/// The magnitudes that make one kind of job.
fn sizes<'j>(job: &'j Job) -> impl Iterator<Item = u64> + 'j {
    let tables = job.buffers.iter().map(|it| if it.is_split() { it.extent } else { it.len });
    let all = [job.items()].into_iter().chain(job.stages[0].shape.first().copied()).chain(tables);
    all.map(|size| (u64::BITS - size.leading_zeros()).into())
}

/// The kind of job, in terms that mean the same in another process.
fn describe(job: &Job) -> String {
    let program = job.stages[0].program();
    let texts = Vec::from_iter(program.sources().iter().map(|it| &it.text));
    format!("{:?}", (program.signature(), texts, Vec::from_iter(sizes(job))))
}

/// Has the candidates that differ compiled in the background. The trials begin once that is done.
fn compile_candidates(device: &Device, job: &Job, key: u64, choice: impl Fn(usize) -> Choice) {
    let mut variants = Vec::<(usize, Variant)>::new();
    for candidate in 0..CANDIDATES.len() {
        let plan = plan_job(job, device.caps(), device.memory.free_eventually(), choice(candidate));
        let variant = plan.ok().and_then(|mut plan| plan.variants.pop());
        variants.extend(
            variant
                .filter(|it| variants.iter().all(|known| known.1 != *it))
                .map(|it| (candidate, it)),
        );
    }
    let (pipelines, tuner) = (Arc::downgrade(&device.pipelines), Arc::clone(&device.tuner));
    let kernel = Arc::clone(job.stages[0].kernel);
    drop(detach(async move {
        let mut compiled = Vec::new();
        for (candidate, variant) in variants {
            let Some(pipelines) = pipelines.upgrade() else { break };
            compiled.extend(
                pipelines.get(&kernel, &variant, Mode::current()).await.ok().map(|_| candidate),
            );
        }
        tuner.begin_trials(key, &compiled);
        Ok(())
    }));
}
