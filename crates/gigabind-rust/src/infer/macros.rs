//! The standard macros that a kernel may use.

use proc_macro2::{TokenStream, TokenTree};
use quote::{quote, quote_spanned};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Expr, Lit, Macro, Pat, Token};

use super::{Checker, Name};
use crate::ir::{ExprId, ExprKind, Kind, Ty, View};
use crate::stop::{Result, mistyped, refuse};

/// These are left out on a device.
const HOST_ONLY: [&str; 3] = ["debug_assert", "debug_assert_eq", "debug_assert_ne"];

impl Checker<'_> {
    pub(super) fn macro_call(&mut self, it: &Macro) -> Result<ExprId> {
        let (name, span) = (
            it.path.segments.last().map(|it| it.ident.to_string()).unwrap_or_default(),
            it.path.span(),
        );
        let arguments = || {
            Ok::<_, syn::Error>(Vec::from_iter(
                it.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated)?,
            ))
        };
        let confirm = || self.scope.audit.borrow_mut().same_item(&it.path, &quote!(::std));
        let expansion = match &*name {
            "wgsl" if self.is_builtin() => {
                let (arguments, ty) = (arguments()?, self.fresh());
                let operands =
                    arguments[1..].iter().map(|it| self.expr(it)).collect::<Result<_>>()?;
                return Ok(self.add(
                    ExprKind::Wgsl(text_of(arguments.first()).unwrap_or_default(), operands),
                    ty,
                    span,
                ));
            }
            "panic" | "unreachable" | "todo" | "unimplemented" => {
                confirm();
                let arguments = arguments()?;
                let format = text_of(arguments.first());
                let text = text_of(arguments.get(1))
                    .filter(|_| format.as_deref() == Some("{}"))
                    .or(format);
                let message = match (&*name, text) {
                    ("panic", text) => text.unwrap_or_else(|| "explicit panic".to_owned()),
                    (_, text) => {
                        Vec::from_iter([format!("reached `{name}!`")].into_iter().chain(text))
                            .join(": ")
                    }
                };
                return Ok(self.add(ExprKind::Panic(message), Kind::Never.into(), span));
            }
            "assert" | "assert_eq" | "assert_ne" => assertion(it, &name, &arguments()?)?,
            "print" | "println" | "eprint" | "eprintln" | "dbg" => {
                confirm();
                let arguments = arguments()?;
                return if name == "dbg" {
                    self.debug(it, &arguments)
                } else {
                    self.print(it, &name, &arguments)
                };
            }
            "matches" => matches.parse2(it.tokens.clone())?,
            _ if HOST_ONLY.contains(&&*name) => {
                confirm();
                self.refuse_effects(it.tokens.clone())?;
                self.twin.macros.insert(it, None);
                return Ok(self.add(ExprKind::Block(Vec::new(), None), Ty::unit(), span));
            }
            _ => {
                let help = "it has `assert!`, `panic!`, `matches!`, `println!` and their like; write others out, or as `#[gpu]` functions";
                return refuse(&it.path, format!("a kernel cannot use `{name}!`"), help);
            }
        };
        confirm();
        let expansion = Box::new(syn::parse2(expansion)?);
        let id = self.expr(&expansion)?;
        self.twin.macros.insert(it, Some(expansion));
        Ok(id)
    }

    /// Refuses the effects that the twin's `Fn` would let through: jumps, and writes through a shared view.
    fn refuse_effects(&self, tokens: TokenStream) -> Result<()> {
        let tokens = Vec::from_iter(tokens);
        for (position, token) in tokens.iter().enumerate() {
            let word = token.to_string();
            let is_shared_view = match self.names.iter().rfind(|it| it.0 == word) {
                Some((_, Name::Local(local))) => (self.table.resolve(&self.body.locals[*local].ty))
                    .contains(&|it| {
                        matches!(
                            it,
                            Kind::Closure
                                | Kind::View(
                                    View::Scatter
                                        | View::Atomic
                                        | View::Unordered
                                        | View::Image
                                        | View::Group
                                )
                        )
                    }),
                _ => false,
            };
            let only_reads = tokens
                .get(position + 2)
                .is_some_and(|it| matches!(&*it.to_string(), "get" | "len" | "load"));
            if let TokenTree::Group(group) = token {
                self.refuse_effects(group.stream())?;
            } else if is_shared_view && !only_reads
                || matches!(&*word, "mut" | "return" | "break" | "continue")
            {
                let message =
                    "a device leaves this macro out, so its arguments cannot change anything";
                return refuse(token, message, "do that in a statement before it");
            }
        }
        Ok(())
    }
}

pub(super) fn text_of(expr: Option<&Expr>) -> Option<String> {
    match expr.map(super::expr::bare)? {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

/// An `if` that panics. A device does not format messages, so this has the format string as it is written.
fn assertion(it: &Macro, name: &str, arguments: &[Expr]) -> Result<TokenStream> {
    let span = it.path.span();
    let (condition, rest) = match (name, arguments) {
        ("assert", [condition, rest @ ..]) => (quote!(#condition), rest),
        ("assert_eq", [left, right, rest @ ..]) => {
            (quote_spanned!(span=> (#left) == (#right)), rest)
        }
        ("assert_ne", [left, right, rest @ ..]) => {
            (quote_spanned!(span=> (#left) != (#right)), rest)
        }
        _ => return mistyped(it, "this assertion lacks an argument"),
    };
    let message = text_of(rest.first()).unwrap_or_else(|| format!("assertion failed: {condition}"));
    // The second argument keeps braces in the message from being read as a format.
    Ok(quote_spanned!(span=> if !(#condition) { ::core::panic!("{}", #message) }))
}

fn matches(input: ParseStream) -> syn::Result<TokenStream> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = input
        .parse::<Option<Token![if]>>()?
        .map(|word| input.parse::<Expr>().map(|it| quote!(#word #it)))
        .transpose()?;
    input.parse::<Option<Token![,]>>()?;
    Ok(quote!(match (#value) { #pattern #guard => true, _ => false }))
}
