//! Reads each rank's range of a file, and writes results in shards.

use std::hash::Hasher;
use std::ops::Range;
use std::path::{Path, PathBuf};

use gigabind::bytemuck::{self, Pod};
use gigabind::files::{Array, ArrayInfo, DType};
use gigabind::runtime::Type;
use gigabind::{Error, Gpu, GpuType, KernelArguments, Mismatch, Result, zeroed_vec};
use xxhash_rust::xxh3::Xxh3;

use crate::Cluster;
use crate::folder::Folder;

/// A handle that runs one kernel on one shard. It comes from [`Cluster::map_file`].
pub struct ShardJob<'a> {
    gpu: &'a Gpu,
    folder: &'a Folder<'a>,
    number: u64,
    /// Its elements, in the whole array.
    elements: Range<u64>,
    /// The size of the result.
    bytes: u64,
    /// Has taken in the input.
    state: Xxh3,
}

/// What [`ShardJob::run`] did.
#[derive(Debug)]
#[must_use = "the shard is written once this is returned"]
pub struct ShardOutcome {
    fingerprint: u128,
    is_skipped: bool,
}

/// The shards that the ranks have written to a folder.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ShardList {
    /// The path of every shard, in order. The folder's `shards.txt` lists their names, and exists
    /// only while all the shards come from one finished job.
    pub paths: Vec<PathBuf>,
    /// How many shards were kept from an earlier run instead of being computed again.
    pub skipped: u64,
}

impl ShardJob<'_> {
    /// Its position among the shards.
    pub fn number(&self) -> u64 {
        self.number
    }

    /// Runs the kernel, with `index()` counting from the start of the whole array.
    ///
    /// The kernel is skipped if an earlier run wrote this shard from the same kernel, parameters,
    /// tables and input.
    ///
    /// The job must be [separable](gigabind::Job::is_separable), write nothing but the
    /// shard, and have its data on the host.
    pub fn run(mut self, arguments: impl KernelArguments) -> Result<ShardOutcome> {
        let job = self.gpu.job(arguments);
        let plan = job.plan()?;
        let (items, Range { start, end }) = (plan.items(), self.elements);
        let per_item = (end - start).checked_div(items).unwrap_or(1).max(1);
        // Whatever else it wrote would be missing when the shard is skipped.
        let writes_only_this = job.is_separable() && plan.bytes_downloaded() == self.bytes;
        if !writes_only_this || items * per_item != end - start || start % per_item != 0 {
            let expected = "one with no halo or shape, which writes only the shard, and whose \
                            rows fit the shards";
            return Err(refusal("the kernel", expected));
        }
        let job = job.numbered_from(start / per_item);
        job.fingerprint(&mut self.state)?;
        let fingerprint = self.state.digest128();
        let is_skipped = self.folder.has(self.number, fingerprint);
        if !is_skipped {
            job.run()?;
        }
        Ok(ShardOutcome { fingerprint, is_skipped })
    }
}

impl Cluster {
    /// This rank's [`share`](Self::share) of `array`, which is cut along its slowest axis.
    pub fn read<T: GpuType>(&self, array: &Array) -> Result<Vec<T>> {
        let axis = Axis::of(array.info());
        read(array, &axis.elements(self.share(axis.len)))
    }

    /// Writes `values` to `folder` as this rank's shard.
    pub fn write<T: GpuType>(&self, folder: impl AsRef<Path>, values: &[T]) -> Result<ShardList> {
        let info = ArrayInfo::new("data", dtype_of::<T>()?, &[values.len() as u64]);
        let folder = Folder::begin(self, folder.as_ref(), self.ranks() as u64, info.dtype)?;
        let put = folder.put(self.rank() as u64, (info, values), None);
        Ok(ShardList { paths: folder.finish(self, put)?, skipped: 0 })
    }

    /// Runs a kernel over `array`, and writes the result to `folder` in shards.
    ///
    /// Each shard has up to `shard_len` indices of the array's slowest axis. A rank holds one shard
    /// in memory at a time.
    ///
    /// Each shard appears whole or not at all. A second run, with any number of ranks, skips the
    /// finished shards. It recognises them by the kernel and its arguments alone, so `work` should
    /// change the values only through the kernel.
    ///
    /// ```no_run
    /// use gigabind::files::ArrayFile;
    /// use gigabind_kernels::Add;
    ///
    /// gigabind_mpi::run(|cluster| {
    ///     let input = ArrayFile::open("huge.npy")?;
    ///     cluster.map_file(&input.arrays()[0], "out", 1 << 26, |shard, values: &mut [f32]| {
    ///         shard.run(Add { value: values.into(), amount: 1.0 })
    ///     })?;
    ///     Ok(())
    /// })?;
    /// # Ok::<(), gigabind::Error>(())
    /// ```
    pub fn map_file<T: GpuType + Pod>(
        &self,
        array: &Array,
        folder: impl AsRef<Path>,
        shard_len: u64,
        mut work: impl FnMut(ShardJob, &mut [T]) -> Result<ShardOutcome>,
    ) -> Result<ShardList> {
        let work = |shard: ShardJob, mut values: Vec<T>| Ok((work(shard, &mut values)?, values));
        self.in_shards(array, folder.as_ref(), shard_len, work)
    }

