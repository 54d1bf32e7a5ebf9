//! The state of a link: objects, chunks and symbols, which refer to one another by index.

use crate::directives::SectionChange;
use crate::exports::Export;
use crate::imports::{DllTables, Import};
use crate::options::Options;
use crate::scripts::Neighbour;
use crate::whole_program::Loaded;
use cranelift_entity::{PrimaryMap, entity_impl};
use gantry_link_core::Linked;
use gantry_link_core::archive::{Archive, ArchiveId};
use gantry_link_core::messages::Origin;
pub(crate) use gantry_link_core::messages::text;
use gantry_link_core::script::Script;
use gantry_link_core::store::Store;
use gantry_resources::Resource;
use object::pe;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::ops::{Index, IndexMut};

pub(crate) const CODE: u32 = pe::IMAGE_SCN_CNT_CODE | pe::IMAGE_SCN_MEM_EXECUTE | pe::IMAGE_SCN_MEM_READ;
pub(crate) const READ_ONLY: u32 = pe::IMAGE_SCN_CNT_INITIALIZED_DATA | pe::IMAGE_SCN_MEM_READ;
pub(crate) const WRITABLE: u32 = READ_ONLY | pe::IMAGE_SCN_MEM_WRITE;
pub(crate) const ZEROED: u32 = pe::IMAGE_SCN_CNT_UNINITIALIZED_DATA | pe::IMAGE_SCN_MEM_READ | pe::IMAGE_SCN_MEM_WRITE;

pub(crate) const LOAD_CONFIGURATION: &[u8] = b"_load_config_used";

pub(crate) struct Linker<'a> {
    pub options: Options,
    pub store: &'a Store,
    pub objects: Vec<Object<'a>>,
    pub chunks: Vec<Chunk<'a>>,
    pub symbols: Vec<Symbol<'a>>,
    pub globals: FxHashMap<&'a [u8], SymbolId>,
    pub archives: PrimaryMap<ArchiveId, Archive<'a>>,
    /// The archives, each time that one is named.
    pub searched: Vec<ArchiveId>,
    /// Where each group that is being read starts among them.
    pub open_groups: Vec<usize>,
    /// What the DLLs on the line export and has not been imported yet, with how many archives come before each.
    pub offers: FxHashMap<&'a [u8], (Import<'a>, usize)>,
    /// Symbols that something refers to, in the order of their first references.
    pub wanted: Vec<SymbolId>,
    /// Symbols that must be defined and kept, with what asks for each.
    pub roots: Vec<(SymbolId, &'static str)>,
    pub entry: Option<SymbolId>,
    /// Libraries that objects ask for, with the object that asks.
    pub default_libraries: Vec<(String, ObjectId)>,
    /// From `/alternatename`: a symbol, the one that stands in if nothing defines it, and the object that asks.
    pub alternate_names: Vec<(String, String, ObjectId)>,
    pub section_changes: Vec<SectionChange>,
    pub manifest_dependencies: Vec<String>,
    /// What the scripts and the version scripts say.
    pub script: Script<'a>,
    pub neighbours: Vec<Neighbour<'a>>,
    pub common_alignments: FxHashMap<Vec<u8>, u32>,
    pub dlls: FxHashMap<String, DllTables>,
    pub exports: Vec<Export>,
    pub resources: Vec<Resource>,
    pub loaded: Vec<Loaded<'a>>,
    /// For each chunk of an optimized object, a chunk of the object that it stands for.
    pub stand_ins: FxHashMap<ChunkId, ChunkId>,
    pub errors: Vec<String>,
    pub report: Linked,
}

pub(crate) struct Object<'a> {
    pub origin: Origin<'a>,
    /// Import tables are laid out by this number, and then by member name.
    pub group: usize,
}

pub(crate) struct Chunk<'a> {
    pub name: &'a [u8],
    /// Empty for zeros.
    pub data: Cow<'a, [u8]>,
    pub size: u32,
    pub alignment: u32,
    pub characteristics: u32,
    pub object: ObjectId,
    pub relocations: Vec<Relocation>,
    /// The chunks that are kept whenever this one is.
    pub companions: Vec<ChunkId>,
    pub retention: Retention,
    /// The symbol by which copies of a COMDAT section are known.
    pub leader: Option<&'a [u8]>,
    pub edge: Edge,
    pub is_live: bool,
    /// The relative address and the output section's number (from 1), once they are known.
    pub address: u32,
    pub section: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Retention {
    /// Kept unless sections are collected.
    Ordinary,
    /// Kept only for a reference or as a companion.
    OnDemand,
    /// Never kept: a COMDAT that lost, or a note to the linker.
    Discarded,
}

/// Puts a chunk before or after the others of its kind.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Edge {
    First,
    Inside,
    Last,
}

/// The addend is in the chunk's data.
#[derive(Clone, Copy)]
pub(crate) struct Relocation {
    pub offset: u32,
    pub kind: u16,
    pub target: SymbolId,
}

pub(crate) struct Symbol<'a> {
    pub name: &'a [u8],
    pub definition: Definition,
    /// The object that defines it.
    pub object: ObjectId,
    pub is_global: bool,
    pub is_wanted: bool,
    /// Whether it stands for a variable in a DLL, so that references to it must be patched at start-up.
    pub is_auto_imported: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definition {
    Undefined,
    At {
        chunk: ChunkId,
        offset: u32,
    },
    Absolute(u64),
    ImageBase,
    Common {
        size: u32,
    },
    /// Stands for the other symbol unless a real definition comes.
    Weak(SymbolId),
}

