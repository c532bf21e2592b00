//! Writes a batch of random kernels. `GIGABIND_RANDOM_KERNELS=100..400` chooses their seeds.

mod expressions;
mod statements;

use std::fmt::Write;

const VARIABLE: &str = "GIGABIND_RANDOM_KERNELS";
const INTEGERS: [&str; 8] = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"];
const OTHERS: [&str; 9] =
    ["bool", "f32", "[u32; 4]", "[i16; 6]", "(i32, u8)", "Option<u32>", "Pair", "Shape", "IVec2"];

#[derive(Clone)]
struct Variable {
    name: String,
    ty: &'static str,
    is_mutable: bool,
}

struct Generator {
    random: fastrand::Rng,
    variables: Vec<Variable>,
    /// The labels of the loops around the code.
    loops: Vec<String>,
    /// Each helper's name and result. All take `(a: u32, b: &mut i32, row: &[u32])`, or just `a` if they are plain.
    helpers: Vec<(String, &'static str, bool)>,
    result: &'static str,
    names: usize,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.u32(..bound as u32) as usize
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn any_type(&mut self) -> &'static str {
        if self.below(2) == 0 { self.pick(&INTEGERS) } else { self.pick(&OTHERS) }
    }

    /// Half of the names hide an earlier variable.
    fn declare(&mut self, ty: &'static str, is_mutable: bool) -> String {
        self.names += 1;
        let name =
            format!("v{}", if self.below(2) == 0 { self.names } else { self.below(self.names) });
        self.variables.retain(|it| it.name != name);
        self.variables.push(Variable { name: name.clone(), ty, is_mutable });
        name
    }

    /// Runs `write` in a block of its own.
    fn scoped(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        let outer = self.variables.clone();
        let text = write(self);
        self.variables = outer;
        text
    }

    fn start_function(&mut self, result: &'static str, parameters: &[(&str, &'static str, bool)]) {
        let variable = |&(name, ty, is_mutable): &(&str, _, _)| Variable {
            name: name.to_owned(),
            ty,
            is_mutable,
        };
        (self.result, self.variables) = (result, parameters.iter().map(variable).collect());
    }

    fn helper(&mut self, name: String) -> String {
        let (result, is_plain) = (self.any_type(), self.below(2) == 0);
        self.start_function(
            result,
            &[("a", "u32", false), ("(*b)", "i32", true)][..2 - usize::from(is_plain)],
        );
        let head = if is_plain {
            "a: u32) -> $ {\nlet row: &[u32] = &[a, 3, 5];"
        } else {
            "a: u32, b: &mut i32, row: &[u32]) -> $ {"
        };
        let text = format!(
            "#[gpu]\nfn {name}({}\nlet mut digest = a;\n{}{}\n}}\n",
            head.replace('$', result),
            self.statements(3, 2),
            self.expression(result, 2)
        );
        self.helpers.push((name, result, is_plain));
        text
    }

    fn kernel(&mut self, seed: u64) -> String {
        let mut text = format!("mod kernel_{seed} {{\nuse crate::prelude::*;\n");
        for number in 0..3 {
            text += &self.helper(format!("helper_{number}"));
        }
        self.start_function("()", &[("x", "[u32; 4]", false), ("real", "f32", false)]);
        let (body, argument) = (self.statements(12, 3), self.expression("f32", 2));
        let digests = String::from_iter(self.variables.iter().map(|it| {
            format!("digest = mix(digest, {});\n", expressions::digest(&it.name, it.ty))
        }));
        let function = self.pick(&["sin", "cos", "atan", "tanh", "exp2"]);
        let _ = write!(
            text,
            "#[gpu]\npub(crate) fn kernel(x: [u32; 4], real: f32, row: &[u32], exact: &mut u32, rounded: &mut f32) {{\n\
             let mut digest = 1_u32;\n{body}*rounded = ({argument}).clamp(-99.0, 99.0).{function}();\n{digests}*exact = digest;\n}}\n\
             compare!(kernel);\n}}\n"
        );
        text
    }
}

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}\ncargo::rerun-if-changed=generator");
    let seeds = std::env::var(VARIABLE).unwrap_or("0..24".to_owned());
    let [first, end] = <[&str; 2]>::from(seeds.split_once("..").expect("a range"))
        .map(|it| it.parse::<u64>().expect("a number"));
    let kernel = |seed| {
        let (variables, loops, helpers) = Default::default();
        Generator {
            random: fastrand::Rng::with_seed(seed),
            variables,
            loops,
            helpers,
            result: "()",
            names: 0,
        }
        .kernel(seed)
    };
    let path = std::path::Path::new(&std::env::var_os("OUT_DIR").expect("Cargo sets it"))
        .join("kernels.rs");
    std::fs::write(path, String::from_iter((first..end).map(kernel)))
        .expect("the folder is Cargo's own");
}
