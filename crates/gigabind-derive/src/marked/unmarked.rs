//! Says why an item has no macro, as rustc only says that it cannot find one.
//!
//! An item that is marked has none either while it waits for one that is not, or for itself. To tell those apart, this
//! remembers what the process has marked. That only ever decides the wording of a build that fails.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use gigabind_rust::Answer;
use proc_macro2::{Ident, TokenStream};
use syn::{Error, Path};

use crate::lookup::Known;

/// The name of each marked item, and the names that it waits for.
static MARKED: Mutex<BTreeMap<String, Vec<String>>> = Mutex::new(BTreeMap::new());

fn name_of(path: &Path) -> String {
    path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default()
}

pub(super) fn note(ident: &Ident, uses: &[Path]) {
    MARKED
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .insert(ident.to_string(), uses.iter().map(name_of).collect());
}

/// The error for the item at `path`, which has no macro. There is none if another item is to blame.
pub(crate) fn error(path: &Path) -> Option<Error> {
    let (marked, name) = (MARKED.lock().unwrap_or_else(PoisonError::into_inner), name_of(path));
    let Some(uses) = marked.get(&name) else {
        let help = "mark it, or in a `#[gpu] mod` move it there; a field's struct needs `#[derive(GpuType)]` instead; name a variant with its enum, and an item of `std` by its full path";
        return Some(Error::new_spanned(
            path,
            format!("`{name}` needs `#[gpu]`, as a kernel uses it\nhelp: {help}"),
        ));
    };
    let (mut open, mut reached) = (uses.clone(), BTreeSet::new());
    while let Some(next) = open.pop() {
        open.extend(
            marked
                .get(&next)
                .filter(|_| reached.insert(next.clone()))
                .into_iter()
                .flatten()
                .cloned(),
        );
    }
    // One item of a cycle is enough to name.
    (reached.contains(&name) && reached.first() == Some(&name)).then(|| {
        let message = format!("`{name}` depends on itself, and a device has no recursion");
        Error::new_spanned(
            path,
            format!("{message}\nhelp: write a loop, with an array as its stack if it needs one"),
        )
    })
}

pub(crate) fn explain(path: &Path, known: &Known) -> TokenStream {
    error(path)
        .filter(|_| known.get(path) == Some(Answer::Unmarked))
        .map(Error::into_compile_error)
        .unwrap_or_default()
}

/// For a struct whose kernel is blamed on another item, in case that has no error after all.
pub(crate) fn last_resort(ident: &Ident) -> TokenStream {
    let message = format!(
        "`{ident}` uses an item that has no translation\nhelp: give its kernel `#[gpu]`, and its types `#[derive(GpuType)]`"
    );
    super::unless_rustc_objects(&Error::new(ident.span(), message))
}
