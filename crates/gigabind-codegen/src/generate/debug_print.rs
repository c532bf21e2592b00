//! `debug_print(…)`, which takes any number of values of any type.
//!
//! Each argument is first put in a variable. naga then tells the types of those, and statements that log them are added.

use std::collections::HashMap;

use naga::front::wgsl::parse_str;
use naga::{ArraySize, Handle, Module, ScalarKind, TypeInner};

use super::Shader;
use super::overloads::resolve_overloads;
use super::prints::{NO_LOG, PRINT_LINE_FUNCTION, PRINT_WORD_FUNCTION, words_of_scalar};
use crate::statements::all_functions;
use crate::text::{Token, blank, group_len, tokens};
use crate::{DebugPrint, MAX_LINE_WORDS, MAX_PRINTED_ELEMENTS, Place, Scalar, Variant};

pub(crate) const DEBUG_PRINT: &str = "debug_print";

/// The variable after a call's arguments, where its statements go.
const MARK: &str = "gb_print_here";

/// Where a call is, and the user's text for each of its arguments.
struct Call {
    place: Place,
    labels: Vec<String>,
}

/// `shader` with WGSL in the place of each call that takes many types. The rest is as for [`resolve_overloads`].
pub(crate) fn resolve_calls(
    shader: Shader,
    team: Option<&Variant>,
    is_called: impl Fn(&str) -> bool,
) -> Shader {
    if !is_called(DEBUG_PRINT) {
        return resolve_overloads(shader, team, is_called);
    }
    let (mut shader, calls) = with_variables(&shader);
    if !tokens(&shader.wgsl).any(|it| it.text == PRINT_LINE_FUNCTION) {
        shader.push(Place::Kernel(None), &format!("\n{NO_LOG}\n"));
    }
    let shader = resolve_overloads(shader, team, is_called);
    // The checks report a text that does not parse.
    let Ok(module) = parse_str(&shader.wgsl) else { return shader };
    with_statements(&shader, &module, calls)
}

fn variable(call: usize, argument: usize) -> String {
    format!("gb_shown{call}_{argument}")
}

fn with_variables(shader: &Shader) -> (Shader, Vec<Call>) {
    let all = Vec::from_iter(tokens(&shader.wgsl));
    let (mut blanked, mut insertions, mut calls) = (shader.clone(), Vec::new(), Vec::new());
    for at in (0..all.len().saturating_sub(1))
        .filter(|at| [all[*at].text, all[at + 1].text] == [DEBUG_PRINT, "("])
    {
        let (end, number) = (at + group_len(&all[at + 1..], "(", ")"), calls.len());
        let arguments = arguments(all.get(at + 2..end).unwrap_or_default());
        let commas = arguments.iter().filter_map(|it| it.last()).filter(|it| it.text == ",");
        [all[at], all[at + 1], all[end]]
            .iter()
            .chain(commas)
            .for_each(|it| blank(&mut blanked.wgsl, it.range()));
        let starts = arguments.iter().enumerate().map(|(argument, own)| {
            (own[0].start, format!("; var {} = ", variable(number, argument)))
        });
        insertions.push((all[at].start, "{".to_owned()));
        insertions.extend(starts.chain([(all[end].start, format!("; let {MARK} = {number}; }}"))]));
        let labels = arguments.iter().map(|it| label(shader, it)).collect();
        calls.push(Call { place: shader.place_of(all[at].range()), labels });
    }
    (blanked.with_insertions(insertions), calls)
}

/// Each argument in `list`, with the comma after it. Only the type of an array has a comma outside brackets.
fn arguments<'l, 't>(list: &'l [Token<'t>]) -> Vec<&'l [Token<'t>]> {
    let (mut depth, mut is_in_type) = (0, false);
    let ends = |token: &Token| {
        depth +=
            i32::from(matches!(token.text, "(" | "[")) - i32::from(matches!(token.text, ")" | "]"));
        is_in_type = token.text == "array" || is_in_type && token.text != "(";
        token.text == "," && depth == 0 && !is_in_type
    };
    list.split_inclusive(ends).collect()
}

/// The user's own words for an `argument`, on one line, and with nothing that a terminal would obey.
fn label(shader: &Shader, argument: &[Token]) -> String {
    let (mut label, mut end) = (String::new(), usize::MAX);
    for token in argument {
        if let Place::Text(_, written) = shader.place_of(token.range())
            && !written.is_empty()
        {
            label.extend(
                (written.start > end).then_some(' ').into_iter().chain(token.text.escape_debug()),
            );
            end = written.end;
        }
    }
    label.trim_end_matches([',', ' ']).to_owned()
}

