//! One field of an argument struct: how it holds its data, and which role its options give it.

use gigabind_codegen::{Access, Edge, OutOfRange, Reduction, Role};
use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Ident, LitStr};

use super::shaped::{Shaped, recognise};
use crate::element::{Stop, bare, fail, last_segment, type_arguments};
use crate::options::{AS, Form, NAME, Options, Spec};

const OPTIONS: &[Spec] = &[
    ("out", Form::Flag, "out"),
    ("rows", Form::Expression, "rows = cols"),
    ("ragged", Form::Word, "ragged = starts"),
    ("offsets", Form::Flag, "offsets"),
    ("halo", Form::Expression, "halo = 1"),
    ("edge", Form::Word, "edge = clamp"),
    ("whole", Form::Flag, "whole"),
    ("reduce", Form::Path, "reduce = sum"),
    ("identity", Form::TextOrPath, "identity = \"1.0\""),
    ("atomic", Form::Flag, "atomic"),
    ("unordered", Form::Flag, "unordered"),
    ("append", Form::Flag, "append"),
    ("scalar", Form::Flag, "scalar"),
    ("out_of_range", Form::Word, "out_of_range = zero"),
    NAME,
    AS,
];

const ROLES: [&str; 9] =
    ["rows", "ragged", "offsets", "halo", "whole", "reduce", "atomic", "append", "scalar"];

/// What a field's type wraps round its element type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    /// `T`.
    Value,
    /// `&T` or `&mut T`.
    Reference,
    /// `&[T]` or `&mut [T]`.
    HostSlice,
    /// `&Vec<T>` or `&mut Vec<T>`.
    Vec,
    /// `&GpuList<T>` or `&mut GpuList<T>`.
    List,
    /// `Slice<T>` or `SliceMut<T>`.
    AnySlice,
    /// One of ndarray's arrays or an image, or a reference to one. It has zero axes if its type does not tell.
    Shaped { is_reference: bool, axes: usize },
}

pub(super) struct FieldModel {
    pub ident: Ident,
    /// The type as declared.
    pub ty: syn::Type,
    pub options: Options,
    pub holder: Holder,
    pub element: syn::Type,
    pub role: Role,
    pub access: Access,
    pub out_of_range: OutOfRange,
    pub attributes: Vec<Attribute>,
}

impl FieldModel {
    /// `all` are the fields of its struct.
    pub(super) fn read(field: &syn::Field, all: &[&syn::Field]) -> Result<Self, Stop> {
        let options = Options::parse(&field.attrs, OPTIONS)?;
        let Some(ident) = field.ident.clone() else { return Err(Stop::Failed(Vec::new())) };
        let (mut holder, mut is_mutable, mut element) = unwrap(&field.ty);
        // `as` spells out either the element or the field's whole type.
        if let Some(meant) = options.value::<syn::Type>("as") {
            match unwrap(&meant) {
                (Holder::Value, ..) => element = meant,
                (Holder::Shaped { is_reference: false, axes }, _, own)
                    if holder == Holder::Reference =>
                {
                    (holder, element) = (Holder::Shaped { is_reference: true, axes }, own);
                }
                whole => (holder, is_mutable, element) = whole,
            }
        }
        let access = match (is_mutable, options.key("out")) {
            (false, Some(out)) => {
                return fail(
                    out,
                    format!("`{ident}` is not written\nhelp: make it `&mut`, or remove `out`"),
                );
            }
            (false, None) => Access::Read,
            (true, Some(_)) => Access::Out,
            (true, None) => Access::ReadWrite,
        };
        let role = match super::handle::role(&element, holder)? {
            Some(handle) => {
                if let Some(key) = ROLES
                    .iter()
                    .chain(&["edge", "identity", "unordered"])
                    .find_map(|name| options.key(name))
                {
                    return fail(
                        key,
                        format!("`{key}` does not apply to textures and samplers\nhelp: remove it"),
                    );
                }
                element = syn::parse_quote!(u32);
                handle
            }
            None => role(&options, holder, all)?,
        };
        if holder == Holder::List && is_mutable && role != Role::List {
            let help = "give it `#[gpu(append)]`; to read the list, make it `&GpuList<T>`";
            return fail(&field.ty, format!("a list can only be pushed onto\nhelp: {help}"));
        }
        let (ty, attributes, out_of_range) =
            (field.ty.clone(), field.attrs.clone(), out_of_range(&options)?);
        Ok(Self { ident, ty, options, holder, element, role, access, out_of_range, attributes })
    }

