//! Imports that load their DLL at the first call.
//!
//! A slot starts out as the address of a stub, which has the C library's `__delayLoadHelper2` fill the slot and then
//! goes on to the function. Each object has a descriptor and tables of its own, so their order in a link is free.

use crate::{Archive, Import, Member};
use anyhow::{Result, ensure};
use object::pe::{IMAGE_REL_AMD64_ADDR32NB, IMAGE_REL_AMD64_ADDR64, IMAGE_REL_AMD64_REL32};
use object::write::{Object, Relocation, SectionId, Symbol, SymbolId, SymbolSection};
use object::{Architecture, BinaryFormat, Endianness, RelocationFlags, SectionKind, SymbolFlags, SymbolKind};
use object::{SymbolScope, pe};

const SAVE_ARGUMENTS: &[u8] = &[
    0x51, 0x52, 0x41, 0x50, 0x41, 0x51, // push rcx, rdx, r8, r9
    0x48, 0x81, 0xec, 0x88, 0, 0, 0, // sub rsp, 0x88
    0x0f, 0x29, 0x44, 0x24, 0x20, 0x0f, 0x29, 0x4c, 0x24, 0x30, 0x0f, 0x29, 0x54, 0x24, 0x40, // xmm0 to xmm2
    0x0f, 0x29, 0x5c, 0x24, 0x50, 0x0f, 0x29, 0x64, 0x24, 0x60, 0x0f, 0x29, 0x6c, 0x24, 0x70, // xmm3 to xmm5
    0x48, 0x89, 0xc2, // mov rdx, rax
];
const RESTORE_AND_JUMP: &[u8] = &[
    0x0f, 0x28, 0x44, 0x24, 0x20, 0x0f, 0x28, 0x4c, 0x24, 0x30, 0x0f, 0x28, 0x54, 0x24, 0x40, // xmm0 to xmm2
    0x0f, 0x28, 0x5c, 0x24, 0x50, 0x0f, 0x28, 0x64, 0x24, 0x60, 0x0f, 0x28, 0x6c, 0x24, 0x70, // xmm3 to xmm5
    0x48, 0x81, 0xc4, 0x88, 0, 0, 0, // add rsp, 0x88
    0x41, 0x59, 0x41, 0x58, 0x5a, 0x59, // pop r9, r8, rdx, rcx
    0x48, 0xff, 0xe0, // jmp rax
];
/// The frame of `SAVE_ARGUMENTS`. The helper raises an exception when it lacks the DLL or the function.
const UNWIND_CODES: &[u8] = &[1, 13, 6, 0, 13, 0x01, 17, 0, 6, 0x90, 4, 0x80, 2, 0x20, 1, 0x10];
const LOAD_RAX: &[u8] = &[0x48, 0x8d, 0x05];
const LOAD_RCX: &[u8] = &[0x48, 0x8d, 0x0d];
const CALL: &[u8] = &[0xe8];
const JUMP: &[u8] = &[0xe9];
const JUMP_THROUGH: &[u8] = &[0xff, 0x25];
/// The descriptor's attribute that says its addresses are relative to the image.
const RELATIVE_ADDRESSES: u32 = 1;

/// A library with one member for each function.
pub fn write_delay_library(dll: &str, imports: &[Import]) -> Result<Vec<u8>> {
    let mut archive = Archive::default();
    for (number, import) in imports.iter().enumerate() {
        let object = write_delay_object(dll, std::slice::from_ref(import))?;
        archive.members.push(Member { name: format!("delay{number:05}.o"), data: object.into() });
    }
    archive.write()
}

