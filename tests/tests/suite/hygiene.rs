//! The derives need no prelude, no particular name for the crate, and no `unsafe` of the user's.

#![no_implicit_prelude]
#![forbid(unsafe_code)]
#![deny(warnings)]

use ::gigabind as renamed;

#[expect(dead_code, reason = "these only hide what a careless expansion would use")]
mod decoys {
    pub(super) struct Option;
    pub(super) struct Vec;
    pub(super) mod core {}
    pub(super) mod gigabind {}
}
#[expect(unused_imports, reason = "as above")]
use self::decoys::{Option, Vec, core, gigabind};

#[derive(::core::clone::Clone, ::core::marker::Copy, renamed::GpuType)]
#[gpu(crate = renamed)]
#[repr(C)]
struct Cell {
    n: u32,
}

#[derive(renamed::GpuBindings)]
#[gpu(crate = renamed, wgsl = "fn kernel() { cells_set(1u, Cell(cells_at(0u).n + width)); }")]
struct Spread<'a> {
    #[gpu(rows = width)]
    cells: &'a mut [Cell],
    width: u32,
}

#[::core::prelude::v1::test]
fn a_kernel_with_no_prelude_runs() {
    let mut cells = [Cell { n: 5 }, Cell { n: 0 }];
    crate::support::gpu().run(Spread { cells: &mut cells, width: 2 }).unwrap();
    ::core::assert_eq!(cells[1].n, 7);
}
