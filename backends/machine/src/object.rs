//! The description of a whole object file.

use crate::{
    Architecture, Encoded, Error, Format, Fragment, Origin, Role, Section, SectionId, SourceFile, Symbol, SymbolId,
    SymbolKind,
};
use cranelift_entity::{EntityRef, PrimaryMap};
use gantry_targets::CpuFeatures;
use rustc_hash::FxHashMap;

#[derive(Debug)]
pub struct Object {
    pub format: Format,
    pub architecture: Architecture,
    /// What its code may use. A RISC-V object records them.
    pub features: CpuFeatures,
    /// What the object's file symbol says.
    pub source_name: String,
    /// Names are unique. Add symbols here directly, or through [`Object::symbol_named`].
    pub symbols: PrimaryMap<SymbolId, Symbol>,
    /// Add them through [`Object::section`]. One that no fragment enters reaches no file.
    pub sections: PrimaryMap<SectionId, Section>,
    /// The contents, in order.
    pub parts: Vec<Part>,
    /// The files that line marks name. File 0 is the main source, with the directory of the compilation.
    pub files: Vec<SourceFile>,
    /// The libraries that the object asks a COFF linker for.
    pub libraries: Vec<String>,
    /// The names of the assembly sources that an [`Origin`] can refer to.
    pub inputs: Vec<String>,
    /// ELF: the other names, such as `name@@VERSION`, that `.symver` gives to symbols.
    pub versions: Vec<(SymbolId, String)>,
    /// What the assembler accepted but thinks doubtful.
    pub warnings: Vec<Error>,
    /// Covers the first `indexed` symbols: most objects never look one up by name.
    symbols_by_name: FxHashMap<String, SymbolId>,
    indexed: usize,
    sections_by_name: FxHashMap<(String, Option<SymbolId>, Option<u32>), SectionId>,
}

#[derive(Debug)]
pub enum Part {
    Symbolic(Fragment),
    /// Ready to be written, but not to be printed.
    Encoded(Encoded),
}

impl Object {
    /// An empty object for x86-64.
    pub fn new(format: Format, source_name: impl Into<String>) -> Object {
        Object {
            format,
            architecture: Architecture::X86_64,
            features: CpuFeatures::default(),
            source_name: source_name.into(),
            symbols: PrimaryMap::new(),
            sections: PrimaryMap::new(),
            parts: Vec::new(),
            files: Vec::new(),
            libraries: Vec::new(),
            inputs: Vec::new(),
            versions: Vec::new(),
            warnings: Vec::new(),
            symbols_by_name: FxHashMap::default(),
            indexed: 0,
            sections_by_name: FxHashMap::default(),
        }
    }

    pub fn for_target(target: &gantry_targets::Target, source_name: impl Into<String>) -> Object {
        let features = CpuFeatures::baseline(target.architecture);
        Object { architecture: target.architecture, features, ..Object::new(target.backend, source_name) }
    }

    pub fn error(&self, origin: Origin, message: impl ToString) -> Error {
        let location = (origin.line != 0).then(|| (self.inputs[origin.input as usize].clone(), origin.line));
        Error { location, message: message.to_string() }
    }

    pub fn redefinition(&self, symbol: SymbolId) -> String {
        format!("the symbol '{}' is already defined", self.symbols[symbol].name)
    }

    /// What a COFF object's `.drectve` section must say of its exports and libraries.
    pub fn linker_directives(&self) -> Vec<String> {
        let exports = self.symbols.values().filter(|symbol| symbol.exported).map(|symbol| {
            let data = if symbol.kind == SymbolKind::Function { "" } else { ",data" };
            format!(" -export:\"{}\"{data}", symbol.name)
        });
        exports.chain(self.libraries.iter().map(|library| format!(" -defaultlib:\"{library}\""))).collect()
    }

    pub fn push(&mut self, fragment: Fragment) {
        self.parts.push(Part::Symbolic(fragment));
    }

    /// Adds a section, or finds the one that has its name and group and adds its flags to that.
    pub fn section(&mut self, section: Section) -> SectionId {
        let key = (section.name.clone(), section.comdat.and_then(|comdat| comdat.key), section.unique);
        let flags = section.flags;
        let id = *self.sections_by_name.entry(key).or_insert_with(|| self.sections.push(section));
        self.sections[id].flags |= flags;
        id
    }

    pub fn standard_section(&mut self, role: Role) -> SectionId {
        self.section(Section::standard(self.format, role))
    }

    /// The section of this name that is in no group.
    pub fn find_section(&self, name: &str) -> Option<SectionId> {
        self.sections_by_name.get(&(name.to_owned(), None, None)).copied()
    }

    pub fn find_symbol(&mut self, name: &str) -> Option<SymbolId> {
        for id in (self.indexed..self.symbols.len()).map(SymbolId::new) {
            self.symbols_by_name.entry(self.symbols[id].name.clone()).or_insert(id);
        }
        self.indexed = self.symbols.len();
        self.symbols_by_name.get(name).copied()
    }

    /// Finds the symbol, or adds one about which nothing is known.
    pub fn symbol_named(&mut self, name: &str) -> SymbolId {
        self.find_symbol(name).unwrap_or_else(|| self.symbols.push(Symbol { name: name.into(), ..Symbol::default() }))
    }
}
