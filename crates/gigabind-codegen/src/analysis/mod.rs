//! What a kernel's text shows about its use of each field, beyond what the roles say.
//!
//! Each answer only allows a faster variant, so one that is missing costs nothing but speed.

mod cover;
mod walks;

use std::collections::HashMap;
use std::ops::Range;

use naga::{Expression, Function, Handle, Module};

use crate::check::written_pointers_of;
use crate::generate::{TEAM_LANE, helper_names, role_of};
use crate::loops::{Assumption, used_in_bounds};
use crate::profile::HEAVY_MENTIONS;
use crate::{
    Access, COLUMNS_ACCESSOR, Field, Kind, KnownBound, Program, Role, Scalar, Type, Variant,
};
pub use cover::{Columns, Cover};

/// Each list has an entry for each field, unless it is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Analysis {
    /// How often the text names each accessor, by its suffix: in all, and in the kernel's own function.
    mentions: Vec<HashMap<String, [usize; 2]>>,
    assigned: Vec<Option<Vec<Range<u64>>>>,
    covers: Vec<Option<Cover>>,
    /// The tables that items walk through.
    walked: Vec<usize>,
    /// The fields that bound a loop, each with the global or the accessor through which it does.
    loop_bounds: Vec<(usize, Assumption)>,
}

impl Analysis {
    fn counts(&self, index: usize, suffix: &str) -> [usize; 2] {
        self.mentions.get(index).and_then(|it| it.get(suffix)).copied().unwrap_or_default()
    }

    pub(crate) fn mentions(&self, index: usize, suffix: &str) -> usize {
        self.counts(index, suffix)[0]
    }
}

impl Program {
    /// The same program, with what the runtime can learn from its text. The derive has no use for that.
    pub fn analysed(mut self) -> Self {
        let fields = &self.signature().fields;
        let mentions = fields.iter().map(|field| self.count_mentions(field)).collect();
        let has_parts = |it: &Field| {
            it.role == Role::Element && it.access == Access::ReadWrite && it.ty.size() > 4
        };
        let is_out_row = |it: &Field| role_of(it).is_zeroed_first && it.access == Access::Out;
        let is_items = self.kind() == Kind::Items;
        let is_worth_parsing = self.mention_count() <= HEAVY_MENTIONS
            && (self.profile().has_own_loops
                || is_items && fields.iter().any(|it| has_parts(it) || is_out_row(it)));
        self.analysis.mentions = mentions;
        let parse = || naga::front::wgsl::parse_str(&self.generate(&Default::default()).wgsl).ok();
        if let Some(module) = is_worth_parsing.then(parse).flatten() {
            let fields = self.signature().fields.iter().enumerate();
            let assigned = fields.clone().map(|(_, it)| {
                (is_items && has_parts(it)).then(|| self.find_assigned(&module, it))
            });
            let covers = fields.map(|(index, it)| {
                (is_items && is_out_row(it)).then(|| cover::find(&self, &module, index))?
            });
            let found = (assigned.collect(), covers.collect(), self.find_loop_bounds(&module));
            (self.analysis.assigned, self.analysis.covers, self.analysis.loop_bounds) = found;
            self.analysis.walked = walks::find(&self, &module);
        }
        self
    }

    /// The fields whose value, length or row length bounds a loop.
    pub fn loop_bounds(&self) -> impl Iterator<Item = usize> {
        self.analysis.loop_bounds.iter().map(|(field, _)| *field)
    }

    /// What [`bound_loops`](crate::bound_loops) may assume of `variant`.
    pub fn assumptions(&self, variant: &Variant) -> Vec<Assumption> {
        let small =
            self.analysis.loop_bounds.iter().filter(|it| !variant.large_bounds.contains(&it.0));
        let assume = |(field, it): &(usize, Assumption)| match variant.known_bound(*field) {
            Some(KnownBound::Constant(value)) if !it.is_function => {
                Assumption { values: value.into()..=value.into(), ..it.clone() }
            }
            _ => it.clone(),
        };
        let lane = Assumption {
            values: 0..=i64::from(variant.team_size()) - 1,
            ..Assumption::small(TEAM_LANE, true)
        };
        let has_lane = self.profile().uses_teams && self.call_of(TEAM_LANE).is_some();
        has_lane.then_some(lane).into_iter().chain(small.map(assume)).collect()
    }

