//! Convolution in two dimensions. The image streams, with a halo.

use std::cmp::Reverse;
use std::ops::Range;

use gigabind::runtime::Edge;
use gigabind::{Error, Gpu, GpuBindings, Result, Slice, SliceMut, block_on};

use crate::common::{Call, Scratch, copy_rows, cuts};
use crate::number::Kind;
use crate::{Number, Shape};

/// Convolves `image` with `weights`, into an `out` of the image's shape. Integers wrap.
///
/// The weights are flipped, as in mathematics, about the one at half their rows and columns, rounded
/// down. So `out[y][x]` sums `weights[i][j] * image[y + rows / 2 - i][x + cols / 2 - j]`, and `edge`
/// says what lies beyond the image.
///
/// With an empty image nothing happens, and there must be a weight. A NaN spreads to every sum that
/// it is in. Each sum is taken in order, so on one adapter it repeats exactly. The image can be of any
/// size, but a square of the weights' longer side, plus four, must fit a binding. Where a driver ends
/// loops early, as lavapipe does, the weights must fit its [`loop_turns`](gigabind::Capacity::loop_turns).
///
/// ```
/// use gigabind_kernels::{Edge, Shape, convolve};
///
/// let (gpu, mut out) = (gigabind::Gpu::new()?, [0; 4]);
/// convolve(&gpu, &[1, 2, 4, 8], Shape::new(1, 4), &[1, 0, -1], Shape::new(1, 3), Edge::Clamp, &mut out)?;
/// assert_eq!(out, [1, 3, 6, 4]);
/// # Ok::<(), gigabind::Error>(())
/// ```
pub fn convolve<'a, T: Number>(
    gpu: &Gpu,
    image: impl Into<Slice<'a, T>>,
    shape: Shape,
    weights: impl Into<Slice<'a, T>>,
    weights_shape: Shape,
    edge: Edge,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    block_on(convolve_async(gpu, image, shape, weights, weights_shape, edge, out))
}

/// [`convolve`], without blocking.
pub async fn convolve_async<'a, T: Number>(
    gpu: &Gpu,
    image: impl Into<Slice<'a, T>>,
    shape: Shape,
    weights: impl Into<Slice<'a, T>>,
    weights_shape: Shape,
    edge: Edge,
    out: impl Into<SliceMut<'a, T>>,
) -> Result<()> {
    let call = Call::new(gpu, "convolve");
    let (image, weights) = (call.words("image", image)?, call.words("weights", weights)?);
    let out = call.words_mut("out", out)?;
    call.require_shape("image", image.len(), shape)?;
    call.require_shape("weights", weights.len(), weights_shape)?;
    call.require_shape("out", out.len(), shape)?;
    call.require(!weights.is_empty(), "weights", "at least one number")?;
    call.within("weights", "the range of u32", weights.len(), u32::MAX as usize)?;
    if let Some(iterations) = gpu.capacity().loop_turns {
        // The end of each loop takes an iteration too.
        let needed = weights.len() + 2 * weights_shape.rows + 1;
        call.within("weights", "loop_turns", needed, iterations as usize)?;
    }
    let extent = [weights_shape.cols as u32, weights_shape.rows as u32];
    Filter { call, kind: T::KIND, weights, extent, edge }.run(image, shape, out).await
}

struct Filter<'a> {
    call: Call<'a>,
    kind: Kind,
    weights: Slice<'a, u32>,
    /// The columns and the rows of the weights.
    extent: [u32; 2],
    edge: Edge,
}

