//! What can go wrong.

use std::time::Duration;

use gigabind_codegen::{Diagnostic, Excerpt, Place, Program, Source};

use super::mismatch::Mismatch;

/// The result of anything that touches a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Only [`Error::DeviceLost`] leaves the [`Gpu`](crate::Gpu) unusable.
///
/// Its `Debug` form is its message, so that `fn main() -> gigabind::Result<()>` reads well.
#[derive(Clone, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No adapter could be opened.
    #[error("no usable GPU: {reason}")]
    #[non_exhaustive]
    NoDevice {
        /// What was looked for, and what was found.
        reason: String,
    },
    /// The arguments do not fit together. Nothing was written.
    #[error("`{operation}`: {problem}")]
    #[non_exhaustive]
    Mismatch {
        /// The kernel or the method.
        operation: String,
        /// What does not fit.
        problem: Mismatch,
    },
    /// The job exceeds a limit, however it is cut into chunks. Nothing was written.
    ///
    /// Pushing past the capacity of a [`GpuList`](crate::GpuList) gives this error too. What that
    /// job writes is unspecified.
    #[error("{subject} needs {needed} of `{limit}`, and {available} is available")]
    #[non_exhaustive]
    Limit {
        /// The kernel, field or setting that asks for too much.
        subject: String,
        /// The limit's name: a field of [`wgpu::Limits`], a builder setting, or an index's range.
        limit: &'static str,
        /// The smallest value of the limit that would be enough.
        needed: u64,
        /// The limit's actual value.
        available: u64,
    },
    /// The memory budget, the device or the host has too little memory.
    #[error("out of memory{}", shortfall(*.needed, *.available))]
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes asked for, or zero if that is not known.
        needed: u64,
        /// The bytes left of the memory budget, if the budget was the cause.
        available: Option<u64>,
        /// See [`Error::resume_at`].
        resume_at: Option<u64>,
    },
    /// The kernel uses something that the device lacks. Nothing was written.
    #[error("`{kernel}` needs the feature {}, which the device on {adapter} lacks", names(*.features))]
    #[non_exhaustive]
    MissingFeature {
        /// The kernel.
        kernel: String,
        /// The missing features.
        features: wgpu::Features,
        /// The adapter's name.
        adapter: String,
    },
    /// The shader was refused. Nothing was written.
    #[error("the shader of `{kernel}` was refused: {message}")]
    #[non_exhaustive]
    Shader {
        /// The kernel.
        kernel: String,
        /// The compiler's message.
        message: String,
        /// See [`Error::position`].
        position: Option<SourcePosition>,
    },
    /// A kernel used an index out of range, panicked, had a loop ended early by the driver, or
    /// failed a check of [`GpuBuilder::checked`](crate::GpuBuilder::checked).
    #[error("`{kernel}` failed a check: {message}")]
    #[non_exhaustive]
    Fault {
        /// The kernel.
        kernel: String,
        /// What kind of check it was.
        fault: Fault,
        /// See [`Error::field`].
        // The box keeps `Error` below the size at which clippy warns in users' code.
        field: Option<Box<String>>,
        /// The lowest item at fault, as [`Job::range`](crate::Job::range) counts items.
        ///
        /// It is `None` if no single item can be blamed, as when a reduction's function fails while
        /// combining items, or a driver ends the loops of several items at once.
        item: Option<u64>,
        /// What happened, and the line of the shader.
        message: String,
        /// See [`Error::position`].
        position: Option<SourcePosition>,
        /// See [`Error::resume_at`].
        resume_at: Option<u64>,
    },
    /// The call took longer than [`GpuBuilder::timeout`](crate::GpuBuilder::timeout).
    #[error("timed out after {limit:?}")]
    #[non_exhaustive]
    Timeout {
        /// The timeout.
        limit: Duration,
        /// See [`Error::resume_at`].
        resume_at: Option<u64>,
    },
    /// The progress callback stopped the job.
    #[error("the job was cancelled")]
    #[non_exhaustive]
    Cancelled {
        /// See [`Error::resume_at`].
        resume_at: Option<u64>,
    },
    /// wgpu or the driver refused an operation. The device is still usable.
    #[error("the driver refused: {message}")]
    #[non_exhaustive]
    Driver {
        /// The message from wgpu or the driver.
        message: String,
        /// See [`Error::resume_at`].
        resume_at: Option<u64>,
    },
    /// A file could not be read or written.
    #[cfg(feature = "files")]
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    File {
        /// The file.
        path: std::path::PathBuf,
        /// What is wrong with it.
        problem: super::file_problem::FileProblem,
    },
    /// Another rank failed, or cannot be reached. See [`Job::run_across`](crate::Job::run_across).
    #[error("rank {rank} failed: {message}")]
    #[non_exhaustive]
    Rank {
        /// The first rank that is known to have failed.
        rank: usize,
        /// That rank's error message.
        message: String,
    },
    /// The device is gone, and with it every [`GpuVec`](crate::GpuVec) on it.
    #[error("the device was lost: {reason}")]
    #[non_exhaustive]
    DeviceLost {
        /// What is known of the cause.
        reason: String,
        /// See [`Error::resume_at`].
        resume_at: Option<u64>,
    },
}

