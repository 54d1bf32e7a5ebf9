//! Sizing the gaps: jumps, alignment, and data whose length depends on addresses.
//!
//! Jumps start short and only grow. A forward target is taken to have moved as far as the jump itself has in this
//! round, unless padding between them may absorb that. This gives the sizes that GNU as gives.
//! For the same reason RISC-V's branches start long, and shrink before they follow that rule: at the very end of its
//! reach, a branch may be right in either size.
//!
//! Each round is one linear pass, but one growth can cause the next, so the rounds have a budget. Once it is spent,
//! a jump stays short only if it reaches with every gap on its way at its largest, and no number gets shorter.

use super::scan::{Draft, DraftPiece, Gap, GapKind, Meaning, Position};
use super::value::{Base, Value};
use crate::{Anchor, Binding, Branch, Error, Expr, Item, LineFlags, Modifier, Origin, SymbolKind, Visibility};
use cranelift_entity::EntityRef;
use gimli::leb128::write::{sleb128_size, uleb128_size};
use iced_x86::ConditionCode;

pub const SHORT_JUMP: u64 = 2;
const LONG_JUMP: u64 = 6;
/// The gaps that the patient rounds may visit in one piece, though there are always `MIN_ROUNDS`.
const BUDGET: usize = 10_000_000;
const MIN_ROUNDS: usize = 30;
const MAX_ROUNDS: usize = 1000;
/// Keeps sums of sizes far from overflow; emitting applies the real limits.
const MAX_GAP: u64 = 1 << 47;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Round {
    First,
    Shrinking,
    Patient,
    Hurried,
}

impl Draft<'_> {
    pub fn relax(&mut self) -> Result<(), Error> {
        self.find_near_targets();
        for piece in 0..self.pieces.len() {
            self.relax_piece(piece, Round::First)?;
            self.shrink_branches(piece)?;
        }
        let patience = |piece: &DraftPiece| (BUDGET / piece.gaps.len().max(1)).clamp(MIN_ROUNDS, MAX_ROUNDS);
        let mut patience: Vec<usize> = self.pieces.iter().map(patience).collect();
        let mut unsettled = None;
        // Data in one section may measure another, so a change in any means that all must be looked at again.
        for _ in 0..MIN_ROUNDS {
            self.number_views();
            unsettled = None;
            for (piece, patience) in patience.iter_mut().enumerate() {
                unsettled = self.settle(piece, patience)?.or(unsettled);
            }
            if unsettled.is_none() {
                break;
            }
        }
        unsettled.map_or(Ok(()), |origin| Err(self.object.error(origin, "the size of this data depends on itself")))
    }

    fn shrink_branches(&mut self, piece: usize) -> Result<(), Error> {
        if !self.pieces[piece].gaps.iter().any(|gap| matches!(gap.kind, GapKind::Branch { .. })) {
            return Ok(());
        }
        for _ in 0..MIN_ROUNDS {
            if self.relax_piece(piece, Round::Shrinking)?.is_none() {
                break;
            }
        }
        Ok(())
    }

    /// Goes over one piece until it stops changing or `patience` runs out. Gives the origin of a gap that changed.
    fn settle(&mut self, piece: usize, patience: &mut usize) -> Result<Option<Origin>, Error> {
        let mut changed = None;
        while *patience > 0 {
            let Some(origin) = self.relax_piece(piece, Round::Patient)? else { return Ok(changed) };
            changed = Some(origin);
            *patience -= 1;
        }
        Ok(self.relax_piece(piece, Round::Hurried)?.or(changed))
    }

    fn find_near_targets(&mut self) {
        for piece in 0..self.pieces.len() {
            for index in 0..self.pieces[piece].gaps.len() {
                let find = |target| self.fixed_target(target).filter(|position| position.piece as usize == piece);
                self.pieces[piece].gaps[index].kind = match self.pieces[piece].gaps[index].kind {
                    GapKind::Jump { condition, target, .. } => GapKind::Jump { condition, target, near: find(target) },
                    GapKind::Branch { branch, .. } => {
                        // As in GNU as, one that the linker must aim has no short part.
                        let near = find(branch.target);
                        let may_compress = branch.may_compress && near.is_some();
                        GapKind::Branch { branch: Branch { may_compress, ..branch }, near }
                    }
                    _ => continue,
                };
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
    fn relax_piece(&mut self, piece: usize, round: Round) -> Result<Option<Origin>, Error> {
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
    fn gap_size(&self, gap: &Gap, index: usize, gaps_before: u64, round: Round) -> u64 {
        let address = gap.fixed as u64 + gaps_before;
        let number = |expr| self.evaluate(expr).ok().and_then(Value::as_constant).unwrap_or(0);
        match gap.kind {
            GapKind::Jump { condition, target, near } => {
                let distance = match near {
                    Some(_) if round == Round::First => return SHORT_JUMP,
                    Some(_) if gap.size != SHORT_JUMP => None,
                    Some(near) if round == Round::Patient => Some(self.estimate(near, gap, index, gaps_before)),
                    near => near.and_then(|near| self.farthest(near, gap, index)).filter(|_| target.addend == 0),
                };
                match distance.map(|distance| i8::try_from(distance.wrapping_add(target.addend))) {
                    Some(Ok(_)) => SHORT_JUMP,
                    _ => LONG_JUMP - u64::from(condition == ConditionCode::None),
                }
            }
            GapKind::Branch { branch, near } => {
                let distance = near.and_then(|near| match round {
                    Round::Shrinking | Round::Patient => {
                        self.estimate(near, gap, index, gaps_before).checked_add(branch.target.addend)
                    }
                    Round::First | Round::Hurried => None,
                });
                let size = branch.size(distance.map(|distance| distance.saturating_add(SHORT_JUMP as i64)));
                if round == Round::Shrinking { size } else { size.max(gap.size) }
            }
            GapKind::Align(alignment) => {
                let padding = address.next_multiple_of(alignment.bytes.into()) - address;
                if padding > alignment.limit.into() { 0 } else { padding }
            }
            GapKind::Leb128 { value, signed } => {
                let size = if signed { sleb128_size(number(value)) } else { uleb128_size(number(value) as u64) };
                (size as u64).max(if round == Round::Hurried { gap.size } else { 0 })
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

    /// The most that the distance can become, unless that is unknown or plainly too far.
    fn farthest(&self, target: Position, jump: &Gap, index: usize) -> Option<i64> {
        let (gaps, before) = (&self.pieces[target.piece as usize].gaps, target.gaps_before as usize);
        let between = if before <= index { &gaps[before..=index] } else { &gaps[index + 1..before] };
        let largest = |gap: &Gap| match gap.kind {
            GapKind::Jump { .. } => Some(LONG_JUMP),
            GapKind::Branch { .. } => Some(Branch::LONGEST),
            GapKind::Align(alignment) => Some(alignment.limit.min(alignment.bytes - 1).into()),
            GapKind::Fill { count, .. } => count.as_constant().map(|_| gap.size),
            GapKind::Leb128 { .. } | GapKind::Origin(..) => None,
        };
        let gaps: u64 = Some(between).filter(|gaps| gaps.len() < 64)?.iter().map(largest).sum::<Option<u64>>()?;
        Some((gaps + target.fixed.abs_diff(jump.fixed) as u64) as i64)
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
