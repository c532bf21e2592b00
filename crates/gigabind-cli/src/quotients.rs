//! Finds the divisions of whole-number constants that leave a remainder.
//!
//! WGSL rounds `1 / 2` down before it looks at what the result is for, so `x *= 1 / 2` gives zeros.

use std::collections::HashMap;
use std::ops::Range;

use gigabind_codegen::{Token, TokenKind, tokens};

/// A division that drops a remainder.
pub(crate) struct Quotient {
    /// Its bytes in the text, with all of its dividend.
    pub range: Range<usize>,
    pub dividend: i64,
    pub divisor: i64,
}

/// Those in `text`, where `constants` are the whole numbers that are declared elsewhere.
pub(crate) fn inexact<'a>(text: &'a str, constants: HashMap<&'a str, i64>) -> Vec<Quotient> {
    let all: Vec<_> = tokens(text).collect();
    let mut reader = Reader { all: &all, next: 0, depth: 0, constants, found: Vec::new() };
    // The first pass learns the constants that are declared after their use.
    for _ in 0..2 {
        (reader.next, reader.found) = (0, Vec::new());
        while reader.next < all.len() {
            reader.statement_part();
        }
    }
    reader.found
}

/// Reads arithmetic, and gives a value only for what WGSL takes as an integer of no fixed type.
struct Reader<'t, 'a> {
    all: &'t [Token<'a>],
    next: usize,
    depth: usize,
    constants: HashMap<&'a str, i64>,
    found: Vec<Quotient>,
}

impl Reader<'_, '_> {
    fn skip(&mut self, mark: &str) -> bool {
        let is_next = self.all.get(self.next).is_some_and(|it| it.text == mark);
        self.next += usize::from(is_next);
        is_next
    }

    /// Reads an expression, a constant's declaration, or else one token.
    fn statement_part(&mut self) {
        let start = self.next;
        match self.all[start..] {
            [Token { text: "const", .. }, name, Token { text: "=", .. }, ..] => {
                self.next += 3;
                match self.sum().filter(|_| self.skip(";")) {
                    Some(value) => self.constants.insert(name.text, value),
                    None => self.constants.remove(name.text),
                };
            }
            [Token { text: "return" | "if" | "while", .. }, ..] => {}
            _ => drop(self.sum()),
        }
        self.next = self.next.max(start + 1);
    }

    fn sum(&mut self) -> Option<i64> {
        let mut total = self.product();
        while let Some(mark) = ["+", "-"].into_iter().find(|mark| self.skip(mark)) {
            let operate = if mark == "+" { i64::checked_add } else { i64::checked_sub };
            total = total.zip(self.product()).and_then(|(left, right)| operate(left, right));
        }
        total
    }

    fn product(&mut self) -> Option<i64> {
        let (first, mut total) = (self.next, self.operand());
        while let Some(mark) = ["*", "/", "%"].into_iter().find(|mark| self.skip(mark)) {
            total = total.zip(self.operand()).and_then(|(left, right)| match mark {
                "*" => left.checked_mul(right),
                "%" => left.checked_rem(right),
                _ => {
                    if left.checked_rem(right)? != 0 {
                        let range = self.all[first].start..self.all[self.next - 1].range().end;
                        self.found.push(Quotient { range, dividend: left, divisor: right });
                    }
                    left.checked_div(right)
                }
            });
        }
        total
    }

    fn operand(&mut self) -> Option<i64> {
        let mut sign = 1;
        while self.skip("-") {
            sign = -sign;
        }
        let token = *self.all.get(self.next)?;
        let value = match token.kind {
            TokenKind::Number => match token.text.strip_prefix("0x") {
                Some(digits) => i64::from_str_radix(digits, 16).ok(),
                None => token.text.parse().ok(),
            },
            TokenKind::Word => self.constants.get(token.text).copied(),
            _ if token.text == "(" => return self.brackets()?.checked_mul(sign),
            _ => return None,
        };
        self.next += 1;
        // What is called or indexed, or has a member, is no such constant.
        let mut is_plain = true;
        loop {
            match self.all.get(self.next).map(|it| it.text) {
                Some("(" | "[") => drop(self.brackets()),
                Some(".") => self.next = (self.next + 2).min(self.all.len()),
                _ => return value.filter(|_| is_plain)?.checked_mul(sign),
            }
            is_plain = false;
        }
    }

    /// Reads from an opening bracket to its partner.
    fn brackets(&mut self) -> Option<i64> {
        self.next += 1;
        // The build refuses text that is nested deeper.
        if self.depth == gigabind::runtime::MAX_NESTING {
            return None;
        }
        self.depth += 1;
        let mut value = self.sum();
        while self.next < self.all.len() && !self.skip(")") && !self.skip("]") {
            self.statement_part();
            value = None;
        }
        self.depth -= 1;
        value
    }
}
