//! The lines of WGSL so far, and where in Rust they come from.

use std::collections::{BTreeSet, HashSet};

use gigabind_codegen::{ASSERT_FUNCTION, Failure, Origin, REQUIRE_FUNCTION, Source};

use super::Lowerer;
use super::value::{Atom, FROM_BITS};
use crate::ir::{Location, Ty};

#[derive(Default)]
pub(super) struct Code {
    /// Those of the function that is being printed.
    pub lines: Vec<Line>,
    /// The loops of that function which are open, outermost first.
    pub loops: Vec<OpenLoop>,
    /// The lines of the functions that are complete.
    pub finished: Vec<Line>,
    /// Structs, tables and one-line functions.
    pub declarations: BTreeSet<String>,
    /// The names of the fields and their structs.
    pub taken: HashSet<String>,
    names: usize,
    /// For each write so far, how many names there were once its variable had one. A field has had one from the start.
    writes: Vec<usize>,
    /// How many lines so far are more than a `let` of a pure expression.
    pub effects: usize,
    /// How many of those came before the kernel's first statement.
    pub effects_before_kernel: usize,
}

/// A point in the printing.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    names: usize,
    writes: usize,
}

pub(super) struct OpenLoop {
    /// How many names there were when it began.
    names: usize,
    /// What is to be worked out once, before it.
    hoisted: Vec<String>,
}

pub(super) struct Line {
    text: String,
    origin: Option<(Location, Option<Failure>)>,
}

/// The variable or the field that `place` is a part of.
pub(super) fn root_of(place: &str) -> &str {
    place.split(['.', '[']).next().unwrap_or(place)
}

impl Code {
    pub(super) fn len(&self) -> usize {
        self.lines.len()
    }

    /// A name that nothing else has. It starts like `hint`, for those who read the shader.
    pub(super) fn name(&mut self, hint: &str) -> String {
        let stem =
            String::from_iter(hint.chars().filter(|it| it.is_ascii_alphanumeric() || *it == '_'));
        let stem = stem.trim_matches('_').trim_start_matches("gb_");
        loop {
            self.names += 1;
            let name = format!(
                "{}_{}",
                if stem.starts_with(char::is_alphabetic) { stem } else { "v" },
                self.names
            );
            if !self.taken.contains(&name) {
                return name;
            }
        }
    }

    pub(super) fn push(&mut self, text: impl Into<String>) {
        self.insert(self.len(), text);
    }

    pub(super) fn insert(&mut self, position: usize, text: impl Into<String>) {
        self.effects += 1;
        self.lines.insert(position, Line { text: text.into(), origin: None });
    }

    /// `place` is a variable or a field, or a part of one.
    pub(super) fn note_write(&mut self, place: &str) {
        let name = Some(root_of(place)).filter(|it| !self.taken.contains(*it));
        self.writes.push(name.and_then(|it| it.rsplit('_').next()?.parse().ok()).unwrap_or(0));
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { names: self.names, writes: self.writes.len() }
    }

    /// Whether the code after `since` writes something that was declared before it.
    pub(super) fn has_outer_write(&self, since: Mark) -> bool {
        self.writes[since.writes..].iter().any(|it| *it <= since.names)
    }

    /// The lines of the function that is being printed.
    pub(super) fn texts(&self) -> impl Iterator<Item = &str> {
        self.lines.iter().map(|it| &*it.text)
    }

    /// Nothing needs to wait at the end of the last function.
    pub(super) fn drop_last_barriers(&mut self) {
        let end = self.finished.pop();
        while self.finished.pop_if(|it| it.text.ends_with("Barrier();")).is_some() {}
        self.finished.extend(end);
    }

    /// How much has been printed, in all functions.
    pub(super) fn size(&self) -> usize {
        self.names + self.effects
    }

    pub(super) fn into_source(self, path: &str) -> Source {
        let (mut text, mut origins, mut depth) = (String::new(), Vec::new(), 0);
        self.declarations.iter().for_each(|it| text.extend([it, "\n"]));
        for Line { text: line, origin } in self.finished {
            depth -= usize::from(line.starts_with('}'));
            text += &"    ".repeat(depth);
            origins.extend(origin.map(|(Location { file, line: number, column }, failure)| {
                Origin {
                    bytes: text.len()..text.len() + line.len(),
                    file,
                    line: number,
                    column,
                    failure,
                }
            }));
            depth += usize::from(line.ends_with('{'));
            text.extend([&line, "\n"]);
        }
        for bits in [32, 64]
            .into_iter()
            .filter(|it| text.contains(&format!("{FROM_BITS}{it}(")))
            .collect::<Vec<_>>()
        {
            text += &format!(
                "fn {FROM_BITS}{bits}(bits: u{bits}) -> f{bits} {{ return bitcast<f{bits}>(bits); }}\n"
            );
        }
        Source::translated(path, &text, origins)
    }
}

