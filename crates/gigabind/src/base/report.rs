//! What a job will do, is doing, and did.

use std::fmt;
use std::time::Duration;

use super::info::DeviceInfo;

/// What executed a job's kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// A driver, which has compiled the shader.
    Driver,
    /// The CPU backend's interpreter of shaders.
    Interpreter,
    /// The kernel's own Rust function.
    Native,
}

/// What a finished job did.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) device: DeviceInfo,
    pub(crate) engine: Engine,
    /// Empty unless there were several.
    pub(crate) devices: Vec<DeviceInfo>,
    pub(crate) items: u64,
    pub(crate) chunks: usize,
    pub(crate) chunks_by_device: Vec<usize>,
    pub(crate) elapsed: Duration,
    pub(crate) copy_in: Duration,
    pub(crate) copy_out: Duration,
    pub(crate) kernel: Option<Duration>,
    pub(crate) bytes_uploaded: u64,
    pub(crate) bytes_downloaded: u64,
}

impl Report {
    pub(crate) fn new(device: DeviceInfo, is_timed: bool) -> Self {
        Self {
            engine: if device.is_embedded() { Engine::Interpreter } else { Engine::Driver },
            device,
            devices: Vec::new(),
            items: 0,
            chunks: 0,
            chunks_by_device: Vec::new(),
            elapsed: Duration::ZERO,
            copy_in: Duration::ZERO,
            copy_out: Duration::ZERO,
            kernel: is_timed.then_some(Duration::ZERO),
            bytes_uploaded: 0,
            bytes_downloaded: 0,
        }
    }

    /// The device that ran the job, or the first of several.
    pub fn device(&self) -> &DeviceInfo {
        &self.device
    }

    /// What executed the kernel on that device. For a chain, this describes the last pass.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// Each device that took part, in the order of its group.
    pub fn devices(&self) -> &[DeviceInfo] {
        match &self.devices[..] {
            [] => std::slice::from_ref(&self.device),
            several => several,
        }
    }

    /// How many items ran. For a job on a list, this may be the list's capacity. For a chain, it is
    /// the count of the kernel with the most items.
    pub fn items(&self) -> u64 {
        self.items
    }

    /// How many chunks the job was cut into.
    pub fn chunks(&self) -> usize {
        self.chunks
    }

    /// How many chunks each of [`devices`](Self::devices) ran.
    pub fn chunks_by_device(&self) -> &[usize] {
        match &self.chunks_by_device[..] {
            [] => std::slice::from_ref(&self.chunks),
            several => several,
        }
    }

    /// How long the call took. For a job on device arrays, this may cover only queueing the work.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The time that the host spent on copying data in. The device works meanwhile.
    pub fn copy_in_time(&self) -> Duration {
        self.copy_in
    }

    /// The time that the host spent on copying results out. The device works meanwhile.
    pub fn copy_out_time(&self) -> Duration {
        self.copy_out
    }

    /// The kernel's run time by the device's clock, if the job was [timed](crate::Job::timed) and
    /// the driver supplied timestamps.
    pub fn kernel_time(&self) -> Option<Duration> {
        self.kernel
    }

    /// The bytes of arrays that went from the host to the device, overlapping halos included. Host
    /// memory that the device reads in place counts too.
    pub fn bytes_uploaded(&self) -> u64 {
        self.bytes_uploaded
    }

    /// The bytes of arrays that came back to the host.
    pub fn bytes_downloaded(&self) -> u64 {
        self.bytes_downloaded
    }

    /// Adds one more pass of a chain.
    pub(crate) fn add_pass(&mut self, pass: &Self) {
        self.engine = pass.engine;
        self.chunks += pass.chunks;
        self.copy_in += pass.copy_in;
        self.copy_out += pass.copy_out;
        self.bytes_uploaded += pass.bytes_uploaded;
        self.bytes_downloaded += pass.bytes_downloaded;
    }

    /// Adds the share of one more device.
    pub(crate) fn joined(self, other: Self) -> Self {
        Self {
            devices: [self.devices(), other.devices()].concat(),
            chunks_by_device: [self.chunks_by_device(), other.chunks_by_device()].concat(),
            chunks: self.chunks + other.chunks,
            copy_in: self.copy_in + other.copy_in,
            copy_out: self.copy_out + other.copy_out,
            kernel: self.kernel.zip(other.kernel).map(|(a, b)| a + b),
            bytes_uploaded: self.bytes_uploaded + other.bytes_uploaded,
            bytes_downloaded: self.bytes_downloaded + other.bytes_downloaded,
            ..self
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { items, chunks, elapsed, bytes_uploaded, bytes_downloaded, .. } = self;
        let [item, chunk] = [*items, *chunks as u64].map(|count| if count == 1 { "" } else { "s" });
        write!(
            f,
            "{items} item{item} in {chunks} chunk{chunk} and {elapsed:.1?}, {bytes_uploaded} bytes up and {bytes_downloaded} down, on {}",
            self.device
        )?;
        if self.engine == Engine::Native {
            write!(f, ", as native code")?;
        }
        self.devices().iter().skip(1).try_for_each(|device| write!(f, " and {device}"))
    }
}

/// How far a job has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// How many items have finished, counted from the job's first item with no gaps.
    pub done: u64,
    /// How many items the job has.
    pub total: u64,
    /// How many values the finished items have pushed, over all `append` vectors. A search can use
    /// this to stop early.
    pub appended: u64,
}

/// How a job would be cut into chunks. It comes from [`Gpu::plan`](crate::Gpu::plan).
///
/// The actual run may use smaller chunks, if the kernel is slow or pushes many values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct JobPlan {
    pub(crate) items: u64,
    pub(crate) chunks: usize,
    pub(crate) largest_chunk: u64,
    pub(crate) memory_bytes: u64,
    pub(crate) bytes_uploaded: u64,
    pub(crate) bytes_downloaded: u64,
}

impl JobPlan {
    /// How many items would run.
    pub fn items(&self) -> u64 {
        self.items
    }

    /// How many chunks the limits and the budget call for.
    pub fn chunks(&self) -> usize {
        self.chunks
    }

    /// How many items the largest chunk has.
    pub fn largest_chunk(&self) -> u64 {
        self.largest_chunk
    }

    /// The memory that the job would take from the budget while it runs.
    pub fn memory_bytes(&self) -> u64 {
        self.memory_bytes
    }

    /// The bytes of arrays that would go to the device, overlapping halos included.
    pub fn bytes_uploaded(&self) -> u64 {
        self.bytes_uploaded
    }

    /// The bytes of arrays that would come back, apart from what is appended.
    pub fn bytes_downloaded(&self) -> u64 {
        self.bytes_downloaded
    }
}

impl fmt::Display for JobPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { items, chunks, largest_chunk, memory_bytes, bytes_uploaded, bytes_downloaded } =
            self;
        write!(
            f,
            "{items} items in {chunks} chunks of up to {largest_chunk}, with {memory_bytes} bytes of buffers, \
             {bytes_uploaded} bytes up and {bytes_downloaded} down"
        )
    }
}
