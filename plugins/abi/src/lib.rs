//! The C interface between Gantry and its plugins. Rust plugins use it through the `gantry-plugin` crate.
//!
//! A plugin reads a function straight from the host's tables, and makes every edit through [`Host`]. Within a major
//! version the interface only grows: numbers keep their meaning, records keep their layout, and [`Function`] and
//! [`Host`] gain fields only at their ends. `include/gantry_abi.h` is generated from these declarations.

#![deny(missing_docs)]

#[macro_use]
pub mod describe;

mod analysis;
mod codes;
mod counts;
mod facts;
mod fold;
mod function;
mod handles;
mod hooks;
mod host;
mod linking;
mod nests;
mod op;
mod opcodes;
mod pass;
mod source;
mod sum;
mod symbol;
mod toolkit;

pub use analysis::*;
pub use codes::*;
pub use counts::*;
pub use facts::*;
pub use function::*;
pub use handles::*;
pub use hooks::*;
pub use host::*;
pub use linking::*;
pub use nests::*;
pub use op::*;
pub use opcodes::*;
pub use pass::*;
pub use source::*;
pub use sum::*;
pub use symbol::*;
pub use toolkit::*;

/// Changes when plugins must be rebuilt.
pub const MAJOR_VERSION: u16 = 1;
/// Changes when the interface grows.
pub const MINOR_VERSION: u16 = 3;

/// The name of the one function that a plugin exports, of type [`Entry`].
pub const ENTRY_NAME: &str = "gantry_plugin_entry";
/// Keeps the host's table and describes the plugin. It calls nothing, since the versions have not been compared yet.
pub type Entry = unsafe extern "C" fn(host: *const Host) -> *const PluginInfo;

/// Every declaration, under headings, in an order that C accepts.
pub const SECTIONS: &[(&str, &[&[describe::Item]])] = &[
    ("Handles", &[handles::HANDLES]),
    ("Types and operations", &[codes::CODES, op::CODES, codes::FLAGS, opcodes::CODES, op::RECORDS]),
    ("Facts", &[facts::FLAGS, facts::RECORDS]),
    ("Functions", &[function::CODES, function::RECORDS]),
    ("Symbols and the target", &[symbol::CODES, linking::CODES, symbol::FLAGS, symbol::RECORDS]),
    ("Analyses", &[analysis::CODES, analysis::RECORDS]),
    ("Loop nests", &[nests::CODES, nests::RECORDS]),
    ("Counts", &[counts::RECORDS]),
    ("Ranges and trips", &[toolkit::CODES, toolkit::RECORDS]),
    ("The source and notes", &[source::HANDLES, source::FLAGS, source::CODES, source::RECORDS]),
    ("Passes", &[pass::CODES, pass::FLAGS, pass::RECORDS]),
    ("Hooks", &[hooks::RECORDS]),
];
