//! The sections that the linker makes. They come first in the table, and those that stay empty are left out.

use crate::model::{ALLOCATED, EXECUTABLE, LINKER, Link, Section, SectionId, WRITABLE};
use crate::options::Options;
use cranelift_entity::{EntityRef, PrimaryMap};
use object::elf;

macro_rules! made {
    ($($made:ident: $name:literal, $kind:ident, $flags:expr, $alignment:literal, $entry_size:literal;)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub(crate) enum Made {
            $($made,)*
        }

        impl Made {
            pub const ALL: &[Made] = &[$(Made::$made,)*];
        }

        fn plain_sections<'a>() -> PrimaryMap<SectionId, Section<'a>> {
            let sections = [$(
                Section { entry_size: $entry_size, ..Section::new($name, LINKER, elf::$kind, $flags, $alignment) },
            )*];
            sections.into_iter().collect()
        }
    };
}

made! {
    Interpreter: b".interp", SHT_PROGBITS, ALLOCATED, 1, 0;
    Properties: b".note.gnu.property", SHT_NOTE, ALLOCATED, 8, 0;
    BuildId: b".note.gnu.build-id", SHT_NOTE, ALLOCATED, 4, 0;
    Package: b".note.package", SHT_NOTE, ALLOCATED, 4, 0;
    Hash: b".hash", SHT_HASH, ALLOCATED, 8, 4;
    GnuHash: b".gnu.hash", SHT_GNU_HASH, ALLOCATED, 8, 0;
    Symbols: b".dynsym", SHT_DYNSYM, ALLOCATED, 8, 24;
    Strings: b".dynstr", SHT_STRTAB, ALLOCATED, 1, 0;
    Versions: b".gnu.version", SHT_GNU_VERSYM, ALLOCATED, 2, 2;
    VersionDefinitions: b".gnu.version_d", SHT_GNU_VERDEF, ALLOCATED, 8, 0;
    VersionNeeds: b".gnu.version_r", SHT_GNU_VERNEED, ALLOCATED, 8, 0;
    Relocations: b".rela.dyn", SHT_RELA, ALLOCATED, 8, 24;
    CallRelocations: b".rela.plt", SHT_RELA, ALLOCATED, 8, 24;
    StaticRelocations: b".rela.iplt", SHT_RELA, ALLOCATED, 8, 24;
    PackedRelocations: b".relr.dyn", SHT_RELR, ALLOCATED, 8, 8;
    Plt: b".plt", SHT_PROGBITS, ALLOCATED | EXECUTABLE, 16, 16;
    SecondPlt: b".plt.sec", SHT_PROGBITS, ALLOCATED | EXECUTABLE, 16, 16;
    FrameIndex: b".eh_frame_hdr", SHT_PROGBITS, ALLOCATED, 4, 0;
    CopiedConstants: b".data.rel.ro", SHT_PROGBITS, ALLOCATED | WRITABLE, 1, 0;
    Dynamic: b".dynamic", SHT_DYNAMIC, ALLOCATED | WRITABLE, 8, 16;
    Got: b".got", SHT_PROGBITS, ALLOCATED | WRITABLE, 8, 8;
    GotPlt: b".got.plt", SHT_PROGBITS, ALLOCATED | WRITABLE, 8, 8;
    CopiedVariables: b".dynbss", SHT_NOBITS, ALLOCATED | WRITABLE, 1, 0;
    Attributes: b".riscv.attributes", SHT_RISCV_ATTRIBUTES, 0, 1, 0;
    StackNote: b".note.GNU-stack", SHT_PROGBITS, 0, 1, 0;
}

pub(crate) fn sections<'a>(options: &Options) -> PrimaryMap<SectionId, Section<'a>> {
    let mut sections = plain_sections();
    sections[Made::Plt.id()].entry_size = options.machine.plt_entry_size(false);
    sections
}

impl Made {
    pub fn id(self) -> SectionId {
        SectionId::new(self as usize)
    }

    pub fn of(section: SectionId) -> Option<Made> {
        Made::ALL.get(section.index()).copied()
    }
}

impl<'a> Link<'a> {
    pub fn made(&self, made: Made) -> &Section<'a> {
        &self.sections[made.id()]
    }

    pub fn made_mut(&mut self, made: Made) -> &mut Section<'a> {
        &mut self.sections[made.id()]
    }

    /// The section, if the output has it.
    pub fn filled(&self, made: Made) -> Option<&Section<'a>> {
        Some(self.made(made)).filter(|section| section.is_live() && section.size > 0)
    }
}
