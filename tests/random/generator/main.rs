//! Writes a batch of random kernels. `GIGABIND_RANDOM_KERNELS=100..400` chooses their seeds.

mod expressions;
mod groups;
mod statements;

const VARIABLE: &str = "GIGABIND_RANDOM_KERNELS";
const INTEGERS: [&str; 8] = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"];
#[rustfmt::skip]
const OTHERS: [&str; 11] = ["bool", "f32", "[u32; 4]", "[i16; 6]", "(i32, u8)", "Option<u32>", "Pair", "Shape", "IVec2", "Duo<u8>", "Duo<i64>"];

#[derive(Clone)]
struct Variable {
    name: String,
    ty: &'static str,
    is_mutable: bool,
}

#[derive(Default)]
struct Generator {
    random: fastrand::Rng,
    variables: Vec<Variable>,
    /// The labels of the loops around the code.
    loops: Vec<String>,
    /// Each helper's name and result. All take `(a: u32, b: &mut i32, row: &[u32])`, or just `a` if they are plain.
    helpers: Vec<(String, &'static str, bool)>,
    result: &'static str,
    /// How a function with no result returns early.
    exit: &'static str,
    names: usize,
    /// Whether to leave out what is meant to panic.
    is_safe: bool,
}

impl Generator {
    fn below(&mut self, bound: usize) -> usize {
        self.random.u32(..bound as u32) as usize
    }

    /// Whether to write something that panics, once in so many `times`.
    fn faults(&mut self, times: usize) -> bool {
        self.below(times) == 0 && !self.is_safe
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
        // Only a function that gives an `Option` can use `?`.
        let (result, is_plain) =
            (if self.below(4) == 0 { "Option<u32>" } else { self.any_type() }, self.below(2) == 0);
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

    fn module(&mut self, seed: u64) -> String {
        // One lane's panic ends its whole workgroup, so with those in every kernel few would finish.
        self.is_safe = seed % 8 == 3;
        let helpers =
            String::from_iter((0..3).map(|number| self.helper(format!("helper_{number}"))));
        let kernel = match seed % 4 {
            3 => self.workgroup_kernel(),
            kind => self.item_kernel(kind == 2),
        };
        format!("mod kernel_{seed} {{\nuse crate::prelude::*;\n{helpers}{kernel}}}\n")
    }

    /// A statement for each variable, which mixes it into the digest.
    fn digests(&self) -> String {
        String::from_iter(
            self.variables.iter().map(|it| {
                format!("digest = mix(digest, {});\n", expressions::digest(&it.name, it.ty))
            }),
        )
    }

    /// One that `is_a_loop` is short enough for native code to run it in lanes.
    fn item_kernel(&mut self, is_a_loop: bool) -> String {
        self.start_function("()", &[("x", "[u32; 4]", false), ("real", "f32", false)]);
        self.exit = "*exact = digest; return";
        let mut body =
            self.statements(if is_a_loop { 3 } else { 12 }, if is_a_loop { 1 } else { 3 });
        if is_a_loop {
            self.loops.push("'outer".to_owned());
            body += &self.scoped(|this| {
                format!(
                    "'outer: for _ in 0..x[1] % 7 {{\n{}{}}}\n",
                    this.statements(4, 2),
                    this.digests()
                )
            });
            self.loops.clear();
        }
        let (argument, digests) = (self.expression("f32", 2), self.digests());
        let function = self.pick(&["sin", "cos", "atan", "tanh", "exp2"]);
        format!(
            "#[gpu]\npub(crate) fn kernel(x: [u32; 4], real: f32, row: &[u32], exact: &mut u32, rounded: &mut f32) {{\n\
             let mut digest = 1_u32;\n{body}*rounded = ({argument}).clamp(-99.0, 99.0).{function}();\n{digests}*exact = digest;\n}}\n\
             compare!(kernel);\n"
        )
    }
}

fn main() {
    println!("cargo::rerun-if-env-changed={VARIABLE}\ncargo::rerun-if-changed=generator");
    let seeds = std::env::var(VARIABLE).unwrap_or("0..32".to_owned());
    let [first, end] = <[&str; 2]>::from(seeds.split_once("..").expect("a range"))
        .map(|it| it.parse::<u64>().expect("a number"));
    let kernel = |seed| {
        Generator { random: fastrand::Rng::with_seed(seed), ..Generator::default() }.module(seed)
    };
    let path = std::path::Path::new(&std::env::var_os("OUT_DIR").expect("Cargo sets it"))
        .join("kernels.rs");
    std::fs::write(path, String::from_iter((first..end).map(kernel)))
        .expect("the folder is Cargo's own");
}
