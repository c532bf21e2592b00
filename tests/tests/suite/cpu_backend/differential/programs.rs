//! Random programs with one right answer: every loop ends, every index is in range, and floats
//! only ever hold small whole numbers.

use std::fmt::Write;

use super::Dice;

/// The words that each invocation stores.
pub(super) const RESULTS: usize = 6;

const FUNCTIONS: usize = 2;

/// lavapipe takes seconds to compile a long program, and many short ones find more.
const STATEMENTS_PER_FUNCTION: usize = 5;
const STATEMENTS_IN_MAIN: usize = 11;

/// In a template, a capital stands for a random expression: `U`, `I`, `F` and `B` for scalars, and
/// `V` for a `vec3u`.
const UNSIGNED: &[&str] = &[
    "(U + U)",
    "(U - U)",
    "(U * U)",
    "(U / U)",
    "(U % U)",
    "(U & U)",
    "(U | U)",
    "(U ^ U)",
    "(~U)",
    "(U << (U % 32))",
    "(U >> (U % 32))",
    "(U >> 2)",
    "(U * 4)",
    "(U / 7)",
    "(U & 15)",
    "min(U, U)",
    "max(U, U)",
    "select(U, U, B)",
    "u32(I)",
    "u32(B)",
    "u32(abs(F))",
    "countOneBits(U)",
    "reverseBits(U)",
    "firstLeadingBit(U)",
    "countTrailingZeros(U)",
    "extractBits(U, U % 16, U % 16)",
    "insertBits(U, U, U % 16, U % 16)",
    "dot(V, V)",
    "V[U % 3]",
    "list[U % 5]",
    "pair.list[U % 2]",
    "input[U % 1024 % arrayLength(&input)]",
    "input[id + U % 8]",
];
const SIGNED: &[&str] = &[
    "(I + I)",
    "(I - I)",
    "(I * I)",
    "(I / I)",
    "(I % I)",
    "(-I)",
    "(I >> (U % 32))",
    "abs(I)",
    "sign(I)",
    "min(I, I)",
    "max(I, I)",
    "select(I, I, B)",
    "i32(U)",
    "i32(F)",
    "firstLeadingBit(I)",
];
const FLOAT: &[&str] = &[
    "small(F + F)",
    "small(F - F)",
    "small(F * F + F)",
    "small(F - F * F)",
    "small((F + F) * F)",
    "min(F, F)",
    "floor(F * 0.25)",
    "round(F * 0.5)",
    "select(F, F, B)",
    "f32(I % 100)",
    "f32(U % 100)",
];
const TRUTH: &[&str] = &[
    "(U < U)",
    "(U >= U)",
    "(U == U)",
    "(I <= I)",
    "(I > I)",
    "(I != I)",
    "(F < F)",
    "(B && B)",
    "(B || B)",
    "(B & B)",
    "(!B)",
    "any(V > V)",
    "(U % 3 == 0)",
    "(id < U % 2000)",
];
const VECTOR: &[&str] =
    &["vec3(U, U, U)", "(V + V)", "(V * U)", "V.zxy", "min(V, V)", "select(V, V, V < V)"];

const ASSIGNMENTS: &[&str] = &[
    "a = U;",
    "a += U;",
    "b = U;",
    "b ^= U;",
    "n = I;",
    "n -= I;",
    "x = F;",
    "flag = B;",
    "v = V;",
    "v[U % 3] = U;",
    "list[U % 5] += U;",
    "pair.list[U % 2] = U;",
    "pair = Pair(I, array(U, U));",
    "total = total * 31 + U;",
    "{ let kept = a; a = b; b = kept; }",
];

const PRELUDE: &str = "
struct Pair { n: i32, list: array<u32, 2> }
var<private> id: u32;
var<private> group: u32;
var<private> total: u32;
fn small(x: f32) -> f32 { return clamp(x, -100.0, 100.0); }
// These keep literals out of constant expressions, where an overflow would be an error.
fn u(x: u32) -> u32 { return x; }
fn i(x: u32) -> i32 { return i32(x); }";

const LOCALS: &str = "var n = i32(a) - 9; var x = f32(b % 50); var flag = a > b; \
    var v = vec3(a, b, id); var list = array(a, 1, b, 3, id); var pair: Pair;";

const DIGEST: &str = "(a + b * 3 + u32(n) * 5 + u32(i32(x)) * 7 + u32(flag) + dot(v, vec3(11, 13, 17)) \
    + list[0] + list[1] * 19 + list[2] * 23 + list[3] * 29 + list[4] * 31 + u32(pair.n) + pair.list[0] * 37 + pair.list[1] * 41)";

/// A word, often one at which arithmetic has an edge.
pub(super) fn interesting(dice: &mut Dice) -> u32 {
    match dice.below(4) {
        0 => dice.pick(&[0, 1, 2, 31, 32, 0x7fff_ffff, 0x8000_0000, u32::MAX - 500, u32::MAX]),
        1 => dice.word() % 1100,
        _ => dice.word(),
    }
}

struct Writer {
    dice: Dice,
    /// The functions before this one may be called.
    function: usize,
    /// The counters of the open loops are `k0` and so on.
    loops: usize,
    /// The statements left in this function. A call counts as several.
    budget: usize,
}

