//! How a device fails: its error scopes, its handler for the rest, and its loss.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::ThreadId;

use wgpu::custom::BoxDeviceLostCallback;
use wgpu::{DeviceLostReason, ErrorFilter, Features, Limits, UncapturedErrorHandler};

use crate::base::{Result, lock};

pub(super) type Checked<T> = Result<T, Refusal>;

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Refusal {
    #[error("{0}")]
    Invalid(String),
    #[error("the host is out of memory")]
    OutOfMemory,
}

/// Refuses with a message unless a condition holds.
macro_rules! require {
    ($holds:expr, $($message:tt)+) => {
        if !$holds {
            return Err($crate::backend::cpu::status::Refusal::Invalid(format!($($message)+)));
        }
    };
}
pub(super) use require;

pub(super) fn unsupported(what: &str) -> Refusal {
    Refusal::Invalid(format!("the CPU backend does not support {what}"))
}

/// What all the objects of one device share.
pub(super) struct Status {
    pub features: Features,
    pub limits: Limits,
    /// It also stops the kernel that is running.
    pub lost: AtomicBool,
    pub on_lost: Mutex<Option<BoxDeviceLostCallback>>,
    pub on_uncaptured: Mutex<Option<Arc<dyn UncapturedErrorHandler>>>,
    /// Those of all threads, outermost first.
    scopes: Mutex<Vec<Scope>>,
}

struct Scope {
    thread: ThreadId,
    filter: ErrorFilter,
    error: Option<wgpu::Error>,
}

impl Status {
    pub(super) fn new(features: Features, limits: Limits) -> Self {
        let (lost, on_lost, on_uncaptured, scopes) = Default::default();
        Self { features, limits, lost, on_lost, on_uncaptured, scopes }
    }

    pub(super) fn is_lost(&self) -> bool {
        self.lost.load(Ordering::SeqCst)
    }

    pub(super) fn lose(&self, reason: DeviceLostReason, message: &str) {
        self.lost.store(true, Ordering::SeqCst);
        let callback = lock(&self.on_lost).take();
        callback.into_iter().for_each(|callback| callback(reason, message.to_owned()));
    }

    pub(super) fn push_scope(&self, filter: ErrorFilter) {
        lock(&self.scopes).push(Scope { thread: std::thread::current().id(), filter, error: None });
    }

    pub(super) fn pop_scope(&self) -> Option<wgpu::Error> {
        let (mut scopes, thread) = (lock(&self.scopes), std::thread::current().id());
        let innermost = scopes.iter().rposition(|scope| scope.thread == thread)?;
        scopes.remove(innermost).error
    }

    /// The value of `outcome`, or nothing once its error is on its way to the user.
    pub(super) fn report<T>(&self, outcome: Checked<T>) -> Option<T> {
        outcome.map_err(|refusal| self.refuse(refusal)).ok()
    }

    pub(super) fn refuse(&self, refusal: Refusal) {
        if self.is_lost() {
            return;
        }
        let (description, source) = (refusal.to_string(), Box::new(refusal));
        let (filter, error) = match *source {
            Refusal::OutOfMemory => (ErrorFilter::OutOfMemory, wgpu::Error::OutOfMemory { source }),
            _ => (ErrorFilter::Validation, wgpu::Error::Validation { source, description }),
        };
        let (mut scopes, thread) = (lock(&self.scopes), std::thread::current().id());
        if let Some(scope) =
            scopes.iter_mut().rfind(|it| (it.thread, it.filter) == (thread, filter))
        {
            scope.error.get_or_insert(error);
            return;
        }
        drop(scopes);
        let handler = lock(&self.on_uncaptured).clone();
        match handler {
            Some(handler) => handler(error),
            // wgpu's contract with code that calls it directly. The runtime always has a scope.
            None => panic!("wgpu error: {error}"),
        }
    }

    pub(super) fn handle<T>(self: &Arc<Self>, made: Checked<T>) -> Handle<T> {
        Handle { status: Arc::clone(self), object: self.report(made).map(Arc::new) }
    }

    /// The object behind `handle`, if it is valid and of this device.
    pub(super) fn own<T>(&self, handle: Option<&Handle<T>>, what: &str) -> Checked<Arc<T>> {
        let handle = handle.filter(|it| std::ptr::eq(&raw const *it.status, self));
        let handle = handle.ok_or_else(|| foreign(what))?;
        handle.object.clone().ok_or_else(|| Refusal::Invalid(format!("the {what} is invalid")))
    }
}

pub(super) fn foreign(what: &str) -> Refusal {
    Refusal::Invalid(format!("the {what} belongs to another device"))
}

/// An object as wgpu holds it. Creation never fails there, and gives an invalid object instead.
pub(super) struct Handle<T> {
    pub status: Arc<Status>,
    pub object: Option<Arc<T>>,
}

impl<T> std::fmt::Debug for Handle<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(std::any::type_name::<T>())
    }
}

/// wgpu wants `Debug` of every object, and their contents are of no use to anyone.
macro_rules! debug_by_name {
    ($($name:ident),+) => {$(
        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(stringify!($name))
            }
        }
    )+};
}
pub(super) use debug_by_name;
