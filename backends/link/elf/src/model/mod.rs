//! The state of a link: objects, sections and symbols, which refer to one another by index.

mod symbol;

pub(crate) use symbol::{Definition, Import, Symbol};

use crate::dynamic::Dynamic;
use crate::frames::FrameIndex;
use crate::layout::{Output, Segment};
use crate::notes::Properties;
use crate::options::Options;
use crate::provided::Provided;
use crate::reports::Journal;
use crate::resolve::Library;
use crate::tables::Tables;
use cranelift_entity::{PrimaryMap, entity_impl};
use gantry_link_core::messages::Origin;
use object::elf;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::Range;

macro_rules! indices {
    ($($id:ident),*) => {$(
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $id(u32);
        entity_impl!($id);
    )*};
}

indices!(ObjectId, SectionId, SymbolId, GroupId, LibraryId, OutputId);

/// The owner of what the linker makes.
pub(crate) const LINKER: ObjectId = ObjectId(0);
/// What a relocation without a symbol refers to. Its address is zero.
pub(crate) const NO_SYMBOL: SymbolId = SymbolId(0);

pub(crate) const ALLOCATED: u64 = elf::SHF_ALLOC as u64;
pub(crate) const WRITABLE: u64 = elf::SHF_WRITE as u64;
pub(crate) const EXECUTABLE: u64 = elf::SHF_EXECINSTR as u64;
pub(crate) const THREAD_LOCAL: u64 = elf::SHF_TLS as u64;

pub(crate) struct Link<'a> {
    pub options: &'a Options,
    pub objects: PrimaryMap<ObjectId, Object<'a>>,
    pub sections: PrimaryMap<SectionId, Section<'a>>,
    /// Local and global ones alike.
    pub symbols: PrimaryMap<SymbolId, Symbol<'a>>,
    /// By `name`, or by `name@version` for a version other than the default.
    pub globals: FxHashMap<&'a [u8], SymbolId>,
    pub groups: PrimaryMap<GroupId, Group>,
    pub libraries: PrimaryMap<LibraryId, Library<'a>>,
    /// The libraries that the output names, in the order in which they are searched.
    pub needed: Vec<LibraryId>,
    /// Symbols that options and scripts name, whose sections are kept.
    pub roots: Vec<SymbolId>,
    pub entry: Option<&'a str>,
    /// What `.gnu.warning.NAME` sections say of a use of each symbol.
    pub symbol_warnings: FxHashMap<SymbolId, &'a [u8]>,
    pub provided: Provided,
    pub properties: Properties,
    pub frame_index: FrameIndex,
    pub tables: Tables,
    pub dynamic: Dynamic<'a>,
    pub outputs: PrimaryMap<OutputId, Output<'a>>,
    pub segments: Vec<Segment>,
    pub journal: Journal,
}

pub(crate) struct Object<'a> {
    pub origin: Origin<'a>,
    /// Sections are laid out in the order of this number, and then of their indices.
    pub position: usize,
    /// The indices of its local symbols.
    pub locals: Range<usize>,
    /// `e_flags`.
    pub flags: u32,
    /// What its `.note.GNU-stack` says, if it has one.
    pub executable_stack: Option<bool>,
    pub property_notes: Vec<&'a [u8]>,
    /// RISC-V's attributes.
    pub attributes: &'a [u8],
}

pub(crate) struct Section<'a> {
    pub name: &'a [u8],
    pub object: ObjectId,
    pub kind: u32,
    pub flags: u64,
    pub alignment: u64,
    pub entry_size: u64,
    pub size: u64,
    /// Empty for zeros, and for a table until it is written.
    pub data: Cow<'a, [u8]>,
    /// In the order of their offsets. Each is of a known kind, and lies inside the data.
    pub relocations: Vec<Relocation>,
    /// The section that this one describes, and shares its fate and order with.
    pub linked: Option<SectionId>,
    pub group: Option<GroupId>,
    pub state: State,
    pub output: Option<OutputId>,
    /// Outside memory and under `-r`, the offset in the output section.
    pub address: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Live,
    /// Nothing uses it, or its contents have moved to another section.
    Unused,
    /// A script or another copy of its group has thrown it away, so a reference to it is a fault.
    Discarded,
}

#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub offset: u64,
    pub addend: i64,
    pub symbol: SymbolId,
    pub kind: u32,
}

pub(crate) struct Group {
    pub signature: SymbolId,
    pub flags: u32,
    pub members: Vec<SectionId>,
}

