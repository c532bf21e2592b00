//! Constants that affect speed and never a result. `docs/performance.md` has those that were measured.

use std::time::Duration;

/// What a staged chunk carries each way. The device idles for a moment between submissions, which
/// shows at half this size, and larger chunks fall out of the host's cache.
pub(crate) const CHUNK_BYTES: u64 = 16 << 20;

/// A job is cut no finer than this just to overlap its copies, as each submission has its price.
pub(crate) const MIN_CHUNK_BYTES: u64 = 2 << 20;

/// The chunk of a job that runs on pinned memory where it lies, and so has no copies to overlap.
pub(crate) const PINNED_CHUNK_BYTES: u64 = 256 << 20;

/// Upper bound on the items in a search's chunk, as a multiple of its append log's capacity. It bounds
/// what a burst of pushes adds to a search that has been told to stop.
pub(crate) const SEARCH_CHUNK_FACTOR: u64 = 16;

/// With this many chunks in flight, one is refilled, one is submitted, and two cross the bus.
pub(crate) const FULL_DEPTH: usize = 4;

/// One slot more than that absorbs the host's jitter.
pub(crate) const SLOTS: u64 = 5;

/// The memory that a job spends on overlap, unless a single chunk needs more.
pub(crate) const STAGING_BYTES: u64 = 384 << 20;

/// The most memory in which a job of one chunk runs in place.
pub(crate) const IN_PLACE_BYTES: u64 = 1 << 20;

/// The most results that such a job stores across the bus one by one, rather than have them copied.
pub(crate) const SCATTERED_BYTES: u64 = 32 << 10;

/// This many workgroups fill the bus, and leave the device free for the other direction.
pub(crate) const BUS_WORKGROUPS: u64 = 128;

/// From this size on, a GPU copies within its memory by a kernel. An H200's copy command takes five times as long.
pub(crate) const KERNEL_COPY_BYTES: u64 = 1 << 20;

/// Copies smaller than this stay on the calling thread, as waking another takes longer.
pub(crate) const PARALLEL_COPY_BYTES: usize = 1 << 20;

/// What a thread copies at a time. Small pieces let all threads finish together.
pub(crate) const PIECE_BYTES: usize = 128 << 10;

/// The most threads that copy.
pub(crate) const MOST_COPY_THREADS: usize = 16;

/// How long a thread that has copied stays awake for more.
pub(crate) const LINGER_TIME: Duration = Duration::from_micros(200);

/// How long a blocking call polls for a result before it sleeps. Waking takes 40 to 170 µs, which no
/// longer shows beside a wait of this length.
pub(crate) const SPIN_TIME: Duration = Duration::from_millis(4);

/// Data this small travels with the commands, and needs no staging buffer and no wait.
pub(crate) const INLINE_WRITE_BYTES: u64 = 64 << 10;

/// How long one submission should take. Windows resets a GPU after two seconds.
pub(crate) const SUBMISSION_TIME: Duration = Duration::from_millis(100);

/// Queued work is submitted once it is expected to take this long. A submission costs the host about 90 µs on
/// an H200, and short kernels take far less than their estimates. Longer batches would leave the device idle at first.
pub(crate) const BATCH_TIME: Duration = Duration::from_millis(6);

/// Work this long is submitted at once if the device is idle, so that it runs while more is queued.
pub(crate) const EAGER_TIME: Duration = Duration::from_micros(200);

/// How many submissions of queued work may be unfinished before the caller waits.
pub(crate) const SUBMISSIONS_IN_FLIGHT: usize = 8;

/// The most memory that idle buffers keep: on the device, and visible to the host. On the device they may also
/// take as much as the user's arrays do, as the scratch memory of a sort grows with those.
pub(crate) const IDLE_DEVICE_BYTES: u64 = 1280 << 20;
pub(crate) const IDLE_HOST_BYTES: u64 = 192 << 20;

/// What they keep on a device that shares the host's memory, as the rest of the program needs that too.
pub(crate) const IDLE_SHARED_BYTES: u64 = 256 << 20;

/// A job gets [strategies](crate::Strategy) once it has this many elements in any array. A smaller one takes
/// too little time to be worth another shader.
pub(crate) const STRATEGY_ELEMENTS: u64 = 1 << 16;

/// From this many on, a job is tuned if it keeps coming.
pub(crate) const TUNED_ELEMENTS: u64 = 1 << 17;

/// It must have come this often, and for this long.
pub(crate) const TUNING_CALLS: u32 = 16;
pub(crate) const TUNING_DELAY: Duration = Duration::from_secs(1);

/// A candidate may be slow, so its chunks are this many times shorter than time would allow the usual choice.
pub(crate) const TRIAL_MARGIN: u64 = 4;

/// From this many elements on, a shader is compiled for the lengths of the job's rows and small tables.
pub(crate) const CONSTANT_ELEMENTS: u64 = 1 << 22;

/// For how many sets of lengths one kernel is compiled, and the longest table that counts as small.
pub(crate) const MOST_CONSTANT_LENGTHS: usize = 8;
pub(crate) const CONSTANT_TABLE_LEN: u64 = 1024;

/// A shader is compiled for its halo's radius up to this one.
pub(crate) const MOST_CONSTANT_RADIUS: u64 = 512;

