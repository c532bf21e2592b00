//! Replaces the exit hooks where none is needed. Windows ends all other threads before it unloads
//! a driver, and a page has none.

pub(super) fn install(_: fn()) {}
