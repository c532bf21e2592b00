//! Converts between a value's bytes in Rust's layout, held in words, and the value in WGSL.

use super::Generator;
use super::template::{UNROLL_LIMIT, wgsl};
use crate::{Scalar, Type};

const CODEC: &str = "\
fn gb_decode$N(words: array<u32, $WORDS>) -> $T {
    var value: $T;
    $DECODE
    return value;
}
fn gb_encode$N(value: $T) -> array<u32, $WORDS> {
    var words: array<u32, $WORDS>;
    $ENCODE
    return words;
}";

// In integers, as WGSL lets its own packing functions flush subnormals and round either way.
const F16: &str = "\
fn gb_fromf16(bits: u32) -> f32 {
    let size = bits & 0x7fffu;
    var wide = (size << 13u) + 0x38000000u;
    if size >= 0x7c00u { wide = (size << 13u) | 0x7f800000u; }
    if size < 0x400u { wide = bitcast<u32>(f32(size) * 0x1p-24f); }
    return bitcast<f32>(((bits & 0x8000u) << 16u) | wide);
}
fn gb_tof16(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    let size = bits & 0x7fffffffu;
    var narrow = 0u;
    if size > 0x7f800000u {
        let payload = (size >> 13u) & 0x3ffu;
        narrow = 0x7c00u | select(payload, 0x200u, payload == 0u);
    } else if size >= 0x477ff000u {
        narrow = 0x7c00u;
    } else if size >= 0x38800000u {
        narrow = (size - 0x38000000u + 0xfffu + ((size >> 13u) & 1u)) >> 13u;
    } else if size > 0x33000000u {
        let shift = 126u - (size >> 23u);
        let digits = (size & 0x7fffffu) | 0x800000u;
        narrow = (digits + (1u << (shift - 1u)) - 1u + ((digits >> shift) & 1u)) >> shift;
    }
    return ((bits >> 16u) & 0x8000u) | narrow;
}";

const BF16: &str = "\
fn gb_tobf16(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    let top = bits >> 16u;
    if (bits & 0x7fffffffu) > 0x7f800000u { return select(top, top | 0x40u, (top & 0x7fu) == 0u); }
    return (bits + 0x7fffu + (top & 1u)) >> 16u;
}";

/// Declares the structs and aliases of the signature that the user's text does not.
pub(super) fn declare_types(generator: &mut Generator) {
    let program = generator.program;
    let signature = program.signature();
    let aliased = signature.aliases.iter().map(|(_, ty)| ty);
    let generated = signature.fields.iter().filter(|field| !program.is_declared_by_shader(field));
    for ty in generated.map(|field| &field.ty).chain(aliased) {
        ty.visit(&mut |ty| match ty {
            Type::Struct(it) if program.declared(&it.name).is_none() => {
                generator.shared(it.declaration());
            }
            _ => {}
        });
    }
    for (name, ty) in &signature.aliases {
        generator.shared(format!("alias {name} = {};", ty.wgsl()));
    }
}

/// The `N` of the functions `gb_decodeN` and `gb_encodeN` for `ty`.
pub(super) fn codec(generator: &mut Generator, ty: &Type) -> usize {
    if let Some(known) = generator.codecs.iter().position(|it| it == ty) {
        return known;
    }
    for (scalar, functions) in [(Scalar::F16, F16), (Scalar::Bf16, BF16)] {
        if ty.contains(|it| *it == Type::Scalar(scalar)) {
            generator.shared(functions);
        }
    }
    let number = generator.codecs.len();
    generator.codecs.push(ty.clone());
    let (decode, encode) = (each_scalar(ty, &decode), each_scalar(ty, &encode));
    generator.shared(wgsl!(
        CODEC,
        N = number,
        T = ty.wgsl(),
        WORDS = ty.words(),
        DECODE = decode,
        ENCODE = encode
    ));
    number
}

/// One scalar of a value.
#[derive(Clone, Default)]
pub(super) struct Position {
    /// What follows the value's name to reach it, such as `.pos[2]`.
    pub path: String,
    /// Its byte offset is this, plus `steps`.
    offset: u64,
    /// A term for each loop around it.
    steps: Vec<String>,
}

