//! A set of items, and the text in which it passes between macros.
//!
//! The text has a line for each item: its id, a space, and the item as JSON. An item is parsed only when
//! it is needed, so passing on a long chain of helpers costs next to nothing.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use gigabind_codegen::{self as codegen, Type};
use nanoserde::{DeJson, SerJson};

use super::{Id, Item, Kind, Member, Prim, Ty, Variant};

/// The first line. Crates that were built with different versions of gigabind cannot share items.
const VERSION: &str = concat!("gigabind ", env!("CARGO_PKG_VERSION"));

/// Items, with all that they use.
#[derive(Debug, Default)]
pub struct Items(RefCell<BTreeMap<Id, Entry>>);

#[derive(Debug)]
struct Entry {
    json: String,
    item: OnceCell<Option<Rc<Item>>>,
}

impl Items {
    /// Adds the items of `text`, and gives the one that it is about. Another version's text gives nothing.
    pub fn read(&self, text: &str) -> Option<Id> {
        let mut lines = text.split('\n');
        let (version, id) = (lines.next()?, lines.next()?.parse().ok()?);
        for line in lines.filter(|_| version == VERSION) {
            let (id, json) = line.split_once(' ')?;
            let entry = || Entry { json: json.to_owned(), item: OnceCell::new() };
            self.0.borrow_mut().entry(id.parse().ok()?).or_insert_with(entry);
        }
        self.0.borrow().contains_key(&id).then_some(id)
    }

    /// The text about `id`, with the items that `is_wanted`.
    pub(crate) fn write(&self, id: Id, is_wanted: impl Fn(Id) -> bool) -> String {
        let mut text = format!("{VERSION}\n{id}");
        for (id, entry) in self.0.borrow().iter().filter(|(id, _)| is_wanted(**id)) {
            text.extend(["\n", &id.to_string(), " ", &entry.json]);
        }
        text
    }

    pub(crate) fn insert(&self, id: Id, item: Item) {
        let entry = Entry { json: item.serialize_json(), item: Some(Rc::new(item)).into() };
        self.0.borrow_mut().insert(id, entry);
    }

    pub(crate) fn get(&self, id: Id) -> Option<Rc<Item>> {
        let entries = self.0.borrow();
        let Entry { json, item } = entries.get(&id)?;
        item.get_or_init(|| Item::deserialize_json(json).ok().map(Rc::new)).clone()
    }

    /// Whether the item `id` refers to the item `other`.
    pub(crate) fn mentions(&self, id: Id, other: Id) -> bool {
        self.0.borrow().get(&id).is_some_and(|it| it.json.contains(&other.to_string()))
    }

    /// Those of an enum or an `Option`, or the one of a struct.
    pub(crate) fn variants(&self, ty: &Ty) -> Vec<Variant> {
        match (&ty.kind, &ty.args[..]) {
            (Kind::Option, [value]) => {
                let (name, wgsl_name) = ("0".to_owned(), "value".to_owned());
                let members = vec![Member { name, wgsl_name, ty: value.clone() }];
                vec![
                    Variant { name: "None".to_owned(), discriminant: 0, members: Vec::new() },
                    Variant { name: "Some".to_owned(), discriminant: 1, members },
                ]
            }
            (Kind::Ordering, _) => {
                let variant = |(name, discriminant): (&str, i32)| Variant {
                    name: name.to_owned(),
                    discriminant,
                    members: Vec::new(),
                };
                ["Less", "Equal", "Greater"].into_iter().zip(-1..).map(variant).collect()
            }
            (Kind::Declared(id, _), generics)
                if let Some(Item::Type(it)) = self.get(*id).as_deref() =>
            {
                let mut variants = it.variants.clone();
                variants
                    .iter_mut()
                    .flat_map(|it| &mut it.members)
                    .for_each(|it| it.ty = it.ty.substitute(generics));
                variants
            }
            _ => Vec::new(),
        }
    }

    /// The `impl` blocks that are for `ty` or take it as an operand, if it is the user's.
    pub(crate) fn implementations(&self, ty: &Ty) -> Vec<Id> {
        match ty.referent().kind {
            Kind::Declared(id, _) if let Some(Item::Type(it)) = self.get(id).as_deref() => {
                it.implementations.clone()
            }
            _ => Vec::new(),
        }
    }

    pub(crate) fn is_enum(&self, ty: &Ty) -> bool {
        match ty.kind {
            Kind::Declared(id, _) => {
                matches!(self.get(id).as_deref(), Some(Item::Type(it)) if it.is_enum)
            }
            _ => matches!(ty.kind, Kind::Option | Kind::Ordering),
        }
    }

    /// The types of the parts that a device keeps of a value. An enum has its discriminant, and then
    /// the members of every variant. Those of the other variants are zero.
    pub(crate) fn slots(&self, ty: &Ty) -> Vec<Ty> {
        match ty.kind {
            Kind::Tuple => ty.args.clone(),
            _ if ty.is_sequence() => vec![ty.args[0].clone(); ty.len().unwrap_or(0) as usize],
            _ => {
                let members = self.variants(ty).into_iter().flat_map(|it| it.members);
                let discriminant = self.is_enum(ty).then(|| Prim::I32.into());
                discriminant.into_iter().chain(members.map(|it| it.ty)).collect()
            }
        }
    }

    /// The slot of the first member of a variant.
    pub(crate) fn first_slot(&self, ty: &Ty, variant: usize) -> usize {
        let before = self.variants(ty)[..variant].iter().map(|it| it.members.len()).sum::<usize>();
        before + usize::from(self.is_enum(ty))
    }

    /// The layout of the item `id`, if it is a `GpuType`.
    pub fn layout(&self, id: Id) -> Option<Type> {
        let Item::Type(definition) = &*self.get(id)? else { return None };
        let members = definition.variants.first()?.members.iter().map(|it| {
            Some(codegen::Member { name: it.wgsl_name.clone(), ty: self.layout_of(&it.ty)? })
        });
        let name = definition.wgsl_name.clone()?;
        Some(Type::Struct(codegen::Struct { name, members: members.collect::<Option<_>>()? }))
    }

    /// The layout of `ty`, if a field can hold it.
    pub(crate) fn layout_of(&self, ty: &Ty) -> Option<Type> {
        match ty.kind {
            Kind::Prim(prim) if prim != Prim::Usize => Some(Type::Scalar(prim.scalar())),
            Kind::Declared(id, _) => self.layout(id),
            Kind::Vec3A => Some(Type::PaddedVec3),
            _ if ty.is_sequence() => Some(Type::array(self.layout_of(&ty.args[0])?, ty.len()?)),
            _ => None,
        }
    }
}
