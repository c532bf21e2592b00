//! Every operator and every built-in function on numbers, against the table in `builtins.txt`.

use std::fmt::Write;

use super::{cpu, run_on};

/// More than one block of lanes, and not a whole number of them.
const LANES: usize = 40;

const HELPERS: &str = "
var<private> zero: u32;
fn u(x: u32) -> u32 { return x ^ zero; }
fn i(x: i32) -> i32 { return x ^ i32(zero); }
fn f(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) ^ zero); }
fn wide(low: u32, high: u32) -> u64 { return u64(u(low)) | (u64(u(high)) << 32); }
fn halves(x: u64) -> vec2u { return vec2(u32(x), u32(x >> 32)); }";

/// Each expression, and the components of its value.
fn table() -> impl Iterator<Item = (&'static str, Vec<&'static str>)> {
    let lines = include_str!("builtins.txt").lines();
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(|line| {
        let (expression, value) = line.split_once(" => ").unwrap();
        (expression, value.split(' ').collect())
    })
}

/// `zero` is an expression for it, which decides how much the backend knows ahead.
fn shader(zero: &str) -> (String, usize) {
    let (mut wgsl, mut count) = (format!("enable f16;{HELPERS}"), 0);
    for (name, len) in ["f", "i", "u"].into_iter().flat_map(|name| [2, 3, 4].map(|len| (name, len)))
    {
        let list =
            |each: &dyn Fn(char) -> String| "abcd"[..len].chars().map(each).collect::<String>();
        let (parameters, hidden) =
            (list(&|it| format!("{it}: {name}32,")), list(&|it| format!("{name}({it}),")));
        let ty = format!("vec{len}{name}");
        writeln!(wgsl, "fn {name}{len}({parameters}) -> {ty} {{ return {ty}({hidden}); }}")
            .unwrap();
    }
    wgsl += "@compute @workgroup_size(40) fn main(@builtin(local_invocation_index) lane: u32) {";
    writeln!(wgsl, "zero = {zero};").unwrap();
    for (number, (expression, value)) in table().enumerate() {
        writeln!(wgsl, "let r{number} = {expression};").unwrap();
        for component in 0..value.len() {
            let part = if value.len() == 1 { String::new() } else { format!("[{component}]") };
            writeln!(wgsl, "output[{} + lane] = bitcast<u32>(r{number}{part});", count * LANES)
                .unwrap();
            count += 1;
        }
    }
    (wgsl + "}", count)
}

fn matches(word: u32, expected: &str) -> bool {
    if let Some(digits) = expected.strip_prefix("0x") {
        return word == u32::from_str_radix(digits, 16).unwrap();
    }
    if !expected.contains('.') {
        return word == expected.parse::<i64>().unwrap() as u32;
    }
    let (got, expected) = (f64::from(f32::from_bits(word)), expected.parse::<f64>().unwrap());
    (got - expected).abs() <= 2.0 * f64::from(f32::EPSILON) * expected.abs()
}

#[test]
fn each_gives_its_value_on_constant_uniform_and_varying_arguments() {
    let mut wrong = Vec::new();
    for zero in ["0", "input[0]", "input[lane]"] {
        let (wgsl, count) = shader(zero);
        let words = run_on(cpu(), &wgsl, &[0; LANES], count * LANES, [1; 3]);
        let expected =
            table().flat_map(|(text, value)| value.into_iter().map(move |it| (text, it)));
        for (lanes, (text, expected)) in words.chunks(LANES).zip(expected) {
            if let Some(word) = lanes.iter().find(|word| !matches(**word, expected)) {
                let float = f32::from_bits(*word);
                wrong.push(format!("{text} with {zero}: {word:#x} ({float:e}), not {expected}"));
            }
        }
        assert!(count > 350, "the table has only {count} values");
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
