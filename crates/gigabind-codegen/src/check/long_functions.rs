//! Cuts long functions into parts, as naga's time to parse one grows with the square of its length.
//!
//! Each part ends by calling the next with the locals that are still needed. Only the checks see that.

use std::collections::HashMap;

use naga::common::wgsl::TypeContext;

use crate::text::{Keyword, Outline, Token, group_len};
use crate::{Shader, Source};

/// The least tokens in a part.
const PART_TOKENS: usize = 2048;

/// The most locals that one part hands to the next.
const MOST_LOCALS: usize = 200;

/// Runs `check` on `shader` in parts. A failure is found again in the whole, so that its message is exact.
pub(super) fn in_parts<T, E>(
    shader: &Shader,
    check: impl Fn(&Shader) -> Result<T, E>,
) -> Result<T, E> {
    split(shader).and_then(|parts| check(&parts).ok()).map_or_else(|| check(shader), Ok)
}

/// The name of the function that the one called `name` is a part of, or else that name.
pub(super) fn whole_function(name: &str) -> &str {
    name.strip_prefix("gb_part").and_then(|rest| rest.split_once('_')).map_or(name, |it| it.1)
}

fn split(shader: &Shader) -> Option<Shader> {
    let sources = [Source::new("", &shader.wgsl)];
    let outline = Outline::new(&sources).ok()?;
    let functions = outline.declarations.iter().filter(|it| it.keyword == Keyword::Function);
    let long = functions.map(|it| it.tokens(&sources)).filter(|it| it.len() > 2 * PART_TOKENS);
    let long: Vec<_> = long.collect();
    let long: Vec<_> = long.iter().map(|it| Function::read(it)).collect::<Option<_>>()?;
    let mut others = shader.wgsl.clone();
    for Function { open, close, .. } in long.iter().rev() {
        others.replace_range(open.range().end..close.start, "");
    }
    let cuts: Vec<_> = long.iter().flat_map(|it| it.cuts(&shader.wgsl, &others)).collect();
    (!cuts.is_empty()).then(|| shader.with_insertions(cuts))
}

struct Function<'a> {
    name: &'a str,
    /// With their parentheses.
    parameters: &'a [Token<'a>],
    open: &'a Token<'a>,
    body: &'a [Token<'a>],
    close: &'a Token<'a>,
}

/// A parameter counts as a `let`.
#[derive(Clone, Copy)]
enum Local<'a> {
    Let(&'a str),
    Var(&'a str),
    /// Its whole declaration, which each part repeats.
    Const(&'a str),
}

impl<'a> Function<'a> {
    fn read(tokens: &'a [Token<'a>]) -> Option<Self> {
        let [_, name, rest @ .., close] =
            &tokens[tokens.iter().position(|it| it.text == "fn")?..]
        else {
            return None;
        };
        let (header, rest) = rest.split_at(rest.iter().position(|it| it.text == "{")?);
        let (parameters, (open, body)) =
            (&header[..group_len(header, "(", ")")], rest.split_first()?);
        (!parameters.is_empty()).then_some(Self { name: name.text, parameters, open, body, close })
    }

    /// The text to insert in `wgsl`, by its position. `others` is the shader without its long bodies.
    fn cuts(&self, wgsl: &'a str, others: &str) -> Vec<(usize, String)> {
        let last_use: HashMap<_, _> = self.body.iter().map(|it| (it.text, it.start)).collect();
        let parameters = self.parameters.windows(2).filter(|pair| pair[1].text == ":");
        let mut locals: Vec<_> = parameters.map(|pair| Local::Let(pair[0].text)).collect();
        let result = &wgsl[self.parameters[self.parameters.len() - 1].range().end..self.open.start];
        let (mut start, mut len, mut cuts) = (self.open.range().end, 0, Vec::new());
        let mut head = wgsl[self.parameters[0].start..start].to_owned();
        for statement in statements(self.body) {
            let end = statement[statement.len() - 1].range().end;
            locals.extend(Local::declared(statement, &wgsl[statement[0].start..end]));
            len += statement.len();
            // Finding types parses the other functions too, which must not cost more than the part.
            if len < PART_TOKENS.max(others.len() / 4) {
                continue;
            }
            len = 0;
            locals.retain(|it| it.name().is_none_or(|name| last_use.get(name) >= Some(&end)));
            if locals.len() > MOST_LOCALS {
                continue;
            }
            let names: Vec<_> = locals.iter().filter_map(|it| it.name()).collect();
            let part = format!("{others} fn gb_probe{head}{}", &wgsl[start..end]);
            let Some(types) = types_of(&names, part) else { break };
            let name = format!("gb_part{}_{}", cuts.len(), self.name);
            let call = format!("{name}({});", names.join(", "));
            let call = if result.contains("->") { format!("return {call}") } else { call };
            (head, start) = (head_of(&locals, types, result), end);
            cuts.push((end, format!("{call} }} fn {name}{head}")));
        }
        cuts
    }
}

impl<'a> Local<'a> {
    fn declared(statement: &[Token<'a>], text: &'a str) -> Option<Self> {
        let before_type = statement.split(|it| matches!(it.text, ":" | "=" | ";")).next()?;
        match statement[0].text {
            "let" => Some(Self::Let(before_type.last()?.text)),
            "var" => Some(Self::Var(before_type.last()?.text)),
            "const" => Some(Self::Const(text)),
            _ => None,
        }
    }

    /// The name under which it is passed on.
    fn name(self) -> Option<&'a str> {
        match self {
            Self::Let(name) | Self::Var(name) => Some(name),
            Self::Const(_) => None,
        }
    }
}

/// The statements of `body` that lie in no other.
fn statements<'a>(mut body: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    std::iter::from_fn(move || {
        let mut depth = 0;
        let last = body.windows(2).position(|pair| {
            let text = pair[0].text;
            depth += i32::from(matches!(text, "(" | "{")) - i32::from(matches!(text, ")" | "}"));
            depth == 0 && matches!(text, ";" | "}") && pair[1].text != "else"
        })?;
        body.split_off(..=last)
    })
}

/// The types that `names` have at the end of `part`, a shader whose last function is still open.
fn types_of(names: &[&str], mut part: String) -> Option<Vec<String>> {
    part.extend(names.iter().map(|name| format!("var gb_type_{name} = {name};")));
    let module = naga::front::wgsl::parse_str(&(part + "}")).ok()?;
    let (_, probe) = module.functions.iter().find(|it| it.1.name.as_deref() == Some("gb_probe"))?;
    let variables = probe.local_variables.iter().skip(probe.local_variables.len() - names.len());
    Some(variables.map(|(_, it)| module.to_ctx().type_to_string(it.ty)).collect())
}

/// What follows a part's name, up to its first statement of the user's.
fn head_of(locals: &[Local], types: Vec<String>, result: &str) -> String {
    let (mut parameters, mut prologue, mut types) = (Vec::new(), String::new(), types.into_iter());
    for local in locals {
        match local {
            Local::Let(name) => parameters.extend(types.next().map(|ty| format!("{name}: {ty}"))),
            Local::Var(name) => {
                parameters.extend(types.next().map(|ty| format!("gb_in_{name}: {ty}")));
                prologue += &format!("var {name} = gb_in_{name};");
            }
            Local::Const(declaration) => prologue += declaration,
        }
    }
    format!("({}){result}{{ {prologue}", parameters.join(", "))
}
