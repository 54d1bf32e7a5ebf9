//! The names in an object. A symbol is defined by the fragment that holds its [`crate::Item::Symbol`] or
//! [`crate::Item::Assign`]; one that is neither defined nor used reaches no file.

use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub kind: SymbolKind,
    /// COFF has no such thing, and ignores it.
    pub visibility: Visibility,
    pub common: Option<Common>,
    /// COFF: exported from the DLL. An import is an ordinary reference to `__imp_NAME`.
    pub exported: bool,
    /// Listed in the object even if nothing defines or uses it.
    pub kept: bool,
    /// ELF: nothing has mentioned it but as the name of a section group.
    pub names_group: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Binding {
    /// Left out of the symbol table, and printed with `.L` before its name.
    Private,
    /// As in assembly, a local symbol that nothing defines is taken to be global.
    #[default]
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SymbolKind {
    #[default]
    Unknown,
    Function,
    Data,
    ThreadLocal,
    /// A GNU `ifunc`. Assign it its resolver.
    IndirectFunction,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Protected,
    Hidden,
    Internal,
}

/// Zeroed storage that the linker allocates, once for all the objects that ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Common {
    pub size: u64,
    pub alignment: u32,
}

impl Symbol {
    pub fn new(name: impl Into<String>, binding: Binding, kind: SymbolKind) -> Symbol {
        Symbol { name: name.into(), binding, kind, ..Symbol::default() }
    }
}

impl Binding {
    pub fn is_local(self) -> bool {
        matches!(self, Binding::Private | Binding::Local)
    }
}
