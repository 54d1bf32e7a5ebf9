//! The first pass over a fragment: it writes all that has a fixed size, and notes the gaps whose size is open.

use super::value::{Base, MAX_STEPS, TOO_COMPLEX, Value};
use super::{Encoder, Field, FieldKind, Place};
use crate::{
    Alignment, Anchor, Branch, Error, Expr, Fragment, Item, Label, Modifier, Object, Origin, Reach, SectionId,
    SymbolId, Word, instruction_set,
};
use cranelift_entity::EntityRef;
use iced_x86::ConditionCode;
use rustc_hash::FxHashMap;
use std::cell::Cell;

pub struct Draft<'a> {
    pub fragment: &'a Fragment,
    pub object: &'a Object,
    pub pieces: Vec<DraftPiece>,
    pub labels: Vec<Option<Position>>,
    pub symbols: FxHashMap<SymbolId, Meaning>,
    /// The items that are read again once every address is known.
    pub notes: Vec<(Position, Origin, &'a Item)>,
    piece_of: FxHashMap<SectionId, u32>,
    current: u32,
    origin: Origin,
    encoder: Encoder,
}

pub struct DraftPiece {
    pub section: SectionId,
    /// The piece's bytes, without its gaps.
    pub fixed: Vec<u8>,
    pub gaps: Vec<Gap>,
    pub holes: Vec<Hole>,
    pub alignment: u32,
}

/// A place whose address depends on the sizes of the gaps before it.
#[derive(Clone, Copy)]
pub struct Position {
    pub piece: u32,
    pub gaps_before: u32,
    pub fixed: usize,
}

#[derive(Clone, Copy)]
pub enum Meaning {
    At(Position),
    Equals(Expr),
}

#[derive(Clone, Copy)]
pub struct Gap {
    pub fixed: usize,
    pub kind: GapKind,
    pub size: u64,
    /// The size of this gap and all before it.
    pub total: u64,
    /// The number of earlier gaps that pad to an address.
    pub region: u32,
    pub origin: Origin,
}

#[derive(Clone, Copy)]
pub enum GapKind {
    /// `near` is the target, where it is in this piece and the linker cannot replace it.
    Jump {
        condition: ConditionCode,
        target: Expr,
        near: Option<Position>,
    },
    Branch {
        branch: Branch,
        near: Option<Position>,
    },
    Align(Alignment),
    Leb128 {
        value: Expr,
        signed: bool,
    },
    Fill {
        count: Expr,
        size: u8,
        pattern: u64,
    },
    Origin(Expr, u8),
}

pub struct Hole {
    pub position: Position,
    pub field: Field,
    pub expr: Expr,
    /// A label to take away from the expression.
    pub from: Option<Label>,
    pub origin: Origin,
}

pub fn scan<'a>(fragment: &'a Fragment, object: &'a Object) -> Result<Draft<'a>, Error> {
    let mut draft = Draft {
        fragment,
        object,
        pieces: Vec::new(),
        labels: vec![None; fragment.labels as usize],
        symbols: FxHashMap::default(),
        notes: Vec::new(),
        piece_of: FxHashMap::default(),
        current: 0,
        origin: Origin::default(),
        encoder: Encoder::default(),
    };
    draft.enter(fragment.section);
    for item in &fragment.items {
        draft.item(item).map_err(|message| object.error(draft.origin, message))?;
    }
    Ok(draft)
}

impl<'a> Draft<'a> {
    fn item(&mut self, item: &'a Item) -> Result<(), String> {
        let piece = &mut self.pieces[self.current as usize];
        match *item {
            Item::Instruction(ref instruction) => piece.fixed.extend_from_slice(self.encoder.encode(instruction)?),
            Item::Bytes(ref range) => piece.fixed.extend_from_slice(&self.fragment.pool[range.clone()]),
            Item::Symbolic(ref symbolic) => {
                let start = piece.position(self.current);
                let (bytes, holes) = self.encoder.encode_symbolic(symbolic)?;
                piece.fixed.extend_from_slice(bytes);
                for (offset, field, expr) in holes.into_iter().flatten() {
                    let position = Position { fixed: start.fixed + offset, ..start };
                    piece.holes.push(Hole { position, field, expr, from: None, origin: self.origin });
                }
            }
            Item::Word(word) => self.word(word),
            Item::Branch(branch) => self.gap(GapKind::Branch { branch, near: None }),
            Item::Value(size, expr) => self.hole(size, FieldKind::Absolute, expr, None),
            Item::Relative { target, trailing, is_branch } => {
                let kind = if is_branch { FieldKind::Branch } else { FieldKind::Relative };
                self.hole(4, kind, target.plus(-4 - i64::from(trailing)), None);
            }
            Item::Relocation(kind, target) => self.hole(0, FieldKind::Elf(kind), target, None),
            Item::JumpTable { base, ref targets } => {
                targets.iter().for_each(|&target| self.hole(4, FieldKind::Signed, target.into(), Some(base)));
            }
            Item::Jump(condition, target) => self.gap(GapKind::Jump { condition, target, near: None }),
            Item::Leb128 { value, signed } => self.gap(GapKind::Leb128 { value, signed }),
            Item::Zeros(count) => self.gap(GapKind::Fill { count: Expr::constant(count as i64), size: 1, pattern: 0 }),
            Item::Fill { count, size, pattern } => self.gap(GapKind::Fill { count, size, pattern }),
            Item::Origin(offset, fill) => self.gap(GapKind::Origin(offset, fill)),
            Item::Align(Alignment { bytes: 0 | 1, .. }) | Item::Comment(_) => {}
            Item::Align(alignment) => {
                piece.alignment = piece.alignment.max(alignment.bytes);
                self.gap(GapKind::Align(alignment));
            }
            Item::Label(label) => self.labels[label.index()] = Some(piece.position(self.current)),
            Item::Symbol(symbol) => self.define(symbol, Meaning::At(self.position()), item)?,
            Item::Assign(symbol, expr) => self.define(symbol, Meaning::Equals(expr), item)?,
            Item::Section(section) => self.enter(section),
            Item::Source(origin) => self.origin = origin,
            Item::End(_) | Item::Size(..) | Item::Cfi(_) | Item::Seh(_) | Item::Line(_) => self.note(item),
        }
        Ok(())
    }

