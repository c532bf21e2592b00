//! Puts each edge's merges in place, and drops the steps whose results nothing needs.

use super::{Node, Step, Value};

pub(crate) fn prune(parts: [&mut Vec<Node>; 2], mut edges: Vec<Vec<Step>>, values: usize) {
    let [prologue, body] = parts;
    splice(body, &mut edges);
    let mut needs = Needs { needed: vec![false; values], grew: true };
    // A loop's later steps feed its earlier ones.
    while std::mem::take(&mut needs.grew) {
        needs.mark(body);
    }
    needs.mark(prologue);
    needs.sweep(prologue);
    needs.sweep(body);
}

fn splice(nodes: &mut Vec<Node>, edges: &mut [Vec<Step>]) {
    for mut node in std::mem::take(nodes) {
        match &mut node {
            Node::Edge(edge) => {
                nodes.extend(edges[*edge].drain(..).map(Node::Step));
                continue;
            }
            Node::If { accept, reject, .. } => {
                splice(accept, edges);
                splice(reject, edges);
            }
            Node::Block(_, body) | Node::Loop(body) => splice(body, edges),
            Node::Step(_) | Node::Binary { .. } | Node::Exit(_) => {}
        }
        nodes.push(node);
    }
}

struct Needs {
    needed: Vec<bool>,
    grew: bool,
}

impl Needs {
    fn keeps(&self, step: &Step) -> bool {
        step.action.has_effect() || step.outputs.iter().any(|it| self.needed[it.index()])
    }

    fn need(&mut self, value: Value) {
        self.grew |= !std::mem::replace(&mut self.needed[value.index()], true);
    }

    /// Returns whether any of `nodes` stays.
    fn mark(&mut self, nodes: &[Node]) -> bool {
        let mut any = false;
        for node in nodes.iter().rev() {
            any |= match node {
                Node::Step(step) if self.keeps(step) => {
                    step.inputs.iter().for_each(|input| self.need(*input));
                    true
                }
                Node::If { condition, accept, reject } => {
                    let stays = self.mark(reject) | self.mark(accept);
                    if stays {
                        self.need(*condition);
                    }
                    stays
                }
                Node::Block(_, body) | Node::Loop(body) => {
                    self.mark(body);
                    true
                }
                Node::Exit(_) | Node::Binary { .. } => true,
                Node::Step(_) | Node::Edge(_) => false,
            };
        }
        any
    }

    fn sweep(&self, nodes: &mut Vec<Node>) {
        nodes.retain_mut(|node| match node {
            Node::Step(step) => self.keeps(step),
            Node::If { accept, reject, .. } => {
                self.sweep(accept);
                self.sweep(reject);
                !accept.is_empty() || !reject.is_empty()
            }
            Node::Block(_, body) | Node::Loop(body) => {
                self.sweep(body);
                true
            }
            Node::Exit(_) | Node::Edge(_) | Node::Binary { .. } => true,
        });
    }
}