impl<'a> Object<'a> {
    pub fn new(origin: Origin<'a>, position: usize) -> Object<'a> {
        let (executable_stack, property_notes) = (None, Vec::new());
        Object { origin, position, locals: 0..0, flags: 0, executable_stack, property_notes, attributes: &[] }
    }
}

impl<'a> Section<'a> {
    pub fn new(name: &'a [u8], object: ObjectId, kind: u32, flags: u64, alignment: u64) -> Section<'a> {
        Section {
            name,
            object,
            kind,
            flags,
            alignment,
            entry_size: 0,
            size: 0,
            data: Cow::Borrowed(&[]),
            relocations: Vec::new(),
            linked: None,
            group: None,
            state: State::Live,
            output: None,
            address: 0,
        }
    }

    pub fn set_data(&mut self, data: impl Into<Cow<'a, [u8]>>) {
        self.data = data.into();
        self.size = self.data.len() as u64;
    }

    pub fn has(&self, flag: impl Into<u64>) -> bool {
        self.flags & flag.into() != 0
    }

    pub fn is_live(&self) -> bool {
        self.state == State::Live
    }

    pub fn is_debug(&self) -> bool {
        const PREFIXES: [&[u8]; 4] = [b".debug", b".zdebug", b".stab", b".gnu.linkonce.wi."];
        !self.has(ALLOCATED) && PREFIXES.iter().any(|prefix| self.name.starts_with(prefix))
    }
}

impl<'a> Link<'a> {
    pub fn new(options: &'a Options) -> Link<'a> {
        Link {
            options,
            objects: [Object::new(Origin::LINKER, 0)].into_iter().collect(),
            sections: crate::made::sections(options),
            symbols: [Symbol::local(b"", Definition::Absolute, 0, LINKER)].into_iter().collect(),
            globals: FxHashMap::default(),
            groups: PrimaryMap::new(),
            libraries: PrimaryMap::new(),
            needed: Vec::new(),
            roots: Vec::new(),
            entry: None,
            symbol_warnings: FxHashMap::default(),
            provided: Provided::default(),
            properties: Properties::default(),
            frame_index: FrameIndex::default(),
            tables: Tables::default(),
            dynamic: Dynamic::default(),
            outputs: PrimaryMap::new(),
            segments: Vec::new(),
            journal: Journal { warnings: options.warnings.clone(), ..Journal::default() },
        }
    }

    pub fn find(&self, name: impl AsRef<[u8]>) -> Option<SymbolId> {
        self.globals.get(name.as_ref()).copied()
    }

    pub fn find_defined(&self, name: impl AsRef<[u8]>) -> Option<SymbolId> {
        self.find(name).filter(|id| self.symbols[*id].is_defined())
    }

    /// The global symbol of this name, which is made if it is new.
    pub fn global(&mut self, key: &'a [u8]) -> SymbolId {
        *self.globals.entry(key).or_insert_with(|| {
            let at = key.iter().position(|byte| *byte == b'@');
            let (name, version) = at.map_or((key, None), |at| (&key[..at], Some(&key[at + 1..])));
            let undefined = Symbol::local(name, Definition::Undefined, 0, LINKER);
            self.symbols.push(Symbol { version, binding: elf::STB_WEAK, ..undefined })
        })
    }

    pub fn global_ids(&self) -> Vec<SymbolId> {
        self.symbols.iter().filter(|(_, symbol)| symbol.is_global()).map(|(id, _)| id).collect()
    }

    /// The live sections, in the order of the link line.
    pub fn live_sections(&self) -> Vec<SectionId> {
        let mut live: Vec<_> = self.sections.keys().filter(|id| self.sections[*id].is_live()).collect();
        live.sort_by_key(|id| self.objects[self.sections[*id].object].position);
        live
    }

    /// Whether the output has tables for the loader.
    pub fn is_dynamic(&self) -> bool {
        self.options.is_position_independent() || !self.needed.is_empty()
    }

    /// Where the definition itself is, whatever the PLT holds.
    pub fn definition_address(&self, symbol: &Symbol) -> u64 {
        match symbol.definition {
            Definition::In(section) => self.sections[section].address.wrapping_add(symbol.value),
            Definition::Absolute | Definition::Computed { .. } => symbol.value,
            Definition::Undefined | Definition::Imported | Definition::Common { .. } => 0,
        }
    }

    /// Whether it is defined in a section that the output lacks.
    pub fn is_dropped(&self, symbol: &Symbol) -> bool {
        symbol.section().is_some_and(|section| !self.sections[section].is_live())
    }

    pub fn warn(&mut self, warning: String) {
        self.journal.warnings.push(warning);
    }
}
