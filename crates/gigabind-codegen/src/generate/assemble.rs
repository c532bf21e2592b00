//! Joins the user's text and the generated declarations, remembering where each came from.

use std::ops::Range;

use super::lengths::with_named_length;
use super::{Generator, Scope, Shader};
use crate::fault_record::CODES_PER_SITE;
use crate::text::{Keyword, TokenKind, blank, tokens};
use crate::{Interface, Needs, Place, Resource, Source};

pub(super) fn shader(generator: Generator) -> Shader {
    let Generator { program, variant, scope, pieces: generated, mut interface, .. } = generator;
    let mut directives = Vec::new();
    let (mut body, mut rewritten) = (Vec::new(), Vec::new());
    let mut kept = program.kept.clone();
    if let Some(merge) = variant.merge {
        // The other functions use fields, which a merge does not have.
        let used = program.used_by_reduction(&program.signature().fields[merge.field]);
        for ((kept, is_used), it) in kept.iter_mut().zip(used).zip(&program.outline.declarations) {
            *kept &= is_used || it.keyword != Keyword::Function;
        }
    }
    for (index, source) in program.sources().iter().enumerate() {
        let mut text = source.text.clone();
        let declarations = program.outline.declarations.iter().zip(&kept);
        for (declaration, kept) in declarations.filter(|(it, _)| it.source == index) {
            let range = declaration.range.clone();
            if declaration.keyword == Keyword::Directive {
                directives.push((
                    Place::Text(index, range.clone()),
                    directive(&source.text[range.clone()]),
                ));
            } else if *kept
                && scope == Scope::Whole
                && let Some(pieces) = with_named_length(program, declaration, rewritten.len())
            {
                rewritten.extend(pieces);
            } else if *kept
                && (scope != Scope::Declarations || declaration.keyword != Keyword::Function)
            {
                continue;
            }
            blank(&mut text, range);
        }
        let wrapped =
            program.compute.iter().filter(|entry| scope == Scope::Whole && entry.source == index);
        wrapped
            .flat_map(|entry| &entry.attributes)
            .for_each(|range| blank(&mut text, range.clone()));
        // Each call of an accessor is told its own code.
        let sites = (1..).zip(&program.sites).filter(|(_, site)| site.source == index);
        let mut start = 0;
        for (number, site) in sites.filter(|_| variant.faults.indices) {
            let end = site.arguments;
            body.push((Place::Text(index, start..end), text[start..end].to_owned()));
            body.push((Place::Text(index, end..end), format!("{}u, ", number * CODES_PER_SITE)));
            start = end;
        }
        body.push((Place::Text(index, start..text.len()), format!("{}\n", &text[start..])));
    }
    body.append(&mut rewritten);
    body.extend(generated.into_iter().map(|(place, text)| (place, format!("\n{text}\n"))));

    interface.needs = needs(body.iter().map(|(_, text)| &**text));
    let mut builtins = program.compute.iter().flat_map(|entry| entry.builtins());
    interface.needs.subgroups |= variant.subgroup_size.is_some();
    interface.needs.subgroups |= builtins.any(|name| name.contains("subgroup"));
    let has_arrays =
        interface.bindings.iter().any(|it| matches!(it.resource, Resource::Pages { .. }));
    for (used, extension) in
        [(interface.needs.float64, "wgpu_f64"), (has_arrays, "wgpu_binding_array")]
    {
        if used {
            directives.push((Place::Kernel(None), format!("enable {extension}; ")));
        }
    }

    // Directives share the first line, so a driver's line numbers are the user's too.
    Shader::joined(interface, directives.into_iter().chain(body))
}

impl Shader {
    fn joined(interface: Interface, pieces: impl Iterator<Item = (Place, String)>) -> Self {
        let mut shader = Self { wgsl: String::new(), interface, origins: Vec::new() };
        for (place, text) in pieces {
            shader.push(place, &text);
        }
        shader
    }

    pub(super) fn push(&mut self, place: Place, text: &str) {
        self.origins.push((self.wgsl.len(), place));
        self.wgsl += text;
    }

    /// The same with more text, each piece of which goes before the byte at its position.
    pub(crate) fn with_insertions(&self, insertions: Vec<(usize, String)>) -> Self {
        let starts = self.origins.iter().map(|(start, _)| (*start, String::new()));
        let mut seams: Vec<_> = starts.chain(insertions).collect();
        seams.sort_by_key(|(at, _)| *at);
        let ends = Vec::from_iter(seams.iter().skip(1).map(|it| it.0).chain([self.wgsl.len()]));
        let pieces = seams.into_iter().zip(ends).flat_map(|((at, inserted), end)| {
            let own = self.wgsl[at..end].to_owned();
            [(self.place_of(at..at), inserted), (self.place_of(at..end), own)]
        });
        Self::joined(self.interface.clone(), pieces)
    }

    /// `source` with nothing generated, and its `directives` as naga takes them.
    pub(crate) fn standalone(
        source: &Source,
        directives: impl Iterator<Item = Range<usize>>,
    ) -> Self {
        let mut text = source.text.clone();
        let mut pieces = vec![(Place::Kernel(None), "enable wgpu_f64; ".to_owned())];
        for range in directives {
            pieces.push((Place::Text(0, range.clone()), directive(&text[range.clone()])));
            blank(&mut text, range);
        }
        let interface = Interface { needs: needs([&*text].into_iter()), ..Interface::default() };
        pieces.push((Place::Text(0, 0..text.len()), text));
        Self::joined(interface, pieces.into_iter())
    }
}

/// What a browser needs before a shader that uses subgroups. naga lets those work in any branch.
pub const BROWSER_SUBGROUPS: &str = "enable subgroups; diagnostic(off, subgroup_uniformity); ";

/// Browsers require `enable subgroups;`, and naga refuses it.
fn directive(text: &str) -> String {
    let words: Vec<_> =
        tokens(text).filter(|it| it.kind == TokenKind::Word).map(|it| it.text).collect();
    match &words[..] {
        ["enable", names @ ..] if names.contains(&"subgroups") => names
            .iter()
            .filter(|name| **name != "subgroups")
            .map(|name| format!("enable {name}; "))
            .collect(),
        _ => format!("{text} "),
    }
}

pub(super) fn needs<'a>(texts: impl Iterator<Item = &'a str>) -> Needs {
    let mut needs = Needs::default();
    for token in texts.flat_map(tokens) {
        let has_suffix = |suffix| token.kind == TokenKind::Number && token.text.ends_with(suffix);
        needs.int64 |= matches!(token.text, "u64" | "i64") || has_suffix("lu") || has_suffix("li");
        needs.float64 |= token.text == "f64" || has_suffix("lf");
        let operation = token.text.strip_prefix("subgroup");
        needs.subgroups |= operation.is_some_and(|it| it.starts_with(char::is_uppercase))
            || ["quadBroadcast", "quadSwap"].iter().any(|it| token.text.starts_with(it));
        needs.matrices |= matches!(token.text, "coop_mat8x8" | "coop_mat16x16");
        needs.float16 |=
            matches!(token.text, "f16" | "vec2h" | "vec3h" | "vec4h") || has_suffix("h");
    }
    needs
}
