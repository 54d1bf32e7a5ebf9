//! The contents of objects with static or thread storage.

use super::Assembly;
use crate::function::{Entity, label_value};
use gantry_ir::{Chunk, DataRelocation, Initializer, SymbolId};
use gantry_syntax::TranslationUnit;
use gantry_syntax::tree::{AddressBase, DeclFlags, Definition, Global, StaticData};
use gantry_syntax::types::{Type, Types};
use gantry_targets::Backend;

/// The psABI aligns an array variable of 16 bytes or more to 16, and other compilers' code relies on it.
pub(crate) fn object_alignment(types: &Types, ty: Type, declared: u32) -> u32 {
    declared.max(if types.is_array(ty) && types.size(ty) >= 16 { 16 } else { 1 })
}

pub(super) fn references<'a>(tree: &'a TranslationUnit, data: &StaticData) -> impl Iterator<Item = Entity<'a>> {
    data.addresses.iter().filter_map(|address| resolve(tree, address.base).ok())
}

/// The entity that an address is in, or else the number that stands for a label or for a difference of two.
fn resolve(tree: &TranslationUnit, base: AddressBase) -> Result<Entity<'_>, i64> {
    match base {
        AddressBase::Global(id) => Ok(Entity::Global(id)),
        AddressBase::String(id) => Ok(Entity::string(&tree[id])),
        AddressBase::Label(label) => Err(label_value(tree, label)),
        AddressBase::LabelDifference(first, second) => Err(label_value(tree, first) - label_value(tree, second)),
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
        for address in &data.addresses {
            match resolve(self.unit.tree, address.base) {
                Ok(entity) => {
                    let symbol = self.symbol(entity);
                    initializer.relocations.push(DataRelocation {
                        offset: address.offset,
                        symbol,
                        addend: address.addend,
                    });
                }
                Err(number) => {
                    let bytes = i128::from(number.wrapping_add(address.addend)).to_le_bytes();
                    for (offset, &byte) in (address.offset..).zip(&bytes[..address.size.into()]) {
                        set_byte(&mut initializer.chunks, offset, byte);
                    }
                }
            }
        }
        initializer
    }
}

fn set_byte(chunks: &mut Vec<Chunk>, offset: u64, byte: u8) {
    let following = chunks.partition_point(|chunk| chunk.offset <= offset);
    match chunks[..following].last_mut() {
        Some(chunk) if offset < chunk.end() => chunk.bytes[(offset - chunk.offset) as usize] = byte,
        Some(chunk) if offset == chunk.end() => chunk.bytes.push(byte),
        _ => chunks.insert(following, Chunk { offset, bytes: vec![byte] }),
    }
}
