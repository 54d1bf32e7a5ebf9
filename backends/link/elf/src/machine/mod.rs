//! What differs between processors.

mod aarch64;
mod code;
mod howto;
mod riscv64;
mod x86_64;

pub(crate) use code::Code;
pub(crate) use howto::{Base, Encoding, Howto, Misfit, Slot, Target};

use crate::bytes::align_up;
use crate::model::{Link, Relocation, SymbolId};
use crate::tables::ThreadBlock;
use anyhow::{Result, bail, ensure};
use gantry_link_core::messages::Damage;
use gantry_targets::Architecture::{self, Aarch64, Riscv64, X86_64};
use object::elf;

#[derive(Clone, Copy)]
pub(crate) struct Machine(pub Architecture);

impl Default for Machine {
    fn default() -> Machine {
        Machine(X86_64)
    }
}

/// What a relocation asks of the loader.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LoaderTask {
    Relative,
    Word,
    GotEntry,
    Copy,
    Module,
    ModuleOffset,
    ThreadOffset,
    Descriptor,
    Call,
    Indirect,
}

/// The entries of a PLT, and the symbols at the start of the sections that they refer to.
pub(crate) struct PltRequest {
    pub count: usize,
    pub has_landing_pads: bool,
    pub plt: SymbolId,
    pub got_plt: SymbolId,
}

