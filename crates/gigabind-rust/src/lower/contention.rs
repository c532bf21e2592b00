//! Finds an update of workgroup memory that several lanes would make at once, such as `count += 1` or `bins[bin] += 1`.
//!
//! It is right on the host, where the lanes take turns. It is let through if its index comes from the lane's position, or if the phase has
//! branched on whether that equals something. Only a checked run can tell more.

use std::collections::HashSet;

use gigabind_codegen::{TokenKind, tokens};

/// The names that depend on the lane's position, other than through memory.
#[derive(Default)]
struct Dependence<'a> {
    values: HashSet<&'a str>,
    /// Those that say whether such a value equals another.
    tests: HashSet<&'a str>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    tokens(text).filter(|it| it.kind == TokenKind::Word).map(|it| it.text)
}

impl<'a> Dependence<'a> {
    fn varies(&self, text: &str) -> bool {
        words(text).any(|it| it.starts_with("gb_lane_") || self.values.contains(it))
    }

    fn is_test(&self, text: &str) -> bool {
        words(text).any(|it| self.tests.contains(it))
    }

    fn read(&mut self, line: &'a str, is_shared: &impl Fn(&str) -> bool) {
        let Some((target, value)) = line.split_once(" = ") else { return };
        let name = words(target).find(|it| !matches!(*it, "let" | "var" | "for"));
        let is_load =
            is_shared(value) || ["_at(", "_load(", "_sample("].iter().any(|it| value.contains(it));
        if !is_load && self.varies(value) {
            self.values.extend(name);
            let is_test = value.contains("==")
                || value.contains("!=")
                || self.is_test(value) && !value.contains('(');
            self.tests.extend(name.filter(|_| is_test));
        }
    }
}

/// Whether lanes would contend for `place`, after these `lines` of WGSL. The phase begins at the line `start`.
pub(super) fn is_contended<'a>(
    place: &str,
    lines: impl Iterator<Item = &'a str>,
    start: usize,
    is_shared: impl Fn(&str) -> bool,
) -> bool {
    let mut dependence = Dependence::default();
    for (number, line) in lines.enumerate() {
        dependence.read(line, &is_shared);
        if number >= start && line.starts_with("if ") && dependence.is_test(line) {
            return false;
        }
    }
    !place.split_once('[').is_some_and(|(_, indices)| dependence.varies(indices))
}
