//! The inputs' relocations and groups, for `-r` and `--emit-relocs`.

use super::FileSection;
use super::symbol_table::{Home, SymbolTable};
use crate::bytes::Append;
use crate::model::{GroupId, LINKER, Link, OutputId, Relocation, Section};
use object::elf;

/// The kind that means nothing, on every processor.
const NONE: u32 = 0;

impl<'a> Link<'a> {
    fn relocated_members(&self, id: OutputId) -> impl Iterator<Item = &Section<'a>> {
        let members = self.outputs[id].members.iter().map(|member| &self.sections[*member]);
        members.filter(|section| section.object != LINKER && !section.relocations.is_empty())
    }

    pub(super) fn has_kept_relocations(&self, id: OutputId) -> bool {
        self.options.keeps_relocations()
            && self.outputs[id].has_contents()
            && self.relocated_members(id).next().is_some()
    }

    pub(super) fn relocation_section(&self, id: OutputId, symbols: &SymbolTable) -> FileSection {
        let mut bytes = Vec::new();
        for section in self.relocated_members(id) {
            for relocation in &section.relocations {
                let (kind, symbol, addend) = self.restate(relocation, symbols).unwrap_or((NONE, 0, 0));
                bytes.add_u64(section.address + relocation.offset);
                bytes.add_u32(kind);
                bytes.add_u32(symbol);
                bytes.add_u64(addend as u64);
            }
        }
        let output = &self.outputs[id];
        let table = FileSection::table(&[b".rela", output.name].concat(), elf::SHT_RELA, 24, bytes);
        let flags = u64::from(elf::SHF_INFO_LINK) | output.flags & u64::from(elf::SHF_GROUP);
        FileSection { flags, link: symbols.index, info: output.index, ..table }
    }

    /// The kind, the symbol's index and the addend in the output. `None` if the target is not in it.
    fn restate(&self, relocation: &Relocation, symbols: &SymbolTable) -> Option<(u32, u32, i64)> {
        let symbol = &self.symbols[relocation.symbol];
        if self.is_dropped(symbol) {
            return None;
        }
        if symbol.kind != elf::STT_SECTION {
            return Some((relocation.kind, symbols.indices[relocation.symbol], relocation.addend));
        }
        let Home::Section(output, _) = self.home_of_section(symbol.section()?) else { return None };
        let offset = self.definition_address(symbol).wrapping_sub(self.outputs[output].address);
        Some((relocation.kind, symbols.section_symbols[output], relocation.addend.wrapping_add_unsigned(offset)))
    }

    pub(super) fn kept_groups(&self) -> Vec<GroupId> {
        let has_members = |id: &GroupId| self.groups[*id].members.iter().any(|member| self.sections[*member].is_live());
        self.groups.keys().filter(|id| self.options.is_partial() && has_members(id)).collect()
    }

    pub(super) fn group_section(&self, id: GroupId, symbols: &SymbolTable) -> FileSection {
        let group = &self.groups[id];
        let mut bytes = group.flags.to_le_bytes().to_vec();
        let members = group.members.iter().map(|member| &self.sections[*member]).filter(|section| section.is_live());
        for output in members.filter_map(|section| section.output) {
            let first = self.outputs[output].index;
            (first..=first + u32::from(self.has_kept_relocations(output))).for_each(|index| bytes.add_u32(index));
        }
        let signature = Relocation { offset: 0, addend: 0, symbol: group.signature, kind: NONE };
        let (_, info, _) = self.restate(&signature, symbols).unwrap_or_default();
        FileSection { link: symbols.index, info, ..FileSection::table(b".group", elf::SHT_GROUP, 4, bytes) }
    }
}
