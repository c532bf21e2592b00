//! Names that WGSL reserves, or that two things would share.

use std::collections::HashMap;

use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};

use crate::generate::{DEBUG_PRINT, TEAM_LANE, TEAM_OPERATIONS, TEAM_SIZE, helper_names, role_of};
use crate::text::{Keyword, TokenKind, tokens};
use crate::{Diagnostic, Field, Place, Program, Signature, Type};

/// The prefix of every generated name.
const PREFIX: &str = "gb_";

const RENAME: &str = "give it another name in WGSL with `#[gpu(name = \"…\")]`";

/// The built-in names that generated code relies on, apart from vector and matrix types.
const RELIED_ON: &[&str] = &[
    "array",
    "arrayLength",
    "atomic",
    "atomicAdd",
    "atomicAnd",
    "atomicCompareExchangeWeak",
    "atomicExchange",
    "atomicLoad",
    "atomicMax",
    "atomicMin",
    "atomicOr",
    "atomicStore",
    "atomicXor",
    "binding_array",
    "bitcast",
    "bool",
    "f16",
    "f32",
    "f64",
    "i32",
    "i64",
    "sampler",
    "select",
    "storageBarrier",
    "textureDimensions",
    "textureLoad",
    "textureStore",
    "u32",
    "u64",
    "workgroupBarrier",
];

/// Why `name` cannot name a struct's member in WGSL, if it cannot.
pub fn reserved_name(name: &str) -> Option<String> {
    let is_word = tokens(name).map(|token| (token.kind, token.text)).eq([(TokenKind::Word, name)]);
    if !is_word || name == "_" || name.starts_with("__") {
        return Some(format!("`{}` is not a valid name in WGSL", name.escape_debug()));
    }
    RESERVED.contains(&name).then(|| format!("`{name}` is a reserved word in WGSL"))
}

/// Why `name` cannot be declared at the top level, if it cannot.
fn unavailable(name: &str) -> Option<String> {
    let is_shaped = matches!(
        name.as_bytes(),
        [b'v', b'e', b'c', b'2'..=b'4'] | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4']
    );
    if is_shaped || RELIED_ON.contains(&name) {
        return Some(format!("`{name}` would hide a built-in that the generated code needs"));
    }
    name.starts_with(PREFIX)
        .then(|| format!("names that begin with `{PREFIX}` belong to the generated code"))
}

/// Whether the field at `index` can have its name in a kernel that was translated from Rust, and so may call any function.
pub fn usable_name(Signature { fields, .. }: &Signature, index: usize) -> bool {
    const OURS: [&str; 7] =
        [DEBUG_PRINT, "kernel", "index", "index64", "coord", "is_nan", "is_finite"];
    let name = &fields[index].name;
    let is_struct = |ty: &Type| matches!(ty, Type::Struct(it) if it.name == *name);
    let is_taken = |(other, it): (usize, &Field)| {
        other != index && it.name == *name
            || helper_names(it).contains(name)
            || it.ty.contains(is_struct)
    };
    reserved_name(name).or_else(|| unavailable(name)).is_none()
        && !BUILTIN_IDENTIFIERS.contains(&&**name)
        && !OURS
            .into_iter()
            .chain([TEAM_LANE, TEAM_SIZE])
            .chain(TEAM_OPERATIONS)
            .any(|it| it == name)
        && !fields.iter().enumerate().any(is_taken)
}

/// What a top-level name of the signature stands for.
#[derive(PartialEq)]
enum Meaning {
    Field(usize),
    Struct(Type),
    Alias,
}

