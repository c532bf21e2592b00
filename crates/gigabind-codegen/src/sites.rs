//! The calls of accessors that are checked, numbered so that a fault can say which one failed.

use std::collections::HashMap;
use std::ops::Range;

use crate::generate::{helper_names, role_of};
use crate::text::{Keyword, Token, tokens};
use crate::{
    ASSERT_FUNCTION, COLUMNS_ACCESSOR, Excerpt, Field, OutOfRange, Program, REQUIRE_FUNCTION,
};

/// One call of an accessor that takes an index, or one of the checks of a kernel in Rust.
#[derive(Clone, Debug)]
pub(crate) struct Site {
    /// Absent for an assertion.
    pub field: Option<usize>,
    pub source: usize,
    /// The accessor's name.
    pub name: Range<usize>,
    /// Where its arguments start.
    pub arguments: usize,
    pub is_live: bool,
    /// If its indices are literals, the least length or radius that has them in range.
    least_bound: Option<u64>,
}

/// Whether the helper that ends in `suffix` takes an index.
pub(crate) fn takes_index(suffix: &str) -> bool {
    !matches!(suffix, "len" | "rows" | "size" | "sample" | "push" | COLUMNS_ACCESSOR)
}

/// The accessors that report faults, by name, each with its field's index and its suffix.
pub(crate) fn accessors(program: &Program) -> HashMap<String, (usize, String)> {
    let mut accessors = HashMap::new();
    let reports = |it: &Field| {
        program.checks_ranges() && role_of(it).is_indexed && it.out_of_range == OutOfRange::Fault
    };
    for (index, field) in program.signature().fields.iter().enumerate().filter(|it| reports(it.1)) {
        for name in helper_names(field).into_iter().filter(|it| program.declared(it).is_none()) {
            let suffix = name[field.name.len() + 1..].to_owned();
            accessors.extend(takes_index(&suffix).then_some((name, (index, suffix))));
        }
    }
    accessors
}

/// Every call, in the order of the text.
pub(crate) fn all(program: &Program) -> Vec<Site> {
    let (accessors, mut sites) = (accessors(program), Vec::new());
    for function in program.kept().filter(|it| it.keyword == Keyword::Function) {
        let (text, is_live) =
            (&program.sources()[function.source].text, program.is_live(&function.name));
        for call in function.mentions.iter().filter(|it| it.called) {
            let accessor = accessors.get(&call.name);
            if accessor.is_none() && ![ASSERT_FUNCTION, REQUIRE_FUNCTION].contains(&&*call.name) {
                continue;
            }
            // The bracket, and three signed literals with a mark after each.
            let next: Vec<_> = tokens(&text[call.range.end..]).take(10).collect();
            sites.push(Site {
                field: accessor.map(|it| it.0),
                source: function.source,
                name: call.range.clone(),
                arguments: call.range.end + next[0].range().end,
                is_live,
                least_bound: accessor.and_then(|(field, suffix)| {
                    (role_of(&program.signature().fields[*field]).least_bound)(
                        suffix,
                        &literals(&next[1..]),
                    )
                }),
            });
        }
    }
    sites
}

/// The value of each argument that `tokens` begin with, up to the first that is no literal.
fn literals(mut tokens: &[Token]) -> Vec<Option<i64>> {
    let mut values = Vec::new();
    loop {
        let (sign, unsigned) = match tokens {
            [Token { text: "-", .. }, rest @ ..] => (-1, rest),
            rest => (1, rest),
        };
        let [number, end @ Token { text: "," | ")", .. }, rest @ ..] = unsigned else {
            return [values, vec![None]].concat();
        };
        values
            .push(number.text.trim_end_matches(['u', 'i']).parse::<i64>().ok().map(|it| sign * it));
        if end.text == ")" {
            return values;
        }
        tokens = rest;
    }
}

impl Program {
    /// The field that a kernel in Rust indexes at `place`.
    pub fn field_at(&self, place: &Excerpt) -> Option<&str> {
        let is_there = |site: &&Site| {
            self.sources()[site.source].excerpt(site.name.clone()).as_ref() == Some(place)
        };
        Some(
            &self.signature().fields[self.sites.iter().filter(is_there).find_map(|it| it.field)?]
                .name,
        )
    }

    /// Whether an accessor could be out of range or an assertion fail, if `bound` gives each field's row length, halo
    /// radius or table length.
    pub fn can_leave_range(&self, bound: impl Fn(usize) -> u64) -> bool {
        let mut live = self.sites.iter().filter(|site| site.is_live);
        live.any(|site| {
            site.least_bound.zip(site.field).is_none_or(|(least, field)| least > bound(field))
        }) || self.signature().fields.iter().any(|it| role_of(it).checks_its_data)
    }
}