    fn enter(&mut self, section: SectionId) {
        self.current = *self.piece_of.entry(section).or_insert_with(|| {
            let piece = DraftPiece { section, fixed: Vec::new(), gaps: Vec::new(), holes: Vec::new(), alignment: 1 };
            self.pieces.push(piece);
            self.pieces.len() as u32 - 1
        });
    }

    fn position(&self) -> Position {
        self.pieces[self.current as usize].position(self.current)
    }

    fn note(&mut self, item: &'a Item) {
        self.notes.push((self.position(), self.origin, item));
    }

    fn define(&mut self, symbol: SymbolId, meaning: Meaning, item: &'a Item) -> Result<(), String> {
        self.note(item);
        match self.symbols.insert(symbol, meaning) {
            Some(_) => Err(self.object.redefinition(symbol)),
            None => Ok(()),
        }
    }

    fn hole(&mut self, size: u8, kind: FieldKind, expr: Expr, from: Option<Label>) {
        let position = self.position();
        let piece = &mut self.pieces[self.current as usize];
        piece.holes.push(Hole { position, field: Field { size, kind }, expr, from, origin: self.origin });
        piece.fixed.resize(position.fixed + usize::from(size), 0);
    }

    fn word(&mut self, word: Word) {
        let architecture = self.object.architecture;
        if let Some((relocation, target)) = word.reference {
            let reach = instruction_set(architecture).and_then(|set| Reach::of(set, relocation));
            self.hole(0, reach.map_or(FieldKind::Elf(relocation), FieldKind::Reach), target, None);
        }
        self.pieces[self.current as usize].fixed.extend(&word.bits.to_le_bytes()[..word.size(architecture)]);
    }

    fn gap(&mut self, kind: GapKind) {
        let piece = &mut self.pieces[self.current as usize];
        let pads = |gap: &Gap| matches!(gap.kind, GapKind::Align(_) | GapKind::Origin(..));
        let region = piece.gaps.last().map_or(0, |gap| gap.region + u32::from(pads(gap)));
        piece.gaps.push(Gap { fixed: piece.fixed.len(), kind, size: 0, total: 0, region, origin: self.origin });
    }

    /// With the gaps as large as they now are.
    pub fn place(&self, position: Position) -> Place {
        let piece = &self.pieces[position.piece as usize];
        let gaps = position.gaps_before.checked_sub(1).map_or(0, |last| piece.gaps[last as usize].total);
        Place { section: piece.section, offset: position.fixed as u64 + gaps }
    }

    pub fn evaluate(&self, expr: Expr) -> Result<Value, String> {
        self.evaluate_within(expr, &Cell::new(MAX_STEPS))
    }

    fn evaluate_within(&self, expr: Expr, steps: &Cell<u32>) -> Result<Value, String> {
        steps.set(steps.get().checked_sub(1).ok_or(TOO_COMPLEX)?);
        let mut value = match expr.anchor {
            Anchor::Zero => Value::default(),
            Anchor::Label(label) => {
                Value::of(Base::Place(self.place(self.labels[label.index()].ok_or("a label is never defined")?)))
            }
            Anchor::Symbol(symbol) => match self.symbols.get(&symbol) {
                Some(&Meaning::Equals(expr)) => {
                    let value = self.evaluate_within(expr, steps)?;
                    let is_address = value.plus.is_some() && value.minus.is_none();
                    if is_address { Value::of(Base::Symbol(symbol)) } else { value }
                }
                _ => Value::of(Base::Symbol(symbol)),
            },
            Anchor::Term(term) => {
                let term = self.fragment.terms[term];
                let (left, right) = (self.evaluate_within(term.left, steps)?, self.evaluate_within(term.right, steps)?);
                left.combine(term.operator, right, |symbol| self.locate_within(symbol, steps))?
            }
        };
        if expr.modifier != Modifier::None {
            value.modifier = expr.modifier;
        }
        Ok(value.offset(expr.addend))
    }

    /// The place of a symbol that this fragment defines.
    pub fn locate(&self, symbol: SymbolId) -> Option<Place> {
        self.locate_within(symbol, &Cell::new(MAX_STEPS))
    }

    fn locate_within(&self, symbol: SymbolId, steps: &Cell<u32>) -> Option<Place> {
        let mut value = match *self.symbols.get(&symbol)? {
            Meaning::At(position) => return Some(self.place(position)),
            Meaning::Equals(expr) => self.evaluate_within(expr, steps).ok()?,
        };
        if let Some(Base::Symbol(symbol)) = value.plus {
            value.plus = Some(Base::Place(self.locate_within(symbol, steps)?));
        }
        value.as_place()
    }
}

impl DraftPiece {
    pub fn position(&self, index: u32) -> Position {
        Position { piece: index, gaps_before: self.gaps.len() as u32, fixed: self.fixed.len() }
    }
}
