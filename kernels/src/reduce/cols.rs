//! Reduces columns on the device. Each launch leaves one row for every [`FOLD`] rows, until one is left.

use gigabind::{Result, Slice, SliceMut};

use crate::common::{
    Budget, Call, Footprint, Lanes, Recast, Scratch, Window, cuts, shrinking, variants,
};
use crate::{Number, Reduction, Shape, WidensTo, tuning};

/// More would leave too few invocations, and lengthen a chain of float additions.
const FOLD: usize = 64;

variants! {
    #[gpu(shader = "src/reduce/cols.wgsl", include = ["src/kind.wgsl", "src/common/packs.wgsl", "src/common/widen.wgsl", "src/common/fold.wgsl"])]
    #[include(if is_double ["src/common/double.wgsl"] else ["src/common/no_double.wgsl"])]
    struct ReduceCols<'a, U> {
        #[gpu(whole, out_of_range = zero)]
        source: Slice<'a, U>,
        #[gpu(whole)]
        results: SliceMut<'a, u32>,
        width: u32,
        steps: u32,
        lanes: u32,
        source_kind: u32,
        kind: u32,
        reduction: u32,
    }
}

/// Reduces each column of a `matrix` that is not empty.
pub(super) async fn reduce<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    matrix: (Slice<'_, T>, Shape),
    reduction: Reduction,
    mut out: SliceMut<'_, W>,
) -> Result<()> {
    let mut left =
        shrinking!(call.gpu, |budget| fold(call, budget, matrix, reduction, out.reborrow()))?;
    while let Some((rows, shape)) = left {
        let matrix = (rows.get(), shape);
        left =
            shrinking!(call.gpu, |budget| fold(call, budget, matrix, reduction, out.reborrow()))?;
    }
    Ok(())
}

/// Gives a matrix of fewer rows, or writes `out` if only one would be left.
async fn fold<T: WidensTo<W>, W: Number>(
    call: Call<'_>,
    budget: Budget,
    (matrix, shape): (Slice<'_, T>, Shape),
    reduction: Reduction,
    mut out: SliceMut<'_, W>,
) -> Result<Option<(Scratch<W>, Shape)>> {
    // So that no index overflows, even past the end.
    const LONGEST: usize = 1 << 28;
    let len =
        budget.block_len(&[Footprint::of(matrix), Footprint::of(out.as_slice())]).clamp(2, LONGEST);
    let cols = shape.cols.min((len / shape.rows.min(FOLD)).max(1));
    let blocks = cuts(shape.rows, len / cols);
    let folded = Shape::new(blocks.clone().map(|rows| rows.len().div_ceil(FOLD)).sum(), shape.cols);
    let mut rest = match folded.rows {
        1 => None,
        _ => Some(Scratch::beside(call.gpu, matrix, folded.rows * folded.cols).await?),
    };
    let (lanes, mut done) = (Lanes::new(call.gpu, tuning::REDUCE_LANES).count, 0..0);
    for rows in blocks {
        done = done.end..done.end + rows.len().div_ceil(FOLD);
        for cols in cuts(shape.cols, cols) {
            let source = Window::new(&rows, &cols, shape.cols).read(call.gpu, matrix).await?;
            let results = rest.as_mut().map_or(out.reborrow(), Scratch::get_mut);
            let mut output =
                Window::new(&done, &cols, shape.cols).for_output(call.gpu, results, false).await?;
            let width = done.len() * cols.len();
            let kernel = ReduceCols {
                source: source.get().recast(),
                results: output.get_mut().recast(),
                width: width as u32,
                steps: rows.len().div_ceil(4 * done.len()) as u32,
                lanes,
                source_kind: T::KIND.code(),
                kind: W::KIND.code(),
                reduction: reduction as u32,
                is_double: reduction.needs_doubles(T::KIND, W::KIND),
            };
            kernel.dispatch(call, size_of::<T>(), call.grid(width, lanes)?).await?;
            output.finish().await?;
        }
    }
    Ok(rest.map(|rest| (rest, folded)))
}
