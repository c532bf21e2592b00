//! NumPy's description of an element: a code such as `<f4`, or a list of a struct's members.

use std::collections::HashSet;

use super::literal::{Literal, invalid, quoted, tuple};
use crate::api::files::dtype::{DType, TimeUnit};
use crate::api::files::info::ArrayInfo;
use crate::base::{FileProblem, Format, Result, inert};

/// NumPy reads no more.
pub(super) const MOST_AXES: usize = 64;

/// The largest element that a kernel takes.
const MOST_STRUCT_BYTES: u32 = 1 << 24;

/// The names of nested members are joined, so long ones would multiply.
const MOST_NAME_BYTES: usize = 255;

#[rustfmt::skip]
const CODES: [(&str, DType); 15] = [
    ("u1", DType::U8), ("u2", DType::U16), ("u4", DType::U32), ("u8", DType::U64),
    ("i1", DType::I8), ("i2", DType::I16), ("i4", DType::I32), ("i8", DType::I64),
    ("f2", DType::F16), ("f4", DType::F32), ("f8", DType::F64),
    ("c8", DType::C64), ("c16", DType::C128), ("b1", DType::Bool), ("?", DType::Bool),
];

pub(super) fn unrepresentable(what: String) -> FileProblem {
    FileProblem::Unrepresentable { format: Format::Npy, what }
}

/// An array of one such element.
pub(super) fn decode(descr: &Literal) -> Result<ArrayInfo, FileProblem> {
    match descr {
        Literal::Text(code) => {
            let info = ArrayInfo::new(ArrayInfo::NAMELESS, dtype(code)?, &[]);
            Ok(ArrayInfo { is_big_endian: code.starts_with('>'), ..info })
        }
        Literal::List(members) => {
            let members = members.iter().map(member).collect::<Result<_, _>>()?;
            let info = ArrayInfo::structure(ArrayInfo::NAMELESS, members, &[]);
            match flaw(&info) {
                Some(flaw) => Err(FileProblem::UnsupportedType { name: format!("of {flaw}") }),
                None => Ok(info),
            }
        }
        _ => Err(invalid("expected a string or a list for 'descr'")),
    }
}

fn dtype(descr: &str) -> Result<DType, FileProblem> {
    let code = descr.trim_start_matches(['<', '>', '|', '=']);
    let unit = |prefix| TimeUnit::parse(code.strip_prefix(prefix)?);
    let time = unit("M8").map(DType::DateTime).or(unit("m8").map(DType::TimeDelta));
    time.or(CODES.iter().find(|it| it.0 == code).map(|it| it.1)).ok_or_else(|| {
        let meaning = match code {
            _ if code.starts_with('O') => " (Python objects)",
            _ if code.starts_with(['S', 'U']) => " (text)",
            "V1" | "V2" | "f1" => {
                " (what NumPy saves for bf16 and 8-bit floats, which need .safetensors)"
            }
            _ if code.starts_with('V') => " (bytes of no known type)",
            "f12" | "f16" | "c24" | "c32" => " (long double)",
            _ => "",
        };
        FileProblem::UnsupportedType { name: format!("'{}'{meaning}", inert(descr)) }
    })
}

fn member(entry: &Literal) -> Result<ArrayInfo, FileProblem> {
    let malformed = || invalid("expected a member's name, its type, and perhaps its shape");
    let Literal::Tuple(parts) = entry else { return Err(malformed()) };
    let (name, descr, shape) = match &parts[..] {
        [name, descr] => (name, descr, Vec::new()),
        [name, descr, shape] => (name, descr, shape.shape()?),
        _ => return Err(malformed()),
    };
    let (title, name) = match name {
        Literal::Text(name) => (None, name.clone()),
        Literal::Tuple(names) if let [Literal::Text(title), Literal::Text(name)] = &names[..] => {
            (Some(title.clone()), name.clone())
        }
        _ => return Err(malformed()),
    };
    match descr {
        _ if !name.is_empty() => Ok(ArrayInfo { name, title, shape, ..decode(descr)? }),
        Literal::Text(code)
            if let Some(Ok(padding)) = code.strip_prefix("|V").map(str::parse)
                && shape.is_empty() =>
        {
            Ok(ArrayInfo::new("", DType::U8, &[padding]))
        }
        _ => Err(malformed()),
    }
}

/// What keeps a struct from being an element, if anything does.
fn flaw(info: &ArrayInfo) -> Option<&'static str> {
    let mut names = HashSet::new();
    let bytes = ArrayInfo::structure("", info.members.clone(), &[]).dtype;
    match bytes {
        DType::Struct(bytes) if bytes > MOST_STRUCT_BYTES => Some("a struct of over 16 MiB"),
        _ if info.members.is_empty() || info.members.iter().any(ArrayInfo::is_empty) => {
            Some("a struct with an empty part")
        }
        _ if info
            .members
            .iter()
            .any(|it| it.shape.len() > MOST_AXES || it.name.len() > MOST_NAME_BYTES) =>
        {
            Some("a struct's member with over 64 axes, or over 255 bytes in its name")
        }
        _ if info.members.iter().any(|it| !it.name.is_empty() && !names.insert(&it.name)) => {
            Some("a struct with two members of one name")
        }
        _ => (bytes != info.dtype).then_some("a struct whose members do not fill it"),
    }
}

pub(super) fn encode(info: &ArrayInfo) -> Result<String, FileProblem> {
    let code = match info.dtype {
        DType::Struct(_) => {
            flaw(info).map_or(Ok(()), |it| Err(unrepresentable(it.to_owned())))?;
            let members = info.members.iter().map(encode_member).collect::<Result<Vec<_>, _>>()?;
            return Ok(format!("[{}]", members.join(", ")));
        }
        DType::DateTime(unit) => format!("M8{unit}"),
        DType::TimeDelta(unit) => format!("m8{unit}"),
        dtype if let Some((code, _)) = CODES.iter().find(|it| it.1 == dtype) => (*code).to_owned(),
        dtype => return Err(unrepresentable(format!("the dtype {dtype}, as .safetensors can"))),
    };
    let order = if info.is_big_endian { '>' } else { '<' };
    Ok(format!("'{}{code}'", if info.dtype.bits() == 8 { '|' } else { order }))
}

fn encode_member(member: &ArrayInfo) -> Result<String, FileProblem> {
    let name = match &member.title {
        Some(title) => format!("({}, {})", quoted(title), quoted(&member.name)),
        None => quoted(&member.name),
    };
    Ok(match &member.shape[..] {
        _ if member.name.is_empty() => format!("('', '|V{}')", member.bytes()),
        [] => format!("({name}, {})", encode(member)?),
        shape => format!("({name}, {}, {})", encode(member)?, tuple(shape)),
    })
}