    /// The expression of its `rows` or `halo`.
    pub(super) fn extent(&self) -> Option<TokenStream> {
        self.options.tokens("rows").or_else(|| self.options.tokens("halo"))
    }

    /// The fields among `all` that its extent names, each with the mention.
    pub(super) fn extent_inputs<'a>(&self, all: &'a [Self]) -> Vec<(Ident, &'a Self)> {
        let mut names = Vec::new();
        collect_names(self.extent().unwrap_or_default(), &mut names);
        let field_of =
            |name: Ident| all.iter().find(|it| it.ident == name).map(|field| (name, field));
        names.into_iter().filter_map(field_of).collect()
    }

    pub(super) fn check_extent(&self, all: &[Self]) -> Result<(), Stop> {
        let is_known =
            |it: &Self| it.role == Role::Parameter || matches!(it.holder, Holder::Shaped { .. });
        match self.extent_inputs(all).into_iter().find(|(_, field)| !is_known(field)) {
            Some((name, _)) => fail(
                &name,
                format!("`{name}` is not a parameter\nhelp: pass the number in a field of its own"),
            ),
            None => Ok(()),
        }
    }
}

/// The names in `tokens` that are not members or methods.
fn collect_names(tokens: TokenStream, names: &mut Vec<Ident>) {
    // A name after one dot is a member, and one after two is the end of a range.
    let mut dots = 0;
    for token in tokens {
        match &token {
            TokenTree::Group(group) => collect_names(group.stream(), names),
            TokenTree::Ident(name) if dots != 1 => names.push(name.clone()),
            _ => {}
        }
        let is_dot = matches!(token, TokenTree::Punct(mark) if mark.as_char() == '.');
        dots = if is_dot { dots + 1 } else { 0 };
    }
}

/// The holder of `ty`, whether it is mutable, and its element type.
fn unwrap(ty: &syn::Type) -> (Holder, bool, syn::Type) {
    let syn::Type::Reference(reference) = bare(ty) else {
        if let Some(Shaped { element, axes, is_mutable }) = recognise(ty) {
            return (Holder::Shaped { is_reference: false, axes }, is_mutable, element);
        }
        return match (argument_of(ty, "Slice"), argument_of(ty, "SliceMut")) {
            (Some(element), _) => (Holder::AnySlice, false, element),
            (_, Some(element)) => (Holder::AnySlice, true, element),
            _ => (Holder::Value, false, ty.clone()),
        };
    };
    let (holder, element) = match (bare(&reference.elem), argument_of(&reference.elem, "Vec")) {
        (syn::Type::Slice(slice), _) => (Holder::HostSlice, (*slice.elem).clone()),
        (_, Some(element)) => (Holder::Vec, element),
        (other, None) if let Some(Shaped { element, axes, .. }) = recognise(other) => {
            (Holder::Shaped { is_reference: true, axes }, element)
        }
        (other, None) => match argument_of(other, "GpuList") {
            Some(element) => (Holder::List, element),
            None => (Holder::Reference, other.clone()),
        },
    };
    (holder, reference.mutability.is_some(), element)
}

/// The `T` of `wrapper<…, T>`.
fn argument_of(ty: &syn::Type, wrapper: &str) -> Option<syn::Type> {
    let last = last_segment(ty).filter(|last| last.ident == wrapper)?;
    type_arguments(last).pop().cloned()
}