/// An object that defines each function and its `__imp_` slot. Its descriptor is alone in `.didat$2`.
pub fn write_delay_object(dll: &str, imports: &[Import]) -> Result<Vec<u8>> {
    let mut writer = Writer(Object::new(BinaryFormat::Coff, Architecture::X86_64, Endianness::Little));
    let code = writer.section(".text", SectionKind::Text, 16);
    let descriptor = writer.section(".didat$2", SectionKind::Data, 4);
    let [lookups, slots, names] =
        [".didat$4", ".didat$5", ".didat$6"].map(|name| writer.section(name, SectionKind::Data, 8));
    let (loader, first_lookup, first_slot) = (writer.end_of(code), writer.end_of(lookups), writer.end_of(slots));

    // Every object for one DLL shares the handle. No linker exports a name with this prefix.
    let handle = writer.global(format!("_head_delayed_{dll}"), SymbolSection::Common, 8);
    let dll_name = writer.end_of(names);
    writer.add(names, &[dll.as_bytes(), &[0]].concat());
    writer.add_loader(code, descriptor)?;
    writer.add(descriptor, &RELATIVE_ADDRESSES.to_le_bytes());
    for field in [dll_name, (handle, 0), first_slot, first_lookup] {
        writer.add_address(descriptor, IMAGE_REL_AMD64_ADDR32NB, field)?;
    }
    writer.add(descriptor, &[0; 12]);

    for import in imports {
        ensure!(!import.is_data, "'{}' of {dll} is a variable, and only functions can be loaded late", import.name);
        let (slot, stub) = (writer.end_of(slots), writer.end_of(code));
        writer.global(format!("__imp_{}", import.name), SymbolSection::Section(slots), slot.1);
        writer.add_address(slots, IMAGE_REL_AMD64_ADDR64, stub)?;
        writer.add_instruction(code, LOAD_RAX, slot)?;
        writer.add_instruction(code, JUMP, loader)?;
        let (_, thunk) = writer.end_of(code);
        writer.global(import.name.clone(), SymbolSection::Section(code), thunk);
        writer.add_instruction(code, JUMP_THROUGH, slot)?;
        writer.add_lookup(lookups, names, import)?;
    }
    writer.add(lookups, &[0; 8]);
    writer.add(slots, &[0; 8]);
    Ok(writer.0.write()?)
}

/// A symbol and an offset from it.
type Place = (SymbolId, u64);

struct Writer(Object<'static>);

impl Writer {
    fn add_loader(&mut self, code: SectionId, descriptor: SectionId) -> Result<()> {
        let (start, descriptor) = (self.end_of(code), self.end_of(descriptor));
        let helper = self.global("__delayLoadHelper2".to_owned(), SymbolSection::Undefined, 0);
        self.add(code, SAVE_ARGUMENTS);
        self.add_instruction(code, LOAD_RCX, descriptor)?;
        self.add_instruction(code, CALL, (helper, 0))?;
        self.add(code, RESTORE_AND_JUMP);
        let [codes, table] = [".xdata", ".pdata"].map(|name| self.section(name, SectionKind::ReadOnlyData, 4));
        for field in [start, self.end_of(code), self.end_of(codes)] {
            self.add_address(table, IMAGE_REL_AMD64_ADDR32NB, field)?;
        }
        self.add(codes, UNWIND_CODES);
        Ok(())
    }

    fn add_lookup(&mut self, lookups: SectionId, names: SectionId, import: &Import) -> Result<()> {
        if let Some(ordinal) = import.ordinal {
            self.add(lookups, &(pe::IMAGE_ORDINAL_FLAG64 | u64::from(ordinal)).to_le_bytes());
            return Ok(());
        }
        let name = import.exported_as.as_ref().unwrap_or(&import.name);
        let hint_and_name = [&[0, 0], name.as_bytes(), &[0]].concat();
        let offset = self.0.append_section_data(names, &hint_and_name, 2);
        let place = (self.0.section_symbol(names), offset);
        self.add_address(lookups, IMAGE_REL_AMD64_ADDR32NB, place)?;
        self.add(lookups, &[0; 4]);
        Ok(())
    }

    fn section(&mut self, name: &str, kind: SectionKind, alignment: u64) -> SectionId {
        let section = self.0.add_section(Vec::new(), name.into(), kind);
        self.0.append_section_data(section, &[], alignment);
        section
    }

    /// The value of a common symbol is its size.
    fn global(&mut self, name: String, section: SymbolSection, value: u64) -> SymbolId {
        let (kind, scope, flags) = (SymbolKind::Data, SymbolScope::Linkage, SymbolFlags::None);
        let size = if section == SymbolSection::Common { value } else { 0 };
        self.0.add_symbol(Symbol { name: name.into_bytes(), value, size, kind, scope, weak: false, section, flags })
    }

    fn end_of(&mut self, section: SectionId) -> Place {
        (self.0.section_symbol(section), self.0.section(section).data().len() as u64)
    }

    fn add(&mut self, section: SectionId, bytes: &[u8]) -> u64 {
        self.0.append_section_data(section, bytes, 1)
    }

    fn add_instruction(&mut self, code: SectionId, opcode: &[u8], operand: Place) -> Result<()> {
        self.add(code, opcode);
        self.add_address(code, IMAGE_REL_AMD64_REL32, operand)
    }

    fn add_address(&mut self, section: SectionId, typ: u16, (symbol, distance): Place) -> Result<()> {
        let size = if typ == IMAGE_REL_AMD64_ADDR64 { 8 } else { 4 };
        let offset = self.add(section, &[0; 8][..size]);
        let addend = distance as i64 - if typ == IMAGE_REL_AMD64_REL32 { 4 } else { 0 };
        let flags = RelocationFlags::Coff { typ };
        Ok(self.0.add_relocation(section, Relocation { offset, symbol, addend, flags })?)
    }
}
