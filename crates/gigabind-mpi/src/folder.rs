//! The folder of a job's output: its shards, what each was made from, and their list.
//!
//! A shard's stamp is removed before the shard is replaced, and written after. The list is removed
//! before any shard is, and written after all. So a stamp or a list that exists always describes
//! complete shards, whenever a rank is killed.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use gigabind::files::{ArrayFile, ArrayInfo, ArrayWriter, DType, FileProblem, Format, Header};
use gigabind::{Error, GpuType, Result};
use xxhash_rust::xxh3::Xxh3;

use crate::Cluster;

const LIST: &str = "shards.txt";

pub(crate) struct Folder<'a> {
    path: &'a Path,
    shards: u64,
    format: Format,
}

impl<'a> Folder<'a> {
    /// Returns once the folder no longer claims to be whole.
    pub(crate) fn begin(
        cluster: &Cluster,
        path: &'a Path,
        shards: u64,
        dtype: DType,
    ) -> Result<Self> {
        let unlist = |()| if cluster.rank() == 0 { remove(&path.join(LIST)) } else { Ok(()) };
        cluster.agree(at(path, std::fs::create_dir_all(path)).and_then(unlist))?;
        let is_in_numpy = !matches!(dtype, DType::Bf16 | DType::F8E4m3 | DType::F8E5m2);
        let format = if is_in_numpy { Format::Npy } else { Format::Safetensors };
        Ok(Self { path, shards, format })
    }

    /// Whether the shard of this `number` was made from what `fingerprint` stands for, and still holds that.
    pub(crate) fn has(&self, number: u64, fingerprint: u128) -> bool {
        let Ok(found) = std::fs::read_to_string(self.stamp_path(number)) else { return false };
        // The shard is read only if the rest of its stamp fits.
        found.starts_with(&stamp_start(fingerprint))
            && self.stamp(number, fingerprint).is_ok_and(|it| it == found)
    }

    /// The stamp of the shard as it is now. Any other text only has the shard made again. That goes for
    /// version 1, which has no hash of the shard.
    fn stamp(&self, number: u64, fingerprint: u128) -> Result<String> {
        let (file, mut state) =
            (ArrayFile::open_raw(self.path.join(self.name(number)), DType::U8)?, Xxh3::new());
        file.arrays()[0].for_each_block(|_, bytes: &[u8]| {
            state.update(bytes);
            Ok::<(), Error>(())
        })?;
        Ok(format!("{}{:032x}\n", stamp_start(fingerprint), state.digest128()))
    }

    pub(crate) fn put<T: GpuType>(
        &self,
        number: u64,
        (info, values): (ArrayInfo, &[T]),
        fingerprint: Option<u128>,
    ) -> Result<()> {
        remove(&self.stamp_path(number))?;
        let header = Header::new(self.format, vec![info]);
        let mut writer = ArrayWriter::create(self.path.join(self.name(number)), header)?;
        writer.write(values)?;
        writer.finish()?;
        let Some(fingerprint) = fingerprint else { return Ok(()) };
        replace(&self.stamp_path(number), &self.stamp(number, fingerprint)?)
    }

    /// Returns the shards' paths, once every rank has `put` its own and the list is there.
    pub(crate) fn finish(&self, cluster: &Cluster, put: Result<()>) -> Result<Vec<PathBuf>> {
        let names = (0..self.shards).map(|number| self.name(number));
        cluster.agree(put)?;
        let list = || {
            replace(&self.path.join(LIST), &String::from_iter(names.clone().map(|it| it + "\n")))
        };
        cluster.agree(if cluster.rank() == 0 { list() } else { Ok(()) })?;
        Ok(names.map(|name| self.path.join(name)).collect())
    }

    fn name(&self, number: u64) -> String {
        let extension = if self.format == Format::Npy { "npy" } else { "safetensors" };
        format!("shard-{number:05}-of-{:05}.{extension}", self.shards)
    }

    fn stamp_path(&self, number: u64) -> PathBuf {
        self.path.join(format!(".{}.stamp", self.name(number)))
    }
}

fn stamp_start(fingerprint: u128) -> String {
    format!("gigabind stamp 2 {fingerprint:032x} ")
}

fn remove(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        outcome => at(path, outcome),
    }
}

fn replace(path: &Path, text: &str) -> Result<()> {
    let mut file = at(path, AtomicWriteFile::open(path))?;
    at(path, file.write_all(text.as_bytes()).and_then(|()| file.commit()))
}

fn at<T>(path: &Path, outcome: io::Result<T>) -> Result<T> {
    outcome.map_err(|error| FileProblem::from(error).at(path))
}
