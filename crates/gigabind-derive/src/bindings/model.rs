//! An argument struct as the user wrote it. It keeps its tokens, so errors can underline them.

use syn::{DeriveInput, Ident};

use super::field::FieldModel;
use crate::element::{Stop, fail, gather, named_fields};
use crate::options::{CRATE, Form, Options, Spec};

const OPTIONS: &[Spec] = &[
    ("kernel", Form::Path, "kernel = add"),
    ("wgsl", Form::Text, "wgsl = \"fn kernel() { … }\""),
    ("shader", Form::Text, "shader = \"kernels/add.wgsl\""),
    ("include", Form::Texts, "include = [\"kernels/shared.wgsl\"]"),
    ("declarations", Form::Flag, "declarations"),
    ("entry", Form::Text, "entry = \"blur\""),
    ("shape", Form::Word, "shape = size"),
    ("types", Form::TypeLists, "types(T = [u32, f32])"),
    ("new", Form::Flag, "new"),
    ("fast_math", Form::Flag, "fast_math"),
    ("skip_zero_init", Form::Flag, "skip_zero_init"),
    CRATE,
];

pub(super) struct Model<'a> {
    pub item: &'a DeriveInput,
    pub options: Options,
    pub fields: Vec<FieldModel>,
    pub shape: Option<usize>,
}

impl<'a> Model<'a> {
    pub(super) fn read(item: &'a DeriveInput) -> Result<Self, Stop> {
        let options = Options::parse(&item.attrs, OPTIONS)?;
        let all = Vec::from_iter(named_fields(item, "GpuBindings")?);
        let fields = gather(all.iter().map(|field| FieldModel::read(field, &all)))?;
        gather(fields.iter().map(|field| field.check_extent(&fields)))?;
        let shape = options.value::<Ident>("shape").map(|name| {
            match fields.iter().position(|field| field.ident == name) {
                Some(index) => Ok(index),
                None => fail(
                    &name,
                    format!("there is no field `{name}`\nhelp: add `{name}: [u32; 2]`, x first"),
                ),
            }
        });
        Ok(Self { item, options, fields, shape: shape.transpose()? })
    }

    /// For each field, its `rows` or `halo` if that is made of literals.
    pub(super) fn constant_extents(&self) -> Vec<Option<u64>> {
        let constant =
            |field: &FieldModel| super::extent::constant(&syn::parse2(field.extent()?).ok()?);
        self.fields.iter().map(constant).collect()
    }

    /// The fields that some `rows` or `halo` names.
    pub(super) fn extent_inputs(&self) -> Vec<usize> {
        let inputs: Vec<_> =
            self.fields.iter().flat_map(|it| it.extent_inputs(&self.fields)).collect();
        let is_input =
            |index: &usize| inputs.iter().any(|(name, _)| *name == self.fields[*index].ident);
        (0..self.fields.len()).filter(is_input).collect()
    }
}
