//! Writes the complete shader: the user's text untouched, then the code that feeds it.

mod assemble;
mod checks;
mod codec;
mod debug_print;
mod entry;
mod faults;
mod indirect;
mod lengths;
mod mapping;
mod memory;
mod overloads;
mod prints;
mod races;
mod roles;
mod scans;
mod teams;
mod template;
mod workgroups;

use std::ops::Range;

use crate::floats::{DECLARATION_PREFIX, ZERO_FUNCTION, elementary_names};
use crate::text::tokens;
use crate::{Binding, BindingKind, Field, FieldWord, Interface, Place, Program, Resource};
use crate::{KnownBound, Role, Strategy, Type, Variant, Word};
pub use assemble::BROWSER_SUBGROUPS;
pub use checks::CHECK_FUNCTION;
pub(crate) use checks::{Index, describe_index};
pub(crate) use debug_print::{DEBUG_PRINT, resolve_calls};
pub use entry::{ITEM_FUNCTION, ITEM_VARIABLE};
pub use faults::gather_faults;
pub use indirect::{INDIRECT_BYTES, prepare_grid, prepare_items};
pub(crate) use overloads::TESTS;
pub use prints::{PRINT_LINE_FUNCTION, PRINT_WORD_FUNCTION, words_of_scalar};
pub use races::ACCESS_FUNCTION;
pub use roles::{
    CARRY_LEN, LIST_COUNT_BYTES, OrderedLog, Store, append_pushes, count_pushes, merge_fan_in,
    order_pushes,
};
pub(crate) use roles::{
    Problem, RoleCodegen, changes_field, helper_names, is_write, role_of, rounding_function,
};
pub use scans::SCAN_PREFIX;
pub use teams::TEAM_SHARE_BYTES;
pub(crate) use teams::{TEAM_LANE, TEAM_OPERATIONS, TEAM_SIZE, TEAM_SUM};
pub(crate) use template::UNROLL_LIMIT;
use template::wgsl;

/// A complete shader.
#[derive(Clone, Debug)]
pub struct Shader {
    /// Its text.
    pub wgsl: String,
    /// What it must be given.
    pub interface: Interface,
    /// Where each stretch of the text came from, by its first byte, in order.
    origins: Vec<(usize, Place)>,
}

impl Shader {
    /// One of the runtime's own, with bindings of these `kinds` in group 0. The uniform is a header of `words`.
    fn builtin(wgsl: String, kinds: &[BindingKind], words: usize) -> Self {
        let bind = |(index, &kind): (u32, _)| {
            let field = Resource::Field { field: index as usize, page: 0 };
            let resource = if kind == BindingKind::Uniform { Resource::Header } else { field };
            Binding { group: 0, index, kind, resource }
        };
        // Only the length of the header matters here.
        let (bindings, header) = ((0..).zip(kinds).map(bind).collect(), vec![Word::Items; words]);
        Self {
            wgsl,
            interface: Interface { bindings, header, ..Interface::default() },
            origins: Vec::new(),
        }
    }

    /// Whether it has 64-bit integers for [`link_floats`](crate::link_floats) to guard, or declares functions that it has to supply.
    pub fn needs_library(&self) -> bool {
        self.interface.needs.int64
            || tokens(&self.wgsl).any(|token| token.text.starts_with(DECLARATION_PREFIX))
    }

    /// What the user wrote that led to these bytes of the shader.
    pub fn place_of(&self, bytes: Range<usize>) -> Place {
        let begun = self.origins.partition_point(|(start, _)| *start <= bytes.start);
        match self.origins[..begun].last() {
            Some((start, Place::Text(source, within))) => {
                let shifted = |at: usize| (at - start + within.start).min(within.end);
                Place::Text(*source, shifted(bytes.start)..shifted(bytes.end))
            }
            Some((_, place)) => place.clone(),
            None => Place::Kernel(None),
        }
    }
}

/// How much of a shader to write.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// All that the runtime needs.
    Whole,
    /// The same with the user's entry point as it is, so that naga can judge that.
    Unwrapped,
    /// The user's entry point as it is, and the declarations.
    Bare,
    /// No functions.
    Declarations,
}

pub(crate) fn shader(program: &Program, variant: &Variant, scope: Scope) -> Shader {
    let mut generator = Generator::new(program, variant, scope);
    codec::declare_types(&mut generator);
    // Arrays are numbered in field order, and parameters after them.
    let fields = program.signature().fields.iter().enumerate();
    let (parameters, arrays): (Vec<_>, Vec<_>) =
        fields.partition(|(_, field)| field.role == Role::Parameter);
    let merged = variant
        .merge
        .map(|it| Subject { index: it.field, field: &program.signature().fields[it.field] });
    let has_parameters = merged.is_none_or(|it| it.field.custom_reduction().is_some());
    let arrays = arrays.into_iter().filter(|_| merged.is_none());
    for (index, field) in arrays.chain(parameters.into_iter().filter(|_| has_parameters)) {
        roles::generate(&mut generator, Subject { index, field });
    }
    generator.declare_assertions();
    prints::declare(&mut generator);
    if scope != Scope::Bare {
        match (&program.compute, merged.zip(variant.merge)) {
            (Some(entry), _) => workgroups::generate(&mut generator, entry),
            (_, Some((subject, merge))) => {
                roles::generate_merge(&mut generator, subject, merge.stores)
            }
            _ => entry::generate(&mut generator),
        }
        if program.is_precise() || generator.may_be_linked() {
            generator.zero();
        }
        generator.declare_header();
    }
    generator.interface.bindings.sort_by_key(|binding| (binding.group, binding.index));
    let team = program.profile().uses_teams.then_some(variant);
    resolve_calls(assemble::shader(generator), team, |name| program.call_of(name).is_some())
}

