//! Passes over calls and the module's symbols.

pub mod arguments;
pub mod attributes;
mod base_case;
pub mod constant_globals;
pub mod dead_symbols;
mod fortified;
pub mod inline;
pub mod inline_partly;
pub mod inline_recursion;
pub mod library;
pub mod sibling;
pub mod specialize;
pub mod tail;
pub mod tail_recursion;