    /// Like [`map_file`](Self::map_file), but `work` writes a separate output, which has the
    /// input's length and may have another type. The output starts as zeros.
    pub fn convert_file<T: GpuType + Pod, U: GpuType>(
        &self,
        array: &Array,
        folder: impl AsRef<Path>,
        shard_len: u64,
        mut work: impl FnMut(ShardJob, &[T], &mut [U]) -> Result<ShardOutcome>,
    ) -> Result<ShardList> {
        self.in_shards(array, folder.as_ref(), shard_len, |shard, input: Vec<T>| {
            let mut output = zeroed_vec(input.len())?;
            Ok((work(shard, &input, &mut output)?, output))
        })
    }

    fn in_shards<T: GpuType + Pod, U: GpuType>(
        &self,
        array: &Array,
        path: &Path,
        shard_len: u64,
        mut work: impl FnMut(ShardJob, Vec<T>) -> Result<(ShardOutcome, Vec<U>)>,
    ) -> Result<ShardList> {
        if shard_len == 0 {
            return Err(refusal("shard_len", "at least 1"));
        }
        let (axis, dtype) = (Axis::of(array.info()), dtype_of::<U>()?);
        let shards = axis.len.div_ceil(shard_len).max(1);
        let (folder, mut skipped) = (Folder::begin(self, path, shards, dtype)?, 0_u64);
        // In turn, so that what is left for a second run is shared evenly too.
        let put = (self.rank() as u64..shards).step_by(self.ranks()).try_for_each(|number| {
            let steps = number * shard_len..axis.len.min((number + 1).saturating_mul(shard_len));
            let (info, elements) = (axis.part(array.info(), dtype, &steps), axis.elements(steps));
            let (input, mut state) = (read::<T>(array, &elements)?, Xxh3::new());
            state.write(format!("{info:?}").as_bytes());
            state.write(bytemuck::cast_slice(&input));
            let (gpu, folder, bytes) = (self.gpu(), &folder, info.bytes());
            let shard = ShardJob { gpu, folder, number, elements, bytes, state };
            let (ShardOutcome { fingerprint, is_skipped }, output) = work(shard, input)?;
            match is_skipped {
                true => skipped += 1,
                false => folder.put(number, (info, &output), Some(fingerprint))?,
            }
            Ok(())
        });
        let paths = folder.finish(self, put)?;
        Ok(ShardList { paths, skipped: self.all_gather(&[skipped])?.iter().sum() })
    }
}

/// The slowest axis of an array.
struct Axis {
    /// Absent in an array with no axes.
    index: Option<usize>,
    len: u64,
    /// The elements in each step along it.
    stride: u64,
}

impl Axis {
    fn of(info: &ArrayInfo) -> Self {
        let mut axes = 0..info.shape.len();
        let index = if info.is_fortran { axes.next_back() } else { axes.next() };
        let len = index.map_or(1, |index| info.shape[index]);
        Self { index, len, stride: info.len() / len.max(1) }
    }

    fn elements(&self, steps: Range<u64>) -> Range<u64> {
        steps.start * self.stride..steps.end * self.stride
    }

    /// These `steps` of the `whole`, in another type.
    fn part(&self, whole: &ArrayInfo, dtype: DType, steps: &Range<u64>) -> ArrayInfo {
        let mut part = ArrayInfo::new(&whole.name, dtype, &whole.shape);
        part.is_fortran = whole.is_fortran;
        self.index.into_iter().for_each(|index| part.shape[index] = steps.end - steps.start);
        part
    }
}

fn read<T: GpuType>(array: &Array, elements: &Range<u64>) -> Result<Vec<T>> {
    let dtype = array.info().dtype;
    if dtype_of::<T>()? != dtype {
        return Err(refusal("the elements", &format!("{dtype}, as in the file")));
    }
    let mut values = zeroed_vec((elements.end - elements.start).try_into().unwrap_or(usize::MAX))?;
    array.read(elements.start, &mut values).map(|()| values)
}

fn dtype_of<T: GpuType>() -> Result<DType> {
    let found = DType::NUMBERS.iter().find(|dtype| dtype.element() == Some(Type::of::<T>()));
    found.copied().ok_or_else(|| refusal("the elements", "plain numbers"))
}

fn refusal(field: &str, expected: &str) -> Error {
    let (field, expected) = (field.to_owned(), expected.to_owned());
    Error::mismatch("a file in shards", Mismatch::Value { field, expected })
}

impl std::fmt::Debug for ShardJob<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ShardJob").field("number", &self.number).finish_non_exhaustive()
    }
}
