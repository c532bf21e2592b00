//! A signature and its shader text, taken together.

use crate::text::{Declaration, Keyword, Outline, TokenKind, tokens};
use crate::{Diagnostic, Place, Reduction, Role, Scalar, Shader, Signature, Source, Type, Variant};
use crate::{check, generate};

/// The function that an item kernel runs unless `entry` names another.
const DEFAULT_ENTRY: &str = "kernel";

/// A thread that moves this many bytes of an array at once saturates device memory.
const BYTES_PER_THREAD: u64 = 16;

/// Drivers take long to compile each copy of a kernel that handles values larger than this.
const HEAVY_BYTES: u64 = 128;

/// A kernel whose shaders can be generated.
#[derive(Clone, Debug)]
pub struct Program {
    signature: Signature,
    sources: Vec<Source>,
    profile: Profile,
    pub(crate) outline: Outline,
    pub(crate) entry: String,
    /// For each declaration, whether the kernel runs it.
    live: Vec<bool>,
    /// For each declaration, whether it stays: one that only other kernels use does not.
    pub(crate) kept: Vec<bool>,
}

/// What a planner must know of a kernel, whichever variant runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    /// How many consecutive items one invocation runs.
    pub items_per_thread: u32,
    /// Whether an item's cost is not bounded by the length of the shader.
    pub loops: bool,
    /// Whether the kernel calls `index()`, which holds 32 bits.
    pub uses_index: bool,
    /// The workgroup memory that each invocation adds, in bytes.
    pub shared_bytes_per_thread: u64,
}

impl Program {
    /// Reads `sources`, the kernel's own first, and checks all that can be checked without naga.
    pub fn new(signature: Signature, sources: Vec<Source>) -> Result<Self, Vec<Diagnostic>> {
        check::signature(&signature)?;
        let outline = Outline::new(&sources).map_err(|problem| vec![problem])?;
        let entry = find_entry(&signature, &outline).map_err(|problem| vec![problem])?;

        let mut roots = vec![entry];
        for field in &signature.fields {
            if let Role::Reduce(Reduction::Custom { function, identity }) = &field.role {
                let names = tokens(identity).map(|token| token.text).chain([&**function]);
                roots.extend(names.filter_map(|name| outline.position(name)));
            }
        }
        let live = outline.reach(roots);
        let is_foreign = |&index: &usize| !live[index] && is_entry(&outline.declarations[index]);
        let foreign = outline.reach((0..live.len()).filter(is_foreign));
        let kept = live.iter().zip(foreign).map(|(live, foreign)| *live || !foreign).collect();

        let entry = outline.declarations[entry].name.clone();
        let profile = Profile::default();
        let mut program = Self { signature, sources, profile, outline, entry, live, kept };
        program.profile = program.measure();
        check::text(&program)?;
        Ok(program)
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
        generate::shader(self, variant)
    }

    /// The default variant's shader, once naga has validated it.
    pub fn check(&self) -> Result<Shader, Vec<Diagnostic>> {
        let shader = self.generate(&Variant::default());
        check::module(self, &shader)?;
        Ok(shader)
    }

