//! Joins two steps where one only feeds the other, which saves a pass over the lanes: `f32` arithmetic
//! with more of it, and any arithmetic with its store. Each still rounds, so no result changes.

use rustc_hash::FxHashMap;

use super::{Action, Node, Space, Step, Value, walk};
use crate::ops::operators::{fused, is_fusible};

pub(crate) fn fuse(body: &mut Vec<Node>, values: usize) {
    let mut uses = vec![0_usize; values];
    walk(body, &mut |node| match node {
        Node::Step(step) => step.inputs.iter().for_each(|input| uses[input.index()] += 1),
        Node::If { condition, .. } => uses[condition.index()] += 1,
        _ => {}
    });
    fuse_within(body, &uses);
}

/// The first step can wait for the second, as only the end of a loop overwrites a value.
fn fuse_within(nodes: &mut Vec<Node>, uses: &[usize]) {
    let mut offers: FxHashMap<Value, (usize, _, [Value; 2])> = FxHashMap::default();
    let mut is_gone = vec![false; nodes.len()];
    for (index, node) in nodes.iter_mut().enumerate() {
        match node {
            Node::Step(Step { action: Action::Compute(op), inputs, outputs }) if is_fusible(op) => {
                let joined = (0..2).find_map(|side| {
                    let &(at, first, [a, b]) = offers.get(&inputs[side])?;
                    Some((at, fused(first, op, side == 1)?, vec![a, b, inputs[1 - side]]))
                });
                if let Some((at, both, operands)) = joined {
                    (is_gone[at], *op, *inputs) = (true, both, operands);
                } else if uses[outputs[0].index()] == 1 {
                    offers.insert(outputs[0], (index, *op, [inputs[0], inputs[1]]));
                }
            }
            Node::If { accept, reject, .. } => {
                fuse_within(accept, uses);
                fuse_within(reject, uses);
            }
            Node::Block(_, body) | Node::Loop(body) => fuse_within(body, uses),
            _ => {}
        }
    }
    join_stores(nodes, uses, &mut is_gone);
    let mut is_gone = is_gone.into_iter();
    nodes.retain(|_| is_gone.next() == Some(false));
}

fn join_stores(nodes: &mut [Node], uses: &[usize], is_gone: &mut [bool]) {
    let mut offers = FxHashMap::default();
    for (index, node) in nodes.iter_mut().enumerate() {
        let Node::Step(Step { action, inputs, outputs }) = node else { continue };
        match (*action, &outputs[..]) {
            (Action::Compute(op), &[output]) if inputs.len() <= 3 && uses[output.index()] == 1 => {
                offers.insert(output, (index, op, inputs.clone()));
            }
            (Action::Store { space: Space::Binding(slot), offset }, _) => {
                if let Some((at, op, operands)) = offers.remove(&inputs[1]) {
                    (is_gone[at], *action) = (true, Action::StoreResult { slot, offset, op });
                    *outputs = inputs.split_off(1);
                    inputs.extend(operands);
                }
            }
            _ => {}
        }
    }
}
