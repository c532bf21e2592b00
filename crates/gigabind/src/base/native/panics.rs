//! Catches a kernel's panic, with the place where it happened.

use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook, take_hook};
use std::sync::Once;

use gigabind_codegen::Excerpt;

pub(crate) struct Panic {
    pub message: String,
    /// Absent if the program has since replaced the panic hook.
    pub place: Option<Box<Excerpt>>,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
    static PLACE: RefCell<Option<Excerpt>> = const { RefCell::new(None) };
}

/// Only a hook is told where a panic is. This one passes on every panic that is not a kernel's.
fn install_hook() {
    let previous = take_hook();
    set_hook(Box::new(move |info| match IS_CATCHING.get() {
        true => PLACE
            .set(info.location().map(|it| Excerpt::unquoted(it.file(), it.line(), it.column()))),
        false => previous(info),
    }));
}

pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    if !std::thread::panicking() {
        HOOK.call_once(install_hook);
    }
    IS_CATCHING.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(false);
    outcome.map_err(|payload| {
        let text = payload
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(payload.downcast_ref::<&str>().copied());
        Panic {
            message: text.unwrap_or("explicit panic").to_owned(),
            place: PLACE.take().map(Box::new),
        }
    })
}

impl Panic {
    /// Whether it is one of those that Rust and the views raise for a bad index.
    pub(crate) fn is_out_of_range(&self) -> bool {
        const STARTS: [&str; 6] = [
            "index out of bounds",
            "range start index",
            "range end index",
            "slice index starts",
            "mid > len",
            "the offset ",
        ];
        STARTS.iter().any(|it| self.message.starts_with(it))
    }
}
