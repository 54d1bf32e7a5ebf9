//! Objects that no compiler writes.

use object::write::{Comdat, Object, Symbol, SymbolSection};
use object::{Architecture, BinaryFormat, ComdatKind, Endianness, SectionKind, SymbolFlags, SymbolKind, SymbolScope};
use object::{Object as _, ObjectSection};
use std::fs;

#[test]
fn a_partial_link_keeps_a_comdat_that_a_weak_fallback_leads() {
    let mut object = Object::new(BinaryFormat::Coff, Architecture::X86_64, Endianness::Little);
    let section = object.add_section(Vec::new(), b".data$a".to_vec(), SectionKind::Data);
    object.set_section_data(section, b"kept", 1);
    object.section_symbol(section);
    let symbol = object.add_symbol(Symbol {
        name: b".weak.a".to_vec(),
        value: 0,
        size: 0,
        kind: SymbolKind::Data,
        scope: SymbolScope::Linkage,
        weak: false,
        section: SymbolSection::Section(section),
        flags: SymbolFlags::None,
    });
    object.add_comdat(Comdat { kind: ComdatKind::Any, symbol, sections: vec![section] });

    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (folder.path().join("in.o"), folder.path().join("out.o"));
    fs::write(&input, object.write().unwrap()).unwrap();
    let bytes = gantry_link_pe::link(&["-r".into(), input.into()], &output, None).unwrap().contents.unwrap();
    let linked = object::File::parse(&*bytes).unwrap();
    assert_eq!(linked.section_by_name(".data$a").unwrap().data().unwrap(), b"kept");
}