/// The user's declarations, and a variable whose type shows how WGSL lays out each other field.
pub(crate) fn declarations(program: &Program) -> Shader {
    let variant = Variant::default();
    let mut generator = Generator::new(program, &variant, Scope::Declarations);
    if !program.signature().binds_by_position {
        codec::declare_types(&mut generator);
        for (index, field) in program.signature().fields.iter().enumerate() {
            let text = match program.is_flag(field) {
                true => "override $X: bool;".to_owned(),
                false if program.is_declared_by_shader(field) => continue,
                false => format!(
                    "var<private> {}: array<{}, 2>;",
                    probe_name(index),
                    field.ty.bound_wgsl()
                ),
            };
            generator.declare(Subject { index, field }, &text);
        }
    }
    assemble::shader(generator)
}

pub(crate) fn probe_name(field: usize) -> String {
    format!("gb_probe{field}")
}

/// The field that code is being generated for.
#[derive(Clone, Copy)]
struct Subject<'a> {
    index: usize,
    field: &'a Field,
}

impl Subject<'_> {
    fn place(&self) -> Place {
        Place::Field(self.index, None)
    }

    fn kind(&self) -> BindingKind {
        if self.field.is_writable() { BindingKind::ReadWrite } else { BindingKind::Read }
    }

    /// `template`, with `$X` as the field's name and `$T` as its type.
    fn fill(&self, template: &str) -> String {
        wgsl!(template, X = self.field.name, T = self.field.ty.wgsl())
    }
}

struct Generator<'a> {
    program: &'a Program,
    variant: &'a Variant,
    scope: Scope,
    interface: Interface,
    header_members: Vec<String>,
    /// The generated declarations, each with what it was generated for.
    pieces: Vec<(Place, String)>,
    /// The types that have conversions from and to words so far.
    codecs: Vec<Type>,
    /// The expressions that checks compare with.
    bounds: Vec<String>,
    sections: entry::Sections,
}

impl<'a> Generator<'a> {
    fn new(program: &'a Program, variant: &'a Variant, scope: Scope) -> Self {
        Self {
            program,
            variant,
            scope,
            interface: Interface::default(),
            header_members: Vec::new(),
            pieces: Vec::new(),
            codecs: Vec::new(),
            bounds: Vec::new(),
            sections: entry::Sections::default(),
        }
    }

    /// Adds a declaration that belongs to no field, unless it is there already.
    fn shared(&mut self, text: impl Into<String>) {
        let piece = (Place::Kernel(None), text.into());
        if !self.pieces.contains(&piece) {
            self.pieces.push(piece);
        }
    }

    /// Adds a declaration for `subject`, filling in its name and type.
    fn declare(&mut self, subject: Subject, template: &str) {
        self.pieces.push((subject.place(), subject.fill(template)));
    }

    /// Whether the user's text calls the helper `{field}_{suffix}`.
    fn calls(&self, subject: Subject, suffix: &str) -> bool {
        self.program.call_of(&format!("{}_{suffix}", subject.field.name)).is_some()
    }

    /// An expression for `word`, which joins the header on first use.
    fn word(&mut self, word: Word) -> String {
        if let Some(indirect) = self.indirect_word(word) {
            return indirect;
        }
        let member = match word {
            Word::Items => "items".to_owned(),
            Word::Groups => "groups".to_owned(),
            Word::Rounds => "rounds".to_owned(),
            Word::FirstLow => "low".to_owned(),
            Word::FirstHigh => "high".to_owned(),
            Word::StartLow => "start_low".to_owned(),
            Word::StartHigh => "start_high".to_owned(),
            Word::Launch => "launch".to_owned(),
            Word::Zero => "zero".to_owned(),
            Word::PrintWords => "print_words".to_owned(),
            Word::Replay => "replay".to_owned(),
            Word::FirstPusher => "pusher".to_owned(),
            Word::Pushers => "pushers".to_owned(),
            Word::Shape(axis) => format!("shape{axis}"),
            Word::Origin(axis) => format!("origin{axis}"),
            Word::Field(field, fact) => {
                let fact = format!("{fact:?}").replace(['(', ')'], "").to_lowercase();
                format!("{fact}_of_{}", self.program.signature().fields[field].name)
            }
        };
        if !self.interface.header.contains(&word) {
            self.interface.header.push(word);
            self.header_members.push(format!("    {member}: u32,\n"));
        }
        format!("gb_header.{member}")
    }

