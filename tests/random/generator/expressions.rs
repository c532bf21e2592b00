//! Random expressions of a given type.
//!
//! Floats meet only in operations that every device rounds alike. A product is always exact, so fusing it changes nothing.

use crate::{Generator, INTEGERS};

/// A `u32` that depends on all of `value`.
pub(crate) fn digest(value: &str, ty: &str) -> String {
    match ty {
        "f32" => format!("float_digest({value})"),
        "u64" | "i64" => format!("({value} ^ {value} >> 32) as u32"),
        "[u32; 4]" | "[i16; 6]" => {
            format!("{value}.iter().fold(7, |all, it| mix(all, *it as u32))")
        }
        "(i32, u8)" => format!("mix({value}.0 as u32, {value}.1.into())"),
        "Option<u32>" => format!("{value}.unwrap_or(77)"),
        "Duo<u8>" | "Duo<i64>" => format!("{value}.twice()"),
        "Pair" | "Shape" => format!("{value}.digest()"),
        "IVec2" => format!("mix({value}.x as u32, {value}.y as u32)"),
        _ => format!("{value} as u32"),
    }
}

impl Generator {
    /// A literal with no suffix, which only inference can give its type.
    pub(crate) fn bare_literal(&mut self, ty: &str) -> String {
        let most = u128::MAX
            >> (128 - ty[1..].parse::<u32>().unwrap_or(8) + u32::from(ty.starts_with('i')));
        let size = [0, 1, 2, 3, 7, 31, 100, most / 2, most, u128::from(self.random.u64(..)) % most]
            [self.below(10)];
        if ty.starts_with('i') && self.below(3) == 0 {
            format!("(-{size})")
        } else {
            size.to_string()
        }
    }

    fn leaf(&mut self, ty: &'static str) -> String {
        let names = Vec::from_iter(
            self.variables.iter().filter(|it| it.ty == ty).map(|it| it.name.clone()),
        );
        let row = self.below(3);
        match ty {
            _ if !names.is_empty() && self.below(5) > 0 => self.pick(&names),
            // The translator knows the bounds of these, which lie at an end of their type.
            _ if INTEGERS.contains(&ty) && self.below(6) == 0 => {
                let end = self.pick(&["MAX -", "MIN +"]);
                format!("({ty}::{end} (digest & 63) as {ty})")
            }
            _ if INTEGERS.contains(&ty) && self.below(3) > 0 => {
                format!("((digest ^ row[{row}]) as {ty})")
            }
            "u8" | "u16" | "u32" | "u64" => format!("{}_{ty}", self.bare_literal(ty)),
            "i8" | "i16" | "i32" | "i64" => {
                format!("({ty}::{})", self.pick(&["MIN", "MAX", "MIN + 1", "MAX / 3", "MIN / 5"]))
            }
            "bool" => format!("(digest & {} == 0)", 1 << self.below(8)),
            "f32" => self
                .pick(&[
                    "0.5_f32",
                    "(-2.5_f32)",
                    "1e10_f32",
                    "f32::INFINITY",
                    "f32::NAN",
                    "((digest as i16) as f32)",
                ])
                .to_owned(),
            _ => self.compound(ty, 0),
        }
    }

    /// An index below `len`. A few are not, and make a fault.
    pub(crate) fn index(&mut self, len: &str, depth: usize) -> String {
        let value = self.expression("u8", depth);
        if self.faults(40) {
            format!("({value} as usize / 60)")
        } else {
            format!("({value} as usize % {len})")
        }
    }

