//! The names that a module defines or uses.

use crate::{Data, Position};
use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};
use strum::{EnumString, IntoStaticStr};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SymbolId(u32);
entity_impl!(SymbolId, "symbol");

#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    name: String,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub flags: SymbolFlags,
    /// The section that the source asked for.
    pub section: Option<String>,
    /// In bytes, a power of two. For a function, 1 leaves the choice to the back end.
    pub alignment: u32,
    pub position: Position,
    pub kind: SymbolKind,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SymbolKind {
    /// Its body, if it has one, is in [`crate::Module::bodies`].
    Function(FunctionInfo),
    Data(Data),
    /// Another name for a symbol that this module defines.
    Alias(SymbolId),
    /// A GNU `ifunc`: the loader calls this resolver for the address.
    IndirectFunction(SymbolId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Linkage {
    /// Made by the compiler, as a string literal is, and left out of the object's symbol table.
    Private,
    /// C's `static`.
    Internal,
    External,
    /// A definition that another may replace, or a declaration whose address may be null.
    Weak,
    /// A tentative definition under `-fcommon`.
    Common,
    /// One of several equal definitions, of which the linker keeps one: `__declspec(selectany)`.
    OneOf,
    /// An inline definition: the body may be inlined but is never emitted, and other uses go to the external one.
    InlineOnly,
}

impl Linkage {
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Private | Linkage::Internal)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Visibility {
    Default,
    Protected,
    Hidden,
    Internal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum TlsModel {
    /// The most general; the back end picks a cheaper one where the symbol and the module allow it.
    GlobalDynamic,
    LocalDynamic,
    InitialExec,
    LocalExec,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SymbolFlags: u32 {
        /// The linker or loader may choose another definition, so nothing may be learned from this one.
        const INTERPOSABLE = 1 << 0;
        /// Used in ways that the module does not show: keep it, with its name and signature.
        const USED = 1 << 1;
        /// Kept by the linker's garbage collection too.
        const RETAIN = 1 << 2;
        const DLL_IMPORT = 1 << 3;
        const DLL_EXPORT = 1 << 4;
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionInfo {
    pub flags: FunctionFlags,
    /// Run before `main`, with this priority; 65535 where the source gives none.
    pub constructor: Option<u16>,
    /// Run at exit, with this priority; 65535 where the source gives none.
    pub destructor: Option<u16>,
    /// CPU features beyond the module's, from `__attribute__((target))`.
    pub features: Vec<String>,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u32 {
        /// Takes more arguments than its signature lists.
        const VARIADIC = 1 << 0;
        /// Its `f128` results hold x87 values, returned in `st0` and `st1`.
        const X87_RESULT = 1 << 1;
        const NO_RETURN = 1 << 2;
        /// Like `setjmp`.
        const RETURNS_TWICE = 1 << 3;
        /// Calls a function that returns twice, and so is never inlined.
        const CALLS_RETURNS_TWICE = 1 << 4;
        const ALWAYS_INLINE = 1 << 5;
        const NO_INLINE = 1 << 6;
        /// Declared `inline`.
        const INLINE_HINT = 1 << 7;
        /// Wants every call in its body inlined.
        const FLATTEN = 1 << 8;
        /// Nothing learned from its body may be used in its callers, nor the other way round.
        const NO_IPA = 1 << 9;
        /// Always returns, and writes no memory that its caller can see.
        const PURE = 1 << 10;
        /// Pure, and reads no memory that can change.
        const CONST = 1 << 11;
        /// Returns null or a pointer to a new object.
        const MALLOC = 1 << 12;
        const COLD = 1 << 13;
        const HOT = 1 << 14;
        /// The C library's function of this name, with its standard meaning.
        const LIBRARY = 1 << 15;
        /// Checks a canary before it returns.
        const STACK_PROTECTOR = 1 << 16;
        /// Has no prologue or epilogue; its body is assembly.
        const NAKED = 1 << 17;
        /// Static data holds addresses of its labels, which is why it is never inlined or cloned.
        const LABELS_ESCAPE = 1 << 18;
    }
}

impl Symbol {
    pub fn new(name: impl Into<String>, linkage: Linkage, kind: SymbolKind) -> Symbol {
        Symbol {
            name: name.into(),
            linkage,
            visibility: Visibility::Default,
            flags: SymbolFlags::empty(),
            section: None,
            alignment: 1,
            position: Position::default(),
            kind,
        }
    }

    /// The name in the object file.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn function(&self) -> Option<&FunctionInfo> {
        if let SymbolKind::Function(function) = &self.kind { Some(function) } else { None }
    }

    pub fn function_mut(&mut self) -> Option<&mut FunctionInfo> {
        if let SymbolKind::Function(function) = &mut self.kind { Some(function) } else { None }
    }

    pub fn data(&self) -> Option<&Data> {
        if let SymbolKind::Data(data) = &self.kind { Some(data) } else { None }
    }

    pub fn data_mut(&mut self) -> Option<&mut Data> {
        if let SymbolKind::Data(data) = &mut self.kind { Some(data) } else { None }
    }

    /// Empty for anything but a function.
    pub fn function_flags(&self) -> FunctionFlags {
        self.function().map_or(FunctionFlags::empty(), |function| function.flags)
    }
}

/// Symbols in the order in which they were added. Names are unique, and a symbol is never removed.
#[derive(Clone, Debug, Default)]
pub struct SymbolTable {
    symbols: PrimaryMap<SymbolId, Symbol>,
    by_name: FxHashMap<String, SymbolId>,
    renamed: u32,
}

impl SymbolTable {
    /// Adds a symbol, or gives the id of the one that already has its name as the error.
    pub fn add(&mut self, symbol: Symbol) -> Result<SymbolId, SymbolId> {
        match self.find(&symbol.name) {
            Some(existing) => Err(existing),
            None => Ok(self.add_unique(symbol)),
        }
    }

    /// Adds a local symbol, with a number after its name if the name is taken.
    pub fn add_unique(&mut self, mut symbol: Symbol) -> SymbolId {
        symbol.name = self.unused_name(symbol.name);
        self.by_name.insert(symbol.name.clone(), self.symbols.next_key());
        self.symbols.push(symbol)
    }

    /// Renames a local symbol, with a number after the new name if it is taken.
    pub fn rename(&mut self, id: SymbolId, name: String) {
        let name = self.unused_name(name);
        self.by_name.remove(&self.symbols[id].name);
        self.by_name.insert(name.clone(), id);
        self.symbols[id].name = name;
    }

    fn unused_name(&mut self, mut name: String) -> String {
        let stem = name.len();
        while self.by_name.contains_key(&name) {
            self.renamed += 1;
            name = format!("{}.{}", &name[..stem], self.renamed);
        }
        name
    }

    pub fn find(&self, name: &str) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    pub fn get(&self, id: SymbolId) -> Option<&Symbol> {
        self.symbols.get(id)
    }

    pub fn len(&self) -> usize {
        self.symbols.len()
    }

    pub fn is_empty(&self) -> bool {
        self.symbols.is_empty()
    }

    pub fn ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        self.symbols.keys()
    }

    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.symbols.iter()
    }
}

impl Index<SymbolId> for SymbolTable {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id]
    }
}

impl IndexMut<SymbolId> for SymbolTable {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.symbols[id]
    }
}
