//! Commands are built with no device, and a small model of one runs them.

use std::ops::Range;

use gigabind_codegen::{Access, Field, FieldWord, Role, Scalar, Signature, Source, Type, Word};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use wgpu::Features;

use super::chunk::ChunkCommands;
use super::launch::{Binding, StageLaunch};
use super::list::{Command, CommandList, Grid, Launch};
use super::resource::{Bound, BufferId, Builtin, ResourceId, Shader, Span};
use crate::kernel::checked::{HostCode, Kernel};
use crate::plan::buffer::Buffer;
use crate::plan::caps::Caps;
use crate::plan::job::{Job, Selection};
use crate::plan::planner::plan_job;
use crate::plan::roles::role::Domain;
use crate::plan::stage::Stage;

const PAGE_BYTES: u64 = 1024;
const PAGES: u64 = 3;

fn caps() -> Caps {
    Caps { inline_bytes: 256, ..Caps::of_limits(&wgpu::Limits::default(), Features::empty()) }
}

/// The spans of some bytes in the array of this `number`, which has a buffer for each page.
fn spans(number: u64, bytes: Range<u64>, is_imported: bool) -> Vec<Span> {
    let span = |page: u64| {
        let [start, end] =
            [bytes.start, bytes.end].map(|it| it.saturating_sub(page * PAGE_BYTES).min(PAGE_BYTES));
        let buffer = BufferId::Allocated(ResourceId(number * PAGES + page));
        Span { buffer, offset: start, len: end - start, is_imported, is_on_gpu: false }
    };
    (0..PAGES).map(span).filter(|span| span.len > 0).collect()
}

/// Runs `commands` on two arrays that lie end to end in `memory`, and refuses what WebGPU would.
fn run(commands: &CommandList, memory: &mut [u8]) {
    let at = |span: Span| match span.buffer {
        BufferId::Allocated(ResourceId(page)) if span.offset + span.len <= PAGE_BYTES => {
            (page * PAGE_BYTES + span.offset) as usize
        }
        _ => panic!("{span:?} is outside the arrays"),
    };
    let words = |span: Span| {
        assert!((span.offset | span.len).is_multiple_of(4));
        at(span)..at(span) + span.len as usize
    };
    for command in commands.iter() {
        match command {
            Command::Copy { from, to } => memory.copy_within(words(*from), words(*to).start),
            Command::Clear(span) => memory[words(*span)].fill(0),
            Command::Write { bytes, to } => {
                memory[words(*to)][..bytes.len()].copy_from_slice(bytes)
            }
            Command::Launch(Launch { shader, bound, header, .. }) => {
                let (&[Bound::Buffer(from), Bound::Buffer(to)], &[skip, lead, len, keep]) =
                    (&bound[..], &header[..])
                else {
                    panic!("{command:?} is no copy");
                };
                let unit = if *shader == Shader::Builtin(Builtin::CopyVectors) { 16 } else { 1 };
                assert!(
                    (from.offset | to.offset).is_multiple_of(caps().offset_align)
                        && (skip | lead | len) % unit == 0
                );
                assert!(
                    u64::from(lead + len) <= to.len
                        && (keep == 0 || u64::from(skip + len) <= from.len)
                );
                let (to, len) = (at(to) + lead as usize, len as usize);
                match keep {
                    0 => memory[to..][..len].fill(0),
                    _ => memory
                        .copy_within(at(from) + skip as usize..at(from) + skip as usize + len, to),
                }
            }
            other => panic!("{other:?} moves no data"),
        }
    }
}