    pub(crate) fn expression(&mut self, ty: &'static str, depth: usize) -> String {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.below(6) > 0) else {
            return self.leaf(ty);
        };
        let helpers = Vec::from_iter(self.helpers.iter().filter(|it| it.1 == ty).cloned());
        match self.below(15) {
            0 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.expression("bool", depth),
                self.expression(ty, depth),
                self.expression(ty, depth)
            ),
            1 => self.choice(|this| this.expression(ty, depth), depth),
            2 => self.scoped(|this| {
                format!("({{\n{}{} }})", this.statements(1, depth), this.expression(ty, depth))
            }),
            3..=6 if !helpers.is_empty() => {
                let ((name, _, is_plain), first) =
                    (self.pick(&helpers), self.expression("u32", depth));
                let rest = if is_plain {
                    String::new()
                } else {
                    format!(
                        ", &mut {}, {}",
                        self.place("i32"),
                        self.pick(&["row", "&[1, digest, 3, 4][1..]"])
                    )
                };
                format!("{name}({first}{rest})")
            }
            7 => self.labelled(ty, depth),
            8 | 9 if self.result == "Option<u32>" && INTEGERS.contains(&ty) => {
                format!("({}? as {ty})", self.expression("Option<u32>", depth))
            }
            _ if INTEGERS.contains(&ty) => self.integer(ty, depth),
            _ => self.compound(ty, depth),
        }
    }

    /// A block or a loop that gives its value with a labelled `break`.
    fn labelled(&mut self, ty: &'static str, depth: usize) -> String {
        self.names += 1;
        let (label, condition) = (format!("'b{}", self.names), self.expression("bool", depth));
        let [early, late] = [(); 2].map(|()| self.expression(ty, depth));
        match self.below(2) {
            0 => format!("({label}: {{ if {condition} {{ break {label} ({early}); }} {late} }})"),
            _ => format!(
                "({label}: loop {{ for _ in 0..digest % 3 {{ if {condition} {{ break {label} ({early}); }} }} break ({late}); }})"
            ),
        }
    }

    /// A variable of type `ty` that can be assigned, or else a temporary.
    fn place(&mut self, ty: &'static str) -> String {
        let names = Vec::from_iter(
            self.variables
                .iter()
                .filter(|it| it.ty == ty && it.is_mutable)
                .map(|it| it.name.clone()),
        );
        if names.is_empty() { "5".to_owned() } else { self.pick(&names) }
    }

    /// A `match` whose arms `arm` writes.
    pub(crate) fn choice(&mut self, arm: impl Fn(&mut Self) -> String, depth: usize) -> String {
        let (ty, patterns): (_, &[(&str, &str)]) = match self.below(4) {
            0 => (
                "i8",
                &[("..-50 | 7", ""), ("$ @ 0..=40", "i8"), ("$ if $ % 3 == 0", "i8"), ("_", "")],
            ),
            1 => (
                "Option<u32>",
                &[
                    ("Some($) if $ & 2 == 0", "u32"),
                    ("None | Some(0..=999_999)", ""),
                    ("Some($)", "u32"),
                ],
            ),
            2 => (
                "(i32, u8)",
                &[("(1.., 0..100)", ""), ("($, 0..50) | ($, 200..)", "i32"), ("(_, $)", "u8")],
            ),
            _ => (
                "Shape",
                &[
                    ("Shape::Empty", ""),
                    ("Shape::Dot($)", "i16"),
                    ("Shape::Box { high: $, .. }", "u64"),
                ],
            ),
        };
        let subject = self.expression(ty, depth);
        let arms = patterns.iter().map(|&(pattern, ty)| {
            self.scoped(|this| {
                let name = if ty.is_empty() { String::new() } else { this.declare(ty, false) };
                format!("{} => {},\n", pattern.replace('$', &name), arm(this))
            })
        });
        // The braces copy the subject, so that the arms may assign it.
        format!("(match {{ {subject} }} {{\n{}}})", String::from_iter(arms))
    }

    fn integer(&mut self, ty: &'static str, depth: usize) -> String {
        let (a, other) = (self.expression(ty, depth), self.pick(&INTEGERS));
        let operand = |this: &mut Self| {
            if this.below(3) == 0 { this.bare_literal(ty) } else { this.expression(ty, depth) }
        };
        match self.below(17) {
            0..=3 => {
                format!("({a} {} {})", self.pick(&["+", "-", "*", "&", "|", "^"]), operand(self))
            }
            4 => format!("({a} {} {})", self.pick(&["<<", ">>"]), self.expression(other, depth)),
            5 => format!(
                "({a} {} ({} | {}))",
                self.pick(&["/", "%"]),
                self.expression(ty, depth),
                usize::from(!self.faults(12))
            ),
            6 => format!("({}{a})", if ty.starts_with('i') { self.pick(&["!", "-"]) } else { "!" }),
            7 => format!("({a} ^ ({} as {ty}))", self.expression(other, depth)),
            8 => format!("({} as {ty})", self.expression("f32", depth)),
            9 => format!(
                "{a}.{}({})",
                self.pick(&["min", "max", "saturating_add", "saturating_sub", "saturating_mul"]),
                operand(self)
            ),
            10 => format!(
                "{a}.{}({}).unwrap_or(3)",
                self.pick(&["checked_add", "checked_sub", "checked_mul", "checked_div"]),
                operand(self)
            ),
            11 => format!(
                "({a}.{}() as {ty})",
                self.pick(&[
                    "count_ones",
                    "leading_zeros",
                    "trailing_zeros",
                    "swap_bytes",
                    "reverse_bits"
                ])
            ),
            12 => format!("{a}.rotate_left({})", self.expression("u32", depth)),
            13 => format!(
                "(({{ {} }})[{}] as {ty})",
                self.expression("[i16; 6]", depth),
                self.index("6", depth)
            ),
            14 => format!("({} as {ty})", self.chain(depth)),
            15 if self.below(2) == 0 => format!(
                "(Rng::new({}, digest).{} as {ty})",
                self.expression("u32", depth),
                self.pick(&["next_u32()", "below(3 << 30)"])
            ),
            _ => {
                let other = self.any_type();
                format!(
                    "(({{ let it = {}; {} }}) as {ty})",
                    self.expression(other, depth),
                    digest("it", other)
                )
            }
        }
    }

    /// An iterator of `u32`, whose closures have no effects.
    pub(crate) fn iterator(&mut self, depth: usize) -> String {
        let (start, len) = (self.expression("u8", depth), self.below(6));
        let mut text = match self.below(6) {
            0 => format!("({start} as u32 % 9..{len} + 3)"),
            1 => format!("({start} as u32 % 4..={len}).rev()"),
            2 => format!("row[{start} as usize % 3..].iter().copied()"),
            3 => format!(
                "row.chunks({start} as usize % 3 + 1).map(|it| it[it.len() - 1] ^ it.len() as u32)"
            ),
            4 => format!("row.windows({len} + 1).map(|it| it[0] - it[{len}])"),
            _ => format!("({}).into_iter()", self.expression("[u32; 4]", depth)),
        };
        let stages = [
            ".step_by(2)",
            ".skip(1)",
            ".take(3)",
            ".zip(row).map(|(a, b)| a ^ b)",
            ".map(|it| it * 3 + 1)",
            ".filter(|it| it % 3 != 1)",
            ".enumerate().map(|(at, it)| it + at as u32)",
        ];
        // A kernel cannot skip the results of a `map`.
        let first = if text.starts_with("row.") { 3 } else { 0 };
        text.extend(stages.into_iter().skip(first).filter(|_| self.below(4) == 0));
        text
    }

    fn chain(&mut self, depth: usize) -> String {
        let end = self.pick(&[
            "sum::<u32>()",
            "fold(1, mix)",
            "count()",
            "any(|it| it & 4 == 0)",
            "all(|it| it > 1)",
            "max().unwrap_or(0)",
        ]);
        format!("{}.{end}", self.iterator(depth))
    }

    fn compound(&mut self, ty: &'static str, depth: usize) -> String {
        let other = self.pick(&INTEGERS);
        let templates: &[&str] = match ty {
            "bool" => &[
                "($other < $other)",
                "($other == $other)",
                "($bool && $bool)",
                "($bool || !$bool)",
                "($f32 <= $f32)",
                "($f32 != $f32)",
                "($Option<u32> == $Option<u32>)",
                "($Pair == $Pair)",
            ],
            "f32" => &[
                "($f32 + $f32)",
                "($f32 - $i8 as f32 * 0.25)",
                "($i8 as f32 * $u8 as f32 + 0.5)",
                "($f32 / ($u8 as f32 + 1.0))",
                "($other as f32)",
                "$f32.abs().sqrt()",
                "$f32.round()",
                "$f32.floor()",
                "$f32.fract()",
                "$f32.min($f32)",
                "$f32.max($f32)",
                "($f32 % 2.5)",
                "(-$f32)",
            ],
            "[u32; 4]" => &["[$u32, $u32, 9, digest]", "[$u32; 4]"],
            "[i16; 6]" => &[
                "[$i16, 1, -2, $i16, 300, digest as i16]",
                "[1, 2, 3, 4, 5, 6].map(|it: i16| it * digest as i16)",
            ],
            "(i32, u8)" => &["($i32, $u8)"],
            "Option<u32>" => &["Some($u32)", "$bool.then_some($u32)", "$u32.checked_sub($u32)"],
            "Pair" => &["(Pair { low: $u16, high: $i64 })", "(Pair { high: $i64, ..Pair::START })"],
            "Duo<u8>" => &["Duo($u8, $u8)", "($Duo<u8> + Duo::both($u8))", "(!$Duo<u8> * $u8)"],
            "Duo<i64>" => {
                &["Duo($i64, $i64)", "(Duo::both($i64) + $Duo<i64>)", "(!$Duo<i64> * $i64)"]
            }
            "Shape" => {
                &["Shape::Empty", "Shape::Dot($i16)", "(Shape::Box { wide: $u8, high: $u64 })"]
            }
            _ => &[
                "IVec2::new($i32, $i32)",
                "(IVec2::splat($i32) * IVec2::new(3, $i32) - 7)",
                "IVec2::new($i32, 4).yx().max(IVec2::NEG_ONE)",
            ],
        };
        let template = self.pick(templates).replace("$other", &format!("${other}"));
        let mut parts = template.split('$');
        let mut text = parts.next().unwrap_or_default().to_owned();
        for part in parts {
            let ty = INTEGERS
                .iter()
                .chain(&crate::OTHERS)
                .find(|it| part.starts_with(**it))
                .expect("a type follows");
            text += &(format!("({})", self.expression(ty, depth)) + &part[ty.len()..]);
        }
        text
    }
}
