//! The grammar. Each function is named after the symbol that it reads, starting at the current token.

mod asm;
mod attribute;
mod cursor;
mod declaration;
mod declarator;
mod enumeration;
mod expr;
mod function;
mod initializer;
mod keyword;
mod literal;
mod placement;
mod pragma;
mod primary;
mod record;
mod specifiers;
mod stmt;

pub(crate) use attribute::{AttributeSet, TypeFlags, attribute_version, without_underscores};
pub(crate) use declarator::{Declarator, Derivation};
pub(crate) use keyword::register_keywords;
pub(crate) use placement::{Restricted, Subject};
pub(crate) use pragma::Pragmas;
pub(crate) use specifiers::Storage;
