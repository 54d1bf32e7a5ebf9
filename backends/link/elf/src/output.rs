//! Checks and repairs of what libwild 0.10 gets wrong in its output.

use anyhow::{Result, ensure};
use object::read::elf::{ElfFile64, FileHeader, ProgramHeader};
use object::{Endianness, Object, ObjectSection, ReadCache, RelocationTarget, SectionKind, elf};
use std::fs::File;
use std::io::{Seek, SeekFrom, Write};
use std::path::Path;

/// The length of a DWARF expression, then `DW_OP_const8u`.
const LOCATION_START: [u8; 2] = [10, 0x0e];
/// `DW_OP_form_tls_address`, and GNU's older name for it.
const LOCATION_ENDS: [u8; 2] = [0x9b, 0xe0];

pub(crate) fn finish(path: &Path) -> Result<()> {
    let data = ReadCache::new(File::open(path)?);
    let header = elf::FileHeader64::<Endianness>::parse(&data)?;
    let endian = header.endian()?;
    if header.e_type(endian) == elf::ET_REL {
        return check_partial_object(&std::fs::read(path)?);
    }
    if header.e_machine(endian) == elf::EM_RISCV {
        check_table_header(&std::fs::read(path)?)?;
    }
    let segments = header.program_headers(endian, &data)?;
    let Some(block) = segments.iter().find(|segment| segment.p_type(endian) == elf::PT_TLS) else { return Ok(()) };
    let sections = header.sections(endian, &data)?;
    let Some((_, section)) = sections.section_by_name(endian, b".debug_info") else { return Ok(()) };
    let mut entries = object::read::elf::SectionHeader::data(section, endian, &data)?.to_vec();
    if rebase_thread_locals(&mut entries, block.p_memsz(endian).next_multiple_of(block.p_align(endian).max(1))) {
        let mut file = File::options().write(true).open(path)?;
        file.seek(SeekFrom::Start(section.sh_offset.get(endian)))?;
        file.write_all(&entries)?;
    }
    Ok(())
}

/// libwild aligns the thread-local block only as its initialized part needs, and a static program then crashes.
/// If that has happened, this is an object to link in too, which gives that part the whole block's alignment.
pub(crate) fn thread_local_padding(path: &Path) -> Result<Option<Vec<u8>>> {
    let data = ReadCache::new(File::open(path)?);
    let header = elf::FileHeader64::<Endianness>::parse(&data)?;
    let endian = header.endian()?;
    let block = header.program_headers(endian, &data)?.iter().find(|segment| segment.p_type(endian) == elf::PT_TLS);
    let Some(block) = block.filter(|block| block.p_vaddr(endian) % block.p_align(endian).max(1) != 0) else {
        return Ok(None);
    };
    let architecture = object::File::parse(&data)?.architecture();
    let mut padding = object::write::Object::new(object::BinaryFormat::Elf, architecture, endian);
    padding.flags =
        object::FileFlags::Elf { os_abi: elf::ELFOSABI_GNU, abi_version: 0, e_flags: header.e_flags(endian) };
    let section = padding.add_section(Vec::new(), b".tdata".to_vec(), SectionKind::Tls);
    let sh_flags = (elf::SHF_ALLOC | elf::SHF_WRITE | elf::SHF_TLS | elf::SHF_GNU_RETAIN).into();
    padding.section_mut(section).flags = object::SectionFlags::Elf { sh_flags };
    padding.append_section_data(section, &[0], block.p_align(endian));
    Ok(Some(padding.write()?))
}

/// Where there are indirect functions, RISC-V's loader writes over the first two entries of the global offset table.
/// libwild reserves none, so they survive only if they are relocated afterwards.
fn check_table_header(data: &[u8]) -> Result<()> {
    let file = ElfFile64::<Endianness>::parse(data)?;
    let filled = |name| file.section_by_name(name).filter(|section| section.size() > 0);
    let (Some(table), Some(_), Some(_)) = (filled(".got"), filled(".rela.plt"), filled(".dynamic")) else {
        return Ok(());
    };
    let header = table.address()..table.address() + table.size().min(16);
    let relocated = file.dynamic_relocations().into_iter().flatten().filter(|(address, _)| header.contains(address));
    ensure!(
        8 * relocated.count() as u64 >= header.end - header.start,
        "the built-in linker cannot place this file's indirect functions on RISC-V; use -fuse-ld=bfd or -fuse-ld=lld"
    );
    Ok(())
}

/// libwild's `-r` leaves common symbols out, and the references to them aimed at nothing.
fn check_partial_object(data: &[u8]) -> Result<()> {
    let object = ElfFile64::<Endianness>::parse(data)?;
    let loaded = object.sections().filter(|section| section.kind() != SectionKind::Other);
    let mut relocations = loaded.flat_map(|section| section.relocations());
    ensure!(
        !relocations.any(|(_, entry)| entry.target() == RelocationTarget::Absolute && entry.size() > 0),
        "the built-in linker's -r cannot keep common symbols; compile with -fno-common, or use -fuse-ld=bfd"
    );
    Ok(())
}

/// libwild counts a thread-local variable's location from the end of the block, and debuggers from its start.
/// Returns whether there was any.
fn rebase_thread_locals(entries: &mut [u8], block_size: u64) -> bool {
    let starts = entries.windows(11).enumerate().filter_map(|(start, bytes)| {
        let operand = i64::from_le_bytes(*bytes[2..].first_chunk()?);
        let offset = block_size.checked_add_signed((operand as i32).into()).filter(|offset| *offset < block_size)?;
        let is_location = bytes.starts_with(&LOCATION_START) && LOCATION_ENDS.contains(&bytes[10]);
        (is_location && matches!(operand >> 32, 0 | -1)).then_some((start + 2, offset))
    });
    let repairs: Vec<(usize, u64)> = starts.collect();
    for (operand, offset) in &repairs {
        entries[*operand..][..8].copy_from_slice(&offset.to_le_bytes());
    }
    !repairs.is_empty()
}
