//! Takes in the arrays and the kernels of a chain, checks each, and then runs them.

use std::sync::Arc;

use gigabind_codegen::{Access, Field};
use web_time::Instant;

use super::fusion::fuse_steps;
use super::passes::Passes;
use super::step::{Array, Home, Step, Use, call};
use crate::backend::Device;
use crate::base::{Boxed, Error, Mismatch, Mode, Progress, Report, Result, note_origins};
use crate::exec::argument::{Argument, Call, Data, Extent};
use crate::exec::bytes::{Bytes, Chained};
use crate::exec::copy::copy_array;
use crate::exec::preview::count_items;
use crate::exec::schedule::ProgressCallback;
use crate::exec::temporary_copies::check_readable;
use crate::plan::role_of;

pub(crate) struct ChainRun<'a> {
    /// Tells its arrays from those of other chains.
    id: u64,
    arrays: Vec<Array<'a>>,
    /// For each array, whether a step has used it so far.
    is_used: Vec<bool>,
}

impl<'a> ChainRun<'a> {
    pub(crate) fn new(id: u64) -> Self {
        Self { id, arrays: Vec::new(), is_used: Vec::new() }
    }

    /// Adds an array of the user's, or a temporary.
    pub(crate) fn add_array(&mut self, data: Data<'a>, element_bytes: u64) -> Chained {
        let (len, home) = match data {
            Data::Read(Bytes::Chained(known)) | Data::Write(Bytes::Chained(known)) => return known,
            Data::Read(bytes) => (bytes.len(), Home::Read(bytes)),
            Data::Write(bytes) => (bytes.len(), Home::Write(bytes)),
            Data::Temporary(len) => (len, Home::Unallocated),
            _ => (0, Home::Unallocated),
        };
        let is_same = |it: &Array| matches!((&it.home, &home), (Home::Read(a), Home::Read(b)) if a.is_same(b));
        let array = self.arrays.iter().position(is_same).unwrap_or_else(|| {
            self.arrays.push(Array { home, bytes: len, element_bytes, destination: None });
            self.is_used.push(false);
            self.arrays.len() - 1
        });
        Chained { chain: self.id, array, offset: 0, len }
    }

    /// Refuses `call` if it would be refused on its own. Otherwise gives its items.
    pub(crate) fn check_step(
        &mut self,
        device: &Device,
        call: Call,
        extent: &Extent,
    ) -> Result<u64> {
        let (kernel, name) = (call.stages[0].kernel, call.name());
        let refuse = |field: &Field, expected: &str| {
            Err(Error::mismatch(
                name,
                Mismatch::Value { field: field.name.clone(), expected: expected.to_owned() },
            ))
        };
        for (field, argument) in call.fields().zip(&call.arguments) {
            check_readable(name, field, argument)?;
            if argument.chained().is_some_and(|it| it.chain != self.id) {
                return refuse(field, "an array of this chain, and not of another");
            }
        }
        let step = Step {
            kernel: Arc::clone(kernel),
            arguments: call.arguments,
            extent: extent.clone(),
            items: 0,
            kernels: 1,
        };
        let uses = Vec::from_iter(step.uses(&self.arrays));
        for it in &uses {
            let (field, array) = (&step.fields()[it.field], &self.arrays[it.array]);
            if it.access != Access::Read && matches!(array.home, Home::Read(_)) {
                return refuse(
                    field,
                    "an array from `update`, `output` or `temporary`, as the kernel writes it",
                );
            } else if it.access != Access::Read
                && uses.iter().any(|other| other.array == it.array && other.field != it.field)
            {
                return refuse(
                    field,
                    "the kernel's only field on its array, as the kernel writes it",
                );
            } else if let Some(bytes) = array.bytes().filter(|_| !self.is_used[it.array]) {
                check_readable(name, field, &Argument::new(Data::Read(bytes)))?;
                // The file gets all of the array, so what no kernel has written would become zeros.
                if array.is_write_only() && !step.covers(it, &self.arrays) {
                    return refuse(
                        field,
                        "all of its array, as that lies in a file; give `output` only the part to write",
                    );
                }
            }
        }
        let items = self.count_items(device, &step, &uses)?;
        uses.iter().for_each(|it| self.is_used[it.array] = true);
        Ok(items)
    }

