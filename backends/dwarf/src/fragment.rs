//! From gimli's bytes and relocations to symbolic items.

use gantry_machine::dwarf::{Sections, offset_modifier};
use gantry_machine::{
    Expr, Format, Fragment, Item, Label, Modifier, Object, Section, SectionFlags, SymbolId, SymbolKind,
};
use gimli::SectionId::{DebugLine, DebugStr};
use gimli::write::RelocationTarget;
use std::collections::BTreeMap;

pub fn from_sections(sections: Sections, object: &mut Object) -> Fragment {
    let mut written = sections.into_written();
    // The real line table is appended to this section when the object is written.
    written.iter_mut().filter(|(id, ..)| *id == DebugLine).for_each(|(_, bytes, _)| bytes.clear());
    let mut fragment = Fragment::new(object.section(section(object.format, gimli::SectionId::DebugInfo)));
    let mut labels = BTreeMap::<(gimli::SectionId, usize), Label>::new();
    for relocation in written.iter().flat_map(|(.., relocations)| relocations) {
        if let RelocationTarget::Section(id) = relocation.target {
            labels.entry((id, relocation.addend as usize)).or_insert_with(|| fragment.new_label());
        }
    }
    for (id, mut bytes, relocations) in written {
        let placed =
            labels.range((id, 0)..=(id, usize::MAX)).map(|(&(_, offset), &label)| (offset, 0, Item::Label(label)));
        let mut items: Vec<_> = placed.collect();
        for relocation in relocations {
            let value = match relocation.target {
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
                    Expr::from(symbol).with(if is_thread_local { Modifier::DtpOff } else { Modifier::None })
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
    fragment
}

fn section(format: Format, id: gimli::SectionId) -> Section {
    let section = Section::implied(format, id.name());
    match (format, id) {
        (Format::Elf, DebugStr) => {
            Section { flags: SectionFlags::MERGE | SectionFlags::STRINGS, entry_size: 1, ..section }
        }
        _ => section,
    }
}
