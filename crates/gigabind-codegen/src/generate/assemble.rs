//! Joins the user's text and the generated declarations, remembering where each came from.

use super::Shader;
use crate::text::{Keyword, TokenKind, tokens};
use crate::{Interface, Needs, Place, Program, Resource};

pub(super) fn shader(
    program: &Program,
    generated: Vec<(Place, String)>,
    mut interface: Interface,
) -> Shader {
    let mut directives = Vec::new();
    let mut body = Vec::new();
    for (index, source) in program.sources().iter().enumerate() {
        let mut text = source.text.clone();
        let declarations = program.outline.declarations.iter().zip(&program.kept);
        for (declaration, kept) in declarations.filter(|(it, _)| it.source == index) {
            let range = declaration.range.clone();
            let own = &source.text[range.clone()];
            if declaration.keyword == Keyword::Directive {
                directives.push((Place::Text(index, range.clone()), format!("{own} ")));
            } else if *kept {
                continue;
            }
            let blank = own.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' });
            text.replace_range(range, &blank.collect::<String>());
        }
        body.push((Place::Text(index, 0..text.len()), text + "\n"));
    }
    body.extend(generated.into_iter().map(|(place, text)| (place, format!("\n{text}\n"))));

    interface.needs = needs(body.iter().map(|(_, text)| &**text));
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
    let mut shader = Shader { wgsl: String::new(), interface, origins: Vec::new() };
    for (place, text) in directives.into_iter().chain(body) {
        shader.origins.push((shader.wgsl.len(), place));
        shader.wgsl += &text;
    }
    shader
}

fn needs<'a>(texts: impl Iterator<Item = &'a str>) -> Needs {
    let mut needs = Needs::default();
    for token in texts.flat_map(tokens) {
        let has_suffix = |suffix| token.kind == TokenKind::Number && token.text.ends_with(suffix);
        needs.int64 |= matches!(token.text, "u64" | "i64") || has_suffix("lu") || has_suffix("li");
        needs.float64 |= token.text == "f64" || has_suffix("lf");
        needs.float16 |=
            matches!(token.text, "f16" | "vec2h" | "vec3h" | "vec4h") || has_suffix("h");
    }
    needs
}
