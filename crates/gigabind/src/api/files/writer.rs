//! Writes a file, array after array.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::array::Array;
use super::blocks;
use super::header::Header;
use super::info::ArrayInfo;
use super::output::Output;
use super::sink::Sink;
use super::source::Source;
use crate::api::slice::SliceMut;
use crate::base::{
    Error, FileProblem, FileRange, GpuType, Result, bytes_of, elements_of_mut, lock,
};
use crate::exec::Bytes;

/// Writes a file's arrays one after another, in the order of its [`Header`].
///
/// Nothing appears at the path before [`finish`](Self::finish), so an error, a drop or a crash
/// leaves any existing file intact. Pass elements as their own type or as `u8`, in the host's byte
/// order.
///
/// ```
/// use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, Format, Header};
///
/// let path = std::env::temp_dir().join(format!("gigabind-{}.npy", std::process::id()));
/// let header = Header::new(Format::Npy, vec![ArrayInfo::new("data", DType::I16, &[2, 2])]);
/// let mut writer = ArrayWriter::create(&path, header)?;
/// writer.write(&[1_i16, 2, 3, 4])?;
/// writer.finish()?;
/// assert_eq!(ArrayFile::open(&path)?.arrays()[0].to_vec::<i16>()?, [1, 2, 3, 4]);
/// # std::fs::remove_file(path).unwrap();
/// # Ok::<(), gigabind::Error>(())
/// ```
#[must_use = "a file that is not finished is discarded"]
pub struct ArrayWriter {
    path: PathBuf,
    sink: Arc<Mutex<Sink>>,
    /// The next array, if it has been lent as a slice.
    lent: Option<Output>,
    /// Those that are not whole yet, last first.
    arrays: Vec<ArrayInfo>,
    /// The bytes of the next that have been written; `None` if a failure has left that unknown.
    written: Option<u64>,
    /// The input that it will replace, if it has read one.
    replaced: Option<Arc<Source>>,
}

impl ArrayWriter {
    /// Starts writing a file. If one exists at `path`, the disk needs space for both until the
    /// writer finishes.
    ///
    /// A replaced file keeps its permissions, and a symbolic link is followed. A device or a pipe
    /// is written directly.
    ///
    /// For a sharded checkpoint, `path` is its folder or its index. If the header was read from
    /// another checkpoint, that checkpoint's other files, such as `config.json`, are copied to the
    /// folder unless it has them already.
    pub fn create(path: impl AsRef<Path>, header: Header) -> Result<Self> {
        Self::start(path.as_ref(), None, header)
    }

    /// Writes to a stream. Error messages call it `name`.
    pub fn to_stream(
        name: &str,
        stream: impl Write + Send + 'static,
        header: Header,
    ) -> Result<Self> {
        Self::start(name.as_ref(), Some(Box::new(stream)), header)
    }

    fn start(path: &Path, stream: Option<Box<dyn Write + Send>>, header: Header) -> Result<Self> {
        let sink = Sink::open(path, stream, &header).map_err(|problem| problem.at(path))?;
        let arrays = header.arrays.into_iter().rev().collect();
        Ok(Self {
            path: path.to_owned(),
            sink: Arc::new(Mutex::new(sink)),
            lent: None,
            arrays,
            written: Some(0),
            replaced: None,
        })
    }

    /// The array that the next call writes, or `None` if all are written. An empty array needs a
    /// call too.
    pub fn pending(&self) -> Option<&ArrayInfo> {
        let is_whole = |it: &Output| it.written() == self.arrays.last().map(ArrayInfo::bytes);
        self.arrays.iter().nth_back(usize::from(self.lent.as_ref().is_some_and(is_whole)))
    }

    /// The folder for temporary files: the output's folder, or the system's temporary folder if the
    /// output is a stream.
    pub fn scratch_folder(&self) -> PathBuf {
        lock(&self.sink).scratch.clone()
    }

