//! What a kernel's text may name without declaring it, as WGSL for an editor and for `gigabind check`.

use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::generate::{TEAM_LANE, TEAM_SIZE, helper_names};
use crate::text::{Declaration, Keyword, Outline, tokens};
use crate::{COLUMNS_ACCESSOR, Field, Kind, Program, Signature, Source};

/// The end of such a file's name, before its extension.
const SUFFIX: &str = "_declarations";

/// The first words of such a file. A file that lacks them is the user's own.
pub const DECLARATIONS_HEADER: &str = "// gigabind writes this file at each build";

/// Where the declarations for the kernel in `file` go. The name is also that of a module, so it is an identifier.
pub fn declarations_path(file: &Path) -> PathBuf {
    let stem = file
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .replace(|it: char| !it.is_alphanumeric(), "_");
    let lead = if stem.starts_with(char::is_numeric) { "_" } else { "" };
    file.with_file_name(format!("{lead}{stem}{SUFFIX}.wgsl"))
}

/// The statement that brings them in for an editor, if `text` starts with one. It is WESL, which naga does not read.
pub(crate) fn import_in(text: &str) -> Option<Range<usize>> {
    let mut rest = tokens(text);
    let first = rest.next().filter(|it| it.text == "import")?;
    rest.nth(3).filter(|module| module.text.ends_with(SUFFIX))?;
    let end = rest.find(|it| matches!(it.text, ";" | "as")).filter(|it| it.text == ";")?;
    Some(first.start..end.range().end)
}

/// The text of the file at `path`. A mistake inside one of the kernel's functions does not prevent it.
pub fn declarations(signature: &Signature, sources: &[Source], path: &Path) -> Option<String> {
    let read = |sources| Program::read(signature.clone(), sources, |_| Ok(())).ok();
    let program = read(sources.to_vec())?;
    // A function is generated only where the text calls it.
    let of_items = ["index", "index64", "coord", TEAM_LANE, TEAM_SIZE].map(str::to_owned);
    let accessors = program.signature().fields.iter().flat_map(offered_accessors);
    let functions = accessors.chain(of_items.into_iter().filter(|_| program.kind() == Kind::Items));
    let calls = String::from_iter(functions.map(|name| name + "(); "));
    let caller = Source::new("", &format!("fn gb_caller(unused: u32) {{ {calls}}}"));
    let generated =
        [Source::new("", &read([sources, &[caller]].concat())?.generate(&Default::default()).wgsl)];

    let (outline, mut names, mut all) = (Outline::new(&generated).ok()?, Vec::new(), String::new());
    let is_the_kernels = |it: &Declaration| {
        program
            .outline
            .position(&it.name)
            .is_some_and(|at| program.outline.declarations[at].source == 0)
    };
    for it in outline.declarations.iter().filter(|it| {
        !(it.name.is_empty()
            || it.name.starts_with("gb_")
            || it.has_attribute("compute")
            || is_the_kernels(it))
    }) {
        let text = &generated[0].text[it.range.clone()];
        let text =
            if it.keyword == Keyword::Function { without_body(text)? } else { text.to_owned() };
        all += &format!("\n{text}\n");
        names.push(&*it.name);
    }
    Some(format!(
        "{DECLARATIONS_HEADER}, for editors and for `gigabind check`. Nothing in it runs.\n\
         // An editor that follows imports needs this as the kernel's first statement:\n\
         // import super::{}::{{{}}};\n{all}",
        path.file_stem()?.to_string_lossy(),
        names.join(", ")
    ))
}

fn without_body(function: &str) -> Option<String> {
    let head = &function[..tokens(function).find(|it| it.text == "{")?.start];
    Some(match head.split_once("->") {
        Some((_, result)) => format!("{head}{{ var result: {}; return result; }}", result.trim()),
        None => format!("{head}{{}}"),
    })
}

/// An atomic field that is not `unordered` takes one kind of update, which is an addition unless the kernel has another.
fn offered_accessors(field: &Field) -> Vec<String> {
    let mut names = helper_names(field);
    let is_unordered = names.iter().any(|it| it.ends_with("_fetch_add"));
    names.retain(|it| {
        !it.ends_with(COLUMNS_ACCESSOR)
            && (is_unordered || !(it.ends_with("_min") || it.ends_with("_max")))
    });
    names
}
