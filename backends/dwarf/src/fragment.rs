//! From gimli's bytes and relocations to symbolic items.

use gantry_machine::dwarf::{Sections, offset_modifier};
use gantry_machine::{
    Expr, Format, Fragment, Item, Label, Modifier, Object, Operator, Section, SectionFlags, SymbolId, SymbolKind,
};
use gimli::SectionId::{DebugLine, DebugMacinfo, DebugStr};
use gimli::write::RelocationTarget;
use std::collections::BTreeMap;

/// `code` has the start and the end of each function.
pub fn from_sections(sections: Sections, code: &[(SymbolId, SymbolId)], object: &mut Object) -> Fragment {
    let mut written = sections.into_written();
    // The real line table is appended to this section when the object is written.
    written.iter_mut().filter(|(id, ..)| *id == DebugLine).for_each(|(_, bytes, _)| bytes.clear());
    let mut fragment = Fragment::new(object.section(section(object.format, gimli::SectionId::DebugInfo)));
    let unit = fragment.here();
    let mut labels = BTreeMap::<(gimli::SectionId, usize), Label>::new();
    for relocation in written.iter().flat_map(|(.., relocations)| relocations) {
        if let RelocationTarget::Section(id) = relocation.target
            && id != DebugMacinfo
        {
            labels.entry((id, relocation.addend as usize)).or_insert_with(|| fragment.new_label());
        }
    }
    for (id, mut bytes, relocations) in written {
        let placed =
            labels.range((id, 0)..=(id, usize::MAX)).map(|(&(_, offset), &label)| (offset, 0, Item::Label(label)));
        let mut items: Vec<_> = placed.collect();
        for relocation in relocations {
            let value = match relocation.target {
                RelocationTarget::Section(DebugMacinfo) => {
                    Expr::from(SymbolId::from_u32(relocation.addend as u32)).with(offset_modifier(object.format))
                }
                RelocationTarget::Section(id) => {
                    Expr::from(labels[&(id, relocation.addend as usize)]).with(offset_modifier(object.format))
                }
                RelocationTarget::Symbol(symbol) => {
                    let symbol = SymbolId::from_u32(symbol as u32);
                    let is_thread_local = object.symbols[symbol].kind == SymbolKind::ThreadLocal;
                    if is_thread_local {
                        // gimli can relocate only an address, and this is an offset.
                        bytes[relocation.offset - 1] = gimli::DW_OP_const8u.0;
                    }
                    Expr::from(symbol).plus(relocation.addend).with(if is_thread_local {
                        Modifier::DtpOff
                    } else {
                        Modifier::None
                    })
                }
            };
            items.push((relocation.offset, relocation.size, Item::Value(relocation.size, value)));
        }
        items.sort_by_key(|&(offset, size, _)| (offset, size));
        fragment.push(Item::Section(object.section(section(object.format, id))));
        let mut copied = 0;
        for (offset, size, item) in items {
            fragment.bytes(&bytes[copied..offset]);
            fragment.push(item);
            copied = offset + usize::from(size);
        }
        fragment.bytes(&bytes[copied..]);
    }
    if !code.is_empty() {
        add_address_table(&mut fragment, unit, code, object);
    }
    fragment
}

/// `.debug_aranges`, which gimli does not write. Without it elfutils, and so perf, finds no unit for an address.
fn add_address_table(fragment: &mut Fragment, unit: Label, code: &[(SymbolId, SymbolId)], object: &mut Object) {
    const VERSION: u16 = 2;
    /// The sizes of an address and of a segment, and padding up to the size of an entry.
    const END_OF_HEADER: [u8; 6] = [8, 0, 0, 0, 0, 0];
    const ENTRY_BYTES: usize = 16;
    // The header and the closing entry of zeros are as large as the others. The length leaves itself out.
    let length = ENTRY_BYTES * (code.len() + 2) - size_of::<u32>();
    fragment.push(Item::Section(object.section(section(object.format, gimli::SectionId::DebugAranges))));
    fragment.bytes(&(length as u32).to_le_bytes());
    fragment.bytes(&VERSION.to_le_bytes());
    fragment.push(Item::Value(4, Expr::from(unit).with(offset_modifier(object.format))));
    fragment.bytes(&END_OF_HEADER);
    for &(start, end) in code {
        let size = fragment.term(Operator::Subtract, end, start);
        fragment.push(Item::Value(8, start.into()));
        fragment.push(Item::Value(8, size));
    }
    fragment.bytes(&[0; ENTRY_BYTES]);
}

pub fn section(format: Format, id: gimli::SectionId) -> Section {
    let section = Section::implied(format, id.name());
    match (format, id) {
        (Format::Elf, DebugStr) => {
            Section { flags: SectionFlags::MERGE | SectionFlags::STRINGS, entry_size: 1, ..section }
        }
        _ => section,
    }
}
