//! A native loop is only vectorised if all of the kernel is inlined into it, so optimised builds insist on that.

use syn::punctuated::Punctuated;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Expr, Token, parse_quote};

/// Marks a function, given its `attributes` and its `body`, and the closures in it.
pub(super) fn inline(attributes: &mut Vec<Attribute>, body: &mut Block) {
    mark(attributes);
    Closures.visit_block_mut(body);
}

fn mark(attributes: &mut Vec<Attribute>) {
    if !attributes.iter().any(|it| it.path().is_ident("inline") || it.path().is_ident("cold")) {
        attributes.push(parse_quote!(#[cfg_attr(not(debug_assertions), inline(always))]));
    }
}

/// Stable Rust lets a closure have an attribute only as an argument, or at the end of a block.
struct Closures;

fn mark_arguments(arguments: &mut Punctuated<Expr, Token![,]>) {
    for argument in arguments {
        if let Expr::Closure(closure) = argument {
            mark(&mut closure.attrs);
        }
    }
}

impl VisitMut for Closures {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        match expr {
            Expr::Call(call) => mark_arguments(&mut call.args),
            Expr::MethodCall(call) => mark_arguments(&mut call.args),
            _ => {}
        }
    }

    fn visit_local_init_mut(&mut self, init: &mut syn::LocalInit) {
        visit_mut::visit_local_init_mut(self, init);
        if let Expr::Closure(closure) = &mut *init.expr {
            mark(&mut closure.attrs);
            *init.expr = parse_quote!({ #closure });
        }
    }
}