    /// An expression for a zero that no compiler can know.
    fn zero(&mut self) -> String {
        let word = self.word(Word::Zero);
        self.shared(format!("fn {ZERO_FUNCTION}() -> u32 {{ return {word}; }}"));
        format!("{ZERO_FUNCTION}()")
    }

    /// Whether the shader has 64-bit integers, or both `f64` and functions that only the library has for it.
    fn may_be_linked(&self) -> bool {
        let own = self.program.sources().iter().map(|source| &*source.text);
        let needs = assemble::needs(own.chain(self.pieces.iter().map(|(_, text)| &**text)));
        needs.int64
            || needs.float64 && elementary_names().any(|name| self.program.call_of(name).is_some())
    }

    fn fact(&mut self, subject: Subject, fact: FieldWord) -> String {
        let bound_of = |field: usize| role_of(&self.program.signature().fields[field]).bound;
        let known = self.variant.known_bound(subject.index);
        match known.filter(|_| bound_of(subject.index) == Some(fact)) {
            // A literal would make constant expressions, whose overflows are errors.
            Some(KnownBound::Constant(value)) => {
                self.shared(format!("fn gb_known{value}() -> u32 {{ return {value}u; }}"));
                format!("gb_known{value}()")
            }
            Some(KnownBound::SameAs(other)) => {
                self.word(Word::Field(other, bound_of(other).unwrap_or(fact)))
            }
            None => self.word(Word::Field(subject.index, fact)),
        }
    }

    /// Where a field that is not paged starts in its binding, in bytes. The mask changes nothing, but it lets a
    /// driver drop the one that it would otherwise need for each access.
    fn offset(&mut self, subject: Subject) -> String {
        let offset = self.fact(subject, FieldWord::Offset);
        let words = Some(4).filter(|_| subject.field.ty.size().is_multiple_of(4));
        match self.program.vector_bytes(subject.index, self.variant).or(words) {
            Some(unit) if !self.variant.is_for_cpu => format!("({offset} & ~{}u)", unit - 1),
            _ => offset,
        }
    }

    fn strategy(&self, subject: Subject) -> Strategy {
        self.variant.strategy(subject.index)
    }

    /// Takes the next free binding, and returns its declaration up to the variable's name.
    fn bind(&mut self, resource: Resource, kind: BindingKind) -> String {
        let (taken, bindings) = (&self.program.links.taken, &mut self.interface.bindings);
        // wgpu allows no uniform buffer in a group that has a binding array.
        let group = match resource {
            Resource::Pages { .. } => {
                taken.iter().map(|(group, _)| *group).max().unwrap_or(0).saturating_add(1)
            }
            _ => 0,
        };
        let is_free = |index: &u32| {
            !taken.contains(&(group, *index))
                && bindings.iter().all(|it| (it.group, it.index) != (group, *index))
        };
        let index = (0..).find(is_free).unwrap_or_default();
        bindings.push(Binding { group, index, kind, resource });
        let space = match kind {
            BindingKind::Uniform => "<uniform>",
            BindingKind::Read => "<storage, read>",
            BindingKind::ReadWrite => "<storage, read_write>",
            BindingKind::Texture(..) | BindingKind::Sampler { .. } => "",
        };
        format!("@group({group}) @binding({index}) var{space}")
    }

    /// Binds a field under its own name as a `ty`, or where the shader has declared it.
    fn declare_resource(
        &mut self,
        subject: Subject,
        resource: Resource,
        kind: BindingKind,
        ty: &str,
    ) {
        let Program { links, .. } = self.program;
        let Some((group, index)) = links.own[subject.index] else {
            let binding = self.bind(resource, kind);
            return self.declare(subject, &format!("{binding} $X: {ty};"));
        };
        // Entry points may give one binding to different variables, and only this one's counts.
        let rivals = self.program.signature().fields.iter().zip(&links.own).enumerate();
        let rivals = rivals.filter(|(_, (_, own))| **own == Some((group, index)));
        let winner = rivals.max_by_key(|(_, (field, _))| self.program.is_live(&field.name));
        if winner.is_some_and(|(field, _)| field == subject.index) {
            self.interface.bindings.push(Binding { group, index, kind, resource });
        }
    }

    fn declare_bound(&mut self, subject: Subject, kind: BindingKind, ty: &str) {
        self.declare_resource(subject, Resource::Field { field: subject.index, page: 0 }, kind, ty);
    }

    /// Takes the binding of a field that is not paged.
    fn bind_field(&mut self, subject: Subject) -> String {
        self.bind(Resource::Field { field: subject.index, page: 0 }, subject.kind())
    }

    fn declare_header(&mut self) {
        let binding = match 4 * self.header_members.len() <= self.variant.immediate_bytes as usize {
            true => "var<immediate>".to_owned(),
            false => self.bind(Resource::Header, BindingKind::Uniform),
        };
        let members = self.header_members.concat();
        self.shared(format!("struct gb_Header {{\n{members}}}\n{binding} gb_header: gb_Header;"));
    }
}
