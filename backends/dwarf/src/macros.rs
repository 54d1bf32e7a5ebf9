//! `.debug_macro`, which gimli does not write. Its strings go to `.debug_str`, where a linker keeps one of each.

use crate::fragment::section;
use gantry_ir::debug::MacroEvent;
use gantry_machine::dwarf::offset_modifier;
use gantry_machine::{Expr, Fragment, Item, Object, SourceFile, SymbolId};
use gimli::SectionId::{DebugLine, DebugMacro, DebugStr};
use gimli::leb128::write::Leb128;
use rustc_hash::FxHashMap;

/// The header's flag that an offset into `.debug_line` follows.
const HAS_LINE_OFFSET: u8 = 2;

/// Adds the files that it names to the object's. The symbol is where the table starts.
pub(crate) fn table(events: &[MacroEvent], version: u16, object: &mut Object) -> (Fragment, SymbolId) {
    let (format, start) = (object.format, crate::private_symbol(object));
    let offset = |label| Item::Value(4, Expr::from(label).with(offset_modifier(format)));
    let mut files: FxHashMap<String, usize> = object.files.iter().map(|file| file.name.clone()).zip(0..).collect();
    let mut out = Fragment::new(object.section(section(format, DebugLine)));
    let lines = out.here();
    out.items.extend([Item::Section(object.section(section(format, DebugMacro))), Item::Symbol(start)]);
    out.bytes(&version.to_le_bytes());
    out.bytes(&[HAS_LINE_OFFSET]);
    out.push(offset(lines));
    let mut strings = Vec::new();
    for event in events {
        let (kind, line, text) = match event {
            MacroEvent::Enter { line, .. } => (gimli::DW_MACRO_start_file, Some(line), None),
            MacroEvent::Leave => (gimli::DW_MACRO_end_file, None, None),
            MacroEvent::Define { line, text } => (gimli::DW_MACRO_define_strp, Some(line), Some(text)),
            MacroEvent::Undefine { line, name } => (gimli::DW_MACRO_undef_strp, Some(line), Some(name)),
        };
        out.bytes(&[kind.0]);
        line.into_iter().for_each(|&line| out.bytes(Leb128::unsigned(line.into()).bytes()));
        if let MacroEvent::Enter { path, .. } = event {
            let number = *files.entry(path.clone()).or_insert_with(|| {
                object.files.push(SourceFile { directory: String::new(), name: path.clone() });
                object.files.len() - 1
            });
            out.bytes(Leb128::unsigned(number as u64).bytes());
        }
        if let Some(text) = text {
            let label = out.new_label();
            out.push(offset(label));
            strings.push((label, text.replace('\0', "")));
        }
    }
    out.bytes(&[0]);
    out.push(Item::Section(object.section(section(format, DebugStr))));
    for (label, text) in strings {
        out.push(Item::Label(label));
        out.bytes(text.as_bytes());
        out.bytes(&[0]);
    }
    (out, start)
}
