//! A whole object laid out: what the ELF and COFF writers start from.

use super::emit::MAX_SECTION;
use super::padding::write_nops;
use super::value::{Base, MAX_STEPS, TOO_COMPLEX, Value};
use super::{Encoded, Field, FieldKind, Fixup, Marks, Piece, Place};
use crate::{
    Binding, Error, Modifier, Object, Operator, Origin, Part, SectionFlags, SectionId, SectionKind, SymbolId,
    SymbolKind,
};
use cranelift_entity::SecondaryMap;

pub struct Image {
    /// The tables. Its parts have all moved here.
    pub object: Object,
    pub contents: SecondaryMap<SectionId, Option<Contents>>,
    pub definitions: SecondaryMap<SymbolId, Definition>,
    pub sizes: SecondaryMap<SymbolId, u64>,
    pub marks: Marks,
}

#[derive(Clone, Debug, Default)]
pub struct Contents {
    /// Empty in a section of zeros.
    pub bytes: Vec<u8>,
    pub size: u64,
    pub alignment: u32,
    pub relocations: Vec<Relocation>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Definition {
    #[default]
    Undefined,
    At(Place),
    Absolute(i64),
    /// Stands for an undefined symbol plus an offset, and is itself left out of the object.
    Alias(SymbolId, i64),
}

/// The field gets `target + addend`, less its own address if it is relative.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub field: Field,
    pub target: Target,
    pub modifier: Modifier,
    pub addend: i64,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Symbol(SymbolId),
    Place(Place),
}

/// What can be settled only once every fragment has its place.
#[derive(Default)]
struct Pending {
    assignments: SecondaryMap<SymbolId, Option<(Value, Origin)>>,
    fixups: Vec<(SectionId, Fixup)>,
    /// Where the fragment in hand starts, in each section that it enters.
    starts: SecondaryMap<SectionId, u64>,
}

impl Image {
    pub fn new(mut object: Object) -> Result<Image, Error> {
        let parts = std::mem::take(&mut object.parts);
        let mut image = Image {
            object,
            contents: SecondaryMap::new(),
            definitions: SecondaryMap::new(),
            sizes: SecondaryMap::new(),
            marks: Marks::default(),
        };
        let mut pending = Pending::default();
        for part in parts {
            let encoded = match part {
                Part::Symbolic(fragment) => fragment.encode(&image.object)?,
                Part::Encoded(encoded) => encoded,
            };
            image.add(encoded, &mut pending)?;
        }
        image.resolve_assignments(&pending)?;
        for (section, fixup) in pending.fixups {
            image.resolve(section, fixup).map_err(|message| image.object.error(fixup.origin, message))?;
        }
        crate::dwarf::write(&mut image)?;
        Ok(image)
    }

    /// Adds bytes to the end of a section, and gives their offset. The relocations count from the bytes' start.
    pub fn append(&mut self, section: SectionId, alignment: u32, bytes: Vec<u8>, relocations: Vec<Relocation>) -> u64 {
        let start = self.place(Piece { section, size: bytes.len() as u64, bytes, alignment, fixups: Vec::new() });
        let moved = relocations.into_iter().map(|at| Relocation { offset: at.offset + start, ..at });
        self.contents[section].get_or_insert_default().relocations.extend(moved);
        start
    }

    pub fn size(&self, section: SectionId) -> u64 {
        self.contents[section].as_ref().map_or(0, |contents| contents.size)
    }

    /// The symbols that belong in the object's table, in order.
    pub fn listed_symbols(&self) -> Vec<SymbolId> {
        let mut is_needed = SecondaryMap::<SymbolId, bool>::new();
        for (section, contents) in self.contents.iter() {
            let Some(contents) = contents else { continue };
            for relocation in &contents.relocations {
                if let Target::Symbol(symbol) = relocation.target {
                    is_needed[symbol] = true;
                }
            }
            if let Some(key) = self.object.sections[section].comdat.and_then(|comdat| comdat.key) {
                is_needed[key] = true;
            }
        }
        let is_listed = |&id: &SymbolId| {
            let symbol = &self.object.symbols[id];
            is_needed[id]
                || match self.definitions[id] {
                    Definition::Undefined => symbol.kept || symbol.common.is_some(),
                    Definition::At(_) | Definition::Absolute(_) => symbol.binding != Binding::Private,
                    Definition::Alias(..) => false,
                }
        };
        self.object.symbols.keys().filter(is_listed).collect()
    }

    /// How a relocation should name a symbol, and what it must add for that.
    pub fn target(&self, id: SymbolId) -> (Target, i64) {
        match self.definitions[id] {
            Definition::At(place) if self.is_bound_here(id) => (Target::Place(place), 0),
            Definition::Alias(symbol, addend) => (Target::Symbol(symbol), addend),
            _ => (Target::Symbol(id), 0),
        }
    }

