//! Gives each value a register. They are reused as early as can be, to stay in the first cache.

use super::{Action, Node, Value};

const FOREVER: usize = usize::MAX;

/// Renames values to registers, and returns how many those are.
pub(crate) fn allocate(parts: [&mut Vec<Node>; 2], values: usize) -> usize {
    let [prologue, body] = parts;
    let mut lives = Lives { spans: vec![None; values], loops: Vec::new(), now: 0 };
    lives.measure(prologue);
    lives.spans[..Value::GIVEN].fill(Some((0, FOREVER)));
    lives.spans.iter_mut().flatten().for_each(|(_, last)| *last = FOREVER);
    lives.measure(body);

    let mut dying = vec![Vec::new(); lives.now + 1];
    for (value, span) in lives.spans.iter().enumerate() {
        if let Some(list) = span.and_then(|(_, last)| dying.get_mut(last)) {
            list.push(Value(value as u32));
        }
    }
    let given = |value| (value < Value::GIVEN).then_some(Value(value as u32));
    let mut registers = Registers {
        of: (0..values).map(given).collect(),
        free: Vec::new(),
        count: Value::GIVEN as u32,
        dying,
        now: 0,
    };
    registers.rename(prologue);
    registers.rename(body);
    registers.count as usize
}

/// Time counts steps, conditions and the ends of loops, in the order they are written.
struct Lives {
    /// When each value is first and last needed.
    spans: Vec<Option<(usize, usize)>>,
    /// For each open loop, when it began and the older values that it needs on every iteration.
    loops: Vec<(usize, Vec<Value>)>,
    now: usize,
}

impl Lives {
    fn measure(&mut self, nodes: &[Node]) {
        for node in nodes {
            match node {
                Node::Step(step) => self.tick(step.inputs.iter().chain(&step.outputs)),
                Node::If { condition, accept, reject } => {
                    self.tick([condition]);
                    self.measure(accept);
                    self.measure(reject);
                }
                Node::Block(_, body) => self.measure(body),
                Node::Loop(body) => {
                    self.loops.push((self.now, Vec::new()));
                    self.measure(body);
                    let (_, older) = self.loops.pop().unwrap_or_default();
                    self.tick(&older);
                }
                Node::Exit(_) | Node::Edge(_) | Node::Binary { .. } => {}
            }
        }
    }

    fn tick<'a>(&mut self, mentioned: impl IntoIterator<Item = &'a Value>) {
        self.now += 1;
        for value in mentioned {
            let (first, last) = self.spans[value.index()].get_or_insert((self.now, self.now));
            *last = self.now.max(*last);
            if let Some((_, older)) = self.loops.last_mut().filter(|(start, _)| *first <= *start) {
                older.push(*value);
            }
        }
    }
}

struct Registers {
    of: Vec<Option<Value>>,
    free: Vec<Value>,
    count: u32,
    /// The values that are last needed at each time.
    dying: Vec<Vec<Value>>,
    now: usize,
}

impl Registers {
    fn rename(&mut self, nodes: &mut [Node]) {
        for node in nodes {
            match node {
                Node::Step(step) => {
                    if let Action::Merge { takes } | Action::Assign { takes } = &mut step.action {
                        *takes = self.dying[self.now + 1].contains(&step.inputs[0]);
                    }
                    self.tick(step.inputs.iter_mut().chain(&mut step.outputs));
                }
                Node::If { condition, accept, reject } => {
                    self.tick([condition]);
                    self.rename(accept);
                    self.rename(reject);
                }
                Node::Block(_, body) => self.rename(body),
                Node::Loop(body) => {
                    self.rename(body);
                    self.tick([]);
                }
                Node::Exit(_) | Node::Edge(_) | Node::Binary { .. } => {}
            }
        }
    }

    /// Inputs are freed after outputs are chosen, so that a step never writes what it reads.
    fn tick<'a>(&mut self, mentioned: impl IntoIterator<Item = &'a mut Value>) {
        self.now += 1;
        for value in mentioned {
            *value = *self.of[value.index()].get_or_insert_with(|| {
                self.free.pop().unwrap_or_else(|| {
                    self.count += 1;
                    Value(self.count - 1)
                })
            });
        }
        self.free.extend(self.dying[self.now].iter().filter_map(|it| self.of[it.index()]));
    }
}
