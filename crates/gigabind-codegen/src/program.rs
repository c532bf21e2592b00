//! A signature and its shader text, taken together.

use crate::analysis::Analysis;
use crate::entry::{self, is_entry};
use crate::fuse::Origins;
use crate::generate::{Scope, role_of};
use crate::link::{self, Links};
use crate::sites::{self, Site};
use crate::text::{ComputeEntry, Declaration, Keyword, Outline, check_constants, tokens};
use crate::{
    BindingMode, Checked, Diagnostic, Field, Kind, Place, Profile, Role, Scalar, Shader, Signature,
    Source, Strategy, Type, Variant,
};
use crate::{check, generate};

/// A thread that moves this many bytes of an array at once saturates device memory.
pub(crate) const BYTES_PER_THREAD: u64 = 16;

/// A kernel whose shaders can be generated.
#[derive(Clone, Debug)]
pub struct Program {
    signature: Signature,
    sources: Vec<Source>,
    kind: Kind,
    profile: Profile,
    pub(crate) outline: Outline,
    pub(crate) entry: String,
    /// Present in a workgroup kernel.
    pub(crate) compute: Option<ComputeEntry>,
    pub(crate) links: Links,
    pub(crate) sites: Vec<Site>,
    pub(crate) analysis: Analysis,
    /// Empty unless it is fused.
    pub(crate) origins: Origins,
    /// The fields that may be bound as quads.
    in_quads: Vec<usize>,
    /// For each declaration, whether the kernel runs it.
    live: Vec<bool>,
    /// For each declaration, whether it stays: one that only other kernels use does not.
    pub(crate) kept: Vec<bool>,
}

impl Program {
    /// Whether the kernel reads the elements of a `rows` or `whole` field.
    pub fn reads_elements(&self, field: &Field) -> bool {
        ["at", "at4"].iter().any(|it| self.call_of(&format!("{}_{it}", field.name)).is_some())
    }

    /// Whether the shader has `_at4` or `_set4` for `field`, even if only an unused function calls it.
    pub fn calls_quads(&self, field: &Field) -> bool {
        ["at4", "set4"].iter().any(|it| self.call_of(&format!("{}_{it}", field.name)).is_some())
    }

    /// Reads `sources`, the kernel's own first, and checks its declarations against the fields.
    /// With no sources, it is bindings only.
    pub fn new(signature: Signature, sources: Vec<Source>) -> Result<Self, Vec<Diagnostic>> {
        Self::read(signature, sources, |it| check::signature(it).and_then(|()| check::text(it)))
    }

    /// `check` sees the program before its fields are linked.
    pub(crate) fn read(
        mut signature: Signature,
        sources: Vec<Source>,
        check: fn(&Self) -> Result<(), Vec<Diagnostic>>,
    ) -> Result<Self, Vec<Diagnostic>> {
        let only = |problem| vec![problem];
        let outline = Outline::new(&sources).map_err(only)?;
        check_constants(&outline, &sources).map_err(only)?;
        let found = (!sources.is_empty())
            .then(|| entry::find(&signature, &outline))
            .transpose()
            .map_err(only)?;
        let kind = found.map_or(Kind::Bindings, |(kind, _)| kind);
        for field in signature.fields.iter_mut().filter(|_| kind != Kind::Items) {
            let is_single = field.role == Role::Parameter && field.is_writable();
            if is_single || field.role == Role::Element {
                field.role = Role::Plain { is_single };
            }
        }
        let (live, kept) = live_and_kept(&signature, &outline, found);
        let declaration = found.map(|(_, index)| &outline.declarations[index]);
        let compute = declaration
            .filter(|_| kind == Kind::Workgroups)
            .map(|it| ComputeEntry::read(it, &outline, &sources));
        let (compute, entry) = (
            compute.transpose().map_err(only)?,
            declaration.map_or(String::new(), |it| it.name.clone()),
        );
        let (profile, links, sites, analysis, origins, in_quads) = Default::default();
        let mut program = Self {
            signature,
            sources,
            kind,
            profile,
            outline,
            entry,
            compute,
            links,
            sites,
            analysis,
            origins,
            in_quads,
            live,
            kept,
        };
        if program.signature.binds_by_position {
            let names = link::names_by_position(&program).map_err(only)?;
            program
                .signature
                .fields
                .iter_mut()
                .zip(names)
                .for_each(|(field, name)| field.name = name);
        }
        check(&program)?;
        program.profile = program.measure();
        program.in_quads = program.fields_in_quads();
        program.links = link::all(&program)?;
        program.sites = sites::all(&program);
        Ok(program)
    }

    /// What its shader is.
    pub fn kind(&self) -> Kind {
        self.kind
    }

    /// Whether it has Rust's checks of indices: an item kernel does, and any that was written in Rust.
    pub(crate) fn checks_ranges(&self) -> bool {
        self.kind == Kind::Items || self.sources.iter().any(|it| it.origins.is_some())
    }

    /// Whether its floats follow Rust's rules, and not WGSL's.
    pub fn is_precise(&self) -> bool {
        self.checks_ranges() && !self.signature.fast_math
    }

