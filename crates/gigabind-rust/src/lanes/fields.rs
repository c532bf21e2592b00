//! The fields, and the functions that a lowered kernel calls.

use std::collections::BTreeSet;

use gigabind_codegen::{
    ASSERT_FUNCTION, COLUMNS_ACCESSOR, Field, REQUIRE_FUNCTION, Role, Scalar, Signature, Type,
};
use naga::Function;

use super::variables::{Pointer, Variable};
use super::{HOST_PREFIX, Leaf, Printer};
use crate::lower::FROM_BITS;

/// The methods of floats that the host has vector instructions for.
#[rustfmt::skip]
const VECTOR_METHODS: [&str; 17] = [
    "abs", "min", "max", "sqrt", "inverse_sqrt", "recip", "mul_add", "powi", "floor", "ceil", "trunc", "fract", "round", "copysign",
    "signum", "is_nan", "is_finite",
];

/// Lanes must not see each other's writes, and a halo's loads have a loop of their own.
pub(super) fn is_supported(field: &Field) -> bool {
    match field.role {
        Role::Parameter
        | Role::Scalar
        | Role::Element
        | Role::Reduce(_)
        | Role::Atomic
        | Role::Append => true,
        Role::Rows | Role::Whole { .. } => !field.is_writable(),
        _ => false,
    }
}

fn has_variable(field: &Field) -> bool {
    matches!(field.role, Role::Parameter | Role::Scalar | Role::Element | Role::Reduce(_))
}

/// Declarations of what codegen would give the kernel, with no bodies to speak of.
pub(super) fn stubs(signature: &Signature) -> String {
    let mut all = BTreeSet::from([
        format!(
            "fn {ASSERT_FUNCTION}(holds: bool, value: u32, bound: u32) {{}} fn {REQUIRE_FUNCTION}(holds: bool) {{}}"
        ),
        "fn index() -> u32 { return 0u; } fn index64() -> vec2<u32> { return vec2(); }".to_owned(),
        format!("fn coord() -> vec{}<u32> {{ return vec{0}(); }}", signature.axes().max(2)),
    ]);
    for field @ Field { name, role, .. } in &signature.fields {
        field.ty.visit(&mut |ty| {
            all.extend(if let Type::Struct(it) = ty { Some(it.declaration()) } else { None })
        });
        let ty = field.ty.wgsl();
        if has_variable(field) {
            all.insert(format!("var<private> {name}: {ty};"));
            continue;
        }
        let row = if *role == (Role::Whole { rows: true }) { "row: u32, " } else { "" };
        let (lengths, accessors): (&[_], _) = match role {
            Role::Append => (&[], vec![format!("push(value: {ty}) {{}}")]),
            Role::Atomic => (
                &["len"],
                ["add", "min", "max"].map(|it| format!("{it}(at: u32, value: {ty}) {{}}")).into(),
            ),
            _ => (
                if row.is_empty() { &["len"] } else { &["rows", COLUMNS_ACCESSOR] },
                vec![format!("at({row}at: u32) -> {ty} {{ return {ty}(); }}")],
            ),
        };
        let lengths = lengths.iter().map(|it| format!("{it}() -> u32 {{ return 0u; }}"));
        all.extend(lengths.chain(accessors).map(|it| format!("fn {name}_{it}")));
    }
    "enable wgpu_f64; ".to_owned() + &String::from_iter(all)
}

fn in_naga(scalar: Scalar) -> naga::Scalar {
    match scalar.widened() {
        Scalar::Bool => naga::Scalar::BOOL,
        Scalar::I32 => naga::Scalar::I32,
        Scalar::F32 => naga::Scalar::F32,
        Scalar::U64 => naga::Scalar::U64,
        Scalar::I64 => naga::Scalar::I64,
        Scalar::F64 => naga::Scalar::F64,
        _ => naga::Scalar::U32,
    }
}

/// Statements that give `element` the lane's `value`.
fn write_element(element: &str, ty: &Type, value: &[Leaf]) -> String {
    let write = |(leaf, value): (gigabind_codegen::Leaf, &Leaf)| {
        let (name, value) = (leaf.scalar.rust_name(), value.in_lane());
        let narrowed = if leaf.scalar.is_packed_float() {
            format!("{name}::from_f32({value})")
        } else {
            format!("{value} as {name}")
        };
        format!("write(&mut {element}, {}, {narrowed}); ", leaf.offset)
    };
    ty.leaves().into_iter().zip(value).map(write).collect()
}