/// With no loop, a kernel gets a tile if it reads this many neighbours.
pub(crate) const TILED_NEIGHBOURS: usize = 8;

/// The items of one invocation in a tile.
pub(crate) const TILE_ITEMS: u32 = 4;

/// In narrower rows most subgroups meet an edge, so a copy of the kernel for the interior would rarely run.
pub(crate) const INTERIOR_WIDTH: u64 = 512;

/// The workgroups beyond which a reduction takes more rounds instead, and the most rounds. That many fill a large
/// GPU several times over, and more rounds would lengthen an invocation's chain of float additions.
pub(crate) const REDUCE_ROUNDS: (u64, u64) = (8192, 32);

/// The same for copies of an atomic table, which cost each workgroup far more.
pub(crate) const ATOMIC_ROUNDS: (u64, u64) = (4096, 64);

/// The workgroup size of a large launch that has results to merge, or whose items all loop over one long table.
pub(crate) const WIDE_WORKGROUP: u32 = 512;

/// The workgroup memory that the copies of an atomic table take, unless one copy needs more.
pub(crate) const PRIVATE_WORDS: u64 = 2048;

/// The longest atomic table that is worth copies in a workgroup that has only one round of items.
pub(crate) const PRIVATE_LEN_WITHOUT_ROUNDS: u64 = 1024;

/// An element that is stored in at least this many accesses goes through workgroup memory.
pub(crate) const COALESCED_UNITS: usize = 3;

/// What an item keeps in registers of a row, or of a table that it walks through. Memory is fetched in pieces of this size.
pub(crate) const LINE_BYTES: u32 = 64;

/// A driver unrolls the loops over a row up to this size, if it knows the length.
pub(crate) const UNROLLED_ROW_BYTES: u64 = 256;

/// A team that is a whole workgroup has at least this many lanes, and at most this many subgroups.
pub(crate) const LEAST_WORKGROUP_TEAM: u64 = 32;
pub(crate) const MOST_TEAM_SHARES: u64 = 256;

/// The lanes for a row of `len`. A short row gets more for its length, so that a subgroup's loads coalesce.
pub(crate) fn team_for_row(len: u64) -> u64 {
    1 << (len / 4).min(32).max(len / 8).max(1).ilog2()
}

/// A pass of a chain computes at most this much of an array again on each side of a chunk.
pub(crate) const MOST_MARGIN_BYTES: u64 = 32 << 20;

/// The most stages in one pass of a chain, and the most that are fused into one kernel.
pub(crate) const MOST_STAGES: usize = 64;
pub(crate) const MOST_FUSED_STAGES: usize = 16;

/// A chain on files keeps a temporary in the host's memory only up to this size.
pub(crate) const MOST_KEPT_BYTES: u64 = 32 << 20;

/// The most bytes in one block of a file, counting every array that streams with it.
#[cfg(feature = "files")]
pub(crate) const FILE_BLOCK_BYTES: usize = 32 << 20;

/// One block is read, one is worked on and one is written.
#[cfg(feature = "files")]
pub(crate) const FILE_BLOCKS: usize = 3;

/// The most bytes of any one array in a block of native items. Claiming it then costs under 1% of running it.
pub(crate) const NATIVE_BLOCK_BYTES: u64 = 256 << 10;

/// The same for the shares of a reduction, which are read again and so should stay in the nearest caches.
pub(crate) const NATIVE_SHARE_BYTES: u64 = 64 << 10;

/// A job that still has [`NATIVE_LARGE_BLOCKS`] blocks gets this many times [`NATIVE_BLOCK_BYTES`] in each. A thread then finds more of a stencil's
/// neighbours in its own cache, and the host reads further ahead.
pub(crate) const NATIVE_LARGE_FACTOR: u64 = 8;
pub(crate) const NATIVE_LARGE_BLOCKS: u64 = 128;

/// How many separate sums a block adds its items' shares to. They fit the nearest cache, and each gets at most 128 terms.
pub(crate) const NATIVE_SUMS: usize = 4096;

/// The fewest blocks that a native job is cut into, if its items loop.
pub(crate) const NATIVE_BLOCKS: u64 = 1024;

/// How many items that loop run at once. With two vectors of AVX2, one computes while the other waits.
pub(crate) const NATIVE_LANES: usize = 16;

/// Fewer items than this run one by one.
pub(crate) const NATIVE_LEAST_LANES: usize = 4;

/// A job that would have fewer blocks than this if it filled the lanes is spread over the threads instead.
pub(crate) const NATIVE_LEAST_BATCHES: u64 = 16;

/// The longest atomic table of which each thread has a copy. A longer one sees little contention.
pub(crate) const NATIVE_PRIVATE_LEN: u64 = 1 << 16;

/// The size of the log of a job that prints.
pub(crate) const PRINT_LOG_BYTES: u64 = 16 << 20;

/// What a chunk's invocations have of that log at least: room for about eight lines each.
pub(crate) const PRINT_BYTES_PER_THREAD: u64 = 256;

/// The invocations in the first chunk of such a job. The log holds all the lines that they could print.
pub(crate) const FIRST_PRINTING_THREADS: u64 = 64;