    /// Whether the kernel reads the table at `index` only element after element, from a place of the item's own.
    pub fn is_walked(&self, index: usize) -> bool {
        self.analysis.walked.contains(&index)
    }

    /// Which columns every item is sure to write of the `out` rows at `index`, before it reads any.
    pub fn cover(&self, index: usize) -> Option<Cover> {
        self.analysis.covers.get(index).copied().flatten()
    }

    /// The bytes of an element of the field at `index` that the kernel may assign, if that is known.
    pub(crate) fn assigned_bytes(&self, index: usize) -> Option<&[Range<u64>]> {
        self.analysis.assigned.get(index)?.as_deref()
    }

    /// The most calls that one item makes of an accessor, if that is known.
    pub(crate) fn most_calls(&self, index: usize, suffix: &str) -> Option<u64> {
        let [all, own] = self.analysis.counts(index, suffix);
        let has_loop = self
            .declared(&self.entry)
            .is_none_or(|it| ["for", "while", "loop"].iter().any(|word| it.mentions(word)));
        (all == own && all > 0 && !has_loop).then_some(all as u64)
    }

    fn count_mentions(&self, field: &Field) -> HashMap<String, [usize; 2]> {
        let count = |name: String| {
            let mut counts = [0; 2];
            for declaration in self.live() {
                let found = declaration.mentions.iter().filter(|it| it.name == name).count();
                counts = [
                    counts[0] + found,
                    counts[1] + if declaration.name == self.entry { found } else { 0 },
                ];
            }
            (name[field.name.len() + 1..].to_owned(), counts)
        };
        helper_names(field).into_iter().map(count).collect()
    }

    fn find_assigned(&self, module: &Module, field: &Field) -> Vec<Range<u64>> {
        let written = written_pointers_of(self, module).into_iter();
        let parts =
            written.filter_map(|(function, pointer, _)| part_at(module, function, pointer, field));
        parts.map(|(bytes, _)| bytes).collect()
    }

    fn find_loop_bounds(&self, module: &Module) -> Vec<(usize, Assumption)> {
        let mut candidates = Vec::new();
        for (index, field) in self.signature().fields.iter().enumerate() {
            let is_integer = matches!(field.ty, Type::Scalar(Scalar::U32 | Scalar::I32));
            candidates.extend(
                (field.role == Role::Parameter && is_integer)
                    .then(|| (index, Assumption::small(&field.name, false))),
            );
            let lengths = (role_of(field).accessors)(field)
                .iter()
                .filter(|it| matches!(**it, "len" | "rows" | COLUMNS_ACCESSOR));
            let names = lengths.map(|suffix| format!("{}_{suffix}", field.name));
            candidates.extend(
                names
                    .filter(|name| self.call_of(name).is_some())
                    .map(|name| (index, Assumption::small(&name, true))),
            );
        }
        let used =
            used_in_bounds(module, &Vec::from_iter(candidates.iter().map(|it| it.1.clone())));
        (0..64).zip(candidates).filter(|(bit, _)| used >> bit & 1 == 1).map(|(_, it)| it).collect()
    }
}

/// The bytes of `field` that `pointer` points to, if it points into that; and their type, unless an index varies.
fn part_at<'f>(
    module: &Module,
    function: &Function,
    pointer: Handle<Expression>,
    field: &'f Field,
) -> Option<(Range<u64>, Option<&'f Type>)> {
    match function.expressions[pointer] {
        Expression::GlobalVariable(global) => {
            let is_field = module.global_variables[global].name.as_ref() == Some(&field.name);
            is_field.then(|| (0..field.ty.size(), Some(&field.ty)))
        }
        Expression::Access { base, .. } => Some((part_at(module, function, base, field)?.0, None)),
        Expression::AccessIndex { base, index } => {
            let (bytes, ty) = part_at(module, function, base, field)?;
            let part = match ty.map(Type::unpadded) {
                Some(Type::Array(element, _)) => {
                    Some((u64::from(index) * element.size(), &**element))
                }
                Some(Type::Struct(it)) => it
                    .offsets()
                    .zip(&it.members)
                    .nth(index as usize)
                    .map(|(at, member)| (at, &member.ty)),
                _ => None,
            };
            let start = bytes.start;
            Some(
                part.map_or((bytes, None), |(at, ty)| {
                    (start + at..start + at + ty.size(), Some(ty))
                }),
            )
        }
        _ => None,
    }
}
