//! Windows resources: scripts, `.res` files, and the tree that an object or a program holds.

mod bytes;
mod res;
mod script;
mod tree;

pub use res::{read_res, write_res};
pub use script::{ScriptOptions, compile_script};
pub use tree::{Tree, read_tree, write_object};

use std::fmt;

/// A resource's type or name. The order is that of a tree's entries.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Id {
    Name(Vec<u16>),
    Number(u16),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Resource {
    pub kind: Id,
    pub name: Id,
    pub language: u16,
    pub data: Vec<u8>,
}

impl fmt::Display for Id {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Id::Name(name) => write!(out, "\"{}\"", String::from_utf16_lossy(name)),
            Id::Number(number) => write!(out, "{number}"),
        }
    }
}