    /// The bytes of an element field that one invocation loads or stores in one access. The field
    /// must start on a multiple of this, and be bound up to the next one.
    pub fn access_bytes(&self, field: usize, aligned: bool) -> u64 {
        let per_thread = u64::from(self.profile.items_per_thread);
        let tile = self.signature.fields[field].ty.size() * per_thread;
        if aligned { (1 << tile.trailing_zeros()).min(BYTES_PER_THREAD) } else { 4 }
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = &Declaration> {
        self.outline.declarations.iter().zip(&self.live).filter_map(|(it, live)| live.then_some(it))
    }

    pub(crate) fn kept(&self) -> impl Iterator<Item = &Declaration> {
        self.outline.declarations.iter().zip(&self.kept).filter_map(|(it, kept)| kept.then_some(it))
    }

    /// The user's own declaration of `name`, unless it belongs to another kernel.
    pub(crate) fn declared(&self, name: &str) -> Option<&Declaration> {
        let index = self.outline.position(name).filter(|&index| self.kept[index])?;
        Some(&self.outline.declarations[index])
    }

    /// Where the text first calls `name` without defining it.
    pub(crate) fn call_of(&self, name: &str) -> Option<Place> {
        self.declared(name).map_or_else(|| first_call(self.kept(), name), |_| None)
    }

    fn measure(&self) -> Profile {
        let fields = &self.signature.fields;
        let has_loop = |it: &Declaration| ["for", "while", "loop"].iter().any(|w| it.mentions(w));
        let text_loops = self.live().any(has_loop);
        let retries =
            |role: &Role, ty: &Type| *role == Role::Atomic && *ty == Type::Scalar(Scalar::F32);

        let sizes = || fields.iter().filter(|it| it.role == Role::Element).map(|it| it.ty.size());
        // A thread that owns whole words cannot disturb a neighbour's packed elements.
        let whole_words = sizes().map(|size| 4 >> size.trailing_zeros().min(2)).max().unwrap_or(1);
        let saturating = BYTES_PER_THREAD.div_ceil(sizes().max().unwrap_or(4)).next_power_of_two();
        // A kernel that loops is bound by arithmetic, and gains more from threads than from width.
        let is_heavy = text_loops
            || fields.iter().any(|it| it.role != Role::Parameter && it.ty.size() > HEAVY_BYTES);
        let items_per_thread = if is_heavy { whole_words } else { saturating.max(whole_words) };

        let reductions = fields.iter().filter(|field| matches!(field.role, Role::Reduce(_)));
        Profile {
            items_per_thread: items_per_thread as u32,
            loops: text_loops || fields.iter().any(|field| retries(&field.role, &field.ty)),
            uses_index: self.declared("index").is_none()
                && first_call(self.live(), "index").is_some(),
            shared_bytes_per_thread: reductions.map(|field| field.ty.wgsl_stride()).sum(),
        }
    }
}

fn first_call<'a>(mut within: impl Iterator<Item = &'a Declaration>, name: &str) -> Option<Place> {
    within.find_map(|declaration| {
        let call = declaration.mentions.iter().find(|it| it.called && it.name == name)?;
        Some(Place::Text(declaration.source, call.range.clone()))
    })
}

fn is_entry(declaration: &Declaration) -> bool {
    declaration.takes_and_returns_nothing
        || ["compute", "vertex", "fragment"].iter().any(|stage| declaration.has_attribute(stage))
}

fn find_entry(signature: &Signature, outline: &Outline) -> Result<usize, Diagnostic> {
    let name = signature.entry.as_deref().unwrap_or(DEFAULT_ENTRY);
    let is_name = tokens(name).map(|token| token.kind).eq([TokenKind::Word]);
    let found = outline.position(name).filter(|_| is_name);
    let Some(index) = found.filter(|&it| outline.declarations[it].keyword == Keyword::Function)
    else {
        let others = outline.declarations.iter().filter(|it| is_entry(it));
        let others: Vec<_> = others.map(|it| format!("`{}`", it.name)).collect();
        let place = Place::Kernel(signature.entry.as_ref().map(|_| "entry"));
        let problem = Diagnostic::new(place, format!("the shader has no `fn {name}()`"));
        return Err(match &others[..] {
            [] => problem.help(format!("write what each item does as `fn {name}() {{ … }}`")),
            _ => problem.help(format!("choose one of {} with `entry = \"…\"`", others.join(", "))),
        });
    };
    let declaration = &outline.declarations[index];
    if !declaration.takes_and_returns_nothing || declaration.has_attribute("compute") {
        let message = format!("an item kernel is written `fn {name}()`, with nothing more");
        return Err(Diagnostic::new(declaration.place(), message).help(
            "it reads and writes the struct's fields by name, and `index()` is its position",
        ));
    }
    Ok(index)
}