    fn is_bound_here(&self, id: SymbolId) -> bool {
        let symbol = &self.object.symbols[id];
        symbol.binding.is_local() && symbol.kind != SymbolKind::IndirectFunction
    }

    fn place(&mut self, piece: Piece) -> u64 {
        let section = &self.object.sections[piece.section];
        let contents = self.contents[piece.section].get_or_insert_default();
        let start = contents.size.next_multiple_of(piece.alignment.into());
        contents.alignment = contents.alignment.max(piece.alignment);
        if contents.size == 0 {
            contents.bytes = piece.bytes;
        } else if section.kind != SectionKind::Zeros {
            if section.flags.contains(SectionFlags::EXECUTE) {
                write_nops(self.object.architecture, &mut contents.bytes, (start - contents.size) as usize);
            }
            contents.bytes.resize(start as usize, 0);
            contents.bytes.extend_from_slice(&piece.bytes);
        }
        contents.size = start + piece.size;
        start
    }

    fn add(&mut self, mut encoded: Encoded, pending: &mut Pending) -> Result<(), Error> {
        let first_fixup = pending.fixups.len();
        for mut piece in encoded.pieces {
            let (id, section) = (piece.section, &self.object.sections[piece.section]);
            if section.kind != SectionKind::Zeros && self.size(id) + piece.size > MAX_SECTION {
                return Err(Error::new(format!("section '{}' is larger than 2 GiB", section.name)));
            }
            pending.fixups.extend(piece.fixups.drain(..).map(|fixup| (id, fixup)));
            pending.starts[id] = self.place(piece);
        }
        let starts = &pending.starts;
        let rebase = |value: &mut Value| {
            for base in value.plus.iter_mut().chain(&mut value.minus) {
                if let Base::Place(place) = base {
                    place.offset += starts[place.section];
                }
            }
        };
        for (section, fixup) in &mut pending.fixups[first_fixup..] {
            fixup.offset += starts[*section];
            rebase(&mut fixup.value);
        }
        for (symbol, mut value, origin) in encoded.definitions {
            if self.definitions[symbol] != Definition::Undefined || pending.assignments[symbol].is_some() {
                return Err(self.object.error(origin, self.object.redefinition(symbol)));
            }
            rebase(&mut value);
            match value.as_place() {
                Some(place) => self.definitions[symbol] = Definition::At(place),
                None => pending.assignments[symbol] = Some((value, origin)),
            }
        }
        encoded.sizes.iter().for_each(|&(symbol, size)| self.sizes[symbol] = size);
        encoded.marks.places_mut().for_each(|place| place.offset += starts[place.section]);
        self.marks.cfi.append(&mut encoded.marks.cfi);
        self.marks.seh.append(&mut encoded.marks.seh);
        self.marks.lines.append(&mut encoded.marks.lines);
        Ok(())
    }

    fn resolve_assignments(&mut self, pending: &Pending) -> Result<(), Error> {
        for (symbol, assignment) in pending.assignments.iter() {
            if let &Some((_, origin)) = assignment {
                self.assign(symbol, pending, MAX_STEPS).map_err(|message| self.object.error(origin, message))?;
            }
        }
        Ok(())
    }

    fn assign(&mut self, symbol: SymbolId, pending: &Pending, depth: u32) -> Result<(), String> {
        let (Some((value, _)), Definition::Undefined) = (pending.assignments[symbol], self.definitions[symbol]) else {
            return Ok(());
        };
        for base in [value.plus, value.minus] {
            if let Some(Base::Symbol(other)) = base {
                self.assign(other, pending, depth.checked_sub(1).ok_or(TOO_COMPLEX)?)?;
            }
        }
        let value = self.simplify(value)?;
        self.definitions[symbol] = match (value.plus, value.minus) {
            (None, None) => Definition::Absolute(value.addend),
            (Some(Base::Place(_)), None) => Definition::At(value.as_place().expect("it is a place")),
            (Some(Base::Symbol(other)), None) => match self.locate(other) {
                Some(place) => {
                    self.inherit(symbol, other);
                    Definition::At(Place { offset: place.offset.wrapping_add_signed(value.addend), ..place })
                }
                None => Definition::Alias(other, value.addend),
            },
            _ => return Err(format!("'{}' is neither a number nor an address", self.object.symbols[symbol].name)),
        };
        Ok(())
    }

    /// An alias takes its target's type and size, unless it has its own.
    fn inherit(&mut self, alias: SymbolId, target: SymbolId) {
        if self.object.symbols[alias].kind == SymbolKind::Unknown {
            self.object.symbols[alias].kind = self.object.symbols[target].kind;
        }
        if self.sizes[alias] == 0 {
            self.sizes[alias] = self.sizes[target];
        }
    }

