//! Lists the items that some code names, so that they can all be asked at once.
//!
//! A path that is in doubt is left out. The checker asks for it later if it does turn out to be an item.

use std::collections::HashSet;

use syn::visit_mut::{self, VisitMut};
use syn::{Expr, Item, Path};

use super::Crates;
use super::attributes::is_host_only;
use super::declarations::is_for_kernels;
use super::names::{known, owner_of, plain};

/// What tells `path` from others in the same scope.
pub fn path_key(path: &Path) -> String {
    let root = if path.leading_colon.is_some() { "::" } else { "" };
    root.to_owned()
        + &Vec::from_iter(path.segments.iter().map(|it| it.ident.to_string())).join("::")
}

/// The paths of the marked items that `items` use.
pub fn used_paths(items: &[Item], crates: Crates) -> Vec<Path> {
    let mut search =
        Search { items, paths: Vec::new(), declared: HashSet::from(["Self".to_owned()]) };
    items.iter().for_each(|item| search.visit_item_mut(&mut item.clone()));
    let Search { mut paths, mut declared, .. } = search;
    paths.retain(|path| {
        let key = path_key(path);
        matches!(known(path, crates), Ok(None))
            && !declared.contains(key.trim_start_matches("self::"))
            && declared.insert(key)
    });
    paths
}

struct Search<'a> {
    items: &'a [Item],
    paths: Vec<Path>,
    /// The names that mean something else somewhere in the code.
    declared: HashSet<String>,
}

impl Search<'_> {
    fn add(&mut self, path: &Path) {
        self.paths.push(plain(&owner_of(path).unwrap_or_else(|| path.clone())));
    }
}

impl VisitMut for Search<'_> {
    fn visit_attribute_mut(&mut self, _: &mut syn::Attribute) {}

    fn visit_item_mut(&mut self, item: &mut Item) {
        let (ident, attributes) = match &*item {
            Item::Fn(it) => (Some(&it.sig.ident), &it.attrs),
            Item::Const(it) => (Some(&it.ident), &it.attrs),
            Item::Struct(it) => (Some(&it.ident), &it.attrs),
            Item::Enum(it) => (Some(&it.ident), &it.attrs),
            Item::Trait(it) => (Some(&it.ident), &it.attrs),
            Item::Impl(it) if is_for_kernels(it, self.items) => (None, &it.attrs),
            _ => return,
        };
        self.declared.extend(ident.map(ToString::to_string));
        if !is_host_only(attributes) {
            visit_mut::visit_item_mut(self, item);
        }
    }

    fn visit_impl_item_mut(&mut self, item: &mut syn::ImplItem) {
        match item {
            syn::ImplItem::Fn(it) if is_host_only(&it.attrs) => {}
            syn::ImplItem::Const(it) if is_host_only(&it.attrs) => {}
            _ => visit_mut::visit_impl_item_mut(self, item),
        }
    }

    fn visit_trait_item_fn_mut(&mut self, it: &mut syn::TraitItemFn) {
        if !is_host_only(&it.attrs) {
            visit_mut::visit_trait_item_fn_mut(self, it);
        }
    }

    // A member may be spelled out in an attribute instead.
    fn visit_field_mut(&mut self, field: &mut syn::Field) {
        if field.attrs.iter().all(|it| !it.path().is_ident("gpu")) {
            self.visit_type_mut(&mut field.ty);
        }
    }

    fn visit_pat_ident_mut(&mut self, it: &mut syn::PatIdent) {
        self.declared.insert(it.ident.to_string());
        visit_mut::visit_pat_ident_mut(self, it);
    }

    fn visit_type_param_mut(&mut self, it: &mut syn::TypeParam) {
        self.declared.insert(it.ident.to_string());
    }

    fn visit_const_param_mut(&mut self, it: &mut syn::ConstParam) {
        self.declared.insert(it.ident.to_string());
    }

    fn visit_type_path_mut(&mut self, it: &mut syn::TypePath) {
        if it.qself.is_none() {
            self.add(&it.path);
        }
        visit_mut::visit_type_path_mut(self, it);
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        // A lower-case word that is not called is a variable, and perhaps a misspelt one.
        let is_variable = |path: &Path| {
            path.get_ident().is_some_and(|it| !it.to_string().starts_with(char::is_uppercase))
        };
        match &*expr {
            Expr::Path(it) if it.qself.is_none() && !is_variable(&it.path) => self.add(&it.path),
            Expr::Struct(it) if it.qself.is_none() => self.add(&it.path),
            Expr::Call(it) => match &*it.func {
                Expr::Path(it) if it.qself.is_none() => self.add(&it.path),
                _ => {}
            },
            _ => {}
        }
        visit_mut::visit_expr_mut(self, expr);
    }
}