impl Printer<'_> {
    /// The value of a `reference` to an element, which `is_varying` if it mentions the lane.
    fn read_element(&mut self, reference: &str, ty: &Type, is_varying: bool) -> Option<Vec<Leaf>> {
        (ty.size() <= 4096).then_some(())?;
        let read = |leaf: gigabind_codegen::Leaf| {
            let own = format!("read::<{}>({reference}, {})", leaf.scalar.rust_name(), leaf.offset);
            let text = if leaf.scalar == Scalar::Bool {
                format!("*{reference}")
            } else {
                format!("{}::from({own})", leaf.wgsl_scalar.rust_name())
            };
            self.count(is_varying, true);
            self.define(&text, in_naga(leaf.scalar), is_varying)
        };
        ty.leaves().into_iter().map(read).collect()
    }

    pub(super) fn load_field(&mut self, name: &str) -> Option<Vec<Leaf>> {
        let (index, field) =
            self.signature.fields.iter().enumerate().find(|it| it.1.name == name)?;
        match field.role {
            Role::Parameter | Role::Scalar => {
                self.read_element(&format!("__field{index}"), &field.ty, false)
            }
            _ => self
                .read_element(&format!("&__field{index}[__lane]"), &field.ty, true)
                .and_then(|it| self.as_vectors(it)),
        }
    }

    /// Hides where `value` comes from or goes to. LLVM would else make vectors of an element's members, and not of the lanes.
    fn as_vectors(&mut self, value: Vec<Leaf>) -> Option<Vec<Leaf>> {
        let hide = |leaf: Leaf| {
            let text = self.name();
            self.push(format!("let {text} = ::core::hint::black_box({});", leaf.text))?;
            Some(Leaf { text, ..leaf })
        };
        value.into_iter().map(hide).collect()
    }

    pub(super) fn store_fields(&mut self) -> Option<()> {
        for (global, it) in self.used_globals() {
            let mut fields = self.signature.fields.iter().enumerate();
            let Some((index, field)) = fields
                .find(|(_, field)| field.is_writable() && it.name.as_ref() == Some(&field.name))
            else {
                continue;
            };
            let value = self.load(&Pointer::to(
                Variable::Global(global),
                self.module.types[it.ty].inner.clone(),
            ))?;
            let value = self.as_vectors(value)?;
            self.push(format!(
                "for __lane in 0..LANES {{ {} }}",
                write_element(&format!("__field{index}[__lane]"), &field.ty, &value)
            ))?;
        }
        Some(())
    }

    pub(super) fn call(
        &mut self,
        function: &Function,
        arguments: &[Vec<Leaf>],
    ) -> Option<Vec<Leaf>> {
        let (name, scalars) =
            (function.name.as_deref()?, Vec::from_iter(arguments.iter().flatten()));
        let result =
            function.result.as_ref().and_then(|it| self.module.types[it.ty].inner.scalar());
        let of_item = |this: &mut Self, parts: &[&str]| {
            parts
                .iter()
                .map(|it| {
                    this.define(&format!("(__items[__lane].{it}) as u32"), naga::Scalar::U32, true)
                })
                .collect()
        };
        let template = match name {
            ASSERT_FUNCTION | REQUIRE_FUNCTION => {
                return self.require(scalars[0]).map(|()| Vec::new());
            }
            "index" => return of_item(self, &["index64()"]),
            "index64" => return of_item(self, &["index64()", "index64() >> 32"]),
            "coord" => {
                return of_item(
                    self,
                    &["coord()[0]", "coord()[1]", "coord()[2]"][..self.signature.axes()],
                );
            }
            _ if let Some((index, suffix)) = self.accessor(name) => {
                return self.access(index, suffix, &scalars);
            }
            _ if name.starts_with("opaque_") => return Some(arguments.concat()),
            "product_fits" => "$0.checked_mul($1).is_some()".to_owned(),
            _ if let Some(bits) = name.strip_prefix(FROM_BITS) => format!("f{bits}::from_bits($0)"),
            _ => {
                let method = name.strip_prefix(HOST_PREFIX)?.split_once('_')?.1;
                self.count(
                    scalars.iter().any(|it| it.is_varying) && !VECTOR_METHODS.contains(&method),
                    true,
                );
                format!(
                    "$0.{method}({})",
                    Vec::from_iter((1..scalars.len()).map(|at| format!("${at}"))).join(", ")
                )
            }
        };
        Some(vec![self.apply(&template, &scalars, result?)?])
    }

    /// The field and the suffix of the accessor `name`.
    fn accessor<'n>(&self, name: &'n str) -> Option<(usize, &'n str)> {
        let mut fields = self.signature.fields.iter().enumerate().filter(|it| !has_variable(it.1));
        fields.find_map(|(index, field)| {
            let suffix = name.strip_prefix(&field.name)?.strip_prefix('_')?;
            ["at", "len", "rows", COLUMNS_ACCESSOR, "add", "min", "max", "push"]
                .contains(&suffix)
                .then_some((index, suffix))
        })
    }

    fn access(&mut self, index: usize, suffix: &str, arguments: &[&Leaf]) -> Option<Vec<Leaf>> {
        let (Field { role, ty, .. }, own) =
            (&self.signature.fields[index], format!("__field{index}"));
        let len = match (role, suffix) {
            (Role::Rows, _) => format!("{own}[0].len()"),
            (Role::Whole { rows: true }, "at" | COLUMNS_ACCESSOR) => format!("columns({own})"),
            _ => format!("{own}.len()"),
        };
        if arguments.is_empty() {
            return Some(vec![self.define(&format!("{len} as u32"), naga::Scalar::U32, false)?]);
        }
        let (indices, value) = arguments.split_at(if suffix == "at" {
            arguments.len()
        } else {
            usize::from(suffix != "push")
        });
        if let Some(at) = indices.last() {
            let holds = self.apply(&format!("($0 as usize) < {len}"), &[at], naga::Scalar::BOOL)?;
            self.require(&holds)?;
        }
        let at = indices.last().map_or("0".to_owned(), |it| format!("{} as usize", it.in_lane()));
        if suffix != "at" {
            self.count(true, true);
            let write =
                write_element("__value", ty, &Vec::from_iter(value.iter().map(|it| (*it).clone())));
            let effect = format!(
                "let mut __value = zero(); {write} __effects{index}.push((__lane, {at}, __value));"
            );
            return self
                .push(format!(
                    "for __lane in 0..LANES {{ if is_set(__mask[__lane]) {{ {effect} }} }}"
                ))
                .map(|()| Vec::new());
        }
        let elements = match (role, indices) {
            (Role::Rows, _) => format!("{own}[__lane]"),
            (_, [row, _]) => format!("row({own}, {} as usize)", row.in_lane()),
            _ => own,
        };
        let is_varying = *role == Role::Rows || indices.iter().any(|it| it.is_varying);
        let reference = if is_varying {
            format!("clamped({elements}, {at})")
        } else {
            format!("&{elements}[{at}]")
        };
        self.read_element(&reference, ty, is_varying)
    }
}
