//! Jobs of several stages, which no public call makes yet, against the same arithmetic in Rust.

use std::sync::Arc;

use gigabind_codegen::{Access, Field, Reduction, Role, Scalar, Signature, Source, Type};

use super::argument::{Argument, Call};
use super::job::{Options, run_blocking};
use crate::base::error::{Error, Result};
use crate::base::report::Report;
use crate::kernel::checked::Kernel;
use crate::plan::stage::Stage;
use crate::{Gpu, Slice, SliceMut};

const LEN: usize = 10_003;

fn kernel(name: &str, fields: &[(&str, Scalar, Role, Access)], text: &str) -> Arc<Kernel> {
    let fields = fields
        .iter()
        .map(|(name, ty, role, access)| Field::new(name, Type::Scalar(*ty), role.clone(), *access));
    let signature =
        Signature { name: name.to_owned(), fields: fields.collect(), ..Signature::default() };
    Kernel::checked(signature, vec![Source::new(name, text)]).unwrap()
}

/// The stages run different numbers of items on an invocation, and each has a fault record.
fn kernels() -> [Arc<Kernel>; 3] {
    let (table, read, out) = (Role::Whole { rows: false }, Access::Read, Access::Out);
    let last =
        Role::Reduce(Reduction::Custom { function: "later".to_owned(), identity: "0u".to_owned() });
    [
        kernel(
            "Decode",
            &[
                ("code", Scalar::U8, Role::Element, read),
                ("x", Scalar::U32, Role::Element, out),
                ("t", Scalar::U32, table.clone(), read),
            ],
            "fn kernel() { x = t_at(code) + index(); }",
        ),
        kernel(
            "Permute",
            &[
                ("x", Scalar::U32, Role::Element, Access::ReadWrite),
                ("t", Scalar::U32, table, read),
            ],
            "fn kernel() { for (var i = 0u; i < 2u; i++) { x += t_at(x % 200u); } }",
        ),
        kernel(
            "Last",
            &[("x", Scalar::U32, Role::Element, read), ("last", Scalar::U32, last, out)],
            "fn later(a: u32, b: u32) -> u32 { return select(b, a, b == 0u); } fn kernel() { last = x; }",
        ),
    ]
}

fn table(len: u32, step: u32) -> Vec<u32> {
    (0..len).map(|index| index * step + 1).collect()
}

fn codes() -> Vec<u8> {
    (0..LEN).map(|index| (index * 7 % 256) as u8).collect()
}

fn expected() -> Vec<u32> {
    let (first, second) = (table(256, 3), table(200, 5));
    let permute = |x: u32| x + second[x as usize % 200];
    (0..)
        .zip(codes())
        .map(|(index, code)| permute(permute(first[usize::from(code)] + index)))
        .collect()
}

/// Runs the first two stages, and the third too if there is a `last`.
fn run(
    gpu: &Gpu,
    code: Slice<u8>,
    x: SliceMut<u32>,
    tables: [Slice<u32>; 2],
    last: Option<&mut u32>,
) -> Result<Report> {
    let [decode, permute, reduce] = &kernels();
    let mut stages = vec![Stage::new(decode, [0, 1, 2]), Stage::new(permute, [1, 3])];
    let mut arguments = vec![Argument::array(code), Argument::array_mut(x)];
    arguments.extend(tables.map(Argument::array));
    if let Some(last) = last {
        stages.push(Stage::new(reduce, [1, 4]));
        arguments.push(Argument::value_mut(last));
    }
    run_blocking(&[&gpu.device], Call { stages, arguments }, Options::default())
}

fn gpus() -> impl Iterator<Item = Gpu> {
    let builder = |is_shared| {
        Gpu::builder().pipeline_cache(None).shared_memory(is_shared).max_chunk_bytes(4000)
    };
    [false, true].into_iter().map(move |is_shared| builder(is_shared).build().unwrap())
}

#[test]
fn stages_share_a_buffer_that_crosses_the_bus_once() {
    let (tables, expected) = ([table(256, 3), table(200, 5)], expected());
    for gpu in gpus() {
        let (mut x, mut last) = (vec![0; LEN], 0);
        let report = run(
            &gpu,
            (&codes()).into(),
            (&mut x).into(),
            tables.each_ref().map(Slice::from),
            Some(&mut last),
        )
        .unwrap();
        assert_eq!((&x, last), (&expected, expected[LEN - 1]));
        assert_eq!(
            (report.bytes_uploaded(), report.bytes_downloaded()),
            (LEN as u64 + 4 * 456, 4 * LEN as u64)
        );
        assert!(report.chunks() > 10);
    }
}

#[test]
fn stages_run_on_device_arrays() {
    for gpu in gpus() {
        let tables = [table(256, 3), table(200, 5)].map(|it| gpu.upload(&it).unwrap());
        let (code, mut x) = (gpu.upload(&codes()).unwrap(), gpu.zeros(LEN + 1).unwrap());
        run(&gpu, (&code).into(), x.slice_mut(1..), tables.each_ref().map(Slice::from), None)
            .unwrap();
        assert_eq!(x.to_vec().unwrap()[1..], expected());
    }
}

#[test]
fn a_fault_names_its_own_stage() {
    for (gpu, (lens, name)) in gpus().zip([([255, 200], "Decode"), ([256, 199], "Permute")]) {
        let tables = [table(lens[0], 3), table(lens[1], 5)];
        let outcome = run(
            &gpu,
            (&codes()).into(),
            (&mut vec![0; LEN]).into(),
            tables.each_ref().map(Slice::from),
            None,
        );
        assert!(
            matches!(&outcome, Err(Error::Fault { kernel, .. }) if kernel == name),
            "{outcome:?}"
        );
    }
}
