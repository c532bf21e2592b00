//! Any text, as a shader on its own and against a kernel's fields.

#![no_main]

use gigabind_codegen::*;
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn signatures() -> [Signature; 3] {
    let field = |name, scalar, role, access| Field::new(name, Type::Scalar(scalar), role, access);
    let custom = Reduction::Custom { function: "f".to_owned(), identity: "0u".to_owned() };
    let plain = vec![
        field("x", Scalar::F32, Role::Element, Access::Read),
        field("y", Scalar::U32, Role::Element, Access::ReadWrite),
        field("n", Scalar::U32, Role::Parameter, Access::Read),
    ];
    let roles = vec![
        field("m", Scalar::F16, Role::Rows, Access::ReadWrite),
        field("t", Scalar::U8, Role::Whole { rows: false }, Access::ReadWrite),
        field("b", Scalar::F32, Role::Atomic, Access::ReadWrite),
        field("h", Scalar::U32, Role::Append, Access::ReadWrite),
    ];
    let for_items = vec![
        field("u", Scalar::I32, Role::Halo(Edge::Wrap), Access::Read),
        field("s", Scalar::U32, Role::Reduce(custom), Access::Out),
    ];
    [plain.clone(), [&plain[..], &roles].concat(), [plain, roles, for_items].concat()]
        .map(|fields| Signature { name: "K".to_owned(), fields, ..Signature::default() })
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let sources = [Source::new("fuzz", text)];
    let show = |problems: Vec<Diagnostic>| {
        for problem in problems {
            let Place::Text(_, range) = &problem.place else { continue };
            problem.render(Some(&Excerpt::new("fuzz", &sources[0].text, range.clone())));
        }
    };
    check_standalone(&sources[0]).unwrap_or_else(show);
    for signature in signatures() {
        let checked = check_bounds(&signature, &sources)
            .map_err(|problem| vec![problem])
            .and_then(|()| Program::new(signature, sources.to_vec()))
            .and_then(|program| {
                let checked = program.check(&[])?;
                // Whatever is valid must stay so under the float rules, and with counters in its loops.
                let mut module = naga::front::wgsl::parse_str(&program.published().wgsl).unwrap();
                link_floats(&mut module, Arithmetic::default(), program.unknowns().as_ref());
                bound_loops(
                    &mut module,
                    &program.clone().analysed().assumptions(&Variant::default()),
                );
                Validator::new(ValidationFlags::all(), Capabilities::all())
                    .validate(&module)
                    .unwrap();
                // What is valid must stay so once its accessors report faults.
                let faults =
                    FaultChecks { indices: program.can_leave_range(|_| 0), ..Default::default() };
                if faults.indices && program.reflect(&Variant::default()).is_ok() {
                    program.reflect(&Variant { faults, ..Variant::default() }).unwrap();
                }
                checked
                    .constant_indices
                    .check(&program, &vec![Some(2); program.signature().fields.len()])
            });
        checked.unwrap_or_else(show);
    }
});
