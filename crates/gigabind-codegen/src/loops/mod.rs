//! Makes sure that every loop of a shader ends, as an endless one lets a driver drop bounds checks.
//!
//! wgpu does that by adding a counter to every loop. Drivers then unroll nothing, and arrays that a loop
//! indexes leave the registers. This proves that most loops end, and gives only the others a counter.

mod counter;
mod intervals;
mod proof;
mod strided;

use naga::{Block, Function, Module, Scalar, Span, Statement, Type, TypeInner};

use crate::statements::{all_functions, all_within, for_each_block, functions_with_info, types_in};
pub(crate) use intervals::integer_constant;
pub use intervals::{Assumption, SMALL_BOUND};
use intervals::{Intervals, Surroundings};
pub(crate) use proof::{Loop, flattened, written_locals};

/// Gives a counter to each loop that might not end if only the `assumptions` hold, and says whether all
/// loops now end.
pub fn bound_loops(module: &mut Module, assumptions: &[Assumption]) -> bool {
    let Some(Survey { verdicts, .. }) = survey(module, assumptions) else { return false };
    if verdicts.iter().all(|it| *it == Verdict::Ends) {
        return true;
    }
    let word = Type { name: None, inner: TypeInner::Scalar(Scalar::U32) };
    let (word, mut verdicts) = (module.types.insert(word, Span::UNDEFINED), verdicts.into_iter());
    let functions = module.functions.iter_mut().map(|(_, function)| function);
    for function in functions.chain(module.entry_points.iter_mut().map(|it| &mut it.function)) {
        let mut body = std::mem::take(&mut function.body);
        for_each_block(&mut body, &mut |block| {
            for (mut statement, span) in std::mem::replace(block, Block::new()).span_into_iter() {
                if let Statement::Loop { body, continuing, .. } = &mut statement {
                    block.extend_block(match verdicts.next() {
                        Some(Verdict::Ends) => Block::new(),
                        Some(Verdict::Takes(trips)) => {
                            strided::count_trips(function, word, trips, [body, continuing])
                        }
                        _ => counter::add_counter(function, word, body),
                    });
                }
                block.push(statement, span);
            }
        });
        function.body = body;
    }
    true
}

/// A bit for each of the `assumptions` that some loop's bound comes from.
pub(crate) fn used_in_bounds(module: &Module, assumptions: &[Assumption]) -> u64 {
    survey(module, assumptions).map_or(0, |it| it.sources)
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Ends,
    /// It takes this many iterations, which a driver cannot see.
    Takes(u32),
    MayNotEnd,
}

#[derive(Default)]
struct Survey {
    /// For each loop, in the order of [`for_each_block`].
    verdicts: Vec<Verdict>,
    sources: u64,
}

/// Nothing for a module that is not valid.
fn survey(module: &Module, assumptions: &[Assumption]) -> Option<Survey> {
    let has_loop =
        |it: &Function| all_within(&it.body).any(|it| matches!(it.0, Statement::Loop { .. }));
    let (mut survey, mut results) = (Survey::default(), Vec::new());
    if !all_functions(module).any(has_loop) {
        return Some(survey);
    }
    for (function, info) in functions_with_info(module, &types_in(module)?) {
        let intervals = Intervals::new(
            &Surroundings { module, assumptions, results: &results },
            function,
            info,
        );
        for_each_block(&mut function.body.clone(), &mut |block| {
            for (position, statement) in block.iter().enumerate() {
                let Some(it) = Loop::of(function, statement) else { continue };
                survey.verdicts.push(
                    match strided::trip_count(function, &block[..=position], &intervals) {
                        Some(trips) => Verdict::Takes(trips),
                        None if it.ends(&intervals) => Verdict::Ends,
                        None => Verdict::MayNotEnd,
                    },
                );
                let bounds = it.tests().into_iter().filter_map(|test| intervals.of(test.bound));
                survey.sources |= bounds.fold(0, |sources, bound| sources | bound.sources);
            }
        });
        results.push(intervals.result(function));
    }
    Some(survey)
}

#[cfg(test)]
mod tests {
    use super::{Assumption, Verdict, bound_loops, survey};

    fn is_counted(statements: &str) -> bool {
        let text = format!(
            "fn size() -> u32 {{ return 9u; }}
             var<private> small: u32;
             var<private> radius: i32;
             fn reset(it: ptr<function, u32>) -> u32 {{ *it = 0u; return 9u; }}
             fn f(n: u32) {{ var other = 0u; {statements} }}"
        );
        let (mut module, small) = (
            naga::front::wgsl::parse_str(&text).unwrap(),
            ["small", "radius"].map(|name| Assumption::small(name, false)),
        );
        let ends = Vec::from_iter(
            survey(&module, &small).unwrap().verdicts.iter().map(|it| *it == Verdict::Ends),
        );
        assert!(bound_loops(&mut module, &small) && !ends.is_empty());
        naga::valid::Validator::new(Default::default(), Default::default())
            .validate(&module)
            .unwrap();
        let counters = module.functions.iter().flat_map(|it| it.1.local_variables.iter());
        let counters = counters.filter(|(_, it)| {
            it.name.is_none() && module.types[it.ty].inner.scalar() == Some(naga::Scalar::U32)
        });
        assert_eq!(counters.count(), 2 * ends.iter().filter(|ends| !**ends).count());
        ends.into_iter().all(|ends| ends)
    }

