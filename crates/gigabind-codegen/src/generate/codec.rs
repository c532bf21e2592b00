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
const SMALL_FLOAT: &str = "\
fn gb_from$S(bits: u32) -> f32 {
    let size = bits & ((1u << $SIGNu) - 1u);
    var wide = (size << $DROPPEDu) + $REBIASu;
    if size >= $SPECIALu { wide = (size << $DROPPEDu) | 0x7f800000u; }
    if size < (1u << $DIGITSu) { wide = bitcast<u32>(f32(size) * 0x1p-$LEASTf); }
    return bitcast<f32>(((bits >> $SIGNu) << 31u) | wide);
}
fn gb_to$S(value: f32) -> u32 {
    let bits = bitcast<u32>(value);
    let size = bits & 0x7fffffffu;
    var narrow = 0u;
    if size > 0x7f800000u {
        let payload = (size & 0x7fffffu) >> $DROPPEDu;
        narrow = $SPECIALu | select(payload, 0x400000u >> $DROPPEDu, payload == 0u);
    } else if size >= $REBIASu + 0x800000u {
        let carry = (0x3fffffu >> $DIGITSu) + ((size >> $DROPPEDu) & 1u);
        narrow = min((size - $REBIASu + carry) >> $DROPPEDu, $SPECIALu);
    } else if size > ((126u - $LEASTu) << 23u) {
        let shift = 150u - $LEASTu - (size >> 23u);
        let digits = (size & 0x7fffffu) | 0x800000u;
        narrow = (digits + (1u << (shift - 1u)) - 1u + ((digits >> shift) & 1u)) >> shift;
    }
    return ((bits >> 31u) << $SIGNu) | narrow;
}";

/// Each float of that kind, with its bits behind the point, its exponent's bias, and the least bits that are not finite.
const SMALL_FLOATS: [(Scalar, u32, u32, u32); 3] =
    [(Scalar::F16, 10, 15, 0x7c00), (Scalar::F8E5m2, 2, 15, 0x7c), (Scalar::F8E4m3, 3, 7, 0x7f)];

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
    let has = |scalar| ty.contains(|it| *it == Type::Scalar(scalar));
    for (scalar, digits, bias, special) in SMALL_FLOATS.into_iter().filter(|it| has(it.0)) {
        generator.shared(wgsl!(
            SMALL_FLOAT,
            SIGN = scalar.size() * 8 - 1,
            SPECIAL = special,
            S = scalar.rust_name(),
            DIGITS = digits,
            DROPPED = 23 - digits,
            REBIAS = (127 - bias) << 23,
            LEAST = bias + digits - 1
        ));
    }
    if has(Scalar::Bf16) {
        generator.shared(BF16);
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
    /// The strides of those loops, combined by `|`.
    strides: u64,
}

impl Position {
    /// The word that has the byte `ahead` of its first, and the bit at which that byte begins.
    fn word_and_shift(&self, ahead: u64) -> (String, String) {
        let offset = self.offset + ahead;
        if self.steps.is_empty() {
            return (format!("words[{}]", offset / 4), format!("{}u", offset % 4 * 8));
        }
        let byte = format!("({offset}u + {})", self.steps.join(" + "));
        (format!("words[{byte} >> 2u]"), format!("(({byte} & 3u) * 8u)"))
    }

    /// Whether a `scalar` here lies inside one word, or fills two. In NumPy's structs it often does not.
    fn is_aligned(&self, scalar: Scalar) -> bool {
        (self.offset | self.strides).is_multiple_of(scalar.size().min(4))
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
        strides: at.strides,
    };
    let parts: Vec<_> = match ty {
        Type::Scalar(scalar) => return statement(*scalar, at),
        Type::PaddedVec3 => return walk(ty.unpadded(), at, statement),
        Type::Array(element, len) if *len > 4 && ty.size() / ty.align() > UNROLL_LIMIT => {
            let counter = format!("i{}", at.steps.len());
            let mut at = inner(format!("[{counter}]"), 0);
            at.steps.push(format!("{counter} * {}u", element.size()));
            at.strides |= element.size();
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
        Scalar::F8E4m3 | Scalar::F8E5m2 | Scalar::F16 => "gb_from$S($WORD >> $SHIFT)",
        Scalar::Bf16 => "bitcast<f32>(($WORD >> $SHIFT) << 16u)",
        Scalar::U32 => "$WORD",
        Scalar::I32 | Scalar::F32 => "bitcast<$S>($WORD)",
        Scalar::U64 => "u64($WORD) | (u64($NEXT) << 32u)",
        Scalar::I64 | Scalar::F64 => "bitcast<$S>(u64($WORD) | (u64($NEXT) << 32u))",
    };
    let statement = fill_scalar(&format!("$V = {value};"), scalar, at);
    if at.is_aligned(scalar) {
        return statement;
    }
    let gather =
        each_byte("moved[$K / 4] |= (($WORD >> $SHIFT) & 0xffu) << ($K % 4 * 8);", scalar, at);
    wgsl!(MOVED, FIRST = gather, SECOND = statement)
}

fn encode(scalar: Scalar, at: &Position) -> String {
    let statement = match scalar {
        Scalar::Bool => "$WORD |= u32($V) << $SHIFT;",
        Scalar::U8 | Scalar::I8 => "$WORD |= (u32($V) & 0xffu) << $SHIFT;",
        Scalar::U16 | Scalar::I16 => "$WORD |= (u32($V) & 0xffffu) << $SHIFT;",
        Scalar::F8E4m3 | Scalar::F8E5m2 | Scalar::F16 | Scalar::Bf16 => {
            "$WORD |= gb_to$S($V) << $SHIFT;"
        }
        Scalar::U32 => "$WORD = $V;",
        Scalar::I32 | Scalar::F32 => "$WORD = bitcast<u32>($V);",
        Scalar::U64 => "$WORD = u32($V);\n$NEXT = u32($V >> 32u);",
        Scalar::I64 | Scalar::F64 => {
            "$WORD = u32(bitcast<u64>($V));\n$NEXT = u32(bitcast<u64>($V) >> 32u);"
        }
    };
    let statement = fill_scalar(statement, scalar, at);
    if at.is_aligned(scalar) {
        return statement;
    }
    let scatter =
        each_byte("$WORD |= ((moved[$K / 4] >> ($K % 4 * 8)) & 0xffu) << $SHIFT;", scalar, at);
    wgsl!(MOVED, FIRST = statement, SECOND = scatter)
}

/// A scalar that is not aligned passes through words of its own.
const MOVED: &str = "{\n    var moved = vec2<u32>();\n    $FIRST\n    $SECOND\n}";

/// `template` for each byte `$K` of the `scalar` at `at`.
fn each_byte(template: &str, scalar: Scalar, at: &Position) -> String {
    let statement = |byte| {
        let (word, shift) = at.word_and_shift(byte);
        wgsl!(template, K = format!("{byte}u"), WORD = word, SHIFT = shift)
    };
    Vec::from_iter((0..scalar.size()).map(statement)).join("\n")
}

fn fill_scalar(template: &str, scalar: Scalar, at: &Position) -> String {
    let ((word, shift), next) = match at.is_aligned(scalar) {
        true => (at.word_and_shift(0), at.word_and_shift(4).0),
        false => (("moved[0]".to_owned(), "0u".to_owned()), "moved[1]".to_owned()),
    };
    let value = format!("value{}", at.path);
    wgsl!(template, V = value, S = scalar.rust_name(), WORD = word, NEXT = next, SHIFT = shift)
}
