//! Keeping symbols and references right when parts of a section move.

use crate::model::{Definition, Link, SectionId};
use object::elf;
use rustc_hash::FxHashMap;

pub(crate) type Moves = FxHashMap<SectionId, Move>;

/// Where the contents of one section have gone.
pub(crate) struct Move {
    pub host: SectionId,
    /// In the order of their old offsets, from zero.
    pub pieces: Vec<Piece>,
    /// Whether bytes were only taken out, from the ends of pieces. Symbols that span those shrink.
    pub keeps_order: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub from: u64,
    pub to: u64,
}

impl Move {
    fn new_offset(&self, old: u64) -> u64 {
        // An offset before the section's start counts from the first piece.
        let next = self.pieces.partition_point(|piece| piece.from as i64 <= old as i64).max(1);
        let Piece { from, to } = self.pieces[next - 1];
        let new = to.wrapping_add(old.wrapping_sub(from));
        match self.pieces.get(next) {
            Some(next) if self.keeps_order => (new as i64).min(next.to as i64) as u64,
            _ => new,
        }
    }
}

impl Link<'_> {
    /// A reference through a section's symbol names its target by the addend. Any other symbol is itself the target.
    pub fn follow_moves(&mut self, moves: &Moves) {
        if moves.is_empty() {
            return;
        }
        for section in self.sections.values_mut().filter(|section| section.is_live()) {
            for relocation in &mut section.relocations {
                let symbol = &self.symbols[relocation.symbol];
                if symbol.kind == elf::STT_SECTION
                    && let Some(moved) = symbol.section().and_then(|section| moves.get(&section))
                {
                    relocation.addend = moved.new_offset(symbol.value.wrapping_add_signed(relocation.addend)) as i64;
                }
            }
        }
        for symbol in self.symbols.values_mut() {
            let Some(moved) = symbol.section().and_then(|section| moves.get(&section)) else { continue };
            let start = if symbol.kind == elf::STT_SECTION { 0 } else { moved.new_offset(symbol.value) };
            if moved.keeps_order && symbol.size > 0 {
                symbol.size = moved.new_offset(symbol.value.wrapping_add(symbol.size)).wrapping_sub(start);
            }
            (symbol.definition, symbol.value) = (Definition::In(moved.host), start);
        }
    }
}
