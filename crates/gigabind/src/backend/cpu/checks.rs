//! Puts what the interpreter's checks find in the user's terms: their shader's line, and their item.

use gigabind_codegen::{Diagnostic, ITEM_FUNCTION, Place};
use gigabind_cpu::FaultKind;

use crate::backend::extensions::Monitor;
use crate::base::{Error, Fault};
use crate::plan::locate_workgroup;

/// The error for a `fault` of a launch that starts at `first_item`, and has `width` workgroups along x.
pub(super) fn explain_fault(
    monitor: &Monitor,
    first_item: u64,
    width: u32,
    fault: &gigabind_cpu::Fault,
) -> Error {
    let (program, mut field, mut help) = (&monitor.kernel.program, None, Vec::new());
    let shader = monitor.kernel.generated(|program| program.generate(&monitor.variant));
    // Spans are the bytes of an access, and then those of each call that led there.
    let place_of = |spans: &[naga::Span]| {
        let mut places = spans.iter().filter_map(|it| Some(shader.place_of(it.to_range()?)));
        places.find(|it| matches!(it, Place::Text(..))).unwrap_or(Place::Kernel(None))
    };
    let (kind, what) = match &fault.kind {
        FaultKind::OutOfRange { index, len } => {
            (Fault::OutOfRange, format!("the index {index} is out of range for a length of {len}"))
        }
        FaultKind::Barrier { arrived, expected } => {
            (Fault::Barrier, format!("only {arrived} of {expected} invocations reach a barrier"))
        }
        FaultKind::Assertion { arguments } => {
            let (name, what) = program.describe_check(arguments);
            field = Some(name);
            (Fault::OutOfRange, what)
        }
        FaultKind::Race { element, writes, other } => {
            let (own, theirs) = (
                if *writes { "writes" } else { "reads" },
                if other.writes { "writes" } else { "reads" },
            );
            let what = element.map_or("workgroup memory".to_owned(), |[table, index]| {
                let name = field.insert(&*program.signature().fields[table as usize].name);
                format!("element {index} of `{name}`")
            });
            let (who, order) = match (element, monitor.grid) {
                (None, _) => {
                    (format!("invocation {}", other.invocation), ", with no barrier in between")
                }
                (_, None) => (format!("item {}", other.item), ""),
                (_, Some((grid, is_by_rows))) => {
                    let (_, [x, y, z]) =
                        locate_workgroup(other.item, other.workgroup.into(), grid, is_by_rows);
                    (format!("invocation {} of workgroup ({x}, {y}, {z})", other.invocation), "")
                }
            };
            let excerpt = match place_of(&other.spans) {
                Place::Text(source, range) => program.sources()[source].excerpt(range),
                _ => None,
            };
            help.push(
                Diagnostic::new(Place::Kernel(None), format!("{who} {theirs} it too{order}"))
                    .render(excerpt.as_ref()),
            );
            (Fault::Race, format!("this {own} {what} in a data race"))
        }
        other => (Fault::OutOfRange, other.to_string()),
    };
    let (item, who) = match monitor.grid {
        Some((grid, is_by_rows)) => {
            let group =
                u64::from(fault.workgroup[1]) * u64::from(width) + u64::from(fault.workgroup[0]);
            let (item, [x, y, z]) = locate_workgroup(first_item, group, grid, is_by_rows);
            (
                Some(item),
                format!(", in invocation {} of workgroup ({x}, {y}, {z})", fault.invocation),
            )
        }
        None => {
            // A reduction's function also runs between items.
            let is_in_item = fault
                .spans
                .iter()
                .filter_map(|span| shader.wgsl.get(span.to_range()?))
                .any(|it| it.starts_with(ITEM_FUNCTION));
            let item =
                fault.watched.filter(|_| is_in_item).map(|item| first_item + u64::from(item));
            (item, item.map_or(String::new(), |item| format!(", in item {item}")))
        }
    };
    let problem = Diagnostic { message: what + &who, place: place_of(&fault.spans), help };
    Error::fault(program, kind, field, item, &problem)
}
