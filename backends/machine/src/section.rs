//! Sections, and the names that each format gives to the usual ones.

use crate::{Format, SymbolId};
use cranelift_entity::entity_impl;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SectionId(u32);
entity_impl!(SectionId, "section");

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    pub name: String,
    pub kind: SectionKind,
    pub flags: SectionFlags,
    /// The size of the entries of a section that is `MERGE`.
    pub entry_size: u32,
    pub comdat: Option<Comdat>,
    /// Tells apart sections that have one name.
    pub unique: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SectionKind {
    Bytes,
    /// Takes no room in the file.
    Zeros,
    Note,
    InitArray,
    FiniArray,
    PreinitArray,
    /// Any other ELF `sh_type`.
    Elf(u32),
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct SectionFlags: u16 {
        /// Part of the running program.
        const ALLOCATE = 1 << 0;
        const WRITE = 1 << 1;
        const EXECUTE = 1 << 2;
        const THREAD_LOCAL = 1 << 3;
        /// The linker may keep one of each set of equal entries.
        const MERGE = 1 << 4;
        /// The entries to merge are strings.
        const STRINGS = 1 << 5;
        /// Survives the linker's garbage collection.
        const RETAIN = 1 << 6;
        /// Left out of the linker's output.
        const EXCLUDE = 1 << 7;
        /// COFF: shared between processes.
        const SHARED = 1 << 8;
    }
}

impl SectionKind {
    /// As an ELF `.section` directive spells them.
    pub const ELF_NAMES: [(&str, SectionKind); 6] = [
        ("progbits", SectionKind::Bytes),
        ("nobits", SectionKind::Zeros),
        ("note", SectionKind::Note),
        ("init_array", SectionKind::InitArray),
        ("fini_array", SectionKind::FiniArray),
        ("preinit_array", SectionKind::PreinitArray),
    ];
}

impl SectionFlags {
    /// As an ELF `.section` directive spells them.
    pub const ELF_LETTERS: [(u8, SectionFlags); 8] = [
        (b'a', SectionFlags::ALLOCATE),
        (b'w', SectionFlags::WRITE),
        (b'x', SectionFlags::EXECUTE),
        (b'M', SectionFlags::MERGE),
        (b'S', SectionFlags::STRINGS),
        (b'T', SectionFlags::THREAD_LOCAL),
        (b'R', SectionFlags::RETAIN),
        (b'e', SectionFlags::EXCLUDE),
    ];
}

/// Marks a section of which the linker keeps one copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comdat {
    /// Names the group. `None` takes COFF's rule: the first symbol that the section defines.
    pub key: Option<SymbolId>,
    pub selection: Selection,
}

/// Which copy a COFF linker keeps. ELF has only `Any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Selection {
    Any,
    NoDuplicates,
    SameSize,
    SameContents,
    Largest,
}

/// What a section is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Text,
    ReadOnly,
    /// Constant once the loader has relocated it.
    RelocatedReadOnly,
    /// Unaligned strings of bytes, each with one null, at its end, that the linker may merge.
    Strings,
    /// Constants of this size and alignment, without relocations, that the linker may merge.
    Constants(u8),
    Data,
    Zeros,
    ThreadData,
    ThreadZeros,
    /// Pointers to functions, with their priority; 65535 where there is none.
    Constructors(u16),
    Destructors(u16),
}

impl Section {
    pub fn new(name: impl Into<String>, kind: SectionKind, flags: SectionFlags) -> Section {
        Section { name: name.into(), kind, flags, entry_size: 0, comdat: None, unique: None }
    }

    /// The section that GCC would use.
    pub fn standard(format: Format, role: Role) -> Section {
        match format {
            Format::Elf => Section::standard_elf(role),
            Format::Coff => Section::standard_coff(role),
        }
    }

    /// A section for one symbol alone, as `-ffunction-sections` and `-fdata-sections` make.
    pub fn separate(format: Format, role: Role, symbol: &str) -> Section {
        let mut section = Section::standard(format, role);
        if !section.flags.contains(SectionFlags::MERGE) {
            section.name.push(format.traits().section_separator);
            section.name.push_str(symbol);
        }
        section
    }

    /// The section that `__attribute__((section(name)))` asks for, to hold something of this role.
    pub fn named(format: Format, role: Role, name: &str) -> Section {
        let implied = Section::implied(format, name);
        let flags = Section::standard(format, role).flags - SectionFlags::MERGE - SectionFlags::STRINGS;
        let is_ordinary = implied.kind == SectionKind::Bytes;
        // Data that a program puts in `.text` is code, for GNU as too.
        let kept = if is_ordinary { implied.flags & SectionFlags::EXECUTE } else { implied.flags };
        Section { flags: flags | kept, ..implied }
    }

