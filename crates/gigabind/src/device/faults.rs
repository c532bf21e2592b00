//! Where launches report their faults.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use gigabind_codegen::{
    FAULT_MARKS, FAULT_MARKS_SIZE, FAULT_RECORD_BYTES, FaultRecord, gather_faults,
};

use super::pipeline::Recipe;
use super::{Bound, Command, Device, Image, Kind, Launch, Pipeline, Span, memory};
use crate::kernel::Kernel;
use crate::sync::lock;
use crate::{Error, Result};

/// What a device keeps for the reports.
#[derive(Default)]
pub(super) struct FaultTools {
    launches: AtomicU32,
    /// Records that hold no fault.
    spare: Mutex<Vec<wgpu::Buffer>>,
    /// The texture of marks, and the pipeline that gathers them.
    marks: Mutex<Option<(wgpu::TextureView, Arc<Pipeline>)>>,
}

/// Takes the first fault among some launches of one kernel.
pub(crate) struct FaultSink {
    pub(super) kernel: Arc<Kernel>,
    record: wgpu::Buffer,
    /// Why the embedded backend has stopped one of them.
    stopped: Mutex<Option<Error>>,
}

impl FaultSink {
    /// The record that their shaders write.
    pub(crate) fn span(&self) -> Span {
        Span::new(&self.record, 0, FAULT_RECORD_BYTES as u64)
    }

    pub(crate) fn stop(&self, error: Error) {
        lock(&self.stopped).get_or_insert(error);
    }

    /// The fault, if there is one, given what [`Command::ReadFaults`] has found in the record.
    pub(crate) fn fault(&self, found: Option<FaultRecord>) -> Option<Error> {
        let stopped = lock(&self.stopped).take();
        found.map(|record| self.kernel.explain(&record)).or(stopped)
    }
}

impl Device {
    pub(crate) fn fault_sink(&self, kernel: &Arc<Kernel>) -> Result<FaultSink> {
        let (spare, bytes) = (lock(&self.faults.spare).pop(), FAULT_RECORD_BYTES as u64);
        let create = || self.allocating(bytes, || memory::create(&self.raw, Kind::Device, bytes));
        let record = spare.map_or_else(create, Ok)?;
        Ok(FaultSink { kernel: Arc::clone(kernel), record, stopped: Mutex::default() })
    }

    /// Keeps the record of `sink` for other launches. Its own must all have ended with no fault.
    pub(crate) fn reuse_record(&self, sink: &FaultSink) {
        lock(&self.faults.spare).push(sink.record.clone());
    }

    /// A number for the header of a launch, which tells it from others with the same record.
    pub(crate) fn next_launch(&self) -> u32 {
        self.faults.launches.fetch_add(1, Ordering::Relaxed) % i32::MAX as u32 + 1
    }

    /// The texture that a kernel marks if it has no binding left for a record, and the command
    /// that then fills the record of `sink`. [`gather_faults`] says what is in `header`.
    pub(crate) fn fault_marks(
        &self,
        sink: &FaultSink,
        header: [u32; 5],
        grid: [u32; 3],
    ) -> Result<(Bound, Command)> {
        let mut marks = lock(&self.faults.marks);
        let (view, pipeline) = match marks.clone() {
            Some(known) => known,
            None => {
                let shader = gather_faults(self.caps.workgroup_size);
                let pipeline =
                    self.compile(&Recipe::new("gigabind faults", &shader.wgsl), shader.interface)?;
                let (view, _) = Image::create(self, FAULT_MARKS.format, &FAULT_MARKS_SIZE, 0)?;
                marks.insert((view, pipeline)).clone()
            }
        };
        let bound = vec![Bound::Buffer(sink.span()), Bound::Texture(view.clone())];
        Ok((
            Bound::Texture(view),
            Command::Launch(Launch::new(pipeline, bound, header.into(), grid)),
        ))
    }
}
