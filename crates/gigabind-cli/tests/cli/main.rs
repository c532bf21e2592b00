//! The command as its users run it, and the file access that it shares with the library.

mod damage;
mod library;
mod map;
mod misreading;
mod reports;
#[cfg(unix)]
mod safety;
mod support;
