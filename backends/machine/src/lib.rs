//! The symbolic form of an object file, which the code generator and the assembler both build.
//!
//! An [`Object`] is a table of [`Symbol`]s, a table of [`Section`]s and a list of [`Fragment`]s. A fragment reads
//! like a piece of an assembly file: a list of [`Item`]s, with labels of its own. Fragments share nothing but the
//! tables, so threads can build and encode them side by side.

pub mod dwarf;
mod error;
mod expr;
mod fragment;
mod layout;
mod marks;
mod object;
mod print;
mod registers;
mod section;
mod symbol;
mod word;

pub use crate::object::{Object, Part};
pub use error::{Error, Origin};
pub use expr::{Anchor, Expr, Label, Modifier, Operator, Term, TermId};
pub use fragment::{Alignment, Fragment, Item, Symbolic};
pub use gantry_encodings::{Bank, InstructionSet, Reach, Register, compressed};
pub use gantry_targets::{Architecture, Backend as Format};
pub use layout::{
    Contents, Definition, Encoded, Encoder, Field, FieldKind, Image, Mark, Marks, Place, Relocation, Target,
};
pub use marks::{Cfi, LineFlags, LineMark, Seh, SourceFile, dwarf_register};
pub use print::{InstructionPrinter, Syntax, is_name_byte, needs_vex_prefix, print, quote};
pub use registers::parse_register;
pub use section::{Comdat, Role, Section, SectionFlags, SectionId, SectionKind, Selection};
pub use symbol::{Binding, Common, Symbol, SymbolId, SymbolKind, Visibility};
pub use word::{Branch, Word, instruction_set};
