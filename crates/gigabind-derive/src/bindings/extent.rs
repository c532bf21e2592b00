//! The expression of a `rows` or a `halo`.

use proc_macro2::TokenStream;
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{VisitMut, visit_expr_mut};
use syn::{BinOp, Expr, ExprLit, Lit, Path};

/// Its value, if it is made of literals alone.
pub(super) fn constant(expression: &Expr) -> Option<u64> {
    match expression {
        Expr::Lit(ExprLit { lit: Lit::Int(number), .. }) => number.base10_parse().ok(),
        Expr::Paren(it) => constant(&it.expr),
        Expr::Group(it) => constant(&it.expr),
        Expr::Cast(it) => constant(&it.expr),
        Expr::Binary(it) => {
            let (left, right) = (constant(&it.left)?, constant(&it.right)?);
            match it.op {
                BinOp::Add(_) => left.checked_add(right),
                BinOp::Sub(_) => left.checked_sub(right),
                BinOp::Mul(_) => left.checked_mul(right),
                BinOp::Div(_) => left.checked_div(right),
                BinOp::Shl(_) => left.checked_mul(2_u64.checked_pow(right.try_into().ok()?)?),
                _ => None,
            }
        }
        _ => None,
    }
}

/// The same expression for a closure that gives `None` where integers would wrap.
pub(super) fn checked(krate: &Path, mut expression: Expr) -> Expr {
    Checker(krate).visit_expr_mut(&mut expression);
    expression
}

struct Checker<'a>(&'a Path);

impl VisitMut for Checker<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        // A `?` would not leave these, and literals are checked by the compiler.
        if matches!(expression, Expr::Closure(_) | Expr::Const(_) | Expr::Repeat(_))
            || constant(expression).is_some()
        {
            return;
        }
        visit_expr_mut(self, expression);
        if let Some(tokens) = self.replacement(expression) {
            *expression = Expr::Verbatim(tokens);
        }
    }

    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
}

impl Checker<'_> {
    fn replacement(&self, expression: &Expr) -> Option<TokenStream> {
        let (krate, span) = (self.0, expression.span());
        Some(match expression {
            Expr::Binary(it) => {
                let method = match it.op {
                    BinOp::Add(_) => "add",
                    BinOp::Sub(_) => "sub",
                    BinOp::Mul(_) => "mul",
                    BinOp::Div(_) => "div",
                    BinOp::Rem(_) => "rem",
                    BinOp::Shl(_) => "shl",
                    _ => return None,
                };
                let (left, right, method) =
                    (bare(&it.left), bare(&it.right), format_ident!("{method}"));
                quote_spanned!(span=> #krate::__private::Operands(#left, #right).#method()?)
            }
            Expr::Cast(it) => {
                let (value, ty) = (bare(&it.expr), &it.ty);
                quote_spanned!(span=> #krate::__private::Operands::cast_with(#value, |it| it as #ty).cast()?)
            }
            Expr::MethodCall(it)
                if ["pow", "next_multiple_of", "next_power_of_two"]
                    .iter()
                    .any(|name| it.method == name) =>
            {
                let (receiver, method, arguments) =
                    (&it.receiver, format_ident!("checked_{}", it.method), &it.args);
                quote_spanned!(span=> #receiver.#method(#arguments)?)
            }
            Expr::MethodCall(it) if it.method == "product" || it.method == "sum" => {
                let (receiver, ty) = (&it.receiver, it.turbofish.as_ref()?.args.first()?);
                let (start, method) = if it.method == "sum" {
                    (quote!(0), quote!(add))
                } else {
                    (quote!(1), quote!(mul))
                };
                quote! {
                    ::core::iter::Iterator::try_fold(&mut #receiver, #start as #ty, |total, next| {
                        #krate::__private::Operands(total, *::core::borrow::Borrow::<#ty>::borrow(&next)).#method()
                    })?
                }
            }
            _ => return None,
        })
    }
}

/// `expression` without the parentheses that an argument does not need.
fn bare(expression: &Expr) -> &Expr {
    if let Expr::Paren(inner) = expression { bare(&inner.expr) } else { expression }
}
