//! One translation unit.

use crate::debug::DebugInfo;
use crate::source::SourceFacts;
use crate::{Body, ModuleFlags, Position, SymbolId, SymbolKind, SymbolTable};
use crate::{Data, DataFlags, FunctionInfo, Linkage, Symbol, SymbolFlags, Visibility};
use cranelift_codegen::entity::EntityRef;

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// The canonical triple. Lowering has applied its ABI, so a module cannot change targets.
    pub triple: String,
    /// The main source file, as the object's file symbol names it.
    pub source_name: String,
    /// The path, less its extension, of files that go with the output. It is not stored.
    pub output_stem: String,
    pub flags: ModuleFlags,
    /// The CPU features that every function may use, in GCC's spelling.
    pub features: Vec<String>,
    /// The files that positions refer to.
    pub files: Vec<String>,
    pub symbols: SymbolTable,
    /// Kept apart from the symbols, so that threads can edit bodies while they share the table.
    pub bodies: Bodies,
    /// File-scope `asm` statements, in source order.
    pub assembly: Vec<String>,
    /// The libraries that `#pragma comment(lib, …)` names.
    pub libraries: Vec<String>,
    /// The registers of global register variables, which only inline assembly may touch.
    pub reserved_registers: Vec<String>,
    /// What `-g` asks for.
    pub debug: Option<Box<DebugInfo>>,
    /// What plugins ask for. A module that has annotations has this too.
    pub source: Option<Box<SourceFacts>>,
}

/// The flags for a module that holds code of both kinds.
pub fn allowed_by_both(a: ModuleFlags, b: ModuleFlags) -> ModuleFlags {
    // These let passes assume more. All others make them assume less.
    let licences = ModuleFlags::FAST_MATH | ModuleFlags::NO_MATH_ERRNO;
    ((a | b) - licences) | (a & b)
}

impl Module {
    /// The path of a position's file, if it is known.
    pub fn path_of(&self, position: Position) -> Option<&str> {
        self.files.get(position.file.index()).filter(|_| position.is_known()).map(String::as_str)
    }

    pub fn is_defined(&self, id: SymbolId) -> bool {
        match &self.symbols[id].kind {
            SymbolKind::Function(_) => self.bodies.get(id).is_some(),
            SymbolKind::Data(data) => data.initializer.is_some(),
            SymbolKind::Alias(_) | SymbolKind::IndirectFunction(_) => true,
            SymbolKind::Label { .. } => false,
        }
    }

    /// Turns a definition into a declaration. Ids stay valid, and an unused declaration reaches no object file.
    pub fn undefine(&mut self, id: SymbolId) {
        self.bodies.take(id);
        if let SymbolKind::Data(data) = &mut self.symbols[id].kind {
            data.initializer = None;
        }
    }

    /// What an alias stands for in the end; any other symbol itself.
    pub fn resolve_alias(&self, id: SymbolId) -> SymbolId {
        let next =
            |&id: &SymbolId| if let SymbolKind::Alias(target) = self.symbols[id].kind { Some(target) } else { None };
        // The bound ends a cycle, which layout then reports.
        std::iter::successors(Some(id), next).take(self.symbols.len()).last().unwrap_or(id)
    }

    /// The symbol as a module that does not define it would have it.
    pub fn declaration_of(&self, id: SymbolId) -> Symbol {
        let symbol = &self.symbols[id];
        let kind = match &self.symbols[self.resolve_alias(id)].kind {
            SymbolKind::Function(info) if symbol.function().is_some() => {
                SymbolKind::Function(FunctionInfo { constructor: None, destructor: None, ..info.clone() })
            }
            SymbolKind::Data(Data { size, flags, thread_local, .. }) => {
                let flags = *flags & DataFlags::READ_ONLY;
                SymbolKind::Data(Data { size: *size, flags, thread_local: *thread_local, initializer: None })
            }
            SymbolKind::Label { .. } => SymbolKind::Data(Data::default()),
            _ => SymbolKind::Function(FunctionInfo::default()),
        };
        let mut declaration = symbol.with_kind(kind);
        if self.is_defined(id) || symbol.linkage != Linkage::Weak {
            declaration.linkage = Linkage::External;
        }
        if self.is_defined(id) {
            declaration.flags -= SymbolFlags::USED | SymbolFlags::RETAIN | SymbolFlags::DLL_EXPORT;
            declaration.flags.set(SymbolFlags::INTERPOSABLE, symbol.visibility == Visibility::Default);
        }
        declaration
    }

    /// Calls `visit` with each symbol that the definition of `id` refers to, perhaps more than once.
    pub fn for_each_reference(&self, id: SymbolId, mut visit: impl FnMut(SymbolId)) {
        match &self.symbols[id].kind {
            SymbolKind::Function(_) => {
                self.bodies.get(id).into_iter().for_each(|body| body.for_each_symbol(&mut visit))
            }
            SymbolKind::Data(data) => {
                data.initializer.iter().flat_map(|contents| &contents.relocations).for_each(|to| visit(to.symbol));
            }
            SymbolKind::Alias(target) | SymbolKind::IndirectFunction(target) => visit(*target),
            SymbolKind::Label { .. } => {}
        }
    }
}

/// The body of each defined function.
#[derive(Clone, Debug, Default)]
pub struct Bodies(Vec<Option<Box<Body>>>);

impl Bodies {
    pub fn get(&self, id: SymbolId) -> Option<&Body> {
        self.0.get(id.index())?.as_deref()
    }

    pub fn get_mut(&mut self, id: SymbolId) -> Option<&mut Body> {
        self.0.get_mut(id.index())?.as_deref_mut()
    }

    pub fn insert(&mut self, id: SymbolId, body: Box<Body>) {
        if self.0.len() <= id.index() {
            self.0.resize_with(id.index() + 1, || None);
        }
        self.0[id.index()] = Some(body);
    }

    pub fn take(&mut self, id: SymbolId) -> Option<Box<Body>> {
        self.0.get_mut(id.index())?.take()
    }

    /// In the order of the symbols.
    pub fn iter(&self) -> impl Iterator<Item = (SymbolId, &Body)> {
        self.0.iter().enumerate().filter_map(|(index, body)| Some((SymbolId::new(index), body.as_deref()?)))
    }

    /// In the order of the symbols.
    pub fn iter_mut(&mut self) -> impl Iterator<Item = (SymbolId, &mut Body)> {
        self.0.iter_mut().enumerate().filter_map(|(index, body)| Some((SymbolId::new(index), body.as_deref_mut()?)))
    }
}
