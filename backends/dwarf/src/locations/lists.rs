//! Location lists. Each function's are in its own fragment, so that layout can work out the distances in them.

use super::Expression;
use gantry_machine::{Anchor, Architecture, Expr, Fragment, Item, Object, Operator, Part, Section, SectionId};
use gimli::leb128::write::Leb128;

const ADDRESS_SIZE: u8 = 8;

pub(super) struct Entry {
    /// What the other two are measured from.
    pub base: Expr,
    pub start: Expr,
    pub end: Expr,
    pub expression: Expression,
}

/// Where the lists go, and in which form.
#[derive(Clone, Copy)]
pub struct Lists {
    section: SectionId,
    pub version: u16,
    /// GNU as for RISC-V cannot write the distance across a branch as a LEB128.
    avoids_distances: bool,
}

impl Lists {
    pub fn new(object: &mut Object, version: u16, is_printed: bool) -> Lists {
        let id = if version >= 5 { gimli::SectionId::DebugLocLists } else { gimli::SectionId::DebugLoc };
        let avoids_distances = is_printed && object.architecture == Architecture::Riscv64;
        Lists { section: object.section(Section::implied(object.format, id.name())), version, avoids_distances }
    }

    pub(super) fn open(self, out: &mut Fragment) {
        out.push(Item::Section(self.section));
    }

    /// Gives the list's start, unless it would be empty.
    pub(super) fn write(self, entries: &[Entry], offsets: &[Option<u64>], out: &mut Fragment) -> Option<Expr> {
        let mut entries = entries.iter().filter(|entry| entry.start != entry.end).peekable();
        entries.peek()?;
        let (list, mut base) = (out.here(), None);
        for entry in entries {
            if base.replace(entry.base) != Some(entry.base) {
                out.bytes(if self.version >= 5 { &[gimli::DW_LLE_base_address.0] } else { &[0xff; 8] });
                out.push(Item::Value(ADDRESS_SIZE, entry.base));
            }
            self.write_entry(entry, offsets, out);
        }
        out.bytes(if self.version >= 5 { &[gimli::DW_LLE_end_of_list.0] } else { &[0; 16] });
        Some(list.into())
    }

    fn write_entry(self, entry: &Entry, offsets: &[Option<u64>], out: &mut Fragment) {
        let Expression { bytes, address } = &entry.expression;
        let length = bytes.len() + address.map_or(0, |_| ADDRESS_SIZE.into());
        if self.version >= 5 && self.avoids_distances {
            out.bytes(&[gimli::DW_LLE_start_end.0]);
            out.items.extend([entry.start, entry.end].map(|at| Item::Value(ADDRESS_SIZE, at)));
            out.bytes(Leb128::unsigned(length as u64).bytes());
        } else if self.version >= 5 {
            out.bytes(&[gimli::DW_LLE_offset_pair.0]);
            for at in [entry.start, entry.end] {
                match distance(entry.base, at, offsets, out) {
                    known if known.as_constant().is_some() => out.bytes(Leb128::unsigned(known.addend as u64).bytes()),
                    value => out.push(Item::Leb128 { value, signed: false }),
                }
            }
            out.bytes(Leb128::unsigned(length as u64).bytes());
        } else {
            for at in [entry.start, entry.end] {
                let value = distance(entry.base, at, offsets, out);
                out.push(Item::Value(ADDRESS_SIZE, value));
            }
            out.bytes(&(length as u16).to_le_bytes());
        }
        let (before, after) = bytes.split_at(address.map_or(0, |(offset, _)| offset));
        out.bytes(before);
        out.items.extend(address.map(|(_, address)| Item::Value(ADDRESS_SIZE, address)));
        out.bytes(after);
    }
}

fn distance(from: Expr, to: Expr, offsets: &[Option<u64>], out: &mut Fragment) -> Expr {
    let offset = |at: Expr| match at.anchor {
        Anchor::Label(label) => Some((*offsets.get(label.as_u32() as usize)?)? as i64 + at.addend),
        _ => None,
    };
    match offset(from).zip(offset(to)) {
        Some((from, to)) => Expr::constant(to - from),
        None if from.anchor == to.anchor => Expr::constant(to.addend - from.addend),
        None => out.term(Operator::Subtract, to, from),
    }
}

/// Puts DWARF 5's header before the lists of all the functions.
pub(crate) fn add_header(lists: Lists, object: &mut Object) {
    if lists.version < 5 {
        return;
    }
    let [start, end] = [(); 2].map(|()| crate::private_symbol(object));
    let mut header = Fragment::new(lists.section);
    let length = header.term(Operator::Subtract, end, start);
    header.items.extend([Item::Value(4, length), Item::Symbol(start)]);
    header.bytes(&lists.version.to_le_bytes());
    // No segments, and no table of offsets.
    header.bytes(&[ADDRESS_SIZE, 0, 0, 0, 0, 0]);
    object.parts.insert(0, Part::Symbolic(header));
    let mut trailer = Fragment::new(lists.section);
    trailer.push(Item::Symbol(end));
    object.push(trailer);
}
