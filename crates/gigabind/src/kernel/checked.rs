//! A program that has passed its checks, and what naga has found out about its variants.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use gigabind_codegen::{
    ConstantIndices, Diagnostic, FaultCause, FaultRecord, Interface, Part, Place, Program,
    Reflection, Shader, Signature, Source, Variant, check_bounds,
};
use hashlink::LruCache;

use crate::base::{Error, Fault, Mode, NativeKernel, Panic, Printer, Result, in_compiler, lock};

/// Each value of an override has its own facts, so only the latest are kept.
const MOST_REFLECTIONS: usize = 64;

/// A program, and the number that devices know its pipelines by.
#[derive(Debug)]
pub(crate) struct Kernel {
    pub id: u64,
    pub program: Program,
    /// What is left to check of a kernel that is built at run time. The derive has done that for others.
    pub constant_indices: ConstantIndices,
    /// Present if it is written in Rust.
    pub native: Option<NativeKernel>,
    /// What formats each of its `println!`.
    pub printers: &'static [Printer],
    /// The kernels that it is fused from, if any.
    parts: Vec<Arc<Self>>,
    reflections: Mutex<LruCache<Variant, Arc<Reflection>>>,
    bare: OnceLock<Option<Interface>>,
}

/// What the derive has compiled for the host, of a kernel in Rust.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "only the derive's code names these")]
pub struct HostCode {
    pub native: Option<NativeKernel>,
    pub printers: &'static [Printer],
}

/// Element-wise kernels to run as one.
#[derive(Clone)]
pub(crate) struct Fusion {
    /// Each with the number of the array of each field that is an element.
    pub parts: Vec<(Arc<Kernel>, Vec<Option<usize>>)>,
    /// For each array, whether nothing else uses it.
    pub is_temporary: Vec<bool>,
}

impl Kernel {
    /// For text that the derive has checked.
    pub(crate) fn new(
        signature: Signature,
        sources: Vec<Source>,
        host: HostCode,
    ) -> Result<Arc<Self>> {
        Self::build(signature, sources, host, |signature, sources| {
            Ok((Program::new(signature, sources)?, ConstantIndices::default()))
        })
    }

    /// For text that comes at run time.
    pub(crate) fn checked(signature: Signature, sources: Vec<Source>) -> Result<Arc<Self>> {
        Self::build(signature, sources, HostCode::default(), |signature, sources| {
            check_bounds(&signature, &sources).map_err(|problem| vec![problem])?;
            let program = Program::new(signature, sources)?;
            program.check(&[]).map(|checked| (program, checked.constant_indices))
        })
    }

    fn build(
        signature: Signature,
        sources: Vec<Source>,
        host: HostCode,
        read: impl FnOnce(Signature, Vec<Source>) -> Result<(Program, ConstantIndices), Vec<Diagnostic>>
        + Send,
    ) -> Result<Arc<Self>> {
        let name = &signature.name.clone();
        let (program, constant_indices) = in_compiler(name, || {
            read(signature, sources.clone())
                .map(|(program, indices)| (program.analysed(), indices))
                .map_err(|problems| Error::shader(name, &problems, &sources))
        })?;
        Ok(Self::of_program(program, constant_indices, host, Vec::new()))
    }

    /// One kernel for all of `fusion`, if their texts can stand together.
    pub(super) fn fused(fusion: &Fusion) -> Option<Arc<Self>> {
        let parts = fusion
            .parts
            .iter()
            .map(|(kernel, arrays)| Part { program: &kernel.program, arrays: arrays.clone() });
        let parts = Vec::from_iter(parts);
        let fuse =
            || Ok(Program::fuse(&parts, |array| fusion.is_temporary[array]).map(Program::analysed));
        let program = in_compiler("a chain", fuse).ok()??;
        let kernels = fusion.parts.iter().map(|(kernel, _)| Arc::clone(kernel)).collect();
        Some(Self::of_program(program, ConstantIndices::default(), HostCode::default(), kernels))
    }

