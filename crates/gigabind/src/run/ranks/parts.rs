//! Finds out which items each rank has, and that all ranks mean the same job.

use std::ops::Range;

use gigabind_codegen::{Field, Role, fingerprint};

use super::Peers;
use crate::argument::{Argument, Call};
use crate::device::Device;
use crate::plan::Workload;
use crate::run::fields::Fields;
use crate::run::{Extent, measure};
use crate::sync::{Mode, block_on};
use crate::{Error, Mismatch, Result};

pub(super) struct Parts<'k> {
    /// The job as one process would run it.
    pub whole: Workload<'k>,
    /// For each rank, the items whose elements it has.
    held: Vec<Range<u64>>,
}

impl<'k> Parts<'k> {
    pub(super) fn agree(
        device: &Device,
        peers: &Peers,
        Call { kernel, arguments }: &Call<'k>,
        extent: &Extent,
    ) -> Result<Self> {
        let (name, fields) = (kernel.name(), &kernel.program.signature().fields);
        if let Some(field) = fields.iter().find(|field| is_unmergeable(field)) {
            return Err(Error::mismatch(
                name,
                Mismatch::NotShareable { field: field.name.clone() },
            ));
        }
        let arguments = arguments.iter().map(Argument::inspect).collect();
        let Fields { mut loads, shape, inputs, .. } =
            Fields::new(device, &kernel.program, arguments, Mode::Async)?;

        // The kernel and its extent, and then for each field its length and what must be the same.
        let texts = kernel.program.sources().iter().map(|source| &*source.text);
        let job = texts
            .fold(fingerprint::text(0, &format!("{name} {extent:?} {shape:?}")), fingerprint::text);
        let mut own = vec![[0, job]];
        for (index, (field, load)) in fields.iter().zip(&loads).enumerate() {
            let len = if field.role.is_split() { 0 } else { load.len };
            let value =
                if matches!(field.role, Role::Parameter) { inputs[index].bytes } else { &[] };
            let facts = value.iter().map(|byte| u64::from(*byte)).chain([len, load.extent]);
            own.push([load.len, facts.fold(0, fingerprint::mix)]);
        }
        let messages = peers.gather(bytemuck::cast_slice(&own))?;
        let all: Vec<Vec<[u64; 2]>> =
            messages.iter().map(|it| bytemuck::pod_collect_to_vec(it)).collect();
        for (rank, facts) in all.iter().enumerate() {
            let differs =
                |row: &usize| facts.get(*row).map(|it| it[1]) != all[0].get(*row).map(|it| it[1]);
            if let Some(row) = (0..own.len()).find(differs) {
                let problem = match row {
                    0 => Mismatch::RankJob { rank },
                    _ => Mismatch::RankField { field: fields[row - 1].name.clone(), rank },
                };
                return Err(Error::mismatch(name, problem));
            }
        }

        let lens = |index: usize| all.iter().map(move |facts| facts[index + 1][0]);
        for (index, load) in loads.iter_mut().enumerate().filter(|it| fields[it.0].role.is_split())
        {
            load.len = lens(index).sum();
        }
        let lengths = (loads, shape, &inputs);
        let whole = block_on(measure([device], kernel, lengths, extent.clone(), Mode::Blocking))?;
        let parts = Self { held: held_items(&whole, peers.ranks(), lens), whole };
        for (index, field, _) in parts.whole.split_fields() {
            for (rank, len) in lens(index).enumerate() {
                let bytes = parts.held_bytes(index, rank);
                let expected = (bytes.end - bytes.start) / field.ty.size();
                if len != expected {
                    let field = field.name.clone();
                    return Err(Error::mismatch(
                        name,
                        Mismatch::RankLength { field, rank, len, expected },
                    ));
                }
            }
        }
        Ok(parts)
    }

    /// The items that `rank` runs.
    pub(super) fn items(&self, rank: usize) -> Range<u64> {
        let Range { start, end } = self.whole.range;
        self.held[rank].start.clamp(start, end)..self.held[rank].end.clamp(start, end)
    }

    /// The bytes of the split field at `index` that `rank` has.
    pub(super) fn held_bytes(&self, index: usize, rank: usize) -> Range<u64> {
        let Range { start, end } = self.held[rank];
        self.whole.bytes_before(index, start)..self.whole.bytes_before(index, end)
    }
}

/// Each rank would write a copy of its own, and nothing says how those combine.
fn is_unmergeable(field: &Field) -> bool {
    field.is_writable()
        && matches!(field.role, Role::Whole { .. } | Role::Plain { .. } | Role::Texture(_))
}

/// They follow the first split field, of which `lens` gives each rank's length; or else are even.
fn held_items<L: Iterator<Item = u64>>(
    whole: &Workload,
    ranks: usize,
    lens: impl Fn(usize) -> L,
) -> Vec<Range<u64>> {
    let ends: Vec<u64> = match whole.split_fields().find(|(index, ..)| whole.item_bytes(*index) > 0)
    {
        Some((index, field, _)) => {
            let per_item = whole.item_bytes(index) / field.ty.size();
            let ends = lens(index).scan(0, |end, len| {
                *end += len;
                Some(end.div_ceil(per_item))
            });
            [0].into_iter().chain(ends).collect()
        }
        None => {
            let before = |rank| (u128::from(whole.items()) * rank as u128 / ranks as u128) as u64;
            (0..=ranks).map(|rank| whole.range.start + before(rank)).collect()
        }
    };
    ends.windows(2).map(|pair| pair[0]..pair[1]).collect()
}