macro_rules! index {
    ($id:ident, $item:ident, $field:ident) => {
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $id(pub u32);
        entity_impl!($id);

        impl<'a> Index<$id> for Linker<'a> {
            type Output = $item<'a>;

            fn index(&self, id: $id) -> &$item<'a> {
                &self.$field[id.0 as usize]
            }
        }

        impl<'a> IndexMut<$id> for Linker<'a> {
            fn index_mut(&mut self, id: $id) -> &mut $item<'a> {
                &mut self.$field[id.0 as usize]
            }
        }
    };
}

index!(ObjectId, Object, objects);
index!(ChunkId, Chunk, chunks);
index!(SymbolId, Symbol, symbols);

/// The owner of what the linker makes.
pub(crate) const LINKER: ObjectId = ObjectId(0);

impl Object<'_> {
    /// Whether it is part of the C library or of a compiler's runtime.
    pub fn is_runtime(&self) -> bool {
        const NAMES: &str = "libgantry- libmingw32. libmingwex. libmoldname. libmsvcr libucrt libgcc. libgcc_eh. \
            libstdc++. libsupc++. libssp. libclang_rt. libpthread. libwinpthread. \
            crt1.o crt2.o crt2u.o dllcrt1.o dllcrt2.o crtbegin.o crtend.o";
        NAMES.split_whitespace().any(|known| self.origin.file_name().starts_with(known))
    }
}

impl<'a> Chunk<'a> {
    pub fn new(name: &'a [u8], characteristics: u32, alignment: u32, data: impl Into<Cow<'a, [u8]>>) -> Chunk<'a> {
        let data = data.into();
        Chunk {
            name,
            size: data.len() as u32,
            data,
            alignment,
            characteristics,
            object: LINKER,
            relocations: Vec::new(),
            companions: Vec::new(),
            retention: Retention::OnDemand,
            leader: None,
            edge: Edge::Inside,
            is_live: false,
            address: 0,
            section: 0,
        }
    }

    pub fn is_code(&self) -> bool {
        self.characteristics & pe::IMAGE_SCN_MEM_EXECUTE != 0
    }

    pub fn is_debug(&self) -> bool {
        self.name.starts_with(b".debug_")
    }
}

impl Relocation {
    /// A 32-bit address relative to the image's base.
    pub fn relative_address(offset: usize, target: SymbolId) -> Relocation {
        Relocation { offset: offset as u32, kind: pe::IMAGE_REL_AMD64_ADDR32NB, target }
    }
}

impl<'a> Linker<'a> {
    pub fn new(options: Options, store: &'a Store) -> Linker<'a> {
        Linker {
            options,
            store,
            objects: vec![Object { origin: Origin::LINKER, group: 0 }],
            chunks: Vec::new(),
            symbols: Vec::new(),
            globals: FxHashMap::default(),
            archives: PrimaryMap::new(),
            searched: Vec::new(),
            open_groups: Vec::new(),
            offers: FxHashMap::default(),
            wanted: Vec::new(),
            roots: Vec::new(),
            entry: None,
            default_libraries: Vec::new(),
            alternate_names: Vec::new(),
            section_changes: Vec::new(),
            manifest_dependencies: Vec::new(),
            script: Script::default(),
            neighbours: Vec::new(),
            common_alignments: FxHashMap::default(),
            dlls: FxHashMap::default(),
            exports: Vec::new(),
            resources: Vec::new(),
            loaded: Vec::new(),
            stand_ins: FxHashMap::default(),
            errors: Vec::new(),
            report: Linked::default(),
        }
    }

    pub fn add_object(&mut self, object: Object<'a>) -> ObjectId {
        self.objects.push(object);
        ObjectId(self.objects.len() as u32 - 1)
    }

    pub fn add_chunk(&mut self, chunk: Chunk<'a>) -> ChunkId {
        self.chunks.push(chunk);
        ChunkId(self.chunks.len() as u32 - 1)
    }

    pub fn add_local(&mut self, name: &'a [u8], definition: Definition, object: ObjectId) -> SymbolId {
        self.symbols.push(Symbol {
            name,
            definition,
            object,
            is_global: false,
            is_wanted: false,
            is_auto_imported: false,
        });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// A nameless symbol for the chunk's start.
    pub fn start_of(&mut self, chunk: ChunkId) -> SymbolId {
        self.add_local(b"", Definition::At { chunk, offset: 0 }, LINKER)
    }

    pub fn chunk_ids(&self) -> impl Iterator<Item = ChunkId> + use<> {
        (0..self.chunks.len() as u32).map(ChunkId)
    }

    pub fn symbol_ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    pub fn chunk_of(&self, symbol: SymbolId) -> Option<ChunkId> {
        match self[symbol].definition {
            Definition::At { chunk, .. } => Some(chunk),
            _ => None,
        }
    }

    /// The global symbol of this name, if it is defined in a chunk.
    pub fn placed(&self, name: &[u8]) -> Option<SymbolId> {
        self.globals.get(name).copied().filter(|symbol| self.chunk_of(*symbol).is_some())
    }
}