fn role(options: &Options, holder: Holder, all: &[&syn::Field]) -> Result<Role, Stop> {
    for (dependent, on) in [("edge", "halo"), ("identity", "reduce")] {
        if let Some(key) = options.key(dependent).filter(|_| !options.has(on)) {
            return fail(
                key,
                format!(
                    "`{dependent}` belongs to `{on}`\nhelp: add `{on} = …`, or remove `{dependent}`"
                ),
            );
        }
    }
    if let Some(key) = options.key("unordered").filter(|_| !options.has("atomic")) {
        return fail(
            key,
            "`unordered` belongs to `atomic`\nhelp: write `#[gpu(atomic, unordered)]`",
        );
    }
    // With `whole`, `rows` only says how the table is indexed.
    let is_role = |name: &&str| *name != "rows" || !options.has("whole");
    let mut keys =
        ROLES.into_iter().filter(is_role).filter_map(|name| Some((name, options.key(name)?)));
    let is_array = !matches!(holder, Holder::Value | Holder::Reference);
    let Some((name, key)) = keys.next() else {
        return Ok(if is_array { Role::Element } else { Role::Parameter });
    };
    if let Some((other, key)) = keys.next() {
        return fail(
            key,
            format!("a field has one role, and this has `{name}` and `{other}`\nhelp: remove one"),
        );
    }
    let (fits, wanted) = match name {
        "reduce" => (
            matches!(holder, Holder::Reference | Holder::AnySlice | Holder::Shaped { .. }),
            "`&mut T`",
        ),
        "append" => {
            (matches!(holder, Holder::Vec | Holder::List), "`&mut Vec<T>`, or `&mut GpuList<T>`")
        }
        "scalar" => (is_array, "a `Slice<T>` of one element"),
        "atomic" => (is_array, "`&mut [T]`"),
        _ => (is_array, "a slice, such as `&[T]`"),
    };
    if !fits {
        return fail(
            key,
            format!("`{name}` does not fit this field's type\nhelp: make the field {wanted}"),
        );
    }
    Ok(match name {
        "rows" => Role::Rows,
        "halo" => Role::Halo(edge(options, key)?),
        "whole" => Role::Whole { rows: options.has("rows") },
        "reduce" => Role::Reduce(reduction(options)?),
        "ragged" => Role::Ragged { offsets: offsets(options, all)? },
        "offsets" => Role::Offsets,
        "scalar" => Role::Scalar,
        "atomic" if options.has("unordered") => Role::Unordered,
        "atomic" => Role::Atomic,
        _ if holder == Holder::List => Role::List,
        _ => Role::Append,
    })
}

fn offsets(options: &Options, all: &[&syn::Field]) -> Result<usize, Stop> {
    let name = options.tokens("ragged").unwrap_or_default();
    let is_named =
        |field: &&syn::Field| field.ident.as_ref().is_some_and(|it| *it == name.to_string());
    all.iter().position(is_named).map_or_else(
        || {
            fail(
                &name,
                format!("there is no field `{name}`\nhelp: add `#[gpu(offsets)] {name}: &[u32]`"),
            )
        },
        Ok,
    )
}

fn edge(options: &Options, halo: &Ident) -> Result<Edge, Stop> {
    const HELP: &str = "help: write `edge = clamp`, `wrap`, `mirror` or `zero`";
    let Some(word) = options.value::<Ident>("edge") else {
        return fail(halo, format!("a halo must say what lies beyond the border\n{HELP}"));
    };
    match &*word.to_string() {
        "clamp" => Ok(Edge::Clamp),
        "wrap" => Ok(Edge::Wrap),
        "mirror" => Ok(Edge::Mirror),
        "zero" => Ok(Edge::Zero),
        _ => fail(&word, format!("there is no edge `{word}`\n{HELP}")),
    }
}

fn out_of_range(options: &Options) -> Result<OutOfRange, Stop> {
    match options.value::<Ident>("out_of_range") {
        Some(word) if word == "zero" => Ok(OutOfRange::Zero),
        Some(word) if word != "fault" => fail(
            &word,
            format!("there is no rule `{word}`\nhelp: write `out_of_range = zero` or `fault`"),
        ),
        _ => Ok(OutOfRange::Fault),
    }
}

fn reduction(options: &Options) -> Result<Reduction, Stop> {
    let at = options.tokens("reduce").unwrap_or_default();
    let function = at.to_string();
    let built_in = match &*function {
        "sum" => Some(Reduction::Sum),
        "min" => Some(Reduction::Min),
        "max" => Some(Reduction::Max),
        _ => None,
    };
    match (built_in, options.tokens("identity")) {
        (Some(reduction), None) => Ok(reduction),
        (None, Some(identity)) => {
            let identity =
                options.value::<LitStr>("identity").map_or(identity.to_string(), |it| it.value());
            Ok(Reduction::Custom { function, identity })
        }
        (Some(_), Some(identity)) => fail(
            identity,
            format!("`{function}` has an identity of its own\nhelp: remove `identity`"),
        ),
        (None, None) => fail(
            at,
            format!(
                "`{function}` is not `sum`, `min` or `max`\n\
                 help: if it is your own function, add the value that it starts from: `identity = \"…\"` in WGSL, or `identity = CONSTANT` in Rust"
            ),
        ),
    }
}
