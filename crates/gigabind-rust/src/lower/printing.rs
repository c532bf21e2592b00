//! `println!` on a device: the statements that log its values, and the host's code that reads them back.

use gigabind_codegen::{
    MAX_LINE_WORDS, MAX_PRINTED_ELEMENTS, PRINT_LINE_FUNCTION, PRINT_WORD_FUNCTION, words_of_scalar,
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::groups::LANE_INDEX;
use super::slices::Slice;
use super::value::{Atom, Value};
use super::{Lowerer, Result};
use crate::ir::{ExprId, Items, Kind, Op, Prim, Print, Ty, Variant};

/// Counts the phases of a workgroup or the loops of a team, so that lines can be put in the host's order.
const STEP: &str = "gb_step";

/// One `println!`, for the types that it has in this kernel.
#[derive(PartialEq)]
pub(super) struct Printer {
    is_for_stderr: bool,
    arguments: String,
    types: Vec<Ty>,
}

/// The element, if `ty` is printed as a length and some elements.
fn listed(ty: &Ty) -> Option<&Ty> {
    matches!(ty.kind, Kind::Array | Kind::Slice).then(|| &ty.args[0])
}

fn words_in(items: &Items, ty: &Ty) -> u32 {
    match ty.prim() {
        Some(prim) => prim.bits().div_ceil(32),
        None if ty.is_sequence() => {
            words_in(items, &ty.args[0]).saturating_mul(ty.len().unwrap_or(0))
        }
        None => items.slots(ty).iter().map(|it| words_in(items, it)).fold(0, u32::saturating_add),
    }
}

impl Lowerer<'_> {
    fn has_steps(&self) -> bool {
        self.facts.prints && (self.group.is_some() || self.team.is_some())
    }

    pub(super) fn declare_steps(&mut self) {
        if self.has_steps() {
            self.code.push(format!("var {STEP} = 0u;"));
        }
    }

    pub(super) fn next_step(&mut self) {
        if self.has_steps() {
            self.code.push(format!("{STEP}++;"));
        }
    }

    /// `values` is a tuple of references.
    pub(super) fn print(&mut self, print: &Print, values: ExprId) -> Result<Value> {
        let types = self.concrete(&self.current().function().body.exprs[values].ty).erased().args;
        self.check_printable(&types)?;
        let (at, values) = (self.at.clone(), self.eval(values).and_then(|it| self.parts(it))?);
        let (mut len, mut lists) = (Atom::index(0), Vec::new());
        for (value, ty) in values.iter().zip(&types) {
            let list =
                listed(ty).map(|_| self.as_slice(Self::referent(value.clone()))).transpose()?;
            let words = match &list {
                Some(list) => {
                    let shown = self.extreme(
                        true,
                        list.len.clone(),
                        Atom::index(MAX_PRINTED_ELEMENTS as usize),
                    );
                    let words = self.wrapping(
                        Op::Mul,
                        shown,
                        Atom::index(words_in(self.items, &ty.args[0]) as usize),
                    );
                    self.wrapping(Op::Add, words, Atom::index(1))
                }
                None => Atom::index(words_in(self.items, ty) as usize),
            };
            let end = self.wrapping(Op::Add, len.clone(), words);
            lists.push((list, std::mem::replace(&mut len, end)));
        }
        self.at = at;
        let printer = Printer {
            is_for_stderr: print.is_for_stderr,
            arguments: print.arguments.clone(),
            types,
        };
        let line = self.begin_line(printer, &len);
        for (value, (list, offset)) in values.into_iter().zip(lists) {
            match list {
                Some(list) => self.log_list(&line, offset, list)?,
                None => drop(self.log(&line, offset, value)?),
            }
        }
        Ok(Value::unit())
    }

    fn check_printable(&self, types: &[Ty]) -> Result<()> {
        if let Some(ty) = types.iter().find(|ty| !listed(ty).unwrap_or(ty).is_data()) {
            return self.refuse(
                format!("a kernel cannot print a `{ty}`"),
                "print numbers, arrays, slices, tuples, structs and enums",
            );
        }
        let words = |ty: &Ty| match listed(ty) {
            Some(element) => words_in(self.items, element)
                .saturating_mul(ty.len().unwrap_or(u32::MAX).min(MAX_PRINTED_ELEMENTS)),
            None => words_in(self.items, ty),
        };
        if types.iter().map(words).fold(0, u32::saturating_add) > MAX_LINE_WORDS {
            return self.refuse(
                format!(
                    "a kernel cannot print more than {} bytes of values in one line",
                    4 * MAX_LINE_WORDS
                ),
                "print the parts one by one",
            );
        }
        Ok(())
    }

    /// Gives the variable that stands for the line. Code that all lanes run prints once.
    fn begin_line(&mut self, printer: Printer, len: &Atom) -> String {
        let site =
            self.printers.iter().position(|it| *it == printer).unwrap_or(self.printers.len());
        self.printers.extend((site == self.printers.len()).then_some(printer));
        self.facts.prints = true;
        let order = if self.has_steps() {
            format!("{STEP}, {}", self.own_index().unwrap_or("0u"))
        } else {
            String::new()
        };
        let line = self.variable("line", &Prim::U32.into(), Some(&Atom::index(0)));
        let begin = format!("{line} = {PRINT_LINE_FUNCTION}({site}u, vec2<u32>({order}), {len});");
        let begin =
            if self.is_uniform() { format!("if {LANE_INDEX} == 0u {{ {begin} }}") } else { begin };
        self.once(|this| this.code.push(begin));
        line
    }

    /// Logs `value` from the word at `offset` on, and gives the offset after it.
    fn log(&mut self, line: &str, mut offset: Atom, value: Value) -> Result<Atom> {
        match self.force(value)? {
            Value::Atom(atom) if let Some(prim) = atom.ty.prim() => {
                let mut operand = [atom];
                self.hide_constants(&mut operand);
                for word in words_of_scalar(&operand[0].text, prim.scalar()) {
                    self.code.push(format!("{PRINT_WORD_FUNCTION}({line}, {offset}, {word});"));
                    offset = self.wrapping(Op::Add, offset, Atom::index(1));
                }
                Ok(offset)
            }
            other => self
                .parts(other)?
                .into_iter()
                .try_fold(offset, |offset, part| self.log(line, offset, part)),
        }
    }

    fn log_list(&mut self, line: &str, offset: Atom, list: Slice) -> Result<()> {
        let first = self.log(line, offset, list.len.clone().into())?;
        let shown =
            self.extreme(true, list.len.clone(), Atom::index(MAX_PRINTED_ELEMENTS as usize));
        let each = self.for_each(
            usize::MAX,
            Self::range(Atom::index(0), Some(shown), false),
            |this, at| {
                let at = this.atom(at)?;
                let index = this.wrapping(Op::Add, list.start.clone(), at.clone());
                let element = this.element(&list.origin, index, None)?;
                let words = Self::type_at(&element).map_or(0, |ty| words_in(this.items, ty));
                let distance = this.wrapping(Op::Mul, at, Atom::index(words as usize));
                let offset = this.wrapping(Op::Add, first.clone(), distance);
                this.log(line, offset, Value::Ref(Box::new(element))).map(drop)
            },
        );
        each.map(drop)
    }
}

