//! Stub shared libraries: the names and versions of a real library's symbols, with none of its code.

use anyhow::Result;
use gantry_targets::Architecture;
use object::write::elf::{FileHeader, ProgramHeader, SectionHeader, Sym, Verdef, Writer};
use object::{Endianness, elf};

pub struct StubSymbol<'a> {
    pub name: &'a str,
    pub version: &'a str,
    /// The size of a variable, which a program needs in order to copy it. A function has none.
    pub data_size: Option<u64>,
}

/// Each symbol has a place of its own, or linkers would take them for aliases.
const SYMBOL_SPACING: usize = 16;

pub fn write_stub(architecture: Architecture, soname: &str, symbols: &[StubSymbol]) -> Result<Vec<u8>> {
    let mut versions: Vec<&str> = symbols.iter().map(|symbol| symbol.version).collect();
    versions.sort_unstable();
    versions.dedup();

    let mut bytes = Vec::new();
    let mut out = Writer::new(Endianness::Little, true, &mut bytes);
    let soname = out.add_dynamic_string(soname.as_bytes());
    let version_names: Vec<_> = versions.iter().map(|version| out.add_dynamic_string(version.as_bytes())).collect();
    let names: Vec<_> = symbols.iter().map(|symbol| out.add_dynamic_string(symbol.name.as_bytes())).collect();
    let contents_name = out.add_section_name(b".data");
    let contents_size = symbols.len() * SYMBOL_SPACING;

    out.reserve_null_section_index();
    let contents_index = out.reserve_section_index();
    out.reserve_dynsym_section_index();
    out.reserve_dynstr_section_index();
    out.reserve_gnu_versym_section_index();
    out.reserve_gnu_verdef_section_index();
    out.reserve_dynamic_section_index();
    out.reserve_shstrtab_section_index();
    out.reserve_null_dynamic_symbol_index();
    symbols.iter().for_each(|_| _ = out.reserve_dynamic_symbol_index());

    // Addresses equal file offsets.
    out.reserve_file_header();
    out.reserve_program_headers(2);
    let contents = out.reserve(contents_size, SYMBOL_SPACING);
    let dynsym = out.reserve_dynsym() as u64;
    let dynstr = out.reserve_dynstr() as u64;
    let versym = out.reserve_gnu_versym() as u64;
    let verdef = out.reserve_gnu_verdef(versions.len() + 1, versions.len() + 1) as u64;
    let dynamic = out.reserve_dynamic(2) as u64;
    let loaded_size = out.reserved_len() as u64;
    out.reserve_shstrtab();
    out.reserve_section_headers();

    let (e_machine, e_flags) = match architecture {
        Architecture::X86_64 => (elf::EM_X86_64, 0),
        Architecture::Aarch64 => (elf::EM_AARCH64, 0),
        Architecture::Riscv64 => (elf::EM_RISCV, elf::EF_RISCV_RVC | elf::EF_RISCV_FLOAT_ABI_DOUBLE),
    };
    out.write_file_header(&FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_DYN,
        e_machine,
        e_entry: 0,
        e_flags,
    })?;
    out.write_align_program_headers();
    out.write_program_header(&segment(elf::PT_LOAD, 0, loaded_size));
    out.write_program_header(&segment(elf::PT_DYNAMIC, dynamic, loaded_size - dynamic));
    out.pad_until(contents + contents_size);
    out.write_null_dynamic_symbol();
    for (index, (symbol, name)) in symbols.iter().zip(names).enumerate() {
        out.write_dynamic_symbol(&Sym {
            name: Some(name),
            section: Some(contents_index),
            st_info: elf::STB_GLOBAL << 4 | if symbol.data_size.is_some() { elf::STT_OBJECT } else { elf::STT_FUNC },
            st_other: elf::STV_DEFAULT,
            st_shndx: 0,
            st_value: (contents + index * SYMBOL_SPACING) as u64,
            st_size: symbol.data_size.unwrap_or(0),
        });
    }
    out.write_dynstr();
    out.write_null_gnu_versym();
    for symbol in symbols {
        out.write_gnu_versym(versions.partition_point(|version| *version < symbol.version) as u16 + 2);
    }
    out.write_align_gnu_verdef();
    for (index, name) in (1..).zip([soname].into_iter().chain(version_names)) {
        let flags = if index == 1 { elf::VER_FLG_BASE } else { 0 };
        out.write_gnu_verdef(&Verdef { version: elf::VER_DEF_CURRENT, flags, index, aux_count: 1, name });
    }
    out.write_align_dynamic();
    out.write_dynamic_string(elf::DT_SONAME, soname)?;
    out.write_dynamic(elf::DT_NULL, 0)?;
    out.write_shstrtab();

    out.write_null_section_header();
    out.write_section_header(&SectionHeader {
        name: Some(contents_name),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: (elf::SHF_ALLOC | elf::SHF_WRITE).into(),
        sh_addr: contents as u64,
        sh_offset: contents as u64,
        sh_size: contents_size as u64,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: SYMBOL_SPACING as u64,
        sh_entsize: 0,
    });
    out.write_dynsym_section_header(dynsym, 1);
    out.write_dynstr_section_header(dynstr);
    out.write_gnu_versym_section_header(versym);
    out.write_gnu_verdef_section_header(verdef);
    out.write_dynamic_section_header(dynamic);
    out.write_shstrtab_section_header();
    Ok(bytes)
}

fn segment(p_type: u32, start: u64, size: u64) -> ProgramHeader {
    let p_flags = elf::PF_R | elf::PF_W;
    let (p_offset, p_vaddr, p_paddr) = (start, start, start);
    ProgramHeader { p_type, p_flags, p_offset, p_vaddr, p_paddr, p_filesz: size, p_memsz: size, p_align: 8 }
}
