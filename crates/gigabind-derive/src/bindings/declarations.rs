//! `#[gpu(declarations)]`, which writes what a kernel's file may name into a file beside it.

use gigabind_codegen::{DECLARATIONS_HEADER, declarations, declarations_path};

use super::instance::Instance;
use super::model::Model;
use super::text::Text;
use crate::element::{Stop, fail};

/// Of several choices of types, `instance` is the first.
pub(super) fn write(model: &Model, instance: &Instance, texts: &[Text]) -> Result<(), Stop> {
    let Some(option) = model.options.key("declarations") else { return Ok(()) };
    let Some(file) = texts.first().and_then(|it| it.file.as_ref()) else {
        return fail(
            option,
            "`declarations` is for a kernel in a WGSL file\nhelp: add `shader = \"path\"`, or remove this",
        );
    };
    let (path, sources) =
        (declarations_path(file), Vec::from_iter(texts.iter().map(|it| it.source.clone())));
    // The checks that follow say what is wrong with a kernel that has none.
    let Some(new) = declarations(&instance.signature, &sources, &path) else { return Ok(()) };
    // Git may have changed the line ends.
    let old = std::fs::read(&path)
        .map_or(String::new(), |it| String::from_utf8_lossy(&it).replace('\r', ""));
    if old == new.replace('\r', "") {
        return Ok(());
    } else if !old.is_empty()
        && !old.trim_start_matches('\u{feff}').starts_with(DECLARATIONS_HEADER)
    {
        return fail(
            option,
            format!(
                "the declarations would replace `{}`, which gigabind did not write\nhelp: rename that file",
                path.display()
            ),
        );
    }
    match std::fs::write(&path, new) {
        // A dependency's sources may be read-only, and the build does not need the file.
        Err(error) if old.is_empty() => fail(
            option,
            format!(
                "cannot write `{}`: {error}\nhelp: keep that file with the sources, or remove this",
                path.display()
            ),
        ),
        _ => Ok(()),
    }
}
