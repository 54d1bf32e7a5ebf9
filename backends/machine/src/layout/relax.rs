//! Sizing the gaps: jumps, alignment, and data whose length depends on addresses.
//!
//! Jumps start short and only grow. Each round is one linear pass, and the number of rounds is bounded, so the
//! whole is linear. A forward target is taken to have moved as far as the jump itself has in this round, unless
//! padding between them may absorb that. This gives the sizes that GNU as gives.

use super::scan::{Draft, Gap, GapKind, Meaning, Position};
use super::value::{Base, Value};
use crate::{Anchor, Binding, Error, Expr, Item, LineFlags, Modifier, Origin, SymbolKind, Visibility};
use cranelift_entity::EntityRef;
use gimli::leb128::write::{sleb128_size, uleb128_size};
use iced_x86::ConditionCode;

pub const SHORT_JUMP: u64 = 2;
/// Real code settles in a few rounds. From this one on, every jump is long and no number gets shorter.
const PATIENT_ROUNDS: u32 = 40;
const MAX_ROUNDS: u32 = 80;
/// Keeps sums of sizes far from overflow; emitting applies the real limits.
const MAX_GAP: u64 = 1 << 47;

impl Draft<'_> {
    pub fn relax(&mut self) -> Result<(), Error> {
        self.find_near_targets();
        for round in 0..MAX_ROUNDS {
            let mut unsettled = None;
            for piece in 0..self.pieces.len() {
                unsettled = self.relax_piece(piece, round)?.or(unsettled);
            }
            self.number_views();
            match unsettled {
                None if round > 0 => return Ok(()),
                Some(origin) if round == MAX_ROUNDS - 1 => {
                    return Err(self.object.error(origin, "the size of this data depends on itself"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn find_near_targets(&mut self) {
        for piece in 0..self.pieces.len() {
            for index in 0..self.pieces[piece].gaps.len() {
                if let GapKind::Jump { condition, target, .. } = self.pieces[piece].gaps[index].kind {
                    let near = self.fixed_target(target).filter(|position| position.piece as usize == piece);
                    self.pieces[piece].gaps[index].kind = GapKind::Jump { condition, target, near };
                }
            }
        }
    }

    fn fixed_target(&self, target: Expr) -> Option<Position> {
        match target.anchor {
            Anchor::Label(label) => self.labels[label.index()],
            Anchor::Symbol(id) => {
                let symbol = &self.object.symbols[id];
                let is_exposed = symbol.binding == Binding::Global && symbol.visibility == Visibility::Default;
                let is_replaceable = symbol.binding == Binding::Weak
                    || symbol.kind == SymbolKind::IndirectFunction
                    || (is_exposed && target.modifier == Modifier::Plt);
                match self.symbols.get(&id) {
                    Some(&Meaning::At(position)) if !is_replaceable => Some(position),
                    _ => None,
                }
            }
            Anchor::Zero | Anchor::Term(_) => None,
        }
    }

    /// Gives the origin of a gap whose size changed, if any did.
    fn relax_piece(&mut self, piece: usize, round: u32) -> Result<Option<Origin>, Error> {
        let mut changed = None;
        let mut total = 0;
        for index in 0..self.pieces[piece].gaps.len() {
            let gap = &self.pieces[piece].gaps[index];
            let size = self.gap_size(gap, index, total, round);
            total += size;
            if total > MAX_GAP {
                return Err(self.object.error(gap.origin, "the section is too large"));
            }
            if size != gap.size {
                changed = Some(gap.origin);
            }
            let gap = &mut self.pieces[piece].gaps[index];
            (gap.size, gap.total) = (size, total);
        }
        Ok(changed)
    }

    /// A value that makes no sense yet counts as zero: emitting reports it if it stays so.
    fn gap_size(&self, gap: &Gap, index: usize, gaps_before: u64, round: u32) -> u64 {
        let address = gap.fixed as u64 + gaps_before;
        let number = |expr| self.evaluate(expr).ok().and_then(Value::as_constant).unwrap_or(0);
        match gap.kind {
            GapKind::Jump { condition, target, near } => {
                let is_short = near.is_some_and(|near| {
                    let distance = || self.estimate(near, gap, index, gaps_before).wrapping_add(target.addend);
                    round == 0 || (gap.size == SHORT_JUMP && round < PATIENT_ROUNDS && i8::try_from(distance()).is_ok())
                });
                if is_short { SHORT_JUMP } else { 5 + u64::from(condition != ConditionCode::None) }
            }
            GapKind::Align(alignment) => {
                let padding = address.next_multiple_of(alignment.bytes.into()) - address;
                if padding > alignment.limit.into() { 0 } else { padding }
            }
            GapKind::Leb128 { value, signed } => {
                let size = if signed { sleb128_size(number(value)) } else { uleb128_size(number(value) as u64) };
                (size as u64).max(if round < PATIENT_ROUNDS { 0 } else { gap.size })
            }
            GapKind::Fill { count, size, .. } => (number(count).max(0) as u64).min(MAX_GAP + 1) * u64::from(size),
            GapKind::Origin(offset, _) => self.origin_offset(offset).unwrap_or(0).saturating_sub(address),
        }
    }

    /// The distance from the end of a short jump to its target.
    fn estimate(&self, target: Position, jump: &Gap, index: usize, gaps_before: u64) -> i64 {
        let end = (jump.fixed as u64 + gaps_before + SHORT_JUMP) as i64;
        let address = self.place(target).offset as i64;
        if target.gaps_before as usize <= index {
            return address - end;
        }
        let moved = gaps_before as i64 - (jump.total - jump.size) as i64;
        let last = &self.pieces[target.piece as usize].gaps[target.gaps_before as usize - 1];
        let is_padded = last.region != jump.region || matches!(last.kind, GapKind::Align(_) | GapKind::Origin(..));
        if moved < 0 || !is_padded { address + moved - end } else { (address - end).max(0) }
    }

    pub fn origin_offset(&self, offset: Expr) -> Option<u64> {
        let mut value = self.evaluate(offset).ok()?;
        if let Some(Base::Symbol(symbol)) = value.plus {
            value.plus = Some(Base::Place(self.locate(symbol)?));
        }
        let offset = value.as_constant().or(value.as_place().map(|place| place.offset as i64))?;
        u64::try_from(offset).ok()
    }

    /// Gives each line mark's view symbol the number of marks before it at its address.
    fn number_views(&mut self) {
        let mut latest = vec![(u64::MAX, 0); self.pieces.len()];
        for &(position, _, item) in &self.notes {
            let Item::Line(mark) = item else { continue };
            let offset = self.place(position).offset;
            let (address, view) = &mut latest[position.piece as usize];
            *view = if *address == offset && !mark.flags.contains(LineFlags::FIRST_VIEW) { *view + 1 } else { 0 };
            *address = offset;
            if let Some(symbol) = mark.view {
                self.symbols.insert(symbol, Meaning::Equals(Expr::constant(*view)));
            }
        }
    }
}