    fn of_program(
        program: Program,
        constant_indices: ConstantIndices,
        HostCode { native, printers }: HostCode,
        parts: Vec<Arc<Self>>,
    ) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
        let reflections = Mutex::new(LruCache::new(MOST_REFLECTIONS));
        Arc::new(Self {
            id,
            program,
            constant_indices,
            native,
            printers,
            parts,
            reflections,
            bare: OnceLock::new(),
        })
    }

    /// The bindings for a pipeline of the user's own, if it can have one.
    pub(crate) fn bare(&self) -> Option<&Interface> {
        self.bare.get_or_init(|| Some(self.generated(Program::bare)?.interface)).as_ref()
    }

    /// The shader that users are shown.
    pub(crate) fn published(&self) -> Shader {
        self.generated(Program::published)
    }

    /// Generating a shader may parse it, which takes the compiler's stack if that can be had.
    pub(crate) fn generated<T: Send>(&self, generate: impl Fn(&Program) -> T + Sync) -> T {
        let generate = || generate(&self.program);
        in_compiler(self.name(), || Ok(generate())).unwrap_or_else(|_| generate())
    }

    pub(crate) async fn reflect(
        self: &Arc<Self>,
        variant: Variant,
        mode: Mode,
    ) -> Result<Arc<Reflection>> {
        if let Some(facts) = lock(&self.reflections).get(&variant) {
            return Ok(Arc::clone(facts));
        }
        let kernel = Arc::clone(self);
        let reflect = move || {
            let (program, name) = (&kernel.program, kernel.name());
            let facts = Arc::new(in_compiler(name, || {
                program.reflect(&variant).map_err(|it| Error::shader(name, &it, program.sources()))
            })?);
            lock(&kernel.reflections).insert(variant, Arc::clone(&facts));
            Ok(facts)
        };
        mode.block(reflect).await
    }

    /// The error for a fault that one of its shaders has reported.
    pub(crate) fn explain(&self, record: &FaultRecord) -> Error {
        let (program, item) = (&self.program, record.item);
        if let Some((part, record)) = record.in_part(program) {
            return self.parts[part].explain(&record);
        }
        match record.cause(program) {
            FaultCause::Offsets { field, message } => {
                let problem =
                    Diagnostic::new(Place::Kernel(None), format!("{message}, in item {item}"));
                let field = program.signature().fields.get(field).map(|it| &*it.name);
                Error::fault(program, Fault::OutOfRange, field, Some(item), &problem)
            }
            FaultCause::Limit { subject, limit, needed, available } => {
                Error::limit(&subject, limit, needed.into(), available.into())
            }
            FaultCause::OutOfRange { field, place, message } => {
                let help = "if reading zero and dropping writes is meant, give the field `out_of_range = zero`";
                let message = format!("{message}, in item {item}");
                let is_wgsl = program.sources().iter().all(|it| it.origins.is_none());
                let problem = Diagnostic {
                    message,
                    place,
                    help: Vec::from_iter(is_wgsl.then(|| help.to_owned())),
                };
                let field = &*program.signature().fields[field].name;
                Error::fault(program, Fault::OutOfRange, Some(field), Some(item), &problem)
            }
            FaultCause::Assertion { place, message, is_out_of_range } => {
                let fault = if is_out_of_range { Fault::OutOfRange } else { Fault::Panic };
                Error::fault(
                    program,
                    fault,
                    None,
                    Some(item),
                    &Diagnostic::new(place, format!("{message}, in item {item}")),
                )
            }
            FaultCause::CutLoop => {
                let message =
                    "the driver ended its loops early, after too many iterations in one invocation"
                        .to_owned();
                let help = [
                    "`GIGABIND_DEVICE=cpu` has no such limit",
                    "without `fast_math`, each `sin`, `cos`, `tan` and `%` of floats takes iterations too",
                ];
                let help = help.map(str::to_owned).into();
                let problem = Diagnostic { message, place: Place::Kernel(None), help };
                Error::fault(program, Fault::LoopLimit, None, None, &problem)
            }
        }
    }

    /// The error for a panic of its native code. A reduction's function may panic between items.
    pub(crate) fn explain_panic(&self, item: Option<u64>, panic: Panic) -> Error {
        let fault = if panic.is_out_of_range() { Fault::OutOfRange } else { Fault::Panic };
        let field = panic
            .place
            .as_ref()
            .filter(|_| panic.is_out_of_range())
            .and_then(|it| self.program.field_at(it));
        let message = panic.message + &item.map(|it| format!(", in item {it}")).unwrap_or_default();
        Error::fault(
            &self.program,
            fault,
            field,
            item,
            &Diagnostic::new(Place::Kernel(None), message),
        )
        .at(panic.place.map(|it| *it))
    }

    pub(crate) fn name(&self) -> &str {
        &self.program.signature().name
    }
}
