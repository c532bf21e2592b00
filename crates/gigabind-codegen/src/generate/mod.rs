//! Writes the complete shader: the user's text untouched, then the code that feeds it.

mod assemble;
mod codec;
mod entry;
mod memory;
mod roles;
mod template;

use std::ops::Range;

use crate::{Binding, BindingKind, Field, FieldWord, Interface, Place, Program, Resource};
use crate::{Type, Variant, Word};
pub(crate) use roles::helper_names;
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
    /// What the user wrote that led to these bytes of the shader.
    pub(crate) fn place_of(&self, bytes: Range<usize>) -> Place {
        match self.origins.iter().rfind(|(start, _)| *start <= bytes.start) {
            Some((start, Place::Text(source, within))) => {
                let shifted = |at: usize| (at - start + within.start).min(within.end);
                Place::Text(*source, shifted(bytes.start)..shifted(bytes.end))
            }
            Some((_, place)) => place.clone(),
            None => Place::Kernel(None),
        }
    }
}

pub(crate) fn shader(program: &Program, variant: &Variant) -> Shader {
    let mut generator = Generator {
        program,
        variant,
        interface: Interface::default(),
        header_members: Vec::new(),
        pieces: Vec::new(),
        codecs: Vec::new(),
        stages: entry::Stages::default(),
    };
    codec::declare_types(&mut generator);
    // Arrays are numbered in field order, and parameters after them.
    let fields = program.signature().fields.iter().enumerate();
    let (parameters, arrays): (Vec<_>, Vec<_>) =
        fields.partition(|(_, field)| field.role == crate::Role::Parameter);
    for (index, field) in arrays.into_iter().chain(parameters) {
        roles::generate(&mut generator, Subject { index, field });
    }
    entry::generate(&mut generator);
    generator.declare_header();
    assemble::shader(program, generator.pieces, generator.interface)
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
    interface: Interface,
    header_members: Vec<String>,
    /// The generated declarations, each with what it was generated for.
    pieces: Vec<(Place, String)>,
    /// The types that have conversions from and to words so far.
    codecs: Vec<Type>,
    stages: entry::Stages,
}

impl Generator<'_> {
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
        let member = match word {
            Word::Items => "items".to_owned(),
            Word::Groups => "groups".to_owned(),
            Word::FirstLow => "low".to_owned(),
            Word::FirstHigh => "high".to_owned(),
            Word::Replay => "replay".to_owned(),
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

    fn fact(&mut self, subject: Subject, fact: FieldWord) -> String {
        self.word(Word::Field(subject.index, fact))
    }

    /// Takes the next binding, and returns its declaration up to the variable's name.
    fn bind(&mut self, resource: Resource, kind: BindingKind) -> String {
        // wgpu allows no uniform buffer in a group that has a binding array.
        let group = u32::from(matches!(resource, Resource::Pages { .. }));
        let bindings = &mut self.interface.bindings;
        let index = bindings.iter().filter(|binding| binding.group == group).count() as u32;
        bindings.push(Binding { group, index, kind, resource });
        let space = match kind {
            BindingKind::Uniform => "uniform",
            BindingKind::Read => "storage, read",
            BindingKind::ReadWrite => "storage, read_write",
        };
        format!("@group({group}) @binding({index}) var<{space}>")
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
