//! A copy of a function that is never called, in which rustc confirms our inference.
//!
//! Each literal with no suffix becomes `agree::<Ours, _>(literal)`, which compiles only if rustc gives it the
//! same type, and does not steer rustc towards that. Each call of a marked function names the lifetime
//! that `#[gpu]` adds, which an unmarked function that hides it would not have. Each member of a trait is
//! named by a hidden copy that `#[gpu]` adds, which rustc finds only if that very trait is in scope.

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Block, Expr, FnArg, ItemConst, Macro, Path, PathArguments, Signature, Stmt, TraitItem,
    parse_quote,
};

use super::attributes::is_host_only;
use super::declarations::Parent;
use super::implementations::output_of;
use super::names::plain;
use super::paths::path_key;
use super::scope::Scope;
use crate::ir::Prim;

/// What to change in a function. Nodes are known by their addresses, so the tree must not have moved.
#[derive(Default)]
pub(crate) struct Twin {
    pub literals: HashMap<*const Expr, Prim>,
    pub marked_calls: HashSet<*const Path>,
    pub trait_members: HashSet<*const Ident>,
    /// What each macro was read as. One that has nothing is left out on a device.
    pub macros: HashMap<*const Macro, Option<Box<Expr>>>,
    /// The check of each constant that the function declares.
    pub constants: HashMap<*const ItemConst, TokenStream>,
}

impl Twin {
    pub(super) fn write(
        self,
        scope: &Scope,
        signature: &Signature,
        block: &mut Block,
    ) -> (Signature, Block) {
        let private = scope.audit.borrow().private.clone();
        Rewriter { twin: self, private, is_borrowed: false }.visit_block_mut(block);
        let ident = format_ident!("__gigabind_{}", signature.ident, span = signature.ident.span());
        (Signature { ident, constness: None, ..signature.clone() }, block.clone())
    }
}

/// An item that holds a twin, and in which `Self` means what it does in `parent`.
pub(super) fn in_parent(
    (mut signature, mut block): (Signature, Block),
    parent: Option<Parent>,
) -> TokenStream {
    let own = match parent {
        None => return quote!(#signature #block),
        Some(Parent::Trait(syn::ItemTrait { ident, .. })) => {
            return quote!({ trait Twin: #ident + ::core::marker::Sized { #signature #block } });
        }
        Some(Parent::Impl(own)) => own,
    };
    let (ty, (parameters, arguments, conditions)) = (&own.self_ty, own.generics.split_for_impl());
    if own.trait_.is_none() {
        return quote!(impl #parameters #ty #conditions { #signature #block });
    }
    if let Some(output) = output_of(own) {
        Output(output).visit_signature_mut(&mut signature);
        Output(output).visit_block_mut(&mut block);
    }
    let declaration = without_patterns(&signature);
    quote!({
        trait Twin #parameters: ::core::marker::Sized #conditions { #declaration; }
        impl #parameters Twin #arguments for #ty #conditions { #signature #block }
    })
}

fn without_patterns(signature: &Signature) -> Signature {
    let mut signature = signature.clone();
    for input in &mut signature.inputs {
        match input {
            FnArg::Typed(it) => *it.pat = parse_quote!(_),
            FnArg::Receiver(it) => it.mutability = None,
        }
    }
    signature
}

fn hidden_name(member: &Ident) -> Ident {
    format_ident!("__gigabind_of_trait_{}", member, span = member.span())
}

/// The hidden copy of a trait's `member`.
pub fn proof_of_trait(member: &TraitItem) -> Option<TraitItem> {
    let copy = match member {
        TraitItem::Fn(it) if !is_host_only(&it.attrs) => {
            let mut signature =
                Signature { ident: hidden_name(&it.sig.ident), ..without_patterns(&it.sig) };
            signature
                .generics
                .make_where_clause()
                .predicates
                .push(parse_quote!(Self: ::core::marker::Sized));
            quote!(#signature { ::core::unreachable!() })
        }
        TraitItem::Const(syn::TraitItemConst { attrs, ident, ty, .. }) if !is_host_only(attrs) => {
            let hidden = hidden_name(ident);
            quote!(const #hidden: #ty = Self::#ident;)
        }
        _ => return None,
    };
    Some(TraitItem::Verbatim(
        quote!(#[doc(hidden)] #[allow(warnings, clippy::all, clippy::pedantic)] #copy),
    ))
}

/// Writes out `Self::Output`, which only the operator's own `impl` can name.
struct Output<'a>(&'a syn::Type);

impl VisitMut for Output<'_> {
    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        match ty {
            syn::Type::Path(it) if path_key(&it.path) == "Self::Output" => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        if let (syn::Type::Path(output), true) =
            (self.0, path_key(path).starts_with("Self::Output"))
        {
            path.segments = plain(&output.path)
                .segments
                .into_iter()
                .chain(path.segments.iter().skip(2).cloned())
                .collect();
        }
        visit_mut::visit_path_mut(self, path);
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

    fn visit_ident_mut(&mut self, ident: &mut Ident) {
        if self.twin.trait_members.contains(&std::ptr::from_ref(ident)) {
            *ident = hidden_name(ident);
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        path.segments.iter_mut().for_each(|it| self.visit_ident_mut(&mut it.ident));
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
