//! The reasons for which arguments are refused.

/// Why a call's arguments were refused. Fields are identified by their names in WGSL.
///
/// Other crates can make `Length`, `Value` and `Index`, for [`Error::mismatch`](crate::Error::mismatch).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each message says what its fields are")]
pub enum Mismatch {
    #[error("`{field}` has {items} items, but `{other}` has {other_items}")]
    #[non_exhaustive]
    Items { field: String, items: u64, other: String, other_items: u64 },
    #[error(
        "`{field}` has the extents {shape:?}, but `{other}` has {other_shape:?}; these start with x, which is an image's width or an ndarray's last axis"
    )]
    #[non_exhaustive]
    Shape { field: String, shape: Box<[u64]>, other: String, other_shape: Box<[u64]> },
    #[error("`{field}` has {len} elements, and needs {expected}")]
    Length { field: String, len: u64, expected: u64 },
    #[error("`{field}` must be {expected}")]
    Value { field: String, expected: String },
    #[error(
        "element {position} of `{field}` is the index {index}, which does not lie within 0..{len}"
    )]
    Index { field: String, position: u64, index: u64, len: u64 },
    #[error("the {len} elements of `{field}` do not divide into rows of {row}")]
    #[non_exhaustive]
    Rows { field: String, len: u64, row: u64 },
    #[error("`{field}` has {len} elements, and its offsets pass that end: they reach {end}")]
    #[non_exhaustive]
    Offsets { field: String, len: u64, end: u64 },
    #[error("the `rows` or `halo` of `{field}` is negative, or overflows its type")]
    #[non_exhaustive]
    NegativeExtent { field: String },
    #[error("`{field}` takes a reduction, so it must have one element and not {len}")]
    #[non_exhaustive]
    NotOneValue { field: String, len: u64 },
    #[error("no field says how many items there are: give a range with `run_range`")]
    NoLength,
    #[error("the range {start}..{end} does not lie within 0..{len}")]
    #[non_exhaustive]
    Range { start: u64, end: u64, len: u64 },
    #[error("`{field}` lives on another device")]
    #[non_exhaustive]
    OtherDevice { field: String },
    #[error("`{field}` needs the host, so the kernel cannot be recorded into an encoder")]
    #[non_exhaustive]
    NeedsHost { field: String },
    #[error("it prints, which needs the host, so it cannot be recorded into an encoder")]
    Prints,
    #[error(
        "it clears or copies an array, which a compute pass cannot do: give `record` the encoder"
    )]
    NeedsEncoder,
    #[error(
        "the buffer needs the usages STORAGE, COPY_SRC and COPY_DST, and a size that is a multiple of 4 and of {element_bytes}"
    )]
    #[non_exhaustive]
    Buffer { element_bytes: u64 },
    #[error("a workgroup kernel needs a grid: give one with `dispatch`, or a task's `grid`")]
    NoGrid,
    #[error("an item kernel has no grid: start it with `run`")]
    UnwantedGrid,
    #[error(
        "it has no kernel: add `#[gpu(kernel = function)]` or WGSL to it, or use `bind_group` with a pipeline of your own"
    )]
    NoShader,
    #[error("`{field}` has {rows} rows, but the grid has {workgroups} workgroups along x")]
    #[non_exhaustive]
    Grid { field: String, rows: u64, workgroups: u64 },
    #[error(
        "`{field}` is empty, which neither a texture nor an array whose `arrayLength` is asked can be"
    )]
    #[non_exhaustive]
    Empty { field: String },
    #[error("`{field}` has {bytes} bytes, and the shader declares {expected}")]
    #[non_exhaustive]
    Size { field: String, bytes: u64, expected: u64 },
    #[error("`{field}` has {bytes} bytes, and takes {least} or more in steps of {stride}")]
    #[non_exhaustive]
    Stride { field: String, bytes: u64, least: u64, stride: u64 },
    #[error(
        "item kernels, roles, math functions of f64 and groups other than 0 cannot be bound for another pipeline"
    )]
    NotBindable,
    #[error(
        "`{field}` is written and cannot be bound where it lies: use `with_bind_group`, or a whole `GpuVec`"
    )]
    #[non_exhaustive]
    NeedsCopy { field: String },
    #[error(
        "each rank would write its own `{field}`: make it a split field, a plain `atomic`, or an `append` to a `Vec`"
    )]
    #[non_exhaustive]
    NotShareable { field: String },
    #[error("the kernel, or its range, grid or shape, is not the same on rank {rank} as on rank 0")]
    #[non_exhaustive]
    RankJob { rank: usize },
    #[error("`{field}` is not the same on rank {rank} as on rank 0")]
    #[non_exhaustive]
    RankField { field: String, rank: usize },
    #[error("`{field}` has {len} elements on rank {rank}, and needs {expected}")]
    #[non_exhaustive]
    RankLength { field: String, rank: usize, len: u64, expected: u64 },
    #[error("the job is one part of a larger array, and {reason}")]
    #[non_exhaustive]
    Part { reason: String },
    #[error("these kernels cannot work on the same chunks")]
    #[doc(hidden)]
    Stages,
    #[error("a browser cannot block: use the `_async` form, and await it")]
    Blocking,
    #[error("there is no `{field}`")]
    #[non_exhaustive]
    UnknownField { field: String },
    #[error("`{field}` was given no data")]
    #[non_exhaustive]
    MissingField { field: String },
    #[error("the data for `{field}` does not fit `{expected}`")]
    #[non_exhaustive]
    FieldType { field: String, expected: String },
    #[error("there is no scalar type `{name}`")]
    #[non_exhaustive]
    UnknownType { name: String },
}
