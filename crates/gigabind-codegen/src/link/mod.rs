//! How each field reaches the shader, and whether the shader's own declaration of it agrees.

mod buffers;
mod compare;
mod handles;

use naga::common::wgsl::TypeContext;
use naga::{GlobalVariable, Module};

use crate::text::Keyword;
use crate::{BindingKind, Diagnostic, Field, Kind, Leaf, Place, Program, Role, Scalar, Type};
use crate::{check, generate};

/// In an item kernel, larger parameters get a buffer, as every thread copies those in the header.
const HEADER_PARAMETER_BYTES: u64 = 128;

/// A group, and a binding in it.
pub(crate) type Address = (u32, u32);

/// How a field's data reaches the shader.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BindingMode {
    /// As words, which the code of its role converts.
    Words,
    /// A parameter, in the words of the header.
    Header,
    /// A parameter, as the value of an override.
    Override {
        /// What the pipeline calls it.
        key: String,
    },
    /// A parameter, in a binding of its own and in WGSL's layout.
    Value {
        /// How it is declared.
        kind: BindingKind,
        /// Whether it is a small uniform that travels with the commands.
        is_inline: bool,
        /// Its size in WGSL.
        bytes: u64,
        /// Where each scalar goes, unless that is as [`Type::leaves`] says.
        leaves: Option<Vec<Leaf>>,
    },
    /// Bytes that are bound as they are.
    Plain {
        /// How it is declared.
        kind: BindingKind,
        /// How many there may be.
        sizes: Sizes,
    },
    /// A texture or a sampler.
    Handle(BindingKind),
}

/// The sizes, in bytes, that fit the type of a binding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sizes {
    /// The least, which is zero for a bare runtime-sized array.
    pub least: u64,
    /// The greatest.
    pub most: u64,
    /// The distance from each to the next.
    pub step: u64,
}

/// The links of all fields.
#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    pub modes: Vec<BindingMode>,
    /// For each field, where the shader binds it itself.
    pub own: Vec<Option<Address>>,
    /// Every address that the shader's own text uses.
    pub taken: Vec<Address>,
}

/// The user's types and variables with no functions, which parse whatever those say.
fn declarations(program: &Program) -> Result<Module, Diagnostic> {
    check::parse(program, &generate::declarations(program))
}

fn variable<'m>(module: &'m Module, name: &str) -> Option<&'m GlobalVariable> {
    module.global_variables.iter().map(|(_, it)| it).find(|it| it.name.as_deref() == Some(name))
}

fn address(variable: &GlobalVariable) -> Option<Address> {
    variable.binding.as_ref().map(|it| (it.group, it.binding))
}

/// For each field, the name of the variable that group 0 has at the field's position.
pub(crate) fn names_by_position(program: &Program) -> Result<Vec<String>, Diagnostic> {
    let module = declarations(program)?;
    let name_of = |(index, field): (u32, &Field)| {
        let there =
            module.global_variables.iter().filter(|(_, it)| address(it) == Some((0, index)));
        let name =
            there.filter_map(|(_, it)| it.name.clone()).max_by_key(|name| program.is_live(name));
        name.ok_or_else(|| {
            let message =
                format!("the shader has no `@group(0) @binding({index})` for {}", field.name);
            Diagnostic::new(Place::Kernel(None), message)
                .help("inputs are bound from 0 on, and outputs after them")
        })
    };
    (0..).zip(&program.signature().fields).map(name_of).collect()
}