    /// The pending array as a kernel's `out` field, or for [`Gpu::copy`](crate::Gpu::copy) to write.
    ///
    /// It must be written once, from start to end, by one job or by several. The next array is then pending.
    ///
    /// An array in Fortran order is refused. [`Header::in_c_order`] gives a header that has none.
    pub fn as_slice_mut<T: GpuType>(&mut self) -> Result<SliceMut<'_, T>> {
        let info = self.require_pending()?.clone();
        let remedy = "is in Fortran order; use `header.in_c_order()`, or `as_stored_slice_mut`";
        if info.is_transposed() {
            Err(self.refuse(&info, remedy))
        } else {
            self.as_stored_slice_mut()
        }
    }

    /// Like [`as_slice_mut`](Self::as_slice_mut), but in the order in which the file stores the
    /// elements, whichever that is.
    pub fn as_stored_slice_mut<T: GpuType>(&mut self) -> Result<SliceMut<'_, T>> {
        let info = self.require_pending()?.clone();
        info.check_view::<T>().map_err(|problem| problem.at(&self.path))?;
        let (len, sink) = (info.bytes(), Arc::clone(&self.sink));
        let file = self.lent.insert(Output::new(self.path.clone(), info, sink, self.written));
        Ok(SliceMut::new(Bytes::File(FileRange { file, offset: 0, len })))
    }

    /// Writes the next elements of the pending array: all of them, or some.
    pub fn write<T: GpuType>(&mut self, values: &[T]) -> Result<()> {
        let (info, bytes) = (self.require_pending()?.clone(), bytes_of(values));
        info.check_view::<T>().map_err(|problem| problem.at(&self.path))?;
        let end = self.written.and_then(|written| written.checked_add(bytes.len() as u64));
        if end.is_none_or(|end| end > info.bytes())
            || !bytes.len().is_multiple_of(info.dtype.unit())
        {
            let reason = format!("has no room for {} more bytes of whole elements", bytes.len());
            return Err(self.refuse(&info, reason));
        }
        self.written = None;
        // Bytes are swapped an element at a time, so a piece must not end inside one.
        for piece in bytes.chunks((1_usize << 20).next_multiple_of(info.dtype.unit())) {
            put(&self.sink, &self.path, &info, &mut piece.to_vec())?;
        }
        self.written = end;
        if end == Some(info.bytes()) {
            self.advance();
        }
        Ok(())
    }

    /// Makes the pending array a copy of `from`, which has its type and length.
    ///
    /// If the two arrays have the same shape and only one is in Fortran order, the elements are
    /// reordered. [`map`](Self::map) and [`zip`](Self::zip) do so too.
    pub fn copy(&mut self, from: &Array) -> Result<()> {
        self.map(from, |_, _: &mut [u8]| Ok(()))
    }

    /// Like [`copy`](Self::copy), but `work` may change each block before it is written.
    ///
    /// `work` also gets the index of the block's first element, for
    /// [`Job::numbered_from`](crate::Job::numbered_from).
    pub fn map<T: GpuType, E: From<Error>>(
        &mut self,
        from: &Array,
        mut work: impl FnMut(u64, &mut [T]) -> Result<(), E>,
    ) -> Result<(), E> {
        from.check_view::<T>()?;
        let (info, dtype) = (&self.require_pending()?.clone(), from.info().dtype);
        if !info.has_elements_of(from.info()) {
            return Err(self
                .refuse(info, format!("holds {}, and its source {dtype}", info.dtype))
                .into());
        }
        self.stream(&[from], false, |first, buffers| work(first, elements_of_mut(buffers[0])))
    }

    /// Computes the pending array from `inputs`, which have the same length as it and may have any
    /// types.
    ///
    /// `work` gets the index of a block's first element, that block of each input, and the output
    /// bytes to fill, whose initial values are unspecified. All the slices are aligned, so
    /// `bytemuck::cast_slice` gives their elements.
    pub fn zip<E: From<Error>>(
        &mut self,
        inputs: &[&Array],
        mut work: impl FnMut(u64, &[&[u8]], &mut [u8]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.stream(inputs, true, |first, buffers| {
            let (inputs, output) = buffers.split_at_mut(inputs.len());
            work(first, &inputs.iter().map(|bytes| &**bytes).collect::<Vec<_>>(), output[0])
        })
    }

    /// Syncs the file to disk, and moves it to its path. Every array must have been written.
    ///
    /// If the output replaces one of its inputs, and something else has changed or replaced that
    /// input meanwhile, this fails so that the change is not lost.
    pub fn finish(mut self) -> Result<()> {
        self.take_back();
        if let Some(info) = self.pending() {
            return Err(self.refuse(info, "has not been written in full"));
        }
        let at = |error: std::io::Error| FileProblem::from(error).at(&self.path);
        let container = lock(&self.sink).sync().map_err(at)?;
        let commit = || container.commit().map_err(at);
        match &self.replaced {
            Some(input) => input.replace(commit),
            None => commit(),
        }
    }

    fn stream<E: From<Error>>(
        &mut self,
        inputs: &[&Array],
        has_own_buffer: bool,
        work: impl FnMut(u64, &mut [&mut [u8]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let info = &self.require_pending()?.clone();
        if let Some(other) = inputs.iter().map(|it| it.info()).find(|it| it.units() != info.units())
        {
            let reason = format!("has {} elements, and its source {}", info.len(), other.len());
            return Err(self.refuse(info, reason).into());
        }
        if self.written != Some(0) {
            return Err(self.refuse(info, "has been written in part").into());
        }
        let scratch = &self.scratch_folder();
        let reorder = |it: &&Array| match it.info.shape == info.shape {
            true => it.in_order(info.is_fortran, scratch),
            false => Ok(Array::clone(it)),
        };
        let inputs = inputs.iter().map(reorder).collect::<Result<Vec<_>>>()?;
        self.written = None;
        if self.replaced.is_none() {
            self.replaced =
                inputs.iter().map(|it| &it.source).find(|it| it.is_at(&self.path)).cloned();
        }
        let write = |bytes: &mut [u8]| put(&self.sink, &self.path, info, bytes);
        blocks::stream(&Vec::from_iter(&inputs), has_own_buffer.then_some(info), write, work)?;
        self.advance();
        Ok(())
    }

    fn advance(&mut self) {
        self.arrays.pop();
        self.written = Some(0);
    }

    /// Takes note of what jobs have written of the array that was lent.
    fn take_back(&mut self) {
        let Some(output) = self.lent.take() else { return };
        (self.written, self.replaced) =
            (output.written(), self.replaced.take().or(output.replaced()));
        if self.written == self.arrays.last().map(ArrayInfo::bytes) {
            self.advance();
        }
    }

    fn require_pending(&mut self) -> Result<&ArrayInfo> {
        self.take_back();
        self.pending().ok_or_else(|| FileProblem::Complete.at(&self.path))
    }

    fn refuse(&self, info: &ArrayInfo, reason: impl ToString) -> Error {
        info.problem(reason).at(&self.path)
    }
}

fn put(sink: &Mutex<Sink>, path: &Path, info: &ArrayInfo, bytes: &mut [u8]) -> Result<()> {
    info.swap_if_needed(bytes);
    lock(sink).write_all(bytes).map_err(|error| FileProblem::from(error).at(path))
}

impl std::fmt::Debug for ArrayWriter {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ArrayWriter")
            .field("path", &self.path)
            .field("pending", &self.pending())
            .finish()
    }
}
