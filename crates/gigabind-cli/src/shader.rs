//! The user's WGSL, and the kernel that runs it on elements of given types.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use gigabind::files::DType;
use gigabind::runtime::{Field, Kernel, KernelBuilder, Type};
use gigabind_codegen::tokens;

use crate::advice::explain;
use crate::conversion::{Element, is_integer, narrowing, widened, working_type};
use crate::halo::Halo;
use crate::parameters::{Parameter, declarations, needed_integers, whole_numbers};
use crate::quotients;
use crate::terminal::tell;

/// The element that the shader assigns.
pub(crate) const X: &str = "x";

/// The input that has no name of its own, as it was read.
pub(crate) const X_IN: &str = "x_in";

/// What is stored, where `x` is of a type that has to be narrowed first.
pub(crate) const X_OUT: &str = "x_out";

/// The parameter that has the shape of the array, if that has a halo and several axes.
pub(crate) const SHAPE: &str = "map_shape";

pub(crate) struct Shader {
    pub name: String,
    pub text: String,
    /// Whether it has the driver's own float arithmetic.
    pub fast_math: bool,
}

pub(crate) fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && text.chars().all(|c| c.is_alphanumeric() || c == '_')
}

impl Shader {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let bytes = std::fs::read(path).with_context(|| name.clone())?;
        let text = String::from_utf8(bytes)
            .ok()
            .with_context(|| format!("{name}: it is not text in UTF-8"))?;
        let text = text.trim_start_matches('\u{feff}').to_owned();
        ensure!(!text.trim().is_empty(), "{name}: it is empty");
        Ok(Self { name, text, fast_math: false })
    }

    /// Whether it has no statements, and so only converts.
    pub(crate) fn is_empty(&self) -> bool {
        tokens(&self.text).all(|it| it.text == ";")
    }

    /// The names of its functions. With none, it is statements.
    pub(crate) fn functions(&self) -> Vec<&str> {
        self.pairs().filter(|(first, _)| *first == "fn").map(|(_, name)| name).collect()
    }

    /// Whether it has an entry point of its own, or functions but no `fn kernel()` for `map` to run.
    pub(crate) fn is_complete(&self) -> bool {
        let (functions, mut pairs) = (self.functions(), self.pairs());
        !functions.is_empty() && !functions.contains(&"kernel")
            || pairs.any(|pair| matches!(pair, ("@", "compute" | "vertex" | "fragment")))
    }

    /// Each token, and the next.
    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let texts = || tokens(&self.text).map(|token| token.text);
        texts().zip(texts().skip(1))
    }

    /// The kernel from `inputs`, of which the first starts `x`, to elements of `output`.
    pub(crate) fn kernel(
        &self,
        parameters: &[Parameter],
        inputs: &[(&str, Element)],
        output: &Element,
        halo: Option<&Halo>,
    ) -> Result<MapKernel> {
        let (text, (source, input)) = (self.module()?, &inputs[0]);
        let working = working_type(input.dtype, output.dtype);
        let narrowed = (working != widened(output.dtype)).then_some(working);
        let x = narrowed.map_or(Ok(output.clone()), Element::of)?;
        let mut fields = vec![Field::array(X, x.ty.clone()).out()];
        let (mut sources, mut neighbours) = (Vec::new(), String::new());
        for (index, &(name, ref element)) in inputs.iter().enumerate() {
            let field = halo.map_or(name.to_owned(), |it| it.field(name));
            if let Some(halo) = halo.filter(|_| field != name) {
                neighbours += &halo.accessor(name, &field, [element; 2]);
                fields.push(Field::array(name, element.ty.clone()));
                sources.push((name.to_owned(), index));
            }
            let array = Field::array(&field, element.ty.clone());
            fields.push(
                halo.into_iter().fold(array, |array, it| array.halo(it.radius.into(), it.edge)),
            );
            sources.push((field, index));
        }
        neighbours.extend(halo.map(|it| it.accessor(X, &it.field(source), [input, &x])));
        let axes = halo.map(|it| it.shape.len() as u32).filter(|axes| *axes > 0);
        fields
            .extend(axes.map(|axes| Field::parameter(SHAPE, Type::array(Type::of::<u32>(), axes))));
        let wrapper = self.wrapper((source, input), &x, narrowed.map(|_| output))?;
        let alone = |text: &str, integers: &[usize]| {
            let builder = Kernel::builder(&self.name, text)
                .include("--param", &declarations(parameters, integers));
            let builder = builder.include("--halo", &neighbours);
            let builder = if axes.is_some() { builder.shape(SHAPE) } else { builder };
            fields.iter().cloned().fold(builder, KernelBuilder::field)
        };
        let stored = Field::array(X_OUT, output.ty.clone()).out();
        let build = |text: &str, integers: &[usize]| {
            let builder =
                alone(text, integers).include("gigabind map", &wrapper).entry("map_element");
            let builder = if narrowed.is_some() { builder.field(stored.clone()) } else { builder };
            if self.fast_math { builder.fast_math() } else { builder }.build()
        };
        let integers = &match is_integer(working) {
            true => whole_numbers(parameters),
            false => needed_integers(parameters, |integers| build(&text, integers).is_ok()),
        };
        let kernel = build(&text, integers).map_err(|error| explain(&error, self, working))?;
        self.check_used(parameters)?;
        let complete = |text: &str| Some(build(text, integers).ok()?.wgsl());
        if let Some(problem) = quotients::find(&text, complete) {
            bail!("{}: {problem}", self.name);
        }
        // On its own, the user's function is refused only if it never assigns its `out` field.
        ensure!(
            self.is_empty() || alone(&text, integers).build().is_ok(),
            "{}: it never assigns the element `x`, as `x = x * 2.0;` does; a `let x` or `var x` only hides it",
            self.name
        );
        Ok(MapKernel { kernel, sources, narrowed })
    }

    /// The entry point, which starts `x` from the `source`, calls the user's function, and stores any `narrowed` result.
    fn wrapper(
        &self,
        (source, input): (&str, &Element),
        x: &Element,
        narrowed: Option<&Element>,
    ) -> Result<String> {
        let start = input.converted(source, x);
        let is_read = |word: &str| [source, X].contains(&word.trim_end_matches("_at")) && word != X;
        ensure!(
            start.is_some() || tokens(&self.text).any(|token| is_read(token.text)),
            "{}: the input is {}, so `x` cannot start as that; assign it from `{source}`, as in `x = {}({source}.{});`",
            self.name,
            input.dtype,
            x.ty.wgsl(),
            if let DType::Struct(_) = input.dtype { "member" } else { "x" }
        );
        let (ty, start) = (x.ty.wgsl(), start.unwrap_or_else(|| format!("{}()", x.ty.wgsl())));
        let mut wrapper = format!("fn map_element() {{ {X} = {start}; kernel(); ");
        if let Some(output) = narrowed {
            let (wide, body) = (output.ty.wgsl(), narrowing(x.dtype, output.dtype));
            wrapper += &format!(
                "{X_OUT} = map_result({X}); }}\nfn map_result(x: {ty}) -> {wide} {{ {body} "
            );
        }
        Ok(wrapper + "}")
    }

    /// Refuses a parameter that was meant to set a value of the shader's own, and warns of any other
    /// that has no effect.
    fn check_used(&self, parameters: &[Parameter]) -> Result<()> {
        let words: Vec<_> = tokens(&self.text).map(|token| token.text).collect();
        for Parameter { name, .. } in parameters {
            let mut uses = self.pairs().filter(|(before, word)| word == name && *before != ".");
            let Some((before, _)) = uses.next() else {
                if let Some((_, own)) = self.pairs().find(|(word, _)| *word == "override") {
                    bail!(
                        "{}: nothing uses --param {name}, and nothing sets the override `{own}`\n\
                         help: a parameter is a constant, so remove the override and name the parameter after it",
                        self.name
                    );
                }
                tell(&format!("warning: nothing uses --param {name}"));
                continue;
            };
            let declares =
                |statement: &&[&str]| statement.windows(2).any(|it| it == [before, name]);
            let declaration = words.split(|word| *word == ";").find(declares).unwrap_or_default();
            // Only in plain statements is a declaration sure to hide it from all that follows.
            let is_hidden = matches!(before, "let" | "var" | "const")
                && declaration.iter().filter(|word| *word == name).count() == 1
                && !words.iter().take_while(|word| *word != name).any(|word| *word == "{");
            ensure!(!is_hidden, "{}: its own `{before} {name}` hides --param {name}", self.name);
        }
        Ok(())
    }

    /// The text with its `fn kernel()`.
    fn module(&self) -> Result<String> {
        let functions = self.functions();
        if !functions.is_empty() {
            ensure!(
                functions.contains(&"kernel"),
                "{}: it has functions, and no `fn kernel()`",
                self.name
            );
            return Ok(self.text.clone());
        }
        ensure!(
            !self.pairs().any(|pair| matches!(pair, ("let" | "var" | "const", X))),
            "{}: declaring `x` hides the element; assign it instead, as in `x = x * 2.0;`",
            self.name
        );
        Ok(format!("fn kernel() {{ {}\n;}}", self.text))
    }
}

pub(crate) struct MapKernel {
    pub kernel: Kernel,
    /// Each field that is read, with the number of its input.
    pub sources: Vec<(String, usize)>,
    /// The type of `x`, if the result is [`X_OUT`] instead.
    pub narrowed: Option<DType>,
}

impl MapKernel {
    /// Whether it has `f64`, in a field or in the user's text.
    pub(crate) fn has_f64(&self) -> bool {
        tokens(&self.kernel.wgsl()).any(|token| token.text == "wgpu_f64")
    }
}