pub(crate) fn all(program: &Program) -> Result<Links, Vec<Diagnostic>> {
    let fields = &program.signature().fields;
    let needs_naga =
        program.kind() != Kind::Items || fields.iter().any(|it| program.is_declared_by_shader(it));
    let module = &needs_naga
        .then(|| declarations(program))
        .transpose()
        .map_err(|it| vec![it])?
        .unwrap_or_default();
    let taken = module.global_variables.iter().filter_map(|(_, it)| address(it)).collect();
    let (mut links, mut problems) = (Links { taken, ..Links::default() }, Vec::new());
    let mut uniforms = buffers::Uniforms::new(module);
    for (index, field) in fields.iter().enumerate() {
        let own = variable(module, &field.name);
        let mode = match &field.role {
            Role::Parameter
                if program
                    .declared(&field.name)
                    .is_some_and(|it| it.keyword == Keyword::Override)
                    || program.is_flag(field) =>
            {
                overridden(module, field)
            }
            Role::Parameter if program.kind() == Kind::Items => Ok(item_parameter(&field.ty)),
            Role::Parameter => buffers::value(program, module, index, own, &mut uniforms),
            Role::Plain { .. } => buffers::plain(program, module, index, own),
            Role::Texture(ty) => handles::texture(program, module, field, *ty, own),
            Role::Sampler => handles::sampler(program, module, field, own),
            _ => Ok(BindingMode::Words),
        };
        match mode {
            Ok(mode) => links.modes.push(mode),
            Err(difference) => problems.push(disagreement(program, module, index, &difference)),
        }
        links.own.push(own.and_then(address));
    }
    if problems.is_empty() { Ok(links) } else { Err(problems) }
}

fn item_parameter(ty: &Type) -> BindingMode {
    if ty.size() <= HEADER_PARAMETER_BYTES {
        return BindingMode::Header;
    }
    BindingMode::Value {
        kind: BindingKind::Read,
        is_inline: false,
        bytes: ty.wgsl_stride(),
        leaves: None,
    }
}

fn overridden(module: &Module, field: &Field) -> Result<BindingMode, String> {
    let mut overrides = module.overrides.iter().map(|(_, it)| it);
    let own =
        overrides.find(|it| it.name.as_ref() == Some(&field.name)).ok_or("it is no override")?;
    match (module.types[own.ty].inner.scalar().and_then(compare::scalar), &field.ty) {
        (Some(Scalar::U64 | Scalar::I64), _) => {
            Err("an override cannot carry 64-bit integers".to_owned())
        }
        (Some(seen), Type::Scalar(rust)) if [*rust, rust.widened()].contains(&seen) => {
            Ok(BindingMode::Override {
                key: own.id.map_or(field.name.clone(), |id| id.to_string()),
            })
        }
        _ => Err(format!(
            "it is `{}` in WGSL and `{}` in Rust",
            module.to_ctx().type_to_string(own.ty),
            field.ty.rust()
        )),
    }
}

/// Shows both sides of a field that does not fit.
fn disagreement(program: &Program, module: &Module, index: usize, difference: &str) -> Diagnostic {
    let field = &program.signature().fields[index];
    let name = &field.name;
    let problem = match program.declared(name) {
        Some(own) if program.signature().binds_by_position => {
            let side = if field.is_writable() { "output" } else { "input" };
            Diagnostic::new(own.place(), format!("`{name}` does not match the {side} at binding {index}: {difference}"))
        }
        Some(own) => Diagnostic::new(own.place(), format!("`{name}` differs from the Rust field: {difference}")),
        None => Diagnostic::new(Place::Field(index, None), format!("`{name}` cannot be bound as it is: {difference}"))
            .help("`#[gpu(whole)]` and `#[gpu(rows = …)]` convert any layout; or change the type to match"),
    };
    let mut problem = problem.help(format!("Rust has `{}`", field.rust()));
    field.ty.visit(&mut |ty| {
        if let Type::Struct(it) = ty {
            problem.help.push(format!("Rust has `{}`", it.rust()));
        }
    });
    if let Some((scalar, 3)) =
        field.ty.as_vector().filter(|_| field.role == Role::Plain { is_single: false })
    {
        let scalar = scalar.rust_name();
        problem.help.push(format!(
            "WGSL pads each `vec3` of an array to four, which `[{scalar}; 4]` matches"
        ));
    }
    if let Some(own) = variable(module, name) {
        problem.help.extend(
            compare::structs_in(module, own.ty).iter().map(|it| format!("WGSL has `{it}`")),
        );
    }
    problem
}

impl Sizes {
    /// Whether a binding of `bytes` fits.
    pub fn allow(&self, bytes: u64) -> bool {
        (self.least..=self.most).contains(&bytes) && (bytes - self.least).is_multiple_of(self.step)
    }
}
