//! Branches, loops and jumps under a mask.
//!
//! `__mask` has the lanes that are running. A jump that only some take removes those, and the end of its target brings them back. Code that
//! could fail or loop runs only while the mask has a lane.

use naga::{Block, Expression, Handle, Span, Statement};

use super::variables::Variable;
use super::{Leaf, Printer};

/// A branch of up to this many lines runs even with no lanes, as a test would cost more.
const MOST_UNGUARDED_LINES: usize = 16;

pub(super) struct Region {
    /// Its first byte in the text, which the variables outside it come before.
    start: usize,
    kind: Kind,
    /// Whether some lanes may be elsewhere while others are in it.
    is_varying: bool,
    has_return: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Kernel,
    Branch,
    Switch,
    Loop,
    /// It only counts, for every lane that is still in the loop.
    Continuing,
}

/// Whether some code may have removed lanes from the mask.
type Removes = bool;

impl Printer<'_> {
    pub(super) fn loop_depth(&self) -> u32 {
        self.regions.iter().filter(|it| it.kind == Kind::Loop).count() as u32
    }

    /// Whether lanes that are not running may still need what `variable` holds.
    pub(super) fn needs_mask(&self, variable: Variable) -> bool {
        let declared = match variable {
            Variable::Local(local) if self.kernel.local_variables[local].name.is_some() => {
                self.kernel.local_variables.get_span(local).to_range().map_or(0, |it| it.start)
            }
            _ => 0,
        };
        let is_counter = self.regions.last().is_some_and(|it| it.kind == Kind::Continuing);
        !is_counter && self.regions.iter().any(|it| it.is_varying && declared <= it.start)
    }

    /// Prints something inside a new region, and gives that back.
    fn within<T>(
        &mut self,
        kind: Kind,
        start: usize,
        print: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<(T, Region)> {
        let is_varying = kind == Kind::Branch
            || kind != Kind::Continuing && self.varying.regions.contains(&start);
        self.regions.push(Region { start, kind, is_varying, has_return: false });
        let inside = print(self)?;
        Some((inside, self.regions.pop()?))
    }

    pub(super) fn body(&mut self) -> Option<()> {
        self.push("let (mut __mask, mut __returned) = (ALL, NONE); 'region0: {")?;
        self.within(Kind::Kernel, 0, |this| this.block(&this.kernel.body))?;
        self.push("}")
    }

    fn block(&mut self, block: &Block) -> Option<Removes> {
        let (label, first, mut removes) = (self.name(), self.lines.len(), false);
        for (position, (statement, span)) in block.span_iter().enumerate() {
            let has_removed = self.statement(statement, *span)?;
            if has_removed && position + 1 < block.len() {
                self.push(format!("if !any(__mask) {{ break '{label}; }}"))?;
            }
            removes |= has_removed;
        }
        if removes {
            self.lines.insert(first, format!("'{label}: {{"));
            self.push("}")?;
        }
        Some(removes)
    }

    fn statement(&mut self, statement: &Statement, span: Span) -> Option<Removes> {
        let start = || Some(span.to_range()?.start);
        match statement {
            Statement::Emit(range) => range.clone().try_for_each(|it| self.emit(it))?,
            Statement::Store { pointer, value } => {
                let (pointer, value) = (self.pointer(*pointer)?, self.value(*value)?);
                self.store(&pointer, &value)?;
            }
            Statement::Call { function, arguments, result } => {
                let arguments =
                    arguments.iter().map(|it| self.value(*it)).collect::<Option<Vec<_>>>()?;
                let value = self.call(&self.module.functions[*function], &arguments)?;
                self.values.extend(result.map(|it| (it, value)));
            }
            Statement::Block(block) => return self.block(block),
            Statement::If { condition, accept, reject } => {
                return self.branch(*condition, [accept, reject], start()?);
            }
            Statement::Switch { cases, .. } if cases.len() == 1 => {
                return self
                    .target(Kind::Switch, start()?, |this| this.block(&cases[0].body).map(drop));
            }
            Statement::Loop { body, continuing, break_if } => {
                let start = start()?;
                return self.target(Kind::Loop, start, |this| {
                    this.iteration(start, [body, continuing], *break_if)
                });
            }
            Statement::Break => return self.jump(self.innermost_target()?, "break 'region", ""),
            Statement::Continue => {
                return self.jump(self.innermost_target()?, "break 'body", "__continued");
            }
            Statement::Return { .. } => return self.jump(0, "break 'region", "__returned"),
            _ => return None,
        }
        Some(false)
    }

    fn branch(
        &mut self,
        condition: Handle<Expression>,
        blocks: [&Block; 2],
        start: usize,
    ) -> Option<Removes> {
        let Leaf { text: holds, is_varying, .. } = self.value(condition)?.pop()?;
        if let Ok(known) = holds.parse::<bool>() {
            return self.block(blocks[usize::from(!known)]);
        } else if !is_varying {
            self.push(format!("if {holds} {{"))?;
            let removes = self.block(blocks[0])?;
            self.push("} else {")?;
            let removes = removes | self.block(blocks[1])?;
            return self.push("}").map(|()| removes);
        }
        let (outer, taken, mut removes) = (self.name(), self.name(), false);
        self.push(format!("let {outer} = __mask;"))?;
        for (block, narrow) in blocks.into_iter().zip(["both", "without"]) {
            self.push(format!("let {taken} = __mask; __mask = {narrow}({outer}, {holds}); {{"))?;
            let first = self.lines.len();
            removes |= self.within(Kind::Branch, start, |this| this.block(block))?.0;
            let own = &self.lines[first..];
            if own.len() > MOST_UNGUARDED_LINES
                || own.iter().any(|it| it.contains("return false") || it.contains("loop {"))
            {
                self.lines[first - 1] += " if any(__mask) {";
                self.push("}")?;
            }
            self.push("}")?;
        }
        self.push(if removes {
            format!("__mask = either(__mask, {taken});")
        } else {
            format!("__mask = {outer};")
        })?;
        Some(removes)
    }

    /// Prints a loop or a `switch`, after which the lanes that have left it run again.
    fn target(
        &mut self,
        kind: Kind,
        start: usize,
        print: impl FnOnce(&mut Self) -> Option<()>,
    ) -> Option<Removes> {
        self.push(format!(
            "let __entered{start} = __mask; 'region{start}: {} {{",
            if kind == Kind::Loop { "loop" } else { "" }
        ))?;
        let ((), region) = self.within(kind, start, print)?;
        self.push("}")?;
        match (region.is_varying, region.has_return) {
            (false, _) => {}
            (true, false) => self.push(format!("__mask = __entered{start};"))?,
            (true, true) => {
                self.push(format!("__mask = without(__entered{start}, __returned);"))?
            }
        }
        Some(region.has_return)
    }

    fn iteration(
        &mut self,
        start: usize,
        [body, continuing]: [&Block; 2],
        break_if: Option<Handle<Expression>>,
    ) -> Option<()> {
        let leave = format!("if !any(__mask) {{ break 'region{start}; }}");
        self.push(format!("let mut __continued = NONE; 'body{start}: {{"))?;
        let removes = self.block(body)?;
        self.push("}")?;
        if removes {
            self.push(format!("__mask = either(__mask, __continued); {leave}"))?;
        }
        self.within(Kind::Continuing, start, |this| this.block(continuing))?;
        match break_if.map(|it| self.value(it)?.pop()) {
            None => Some(()),
            Some(None) => None,
            Some(Some(Leaf { text, is_varying: false, .. })) => {
                self.push(format!("if {text} {{ break 'region{start}; }}"))
            }
            Some(Some(Leaf { text, .. })) => {
                self.varying.regions.insert(start);
                self.push(format!("__mask = without(__mask, {text}); {leave}"))
            }
        }
    }

    fn innermost_target(&self) -> Option<usize> {
        self.regions.iter().rposition(|it| matches!(it.kind, Kind::Loop | Kind::Switch))
    }

    /// Jumps to the region at `target`. If all lanes go together that is a `keyword`, and else they join the `mask` of that name.
    fn jump(&mut self, target: usize, keyword: &str, mask: &str) -> Option<Removes> {
        let left = &mut self.regions[target..];
        // Lanes that have returned wait for no others.
        if !left[usize::from(target == 0)..].iter().any(|it| it.is_varying) {
            let start = left[0].start;
            return self.push(format!("{keyword}{start};")).map(|()| false);
        }
        for region in left.iter_mut().filter(|it| it.kind != Kind::Branch) {
            self.varying.regions.insert(region.start);
            region.has_return |= target == 0;
        }
        let note = if mask.is_empty() {
            String::new()
        } else {
            format!("{mask} = either({mask}, __mask); ")
        };
        self.push(note + "__mask = NONE;").map(|()| true)
    }
}
