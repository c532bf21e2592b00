//! Launches the kernels of a product whose arrays each fit a binding. Types are erased here, so that this is compiled once.

use gigabind::{GpuBindings, GpuType, Slice, SliceMut, bf16, f16};

use super::Layout;
use super::plan::{Plan, Tile};
use super::product::View;
use crate::common::{Boxed, Call, Lanes, Recast, by_type};
use crate::element::of_bits;
use crate::kind::Kind;
use crate::tuning::ProductTile;

/// As in `grid.wgsl`.
const ALONG_DEPTH: u32 = 1;
const IN_VECTORS: u32 = 2;

/// The sizes and the strides of a product.
#[derive(Clone, Copy, Default, GpuType)]
#[repr(C)]
struct Geometry {
    a_strides: [u32; 4],
    b_strides: [u32; 4],
    out_strides: [u32; 4],
    rows: u32,
    cols: u32,
    depth: u32,
    inner_batches: u32,
    /// The depth that one workgroup takes, and how far apart the outputs of such runs lie.
    run: u32,
    run_stride: u32,
    /// A bound that drivers cannot know, and so do not unroll the loop of the stores. That would take long to compile.
    stores: u32,
}

impl Geometry {
    fn new(out: Layout, depth: usize) -> Self {
        let [rows, cols, inner_batches, _] = out.extents.map(|it| it as u32);
        Self {
            out_strides: strides(out),
            rows,
            cols,
            depth: depth as u32,
            inner_batches,
            stores: 16,
            ..Self::default()
        }
    }
}

/// Where sums go, and how they are scaled on the way. `alpha` and `beta` are bits.
pub(super) struct Output<'a> {
    pub out: View<SliceMut<'a, u8>>,
    pub bias: Slice<'a, u8>,
    pub alpha: u64,
    pub beta: u64,
}

fn strides(layout: Layout) -> [u32; 4] {
    layout.strides.map(|it| it as u32)
}

/// How to load a factor whose depth is its axis `depth`, if a vector has `len` elements.
fn mode(layout: Layout, depth: usize, len: usize) -> u32 {
    let nearest =
        [depth, 1 - depth].into_iter().min_by_key(|axis| layout.strides[*axis].wrapping_sub(1));
    let along = nearest.unwrap_or(depth);
    let is_aligned = |axis: usize| {
        if axis == along {
            layout.strides[axis] == 1
        } else {
            layout.strides[axis].is_multiple_of(len)
        }
    };
    u32::from(along == depth) * ALONG_DEPTH + u32::from((0..4).all(is_aligned)) * IN_VECTORS
}

/// Evaluates `$run!(factor, sum, file)` for factors of `$kind`. The file has `multiply_add`.
macro_rules! by_factor {
    ($kind:expr, $run:ident) => {{
        macro_rules! with_arithmetic {
            ($factor:ident, u32) => {
                $run!($factor, u32, "src/gemm/wrapping.wgsl")
            };
            ($factor:ident, u64) => {
                $run!($factor, u64, "src/gemm/wrapping.wgsl")
            };
            ($factor:ident, $sum:ident) => {
                $run!($factor, $sum, "src/gemm/fused.wgsl")
            };
        }
        by_type!(
            $kind,
            with_arithmetic,
            [(f32, f32), (u32, u32), (f64, f64), (u64, u64), (f16, f32), (bf16, f32)]
        )
    }};
}

