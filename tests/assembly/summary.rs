//! An object as lines of text, without what two correct assemblers may choose differently.

use gantry_test_support::{Platform, Run};
use object::{File, Object, ObjectSection, ObjectSymbol, Relocation, RelocationFlags, RelocationTarget, Section};
use object::{SectionFlags, SymbolKind, elf, pe};
use std::fs;
use std::path::Path;

/// These are compared once decoded, or name the assembler.
const UNCOMPARED: [&str; 8] = [
    ".eh_frame",
    ".debug_frame",
    ".debug_line",
    ".debug_line_str",
    ".comment",
    ".rdata$zzz",
    ".note.GNU-stack",
    ".drectve",
];

/// A type of relocation that only GNU's tools know.
const GNU_SIGNED_ADDRESS: u16 = 17;

pub fn summary(path: &Path, platform: Platform) -> Vec<String> {
    let bytes = fs::read(path).unwrap();
    let file = File::parse(&*bytes).unwrap();
    let mut sections: Vec<_> = file.sections().filter(is_compared).map(|section| describe(&file, &section)).collect();
    sections.sort();
    let mut lines = sections.concat();
    lines.extend(symbols(&file));
    let decoded = |table| platform.binutil("objdump").arg(format!("--dwarf={table}")).arg(path).succeeds();
    if platform == Platform::Linux {
        lines.extend(decoded("frames-interp").lines().filter_map(frame_row));
    }
    lines.extend(decoded("decodedline").lines().filter_map(line_row));
    lines
}

fn is_compared(section: &Section) -> bool {
    section.size() > 0
        && section.kind() != object::SectionKind::Metadata
        && !UNCOMPARED.contains(&section.name().unwrap())
}

fn describe(file: &File, section: &Section) -> Vec<String> {
    let mut bytes = section.data().unwrap().to_vec();
    let mut relocations: Vec<_> = section.relocations().collect();
    relocations.sort_by_key(|&(offset, _)| offset);
    let relocations: Vec<_> =
        relocations.iter().map(|(offset, at)| relocation(file, *offset as usize, at, &mut bytes)).collect();
    let attributes = match section.flags() {
        SectionFlags::Coff { characteristics } => {
            // GNU as rounds a COFF section up to its alignment.
            bytes.truncate(bytes.iter().rposition(|byte| !matches!(byte, 0 | 0x90)).map_or(0, |last| last + 1));
            format!("{:#x}", characteristics & !pe::IMAGE_SCN_ALIGN_MASK)
        }
        flags => format!("{flags:x?} {:?} size {} align {}", section.kind(), section.size(), section.align()),
    };
    let rows = bytes.chunks(16).enumerate().map(|(row, bytes)| format!("{:#x}: {bytes:02x?}", row * 16));
    [format!("section {} {attributes}", section.name().unwrap())].into_iter().chain(rows).chain(relocations).collect()
}

/// Takes any addend out of `bytes`.
fn relocation(file: &File, offset: usize, relocation: &Relocation, bytes: &mut [u8]) -> String {
    let mut addend = relocation.addend();
    if relocation.has_implicit_addend() {
        let field = &mut bytes[offset..][..usize::from(relocation.size() / 8).min(4)];
        addend += i64::from(field.iter().rev().fold(0, |value, &byte| value << 8 | i32::from(byte)));
        field.fill(0);
    }
    let RelocationTarget::Symbol(index) = relocation.target() else { panic!("a relocation has no symbol") };
    let symbol = file.symbol_by_index(index).unwrap();
    let is_fixed = symbol.is_local() || file.format() == object::BinaryFormat::Coff;
    let (mut flags, mut name) = (relocation.flags(), symbol.name().unwrap().to_owned());
    if let Some(section) = symbol.section_index().filter(|_| is_fixed) {
        name = file.section_by_index(section).unwrap().name().unwrap().to_owned();
        addend += symbol.address() as i64;
        if flags == (RelocationFlags::Elf { r_type: elf::R_X86_64_PLT32 }) {
            flags = RelocationFlags::Elf { r_type: elf::R_X86_64_PC32 };
        }
    }
    if flags == (RelocationFlags::Coff { typ: GNU_SIGNED_ADDRESS }) {
        flags = RelocationFlags::Coff { typ: pe::IMAGE_REL_AMD64_ADDR32 };
    }
    format!("{offset:#x}: {flags:?} {name}{addend:+}")
}

fn symbols(file: &File) -> Vec<String> {
    let mut lines = Vec::new();
    for symbol in file.symbols().filter(|symbol| !matches!(symbol.kind(), SymbolKind::File | SymbolKind::Section)) {
        let name = symbol.name().unwrap();
        let section =
            symbol.section_index().map(|index| file.section_by_index(index).unwrap().name().unwrap().to_owned());
        let is_plain_reference = symbol.is_undefined() && !symbol.is_weak();
        // With debugging information, MinGW's assembler drops static functions.
        let is_optional = name.starts_with('.') || (symbol.is_local() && file.format() == object::BinaryFormat::Coff);
        if !is_plain_reference && !is_optional {
            let flags = (symbol.flags().elf_visibility(), symbol.is_weak(), symbol.scope(), symbol.kind());
            let size = if file.format() == object::BinaryFormat::Elf || symbol.is_common() { symbol.size() } else { 0 };
            lines.push(format!("symbol {name} {section:?}+{:#x} size {size} {flags:?}", symbol.address()));
        }
    }
    lines.sort();
    lines
}

fn frame_row(line: &str) -> Option<String> {
    let is_row = line.len() > 16 && line.as_bytes()[..16].iter().all(u8::is_ascii_hexdigit);
    line.split_once(" pc=").map(|(_, range)| range).or(is_row.then_some(line)).map(str::to_owned)
}

/// The file, line, address, view and statement flag; but not the row that ends a sequence.
fn line_row(line: &str) -> Option<String> {
    let words: Vec<_> = line.split_whitespace().collect();
    words.get(1)?.parse::<u32>().is_ok().then(|| words.join(" "))
}
