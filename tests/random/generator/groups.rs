//! Random workgroup kernels. No phase reads the array that it writes, so they have no races.

use crate::expressions::digest;
use crate::{Generator, Variable};

/// The names and the element types of the arrays in workgroup memory.
type Shared = [(&'static str, &'static str); 2];

impl Generator {
    pub(crate) fn workgroup_kernel(&mut self) -> String {
        self.start_function("()", &[]);
        self.exit = "return";
        let shared = ["first_tile", "second_tile"].map(|name| (name, self.any_type()));
        let tiles = String::from_iter(
            shared.map(|(name, ty)| format!("let mut {name} = [{}; 8];\n", self.expression(ty, 1))),
        );
        let (body, last) = (
            self.steps(shared, 6, 2),
            self.phase(shared[1], |_| "exact.set(at, digest)".to_owned()),
        );
        format!(
            "#[gpu]\npub(crate) fn kernel(group: Group<4, 2>, xs: &[[u32; 4]], reals: &[f32], rows: &[u32], exact: &Scatter<u32>) {{\n\
             let (first, mut own) = (8 * group.id()[0], group.per_lane(1_u32));\n\
             let mut digest = xs[first][0];\nlet row = &rows[5 * first..][..5];\n{tiles}{body}group.each({last});\n}}\n\
             compare_groups!(kernel);\n"
        )
    }

    /// Statements that all lanes reach together.
    fn steps(&mut self, shared: Shared, count: usize, depth: usize) -> String {
        String::from_iter((0..count).map(|_| self.step(shared, depth) + "\n"))
    }

    fn step(&mut self, shared: Shared, depth: usize) -> String {
        let first = self.below(2);
        let (read, (written, ty)) = (shared[first], shared[1 - first]);
        match self.below(if depth == 0 { 7 } else { 9 }) {
            0..=2 => {
                let store = |this: &mut Self| {
                    format!(
                        "{written}[(lane.index() * 3 + {}) % 8] = {}; own[lane] = digest",
                        this.below(8),
                        this.expression(ty, 2)
                    )
                };
                format!("group.each({});", self.phase(read, store))
            }
            3 => {
                let (ty, operation) =
                    (self.pick(&["u32", "i32", "u8", "i64"]), self.pick(&["sum", "min", "max"]));
                let exit = std::mem::take(&mut self.exit);
                let phase = self.phase(read, |this| this.expression(ty, 1));
                self.exit = exit;
                format!("let {} = group.{operation}({phase});", self.declare(ty, false))
            }
            4 => format!(
                "let (sums, total) = group.{}_scan(|lane| own[lane]);\ndigest ^= total;\ngroup.each(|lane| own[lane] = mix(own[lane], sums[lane]));",
                self.pick(&["inclusive", "exclusive"])
            ),
            5 => format!("let mut {} = {written}[digest as usize % 8];", self.declare(ty, true)),
            6 => self.statement(1),
            7 => self.scoped(|this| {
                format!(
                    "if {} {{\n{}}}",
                    this.expression("bool", 1),
                    this.steps(shared, 2, depth - 1)
                )
            }),
            _ => self.scoped(|this| {
                this.names += 1;
                this.loops.push(format!("'g{}", this.names));
                let body = this.steps(shared, 2, depth - 1);
                format!(
                    "{}: for _ in 0..digest % 3 + 1 {{\n{body}}}",
                    this.loops.pop().unwrap_or_default()
                )
            }),
        }
    }

    /// A closure for a lane, which reads another's element of the array `name` and ends with what `end` writes.
    fn phase(
        &mut self,
        (name, ty): (&str, &'static str),
        end: impl FnOnce(&mut Self) -> String,
    ) -> String {
        let (loops, uniform, other) =
            (std::mem::take(&mut self.loops), self.digests(), self.below(8));
        let body = self.scoped(|this| {
            this.variables.iter_mut().for_each(|it| it.is_mutable = false);
            let own = [("x", "[u32; 4]"), ("real", "f32"), ("seen", ty)];
            this.variables.extend(own.map(|(name, ty)| Variable {
                name: name.to_owned(),
                ty,
                is_mutable: false,
            }));
            this.statements(2, 2) + &end(this)
        });
        self.loops = loops;
        format!(
            "|lane| {{\nlet at = first + lane.index();\n\
             let (x, real, row, seen) = (xs[at], reals[at], &rows[5 * at..][..5], {name}[(lane.index() + {other}) % 8]);\n\
             let mut digest = mix(own[lane] ^ digest, {});\n{uniform}{body}\n}}",
            digest("seen", ty)
        )
    }
}