/// Writes the expressions that read values from `words`, each as a type that is formatted as the user's is.
struct Reader<'a> {
    items: &'a Items,
    private: &'a TokenStream,
}

impl Printer {
    /// An expression for the runtime's `Printer`.
    pub(super) fn tokens(&self, items: &Items, private: &TokenStream) -> TokenStream {
        let (reader, arguments) =
            (Reader { items, private }, self.arguments.parse::<TokenStream>().unwrap_or_default());
        let values = self.types.iter().map(|ty| match listed(ty).map(|it| reader.read(it)) {
            Some(element) => quote!(#private::printed_list(words, |words| #element)),
            None => reader.read(ty),
        });
        let names = (0..self.types.len()).map(|it| format_ident!("value{it}"));
        let stream = if self.is_for_stderr { quote!(Stderr) } else { quote!(Stdout) };
        quote!(#private::Printer {
            stream: #private::Stream::#stream,
            format: |words| { #(let #names = #values;)* #private::format!(#arguments) },
        })
    }
}

impl Reader<'_> {
    fn read(&self, ty: &Ty) -> TokenStream {
        let private = self.private;
        if let Some(prim) = ty.prim() {
            let name = format_ident!("{}", prim.name());
            return match prim {
                Prim::Bool => quote!(words.word() != 0),
                _ if prim.is_packed_float() => {
                    quote!(#private::#name::from_f32(f32::from_bits(words.word())))
                }
                Prim::F32 => quote!(f32::from_bits(words.word())),
                Prim::F64 => quote!(f64::from_bits(words.wide())),
                Prim::U64 | Prim::I64 => quote!(words.wide() as #name),
                _ => quote!(words.word() as #name),
            };
        } else if ty.kind == Kind::Array {
            let (element, len) = (self.read(&ty.args[0]), ty.len().unwrap_or(0) as usize);
            return quote!(::core::array::from_fn::<_, #len, _>(|_| #element));
        }
        let parts = Vec::from_iter(self.items.slots(ty).iter().map(|it| self.read(it)));
        match ty.kind {
            Kind::Tuple => quote!((#(#parts,)*)),
            Kind::Complex => quote!(#private::Complex::new(#(#parts),*)),
            Kind::Vector | Kind::Vec3A | Kind::Matrix | Kind::Quat => {
                let constructor = match ty.kind {
                    Kind::Vector | Kind::Vec3A => quote!(new),
                    Kind::Matrix => quote!(from_cols),
                    _ => quote!(from_xyzw),
                };
                let name = format_ident!("{}", ty.to_string());
                quote!(#private::glam::#name::#constructor(#(#parts),*))
            }
            _ => self.declared(ty, &parts),
        }
    }

    /// A struct or an enum, as `derive(Debug)` shows it.
    fn declared(&self, ty: &Ty, parts: &[TokenStream]) -> TokenStream {
        let slot = |number: usize| format_ident!("slot{number}");
        let show = |(position, Variant { name, discriminant, members }): (usize, Variant)| {
            let slots = (self.items.first_slot(ty, position)..).map(slot).take(members.len());
            let shown = match members.first().is_some_and(|it| it.name == "0") {
                true => quote!(f.debug_tuple(#name) #(.field(&#slots))* .finish()),
                false => {
                    let names = members.iter().map(|it| &it.name);
                    quote!(f.debug_struct(#name) #(.field(#names, &#slots))* .finish())
                }
            };
            let test = self.items.is_enum(ty).then(|| quote!(if slot0 == #discriminant));
            quote!(#test { return #shown; })
        };
        let (variants, slots) =
            (self.items.variants(ty).into_iter().enumerate().map(show), (0..parts.len()).map(slot));
        quote!({
            #(let #slots = #parts;)*
            ::core::fmt::from_fn(move |f| { #(#variants)* ::core::result::Result::Ok(()) })
        })
    }
}