fn with_statements(shader: &Shader, module: &Module, calls: Vec<Call>) -> Shader {
    let variables = all_functions(module).flat_map(|it| it.local_variables.iter());
    let types: HashMap<_, _> =
        variables.filter_map(|(_, it)| Some((it.name.clone()?, it.ty))).collect();
    let all = Vec::from_iter(tokens(&shader.wgsl));
    let marks = all.windows(2).filter(|pair| pair[1].text == MARK).map(|pair| pair[0].start);
    let (mut insertions, mut prints) = (Vec::new(), Vec::new());
    for ((number, Call { place, labels }), mark) in calls.into_iter().enumerate().zip(marks) {
        let mut line = Line {
            module,
            print: DebugPrint { place, scalars: Vec::new(), end: String::new() },
            words: Vec::new(),
        };
        for (argument, label) in labels.iter().enumerate() {
            let name = variable(number, argument);
            line.print.end += &format!("{}{label} = ", if argument > 0 { ", " } else { "" });
            types.get(&name).into_iter().for_each(|ty| line.show(&name, *ty));
        }
        let start = format!(
            "let gb_line = {PRINT_LINE_FUNCTION}({number}u, vec2<u32>(), {}u); ",
            line.words.len()
        );
        let words = line
            .words
            .iter()
            .enumerate()
            .map(|(at, word)| format!("{PRINT_WORD_FUNCTION}(gb_line, {at}u, {word}); "));
        insertions.push((mark, start + &String::from_iter(words)));
        prints.push(line.print);
    }
    let has_wide_words = insertions.iter().any(|(_, text)| text.contains("<u64>"));
    let mut shader = shader.with_insertions(insertions);
    shader.interface.needs.int64 |= has_wide_words;
    shader.interface.debug_prints = prints;
    shader
}

/// What one call shows so far, and an expression for each word of that.
struct Line<'m> {
    module: &'m Module,
    print: DebugPrint,
    words: Vec<String>,
}

impl Line<'_> {
    fn show(&mut self, value: &str, ty: Handle<naga::Type>) {
        let naga::Type { name, inner } = &self.module.types[ty];
        match *inner {
            TypeInner::Scalar(scalar) => self.show_scalar(value, scalar),
            TypeInner::Vector { size, scalar } => {
                self.show_list(value, size as u32, |this, it| this.show_scalar(it, scalar))
            }
            TypeInner::Matrix { columns, rows, scalar } => {
                self.show_list(value, columns as u32, |this, column| {
                    this.show_list(column, rows as u32, |this, it| this.show_scalar(it, scalar));
                })
            }
            TypeInner::Array { base, size: ArraySize::Constant(len), .. } => {
                self.show_list(value, len.get(), |this, it| this.show(it, base))
            }
            TypeInner::Struct { ref members, .. } => {
                self.print.end +=
                    &format!("{} {{ ", name.as_deref().unwrap_or_default().escape_debug());
                for (position, member) in members.iter().enumerate() {
                    let name = member.name.as_deref().unwrap_or_default();
                    self.print.end += &format!(
                        "{}{}: ",
                        if position > 0 { ", " } else { "" },
                        name.escape_debug()
                    );
                    self.show(&format!("{value}.{name}"), member.ty);
                }
                self.print.end += " }";
            }
            _ => self.print.end += "..",
        }
    }

    fn show_list(&mut self, value: &str, len: u32, mut show: impl FnMut(&mut Self, &str)) {
        self.print.end += "[";
        for at in 0..len {
            self.print.end += if at > 0 { ", " } else { "" };
            if at == MAX_PRINTED_ELEMENTS || self.words.len() >= MAX_LINE_WORDS as usize {
                self.print.end += "..";
                break;
            }
            show(self, &format!("{value}[{at}]"));
        }
        self.print.end += "]";
    }

    fn show_scalar(&mut self, value: &str, scalar: naga::Scalar) {
        let scalar = match (scalar.kind, scalar.width) {
            (ScalarKind::Bool, _) => Scalar::Bool,
            (ScalarKind::Float, 8) => Scalar::F64,
            (ScalarKind::Float, _) => Scalar::F32,
            (ScalarKind::Sint, 8) => Scalar::I64,
            (ScalarKind::Sint, _) => Scalar::I32,
            (_, 8) => Scalar::U64,
            _ => Scalar::U32,
        };
        self.print.scalars.push((std::mem::take(&mut self.print.end), scalar));
        self.words.extend(words_of_scalar(value, scalar));
    }
}
