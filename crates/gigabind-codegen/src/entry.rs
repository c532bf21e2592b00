//! Finds the function that a kernel runs, and so which kind of kernel it is.

use crate::text::{Declaration, Keyword, Outline, TokenKind, tokens};
use crate::{Diagnostic, Place, Signature};

/// The function that runs unless `entry` names another, or there is only a `@compute` one.
const DEFAULT_ENTRY: &str = "kernel";

/// What a shader is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// `fn kernel()`, which runs once for each item.
    #[default]
    Items,
    /// A `@compute` entry point, which runs over a grid of workgroups.
    Workgroups,
    /// No text at all: only declarations, for a pipeline of the user's own.
    Bindings,
}

pub(crate) fn is_entry(declaration: &Declaration) -> bool {
    declaration.takes_and_returns_nothing
        || ["compute", "vertex", "fragment"].iter().any(|stage| declaration.has_attribute(stage))
}

/// The index of the entry's declaration.
pub(crate) fn find(signature: &Signature, outline: &Outline) -> Result<(Kind, usize), Diagnostic> {
    let name = signature.entry.as_deref().unwrap_or(DEFAULT_ENTRY);
    let is_name = tokens(name).map(|token| token.kind).eq([TokenKind::Word]);
    let declarations = &outline.declarations;
    let named = outline
        .position(name)
        .filter(|&it| is_name && declarations[it].keyword == Keyword::Function);
    let compute: Vec<_> =
        (0..declarations.len()).filter(|&it| declarations[it].has_attribute("compute")).collect();
    let index = match (named, &compute[..], &signature.entry) {
        // An existing shader may well have a helper that is called `kernel`.
        (Some(index), &[only], None)
            if !is_entry(&declarations[index]) || outline.reach([only])[index] =>
        {
            only
        }
        (Some(index), ..) | (None, &[index], None) => index,
        _ => return Err(not_found(signature, outline, name)),
    };
    match &declarations[index] {
        it if it.has_attribute("compute") => Ok((Kind::Workgroups, index)),
        it if it.takes_and_returns_nothing => Ok((Kind::Items, index)),
        it => {
            let message = format!("an item kernel is written `fn {name}()`, with nothing more");
            Err(Diagnostic::new(it.place(), message)
                .help("it reads and writes the struct's fields by name, and `index()` is its position")
                .help("for a workgroup kernel, add `@compute @workgroup_size(…)`"))
        }
    }
}

fn not_found(signature: &Signature, outline: &Outline, name: &str) -> Diagnostic {
    let others = outline.declarations.iter().filter(|it| is_entry(it));
    let others: Vec<_> = others.map(|it| format!("`{}`", it.name)).collect();
    let place = Place::Kernel(signature.entry.as_ref().map(|_| "entry"));
    let message = match others.len() {
        2.. if signature.entry.is_none() => "the shader has several entry points".to_owned(),
        _ => format!("the shader has no `fn {name}()`"),
    };
    let problem = Diagnostic::new(place, message);
    match &others[..] {
        [_, ..] if signature.binds_by_position => {
            problem.help(format!("choose one of {} with `.entry(\"…\")`", others.join(", ")))
        }
        [] => problem.help(format!(
            "write what each item does as `fn {name}() {{ … }}`, or a `@compute` entry point"
        )),
        _ => problem.help(format!("choose one of {} with `entry = \"…\"`", others.join(", "))),
    }
}
