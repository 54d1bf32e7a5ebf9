//! The contents of objects with static or thread storage.

use super::Assembly;
use crate::function::Entity;
use gantry_ir::{Chunk, DataRelocation, Initializer, LabelDistance, SymbolId};
use gantry_syntax::TranslationUnit;
use gantry_syntax::tree::{AddressBase, AddressConstant, DeclFlags, Definition, Global, StaticData};
use gantry_syntax::types::{Type, Types};
use gantry_targets::Backend;

/// The psABI aligns an array variable of 16 bytes or more to 16, and other compilers' code relies on it.
pub(crate) fn object_alignment(types: &Types, ty: Type, declared: u32) -> u32 {
    declared.max(if types.is_array(ty) && types.size(ty) >= 16 { 16 } else { 1 })
}

pub(super) fn references<'a>(tree: &'a TranslationUnit, data: &StaticData) -> impl Iterator<Item = Entity<'a>> {
    data.addresses.iter().map(|address| resolve(tree, address.base))
}

/// The entity that an address is in, or from which a difference takes another.
fn resolve(tree: &TranslationUnit, base: AddressBase) -> Entity<'_> {
    match base {
        AddressBase::Global(id) => Entity::Global(id),
        AddressBase::String(id) => Entity::string(&tree[id]),
        AddressBase::Label(label) | AddressBase::LabelDifference(label, _) => Entity::Label(label),
    }
}

impl Assembly<'_> {
    pub(super) fn define_data(&mut self, global: &Global, symbol: SymbolId) {
        let (size, initializer) = match &global.definition {
            Definition::Data(data) => (data.size, self.initializer(data)),
            _ => (0, Initializer::default()),
        };
        let is_written_as_zero = matches!(global.definition, Definition::Data(_)) && initializer.is_zero();
        let is_variable = !global.flags.contains(DeclFlags::READ_ONLY);
        if is_written_as_zero && is_variable && !self.unit.options.zero_initialized_in_bss {
            let section = match (global.flags.contains(DeclFlags::THREAD_LOCAL), self.unit.target.backend) {
                (false, _) => Some(".data"),
                (true, Backend::Elf) => Some(".tdata"),
                (true, Backend::Coff) => None,
            };
            let chosen = &mut self.module.symbols[symbol].section;
            *chosen = chosen.take().or(section.map(str::to_owned));
        }
        if let Some(data) = self.module.symbols[symbol].data_mut() {
            data.size = data.size.max(size);
            data.initializer = Some(initializer);
        }
    }

    fn initializer(&mut self, data: &StaticData) -> Initializer {
        let chunks =
            data.chunks.iter().map(|(offset, bytes)| Chunk { offset: *offset, bytes: bytes.clone() }).collect();
        let mut initializer = Initializer { chunks, ..Initializer::default() };
        for &AddressConstant { offset, size, base, addend } in &data.addresses {
            let symbol = self.symbol(resolve(self.unit.tree, base));
            if let AddressBase::LabelDifference(_, from) = base {
                let from = self.symbol(Entity::Label(from));
                initializer.distances.push(LabelDistance { offset, size, to: symbol, from, addend });
            } else {
                initializer.relocations.push(DataRelocation { offset, symbol, addend });
            }
        }
        initializer
    }
}