/// What a kernel's checks look for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// An index, a halo's offset or a texture's coordinate lies outside what it refers to.
    OutOfRange,
    /// Some invocations of a workgroup reach a barrier, and others do not.
    Barrier,
    /// The driver ended a loop early. See [`Capacity::loop_turns`](crate::Capacity::loop_turns).
    LoopLimit,
    /// A kernel in Rust has panicked for another reason, such as an `assert!`, an `unwrap` or a division by zero.
    Panic,
    /// A data race: two invocations or items access the same memory in no set order, and at least
    /// one of them writes it.
    Race,
}

/// A place in a shader's text, or in the Rust file of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourcePosition {
    /// The line, counted from 1.
    pub line: usize,
    /// The column, in characters, counted from 1.
    pub column: usize,
}

impl Error {
    /// The item from which a job that stopped early can be resumed.
    ///
    /// With `Some(n)`, every field holds exactly the effect of the items before `n`, so
    /// [`run_range`](crate::Gpu::run_range) from `n` finishes the job. A job that writes only its
    /// items' own elements or rows, in ordinary host memory, gives `Some` unless it faulted in
    /// native code or a file failed. `docs/failure.md` has the other cases.
    ///
    /// A mismatch, a limit, a missing feature or an invalid shader gives `None`, as the job would
    /// only be refused again.
    ///
    /// ```
    /// # #[derive(gigabind::GpuBindings)]
    /// # #[gpu(wgsl = "fn kernel() { x += index(); }")]
    /// # struct Bump<'a> { x: gigabind::SliceMut<'a, u32> }
    /// let gpu = gigabind::Gpu::builder().max_chunk_bytes(400).build()?;
    /// let mut x = vec![0; 5000];
    /// let stop = |_| std::ops::ControlFlow::Break(());
    /// let error = gpu.job(Bump { x: (&mut x).into() }).on_progress(stop).run().unwrap_err();
    /// gpu.run_range(Bump { x: (&mut x).into() }, error.resume_at().unwrap()..5000)?;
    /// assert!(x.into_iter().eq(0..5000));
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn resume_at(&self) -> Option<u64> {
        *self.clone().resume_slot()?
    }

    /// The line and column at which a kernel was refused or failed a check, if they are known.
    ///
    /// For a kernel in Rust, the position is in its Rust file. For WGSL, it counts from the start
    /// of the shader's text. With `wgsl = "…"`, the error's message gives the line in the Rust
    /// file.
    pub fn position(&self) -> Option<SourcePosition> {
        match self {
            Self::Shader { position, .. } | Self::Fault { position, .. } => *position,
            _ => None,
        }
    }

    /// The WGSL name of the field that a kernel indexed out of range.
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::Fault { field: Some(name), .. } => Some(name),
            _ => None,
        }
    }

    pub(crate) fn shader(kernel: &str, problems: &[Diagnostic], sources: &[Source]) -> Self {
        let (message, position) = render(problems, sources);
        Self::Shader { kernel: kernel.to_owned(), message, position }
    }

    pub(crate) fn fault(
        program: &Program,
        fault: Fault,
        field: Option<&str>,
        item: Option<u64>,
        problem: &Diagnostic,
    ) -> Self {
        let (message, position) = render(std::slice::from_ref(problem), program.sources());
        let kernel = program.signature().name.clone();
        let field = field.map(|name| Box::new(name.to_owned()));
        Self::Fault { kernel, fault, field, item, message, position, resume_at: None }
    }

    /// The same fault, with its message followed by this place.
    pub(crate) fn at(mut self, place: Option<Excerpt>) -> Self {
        if let (Self::Fault { message, position, .. }, Some(place)) = (&mut self, place) {
            *message = Diagnostic::new(Place::Kernel(None), &**message).render(Some(&place));
            *position = Some(SourcePosition { line: place.line, column: place.column });
        }
        self
    }

    /// Adds the size of a request to the driver's refusal of it.
    pub(crate) fn needing(self, bytes: u64) -> Self {
        match self {
            Self::OutOfMemory { available: None, .. } => Self::out_of_memory(bytes, None),
            other => other,
        }
    }

    fn resume_slot(&mut self) -> Option<&mut Option<u64>> {
        match self {
            Self::OutOfMemory { resume_at, .. }
            | Self::Fault { resume_at, .. }
            | Self::Timeout { resume_at, .. }
            | Self::Cancelled { resume_at }
            | Self::Driver { resume_at, .. }
            | Self::DeviceLost { resume_at, .. } => Some(resume_at),
            _ => None,
        }
    }
}