    #[test]
    fn steps_of_one_towards_the_bound_are_counted() {
        for statements in [
            "for (var i = 0u; i < n; i++) { other += i; }",
            "for (var i = 0; i < 4; i += 1) { if n == 0u { continue; } if n == 1u { break; } }",
            "for (var i = n; i > 0u; i--) { for (var j = 0u; j < size() + i; j = j + 1u) {} }",
            "for (var i = 0u; i < other; i++) { other++; }",
        ] {
            assert!(is_counted(statements), "{statements}");
        }
    }

    #[test]
    fn so_is_any_constant_step_that_cannot_jump_over_the_values_that_end_it() {
        for statements in [
            "for (var i = -4; i <= 4; i++) {}",
            "for (var i = -radius; i <= radius; i++) {}",
            "for (var i = 0u; i <= 2u * small + 1u; i += 64u) {}",
            "for (var i = 0u; i < n; i += 3u) {}",
            "for (var i = 0u; i < n / 2u; i += 2u) {}",
            "for (var i = 0u; i <= min(n, 100u); i += size()) {}",
            "for (var i = 0u; i < 0xfffffffeu; i += 2u) {}",
            "for (var i = i32(n); i >= 0; i--) {}",
            "for (var i = 9; i > -9; i += -2) {}",
            "for (var i = n; i > 0u; i >>= 1u) {}",
            "for (var i = n; i >= 1u; i /= 2u) {}",
            "var i = 0u; while i < n { other += i; i++; }",
            "var i = 0u; while other != 7u && n > i && other != 9u { i++; if n == 1u { continue; } }",
            "var i = 0u; loop { if other == 7u || i >= n { return; } i++; }",
        ] {
            assert!(is_counted(statements), "{statements}");
        }
    }

    #[test]
    fn whatever_might_not_end_is_not() {
        for statements in [
            "loop {}",
            "for (var i = 0u; i <= 0xffffffffu; i++) {}",
            "for (var i = 0u; i < 0xffffffffu; i += 2u) {}",
            "for (var i = 0u; i <= small - 1u; i++) {}",
            "for (var i = 0u; i <= small * 8u; i++) {}",
            "for (var i = 0u; i <= u32(radius); i++) {}",
            "for (var i = n; i >= 0u; i--) {}",
            "for (var i = n; i >= small; i--) {}",
            "for (var i = n; i >= 0u; i >>= 1u) {}",
            "for (var i = radius; i > -5; i /= 2) {}",
            "for (var i = 0u; i < 9u; i += 0u) {}",
            "for (var i = 0u; i < 9u; i += small) {}",
            "for (var i = 1u; i < n; i *= 2u) {}",
            "var i = 0u; while i < n { if other == 0u { continue; } i++; }",
            "var i = 0u; while i < n { if other == 0u { i++; } }",
            "var i = 0u; loop { if other == 0u { continue; } if i >= n { break; } continuing { i++; } }",
            "var i = 0u; loop { if i >= n { if other == 0u { continue; } break; } continuing { i++; } }",
            "var i = 0u; loop { if other == 7u && i >= n { break; } i++; }",
            "var i = 0u; loop { switch n { default: { if i >= n { break; } } } i++; }",
            "for (var i = 0u; i <= n; i++) {}",
            "for (var i = 0u; i != n; i++) {}",
            "for (var i = 0u; i < n; i += 2u) {}",
            "for (var i = 0u; i < n; i += n) {}",
            "for (var i = 0u; i < n; i--) {}",
            "for (var i = 0u; i < n; other++) {}",
            "for (var i = 0u; i < n; i = other + 1u) {}",
            "for (var i = 0u; i < n || n > 3u; i++) {}",
            "for (var i = 0.0; i < 1e9; i += 1.0) {}",
            "for (var i = 0u; i < n; i++) { if n > 1u { i = 0u; } }",
            "for (var i = 0u; i < n; i++) { let it = &i; *it = 0u; }",
            "for (var i = 0u; i < n; i++) { _ = reset(&i); }",
            "for (var i = 0u; i < reset(&i); i++) {}",
            "var i = 0u; let first = i; for (; first < n; i++) {}",
            "var i = 0u; let first = i; for (; i < n; i = first + 1u) {}",
            "var i = 0u; let holds = i < n; for (; holds; i++) {}",
            "loop { var i = 0u; if i < n {} else { break; } continuing { i++; } }",
            "loop { var i: u32; if i < n {} else { break; } continuing { i++; } }",
            "loop { if other < n {} else { break; } continuing { other++; other--; } }",
            "for (var i = 0u; i < n; i++) { while n > 0u {} }",
        ] {
            assert!(!is_counted(statements), "{statements}");
        }
    }
}
