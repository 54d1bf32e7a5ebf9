//! The names that a module defines or uses.

use crate::notes::Notes;
use crate::{Data, FunctionFlags, Hardening, Linkage, Position, SymbolFlags, Visibility};
use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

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
    pub home: Home,
    /// An index into [`crate::source::SourceFacts::declarations`].
    pub declaration: Option<u32>,
    pub notes: Notes,
}

/// Where a symbol of a merged module has come from. It is not stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Home {
    /// The inputs count from 1. It is 0 outside a merged module, and for what a pass has made from nothing.
    pub file: u32,
    /// Equal for the files whose options let code move between them.
    pub conventions: u32,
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
    /// What `&&label` gives. The labels of one function have the same `first`, and count from 0. Code generation
    /// places them, guided by [`crate::Intrinsic::Label`] and [`crate::Intrinsic::LabelIndex`].
    Label {
        first: SymbolId,
        index: u32,
    },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct FunctionInfo {
    pub flags: FunctionFlags,
    /// Run before `main`, with this priority; 65535 where the source gives none.
    pub constructor: Option<u16>,
    /// Run at exit, with this priority; 65535 where the source gives none.
    pub destructor: Option<u16>,
    /// CPU features beyond the module's, and with `no-` those of the module that it may not use, from `__attribute__((target))`.
    pub features: Vec<String>,
    /// Bit `n` is set if parameter `n` is a factor of the size of the object that it returns.
    pub size_parameters: u32,
    pub hardening: Hardening,
}

impl FunctionInfo {
    /// Leaves only what is true of the calls through another declaration of the same symbol too.
    pub fn reconcile(&mut self, other: &FunctionInfo) {
        use FunctionFlags as F;
        // A promise holds only for the calls through the declaration that makes it.
        let promises = F::NO_RETURN | F::PURE | F::CONST | F::MALLOC | F::COLD | F::HOT | F::LIBRARY;
        self.flags |= other.flags & (F::RETURNS_TWICE | F::NO_INLINE | F::NO_IPA);
        if (self.flags & other.flags).contains(F::LIBRARY) {
            // Both describe the one standard function.
            self.flags |= other.flags & promises;
            self.size_parameters = self.size_parameters.max(other.size_parameters);
            return;
        }
        self.flags -= promises - other.flags;
        if self.size_parameters != other.size_parameters {
            self.size_parameters = 0;
        }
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
            home: Home::default(),
            declaration: None,
            notes: Notes::default(),
        }
    }

    /// For a symbol that is in no table.
    pub fn named(self, name: String) -> Symbol {
        Symbol { name, ..self }
    }

    /// A copy of all but what it names, which may be large.
    pub fn with_kind(&self, kind: SymbolKind) -> Symbol {
        Symbol { name: self.name.clone(), section: self.section.clone(), notes: self.notes.clone(), kind, ..*self }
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