pub(super) fn shader(dice: Dice, workgroup_size: usize) -> String {
    let (mut writer, mut wgsl) =
        (Writer { dice, function: 0, loops: 0, budget: 0 }, PRELUDE.to_owned());
    for function in 0..FUNCTIONS {
        (writer.function, writer.budget) = (function, STATEMENTS_PER_FUNCTION);
        let body = writer.block(2, STATEMENTS_PER_FUNCTION);
        write!(
            wgsl,
            "\nfn f{function}(first: u32, out: ptr<function, u32>) -> u32 {{
                var a = first; var b = *out; {LOCALS}\n{body}*out = b; return {DIGEST};\n}}"
        )
        .unwrap();
    }
    (writer.function, writer.budget) = (FUNCTIONS, STATEMENTS_IN_MAIN);
    let body = writer.block(3, STATEMENTS_IN_MAIN);
    wgsl + &format!(
        "\n@compute @workgroup_size({workgroup_size})
        fn main(@builtin(global_invocation_id) at: vec3u, @builtin(workgroup_id) which: vec3u) {{
            id = at.x; group = which.x; var a = id; var b = input[id]; {LOCALS}\n{body}
            var results = array(a, b, u32(n), u32(i32(x)), total, {DIGEST});
            for (var k = 0u; k < {RESULTS}; k++) {{ output[id * {RESULTS} + k] = results[k]; }}
        }}"
    )
}

impl Writer {
    /// `template`, with each capital that stands alone as an expression.
    fn fill(&mut self, template: &str, depth: usize) -> String {
        let mut text = String::new();
        for piece in template.split_inclusive(|c: char| !c.is_alphanumeric()) {
            let (word, rest) =
                piece.split_at(piece.trim_end_matches(|c: char| !c.is_alphanumeric()).len());
            text += &match word {
                "U" | "I" | "F" | "B" | "V" => self.expression(word, depth),
                _ => word.to_owned(),
            };
            text += rest;
        }
        text
    }

    fn expression(&mut self, kind: &str, depth: usize) -> String {
        let literal = interesting(&mut self.dice);
        let (word, signed) = (format!("u({literal})"), format!("i({literal})"));
        let counter = self.loops.checked_sub(1).map_or("id".to_owned(), |last| format!("k{last}"));
        let (templates, leaves): (_, &[&str]) = match kind {
            "U" => (
                UNSIGNED,
                &["a", "b", "id", "id", "group", "input[1]", "v.y", &word, &word, &counter],
            ),
            "I" => (SIGNED, &["n", "pair.n", "i32(id)", "(500 - i32(id))", &signed]),
            "F" => (FLOAT, &["x", "small(3.0)", "f32(id % 64)"]),
            "B" => (TRUTH, &["flag", "(id % 2 == 0)", "(group == 1)", "(a < b)"]),
            _ => (VECTOR, &["v", "vec3(id)"]),
        };
        if depth == 0 || self.dice.below(5) == 0 {
            return self.dice.pick(leaves).to_owned();
        }
        let template = self.dice.pick(templates);
        self.fill(template, depth - 1)
    }

    fn block(&mut self, depth: usize, most: usize) -> String {
        (0..=most / 2 + self.dice.below(most / 2 + 1))
            .map(|_| self.statement(depth) + "\n")
            .collect()
    }

    fn statement(&mut self, depth: usize) -> String {
        let Some(budget) = self.budget.checked_sub(1) else { return String::new() };
        self.budget = budget;
        let inner = |this: &mut Self| this.block(depth - 1, 2);
        match self.dice.below(if depth == 0 { 6 } else { 12 }) {
            0 if self.loops > 0 => {
                let jump = self.dice.pick(&["if B { break; }", "if B { continue; }"]);
                self.fill(jump, 2)
            }
            1 if self.function < FUNCTIONS && self.dice.below(2) == 0 => {
                self.fill("if B { return U; }", 2)
            }
            2 if self.function > 0 && self.loops < 2 => {
                self.budget = self.budget.saturating_sub(3);
                let callee = self.dice.below(self.function);
                self.fill(&format!("a = f{callee}(U, &b);"), 2)
            }
            6 => format!("if {} {{\n{}}}", self.expression("B", 2), inner(self)),
            7 | 8 => format!(
                "if {} {{\n{}}} else {{\n{}}}",
                self.expression("B", 2),
                inner(self),
                inner(self)
            ),
            9 => format!(
                "switch {} % 5 {{\ncase 0, 3: {{\n{}}}\ndefault: {{\n{}}}\ncase 1: {{\n{}}}\n}}",
                self.expression("U", 2),
                inner(self),
                inner(self),
                inner(self)
            ),
            10 | 11 => {
                let (k, most) = (format!("k{}", self.loops), self.expression("U", 1));
                self.loops += 1;
                let (body, last) = (inner(self), self.fill("b += U;", 1));
                self.loops -= 1;
                match self.dice.below(2) {
                    0 => format!("for (var {k} = 0u; {k} < {most} % 4; {k}++) {{\n{body}}}"),
                    _ => format!(
                        "{{ var {k} = 0u; loop {{\n{body}continuing {{ {last} {k}++; break if {k} > {most} % 3; }} }} }}"
                    ),
                }
            }
            _ => {
                let assignment = self.dice.pick(ASSIGNMENTS);
                self.fill(assignment, 2)
            }
        }
    }
}
