//! Counts what the runtime reports through `tracing`.

use std::cell::Cell;
use std::sync::Once;

use tracing::span::{Attributes, Id, Record};

#[derive(Clone, Copy, Default)]
pub(crate) struct Counts {
    pub submissions: usize,
    pub compilations: usize,
}

thread_local!(static COUNTS: Cell<Counts> = Cell::default());

/// What this thread does during `work`.
pub(crate) fn counting(work: impl FnOnce()) -> Counts {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| tracing::subscriber::set_global_default(Counter).unwrap());
    COUNTS.take();
    work();
    COUNTS.take()
}

struct Counter;

impl tracing::Subscriber for Counter {
    fn enabled(&self, _: &tracing::Metadata) -> bool {
        true
    }
    fn event(&self, event: &tracing::Event) {
        let more = usize::from(event.fields().any(|field| field.name() == "commands"));
        COUNTS.set(Counts { submissions: COUNTS.get().submissions + more, ..COUNTS.get() });
    }
    fn new_span(&self, span: &Attributes) -> Id {
        let more = usize::from(span.metadata().name() == "compile");
        COUNTS.set(Counts { compilations: COUNTS.get().compilations + more, ..COUNTS.get() });
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
