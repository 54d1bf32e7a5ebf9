//! The grammar. Each function is named after the symbol that it reads, starting at the current token.

mod asm;
mod attribute;
mod attribute_table;
mod cursor;
mod declaration;
mod declarator;
mod enumeration;
mod expr;
mod function;
mod guarded;
mod initializer;
mod keyword;
mod literal;
mod microsoft_pragma;
mod openmp;
mod optimize;
mod outline;
mod parameters;
mod placement;
mod pragma;
mod primary;
mod record;
mod specifiers;
mod stmt;

pub(crate) use attribute::{AttributeSet, TypeFlags};
pub(crate) use attribute_table::{attribute_version, without_underscores};
pub(crate) use cursor::Cursor;
pub(crate) use declarator::{Declarator, Declarators};
pub(crate) use guarded::Guarded;
pub(crate) use keyword::register_keywords;
pub(crate) use openmp::OpenMp;
pub(crate) use placement::{Restricted, Subject};
pub(crate) use pragma::Pragmas;
pub(crate) use specifiers::Storage;
