//! The methods and constants of `core`, glam, num-complex and the views.
//!
//! They are written in the subset itself, in the files of `methods/`. An `impl` there is named after a family of
//! types, and a method is checked anew for each type that uses it, as a template is. It can name these:
//!
//! | Name | Meaning |
//! |---|---|
//! | `T`, `N` | The element of `Self` and its length, or the item of an iterator |
//! | `T`, `M`, `N` | The lanes of a group along each axis |
//! | `Unsigned`, `Signed` | The integers of the same width |
//! | `Iter<T>`, `Vector<T, N>` | Any iterator, and any of glam's vectors |
//! | `wgsl!("abs($0)", x)` | A WGSL expression |
//!
//! A method with no body is one that `lower` knows. One that starts with `_` is hidden from users.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::LazyLock;

use crate::front::scope::Scope;
use crate::infer::Checker;
use crate::ir::{Bound, Item, Items, Kind, Prim, Signature, Ty};
use crate::stop::{Result, mistyped};

const FILES: [&str; 6] = [
    include_str!("../methods/integers.rs"),
    include_str!("../methods/floats.rs"),
    include_str!("../methods/collections.rs"),
    include_str!("../methods/glam.rs"),
    include_str!("../methods/complex.rs"),
    include_str!("../methods/views.rs"),
];

const IMPLICIT: [&str; 6] = ["Self", "T", "M", "N", "Unsigned", "Signed"];

/// The methods that Rust finds in a trait, and not in the type itself.
pub(crate) const OF_TRAITS: [&str; 9] =
    ["min", "max", "clamp", "cmp", "partial_cmp", "clone", "into", "cast", "inverse_sqrt"];

/// The text of one method or constant.
#[derive(Clone, Copy)]
pub(crate) struct Builtin {
    family: &'static str,
    name: &'static str,
    text: &'static str,
}

/// What a method is looked up in.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'t> {
    Type(&'t Ty),
    /// A type parameter, or a number whose type is not known yet.
    Bounded(Bound),
}

/// Parsing them all would slow every build, so they are told apart by their indentation.
static ALL: LazyLock<Vec<Builtin>> = LazyLock::new(|| {
    let mut all = Vec::new();
    for block in FILES.iter().flat_map(|file| file.split("\nimpl ").skip(1)) {
        let family = block.split(' ').next().unwrap_or_default();
        let block = block.split("\n}").next().unwrap_or_default();
        let starts = block.match_indices("\n    ").map(|(at, _)| at + 5);
        let starts = Vec::from_iter(
            starts.filter(|at| ["fn ", "const "].iter().any(|it| block[*at..].starts_with(it))),
        );
        for (number, &start) in starts.iter().enumerate() {
            let text = &block[start..starts.get(number + 1).map_or(block.len(), |it| *it)];
            all.push(Builtin {
                family,
                name: text.split([' ', '(', '<', ':']).nth(1).unwrap_or_default(),
                text,
            });
        }
    }
    all
});

/// The families that `owner` is in, the narrowest first.
fn families(owner: Owner) -> Vec<String> {
    let ty = match owner {
        Owner::Type(ty) => ty,
        Owner::Bounded(Bound::Number) => return words("Number Bounds"),
        Owner::Bounded(Bound::Integer) => return words("Fixed Integer Number Bounds"),
        Owner::Bounded(Bound::Float) => return words("Float Number Bounds"),
        Owner::Bounded(_) => return Vec::new(),
    };
    let (element, len) = (ty.args.first().and_then(Ty::prim), ty.len().unwrap_or(0));
    words(&match &ty.kind {
        Kind::Prim(Prim::Bool) => "Bool Plain".to_owned(),
        Kind::Prim(Prim::Usize) => "Usize Unsigned Integer Number Plain".to_owned(),
        Kind::Prim(it) if it.is_signed() => {
            format!("Bits{} Signed Fixed Integer Number Plain", it.bits())
        }
        Kind::Prim(it) if it.is_integer() => {
            format!("{it:?} Bits{} Unsigned Fixed Integer Number Plain", it.bits())
        }
        Kind::Prim(it) if it.is_float() => format!("{it:?} Float Number Plain"),
        Kind::Prim(it) => format!("{it:?} Half Plain"),
        Kind::Vector if element == Some(Prim::Bool) => format!("Vector{len} Mask Plain"),
        Kind::Vector if element.is_some_and(Prim::is_float) => {
            format!("Vector{len} FloatVector Vector Plain")
        }
        Kind::Vector => format!("Vector{len} Vector Plain"),
        Kind::Matrix => format!("Matrix{len} Matrix Plain"),
        Kind::Vec3A => "Vec3A Vector3 FloatVector Vector Plain".to_owned(),
        Kind::Quat | Kind::Complex | Kind::Ordering => format!("{:?} Plain", ty.kind),
        Kind::Array | Kind::Slice | Kind::Option => format!("{:?}", ty.kind),
        Kind::Iter(_) => "Iterator".to_owned(),
        Kind::View(view) => format!("{view:?}"),
        Kind::Tuple if ty.args.is_empty() => "Functions".to_owned(),
        _ => String::new(),
    })
}

