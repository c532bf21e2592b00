//! `println!`, `dbg!` and their relatives. A device logs the values, and the host formats them with Rust's own `format!`.

use std::str::Chars;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{Expr, Macro, parse_quote};

use super::Checker;
use super::expr::bare;
use super::macros::text_of;
use crate::ir::{ExprId, ExprKind, Kind, Print, Ty};
use crate::stop::{Result, refuse};

/// The variables that a format string names, as in `{x:width$}`.
fn captures(format: &str) -> Vec<String> {
    let is_name = |it: &&str| it.starts_with(|c: char| c.is_alphabetic() || c == '_');
    let (unescaped, mut names) = (format.replace("{{", ""), Vec::new());
    for hole in unescaped.split('{').skip(1).filter_map(|it| Some(it.split_once('}')?.0)) {
        let (argument, options) = hole.split_once(':').unwrap_or((hole, ""));
        let counts = options.split_inclusive('$').filter_map(|it| {
            it.strip_suffix('$')?.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()
        });
        // A flag `0` may come just before a width.
        names.extend(
            [argument.trim()]
                .into_iter()
                .chain(counts.map(|it| it.trim_start_matches('0')))
                .filter(is_name)
                .map(str::to_owned),
        );
    }
    names.sort();
    names.dedup();
    names
}

/// The text of the next `argument` of a macro. Only the text of all of them has kept the user's spaces.
fn take_text(rest: &mut Chars, argument: &Expr) -> String {
    let mut left =
        argument.to_token_stream().to_string().chars().filter(|it| !it.is_whitespace()).count() + 1;
    let own = rest.take_while(|it| {
        left -= usize::from(!it.is_whitespace());
        left > 0
    });
    String::from_iter(own).trim().to_owned()
}

impl Checker<'_> {
    pub(super) fn print(&mut self, it: &Macro, name: &str, arguments: &[Expr]) -> Result<ExprId> {
        let (span, format_span) =
            (it.path.span(), arguments.first().map_or_else(Span::call_site, |it| bare(it).span()));
        let Some(format) = text_of(arguments.first()).or(arguments.is_empty().then(String::new))
        else {
            return refuse(&arguments[0], "a kernel's format string is a literal", "write it out");
        };
        let mut all: Vec<(Option<Ident>, Expr)> = Vec::new();
        for argument in arguments.iter().skip(1) {
            all.push(match argument {
                Expr::Assign(it) => {
                    (syn::parse2(it.left.to_token_stream()).ok(), (*it.right).clone())
                }
                other => (None, other.clone()),
            });
        }
        for name in captures(&format) {
            let Ok(mut ident) =
                syn::parse::Parser::parse_str(<Ident as syn::ext::IdentExt>::parse_any, &name)
            else {
                continue;
            };
            ident.set_span(format_span);
            if all.iter().all(|it| it.0.as_ref() != Some(&ident)) {
                all.push((Some(ident.clone()), parse_quote!(#ident)));
            }
        }
        let (mut values, mut passed) = (Vec::new(), Vec::new());
        for (name, value) in all {
            let name = name.map(|it| quote!(#it =));
            passed.push(match bare(&value) {
                Expr::Lit(literal) => quote!(#name #literal),
                _ => {
                    let stand_in = format_ident!("value{}", values.len());
                    values.push(value);
                    quote!(#name #stand_in)
                }
            });
        }
        let format = format + if name.ends_with("ln") { "\n" } else { "" };
        let expansion: Box<Expr> = parse_quote!(_ = (#(&(#values),)*));
        let Expr::Assign(assignment) = &*expansion else {
            unreachable!("it was just written as one")
        };
        let values = self.expr(&assignment.right)?;
        self.twin.macros.insert(it, Some(expansion));
        Ok(self.add_print(name.starts_with('e'), &quote!(#format, #(#passed),*), values, span))
    }

    fn add_print(
        &mut self,
        is_for_stderr: bool,
        arguments: &TokenStream,
        values: ExprId,
        span: Span,
    ) -> ExprId {
        self.add(
            ExprKind::Print(Print { is_for_stderr, arguments: arguments.to_string() }, values),
            Ty::unit(),
            span,
        )
    }

    /// `dbg!` prints each of its arguments as soon as it has its value, and gives them back.
    pub(super) fn debug(&mut self, it: &Macro, arguments: &[Expr]) -> Result<ExprId> {
        let span = it.path.span();
        let at = self.scope.context.map(|context| (context.locate)(span)).unwrap_or_default();
        let place = format!("[{}:{}:{}]", at.file, at.line, at.column);
        let expansion: Box<Expr> = if let [only] = arguments {
            parse_quote!((#only))
        } else {
            parse_quote!((#(#arguments),*))
        };
        let own = if let Expr::Tuple(it) = &*expansion {
            Vec::from_iter(&it.elems)
        } else {
            vec![&*expansion]
        };
        let (mut statements, mut results, text) = (Vec::new(), Vec::new(), it.tokens.to_string());
        let mut rest = text.chars();
        for (argument, written) in own.into_iter().zip(arguments) {
            let (keep, kept) = self.expr(argument).map(|it| self.keep(it))?;
            let (shown, text) = (self.borrow(kept, false), take_text(&mut rest, written));
            let values = self.compose(vec![shown], Kind::Tuple.of([self.type_of(shown)]), span);
            statements.extend([
                keep,
                self.add_print(
                    true,
                    &quote!("{} {} = {:#?}\n", #place, #text, value0),
                    values,
                    span,
                ),
            ]);
            results.push(kept);
        }
        let value = match results[..] {
            [only] => only,
            _ => self.compose(
                results.clone(),
                Kind::Tuple.of(results.iter().map(|it| self.type_of(*it))),
                span,
            ),
        };
        if arguments.is_empty() {
            statements.push(self.add_print(true, &quote!("{}\n", #place), value, span));
        }
        self.twin.macros.insert(it, Some(expansion));
        Ok(self.add(ExprKind::Block(statements, Some(value)), self.type_of(value), span))
    }
}
