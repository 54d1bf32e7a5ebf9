//! The last pass over a fragment: it fills the gaps and holes, now that every address in it is known.

use super::padding::write_nops;
use super::relax::SHORT_JUMP;
use super::scan::{Draft, DraftPiece, Gap, GapKind};
use super::value::{Base, Value};
use super::{Encoded, Field, FieldKind, Fixup, Mark, Piece, Place};
use crate::{Branch, Error, Expr, Item, Modifier, Operator, Origin, SectionFlags, SectionKind};
use iced_x86::ConditionCode;

/// The most bytes that a section may take in the file.
pub const MAX_SECTION: u64 = 2 << 30;

impl Draft<'_> {
    pub fn emit(mut self) -> Result<Encoded, Error> {
        let mut encoded = Encoded::default();
        for index in 0..self.pieces.len() {
            let end = self.place(self.pieces[index].position(index as u32));
            let fixed = std::mem::take(&mut self.pieces[index].fixed);
            encoded.pieces.push(self.piece(&self.pieces[index], fixed, end.offset)?);
        }
        for &(position, origin, item) in &self.notes {
            self.read_note(&mut encoded, self.place(position), origin, item)
                .map_err(|e| self.object.error(origin, e))?;
        }
        Ok(encoded)
    }

    fn piece(&self, draft: &DraftPiece, fixed: Vec<u8>, size: u64) -> Result<Piece, Error> {
        let section = &self.object.sections[draft.section];
        let mut piece =
            Piece { section: draft.section, bytes: Vec::new(), size, alignment: draft.alignment, fixups: Vec::new() };
        let refuse = |origin, why: &str| Err(self.object.error(origin, format!("section '{}' {why}", section.name)));
        if section.kind == SectionKind::Zeros {
            let is_blank = |gap: &&Gap| {
                matches!(gap.kind, GapKind::Align(_) | GapKind::Fill { pattern: 0, .. } | GapKind::Origin(_, 0))
            };
            let gap = draft.gaps.iter().find(|gap| !is_blank(gap)).map(|gap| gap.origin);
            let byte = fixed.iter().any(|&byte| byte != 0).then(Origin::default);
            if let Some(origin) = draft.holes.first().map(|hole| hole.origin).or(gap).or(byte) {
                return refuse(origin, "can hold only zeros");
            }
            for gap in &draft.gaps {
                self.check_gap(gap).map_err(|message| self.object.error(gap.origin, message))?;
            }
            return Ok(piece);
        }
        if let Some(gap) = draft.gaps.iter().find(|gap| gap.total > MAX_SECTION) {
            return refuse(gap.origin, "is larger than 2 GiB");
        }
        if draft.gaps.iter().all(|gap| gap.size == 0 && self.check_gap(gap).is_ok()) {
            piece.bytes = fixed;
        } else {
            piece.bytes.reserve_exact(size as usize);
            let mut copied = 0;
            for gap in &draft.gaps {
                piece.bytes.extend_from_slice(&fixed[copied..gap.fixed]);
                copied = gap.fixed;
                self.fill_gap(&mut piece, gap).map_err(|message| self.object.error(gap.origin, message))?;
            }
            piece.bytes.extend_from_slice(&fixed[copied..]);
        }
        for hole in &draft.holes {
            let offset = self.place(hole.position).offset;
            let value = match hole.from {
                Some(from) => self.difference(hole.expr, from.into()),
                None => self.evaluate(hole.expr),
            };
            value
                .and_then(|value| piece.fill(Fixup { offset, field: hole.field, value, origin: hole.origin }))
                .map_err(|message| self.object.error(hole.origin, message))?;
        }
        Ok(piece)
    }

    fn difference(&self, to: Expr, from: Expr) -> Result<Value, String> {
        self.evaluate(to)?.combine(Operator::Subtract, self.evaluate(from)?, |symbol| self.locate(symbol))
    }

    fn number(&self, expr: Expr) -> Result<i64, String> {
        self.evaluate(expr)?.as_constant().ok_or_else(|| "the value must be a constant".to_owned())
    }

    fn check_gap(&self, gap: &Gap) -> Result<(), String> {
        match gap.kind {
            GapKind::Fill { count, .. } if self.number(count)? < 0 => Err("the size is negative".to_owned()),
            GapKind::Origin(offset, _) => match self.origin_offset(offset) {
                Some(offset) if offset == gap.fixed as u64 + gap.total => Ok(()),
                _ => Err("'.org' needs a place at or after this one, in this section".to_owned()),
            },
            _ => Ok(()),
        }
    }

    fn fill_gap(&self, piece: &mut Piece, gap: &Gap) -> Result<(), String> {
        self.check_gap(gap)?;
        let is_code = self.object.sections[piece.section].flags.contains(SectionFlags::EXECUTE);
        let bytes = &mut piece.bytes;
        let end = bytes.len() + gap.size as usize;
        match gap.kind {
            GapKind::Jump { condition, target, near } => {
                let size = write_jump(bytes, condition, gap.size == SHORT_JUMP);
                let value = match near {
                    Some(near) => Value::of(Base::Place(self.place(near))).offset(target.addend),
                    None => self.evaluate(target)?,
                };
                let (offset, field) = (end as u64 - u64::from(size), Field { size, kind: FieldKind::Branch });
                piece.fill(Fixup { offset, field, value: value.offset(-i64::from(size)), origin: gap.origin })?;
            }
            GapKind::Branch { branch, near } => {
                let target = match near {
                    Some(near) => Value::of(Base::Place(self.place(near))).offset(branch.target.addend),
                    None => self.evaluate(branch.target)?,
                };
                piece.add_branch(branch, target, gap)?;
            }
            GapKind::Align(alignment) => match alignment.fill {
                None | Some(0x90) if is_code => write_nops(self.object.architecture, bytes, gap.size as usize),
                fill => bytes.resize(end, fill.unwrap_or(0)),
            },
            GapKind::Leb128 { value, signed } => {
                let value = self.number(value)?;
                let wide = if signed { i128::from(value) } else { i128::from(value as u64) };
                bytes.extend((0..gap.size).map(|n| (wide >> (7 * n)) as u8 & 0x7f | u8::from(n + 1 < gap.size) << 7));
            }
            GapKind::Fill { pattern: 0, .. } => bytes.resize(end, 0),
            GapKind::Fill { size, pattern, .. } => {
                bytes.extend(pattern.to_le_bytes()[..size.into()].iter().cycle().take(gap.size as usize));
            }
            GapKind::Origin(_, fill) => bytes.resize(end, fill),
        }
        Ok(())
    }

    fn read_note(&self, encoded: &mut Encoded, place: Place, origin: Origin, item: &Item) -> Result<(), String> {
        match *item {
            Item::Symbol(symbol) => encoded.definitions.push((symbol, Value::of(Base::Place(place)), origin)),
            Item::Assign(symbol, expr) => encoded.definitions.push((symbol, self.evaluate(expr)?, origin)),
            Item::End(symbol) => {
                let start = self.locate(symbol).filter(|start| start.section == place.section);
                let start = start.ok_or("a symbol must end in the section where it starts")?;
                encoded.sizes.push((symbol, place.offset - start.offset));
            }
            Item::Size(symbol, size) => encoded.sizes.push((symbol, self.number(size)? as u64)),
            Item::Cfi(ref cfi) => encoded.marks.cfi.push(Mark { place, origin, what: cfi.clone() }),
            Item::Seh(what) => encoded.marks.seh.push(Mark { place, origin, what }),
            Item::Line(what) => {
                encoded.marks.lines.push(Mark { place, origin, what });
                if let Some(view) = what.view {
                    encoded.definitions.push((view, self.evaluate(view.into())?, origin));
                }
            }
            _ => unreachable!("scanning notes no other item"),
        }
        Ok(())
    }
}

