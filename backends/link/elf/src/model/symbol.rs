//! A symbol of the link, and what it stands for.

use super::{LibraryId, ObjectId, OutputId, SectionId};
use object::elf;

#[derive(Clone)]
pub(crate) struct Symbol<'a> {
    pub name: &'a [u8],
    /// What follows `@` or `@@` in the object.
    pub version: Option<&'a [u8]>,
    pub is_default_version: bool,
    pub definition: Definition,
    pub value: u64,
    pub size: u64,
    pub kind: u8,
    /// Without a definition in the link, it is weak until a strong reference comes.
    pub binding: u8,
    /// `st_other`: the visibility, and the processor's bits.
    pub other: u8,
    /// The object that defines it, or else the first that refers to it.
    pub object: ObjectId,
    /// The shared library's definition, which stays after a variable is copied into the program.
    pub import: Option<Import>,
    /// Whether an object or an option names it.
    pub is_referenced: bool,
    /// Whether a shared library cannot do without it.
    pub is_needed_by_library: bool,
    pub is_wanted: bool,
    pub is_assigned_by_script: bool,
    pub is_exported: bool,
    /// Whether a version script or an option has made a global symbol local.
    pub is_localized: bool,
    /// Whether the loader chooses its definition.
    pub is_preemptible: bool,
    /// Whether its entry in the PLT stands for its address everywhere.
    pub has_canonical_entry: bool,
    pub version_index: u16,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Definition {
    Undefined,
    Imported,
    /// The value is the alignment.
    Common {
        is_large: bool,
    },
    /// The value is the offset.
    In(SectionId),
    Absolute,
    /// The layout gives the value. An address moves with the file when it is loaded, and a number does not.
    Computed {
        is_address: bool,
        output: Option<OutputId>,
    },
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Import {
    pub library: LibraryId,
    /// In the library's table of symbols.
    pub index: u32,
}

impl<'a> Symbol<'a> {
    pub fn local(name: &'a [u8], definition: Definition, value: u64, object: ObjectId) -> Symbol<'a> {
        Symbol {
            name,
            version: None,
            is_default_version: false,
            definition,
            value,
            size: 0,
            kind: elf::STT_NOTYPE,
            binding: elf::STB_LOCAL,
            other: elf::STV_DEFAULT,
            object,
            import: None,
            is_referenced: false,
            is_needed_by_library: false,
            is_wanted: false,
            is_assigned_by_script: false,
            is_exported: false,
            is_localized: false,
            is_preemptible: false,
            has_canonical_entry: false,
            version_index: elf::VER_NDX_GLOBAL,
        }
    }

    pub fn is_global(&self) -> bool {
        self.binding != elf::STB_LOCAL
    }

    pub fn is_weak(&self) -> bool {
        self.binding == elf::STB_WEAK
    }

    /// Whether the output holds its definition.
    pub fn is_defined(&self) -> bool {
        !matches!(self.definition, Definition::Undefined | Definition::Imported)
    }

    pub fn is_function(&self) -> bool {
        matches!(self.kind, elf::STT_FUNC | elf::STT_GNU_IFUNC)
    }

    /// Whether this link must arrange for its resolver to be called.
    pub fn is_own_indirect_function(&self) -> bool {
        self.kind == elf::STT_GNU_IFUNC && self.is_defined() && !self.is_preemptible
    }

    pub fn section(&self) -> Option<SectionId> {
        if let Definition::In(section) = self.definition { Some(section) } else { None }
    }

    pub fn visibility(&self) -> u8 {
        self.other & 3
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.visibility(), elf::STV_HIDDEN | elf::STV_INTERNAL)
    }

    /// The narrower of the two visibilities wins.
    pub fn restrict(&mut self, visibility: u8) {
        let breadth = |visibility: u8| visibility.wrapping_sub(1);
        if breadth(visibility) < breadth(self.visibility()) {
            self.other = self.other & !3 | visibility;
        }
    }
}
