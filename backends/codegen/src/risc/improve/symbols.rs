//! Lets the only access through a variable's address add the low part of that itself.

use crate::risc::inst::{Base, Model, Op};
use crate::risc::listing::Listing;
use crate::risc::registers::Reg;
use crate::unit::Unit;
use gantry_ir::{Linkage, SymbolId, SymbolKind};
use rustc_hash::FxHashMap;

/// What the symbol is sure to have in the linked program. Another file's definition may have less than this one's.
fn alignment(unit: &Unit, id: SymbolId) -> i64 {
    let symbol = &unit.module.symbols[id];
    let is_defined = matches!(symbol.kind, SymbolKind::Data(_)) && unit.placements.symbols[id].section.is_some();
    let is_final = symbol.linkage.is_local() || symbol.linkage == Linkage::External;
    if is_defined && is_final { symbol.alignment.max(1).into() } else { 1 }
}

pub fn access_directly(listing: &mut Listing, unit: &Unit) {
    let (use_counts, processor) = (listing.use_counts(), listing.processor);
    let mut addresses: FxHashMap<Reg, (usize, SymbolId, i64)> = FxHashMap::default();
    for block in listing.blocks.values_mut() {
        addresses.clear();
        for index in 0..block.insts.len() {
            let inst = &block.insts[index];
            if let Op::Load(Base::Register) | Op::Store(Base::Register) = inst.op
                && let Some(&(place, symbol, offset)) = addresses.get(&inst.last())
                && let Some(needed) = (processor.symbol_alignment)(inst)
                && (alignment(unit, symbol) | (offset + inst.immediate)) % needed == 0
            {
                let (inst, base) = (&mut block.insts[index], Base::Symbol(symbol));
                inst.op = if matches!(inst.op, Op::Load(_)) { Op::Load(base) } else { Op::Store(base) };
                inst.immediate += offset;
                inst.operands.pop();
                block.insts[place].delete();
            }
            let inst = &block.insts[index];
            inst.writes().for_each(|reg| _ = addresses.remove(&reg));
            if let Op::Address(symbol, Model::Near) = inst.op
                && !inst.first().is_real()
                && use_counts[inst.first().index()] == 1
            {
                addresses.insert(inst.first(), (index, symbol, inst.immediate));
            }
        }
        block.sweep();
    }
}