impl Filter<'_> {
    /// A halo takes whole rows. Where those are too long, the image is cut into ever narrower strips.
    async fn run(
        &self,
        image: Slice<'_, u32>,
        shape: Shape,
        mut out: SliceMut<'_, u32>,
    ) -> Result<()> {
        if image.is_empty() {
            return Ok(());
        }
        let mut outcome = self.stream(image, shape, out.reborrow()).await;
        let (margin, mut width) = (self.extent[0] as usize / 2, shape.cols);
        while matches!(outcome, Err(Error::Limit { .. } | Error::OutOfMemory { .. }))
            && width > 2 * margin + 1
        {
            width = (width / 2).max(2 * margin + 1);
            let mut strips: Vec<_> = cuts(shape.cols, width - 2 * margin).collect();
            // The widest goes first, so that a refusal comes before anything is written.
            strips.sort_by_key(|cols| {
                Reverse(cols.len() + self.margins(shape, cols).iter().sum::<usize>())
            });
            for cols in strips {
                outcome = self.strip(image, shape, cols, out.reborrow()).await;
                if outcome.is_err() {
                    break;
                }
            }
        }
        outcome
    }

    /// The columns that are needed before `cols`, and after.
    fn margins(&self, shape: Shape, cols: &Range<usize>) -> [usize; 2] {
        let margin = self.extent[0] as usize / 2;
        [cols.start, shape.cols - cols.end]
            .map(|inside| if self.edge == Edge::Wrap { margin } else { margin.min(inside) })
    }

    /// Works out `cols`, from a copy that has the columns on either side of them too.
    async fn strip(
        &self,
        image: Slice<'_, u32>,
        shape: Shape,
        cols: Range<usize>,
        out: SliceMut<'_, u32>,
    ) -> Result<()> {
        let (gpu, [before, after]) = (self.call.gpu, self.margins(shape, &cols));
        let strip = Shape::new(shape.rows, before + cols.len() + after);
        let len = strip.rows * strip.cols;
        let mut source = Scratch::beside_or_on_host(gpu, image, len, len).await?;
        let first = (cols.start + shape.cols - before) % shape.cols;
        let unwrapped = strip.cols.min(shape.cols - first);
        for (from, to) in [(first, 0..unwrapped), (0, unwrapped..strip.cols)] {
            if !to.is_empty() {
                let (piece, to) =
                    (Shape::new(shape.rows, to.len()), source.get_mut().slice_mut(to.start..));
                copy_rows(gpu, piece, (image.slice(from..), shape.cols), (to, strip.cols)).await?;
            }
        }
        let mut result = Scratch::beside_or_on_host(gpu, out.as_slice(), len, len).await?;
        self.stream(source.get(), strip, result.get_mut()).await?;
        let (from, to) = (result.get().slice(before..), out.slice_mut(cols.start..));
        copy_rows(gpu, Shape::new(shape.rows, cols.len()), (from, strip.cols), (to, shape.cols))
            .await
    }

    async fn stream(
        &self,
        image: Slice<'_, u32>,
        shape: Shape,
        out: SliceMut<'_, u32>,
    ) -> Result<()> {
        let Self { call, weights, extent: [cols, rows], .. } = *self;
        call.within("image", "the range of u32", shape.rows.max(shape.cols), u32::MAX as usize)?;
        let (size, kind) = ([shape.cols as u32, shape.rows as u32], self.kind as u32);
        macro_rules! run_with {
            ($edge:ident) => {{
                #[derive(GpuBindings)]
                #[gpu(shader = "src/convolve.wgsl", include = ["src/number.wgsl"], shape = size)]
                // Its `fma` need not be fused, which would cost dozens of operations where no instruction does it.
                #[gpu(fast_math)]
                struct Convolve<'a> {
                    #[gpu(halo = rows.max(cols) / 2, edge = $edge, out_of_range = zero)]
                    image: Slice<'a, u32>,
                    #[gpu(whole, out_of_range = zero)]
                    weights: Slice<'a, u32>,
                    #[gpu(out)]
                    out: SliceMut<'a, u32>,
                    size: [u32; 2],
                    rows: u32,
                    cols: u32,
                    kind: u32,
                }
                call.run_stencil(Convolve { image, weights, out, size, rows, cols, kind }).await
            }};
        }
        match self.edge {
            Edge::Clamp => run_with!(clamp),
            Edge::Wrap => run_with!(wrap),
            Edge::Mirror => run_with!(mirror),
            Edge::Zero => run_with!(zero),
            _ => Err(call.refuse_value("edge", "one that this release of the primitives knows")),
        }
    }
}
