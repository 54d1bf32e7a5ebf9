//! Working out each relocation's value, and writing it into the output.

use crate::diagnose::{Fault, Problem};
use crate::machine::{Base, Encoding, Misfit, Target};
use crate::model::{ALLOCATED, Definition, Link, Relocation, Section, SectionId, SymbolId};
use object::elf;

const PAGE_MASK: u64 = !0xfff;

impl Link<'_> {
    /// `bytes` holds the section's data. Returns the relocations that cannot be written.
    pub fn relocate(&self, id: SectionId, bytes: &mut [u8]) -> Vec<Fault> {
        let section = &self.sections[id];
        // In these two, a pair of zeros would end the list.
        let tombstone = u64::from(matches!(section.name, b".debug_ranges" | b".debug_loc"));
        let mut faults = Vec::new();
        let mut previous: u64 = 0;
        for relocation in &section.relocations {
            let howto = self.options.machine.howto_of(relocation);
            let is_dropped = self.is_dropped(&self.symbols[relocation.symbol]);
            let value = if is_dropped { Some(tombstone) } else { self.value_of(section, relocation) };
            let written = value.ok_or(Problem::NoPartner).and_then(|value| {
                let is_difference = matches!(howto.field.encoding, Encoding::Leb128Difference);
                let field = if is_difference { previous.wrapping_sub(value) } else { value };
                previous = value;
                howto.field.write(&mut bytes[relocation.offset as usize..], field).map_err(|misfit| match misfit {
                    Misfit::Range => Problem::OutOfRange,
                    Misfit::Alignment => Problem::Misaligned,
                })
            });
            faults.extend(written.err().map(|problem| Fault { section: id, relocation: *relocation, problem }));
        }
        faults
    }

    /// `None` if it needs a partner or an entry in the GOT, and has none.
    pub fn value_of(&self, section: &Section, relocation: &Relocation) -> Option<u64> {
        let (machine, id) = (self.options.machine, relocation.symbol);
        let (howto, symbol) = (machine.howto_of(relocation), &self.symbols[id]);
        let place = section.address.wrapping_add(relocation.offset);
        let plus_addend = |value: u64| value.wrapping_add_signed(relocation.addend);
        let target = match howto.target {
            Target::Nothing => 0,
            Target::Address if section.has(ALLOCATED) => plus_addend(self.address_of(id)),
            Target::Address | Target::Term => plus_addend(self.definition_address(symbol)),
            Target::Callee if symbol.is_preemptible || symbol.kind == elf::STT_GNU_IFUNC => {
                plus_addend(self.plt_address(id)?)
            }
            Target::Callee => match machine.missing_call_distance() {
                Some(distance) if symbol.definition == Definition::Undefined => place.wrapping_add(distance),
                _ => plus_addend(self.definition_address(symbol)),
            },
            Target::Got(slot) => self.slot_address(slot, relocation)?,
            Target::Table => plus_addend(self.table_address()),
            Target::Size => plus_addend(symbol.size),
            Target::ThreadOffset => plus_addend(self.thread_offset(id)),
            Target::ModuleOffset => plus_addend(self.module_offset(id)),
            Target::Partner => self.partner_value(section, relocation)?,
        };
        Some(match howto.base {
            Base::Zero | Base::InPage => target,
            Base::Place => target.wrapping_sub(place),
            Base::Page => (target & PAGE_MASK).wrapping_sub(place & PAGE_MASK),
            Base::Table => target.wrapping_sub(self.table_address()),
            Base::TablePage => target.wrapping_sub(self.table_address() & PAGE_MASK),
        })
    }

    /// RISC-V's lower twelve bits come from the value of the instruction that has the upper twenty.
    fn partner_value(&self, section: &Section, relocation: &Relocation) -> Option<u64> {
        let label = &self.symbols[relocation.symbol];
        label.section().filter(|own| std::ptr::eq(&self.sections[*own], section))?;
        let (offset, addend) = match label.kind {
            elf::STT_SECTION => (label.value.wrapping_add_signed(relocation.addend), 0),
            _ => (label.value, relocation.addend),
        };
        let first = section.relocations.partition_point(|other| other.offset < offset);
        let mut there = section.relocations[first..].iter().take_while(|other| other.offset == offset);
        let partner =
            there.find(|other| matches!(self.options.machine.howto_of(other).field.encoding, Encoding::Upper))?;
        let value = self.value_of(section, partner)?;
        let upper = |value: u64| value.wrapping_add(0x800) & PAGE_MASK;
        Some(value.wrapping_add_signed(addend)).filter(|sum| upper(*sum) == upper(value))
    }

    /// The address as the program sees it.
    pub fn address_of(&self, id: SymbolId) -> u64 {
        let symbol = &self.symbols[id];
        let entry = if symbol.has_canonical_entry { self.plt_address(id) } else { None };
        entry.unwrap_or_else(|| self.definition_address(symbol))
    }

    pub fn thread_offset(&self, id: SymbolId) -> u64 {
        self.offset_from(id, self.options.machine.thread_pointer(self.tables.thread_block))
    }

    pub fn module_offset(&self, id: SymbolId) -> u64 {
        self.offset_from(id, self.options.machine.module_pointer(self.tables.thread_block))
    }

    /// Code checks by other means whether a weak variable is there, so any offset serves for one that is not.
    pub fn offset_from(&self, id: SymbolId, base: u64) -> u64 {
        let symbol = &self.symbols[id];
        if symbol.is_defined() { self.definition_address(symbol).wrapping_sub(base) } else { 0 }
    }
}