impl Machine {
    pub fn format_name(self) -> &'static str {
        match self.0 {
            X86_64 => "elf64-x86-64",
            Aarch64 => "elf64-littleaarch64",
            Riscv64 => "elf64-littleriscv",
        }
    }

    /// Whether a format that an option or a script names is `binary`. The only other is the machine's own.
    pub fn is_raw_format(self, name: &str) -> Result<bool> {
        let own = self.format_name();
        ensure!(["binary", "default", own].contains(&name), "the format is {own} or binary, not {name}");
        Ok(name == "binary")
    }

    pub fn has_emulation(self, name: &str) -> bool {
        match self.0 {
            X86_64 => name == "elf_x86_64",
            Aarch64 => matches!(name, "aarch64linux" | "aarch64elf"),
            Riscv64 => name.starts_with("elf64lriscv"),
        }
    }

    /// Whether the bytes start an ELF file for another machine.
    pub fn is_foreign(self, start: &[u8]) -> bool {
        let Some(machine) = start.get(18..20).filter(|_| start.starts_with(&elf::ELFMAG)) else { return false };
        start[4..6] != [elf::ELFCLASS64, elf::ELFDATA2LSB] || machine != self.0.elf_machine().to_le_bytes()
    }

    pub fn check_header(self, start: &[u8]) -> Result<()> {
        ensure!(!start.starts_with(b"BC\xc0\xde"), "it is LLVM bitcode; compile it with -fno-lto");
        ensure!(
            elf::ELFMAG.starts_with(&start[..start.len().min(4)]),
            "it is not an object, an archive or a shared library"
        );
        ensure!(start.len() >= 20, Damage("its header is cut short"));
        ensure!(!self.is_foreign(start), "it is an ELF file for another processor, not {}", self.format_name());
        Ok(())
    }

    /// The type that an input section has in the output.
    pub fn plain_kind(self, kind: u32) -> Result<u32> {
        match kind {
            elf::SHT_X86_64_UNWIND if self.0 == X86_64 => Ok(elf::SHT_PROGBITS),
            elf::SHT_PROGBITS | elf::SHT_NOBITS | elf::SHT_NOTE | elf::SHT_STRTAB | elf::SHT_LOOS.. => Ok(kind),
            elf::SHT_INIT_ARRAY | elf::SHT_FINI_ARRAY | elf::SHT_PREINIT_ARRAY => Ok(kind),
            _ => bail!("it has a section of the unknown type {kind:#x}"),
        }
    }

    pub fn page_size(self) -> u64 {
        match self.0 {
            X86_64 | Riscv64 => 0x1000,
            Aarch64 => 0x1_0000,
        }
    }

    /// Where a program with fixed addresses starts.
    pub fn image_base(self) -> u64 {
        match self.0 {
            X86_64 | Aarch64 => 0x40_0000,
            Riscv64 => 0x1_0000,
        }
    }

    pub fn separates_code(self) -> bool {
        match self.0 {
            X86_64 => true,
            Aarch64 | Riscv64 => false,
        }
    }

    /// Whether an object without `.note.GNU-stack` needs an executable stack.
    pub fn assumes_executable_stack(self) -> bool {
        match self.0 {
            X86_64 => true,
            Aarch64 | Riscv64 => false,
        }
    }

    pub fn interpreter(self) -> &'static str {
        match self.0 {
            X86_64 => "/lib64/ld-linux-x86-64.so.2",
            Aarch64 => "/lib/ld-linux-aarch64.so.1",
            Riscv64 => "/lib/ld-linux-riscv64-lp64d.so.1",
        }
    }

    /// What fills the gaps in code, through which the pieces of `.init` run.
    pub fn code_fill(self) -> &'static [u8] {
        match self.0 {
            X86_64 => &[0x90],
            Aarch64 => &const { aarch64::NOP.to_le_bytes() },
            Riscv64 => &[0x01, 0x00],
        }
    }

    pub fn howto(self, kind: u32) -> Option<&'static Howto> {
        match self.0 {
            X86_64 => x86_64::howto(kind),
            Aarch64 => aarch64::howto(kind),
            Riscv64 => riscv64::howto(kind),
        }
    }

    pub fn howto_of(self, relocation: &Relocation) -> &'static Howto {
        self.howto(relocation.kind).expect("relocations of other kinds are refused when they are read")
    }

    pub fn loader_kind(self, task: LoaderTask) -> u32 {
        match self.0 {
            X86_64 => x86_64::loader_kind(task),
            Aarch64 => aarch64::loader_kind(task),
            Riscv64 => riscv64::loader_kind(task),
        }
    }

    /// Whether the addend of a reference to the GOT belongs to the entry's contents rather than to its address.
    pub fn keeps_addend_in_slot(self) -> bool {
        match self.0 {
            X86_64 | Riscv64 => false,
            Aarch64 => true,
        }
    }

    /// Where a call goes when its weak symbol has no definition, as a distance from the call. `None` is address zero.
    pub fn missing_call_distance(self) -> Option<u64> {
        match self.0 {
            X86_64 => None,
            Aarch64 => Some(4),
            Riscv64 => Some(0),
        }
    }

    /// The address that a thread's pointer corresponds to in the image of its variables.
    pub fn thread_pointer(self, block: ThreadBlock) -> u64 {
        match self.0 {
            X86_64 => align_up(block.start.wrapping_add(block.size), block.alignment),
            Aarch64 => block.start.wrapping_sub(block.alignment.max(16)),
            Riscv64 => block.start,
        }
    }

    /// The address that offsets in a module's block count from.
    pub fn module_pointer(self, block: ThreadBlock) -> u64 {
        match self.0 {
            X86_64 | Aarch64 => block.start,
            Riscv64 => block.start.wrapping_add(0x800),
        }
    }

    /// How many words the loader keeps at the start of `.got`, and of `.got.plt`. `_GLOBAL_OFFSET_TABLE_` is the first
    /// of them all, and holds the address of the dynamic section.
    pub fn reserved_words(self) -> (u64, u64) {
        match self.0 {
            X86_64 => (0, 3),
            Aarch64 => (1, 3),
            Riscv64 => (1, 2),
        }
    }

    pub fn plt_header_size(self) -> u64 {
        match self.0 {
            X86_64 => 16,
            Aarch64 | Riscv64 => 32,
        }
    }

    pub fn plt_entry_size(self, has_landing_pads: bool) -> u64 {
        match self.0 {
            Aarch64 if has_landing_pads => 24,
            X86_64 | Aarch64 | Riscv64 => 16,
        }
    }

    /// Where in the PLT the first call through an entry goes on to.
    pub fn lazy_offset(self, index: u64, has_landing_pads: bool) -> u64 {
        match self.0 {
            X86_64 => 16 + 16 * index + if has_landing_pads { 0 } else { 6 },
            Aarch64 | Riscv64 => 0,
        }
    }

    /// `.plt` and `.plt.sec`. Calls go to the second if it has anything.
    pub fn plt<'a>(self, request: &PltRequest) -> (Code<'a>, Code<'a>) {
        match self.0 {
            X86_64 => x86_64::plt(request),
            Aarch64 => (aarch64::plt(request), Code::default()),
            Riscv64 => (riscv64::plt(request), Code::default()),
        }
    }

    /// The dynamic entry which says that some function in the PLT has a calling convention of its own.
    pub fn variant_call_tag(self) -> Option<i64> {
        match self.0 {
            X86_64 => None,
            Aarch64 => Some(elf::DT_AARCH64_VARIANT_PCS),
            Riscv64 => Some(elf::DT_RISCV_VARIANT_CC),
        }
    }

    /// The property whose lowest bit says that indirect branches need landing pads.
    pub fn feature_property(self) -> Option<u32> {
        match self.0 {
            X86_64 => Some(elf::GNU_PROPERTY_X86_FEATURE_1_AND),
            Aarch64 => Some(elf::GNU_PROPERTY_AARCH64_FEATURE_1_AND),
            Riscv64 => None,
        }
    }

    /// Merges the objects' flags and attributes, and returns the output's `e_flags`.
    pub fn merge_attributes(self, link: &mut Link) -> Result<u32> {
        match self.0 {
            X86_64 | Aarch64 => Ok(0),
            Riscv64 => riscv64::merge_attributes(link),
        }
    }

    /// Makes the edits that change sizes but need no addresses.
    pub fn prepare_sections(self, link: &mut Link) -> Result<()> {
        match self.0 {
            X86_64 | Aarch64 => Ok(()),
            Riscv64 => riscv64::trim_alignment_padding(link),
        }
    }

    /// Rewrites a relocation and its instructions as what is known of its symbol allows. False if it has to, and the
    /// instructions are not the ones that the ABI gives.
    pub fn relax(self, link: &Link, code: &mut Code, index: usize) -> bool {
        match self.0 {
            X86_64 => x86_64::relax(link, code, index).is_some(),
            Aarch64 => {
                aarch64::relax(link, code, index);
                true
            }
            Riscv64 => riscv64::relax(link, code, index).is_some(),
        }
    }

    /// Adds the code that the present addresses call for, and returns whether there was any.
    pub fn add_veneers(self, link: &mut Link) -> bool {
        match self.0 {
            X86_64 | Riscv64 => false,
            Aarch64 => aarch64::add_veneers(link),
        }
    }
}
