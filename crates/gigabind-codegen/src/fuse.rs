//! Joins element-wise kernels into one, which runs each of them on an item in turn.
//!
//! Every top-level name of a part gets a prefix that users cannot write. The fields through which the parts use
//! one array become one field.

use std::collections::{HashMap, HashSet};

use crate::generate::{helper_names, role_of, rounding_function};
use crate::text::{Declaration, Keyword, tokens};
use crate::{Access, BindingMode, Field, Kind, Program, Role, Signature, Source, Type, Variant};

const ENTRY: &str = "gb_fused";

/// One of the kernels to join.
#[derive(Clone, Debug)]
pub struct Part<'a> {
    /// It must be [fusable](Program::is_fusable).
    pub program: &'a Program,
    /// For each field that is an element, the number of its array. The fields of one array have the same type,
    /// and lie in different parts.
    pub arrays: Vec<Option<usize>>,
}

/// Where the fields and the sites of a fused kernel come from: each a part, and an index there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origins {
    pub fields: Vec<(usize, usize)>,
    pub sites: Vec<(usize, usize)>,
}

impl Program {
    /// Whether each item touches only its own element of every split field, on one invocation.
    pub fn is_fusable(&self) -> bool {
        let (signature, profile) = (self.signature(), self.profile());
        self.kind() == Kind::Items
            && signature.shape.is_none()
            && !(profile.uses_teams || profile.is_large || profile.prints)
            && signature.fields.iter().all(|it| it.role == Role::Element || !it.role.is_split())
            && !self.links.modes.iter().any(|it| matches!(it, BindingMode::Override { .. }))
    }

    /// The kernel that does what `parts` would do one after another, if their texts can stand together.
    /// An array that `is_temporary` starts as zeros, and is never stored.
    pub fn fuse(parts: &[Part], is_temporary: impl Fn(usize) -> bool) -> Option<Self> {
        let mut fusion = Fusion::default();
        for (number, part) in parts.iter().enumerate() {
            fusion.add(number, part, &is_temporary);
        }
        let Fusion { mut signature, mut sources, body, origins, .. } = fusion;
        let names = Vec::from_iter(parts.iter().map(|it| &*it.program.signature().name));
        signature.name = names.join(" + ");
        signature.entry = Some(ENTRY.to_owned());
        signature.fast_math = parts.first()?.program.signature().fast_math;
        sources.push(Source::new("the chain", &format!("fn {ENTRY}() {{\n{body}}}")));
        let mut fused = Self::read(signature, sources, |_| Ok(())).ok()?;
        fused.origins = origins;
        let has_same_rules = parts.iter().all(|it| it.program.is_precise() == fused.is_precise());
        (has_same_rules && fused.reflect(&Variant::default()).is_ok()).then_some(fused)
    }

    /// For each field of a fused kernel, the part that first has it and its index there.
    pub fn fused_fields(&self) -> &[(usize, usize)] {
        &self.origins.fields
    }
}

#[derive(Default)]
struct Fusion {
    signature: Signature,
    sources: Vec<Source>,
    /// The statements of the entry.
    body: String,
    origins: Origins,
    /// The field of each array so far.
    arrays: HashMap<usize, usize>,
    /// The fields that a part has written since they were last rounded to their stored type.
    unrounded: HashSet<usize>,
}

