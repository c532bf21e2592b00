//! `--halo` and `--edge`: how a shader reads the neighbours of its element.

use anyhow::{Context, Result, ensure};
use gigabind::files::ArrayInfo;
use gigabind::runtime::Edge;

use crate::conversion::Element;
use crate::terminal::inert;

#[derive(Clone, Copy, clap::ValueEnum)]
enum EdgeName {
    Clamp,
    Wrap,
    Mirror,
    Zero,
}

#[derive(clap::Args)]
pub(crate) struct HaloOptions {
    /// Let the shader read neighbours up to R away along each axis, as x_at(dx, dy, dz); dx is
    /// along the last axis
    #[arg(long, value_name = "R", requires = "edge")]
    halo: Option<u32>,
    /// What the shader reads beyond the array's edge
    #[arg(long, requires = "halo")]
    edge: Option<EdgeName>,
}

/// The neighbours in one array.
pub(crate) struct Halo {
    pub radius: u32,
    pub edge: Edge,
    /// The extents in the order of memory, fastest first. An array of one axis needs none.
    pub shape: Vec<u32>,
    /// Whether the fastest axis is the array's first, as in Fortran order.
    pub is_transposed: bool,
}

impl HaloOptions {
    /// `is_fortran` is the order in which the kernel gets the elements.
    pub(crate) fn in_array(&self, info: &ArrayInfo, is_fortran: bool) -> Result<Option<Halo>> {
        let Some((radius, edge)) = self.halo.zip(self.edge) else { return Ok(None) };
        let edge = match edge {
            EdgeName::Clamp => Edge::Clamp,
            EdgeName::Wrap => Edge::Wrap,
            EdgeName::Mirror => Edge::Mirror,
            EdgeName::Zero => Edge::Zero,
        };
        let (name, axes) = (inert(&info.name), info.shape.len());
        ensure!(axes <= 3, "'{name}' has {axes} axes, and --halo takes up to three");
        let extents = info.shape.iter().filter(|_| axes > 1).map(|it| u32::try_from(*it).ok());
        let mut shape: Vec<_> = extents
            .collect::<Option<_>>()
            .with_context(|| format!("'{name}' has an axis that is too long for --halo"))?;
        if !is_fortran {
            shape.reverse();
        }
        Ok(Some(Halo { radius, edge, shape, is_transposed: is_fortran && axes > 1 }))
    }
}

impl Halo {
    /// The field with the neighbours of the input `name`. In Fortran order its own accessor takes the steps the
    /// wrong way round, so it must leave that name to another.
    pub(crate) fn field(&self, name: &str) -> String {
        if self.is_transposed { format!("map_in_{name}") } else { name.to_owned() }
    }

    /// The function `{name}_at`, which gives a neighbour in `field`. That has the type `own`, and becomes `wanted` if it can.
    pub(crate) fn accessor(&self, name: &str, field: &str, [own, wanted]: [&Element; 2]) -> String {
        let mut steps = ["dx", "dy", "dz"][..self.shape.len().max(1)].to_vec();
        let parameters = steps.join(": i32, ");
        if self.is_transposed {
            steps.reverse();
        }
        let value = format!("{field}_at({})", steps.join(", "));
        let (ty, value) = own.converted(&value, wanted).map_or((own, value), |it| (wanted, it));
        format!("fn {name}_at({parameters}: i32) -> {} {{ return {value}; }}\n", ty.ty.wgsl())
    }
}