/// Constructors, so that a function that runs several jobs can return the same errors as gigabind
/// does.
impl Error {
    /// An [`Error::Mismatch`].
    pub fn mismatch(operation: &str, problem: Mismatch) -> Self {
        Self::Mismatch { operation: operation.to_owned(), problem }
    }

    /// An [`Error::Limit`].
    pub fn limit(subject: &str, limit: &'static str, needed: u64, available: u64) -> Self {
        Self::Limit { subject: subject.to_owned(), limit, needed, available }
    }

    /// An [`Error::Rank`].
    pub fn rank(rank: usize, message: &str) -> Self {
        Self::Rank { rank, message: message.to_owned() }
    }

    /// The same error with another [`resume_at`](Self::resume_at), if it is of a kind that has one.
    #[must_use]
    pub fn resuming_at(mut self, item: Option<u64>) -> Self {
        if let Some(slot) = self.resume_slot() {
            *slot = item;
        }
        self
    }

    /// An [`Error::OutOfMemory`].
    pub fn out_of_memory(needed: u64, available: Option<u64>) -> Self {
        Self::OutOfMemory { needed, available, resume_at: None }
    }
}

#[cfg(feature = "files")]
impl super::file_problem::FileProblem {
    /// An [`Error::File`].
    pub fn at(self, path: &std::path::Path) -> Error {
        Error::File { path: path.to_owned(), problem: self }
    }
}

/// Refuses if `needed` is more than the `available` of `limit`.
pub(crate) fn within(
    needed: u64,
    available: u64,
    limit: &'static str,
    subject: impl FnOnce() -> String,
) -> Result<()> {
    if needed > available {
        return Err(Error::Limit { subject: subject(), limit, needed, available });
    }
    Ok(())
}

/// The value of a limit of wgpu's, and its name.
macro_rules! limit {
    ($limits:expr, $name:ident) => {
        (u64::from($limits.$name), stringify!($name))
    };
}
pub(crate) use limit;

impl std::fmt::Debug for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{self}")?;
        self.resume_at().map_or(Ok(()), |item| write!(f, " (resume at item {item})"))
    }
}

/// The first few `problems` with their lines, and where the first of those is.
fn render(problems: &[Diagnostic], sources: &[Source]) -> (String, Option<SourcePosition>) {
    const MOST_SHOWN: usize = 10;
    let excerpt = |problem: &Diagnostic| match &problem.place {
        Place::Text(source, range) => sources[*source].excerpt(range.clone()),
        _ => None,
    };
    let messages: Vec<_> =
        problems.iter().take(MOST_SHOWN).map(|it| it.render(excerpt(it).as_ref())).collect();
    let in_text = |problem: &Diagnostic| match &problem.place {
        Place::Text(source, range)
            if let Source { literal: Some(_), path, text, .. } = &sources[*source] =>
        {
            Some(Excerpt::new(path, text, range.clone()))
        }
        _ => excerpt(problem),
    };
    let first = problems.iter().find_map(in_text);
    (messages.join("\n"), first.map(|it| SourcePosition { line: it.line, column: it.column }))
}

fn shortfall(needed: u64, available: Option<u64>) -> String {
    match (needed, available) {
        (0, _) => String::new(),
        (_, None) => format!(": {needed} bytes are needed"),
        (_, Some(left)) => {
            format!(": {needed} bytes are needed, and `memory_budget` leaves {left}")
        }
    }
}

fn names(features: wgpu::Features) -> String {
    features.iter_names().map(|(name, _)| name).collect::<Vec<_>>().join(" and ")
}