/// Multiplies factors of `kind`. Each run of the plan writes its own copy of the output, after that of the run before.
pub(super) fn multiply<'a>(
    call: Call<'a>,
    kind: Kind,
    plan: Plan,
    [a, b]: [View<Slice<'a, u8>>; 2],
    output: Output<'a>,
) -> Boxed<'a> {
    let Output { out: View { data: out, layout }, bias, alpha, beta } = output;
    let ([rows, cols, ..], depth) = (layout.extents, a.layout.extents[1]);
    let shape = Geometry {
        a_strides: strides(a.layout),
        b_strides: strides(b.layout),
        run: plan.run as u32,
        run_stride: layout.len() as u32,
        ..Geometry::new(layout, depth)
    };
    let grid = [plan.tile.count(rows, cols), depth.div_ceil(plan.run).max(1), layout.batches()]
        .map(|it| it as u32);
    // Declares and runs a kernel that has the fields of `grid.wgsl` and `store.wgsl`, and some of its own.
    macro_rules! run {
        ($shader:tt, [$($include:tt),*], $factor:ident, $sum:ident, [$a:expr, $b:expr], { $($field:ident: $value:expr),* }) => {{
            #[derive(GpuBindings)]
            #[gpu(shader = $shader, include = ["src/gemm/grid.wgsl", "src/gemm/batch.wgsl" $(, $include)*], types(S = [$sum]), skip_zero_init)]
            struct Multiply<'a, S: GpuType> {
                #[gpu(whole, out_of_range = zero)]
                a: Slice<'a, $factor>,
                #[gpu(whole, out_of_range = zero)]
                b: Slice<'a, $factor>,
                #[gpu(whole, out_of_range = zero)]
                bias: Slice<'a, S>,
                #[gpu(whole)]
                out: SliceMut<'a, S>,
                alpha: S,
                beta: S,
                shape: Geometry,
                                $($field: u32,)*
            }

            let kernel = Multiply::<$sum> {
                a: $a,
                b: $b,
                bias: bias.recast(),
                out: out.recast(),
                alpha: of_bits(alpha),
                beta: of_bits(beta),
                shape,
                                $($field: $value,)*
            };
            call.dispatch(kernel, grid).await
        }};
    }
    Box::pin(async move {
        match plan.tile {
            Tile::Plain(ProductTile { high, wide, row_blocks, col_blocks, .. }) => {
                let modes = [mode(a.layout, 1, 4), mode(b.layout, 0, 4)];
                let is_in_quads = modes.iter().all(|it| *it >= IN_VECTORS)
                    && mode(layout, 0, 4) == IN_VECTORS
                    && cols.is_multiple_of(4);
                macro_rules! tiles {
                    ($factor:ident, $sum:ident, $arithmetic:tt) => {
                        if is_in_quads {
                            tiles!(@ $factor, $sum, [$arithmetic, "src/gemm/in_quads.wgsl"])
                        } else {
                            tiles!(@ $factor, $sum, [$arithmetic, "src/gemm/in_elements.wgsl", "src/gemm/store.wgsl"])
                        }
                    };
                    (@ $factor:ident, $sum:ident, $includes:tt) => {
                        run!("src/gemm/tiles.wgsl", $includes, $factor, $sum, [a.data.recast(), b.data.recast()],
                            { a_mode: modes[0] & ALONG_DEPTH, b_mode: modes[1] & ALONG_DEPTH, high: high, wide: wide, row_blocks: row_blocks, col_blocks: col_blocks })
                    };
                }
                by_factor!(kind, tiles)
            }
            Tile::Thin { height, lanes } => {
                macro_rules! thin {
                    ($factor:ident, $sum:ident, $arithmetic:tt) => {
                        run!("src/gemm/thin.wgsl", [$arithmetic, "src/gemm/store.wgsl"], $factor, $sum,
                            [a.data.recast(), b.data.recast()], { height: height, lanes: lanes })
                    };
                }
                by_factor!(kind, thin)
            }
            Tile::MatrixUnits { high, wide } => {
                macro_rules! halves {
                    ($unit:ident, $factors:tt, $modes:expr) => {
                        run!("src/gemm/halves.wgsl", ["src/gemm/store.wgsl"], $unit, f32, $factors, { a_mode: $modes[0], b_mode: $modes[1], high: high, wide: wide })
                    };
                }
                let modes = [mode(a.layout, 1, 8), mode(b.layout, 0, 8)];
                match a
                    .data
                    .try_cast()
                    .zip(b.data.try_cast())
                    .filter(|_| modes.iter().all(|it| *it >= IN_VECTORS))
                {
                    Some((a_words, b_words)) => halves!(u32, [a_words, b_words], modes),
                    None => halves!(
                        u16,
                        [a.data.recast(), b.data.recast()],
                        modes.map(|it| it & ALONG_DEPTH)
                    ),
                }
            }
        }
    })
}

#[derive(GpuBindings)]
#[gpu(shader = "src/gemm/merge.wgsl", include = ["src/gemm/batch.wgsl", "src/gemm/store.wgsl"], types(S = [u32, f32, u64, f64]))]
struct Merge<'a, S: GpuType> {
    #[gpu(whole, out_of_range = zero)]
    partial: Slice<'a, S>,
    #[gpu(whole, out_of_range = zero)]
    bias: Slice<'a, S>,
    #[gpu(whole)]
    out: SliceMut<'a, S>,
    alpha: S,
    beta: S,
    shape: Geometry,
    ways: u32,
    lanes: u32,
}

/// Adds up the `partial` sums of `runs` runs, which are of `kind`.
pub(super) fn merge<'a>(
    call: Call<'a>,
    kind: Kind,
    partial: Slice<'a, u8>,
    runs: usize,
    output: Output<'a>,
) -> Boxed<'a> {
    /// With more runs than this, one lane's chain of loads would take long.
    const FEW_RUNS: usize = 16;
    let Output { out: View { data: out, layout }, bias, alpha, beta } = output;

    let lanes = Lanes::new(call.gpu, 256).count;
    let ways = if runs > FEW_RUNS { lanes.min(8) } else { 1 };
    macro_rules! run {
        ($sum:ident, $same:ident) => {{
            let kernel = Merge::<$sum> {
                partial: partial.recast(),
                bias: bias.recast(),
                out: out.recast(),
                alpha: of_bits(alpha),
                beta: of_bits(beta),
                shape: Geometry::new(layout, runs),
                ways,
                lanes,
            };
            call.dispatch(kernel, call.grid(layout.len(), lanes / ways)?).await
        }};
    }
    Box::pin(async move { by_type!(kind, run, [(f32, f32), (u32, u32), (f64, f64), (u64, u64)]) })
}