/// Each name that the signature declares, and the place to blame for it.
fn declared_names(program: &Program) -> Vec<(&str, Meaning, Place)> {
    let signature = program.signature();
    let mut names = Vec::new();
    for (name, _) in &signature.aliases {
        names.push((&**name, Meaning::Alias, Place::Kernel(Some("types"))));
    }
    for (index, field) in signature.fields.iter().enumerate() {
        field.ty.visit(&mut |ty| {
            if let Type::Struct(it) = ty
                && !program.is_declared_by_shader(field)
            {
                names.push((&*it.name, Meaning::Struct(ty.widened()), Place::Field(index, None)));
            }
        });
        names.push((&*field.name, Meaning::Field(index), Place::Field(index, Some("name"))));
    }
    names
}

pub(super) fn in_signature(program: &Program) -> Vec<Diagnostic> {
    let mut seen = HashMap::new();
    let mut problems = Vec::new();
    for (name, meaning, place) in declared_names(program) {
        let message = match (seen.get(name), &meaning) {
            (None, _) => reserved_name(name).or_else(|| unavailable(name)),
            (Some(earlier), _) if *earlier == meaning => None,
            (Some(Meaning::Struct(_)), Meaning::Struct(_)) => {
                Some(format!("two different structs are both named `{name}`"))
            }
            (Some(_), _) => Some(format!("the name `{name}` is taken by another field or type")),
        };
        problems.extend(message.map(|message| Diagnostic::new(place, message).help(RENAME)));
        seen.entry(name).or_insert(meaning);
    }
    // A type that is described at run time can have any text for a name.
    for (index, field) in program.signature().fields.iter().enumerate() {
        field.ty.visit(&mut |ty| {
            let Type::Struct(it) = ty else { return };
            let own = program.is_declared_by_shader(field).then_some(&it.name);
            let names = it.members.iter().map(|member| &member.name).chain(own);
            let messages = names.filter_map(|name| reserved_name(name));
            problems.extend(messages.map(|it| Diagnostic::new(Place::Field(index, None), it)));
        });
    }
    problems
}

pub(super) fn in_text(program: &Program) -> Vec<Diagnostic> {
    let signature = program.signature();
    let mut problems = Vec::new();
    for (name, meaning, _) in declared_names(program) {
        let is_struct = matches!(meaning, Meaning::Struct(_));
        let is_variable = matches!(meaning, Meaning::Field(index) if role_of(&signature.fields[index]).has_variable);
        let problem = match (program.declared(name), program.call_of(name)) {
            _ if matches!(meaning, Meaning::Field(index) if program.is_declared_by_shader(&signature.fields[index])) => continue,
            (Some(own), _) if is_struct && own.keyword == Keyword::Struct => continue,
            (Some(own), _) => {
                Diagnostic::new(own.place(), format!("`{name}` is already declared by the Rust struct"))
                    .help("remove this declaration, or rename one of them; in Rust, with `#[gpu(name = \"…\")]`")
            }
            (None, Some(call)) if is_variable => {
                Diagnostic::new(call, format!("the field `{name}` hides the function of that name")).help(RENAME)
            }
            (None, _) => continue,
        };
        if !problems.contains(&problem) {
            problems.push(problem);
        }
    }
    // A field that is there under its own name needs no accessor, and existing shaders use such names.
    let needs_helpers = |field: &&Field| !role_of(field).allows_own_binding;
    for helper in signature.fields.iter().filter(needs_helpers).flat_map(helper_names) {
        problems.extend(program.declared(&helper).map(|own| {
            Diagnostic::new(own.place(), format!("`{helper}` is the name of a field's accessor"))
                .help("rename this, or the field with `#[gpu(name = \"…\")]`")
        }));
    }
    for declaration in program.kept().filter(|it| program.sources()[it.source].origins.is_none()) {
        let mentions = declaration.mentions.iter().filter(|it| it.name.starts_with(PREFIX));
        let names = mentions.map(|it| (&it.name, &it.range));
        let mut names = [(&declaration.name, &declaration.name_range)].into_iter().chain(names);
        problems.extend(names.find_map(|(name, range)| {
            let place = Place::Text(declaration.source, range.clone());
            Some(Diagnostic::new(place, unavailable(name)?).help("choose another name"))
        }));
    }
    problems
}
