//! Reads marked items, once all that they use has described itself.

mod attributes;
pub(crate) mod audit;
mod declarations;
mod functions;
pub(crate) mod implementations;
pub(crate) mod names;
mod paths;
pub(crate) mod scope;
pub(crate) mod twin;
mod types;

use std::collections::HashMap;

use proc_macro2::{Span, TokenStream};
use syn::{Ident, Path, Visibility};

use crate::ir::{Id, Items, Location};
use crate::stop::Result;
pub use attributes::is_host_only;
pub use declarations::is_for_kernels;
pub use paths::{path_key, used_paths};
use scope::Scope;
pub use twin::proof_of_trait;

/// What the macro of an item's name has said.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    /// It is this one of the [`Imports::items`].
    Item(Id),
    /// It has no such macro.
    Unmarked,
    /// It has no translation, and has said why.
    Broken,
}

/// What is known of the items that some code names.
#[derive(Debug, Default)]
pub struct Imports {
    /// Those items, and all that they use.
    pub items: Items,
    /// By [`path_key`].
    pub answers: HashMap<String, Answer>,
}

/// The crates whose types a package may name with no path.
#[derive(Clone, Copy)]
pub struct Crates {
    /// Whether a bare `Vec3` is glam's.
    pub glam: bool,
    /// Whether a bare `Complex` is num-complex's.
    pub num_complex: bool,
}

/// Where some items are being compiled.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The path of gigabind.
    pub krate: &'a Path,
    /// The crates that bare names may come from.
    pub crates: Crates,
    /// Where a token starts.
    pub locate: fn(Span) -> Location,
    /// What they use. Their own items are added.
    pub imports: &'a Imports,
}

/// One item that other code can use.
pub struct Definition {
    /// Its name.
    pub ident: Ident,
    /// Its visibility.
    pub vis: Visibility,
    /// What its macro must answer, for [`Items::read`].
    pub text: String,
}

/// The code that goes beside some items. None of it runs.
pub struct Evidence {
    /// Gives each type its id.
    pub declarations: TokenStream,
    /// Has rustc confirm that every name and literal was understood.
    pub audit: TokenStream,
}

/// Checks `items`, which are one item or those of one module.
pub fn define(context: Context, items: &[syn::Item]) -> Result<(Vec<Definition>, Evidence)> {
    let scope = Scope::new(context, items)?;
    let own = scope.define_all()?;
    let all = &context.imports.items;
    let definitions = scope.named().map(|(id, ident, vis)| {
        let mut used = vec![id];
        let mut next = 0;
        while let Some(&user) = used.get(next) {
            let is_new = |it: &&Id| !used.contains(it) && all.mentions(user, **it);
            used.extend(Vec::from_iter(own.iter().filter(is_new).copied()));
            next += 1;
        }
        let text = all.write(id, |it| used.contains(&it) || !own.contains(&it));
        Definition { ident: ident.clone(), vis: vis.clone(), text }
    });
    Ok((definitions.collect(), scope.audit.borrow().evidence()))
}
