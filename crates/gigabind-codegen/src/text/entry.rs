//! A `@compute` entry point, read so that it can become a plain function and be called.

use std::ops::Range;

use super::lexer::Token;
use super::outline::group_len;
use super::{Declaration, Keyword, Outline, Source};
use crate::{Diagnostic, Place};

#[derive(Clone, Debug)]
pub(crate) struct ComputeEntry {
    pub source: usize,
    /// The attributes that only an entry point may have.
    pub attributes: Vec<Range<usize>>,
    /// The arguments of its `@workgroup_size`.
    pub size: Vec<String>,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug)]
pub(crate) enum Parameter {
    Builtin(String),
    /// A struct's name, and the builtin of each member.
    Struct(String, Vec<String>),
}

/// A parameter or a member.
struct Item<'t, 'a> {
    /// The builtin's name, and the whole attribute.
    builtin: Option<(&'a str, Range<usize>)>,
    /// Its name, and what follows.
    rest: &'t [Token<'a>],
}

impl ComputeEntry {
    pub(crate) fn read(
        entry: &Declaration,
        outline: &Outline,
        sources: &[Source],
    ) -> Result<Self, Diagnostic> {
        let (source, all) = (entry.source, entry.tokens(sources));
        let (mut attributes, mut size) = (Vec::new(), Vec::new());
        let mut rest = &all[..];
        while let Some((name, arguments, range)) = take_attribute(&mut rest) {
            attributes.extend(matches!(name, "compute" | "workgroup_size").then_some(range));
            if name == "workgroup_size" {
                let text = |part: &[Token]| sources[source].text[span(part)].to_owned();
                size = split(arguments, Commas::OfExpressions).into_iter().map(text).collect();
            }
        }
        if size.is_empty() {
            return Err(Diagnostic::new(entry.place(), "this entry point has no workgroup size")
                .help("add one, such as `@workgroup_size(64)`"));
        }
        let mut parameters = Vec::new();
        for Item { builtin, rest } in items(inside(rest.get(2..).unwrap_or_default(), "(", ")")) {
            parameters.push(match builtin {
                Some((name, range)) => {
                    attributes.push(range);
                    Parameter::Builtin(name.to_owned())
                }
                None => struct_of_builtins(rest, outline, sources).ok_or_else(|| {
                    let place =
                        rest.first().map_or(entry.place(), |it| Place::Text(source, it.range()));
                    Diagnostic::new(
                        place,
                        "an entry point takes only builtins, and structs of them",
                    )
                    .help("pass anything else in a field of the Rust struct")
                })?,
            });
        }
        Ok(Self { source, attributes, size, parameters })
    }

    /// The name of each builtin that it takes.
    pub(crate) fn builtins(&self) -> impl Iterator<Item = &str> {
        let names = self.parameters.iter().flat_map(|parameter| match parameter {
            Parameter::Builtin(name) => std::slice::from_ref(name),
            Parameter::Struct(_, members) => members,
        });
        names.map(String::as_str)
    }
}

fn struct_of_builtins(
    parameter: &[Token],
    outline: &Outline,
    sources: &[Source],
) -> Option<Parameter> {
    let [_, _, ty] = parameter else { return None };
    let named = |name: &str| outline.position(name).map(|index| &outline.declarations[index]);
    // An alias mentions only what it stands for.
    let mut chain =
        std::iter::successors(named(ty.text), |alias| named(&alias.mentions.first()?.name))
            .take(outline.declarations.len());
    let declaration = chain.find(|it| it.keyword == Keyword::Struct)?;
    let all = declaration.tokens(sources);
    let body = all.get(2..)?;
    let members = items(inside(body, "{", "}")).map(|member| Some(member.builtin?.0.to_owned()));
    Some(Parameter::Struct(ty.text.to_owned(), members.collect::<Option<_>>()?))
}

/// The bytes of `tokens`, which are at least one.
fn span(tokens: &[Token]) -> Range<usize> {
    tokens[0].start..tokens[tokens.len() - 1].range().end
}

/// What lies between the bracket that `tokens` begin with and its partner.
fn inside<'t, 'a>(tokens: &'t [Token<'a>], open: &str, close: &str) -> &'t [Token<'a>] {
    tokens.get(1..group_len(tokens, open, close).saturating_sub(1)).unwrap_or_default()
}

/// What commas separate, which decides whether `<` is a bracket.
#[derive(Clone, Copy, PartialEq)]
enum Commas {
    OfExpressions,
    OfDeclarations,
}

/// The parts of `tokens` between commas that are in no brackets.
fn split<'t, 'a>(tokens: &'t [Token<'a>], commas: Commas) -> Vec<&'t [Token<'a>]> {
    let (mut parentheses, mut angles) = (0, 0);
    let parts = tokens.split(|token| {
        parentheses += i32::from(token.text == "(") - i32::from(token.text == ")");
        if parentheses == 0 && commas == Commas::OfDeclarations {
            angles += i32::from(token.text == "<") - i32::from(token.text == ">");
        }
        (parentheses, angles) == (0, 0) && token.text == ","
    });
    parts.filter(|part| !part.is_empty()).collect()
}

fn items<'t, 'a>(tokens: &'t [Token<'a>]) -> impl Iterator<Item = Item<'t, 'a>> {
    split(tokens, Commas::OfDeclarations).into_iter().map(|mut rest| {
        let mut builtin = None;
        while let Some((name, arguments, range)) = take_attribute(&mut rest) {
            builtin = arguments
                .first()
                .filter(|_| name == "builtin")
                .map(|it| (it.text, range))
                .or(builtin);
        }
        Item { builtin, rest }
    })
}

/// The name, the arguments and the bytes of the attribute that `rest` begins with.
fn take_attribute<'t, 'a>(
    rest: &mut &'t [Token<'a>],
) -> Option<(&'a str, &'t [Token<'a>], Range<usize>)> {
    let [Token { text: "@", .. }, name, after @ ..] = *rest else { return None };
    let has_arguments = after.first().is_some_and(|token| token.text == "(");
    let group = &after[..if has_arguments { group_len(after, "(", ")") } else { 0 }];
    let own = rest.split_off(..2 + group.len())?;
    Some((name.text, inside(group, "(", ")"), span(own)))
}