impl Piece {
    /// Writes the form that has the size of its gap.
    fn add_branch(&mut self, branch: Branch, target: Value, gap: &Gap) -> Result<(), String> {
        if gap.size == SHORT_JUMP {
            let distance = target.as_place().map(|place| place.offset.wrapping_sub(self.bytes.len() as u64) as i64);
            let short =
                distance.and_then(|distance| branch.direct(distance)).and_then(|it| u16::try_from(it.bits).ok());
            self.bytes.extend(short.ok_or("the branch cannot reach its target")?.to_le_bytes());
            return Ok(());
        }
        let (skip, bits) = if gap.size == 4 { (None, branch.bits) } else { branch.far() };
        if let Some(skip) = skip {
            self.bytes.extend(&skip.bits.to_le_bytes()[..gap.size as usize - 4]);
        }
        let offset = self.bytes.len() as u64;
        self.bytes.extend(bits.to_le_bytes());
        let field = Field { size: 0, kind: FieldKind::Reach(Branch { bits, ..branch }.reach()) };
        self.fill(Fixup { offset, field, value: target, origin: gap.origin })
    }

    /// Stores the value if the fragment alone decides it, and otherwise leaves it to the image.
    fn fill(&mut self, fixup: Fixup) -> Result<(), String> {
        let Fixup { offset, field, value, .. } = fixup;
        let known = match value.as_place() {
            _ if value.modifier != Modifier::None || field.is_opaque() => None,
            _ if !field.is_relative() => value.as_constant(),
            Some(place) if place.section == self.section => Some(place.offset.wrapping_sub(offset) as i64),
            _ => None,
        };
        match known {
            Some(number) => field.store(&mut self.bytes, offset, number)?,
            None => self.fixups.push(fixup),
        }
        Ok(())
    }
}

/// Returns the size of the displacement, which is left zero.
fn write_jump(bytes: &mut Vec<u8>, condition: ConditionCode, is_short: bool) -> u8 {
    // iced-x86 lists the conditions in the processor's order, after `None`.
    match ((condition as u8).checked_sub(1), is_short) {
        (None, true) => bytes.extend([0xeb, 0]),
        (None, false) => bytes.extend([0xe9, 0, 0, 0, 0]),
        (Some(code), true) => bytes.extend([0x70 + code, 0]),
        (Some(code), false) => bytes.extend([0x0f, 0x80 + code, 0, 0, 0, 0]),
    }
    if is_short { 1 } else { 4 }
}
