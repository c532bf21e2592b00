//! What the names in some marked items mean. Each of those items is checked when it is first needed.

use std::cell::RefCell;
use std::rc::Rc;

use gigabind_codegen::fingerprint;
use quote::{ToTokens, quote};
use syn::{Ident, Path, Visibility};

use super::audit::Audit;
use super::declarations::{Declaration, Syntax, declarations};
use super::names::{Known, known};
use super::paths::path_key;
use super::{Answer, Context, Crates};
use crate::ir::{Id, Item, Items};
use crate::stop::{Result, Stop, refuse};

pub(crate) struct Scope<'a> {
    pub items: &'a Items,
    /// Absent in a built-in method.
    pub context: Option<Context<'a>>,
    pub audit: RefCell<Audit>,
    pub(super) own: Vec<(Id, Declaration<'a>)>,
    /// The items that are being checked, outermost first.
    open: RefCell<Vec<Id>>,
}

pub(crate) enum Meaning {
    Known(Known),
    Item { id: Id, item: Rc<Item>, is_imported: bool },
}

impl<'a> Scope<'a> {
    pub(crate) fn builtin(items: &'a Items) -> Self {
        let (audit, own, open) = Default::default();
        Self { items, context: None, audit, own, open }
    }

    pub(crate) fn new(context: Context<'a>, items: &'a [syn::Item]) -> Result<Self> {
        let declarations = declarations(items)?;
        let place = declarations.first().map(|it| (context.locate)(it.ident.span()));
        let mut answers = Vec::from_iter(&context.imports.answers);
        answers.sort_by_key(|(key, _)| *key);
        let content =
            fingerprint::text(0, &format!("{place:?} {answers:?} {}", quote!(#(#items)*)));
        let own = (0..).map(|number| fingerprint::mix(content, number)).zip(declarations).collect();
        let audit = RefCell::new(Audit::new(context.krate));
        Ok(Self { context: Some(context), audit, own, ..Self::builtin(&context.imports.items) })
    }

    /// Checks each of its own items, and gives their ids.
    pub(super) fn define_all(&self) -> Result<Vec<Id>> {
        self.own.iter().map(|(id, it)| self.item(*id, &it.ident).map(|_| *id)).collect()
    }

    /// Its own items that other code can name.
    pub(super) fn named(&self) -> impl Iterator<Item = (Id, &Ident, &'a Visibility)> {
        self.own.iter().filter_map(|(id, it)| Some((*id, &it.ident, it.vis?)))
    }

    pub(super) fn id_of(&self, name: &Ident) -> Option<Id> {
        self.named().find(|it| it.1 == name).map(|it| it.0)
    }

    /// Whether `path` is a function of its own.
    pub(crate) fn has_function(&self, path: &Path) -> bool {
        self.find_own(path).is_some_and(|(_, it)| matches!(it.syntax, Syntax::Function(..)))
    }

    fn find_own(&self, path: &Path) -> Option<&(Id, Declaration<'a>)> {
        let key = path_key(path);
        self.own
            .iter()
            .find(|(_, it)| it.vis.is_some() && it.ident == key.trim_start_matches("self::"))
    }

    /// A member of a struct holds data, so there a name such as `Item` cannot be a view.
    pub(crate) fn resolve(&self, path: &Path, has_views: bool) -> Result<Meaning> {
        if let Some((id, _)) = self.find_own(path) {
            return Ok(Meaning::Item { id: *id, item: self.item(*id, path)?, is_imported: false });
        }
        let crates = self.context.map_or(Crates { glam: true, num_complex: true }, |it| it.crates);
        match known(path, crates)? {
            Some(Known::Type(ty))
                if !has_views && !ty.is_data() && !ty.to_string().starts_with("Vec") => {}
            Some(known) => return Ok(Meaning::Known(known)),
            None => {}
        }
        match self.context.and_then(|it| it.imports.answers.get(&path_key(path))) {
            Some(&Answer::Item(id)) => {
                Ok(Meaning::Item { id, item: self.item(id, path)?, is_imported: true })
            }
            Some(_) => Err(Stop::Broken),
            None => Err(Stop::Ask(super::names::plain(path))),
        }
    }

    /// The item `id`, which the tokens `at` need.
    pub(crate) fn item(&self, id: Id, at: impl ToTokens) -> Result<Rc<Item>> {
        if let Some(item) = self.items.get(id) {
            return Ok(item);
        }
        let (_, declaration) = self.own.iter().find(|it| it.0 == id).ok_or(Stop::Broken)?;
        if self.open.borrow().contains(&id) {
            let message =
                format!("`{}` depends on itself, and a device has no recursion", declaration.ident);
            return refuse(at, message, "write a loop, with an array as its stack if it needs one");
        }
        self.open.borrow_mut().push(id);
        self.items.insert(id, declaration.check(self, id)?);
        self.open.borrow_mut().pop();
        self.items.get(id).ok_or(Stop::Broken)
    }
}