impl Fusion {
    fn add(&mut self, number: usize, part: &Part, is_temporary: &impl Fn(usize) -> bool) {
        let (program, names) = (part.program, new_names(number, part));
        let Signature { fields, aliases, .. } = program.signature();
        let rename = |name: &str| names.get(name).map_or(name, String::as_str).to_owned();
        let mut written = Vec::new();
        for (index, (field, array)) in fields.iter().zip(&part.arrays).enumerate() {
            let next = self.signature.fields.len();
            let fused = array.map_or(next, |array| *self.arrays.entry(array).or_insert(next));
            let (name, is_temporary) = (rename(&field.name), array.is_some_and(is_temporary));
            if fused == next {
                let role =
                    (role_of(field).renamed)(&field.role, &|text| renamed_words(text, &names));
                let field = Field { name: name.clone(), role, ..field.clone() };
                self.signature.fields.push(if is_temporary {
                    field.into_temporary()
                } else {
                    field
                });
                self.origins.fields.push((number, index));
            }
            let access = &mut self.signature.fields[fused].access;
            if is_temporary || *access == Access::Read && field.is_writable() {
                *access = Access::ReadWrite;
            }
            let is_unrounded = self.unrounded.remove(&fused);
            if array.is_some() && (field.access == Access::Out || is_temporary && fused == next) {
                self.body += &format!("    {name} = {}();\n", field.ty.wgsl());
            } else if is_unrounded && needs_rounding(&field.ty) {
                self.body += &format!("    {}();\n", rounding_function(&name));
            }
            written.extend(field.is_writable().then_some(fused));
        }
        self.unrounded.extend(written);
        self.body += &format!("    {}();\n", rename(&program.entry));
        self.signature.aliases.extend(aliases.iter().map(|(name, ty)| (rename(name), ty.clone())));
        let sites = program.sites.iter().enumerate().filter(|(_, site)| site.is_live);
        self.origins.sites.extend(sites.map(|(site, _)| (number, site)));
        self.sources.push(Source::new(&program.signature().name, &renamed_text(program, &names)));
    }
}

/// A whole integer is the same in a register as in memory.
fn needs_rounding(ty: &Type) -> bool {
    ty.contains(|it| matches!(it, Type::Scalar(scalar) if scalar.is_float() || scalar.size() < 4))
}

/// What each top-level name of a part becomes. The structs of its fields keep theirs.
fn new_names(number: usize, Part { program, arrays }: &Part) -> HashMap<String, String> {
    let Signature { fields, aliases, .. } = program.signature();
    let own = program.live().map(|it| it.name.clone()).chain(aliases.iter().map(|it| it.0.clone()));
    let of_fields =
        fields.iter().flat_map(|it| helper_names(it).into_iter().chain([it.name.clone()]));
    let mut names: HashMap<_, _> =
        own.chain(of_fields).map(|it| (it.clone(), format!("gb_part{number}_{it}"))).collect();
    for (field, array) in fields.iter().zip(arrays) {
        names.extend(array.map(|array| (field.name.clone(), format!("gb_array{array}"))));
        field.ty.visit(&mut |ty| {
            if let Type::Struct(it) = ty {
                names.remove(&it.name);
            }
        });
    }
    names
}

/// The declarations that the kernel runs. A local that hides a top-level name is renamed with it, and so still does.
fn renamed_text(program: &Program, names: &HashMap<String, String>) -> String {
    let mut renamed = String::new();
    let is_wanted =
        |it: &&Declaration| it.keyword == Keyword::Directive || program.is_live(&it.name);
    for declaration in program.kept().filter(is_wanted) {
        let (text, mut copied) =
            (&program.sources()[declaration.source].text, declaration.range.start);
        let mentions = declaration.mentions.iter().map(|it| (&it.range, &it.name));
        let mut words =
            Vec::from_iter(mentions.chain([(&declaration.name_range, &declaration.name)]));
        words.sort_by_key(|(range, _)| range.start);
        for (range, new) in
            words.into_iter().filter_map(|(range, name)| Some((range, names.get(name)?)))
        {
            renamed.extend([&text[std::mem::replace(&mut copied, range.end)..range.start], new]);
        }
        renamed.extend([&text[copied..declaration.range.end], "\n"]);
    }
    renamed
}

/// An expression, with each name that is not a member's renamed.
fn renamed_words(text: &str, names: &HashMap<String, String>) -> String {
    let (mut renamed, mut copied, mut previous) = (String::new(), 0, "");
    for token in tokens(text) {
        if let Some(new) = names.get(token.text).filter(|_| previous != ".") {
            renamed.extend([
                &text[std::mem::replace(&mut copied, token.range().end)..token.start],
                new,
            ]);
        }
        previous = token.text;
    }
    renamed + &text[copied..]
}
