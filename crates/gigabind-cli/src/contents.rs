//! `gigabind info FILE`: a file's arrays, from its header alone.

use anyhow::Result;
use gigabind::files::{ArrayInfo, DType, Header};
use indicatif::BinaryBytes;
use serde_json::{Value, json};

use crate::terminal::{self, inert};

pub(crate) fn print(header: &Header, as_json: bool) -> Result<()> {
    Ok(if as_json {
        terminal::print_json(&to_json(header))
    } else {
        terminal::print(&to_text(header))
    }?)
}

fn members(array: &ArrayInfo) -> impl Iterator<Item = &ArrayInfo> {
    array.members.iter().filter(|member| !member.name.is_empty())
}

fn metadata(header: &Header) -> Option<Value> {
    serde_json::from_str(header.metadata()?).ok()
}

fn to_json(header: &Header) -> Value {
    fn describe(array: &ArrayInfo) -> Value {
        json!({
            "name": array.name,
            "dtype": array.dtype.to_string(),
            "shape": array.shape,
            "bytes": array.bytes(),
            "fortran_order": array.is_fortran,
            "big_endian": array.is_big_endian,
            "members": Vec::from_iter(members(array).map(describe)),
        })
    }
    let shard = |(name, arrays): (&str, &[ArrayInfo])| json!({ "name": name, "arrays": Vec::from_iter(arrays.iter().map(|it| &it.name)) });
    json!({
        "format": header.format().to_string(),
        "compressed": header.is_compressed(),
        "metadata": metadata(header),
        "shards": Vec::from_iter(header.shards().map(shard)),
        "arrays": Vec::from_iter(header.arrays().iter().map(describe)),
    })
}

/// Its type, with a struct's members.
fn element(array: &ArrayInfo) -> String {
    let member = |it: &ArrayInfo| {
        let shape = if it.shape.is_empty() { String::new() } else { format!("{:?}", it.shape) };
        format!("{}: {}{shape}", inert(&it.name), element(it))
    };
    match array.dtype {
        DType::Struct(_) => {
            format!("{{{}}}", Vec::from_iter(members(array).map(member)).join(", "))
        }
        dtype => dtype.to_string(),
    }
}

fn to_text(header: &Header) -> String {
    let row = |array: &ArrayInfo| {
        let notes = [
            (array.is_fortran, "Fortran order"),
            (array.is_big_endian, "big-endian"),
            (array.dtype == DType::OPAQUE, "text, objects or the like"),
        ];
        let notes = Vec::from_iter(notes.into_iter().filter(|it| it.0).map(|it| it.1)).join(", ");
        let has_shape = ![DType::OPAQUE, DType::FILE].contains(&array.dtype);
        let shape = if has_shape { format!("{:?}", array.shape) } else { "-".to_owned() };
        [inert(&array.name), element(array), shape, BinaryBytes(array.bytes()).to_string(), notes]
    };
    let titles = ["name", "dtype", "shape", "size", ""].map(str::to_owned);
    let mut lines = terminal::table(
        &Vec::from_iter([titles].into_iter().chain(header.arrays().iter().map(row))),
        3..4,
    );
    let counted =
        |count: usize, noun: &str| format!("{count} {noun}{}", if count == 1 { "" } else { "s" });
    let mut facts = vec![header.format().to_string(), counted(header.arrays().len(), "array")];
    facts.extend(
        Some(header.shards().count()).filter(|count| *count > 0).map(|it| counted(it, "shard")),
    );
    facts.push(BinaryBytes(header.arrays().iter().map(ArrayInfo::bytes).sum()).to_string());
    facts.extend(header.is_compressed().then(|| "compressed".to_owned()));
    lines.push(format!("\n{}", facts.join(", ")));
    lines.extend(metadata(header).map(|it| format!("metadata: {}", inert(&it.to_string()))));
    lines.join("\n")
}
