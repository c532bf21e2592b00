//! Decides what the output holds, and which of its arrays go through the shader.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::{Result, bail, ensure};
use gigabind::files::{Array, ArrayFile, ArrayInfo, DType, Format, Header};

use super::inputs::Inputs;
use super::job::Job;
use super::output;
use crate::arrays::{Selection, check_not_opaque, parse_dtype};
use crate::conversion::Element;
use crate::halo::HaloOptions;
use crate::parameters::{Parameter, parse_parameter};
use crate::shader::Shader;
use crate::terminal;

#[derive(clap::Args)]
pub(super) struct PlanOptions {
    /// A constant for the shader. It may be repeated
    #[arg(long = "param", value_name = "NAME=VALUE", value_parser = parse_parameter)]
    parameters: Vec<Parameter>,
    /// The type of the result, and of .bin, .raw and .dat inputs unless --raw is given [default:
    /// the first input's]
    #[arg(long, value_parser = parse_dtype)]
    pub dtype: Option<DType>,
    /// Compress an .npz result. This is the default if the first input is compressed
    #[arg(long)]
    compress: bool,
    #[command(flatten)]
    halo: HaloOptions,
    #[command(flatten)]
    selection: Selection,
}

impl PlanOptions {
    /// The header of `output`, and a job for each array that is not just copied.
    pub(super) fn plan<'a>(
        &self,
        shader: &Shader,
        inputs: &'a Inputs,
        output: &Path,
    ) -> Result<(Header, HashMap<&'a str, Job<'a>>)> {
        let format = output::format(inputs, output)?;
        ensure!(
            !self.compress || format == Format::Npz,
            "--compress is for .npz files, and the result is {format}"
        );
        let (header, arrays) = self.choose(inputs.leader(), format)?;
        if arrays.is_empty() {
            let float = Element::of(DType::F32)?;
            let elements = Vec::from_iter(inputs.names().map(|name| (name, float.clone())));
            shader.kernel(&self.parameters, &elements, &float, None)?;
            terminal::tell("warning: no floating-point tensor is selected, so nothing changes");
        }
        let (mut jobs, mut mixed) = (HashMap::new(), HashSet::new());
        for array in arrays {
            let (info, partners) = (array.info(), inputs.partners(array)?);
            if partners.iter().any(|it| it.1.info().is_transposed() != info.is_transposed()) {
                mixed.insert(&info.name);
            }
            let is_fortran =
                info.is_fortran && format.has_fortran_order() && !mixed.contains(&info.name);
            let halo = self.halo.in_array(info, is_fortran)?;
            // A copy has no limits on the size of an element, and keeps every bit.
            if !shader.is_empty()
                || partners.len() > 1
                || self.dtype.is_some_and(|it| it != info.dtype)
            {
                jobs.insert(
                    &*info.name,
                    Job::new(shader, &self.parameters, partners, self.dtype, halo)?,
                );
            }
        }
        let is_compressed = self.compress || header.is_compressed();
        let header = header
            .in_c_order_where(|it| !format.has_fortran_order() || mixed.contains(&it.name))
            .with_dtypes(|it| jobs.get(&*it.name).map_or(it.dtype, Job::output))
            .with_format(format)
            .with_compression(is_compressed);
        output::check_named_dtype(&header, output)?;
        output::check_replaced(inputs, output, &header, |it| jobs.contains_key(&*it.name))?;
        Ok((header, jobs))
    }

    /// The output's header before any type changes, and the arrays of `file` that are mapped.
    fn choose<'a>(&self, file: &'a ArrayFile, format: Format) -> Result<(Header, Vec<&'a Array>)> {
        let (own, is_selected) = (file.header().format(), self.selection.among(&[file])?);
        let arrays = Vec::from_iter(file.arrays().iter().filter(|it| is_selected(it.info())));
        arrays.iter().try_for_each(|it| check_not_opaque(it.info()))?;
        if !own.has_names() {
            return Ok((file.header().clone(), arrays));
        } else if !format.has_names() {
            let [only] = arrays[..] else {
                bail!(
                    "a {format} file cannot hold {} arrays; choose one with --tensor",
                    arrays.len()
                );
            };
            return Ok((Header::new(own, vec![only.info().clone()]), arrays));
        }
        // The integers of a checkpoint are positions and the like, which no change of the weights is meant for.
        let is_mapped =
            |it: &ArrayInfo| it.dtype.is_float() || own == Format::Npz && self.selection.names(it);
        let (mapped, copied): (Vec<_>, Vec<_>) =
            arrays.into_iter().partition(|it| is_mapped(it.info()));
        let mut copied = copied.into_iter().map(Array::info).filter(|it| it.dtype != DType::FILE);
        if own != Format::Npz {
            for ArrayInfo { name, dtype, .. } in copied.filter(|it| self.selection.names(it)) {
                terminal::tell(&format!("warning: {name:?} is {dtype}, so it passes through"));
            }
        } else if let Some(ArrayInfo { name, dtype, .. }) = copied.next() {
            terminal::tell(&format!(
                "note: arrays that are not floats, such as {name:?} of {dtype}, are only copied unless --tensor gives their full names"
            ));
        }
        Ok((file.header().clone(), mapped))
    }
}
