//! What a RISC-V object says of the processor that it needs.

use crate::Writer;
use object::{FileFlags, SectionKind, elf};

const FILE_TAG: u8 = 1;
const STACK_ALIGNMENT: [u8; 2] = [4, 16];
const ARCHITECTURE_TAG: u8 = 5;

impl Writer {
    pub(crate) fn describe_riscv(&mut self) {
        let features = self.image.object.features;
        let compression = if features.has("c") { elf::EF_RISCV_RVC } else { 0 };
        let e_flags = elf::EF_RISCV_FLOAT_ABI_DOUBLE | compression;
        self.file.flags = FileFlags::Elf { os_abi: elf::ELFOSABI_NONE, abi_version: 0, e_flags };

        let name = features.riscv_name();
        let of_file =
            with_length(&[FILE_TAG], &[&STACK_ALIGNMENT[..], &[ARCHITECTURE_TAG], name.as_bytes(), b"\0"].concat());
        let of_vendor = with_length(&[], &[&b"riscv\0"[..], &of_file].concat());
        let kind = SectionKind::Elf(elf::SHT_RISCV_ATTRIBUTES);
        let section = self.file.add_section(Vec::new(), b".riscv.attributes".to_vec(), kind);
        self.file.set_section_data(section, [&b"A"[..], &of_vendor].concat(), 1);
    }
}

/// The length counts the tag and itself.
fn with_length(tag: &[u8], contents: &[u8]) -> Vec<u8> {
    let length = (tag.len() + 4 + contents.len()) as u32;
    [tag, &length.to_le_bytes(), contents].concat()
}
