//! The command as its users run it, and the file access that it shares with the library.

mod archives;
mod damage;
mod diff;
mod elements;
mod floats;
#[cfg(feature = "lavapipe")]
mod gl;
mod library;
mod map;
mod misreading;
mod reports;
#[cfg(unix)]
mod safety;
mod shards;
mod support;