fn words(text: &str) -> Vec<String> {
    text.split_whitespace().map(str::to_owned).collect()
}

fn members(owner: Owner) -> impl Iterator<Item = Builtin> {
    families(owner)
        .into_iter()
        .flat_map(|family| ALL.iter().copied().filter(move |it| it.family == family))
}

pub(crate) fn find(owner: Owner, name: &str) -> Option<Builtin> {
    let (families, named) =
        (families(owner), Vec::from_iter(ALL.iter().filter(|it| it.name == name)));
    families.iter().find_map(|family| named.iter().find(|it| it.family == family)).map(|it| **it)
}

/// What users can name, in order.
pub(crate) fn names(owner: Owner) -> Vec<&'static str> {
    let mut names =
        Vec::from_iter(members(owner).map(|it| it.name).filter(|it| !it.starts_with('_')));
    names.sort_unstable();
    names.dedup();
    names
}

/// The types of [`IMPLICIT`], which come before a method's own generic arguments in its signature.
pub(crate) fn implicit_generics(owner: &Ty) -> Vec<Ty> {
    let unsigned = owner.prim().map_or(owner.clone(), |it| it.unsigned().into());
    let signed =
        Prim::named(&unsigned.to_string().replace('u', "i")).map_or(owner.clone(), Ty::from);
    let [first, second, last] = [owner.args.first(), owner.args.get(1), owner.args.last()]
        .map(|it| it.cloned().unwrap_or_else(Ty::unit));
    vec![owner.clone(), first.texel().unwrap_or(first), second, last, unsigned, signed]
}

/// The address of a method's text, and its generic arguments.
type InstanceKey = (*const u8, Vec<Ty>);

// What has been checked is kept for the next macro that this thread expands.
thread_local! {
    static SIGNATURES: RefCell<HashMap<*const u8, Rc<Signature>>> = RefCell::default();
    static INSTANCES: RefCell<HashMap<InstanceKey, Rc<Item>>> = RefCell::default();
}

impl Builtin {
    pub(crate) fn is_constant(self) -> bool {
        self.text.starts_with("const ")
    }

    /// A constant is read as a function with no parameters.
    fn parse(self) -> Result<syn::TraitItemFn> {
        let line = self.text.lines().next().unwrap_or_default().trim_end_matches(';');
        let function = line.replacen("const", "fn", 1).replacen(": ", "() -> ", 1);
        Ok(syn::parse_str(&match function.split_once(" = ") {
            _ if !self.is_constant() => self.text.to_owned(),
            Some((head, value)) => format!("{head} {{ {value} }}"),
            None => function + ";",
        })?)
    }

    pub(crate) fn signature(self) -> Result<Rc<Signature>> {
        if let Some(known) = SIGNATURES.with_borrow(|it| it.get(&self.text.as_ptr()).cloned()) {
            return Ok(known);
        }
        let items = Items::default();
        let scope = Scope::builtin(&items);
        let mut checker = Checker::new(&scope);
        IMPLICIT.iter().for_each(|name| checker.generic(name, Bound::Any));
        let signature = Rc::new(checker.signature(&self.parse()?.sig)?);
        SIGNATURES.with_borrow_mut(|it| it.insert(self.text.as_ptr(), Rc::clone(&signature)));
        Ok(signature)
    }
}

/// The method `name` of the first of `generics`, checked for them all. There is none if it has no body.
pub(crate) fn instance(items: &Items, name: &str, generics: &[Ty]) -> Result<Option<Rc<Item>>> {
    let Some(builtin) = find(Owner::Type(&generics[0]), name) else {
        return mistyped(name, "there is no such method");
    };
    let key = (builtin.text.as_ptr(), generics.to_vec());
    if let Some(known) = INSTANCES.with_borrow(|it| it.get(&key).cloned()) {
        return Ok(Some(known));
    } else if !builtin.text.contains(if builtin.is_constant() { " = " } else { " {" }) {
        return Ok(None);
    }
    let (syntax, scope) = (builtin.parse()?, Scope::builtin(items));
    let (mut checker, signature) = (Checker::new(&scope), builtin.signature()?);
    let names = IMPLICIT.into_iter().chain(signature.generics.iter().map(|it| &*it.name));
    let types = implicit_generics(&generics[0]).into_iter().chain(generics[1..].iter().cloned());
    names.zip(types).for_each(|(name, ty)| checker.alias(name, ty));
    let Some(block) = &syntax.default else { return Ok(None) };
    let item = Rc::new(Item::Function(checker.function(&syntax.sig, block)?.0));
    INSTANCES.with_borrow_mut(|it| it.insert(key, Rc::clone(&item)));
    Ok(Some(item))
}
