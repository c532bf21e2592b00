//! The operations that an encoder and its passes have recorded so far.

use std::sync::{Arc, Mutex};

use wgpu::custom::CommandBufferInterface;

use super::buffer::QuerySet;
use super::operation::Operation;
use super::status::{Checked, Handle, Status, debug_by_name, unsupported};
use crate::base::lock;

/// Clones add to the same commands. The first error waits for `finish`.
#[derive(Clone)]
pub(super) struct Encoder {
    pub status: Arc<Status>,
    pub operations: Arc<Mutex<Checked<Vec<Operation>>>>,
}

debug_by_name!(Encoder);

pub(super) struct Commands(pub Mutex<Vec<Operation>>);

impl CommandBufferInterface for Handle<Commands> {}

impl Encoder {
    pub(super) fn new(status: &Arc<Status>) -> Self {
        Self { status: Arc::clone(status), operations: Arc::new(Mutex::new(Ok(Vec::new()))) }
    }

    pub(super) fn add(&self, make: impl FnOnce(&Status) -> Checked<Operation>) {
        let (made, mut operations) = (make(&self.status), lock(&self.operations));
        match (&mut *operations, made) {
            (Ok(operations), Ok(operation)) => operations.push(operation),
            (Ok(_), Err(refusal)) => *operations = Err(refusal),
            (Err(_), _) => {}
        }
    }

    pub(super) fn add_timestamp(&self, set: Option<&QuerySet>, index: u32) {
        self.add(|status| QuerySet::place(set, status, index, 1).map(Operation::Timestamp));
    }

    pub(super) fn refuse(&self, what: &str) {
        self.add(|_| Err(unsupported(what)));
    }
}
