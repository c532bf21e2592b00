//! Refuses the layouts that naga gets wrong.
//!
//! In WGSL a member's `@align` raises the alignment of its struct, and so moves that struct inside
//! another. naga 31 leaves it where it would be without.

use std::collections::HashMap;

use naga::{ArraySize, Module, TypeInner};

use crate::text::{Keyword, Outline, group_len};
use crate::{Diagnostic, Shader, Source};

const PROBE: &str = "gb_align";

pub(super) fn problems(shader: &Shader, module: &Module) -> Vec<Diagnostic> {
    let asked = asked_alignments(&shader.wgsl).unwrap_or_default();
    if asked.is_empty() {
        return Vec::new();
    }
    // naga puts every type after those inside it. Only the layout of what is bound can show.
    let mut is_bound = vec![false; module.types.len()];
    let bindings = module.global_variables.iter().filter(|(_, it)| it.binding.is_some());
    bindings.for_each(|(_, it)| is_bound[it.ty.index()] = true);
    for (handle, ty) in module.types.iter().collect::<Vec<_>>().into_iter().rev() {
        let bound = is_bound[handle.index()];
        match &ty.inner {
            TypeInner::Array { base, .. } => is_bound[base.index()] |= bound,
            TypeInner::Struct { members, .. } => {
                members.iter().for_each(|it| is_bound[it.ty.index()] |= bound)
            }
            _ => {}
        }
    }
    let (mut alignments, mut problems) = (Vec::<u32>::new(), Vec::new());
    for (handle, ty) in module.types.iter() {
        let name = ty.name.as_deref().unwrap_or_default();
        let mut alignment = asked.get(name).copied().unwrap_or(1);
        match &ty.inner {
            TypeInner::Array { base, .. } => alignment = alignments[base.index()],
            TypeInner::Struct { members, span } => {
                for member in members {
                    let needed = alignments[member.ty.index()];
                    alignment = alignment.max(needed);
                    if is_bound[handle.index()] && !(member.offset | span).is_multiple_of(needed) {
                        let member = member.name.as_deref().unwrap_or_default();
                        let place = shader
                            .place_of(module.types.get_span(handle).to_range().unwrap_or_default());
                        let message = format!(
                            "WGSL aligns `{name}.{member}` to {needed} bytes because of an `@align` in its type, and wgpu would not"
                        );
                        problems.push(
                            Diagnostic::new(place, message)
                                .help(format!("write `@align({needed})` on `{member}` too")),
                        );
                    }
                }
            }
            _ => {}
        }
        alignments.push(alignment);
    }
    problems
}

/// The greatest `@align` in each struct that has one. naga keeps none, so each becomes an array's length.
fn asked_alignments(wgsl: &str) -> Option<HashMap<String, u32>> {
    if !wgsl.contains("align") {
        return None;
    }
    let sources = [Source::new("", wgsl)];
    let outline = Outline::new(&sources).ok()?;
    let (mut text, mut owners) = (wgsl.to_owned(), Vec::new());
    for declaration in outline.declarations.iter().filter(|it| it.keyword == Keyword::Struct) {
        let all = declaration.tokens(&sources);
        for at in
            (2..all.len()).filter(|&at| [all[at - 2].text, all[at - 1].text] == ["@", "align"])
        {
            let inside = all.get(at + 1..at + group_len(&all[at..], "(", ")") - 1)?;
            let last = inside.iter().rfind(|token| token.text != ",")?;
            let expression = &wgsl[inside[0].start..last.range().end];
            text +=
                &format!("\nvar<private> {PROBE}{}: array<bool, ({expression})>;", owners.len());
            owners.push(&declaration.name);
        }
    }
    let module = (!owners.is_empty()).then(|| naga::front::wgsl::parse_str(&text).ok())??;
    let mut asked = HashMap::new();
    for (_, probe) in module.global_variables.iter() {
        let number =
            probe.name.as_ref().and_then(|it| it.strip_prefix(PROBE)?.parse::<usize>().ok());
        if let Some(owner) = number.and_then(|it| owners.get(it))
            && let TypeInner::Array { size: ArraySize::Constant(len), .. } =
                module.types[probe.ty].inner
        {
            let most = asked.entry((*owner).clone()).or_insert(1);
            *most = len.get().max(*most);
        }
    }
    Some(asked)
}
