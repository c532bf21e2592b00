//! The items of a workgroup kernel, and the checks on its plain arrays.
//!
//! An item is one workgroup, with x fastest. With a `rows` field it is one row instead, and so all
//! the workgroups of one x.

use std::ops::Range;

use gigabind_codegen::{Passage, Program, Reflection, Role};

use super::{Load, Workload};
use crate::error::within;
use crate::{Error, Mismatch, Result};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Grid {
    pub groups_per_item: u64,
    /// The invocations in one workgroup.
    pub threads: u64,
}

impl<'a> Workload<'a> {
    pub(crate) fn over_grid(
        program: &'a Program,
        loads: Vec<Load>,
        extents: [u32; 3],
        facts: &Reflection,
        range: Option<Range<u64>>,
    ) -> Result<Self> {
        let mut workload = Self::empty(program, loads);
        let name = &program.signature().name;
        workload.check_plain(|field| facts.measured.contains(&field))?;
        let [x, y, z] = extents.map(u64::from);
        for (_, field, Load { len, extent, .. }) in workload.split_fields() {
            let field = || field.name.clone();
            let problem = match (len, extent) {
                (0, 0) => continue,
                (_, 0) => Mismatch::Rows { field: field(), len, row: extent },
                _ if len.div_ceil(extent) == x => continue,
                _ => Mismatch::Grid { field: field(), rows: len.div_ceil(extent), workgroups: x },
            };
            return Err(Error::mismatch(name, problem));
        }
        let subject = || format!("the grid of `{name}`, with this y and z,");
        within(x, u64::MAX / (y * z).max(1), "the range of u64 along x", subject)?;
        for (groups, size) in
            [x, y, z].into_iter().zip(facts.workgroup_size).filter(|_| program.profile().uses_index)
        {
            let subject = || format!("`{name}`, which takes `global_invocation_id`,");
            within(groups * u64::from(size), 1 << 32, "the range of u32", subject)?;
        }
        let (items, groups_per_item) =
            if workload.has_role(|role| *role == Role::Rows) { (x, y * z) } else { (x * y * z, 1) };
        let threads = facts.workgroup_size.map(u64::from).iter().product();
        (workload.shape, workload.grid) = (vec![x, y, z], Some(Grid { groups_per_item, threads }));
        workload.select(range, Some(items))
    }

    /// The fields alone, for a pipeline of the user's own, which may measure any array.
    pub(crate) fn bare(program: &'a Program, loads: Vec<Load>) -> Result<Self> {
        let workload = Self { is_bare: true, ..Self::empty(program, loads) };
        workload.check_plain(|_| true).map(|()| workload)
    }

    /// How many invocations make up one item.
    pub(crate) fn threads_per_item(&self) -> u64 {
        self.grid.map_or(1, |grid| grid.groups_per_item.saturating_mul(grid.threads).max(1))
    }

    fn check_plain(&self, is_measured: impl Fn(usize) -> bool) -> Result<()> {
        for (index, field, load) in self.fields() {
            let Passage::Plain { sizes, .. } = self.program.passage(index) else { continue };
            let (field, bytes) = (|| field.name.clone(), load.len * field.ty.size());
            let problem = match bytes {
                _ if sizes.least > 0 && sizes.most < u64::MAX && !sizes.allow(bytes) => {
                    Mismatch::Size { field: field(), bytes, expected: sizes.least }
                }
                _ if !sizes.allow(bytes) => Mismatch::Stride {
                    field: field(),
                    bytes,
                    least: sizes.least,
                    stride: sizes.step,
                },
                0 if is_measured(index) => Mismatch::Empty { field: field() },
                // A binding holds whole words, and `arrayLength` would count the rest of the last.
                _ if is_measured(index) && !bytes.is_multiple_of(4) => {
                    Mismatch::Stride { field: field(), bytes, least: 4, stride: 4 }
                }
                _ => continue,
            };
            return Err(Error::mismatch(&self.program.signature().name, problem));
        }
        Ok(())
    }
}
