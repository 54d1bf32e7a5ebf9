//! Windows resources in their binary forms: the `.res` file, and the tree that an object or a program holds.

mod bytes;
mod res;
mod tree;

pub use res::{read_res, write_res};
pub use tree::{Tree, read_tree};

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