impl Lowerer<'_> {
    /// Gives a name to a pure expression.
    pub(super) fn pure(&mut self, expression: impl AsRef<str>, ty: impl Into<Ty>) -> Atom {
        let name = self.code.name("t");
        self.code
            .lines
            .push(Line { text: format!("let {name} = {};", expression.as_ref()), origin: None });
        Atom::unknown(name, ty.into())
    }

    /// The same before the outermost loop in which `operand` stays the same, if there is one. The expression names nothing else.
    pub(super) fn hoisted(
        &mut self,
        expression: &str,
        operand: &Atom,
        ty: impl Into<Ty>,
    ) -> Option<Atom> {
        let number: usize = operand.text.strip_prefix("t_")?.parse().ok()?;
        let outermost = self.code.loops.iter().position(|it| number <= it.names)?;
        let name = self.code.name("limit");
        self.code.loops[outermost].hoisted.push(format!("let {name} = {expression};"));
        Some(Atom::unknown(name, ty.into()))
    }

    /// Has `print` print a loop.
    pub(super) fn as_loop<T>(&mut self, print: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.code.len();
        self.code.loops.push(OpenLoop { names: self.code.names, hoisted: Vec::new() });
        let outcome = print(self);
        for line in self.code.loops.pop().into_iter().flat_map(|it| it.hoisted) {
            self.code.insert(start, line);
        }
        outcome
    }

    /// The same as [`Self::pure`] for a call that may fail, loop or write.
    pub(super) fn impure(&mut self, call: impl AsRef<str>, ty: impl Into<Ty>) -> Atom {
        let name = self.code.name("t");
        self.located(format!("let {name} = {};", call.as_ref()), None);
        Atom::unknown(name, ty.into())
    }

    /// Adds a statement that a fault or a build error may point to.
    pub(super) fn located(&mut self, text: String, failure: Option<Failure>) {
        self.code.effects += 1;
        self.code.lines.push(Line { text, origin: self.at.clone().map(|at| (at, failure)) });
    }

    /// Fails the item unless something `holds`. The message may show two `usize`.
    pub(super) fn check(&mut self, holds: &Atom, failure: Failure, [value, bound]: [&Atom; 2]) {
        if holds.value() != Some(1) {
            let call = match failure {
                Failure::Panic(_) if [value, bound].iter().all(|it| it.value() == Some(0)) => {
                    format!("{REQUIRE_FUNCTION}({holds});")
                }
                _ => format!("{ASSERT_FUNCTION}({holds}, {value}, {bound});"),
            };
            self.located(call, Some(failure));
            self.stop_unless(&holds.text);
        }
    }

    pub(super) fn require(&mut self, holds: &Atom, message: &str) {
        self.check(holds, Failure::Panic(message.to_owned()), [&Atom::index(0); 2]);
    }

    /// Declares a variable that starts as `value`, or else as zero.
    pub(super) fn variable(&mut self, hint: &str, ty: &Ty, value: Option<&Atom>) -> String {
        let (name, ty) = (self.code.name(hint), self.wgsl(ty));
        self.code.push(value.map_or_else(
            || format!("var {name}: {ty};"),
            |it| format!("var {name}: {ty} = {it};"),
        ));
        name
    }

    /// naga works out an operation on constants by WGSL's rules, under which an overflow is an error. So one of
    /// them goes through a function, which a driver still sees through.
    pub(super) fn hide_constants(&mut self, operands: &mut [Atom]) {
        if operands.iter().all(Atom::is_constant)
            && let [first, ..] = operands
        {
            let ty = self.wgsl(&first.ty);
            let name = format!("opaque_{}", ty.replace(|it: char| !it.is_alphanumeric(), "_"));
            self.code
                .declarations
                .insert(format!("fn {name}(value: {ty}) -> {ty} {{ return value; }}"));
            *first = self.pure(format!("{name}({first})"), first.ty.clone());
        }
    }
}
