//! Where launches report their faults.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};

use gigabind_codegen::{FAULT_RECORD_BYTES, FaultRecord};

use super::driver::Driver;
use super::resources::Handle;
use crate::base::{Error, Result, lock};
use crate::command::Span;
use crate::kernel::Kernel;
use crate::plan::BufferKind;

/// Takes the first fault among some launches of one kernel.
pub(crate) struct FaultSink {
    pub(super) kernel: Arc<Kernel>,
    record: Arc<Handle<wgpu::Buffer>>,
    /// Why the device has stopped one of them, if it can do that.
    pub stopped: Arc<Mutex<Option<Error>>>,
}

impl FaultSink {
    /// The record that their shaders write.
    pub(crate) fn span(&self) -> Span {
        self.record.span(0, FAULT_RECORD_BYTES as u64)
    }

    /// The fault, if there is one, given what has been found in the record.
    pub(crate) fn fault(&self, found: Option<FaultRecord>) -> Option<Error> {
        let stopped = lock(&self.stopped).take();
        found.map(|record| self.kernel.explain(&record)).or(stopped)
    }
}

pub(crate) struct FaultSinks {
    driver: Arc<Driver>,
    launches: AtomicU32,
    /// Records that hold no fault.
    spare: Mutex<Vec<Arc<Handle<wgpu::Buffer>>>>,
}

impl FaultSinks {
    pub(super) fn new(driver: &Arc<Driver>) -> Self {
        Self { driver: Arc::clone(driver), launches: AtomicU32::new(0), spare: Mutex::default() }
    }

    pub(crate) fn take(&self, kernel: &Arc<Kernel>) -> Result<Arc<FaultSink>> {
        let spare = lock(&self.spare).pop();
        let create =
            || self.driver.own_buffer(BufferKind::Device, FAULT_RECORD_BYTES as u64).map(Arc::new);
        let record = spare.map_or_else(create, Ok)?;
        Ok(Arc::new(FaultSink { kernel: Arc::clone(kernel), record, stopped: Arc::default() }))
    }

    /// Keeps the record of `sink` for other launches. Its own must all have ended with no fault.
    pub(crate) fn reuse(&self, sink: &FaultSink) {
        lock(&self.spare).push(Arc::clone(&sink.record));
    }

    /// A number for the header of a launch, which tells it from others with the same record.
    pub(crate) fn next_launch(&self) -> u32 {
        self.launches.fetch_add(1, Ordering::Relaxed) % i32::MAX as u32 + 1
    }
}