impl Position {
    /// The word `ahead` of the one it begins in, and the bit it begins at.
    fn word_and_shift(&self, ahead: u64) -> (String, String) {
        if self.steps.is_empty() {
            return (
                format!("words[{}]", self.offset / 4 + ahead),
                format!("{}u", self.offset % 4 * 8),
            );
        }
        let byte = format!("({}u + {})", self.offset + ahead * 4, self.steps.join(" + "));
        (format!("words[{byte} >> 2u]"), format!("(({byte} & 3u) * 8u)"))
    }
}

/// Statements that apply `statement` to every scalar of a value of `ty`.
pub(super) fn each_scalar(ty: &Type, statement: &dyn Fn(Scalar, &Position) -> String) -> String {
    walk(ty, &Position::default(), statement)
}

fn walk(ty: &Type, at: &Position, statement: &dyn Fn(Scalar, &Position) -> String) -> String {
    const LOOP: &str = "for (var $I = 0u; $I < $LENu; $I++) {\n    $BODY\n}";
    let inner = |suffix: String, offset: u64| Position {
        path: format!("{}{suffix}", at.path),
        offset: at.offset + offset,
        steps: at.steps.clone(),
    };
    let parts: Vec<_> = match ty {
        Type::Scalar(scalar) => return statement(*scalar, at),
        Type::Array(element, len) if *len > 4 && ty.size() / ty.align() > UNROLL_LIMIT => {
            let counter = format!("i{}", at.steps.len());
            let mut at = inner(format!("[{counter}]"), 0);
            at.steps.push(format!("{counter} * {}u", element.size()));
            return wgsl!(LOOP, I = counter, LEN = len, BODY = walk(element, &at, statement));
        }
        Type::Array(element, len) => (0..u64::from(*len))
            .map(|i| walk(element, &inner(format!("[{i}]"), i * element.size()), statement))
            .collect(),
        Type::Struct(it) => (it.members.iter().zip(it.offsets()))
            .map(|(m, offset)| walk(&m.ty, &inner(format!(".{}", m.name), offset), statement))
            .collect(),
    };
    parts.join("\n")
}

fn decode(scalar: Scalar, at: &Position) -> String {
    let value = match scalar {
        Scalar::Bool => "(($WORD >> $SHIFT) & 0xffu) != 0u",
        Scalar::U8 => "($WORD >> $SHIFT) & 0xffu",
        Scalar::U16 => "($WORD >> $SHIFT) & 0xffffu",
        Scalar::I8 => "bitcast<i32>($WORD << (24u - $SHIFT)) >> 24u",
        Scalar::I16 => "bitcast<i32>($WORD << (16u - $SHIFT)) >> 16u",
        Scalar::F16 => "gb_fromf16($WORD >> $SHIFT)",
        Scalar::Bf16 => "bitcast<f32>(($WORD >> $SHIFT) << 16u)",
        Scalar::U32 => "$WORD",
        Scalar::I32 | Scalar::F32 => "bitcast<$S>($WORD)",
        Scalar::U64 => "u64($WORD) | (u64($NEXT) << 32u)",
        Scalar::I64 | Scalar::F64 => "bitcast<$S>(u64($WORD) | (u64($NEXT) << 32u))",
    };
    fill_scalar(&format!("$V = {value};"), scalar, at)
}

fn encode(scalar: Scalar, at: &Position) -> String {
    let statement = match scalar {
        Scalar::Bool => "$WORD |= u32($V) << $SHIFT;",
        Scalar::U8 | Scalar::I8 => "$WORD |= (u32($V) & 0xffu) << $SHIFT;",
        Scalar::U16 | Scalar::I16 => "$WORD |= (u32($V) & 0xffffu) << $SHIFT;",
        Scalar::F16 | Scalar::Bf16 => "$WORD |= gb_to$S($V) << $SHIFT;",
        Scalar::U32 => "$WORD = $V;",
        Scalar::I32 | Scalar::F32 => "$WORD = bitcast<u32>($V);",
        Scalar::U64 => "$WORD = u32($V);\n$NEXT = u32($V >> 32u);",
        Scalar::I64 | Scalar::F64 => {
            "$WORD = u32(bitcast<u64>($V));\n$NEXT = u32(bitcast<u64>($V) >> 32u);"
        }
    };
    fill_scalar(statement, scalar, at)
}

fn fill_scalar(template: &str, scalar: Scalar, at: &Position) -> String {
    let (word, shift) = at.word_and_shift(0);
    let (next, _) = at.word_and_shift(1);
    let value = format!("value{}", at.path);
    wgsl!(template, V = value, S = scalar.rust_name(), WORD = word, NEXT = next, SHIFT = shift)
}
