//! Random statements. Each starts a line of its own, and every loop ends.

use crate::expressions::digest;
use crate::{Generator, INTEGERS};

impl Generator {
    pub(crate) fn statements(&mut self, count: usize, depth: usize) -> String {
        String::from_iter((0..count).map(|_| self.statement(depth) + "\n"))
    }

    fn block(&mut self, depth: usize) -> String {
        self.scoped(|this| format!("{{\n{}}}", this.statements(2, depth)))
    }

    pub(crate) fn statement(&mut self, depth: usize) -> String {
        let (ty, inner) = (self.any_type(), depth.saturating_sub(1));
        match self.below(if depth == 0 { 9 } else { 17 }) {
            0..=3 => {
                let (value, is_mutable) = (self.expression(ty, depth), self.below(3) > 0);
                format!(
                    "let {}{} = {value};",
                    if is_mutable { "mut " } else { "" },
                    self.declare(ty, is_mutable)
                )
            }
            4..=6 => self.assignment(depth),
            7 | 8 => format!(
                "digest = {{ let it = {}; mix(digest, {}) }};",
                self.expression(ty, depth),
                digest("it", ty)
            ),
            9 | 10 => format!(
                "if {} {} else {}",
                self.expression("bool", inner),
                self.block(inner),
                self.block(inner)
            ),
            11 => self.choice(|this| this.block(inner), inner) + ";",
            12 => self.scoped(|this| {
                let value = this.expression("Option<u32>", inner);
                format!(
                    "if let Some({}) = {value} && {} {}",
                    this.declare("u32", false),
                    this.expression("bool", inner),
                    this.block(inner)
                )
            }),
            13 | 14 => self.repetition(inner),
            15 if self.faults(4) => {
                format!("assert!({} || digest % 8 != 0);", self.expression("bool", inner))
            }
            _ => {
                let jump = match (self.below(5), self.loops.clone()) {
                    (0, _) if self.result == "()" => self.exit.to_owned(),
                    (0, _) => format!("return {}", self.expression(self.result, inner)),
                    (_, labels) if labels.is_empty() => "digest ^= 5".to_owned(),
                    (_, labels) => {
                        format!("{} {}", self.pick(&["break", "continue"]), self.pick(&labels))
                    }
                };
                format!("if {} && digest % 3 == 0 {{ {jump}; }}", self.expression("bool", inner))
            }
        }
    }

    fn assignment(&mut self, depth: usize) -> String {
        let mutable = Vec::from_iter(self.variables.iter().filter(|it| it.is_mutable).cloned());
        if mutable.is_empty() {
            return format!("digest += {};", self.expression("u32", depth));
        }
        let variable = self.pick(&mutable);
        let (part, ty) = match variable.ty {
            _ if self.below(3) == 0 => (String::new(), variable.ty),
            "[u32; 4]" => (format!("[{}]", self.index("4", 0)), "u32"),
            "[i16; 6]" => (format!("[{}]", self.index("6", 0)), "i16"),
            "(i32, u8)" => (".1".to_owned(), "u8"),
            "Pair" => (".high".to_owned(), "i64"),
            "Duo<u8>" => (".0".to_owned(), "u8"),
            "IVec2" => (".y".to_owned(), "i32"),
            whole => (String::new(), whole),
        };
        let operator = if INTEGERS.contains(&ty) {
            self.pick(&["=", "+=", "-=", "*=", "^=", "|=", ">>=", "<<="])
        } else if ty.starts_with("Duo") && self.below(2) == 0 {
            // An overloaded operator borrows its left side first, so the right one must assign nothing.
            return format!("{} ^= {};", variable.name, self.expression(ty, 0));
        } else {
            "="
        };
        format!("{}{part} {operator} {};", variable.name, self.expression(ty, depth))
    }

    fn repetition(&mut self, depth: usize) -> String {
        self.names += 1;
        let (number, outer) = (self.names, self.loops.len());
        let text = self.scoped(|this| {
            let head = match this.below(3) {
                0 => format!("let mut left{number} = 4; 'l{number}: while {{ left{number} -= 1; left{number} > 0 }} && {}", this.expression("bool", 0)),
                _ => {
                    let source = this.iterator(depth);
                    format!("'l{number}: for {} in {source}", this.declare("u32", false))
                }
            };
            this.loops.push(format!("'l{number}"));
            format!("{head} {}", this.block(depth))
        });
        self.loops.truncate(outer);
        text
    }
}