    fn count_items(&self, device: &Device, step: &Step, uses: &[Use]) -> Result<u64> {
        // What an earlier step may write says nothing yet, as offsets would.
        let data = self.arrays.iter().zip(&self.is_used).map(|(it, is_used)| {
            match (&it.home, it.bytes()) {
                (Home::Write(_), _) if *is_used => Some(Data::Temporary(it.bytes)),
                (_, bytes) => Some(bytes.map_or(Data::Temporary(it.bytes), Data::Read)),
            }
        });
        let arguments = step.arguments.iter().map(Argument::inspect);
        count_items(
            device,
            call([&step.kernel].into_iter(), arguments, &[uses.to_vec()], data.collect()),
            &step.extent,
        )
    }

    /// Runs the `calls`, each of which has been checked to have its items.
    pub(crate) fn start(
        mut self,
        device: &'a Device,
        calls: Vec<(Call<'a>, Extent, u64)>,
        on_progress: Option<ProgressCallback<'a>>,
    ) -> Boxed<'a, Result<Report>> {
        let (started, mode) = (Instant::now(), Mode::current());
        let steps = Vec::from_iter(
            calls.into_iter().map(|(call, extent, items)| self.step(call, extent, items)),
        );
        let of_arrays = self.arrays.iter().filter_map(|it| match &it.home {
            Home::Read(bytes) => bytes.file(),
            Home::Write(bytes) => bytes.file(),
            _ => None,
        });
        let files = Vec::from_iter(
            of_arrays.chain(steps.iter().flat_map(|it| &it.arguments).filter_map(Argument::file)),
        );
        note_origins(files.iter().copied());
        let file = files.iter().copied().min_by_key(|it| it.file.is_readable());
        let items = steps.iter().map(|it| it.items).max().unwrap_or(0);
        let progress = Progress {
            done: 0,
            total: steps.iter().map(|it| it.items).fold(0, u64::saturating_add),
            appended: 0,
        };
        let run = async move {
            let mut steps = fuse_steps(device, steps, &self.arrays, mode).await;
            let mut passes =
                Passes { device, mode, arrays: &mut self.arrays, file, on_progress, progress };
            let report = passes.run(&mut steps).await?;
            for array in &mut self.arrays {
                if let (Some(file), Some(bytes)) = (array.destination.take(), array.bytes()) {
                    copy_array(device, (bytes, file), 1, mode).await?;
                }
            }
            Ok(Report { items, elapsed: started.elapsed(), ..report })
        };
        let fail = move |error: Error| {
            // An earlier pass may have written all of a file, which must not then replace anything.
            files.iter().for_each(|it| it.file.abandon());
            // A chain is several jobs, so the position within one means nothing.
            error.resuming_at(None)
        };
        mode.start(async { Box::pin(run).await.map_err(fail) })
    }

    /// Makes the arrays that `call` borrows for itself the chain's, where they can stream.
    fn step(&mut self, call: Call<'a>, extent: Extent, items: u64) -> Step<'a> {
        let kernel = Arc::clone(call.stages[0].kernel);
        let adopt = |(field, Argument { data, extent, shape }): (&Field, Argument<'a>)| {
            let data = match data {
                Data::Read(_) if role_of(field).can_share => {
                    Data::Read(Bytes::Chained(self.add_array(data, field.ty.size())))
                }
                Data::Write(_) if role_of(field).can_share => {
                    Data::Write(Bytes::Chained(self.add_array(data, field.ty.size())))
                }
                _ => data,
            };
            Argument { data, extent, shape }
        };
        let arguments =
            kernel.program.signature().fields.iter().zip(call.arguments).map(adopt).collect();
        Step { kernel, arguments, extent, items, kernels: 1 }
    }
}