    /// How the field at `index` reaches the shader.
    pub fn binding_mode(&self, index: usize) -> &BindingMode {
        &self.links.modes[index]
    }

    /// The key and the value of each override that `variant` sets.
    pub fn constants<'a>(&'a self, variant: &'a Variant) -> impl Iterator<Item = (&'a str, f64)> {
        let keys = self.links.modes.iter().filter_map(|mode| match mode {
            BindingMode::Override { key } => Some(&**key),
            _ => None,
        });
        keys.zip(variant.overrides.iter().map(|bits| f64::from_bits(*bits)))
    }

    /// The kernel's arguments.
    pub fn signature(&self) -> &Signature {
        &self.signature
    }

    /// The user's text, as [`Place::Text`] counts it.
    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// What a planner must know.
    pub fn profile(&self) -> Profile {
        self.profile
    }

    /// The complete shader of one variant.
    pub fn generate(&self, variant: &Variant) -> Shader {
        generate::shader(
            self,
            variant,
            if self.kind == Kind::Bindings { Scope::Bare } else { Scope::Whole },
        )
    }

    /// The shader for a pipeline of the user's own, if there is one: their text as it is, and the
    /// declarations. Item kernels, roles and the library's functions need the runtime, and so have none.
    pub fn bare(&self) -> Option<Shader> {
        let is_bare = !(self.checks_ranges()
            || self.profile.prints
            || self.links.modes.contains(&BindingMode::Words));
        let shader = is_bare.then(|| generate::shader(self, &Variant::default(), Scope::Bare));
        shader.filter(|it| !it.needs_library())
    }

    /// The shader that users are shown: the bare one, or else the default variant.
    pub fn published(&self) -> Shader {
        self.bare().unwrap_or_else(|| self.generate(&Variant::default()))
    }

    /// Checks the default variant's shader. `read_by_host` are the fields that set a `rows` or a `halo`.
    pub fn check(&self, read_by_host: &[usize]) -> Result<Checked, Vec<Diagnostic>> {
        check::module(self, read_by_host)
    }

    /// How many consecutive items one invocation runs.
    pub fn items_per_thread(&self, variant: &Variant) -> u32 {
        let usual = self.profile.items_per_thread[usize::from(variant.is_for_cpu)];
        variant.items_per_thread.unwrap_or(usual)
    }

    /// The bytes of an element field that one invocation loads or stores in one access. The field
    /// must start on a multiple of this, and be bound up to the next one.
    pub fn access_bytes(&self, field: usize, variant: &Variant) -> u64 {
        let per_thread = u64::from(self.items_per_thread(variant));
        let tile = self.signature.fields[field].ty.size() * per_thread;
        if variant.aligned { (1 << tile.trailing_zeros()).min(BYTES_PER_THREAD) } else { 4 }
    }

    /// The bytes of the vectors that `variant` binds a `rows`, `halo` or `whole` field as, if it does. The
    /// field and its rows must then start on a multiple of this, and be bound up to the next one.
    pub fn vector_bytes(&self, index: usize, variant: &Variant) -> Option<u64> {
        let field = &self.signature.fields[index];
        let (size, has_vectors) = (field.ty.size(), role_of(field).has_vectors);
        let may_be_wide = has_vectors
            && !variant.is_for_cpu
            && !variant.misaligned.contains(&index)
            && variant.paging.iter().all(|paging| paging.field != index);
        match variant.strategy(index) {
            _ if !may_be_wide => None,
            Strategy::CachedLine { .. } | Strategy::WholeRow => Some(BYTES_PER_THREAD),
            _ if self.is_in_quads(index) => Some(4 * size),
            _ => [BYTES_PER_THREAD, 8].into_iter().find(|bytes| size.is_multiple_of(*bytes)),
        }
    }

    /// Whether the vectors of the field at `index` are quads of its elements.
    pub fn is_in_quads(&self, index: usize) -> bool {
        self.in_quads.contains(&index)
    }

    /// The bytes of a quad of the field, if `variant` binds it as those.
    pub(crate) fn quad_bytes(&self, index: usize, variant: &Variant) -> Option<u64> {
        self.vector_bytes(index, variant).filter(|_| self.is_in_quads(index))
    }

    /// How often the kernel's live text names the accessor of the field at `index` that ends in `suffix`.
    pub fn mentions_of(&self, index: usize, suffix: &str) -> usize {
        self.analysis.mentions(index, suffix)
    }

    /// A store to a part of a vector may rewrite all of it, so a field that has those is left out.
    fn fields_in_quads(&self) -> Vec<usize> {
        let is_in_quads = |field: &Field| {
            (role_of(field).accessors)(field).contains(&"at4")
                && !role_of(field).has_own_length
                && 4 * field.ty.size() <= BYTES_PER_THREAD
                && self.calls_quads(field)
                && self.call_of(&format!("{}_set", field.name)).is_none()
        };
        let fields = &self.signature.fields;
        (0..fields.len()).filter(|&index| is_in_quads(&fields[index])).collect()
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = &Declaration> {
        self.outline.declarations.iter().zip(&self.live).filter_map(|(it, live)| live.then_some(it))
    }

    pub(crate) fn kept(&self) -> impl Iterator<Item = &Declaration> {
        self.outline.declarations.iter().zip(&self.kept).filter_map(|(it, kept)| kept.then_some(it))
    }

    /// For each declaration, whether the function and the identity of a custom reduction of `field` need it.
    pub(crate) fn used_by_reduction(&self, field: &Field) -> Vec<bool> {
        self.outline.reach(reduction_roots(field, &self.outline))
    }

    /// The user's own declaration of `name`, unless it belongs to another kernel.
    pub(crate) fn declared(&self, name: &str) -> Option<&Declaration> {
        let index = self.outline.position(name).filter(|&index| self.kept[index])?;
        Some(&self.outline.declarations[index])
    }

    pub(crate) fn is_live(&self, name: &str) -> bool {
        self.outline.position(name).is_some_and(|index| self.live[index])
    }

    /// Whether the shader has its own declaration of `field`, and may.
    pub(crate) fn is_declared_by_shader(&self, field: &Field) -> bool {
        self.declared(&field.name).is_some_and(|own| {
            let is_override = field.role == Role::Parameter && own.keyword == Keyword::Override;
            let may_bind = role_of(field).allows_own_binding && self.kind == Kind::Workgroups;
            is_override || may_bind && own.is_binding()
        })
    }

    /// Whether `field` is a `bool` that becomes an override, as a uniform cannot hold one. A kernel in Rust reads a `u32` instead.
    pub(crate) fn is_flag(&self, field: &Field) -> bool {
        self.kind == Kind::Workgroups
            && !self.checks_ranges()
            && field.ty == Type::Scalar(Scalar::Bool)
            && self.declared(&field.name).is_none()
    }

    /// Whether a texture that is written must be readable too.
    pub(crate) fn reads_texture(&self, field: &Field) -> bool {
        let loads = ["load", "load_masked", "sample"]
            .iter()
            .any(|it| self.call_of(&format!("{}_{it}", field.name)).is_some());
        let is_free = self.kind == Kind::Bindings
            && matches!(field.role, Role::Texture(it) if it.format.is_single_channel());
        is_free || loads || self.callers_of(&field.name).any(|function| function == "textureLoad")
    }

    /// The name before each mention of `name` in a function: the callee, for a first argument.
    pub(crate) fn callers_of(&self, name: &str) -> impl Iterator<Item = &str> {
        let pairs = self
            .kept()
            .filter(|it| it.keyword == Keyword::Function)
            .flat_map(|it| it.mentions.windows(2));
        pairs.filter(move |pair| pair[1].name == name).map(|pair| &*pair[0].name)
    }

    /// Where the text first calls `name` without defining it.
    pub(crate) fn call_of(&self, name: &str) -> Option<Place> {
        self.declared(name).map_or_else(|| first_call(self.kept(), name), |_| None)
    }
}