    /// What an assembler takes a section to be when it is given only the name.
    pub fn implied(format: Format, name: &str) -> Section {
        let is =
            |stem: &str| name.strip_prefix(stem).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']));
        let like = |role| Section { name: name.to_owned(), ..Section::standard(format, role) };
        let plain = |kind, flags| Section::new(name, kind, flags);
        match format {
            _ if is(".text") => like(Role::Text),
            _ if is(".bss") => like(Role::Zeros),
            _ if is(".data") => like(Role::Data),
            _ if name.starts_with(".debug_") => plain(SectionKind::Bytes, SectionFlags::empty()),
            Format::Coff if name == ".drectve" => plain(SectionKind::Bytes, SectionFlags::empty()),
            Format::Coff if is(".rdata") || is(".pdata") || is(".xdata") => like(Role::ReadOnly),
            Format::Coff => like(Role::Data),
            Format::Elf if name == ".init" || name == ".fini" => like(Role::Text),
            Format::Elf if is(".rodata") => like(Role::ReadOnly),
            Format::Elf if is(".tdata") => like(Role::ThreadData),
            Format::Elf if is(".tbss") => like(Role::ThreadZeros),
            Format::Elf if is(".init_array") => like(Role::Constructors(u16::MAX)),
            Format::Elf if is(".fini_array") => like(Role::Destructors(u16::MAX)),
            Format::Elf if is(".preinit_array") => plain(SectionKind::PreinitArray, WRITABLE),
            Format::Elf if is(".note") && name != ".note.GNU-stack" => plain(SectionKind::Note, SectionFlags::empty()),
            Format::Elf => plain(SectionKind::Bytes, SectionFlags::empty()),
        }
    }

    /// Makes this a section of which the linker keeps one for each name of `key`, which it should define.
    pub fn one_of(self, key: SymbolId) -> Section {
        Section { comdat: Some(Comdat { key: Some(key), selection: Selection::Any }), ..self }
    }

    fn standard_elf(role: Role) -> Section {
        let merged = |name: String, entry_size, flags| Section {
            entry_size,
            ..Section::new(name, SectionKind::Bytes, SectionFlags::ALLOCATE | SectionFlags::MERGE | flags)
        };
        let ranked = |stem: &str, priority| match priority {
            u16::MAX => stem.to_owned(),
            _ => format!("{stem}.{priority:05}"),
        };
        match role {
            Role::Text => Section::new(".text", SectionKind::Bytes, SectionFlags::ALLOCATE | SectionFlags::EXECUTE),
            Role::ReadOnly => Section::new(".rodata", SectionKind::Bytes, SectionFlags::ALLOCATE),
            Role::RelocatedReadOnly => Section::new(".data.rel.ro", SectionKind::Bytes, WRITABLE),
            Role::Strings => merged(".rodata.str1.1".to_owned(), 1, SectionFlags::STRINGS),
            Role::Constants(size) => merged(format!(".rodata.cst{size}"), size.into(), SectionFlags::empty()),
            Role::Data => Section::new(".data", SectionKind::Bytes, WRITABLE),
            Role::Zeros => Section::new(".bss", SectionKind::Zeros, WRITABLE),
            Role::ThreadData => Section::new(".tdata", SectionKind::Bytes, WRITABLE | SectionFlags::THREAD_LOCAL),
            Role::ThreadZeros => Section::new(".tbss", SectionKind::Zeros, WRITABLE | SectionFlags::THREAD_LOCAL),
            Role::Constructors(rank) => Section::new(ranked(".init_array", rank), SectionKind::InitArray, WRITABLE),
            Role::Destructors(rank) => Section::new(ranked(".fini_array", rank), SectionKind::FiniArray, WRITABLE),
        }
    }

    fn standard_coff(role: Role) -> Section {
        // MinGW's start-up code runs `.ctors` from the end, so its numbers count down.
        let ranked = |stem: &str, priority| match priority {
            u16::MAX => stem.to_owned(),
            _ => format!("{stem}.{:05}", u16::MAX - priority),
        };
        match role {
            Role::Text | Role::Data | Role::Zeros => Section::standard_elf(role),
            Role::ReadOnly | Role::RelocatedReadOnly | Role::Strings | Role::Constants(_) => {
                Section::new(".rdata", SectionKind::Bytes, SectionFlags::ALLOCATE)
            }
            Role::ThreadData | Role::ThreadZeros => Section::new(".tls$", SectionKind::Bytes, WRITABLE),
            Role::Constructors(rank) => Section::new(ranked(".ctors", rank), SectionKind::Bytes, WRITABLE),
            Role::Destructors(rank) => Section::new(ranked(".dtors", rank), SectionKind::Bytes, WRITABLE),
        }
    }
}

const WRITABLE: SectionFlags = SectionFlags::ALLOCATE.union(SectionFlags::WRITE);
