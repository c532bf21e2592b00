//! Compares the structs that a shader declares itself with the Rust types of the same name.

use std::collections::HashMap;

use naga::common::wgsl::TypeContext;
use naga::{ArraySize, Handle, Module, ScalarKind, TypeInner};

use crate::text::Keyword;
use crate::{BindingMode, Diagnostic, Kind, Program, Scalar, Struct, Type};

pub(super) fn problems(program: &Program) -> Vec<Diagnostic> {
    // For each struct, whether it is ever bound as it is, so that its offsets matter too.
    let mut structs: Vec<&Struct> = Vec::new();
    let mut is_bound = HashMap::new();
    // Linking has compared those that a workgroup kernel binds as they are.
    let fields = program
        .signature()
        .fields
        .iter()
        .enumerate()
        .map(|(index, field)| (program.binding_mode(index), field));
    for (mode, field) in
        fields.filter(|(mode, _)| program.kind() == Kind::Items || **mode == BindingMode::Words)
    {
        field.ty.visit(&mut |ty| {
            if let Type::Struct(it) = ty {
                structs.extend((!is_bound.contains_key(&it.name)).then_some(it));
                *is_bound.entry(&it.name).or_insert(false) |=
                    matches!(mode, BindingMode::Value { .. });
            }
        });
    }
    if structs.iter().all(|it| program.declared(&it.name).is_none()) {
        return Vec::new();
    }
    // What does not parse is reported with the whole shader.
    let Some(module) = parse_types(program, &structs) else { return Vec::new() };
    let problem = |expected: &&Struct| {
        let place = program.declared(&expected.name)?.place();
        let difference = difference(&module, expected, is_bound[&expected.name])?;
        let members = expected.members.iter().map(|it| format!("{}: {}", it.name, it.ty.wgsl()));
        let members = members.collect::<Vec<_>>().join(", ");
        let message = format!("`{}` differs from the Rust struct: {difference}", expected.name);
        Some(
            Diagnostic::new(place, message)
                .help(format!(
                    "in WGSL, the Rust struct is `struct {} {{ {members} }}`",
                    expected.name
                ))
                .help("remove this declaration to have it generated"),
        )
    };
    structs.iter().filter_map(problem).collect()
}

/// A module of the user's types and constants alone, which parses whatever the functions say.
fn parse_types(program: &Program, structs: &[&Struct]) -> Option<Module> {
    let mut text = String::from("enable wgpu_f64; enable f16;");
    for it in program.kept().filter(|it| {
        matches!(it.keyword, Keyword::Struct | Keyword::Override | Keyword::Alias | Keyword::Other)
    }) {
        text += &program.sources()[it.source].text[it.range.clone()];
    }
    for it in structs.iter().filter(|it| program.declared(&it.name).is_none()) {
        text += &it.declaration();
    }
    for (name, ty) in &program.signature().aliases {
        text += &format!("alias {name} = {};", ty.wgsl());
    }
    naga::front::wgsl::parse_str(&text).ok()
}

fn difference(module: &Module, expected: &Struct, is_bound: bool) -> Option<String> {
    let (_, own) = module.types.iter().find(|(_, ty)| ty.name.as_ref() == Some(&expected.name))?;
    let TypeInner::Struct { members, span } = &own.inner else { return None };
    let mut offsets = expected.wgsl_offsets();
    for position in 0..members.len().max(expected.members.len()) {
        let offset = offsets.next().unwrap_or_default();
        let own = members.get(position).map(|it| (it.name.as_deref().unwrap_or_default(), it));
        let difference = match (own, expected.members.get(position)) {
            (Some((name, _)), None) => format!("Rust has no member `{name}`"),
            (None, Some(rust)) => format!("the member `{}` is missing here", rust.name),
            (Some((name, _)), Some(rust)) if name != rust.name => {
                format!("`{name}` stands where Rust has `{}`", rust.name)
            }
            (Some((name, own)), Some(rust)) if !is_same(module, own.ty, &rust.ty) => {
                let here = module.to_ctx().type_to_string(own.ty);
                format!("`{name}` is `{here}` here and `{}` in Rust", rust.ty.wgsl())
            }
            (Some((name, own)), _) if is_bound && u64::from(own.offset) != offset => {
                format!("`{name}` is at byte {} here and is passed at {offset}", own.offset)
            }
            _ => continue,
        };
        return Some(difference);
    }
    let size = Type::Struct(expected.clone()).wgsl_size();
    (is_bound && u64::from(*span) != size)
        .then(|| format!("it is {span} bytes here and is passed as {size}"))
}

/// Structs compare by name, as each is checked in its own right.
fn is_same(module: &Module, own: Handle<naga::Type>, expected: &Type) -> bool {
    let is_scalar = |own: naga::Scalar, expected: Scalar| {
        let kind = match expected.widened() {
            Scalar::U32 | Scalar::U64 => ScalarKind::Uint,
            Scalar::I32 | Scalar::I64 => ScalarKind::Sint,
            _ => ScalarKind::Float,
        };
        own.kind == kind && u64::from(own.width) == expected.widened().size()
    };
    match (&module.types[own].inner, expected) {
        (TypeInner::Scalar(own), Type::Scalar(expected)) => is_scalar(*own, *expected),
        (TypeInner::Vector { size, scalar }, _) => expected
            .as_vector()
            .is_some_and(|(it, len)| len == *size as u32 && is_scalar(*scalar, it)),
        (TypeInner::Matrix { columns, rows, scalar }, _) => {
            expected.as_matrix() == Some((*columns as u32, *rows as u32))
                && is_scalar(*scalar, Scalar::F32)
        }
        (
            TypeInner::Array { base, size: ArraySize::Constant(size), .. },
            Type::Array(element, len),
        ) => {
            let is_array = expected.as_vector().is_none() && expected.as_matrix().is_none();
            is_array && size.get() == *len && is_same(module, *base, element)
        }
        (TypeInner::Struct { .. }, Type::Struct(it)) => {
            module.types[own].name.as_ref() == Some(&it.name)
        }
        _ => false,
    }
}