pub(crate) fn first_call<'a>(
    mut within: impl Iterator<Item = &'a Declaration>,
    name: &str,
) -> Option<Place> {
    within.find_map(|declaration| {
        let call = declaration.mentions.iter().find(|it| it.called && it.name == name)?;
        Some(Place::Text(declaration.source, call.range.clone()))
    })
}

fn reduction_roots(field: &Field, outline: &Outline) -> impl Iterator<Item = usize> {
    let names = field.custom_reduction().into_iter().flat_map(|(function, identity)| {
        tokens(identity).map(|token| token.text).chain([function])
    });
    names.filter_map(|name| outline.position(name))
}

/// For each declaration, whether the kernel runs it, and whether it stays.
fn live_and_kept(
    signature: &Signature,
    outline: &Outline,
    entry: Option<(Kind, usize)>,
) -> (Vec<bool>, Vec<bool>) {
    let Some((kind, entry)) = entry else { return Default::default() };
    let mut roots = vec![entry];
    roots.extend(signature.fields.iter().flat_map(|field| reduction_roots(field, outline)));
    let live = outline.reach(roots.iter().copied());
    let indices = 0..live.len();
    // Fields are checked against their declarations even where this entry point does not use them.
    roots.extend(indices.clone().filter(|&index| {
        let it = &outline.declarations[index];
        let is_set = it.keyword == Keyword::Override
            && signature.fields.iter().any(|field| field.name == it.name);
        is_set || kind == Kind::Workgroups && it.is_binding()
    }));
    let is_foreign = |index: &usize| !live[*index] && is_entry(&outline.declarations[*index]);
    let (needed, foreign) =
        (outline.reach(roots), outline.reach(indices.clone().filter(is_foreign)));
    // An unused declaration that refers to a dropped one is dropped too.
    let dropped = outline.reach_back(indices.filter(|&index| foreign[index] && !needed[index]));
    (live, dropped.into_iter().map(|is_dropped| !is_dropped).collect())
}