#[test]
fn copies_clears_and_writes_change_exactly_their_bytes() {
    const LEN: u64 = PAGES * PAGE_BYTES;
    let config = Config { failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let unit = prop::sample::select(vec![1, 4, 16]);
    let outcome = runner.run(
        &([0..LEN, 0..LEN, 0..LEN], unit, any::<bool>()),
        |(numbers, unit, is_imported)| {
            let [from, to, len] = numbers.map(|it| it / unit * unit);
            let len = len.min(LEN - from.max(to));
            let before = Vec::from_iter((0..2 * LEN).map(|index| (index % 251) as u8 + 1));
            let source = &before[from as usize..][..len as usize];
            let check = |commands: CommandList, bytes: &[u8]| {
                let (mut memory, mut expected) = (before.clone(), before.clone());
                run(&commands, &mut memory);
                expected[(LEN + to) as usize..][..bytes.len()].copy_from_slice(bytes);
                assert!(memory == expected);
            };
            let (destination, [mut copy, mut clear, mut write]) =
                (spans(1, to..to + len, false), <[CommandList; 3]>::default());
            copy.copy(&caps(), spans(0, from..from + len, is_imported), destination.clone());
            check(copy, source);
            clear.clear(&caps(), destination.clone());
            check(clear, &vec![0; len as usize]);
            if let Some(span) = destination.first().filter(|_| unit >= 4) {
                write.write(&caps(), &source[..span.len as usize], *span);
                check(write, &source[..span.len as usize]);
            }
            Ok(())
        },
    );
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}

#[test]
fn each_stage_binds_its_own_buffers_and_reads_its_own_parameter() {
    let field = |name, role, access| Field::new(name, Type::Scalar(Scalar::U32), role, access);
    let fields = vec![
        field("x", Role::Element, Access::Read),
        field("y", Role::Element, Access::Out),
        field("by", Role::Parameter, Access::Read),
    ];
    let source = Source::new("", "fn kernel() { y = x * by + index(); }");
    let kernel = &Kernel::new(
        Signature { fields, ..Signature::default() },
        vec![source],
        HostCode::default(),
    )
    .unwrap();
    let stages = vec![Stage::new(kernel, 0), Stage::new(kernel, 3)];
    let buffers = Buffer::all(&stages).into_iter().map(|it| Buffer { len: 5000, ..it }).collect();
    let job = Job::new(
        buffers,
        stages,
        Domain::Items,
        Selection { first_index: 7, ..Selection::default() },
    )
    .unwrap();
    let caps = caps();
    let plan = plan_job(&job, &caps, u64::MAX, Default::default()).unwrap();
    let span = |index: usize| Span::new(BufferId::Allocated(ResourceId(index as u64)), 8192);
    let values = [0, 0, 11, 0, 0, 13_u32].map(u32::to_le_bytes);
    let bind =
        |(index, value): (usize, _)| Binding { value, ..Binding::of(&caps, Some(span(index)), 16) };
    let bindings = Vec::from_iter(values.iter().map(|it| &it[..]).enumerate().map(bind));

    let mut commands = ChunkCommands::default();
    for (stage, buffers, by) in [(0, [0, 1], 11), (1, [3, 4], 13)] {
        let interface = &kernel.program.generate(&plan.variants[stage]).interface;
        let launch = StageLaunch {
            plan: &plan,
            stage,
            pipeline: ResourceId(99),
            interface,
            bindings: &bindings,
            items: 1000..3048,
            grid: Grid::Given(caps.grid(plan.groups(stage, &(0..2048)))),
            groups: plan.groups(stage, &(0..2048)),
            is_replay: false,
            pushers: None,
            faults: None,
            prints: None,
            monitor: None,
            timer: None,
        };
        launch.add_to(&mut commands.run);
        let Command::Launch(launch) = &commands.run[stage] else { panic!("{commands:?}") };
        assert_eq!(launch.bound, buffers.map(|it| Bound::Buffer(span(it))));
        // Each of 256 invocations takes four items.
        assert_eq!(launch.grid, Grid::Given([2, 1, 1]));
        let word =
            |word| launch.header[interface.header.iter().position(|it| *it == word).unwrap()];
        assert_eq!(
            [Word::Items, Word::FirstLow, Word::Field(2, FieldWord::Value(0))].map(word),
            [2048, 1007, by]
        );
    }
    assert!(commands.download.is_empty());
}
