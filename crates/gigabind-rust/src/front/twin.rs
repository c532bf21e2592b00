//! A copy of a function that is never called, in which rustc confirms our inference.
//!
//! Each literal with no suffix becomes `agree::<Ours, _>(literal)`, which compiles only if rustc gives it the
//! same type, and does not steer rustc towards that. Each call of a marked function names the lifetime
//! that `#[gpu]` adds, which an unmarked function that hides it would not have.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ItemConst, Macro, Path, PathArguments, Stmt, parse_quote};

use super::scope::Scope;
use crate::ir::Prim;

/// What to change in a function. Nodes are known by their addresses, so the tree must not have moved.
#[derive(Default)]
pub(crate) struct Twin {
    pub literals: HashMap<*const Expr, Prim>,
    pub marked_calls: HashSet<*const Path>,
    /// What each macro was read as. One that has nothing is left out on a device.
    pub macros: HashMap<*const Macro, Option<Box<Expr>>>,
    /// The check of each constant that the function declares.
    pub constants: HashMap<*const ItemConst, TokenStream>,
}

impl Twin {
    pub(super) fn write(
        self,
        scope: &Scope,
        (name, signature): (&Ident, &syn::Signature),
        block: &mut syn::Block,
    ) -> TokenStream {
        let private = scope.audit.borrow().private.clone();
        Rewriter { twin: self, private, is_borrowed: false }.visit_block_mut(block);
        let ident = format_ident!("__gigabind_{}", name, span = name.span());
        let signature = syn::Signature { ident, constness: None, ..signature.clone() };
        quote!(#signature #block)
    }
}

struct Rewriter {
    twin: Twin,
    private: TokenStream,
    is_borrowed: bool,
}

impl Rewriter {
    /// The macro itself stays, as its other arguments can decide a variable's type.
    fn expand(&mut self, original: &Macro) -> Option<Expr> {
        Some(Expr::Verbatim(match self.twin.macros.remove(&std::ptr::from_ref(original))? {
            Some(mut expansion) => {
                self.visit_expr_mut(&mut expansion);
                quote!((if true { #original } else { #expansion }))
            }
            // An `Fn` cannot change what it captures, so leaving the macro out changes nothing.
            None => quote!({ let _: &dyn ::core::ops::Fn() = &|| #original; }),
        }))
    }
}

impl VisitMut for Rewriter {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        if let Some(prim) = self.twin.literals.get(&std::ptr::from_ref(expr)) {
            let (private, ours) = (&self.private, format_ident!("{}", prim.name()));
            let call =
                quote_spanned!(expr.span()=> #private::agree::<::core::primitive::#ours, _>(#expr));
            // A reference to a literal lives for ever, and one to a call's result would not.
            *expr = Expr::Verbatim(if self.is_borrowed { quote!((const { #call })) } else { call });
        } else if let Expr::Macro(it) = expr {
            if let Some(expansion) = self.expand(&it.mac) {
                *expr = expansion;
            }
        } else {
            let was_borrowed = self.is_borrowed;
            self.is_borrowed |= matches!(expr, Expr::Reference(_));
            visit_mut::visit_expr_mut(self, expr);
            self.is_borrowed = was_borrowed;
        }
    }

    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        match statement {
            Stmt::Macro(it) => {
                if let Some(expansion) = self.expand(&it.mac) {
                    *statement = Stmt::Expr(expansion, it.semi_token);
                }
            }
            Stmt::Item(syn::Item::Const(it)) => {
                let check = self.twin.constants.get(&std::ptr::from_ref(it));
                *statement = Stmt::Item(syn::Item::Verbatim(quote!(#it #check)));
            }
            _ => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        let is_marked = self.twin.marked_calls.contains(&std::ptr::from_ref(path));
        if let Some(last) = path.segments.last_mut().filter(|_| is_marked) {
            let lifetime = syn::Lifetime::new("'static", last.ident.span());
            match &mut last.arguments {
                PathArguments::AngleBracketed(it) => {
                    it.args.insert(0, syn::GenericArgument::Lifetime(lifetime))
                }
                none => *none = PathArguments::AngleBracketed(parse_quote!(::<#lifetime>)),
            }
        }
    }
}
