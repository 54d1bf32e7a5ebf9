//! Compressing and expanding debug sections.

use super::{SectionHeader, has_flag};
use crate::Compression;
use crate::model::{DAMAGED, Section};
use anyhow::{Context, Result};
use object::{LittleEndian as LE, elf, pod};

const COMPRESSED: u64 = elf::SHF_COMPRESSED as u64;

pub(super) fn recompress(section: &mut Section, header: &mut SectionHeader, compression: Compression) -> Result<()> {
    if !section.name.starts_with(b".debug_") || section.room.is_some() || !section.has_contents() {
        return Ok(());
    }
    if has_flag(header, elf::SHF_COMPRESSED) {
        let (head, packed) = pod::from_bytes::<elf::CompressionHeader64<LE>>(&section.data).ok().context(DAMAGED)?;
        section.alignment = head.ch_addralign.get(LE);
        section.data = gantry_link_elf::decompress(head.ch_type.get(LE), head.ch_size.get(LE), packed)?.into();
        header.sh_flags.set(LE, header.sh_flags.get(LE) & !COMPRESSED);
    }
    let format = match compression {
        Compression::None => return Ok(()),
        Compression::Zlib => elf::ELFCOMPRESS_ZLIB,
        Compression::Zstd => elf::ELFCOMPRESS_ZSTD,
    };
    let packed = gantry_link_elf::compress(format, &section.data, section.alignment)?;
    if packed.len() < section.data.len() {
        (section.data, section.alignment) = (packed.into(), 8);
        header.sh_flags.set(LE, header.sh_flags.get(LE) | COMPRESSED);
    }
    Ok(())
}