    fn locate(&self, symbol: SymbolId) -> Option<Place> {
        if let Definition::At(place) = self.definitions[symbol] { Some(place) } else { None }
    }

    /// Puts in the symbols that are numbers or aliases, and cancels addresses in one section.
    fn simplify(&self, value: Value) -> Result<Value, String> {
        let expand = |base| match base {
            Some(Base::Symbol(symbol)) => match self.definitions[symbol] {
                Definition::Absolute(number) => Value::constant(number),
                Definition::Alias(symbol, addend) => Value::of(Base::Symbol(symbol)).offset(addend),
                _ => Value::of(Base::Symbol(symbol)),
            },
            plus => Value { plus, ..Value::default() },
        };
        let plus = Value { modifier: value.modifier, ..expand(value.plus).offset(value.addend) };
        match value.minus {
            None => Ok(plus),
            minus => plus.combine(Operator::Subtract, expand(minus), |symbol| self.locate(symbol)),
        }
    }

    fn resolve(&mut self, section: SectionId, fixup: Fixup) -> Result<(), String> {
        let Fixup { offset, mut field, origin, .. } = fixup;
        let Value { plus, minus, modifier, mut addend } = self.simplify(fixup.value)?;
        if let Some(minus) = minus {
            let from = self.place_of(minus)?.filter(|from| from.section == section && !field.is_relative());
            let from = from.ok_or("an address can be subtracted only within its own section")?;
            addend = addend.wrapping_add(offset.wrapping_sub(from.offset) as i64);
            field.kind = FieldKind::Relative;
        }
        let Some(base) = plus else {
            if field.is_relative() || field.is_opaque() {
                return Err("a number cannot be reached relative to the instruction pointer".to_owned());
            }
            return field.store(&mut self.contents[section].get_or_insert_default().bytes, offset, addend);
        };
        let place = self.place_of(base)?;
        let is_plain = matches!(modifier, Modifier::None | Modifier::Plt) && !field.is_opaque();
        let (target, is_fixed) = match base {
            Base::Place(place) => (Target::Place(place), true),
            Base::Symbol(id) => {
                let binding = self.object.symbols[id].binding;
                let target =
                    if is_plain || binding == Binding::Private { self.target(id).0 } else { Target::Symbol(id) };
                let may_be_replaced = self.object.format.traits().interposes_symbols || binding == Binding::Weak;
                (target, self.is_bound_here(id) || !may_be_replaced)
            }
        };
        let contents = self.contents[section].get_or_insert_default();
        match place {
            Some(place) if place.section == section && field.is_relative() && is_plain && is_fixed => {
                let distance = place.offset.wrapping_sub(offset) as i64;
                field.store(&mut contents.bytes, offset, distance.wrapping_add(addend))?;
            }
            _ => contents.relocations.push(Relocation { offset, field, target, modifier, addend, origin }),
        }
        Ok(())
    }

    /// `None` for what another object defines.
    fn place_of(&self, base: Base) -> Result<Option<Place>, String> {
        match base {
            Base::Place(place) => Ok(Some(place)),
            Base::Symbol(id) => match (self.locate(id), &self.object.symbols[id]) {
                (None, symbol) if symbol.binding == Binding::Private => {
                    Err(format!("the label '{}' is not defined", symbol.name))
                }
                (place, _) => Ok(place),
            },
        }
    }

    /// Each section's relocations in the order of their offsets, since linkers know a TLS sequence by its relocations
    /// being neighbours.
    pub fn take_relocations(&mut self) -> impl Iterator<Item = (SectionId, Relocation)> + use<> {
        let mut lists = Vec::new();
        for (section, contents) in self.contents.iter_mut() {
            let Some(contents) = contents else { continue };
            contents.relocations.sort_by_key(|relocation| relocation.offset);
            lists.push((section, std::mem::take(&mut contents.relocations)));
        }
        lists.into_iter().flat_map(|(section, list)| list.into_iter().map(move |relocation| (section, relocation)))
    }
}

impl Definition {
    pub fn is_in(self, section: SectionId) -> bool {
        matches!(self, Definition::At(place) if place.section == section)
    }
}

impl Relocation {
    /// Says that a format has no such relocation.
    pub fn unsupported(&self, format: &str) -> String {
        let relative = if self.field.is_relative() { "relative" } else { "absolute" };
        let modifier = if self.modifier == Modifier::None { "an address" } else { self.modifier.spelling() };
        format!("{format} has no {relative} relocation of {} bits for {modifier}", self.field.size * 8)
    }

    pub fn new(offset: u64, size: u8, kind: FieldKind, target: Target) -> Relocation {
        let field = Field { size, kind };
        Relocation { offset, field, target, modifier: Modifier::None, addend: 0, origin: Origin::default() }
    }
}
