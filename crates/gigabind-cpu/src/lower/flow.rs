//! Branches, blocks and loops, and what variables hold where their paths meet again.

use super::{Lowerer, Result, within};
use crate::code::{Action, Label, Node, Step, Value};
use crate::ops::Law;

/// Lowering and running both recurse this deep. Each `else if` and each call adds a level.
const MOST_DEPTH: usize = 600;

#[derive(Default)]
pub(super) struct Flow {
    /// What each word of each named variable holds here.
    pub held: Vec<Value>,
    /// Whether every lane has left before this point.
    pub is_dead: bool,
    /// The merges of each [`Node::Edge`].
    pub edges: Vec<Vec<Step>>,
    /// For each open block, the paths that lead to its end.
    exits: Vec<Vec<Path>>,
    depth: usize,
}

struct Path {
    edge: usize,
    held: Vec<Value>,
}

/// Whether to run both `arms` for all lanes and select a result, as for most uses of `&&` and `||`.
/// That is quicker than parting the lanes, and is not even done for each batch if all is uniform.
fn is_slight(arms: &[Vec<Node>; 2], paths: &[Path], words: usize) -> bool {
    let steps = || arms.iter().flatten().filter(|node| !matches!(node, Node::Edge(_)));
    let is_cheap = |node: &Node| matches!(node, Node::Step(Step { action: Action::Compute(op), .. }) if op.law != Law::None);
    let differing = (0..words).filter(|&word| paths[0].held[word] != paths[1].held[word]);
    steps().all(is_cheap) && steps().count() + differing.count() <= 3
}

impl Lowerer<'_> {
    /// Runs `write`, and returns the nodes that it wrote.
    fn nested(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) -> Result<Vec<Node>> {
        self.flow.depth += 1;
        within(self.flow.depth, MOST_DEPTH, "levels of nested branches, loops and calls")?;
        let outer = std::mem::take(&mut self.code.body);
        write(self)?;
        self.flow.depth -= 1;
        Ok(std::mem::replace(&mut self.code.body, outer))
    }

    /// Ends the path that leads here, if there is one.
    fn end_path(&mut self) -> Option<Path> {
        if std::mem::replace(&mut self.flow.is_dead, true) {
            return None;
        }
        self.code.body.push(Node::Edge(self.flow.edges.len()));
        self.flow.edges.push(Vec::new());
        Some(Path { edge: self.flow.edges.len() - 1, held: self.flow.held.clone() })
    }

    /// Carries on from where `paths` meet, with the first `words` of what variables hold. The node
    /// that the paths are in must be written next.
    fn join(&mut self, paths: &[Path], words: usize) {
        self.flow.held.truncate(words);
        self.flow.is_dead = paths.is_empty();
        let Some(first) = paths.first() else { return };
        for (word, &value) in first.held[..words].iter().enumerate() {
            self.flow.held[word] = value;
            if paths.iter().all(|path| path.held[word] == value)
                && !self.code.is_from_inner_loop(value)
            {
                continue;
            }
            let merged = self.code.ordered(Action::Forget, Vec::new(), 1);
            self.flow.held[word] = merged[0];
            self.code.steps += paths.len();
            for path in paths {
                let (action, inputs) = (Action::Merge { takes: false }, vec![path.held[word]]);
                self.flow.edges[path.edge].push(Step { action, inputs, outputs: merged.clone() });
            }
        }
    }

    /// `arm` writes the code for where the condition holds, and for where it does not.
    pub(super) fn branch(
        &mut self,
        condition: Value,
        arm: &mut dyn FnMut(&mut Self, bool) -> Result<()>,
    ) -> Result<()> {
        if let Some(word) = self.code.as_constant(condition) {
            let mut nodes = self.nested(|this| arm(this, word != 0))?;
            self.code.body.append(&mut nodes);
            return Ok(());
        }
        let (before, scope) = (self.flow.held.clone(), self.code.scope());
        let (mut paths, mut arms) = (Vec::new(), [Vec::new(), Vec::new()]);
        for (nodes, holds) in arms.iter_mut().zip([true, false]) {
            self.flow.held.clone_from(&before);
            self.flow.is_dead = false;
            *nodes = self.nested(|this| {
                arm(this, holds)?;
                paths.extend(this.end_path());
                Ok(())
            })?;
            self.code.close(scope);
        }
        if let [accepted, rejected] = &paths[..]
            && is_slight(&arms, &paths, before.len())
        {
            self.code.body.extend(arms.into_iter().flatten());
            self.flow.is_dead = false;
            self.flow.held = before;
            for (word, held) in self.flow.held.iter_mut().enumerate() {
                *held = self.code.select(rejected.held[word], accepted.held[word], condition);
            }
            return Ok(());
        }
        self.join(&paths, before.len());
        let [accept, reject] = arms;
        self.code.body.push(Node::If { condition, accept, reject });
        Ok(())
    }

    /// Writes code that lanes may leave early, through [`exit`](Self::exit).
    pub(super) fn block(
        &mut self,
        write: &mut dyn FnMut(&mut Self, Label) -> Result<()>,
    ) -> Result<()> {
        let (label, words, scope) =
            (Label(self.flow.exits.len()), self.flow.held.len(), self.code.scope());
        self.flow.exits.push(Vec::new());
        let mut paths = Vec::new();
        let mut nodes = self.nested(|this| {
            write(this, label)?;
            paths = this.flow.exits.pop().unwrap_or_default();
            if !paths.is_empty() {
                paths.extend(this.end_path());
            }
            Ok(())
        })?;
        if paths.is_empty() {
            self.flow.held.truncate(words);
            self.code.body.append(&mut nodes);
        } else {
            self.code.close(scope);
            self.join(&paths, words);
            self.code.body.push(Node::Block(label, nodes));
        }
        Ok(())
    }

    pub(super) fn exit(&mut self, label: Label) {
        if let Some(path) = self.end_path() {
            self.flow.exits[label.0].push(path);
            self.code.body.push(Node::Exit(label));
        }
    }

    /// Repeats what `iteration` writes until every lane has exited. It may change the `changing` words.
    pub(super) fn repeat(
        &mut self,
        changing: &[usize],
        iteration: &mut dyn FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let assign = || Action::Assign { takes: false };
        let scope = self.code.scope();
        self.code.loop_depth += 1;
        let mut carried = Vec::new();
        for &word in changing {
            self.flow.held[word] = self.code.ordered(assign(), vec![self.flow.held[word]], 1)[0];
            carried.push(self.flow.held[word]);
        }
        let body = self.nested(|this| {
            iteration(this)?;
            if this.flow.is_dead {
                return Ok(());
            }
            // All are assigned at once, so one that feeds another is copied first.
            let mut moves = Vec::new();
            for (&word, &to) in changing.iter().zip(&carried) {
                let mut from = this.flow.held[word];
                if from != to && carried.contains(&from) {
                    from = this.code.ordered(assign(), vec![from], 1)[0];
                }
                moves.extend((from != to).then_some((from, to)));
            }
            moves.into_iter().for_each(|(from, to)| this.code.push(assign(), vec![from], vec![to]));
            Ok(())
        })?;
        self.code.loop_depth -= 1;
        self.code.close(scope);
        self.code.body.push(Node::Loop(body));
        self.flow.is_dead = true;
        Ok(())
    }
}
