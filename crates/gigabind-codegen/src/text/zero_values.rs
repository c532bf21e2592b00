//! Measures the arrays and structs that a shader constructs without arguments, as in `array<f32, N>()`.
//!
//! naga writes such a value out whenever a constant expression uses it, so its size must be known
//! before the text is parsed. Lengths are constant expressions themselves, so this parses a probe: the
//! types, the constants that hold no array or struct, and a variable in place of each such value.

use std::collections::{HashMap, HashSet};

use super::expansion::is_composite;
use super::{Declaration, Keyword, Outline, Source, Token, group_len};

/// How many words each zero value takes, by its source and the position of its first token.
pub(super) type ZeroValues = HashMap<(usize, usize), u64>;

/// `order` has each declaration after those that it uses.
pub(super) fn measure(outline: &Outline, sources: &[Source], order: &[usize]) -> ZeroValues {
    let text = "enable wgpu_f64; enable f16;".to_owned();
    let mut probe = Probe { outline, sources, text, left_out: HashSet::new(), places: Vec::new() };
    order.iter().for_each(|&index| probe.add(index, &outline.declarations[index]));
    // Whatever is wrong with the probe is wrong with the shader, which is parsed next.
    let parsed = (!probe.places.is_empty()).then(|| naga::front::wgsl::parse_str(&probe.text));
    let Some(Ok(module)) = parsed else { return ZeroValues::new() };
    let variables = module.functions.iter().flat_map(|(_, it)| it.local_variables.iter());
    let measured = variables.filter_map(|(_, variable)| {
        let number: usize = variable.name.as_ref()?.strip_prefix(VARIABLE)?.parse().ok()?;
        let bytes = module.types[variable.ty].inner.try_size(module.to_ctx()).unwrap_or(u32::MAX);
        Some((probe.places[number], u64::from(bytes / 4)))
    });
    measured.collect()
}

const VARIABLE: &str = "gigabind_zero_";

struct Probe<'a> {
    outline: &'a Outline,
    sources: &'a [Source],
    text: String,
    /// The constants that hold an array or a struct.
    left_out: HashSet<&'a str>,
    /// Where the value of each variable stands in the shader.
    places: Vec<(usize, usize)>,
}

impl<'a> Probe<'a> {
    fn add(&mut self, index: usize, declaration: &Declaration) {
        let (source, tokens) = (declaration.source, declaration.tokens(self.sources));
        match declaration.keyword {
            Keyword::Struct | Keyword::Alias => self.copy(source, &tokens),
            _ => self.copy_constant(source, &tokens),
        }
        self.text += &format!("fn gigabind_probe_{index}() {{");
        for statement in tokens.split_inclusive(|token| matches!(token.text, ";" | "{" | "}")) {
            self.declare_variables(source, statement);
            match statement {
                _ if declaration.keyword != Keyword::Function => {}
                [.., brace @ Token { text: "{" | "}", .. }] => self.text += brace.text,
                _ => self.copy_constant(source, statement),
            }
        }
        self.text += "}";
    }

    fn copy(&mut self, source: usize, tokens: &[Token]) {
        if let (Some(first), Some(last)) = (tokens.first(), tokens.last()) {
            self.text += &self.sources[source].text[first.start..last.range().end];
        }
    }

    fn copy_constant(&mut self, source: usize, statement: &[Token<'a>]) {
        let [Token { text: "const", .. }, name, value @ ..] = statement else { return };
        if value.iter().any(|it| self.left_out.contains(it.text) || is_composite(self.outline, it))
        {
            self.left_out.insert(name.text);
        } else {
            self.copy(source, statement);
        }
    }

    fn declare_variables(&mut self, source: usize, mut rest: &[Token]) {
        while let Some(at) = rest.iter().position(|token| is_composite(self.outline, token)) {
            let (ty, after) = rest[at..].split_at(type_len(&rest[at..]));
            if let [Token { text: "(", .. }, Token { text: ")", .. }, ..] = after {
                self.text += &format!("var {VARIABLE}{}: ", self.places.len());
                self.copy(source, ty);
                self.text += ";";
                self.places.push((source, ty[0].start));
            }
            rest = after;
        }
    }
}

/// How many of `tokens` make up the type that they begin with.
fn type_len(tokens: &[Token]) -> usize {
    let is_shift = |at: usize| {
        tokens[at - 1].text == "<" || tokens.get(at + 1).is_some_and(|it| it.text == "<")
    };
    if tokens.get(1).is_none_or(|token| token.text != "<") {
        return 1;
    }
    let (mut at, mut depth) = (1, 0);
    while let Some(token) = tokens.get(at) {
        match token.text {
            "(" => at += group_len(&tokens[at..], "(", ")") - 1,
            "<" if !is_shift(at) => depth += 1,
            ">" if depth <= 1 => return at + 1,
            ">" => depth -= 1,
            _ => {}
        }
        at += 1;
    }
    tokens.len()
}
