//! Walks the statements of a function in naga's IR.

use naga::{Block, Span, Statement};

/// The statements of `block`, at any depth, in the order of the text.
pub(crate) fn all_within(block: &Block) -> impl Iterator<Item = (&Statement, Span)> {
    let mut open = vec![block.span_iter()];
    std::iter::from_fn(move || {
        let (statement, span) = loop {
            match open.last_mut()?.next() {
                Some(next) => break next,
                None => drop(open.pop()),
            }
        };
        let inner = match statement {
            Statement::Block(inner) => vec![inner],
            Statement::If { accept, reject, .. } => vec![accept, reject],
            Statement::Switch { cases, .. } => cases.iter().map(|it| &it.body).collect(),
            Statement::Loop { body, continuing, .. } => vec![body, continuing],
            _ => Vec::new(),
        };
        open.extend(inner.into_iter().rev().map(Block::span_iter));
        Some((statement, *span))
    })
}
