//! Collects what an initializer stores. An automatic object keeps a list of parts; a static one applies each part
//! to its image at once, so that millions of elements take no more memory than their bytes.

use super::Purpose;
use crate::constant::{self, Evaluator, Image};
use crate::parser::Parser;
use crate::tree::*;
use crate::types::{ArrayLength, BitField, IntKind, Integer, Type, TypeKind};
use gantry_preprocess::Edition;
use gantry_source::Location;
use rustc_hash::FxHashMap;

/// From this many on, adjacent constants of an automatic object are copied rather than stored one by one.
const LONG_RUN: usize = 24;

/// How many parts a range designator may spell out, where one copy cannot stand for them.
const MAX_REPEATED_PARTS: u64 = 1 << 22;

/// How many bytes of a static object a range designator may fill.
const MAX_REPEATED_BYTES: u64 = 1 << 28;

/// A subobject.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub ty: Type,
    pub offset: u64,
    pub bit_field: Option<BitField>,
}

/// `[first ... first + count]`, in the parser's frame of this index.
pub(crate) struct Range {
    pub frame: usize,
    pub count: u64,
    pub stride: u64,
}

pub(crate) struct Builder {
    pub ty: Type,
    pub has_designator: bool,
    /// Whether the innermost list so far is `{0}`, the idiom for all zeros, which needs no more members or braces.
    pub may_be_all_zeros: bool,
    /// Whether it has been said to lack braces.
    pub lacks_braces: bool,
    /// `None` for an automatic object.
    image: Option<Image>,
    is_constexpr: bool,
    parts: Vec<Part>,
    /// While it is not zero, parts wait in `parts` for a range designator to repeat them.
    holds: u32,
    /// Nothing at or after this offset has been written.
    written_end: u64,
    /// Everything before this offset has been written.
    covered_end: u64,
    /// The length that the initializer gives to the object, if that is an array of unknown length.
    length: u64,
    flexible_bytes: u64,
    /// The member that each union holds, by the union's offset and type.
    union_members: FxHashMap<(u64, RecordId), FieldId>,
}

impl Builder {
    pub fn new(ty: Type, is_static: bool, is_constexpr: bool) -> Builder {
        Builder {
            ty,
            has_designator: false,
            may_be_all_zeros: true,
            lacks_braces: false,
            image: is_static.then(Image::default),
            is_constexpr,
            parts: Vec::new(),
            holds: 0,
            written_end: 0,
            covered_end: 0,
            length: 0,
            flexible_bytes: 0,
            union_members: FxHashMap::default(),
        }
    }

    /// Gives the index that the next part will have.
    pub fn hold(&mut self) -> usize {
        self.holds += 1;
        self.parts.len()
    }

    /// Whether the expressions seen so far may be freed.
    pub fn keeps_no_nodes(&self) -> bool {
        self.image.is_some() && self.holds == 0
    }
}

impl Parser<'_, '_> {
    pub(crate) fn release(&mut self, builder: &mut Builder) {
        builder.holds -= 1;
        if builder.keeps_no_nodes() {
            std::mem::take(&mut builder.parts).into_iter().for_each(|part| self.add_part(builder, part));
        }
    }

    pub(crate) fn add_part(&mut self, builder: &mut Builder, part: Part) {
        let (offset, size, is_whole) = match part {
            Part::Value { offset, bit_field: Some(field), .. } => (offset, field.bytes.into(), false),
            Part::Value { offset, value, .. } => (offset, self.types().size(self.type_of(value)), true),
            Part::Bytes { offset, ref bytes } => (offset, bytes.len() as u64, true),
            Part::Zero { offset, size } => (offset, size, true),
            Part::Repeat { offset, size, count } => (offset + size, size * count, true),
        };
        builder.written_end = builder.written_end.max(offset + size);
        if is_whole && offset <= builder.covered_end {
            builder.covered_end = builder.covered_end.max(offset + size);
        }
        match &mut builder.image {
            Some(image) if builder.holds == 0 => self.apply_part(image, part, builder.is_constexpr),
            _ => builder.parts.push(part),
        }
    }

    fn apply_part(&mut self, image: &mut Image, part: Part, is_constexpr: bool) {
        match part {
            Part::Value { offset, bit_field, value } => {
                let stored = Evaluator::new(&self.unit, !is_constexpr).store(image, offset, bit_field, value);
                if stored.is_none() && !self.is_invalid(value) {
                    error!(self, self.location_of(value), "initializer element is not constant");
                }
            }
            Part::Bytes { offset, bytes } => image.write(offset, &bytes),
            Part::Zero { offset, size } => image.zero(offset, size),
            Part::Repeat { offset, size, count } => {
                if image.repeat(offset, size, count, MAX_REPEATED_BYTES).is_none() {
                    error!(
                        self,
                        self.previous_location(),
                        "a range designator may fill at most {MAX_REPEATED_BYTES} bytes"
                    );
                }
            }
        }
    }

    /// A later initializer replaces a whole subobject, not only the parts that it names.
    pub(crate) fn clear_if_written(&mut self, builder: &mut Builder, slot: Slot) {
        if slot.offset < builder.written_end {
            self.add_part(builder, Part::Zero { offset: slot.offset, size: self.types().size(slot.ty) });
        }
    }

    /// Notes that a member of `record` is about to be initialized, which ends the life of a union's other member.
    pub(crate) fn choose_member(&mut self, builder: &mut Builder, record: Slot, field: FieldId) {
        let id = self.unit[field].record;
        if self.types().records[id].is_union
            && builder.union_members.insert((record.offset, id), field).is_some_and(|earlier| earlier != field)
        {
            self.clear_if_written(builder, record);
        }
    }

    /// Notes that an array has at least `length` elements.
    #[inline]
    pub(crate) fn extend_array(&mut self, builder: &mut Builder, array: Slot, length: u64) {
        let TypeKind::Array { element, length: ArrayLength::Unknown } = self.types().kind(array.ty) else { return };
        if array.ty == builder.ty {
            builder.length = builder.length.max(length);
            return;
        }
        if builder.flexible_bytes == 0 {
            let end = array.offset + u64::from(self.types().alignment(builder.ty));
            if builder.image.is_none() {
                error!(
                    self,
                    self.previous_location(),
                    "only a static object's flexible array member can be initialized"
                );
            } else if !self
                .types()
                .record(builder.ty)
                .is_some_and(|it| it.is_union || end > self.types().size(builder.ty))
            {
                error!(self, self.previous_location(), "a nested flexible array member cannot be initialized");
            } else {
                self.extension(self.previous_location(), "initializing a flexible array member");
            }
        }
        builder.flexible_bytes = builder.flexible_bytes.max(length * self.types().size(element));
    }

    /// Stores `expr` in `slot`, unless the slot is an aggregate that it can only be the first part of.
    pub(crate) fn initialize_whole(&mut self, builder: &mut Builder, slot: Slot, expr: ExprId) -> bool {
        let given = self.type_of(expr);
        match self.types().kind(slot.ty) {
            TypeKind::Array { .. } => return self.initialize_from_string(builder, slot, expr) || self.is_invalid(expr),
            TypeKind::Record(_) if !self.types().are_compatible_unqualified(slot.ty, given) => return false,
            TypeKind::Vector { .. } if !self.types().is_vector(given) => return false,
            _ => {}
        }
        if self.has_optional_warnings() {
            self.check_iso_element(builder, expr);
        }
        let original = self.value(expr);
        let value = self.convert_for_store(Purpose::Initialization, original, slot.ty, slot.bit_field);
        if builder.is_constexpr {
            self.check_constexpr_value(original, value, slot.bit_field);
        }
        self.add_part(builder, Part::Value { offset: slot.offset, bit_field: slot.bit_field, value });
        true
    }

    /// Reports an element that ISO C does not count as constant, where it asks for one.
    fn check_iso_element(&mut self, builder: &Builder, expr: ExprId) {
        let Expr { kind, ty, location } = self.unit[expr];
        if builder.image.is_some() {
            let is_literal =
                |id| matches!(self.unit[id], Global { name: None, flags, .. } if !flags.contains(DeclFlags::CONSTEXPR));
            if matches!(kind, ExprKind::Global(id) if is_literal(id)) && !self.types().is_array(ty) {
                self.extension(location, "the value of a compound literal in a static initializer");
            }
        } else if self.edition() < Edition::C99 && !self.types().is_scalar(builder.ty) {
            let value = self.value(expr);
            if Evaluator::new(&self.unit, true).value(value).is_none() && !self.is_invalid(value) {
                self.since(Edition::C99, location, "an element of an initializer list that is not constant");
            }
        }
    }

    /// C23 6.7.2p5 and p6.
    fn check_constexpr_value(&mut self, original: ExprId, converted: ExprId, bit_field: Option<BitField>) {
        let types = self.types();
        let (from, to) = (self.type_of(original), self.type_of(converted));
        let is_exact = match self.unit.constant(original).zip(self.unit.constant(converted)) {
            _ if types.is_pointer(to) => self.unit.constant(converted) == Some(0),
            _ if types.is_integer(to) && !types.is_integer(from) => false,
            Some((before, after)) => match types.integer(from).zip(types.integer(to)) {
                Some((from, to)) => {
                    Integer { bits: bit_field.map_or(to.bits, |it| it.width), ..to }.holds(before, from)
                }
                None => constant::convert(types, to, from, after).0 == before,
            },
            None => true,
        };
        if !is_exact && !self.is_invalid(converted) {
            error!(self, self.location_of(original), "the 'constexpr' initializer is not a value of {}", self.show(to));
        }
    }

    pub(crate) fn initialize_from_string(&mut self, builder: &mut Builder, slot: Slot, expr: ExprId) -> bool {
        let (ExprKind::String(id), TypeKind::Array { element, length }) =
            (self.unit[expr].kind, self.types().kind(slot.ty))
        else {
            return false;
        };
        let types = self.types();
        if !types.is_integer(element) || types.is_bool(element) {
            return false;
        }
        let (size, location) = (u64::from(self.unit[id].element_size), self.location_of(expr));
        let is_character =
            matches!(types.kind(element), TypeKind::Int(IntKind::Char | IntKind::SignedChar | IntKind::UnsignedChar));
        let given = types.element(self.type_of(expr)).unwrap_or(Type::CHAR);
        if !(is_character && size == 1 || types.are_compatible_unqualified(element, given)) {
            error!(
                self,
                location,
                "an array of {} cannot be initialized from a string of {}",
                self.show(element),
                self.show(given)
            );
            return true;
        }
        let mut bytes = self.unit[id].bytes.to_vec();
        if let ArrayLength::Fixed(count) = length {
            if bytes.len() as u64 / size - 1 > count {
                warning!(self, REQUIRED, location, "the string is too long for {}", self.show(slot.ty));
            }
            bytes.truncate((count * size).min(bytes.len() as u64) as usize);
        }
        self.extend_array(builder, slot, bytes.len() as u64 / size);
        self.clear_if_written(builder, slot);
        self.add_part(builder, Part::Bytes { offset: slot.offset, bytes });
        true
    }

    /// GNU C lets a compound literal initialize a static array.
    pub(crate) fn initialize_array_from_literal(&mut self, builder: &mut Builder, expr: ExprId) -> bool {
        let Expr { kind, ty, location } = self.unit[expr];
        let (ExprKind::Global(id), TypeKind::Array { length: ArrayLength::Fixed(count), .. }) =
            (kind, self.types().kind(ty))
        else {
            return false;
        };
        let applies = self.unit[id].name.is_none() && self.types().are_compatible_unqualified(ty, builder.ty);
        if applies {
            self.extension(location, "initializing an array from a compound literal");
            builder.length = count;
            let value = self.node(ExprKind::Load(expr), ty, location);
            self.add_part(builder, Part::Value { offset: 0, bit_field: None, value });
        }
        applies
    }

    /// Gives every element of the ranges what the parts from `first` on gave to `slot`.
    pub(crate) fn repeat_parts(&mut self, builder: &mut Builder, first: usize, slot: Slot, ranges: &[Range]) {
        let mut whole_size = slot.bit_field.is_none().then(|| self.types().size(slot.ty));
        for &Range { count, stride, .. } in ranges.iter().rev().filter(|range| range.stride != 0) {
            if whole_size == Some(stride) {
                self.add_part(builder, Part::Repeat { offset: slot.offset, size: stride, count });
                whole_size = Some(stride * (count + 1));
                continue;
            }
            whole_size = None;
            if count.saturating_mul((builder.parts.len() - first).max(1) as u64) > MAX_REPEATED_PARTS {
                let limit = MAX_REPEATED_PARTS;
                return error!(
                    self,
                    self.previous_location(),
                    "a range may initialize at most {limit} parts of elements"
                );
            }
            let is_static = builder.image.is_some();
            let copies: Vec<Part> = builder.parts[first..].iter_mut().map(|part| self.share(part, is_static)).collect();
            for shift in (1..=count).map(|index| index * stride) {
                copies.iter().for_each(|part| self.add_part(builder, shifted(part, shift)));
            }
        }
    }

    /// A copy of a part that does not evaluate its value again.
    fn share(&mut self, part: &mut Part, is_static: bool) -> Part {
        let mut copy = part.clone();
        if let (Part::Value { value, .. }, Part::Value { value: again, .. }, false) = (part, &mut copy, is_static) {
            let reused = self.reusable(*value);
            (*value, *again) = (reused.first, reused.again);
        }
        copy
    }

    fn completed_type(&mut self, builder: &Builder, location: Location) -> Type {
        let TypeKind::Array { element, length: ArrayLength::Unknown } = self.types().kind(builder.ty) else {
            return builder.ty;
        };
        if builder.length == 0 {
            self.extension(location, "arrays of zero length");
        }
        let complete = self.unit.types.array_of(element, ArrayLength::Fixed(builder.length));
        let alignment = self.types().alignment(builder.ty);
        if alignment > self.types().alignment(complete) {
            self.unit.types.aligned(complete, alignment)
        } else {
            complete
        }
    }

    pub(crate) fn finish_static(&mut self, id: GlobalId, builder: Builder) {
        let ty = self.completed_type(&builder, self.unit[id].location);
        let data = builder.image.unwrap_or_default().finish(self.types().size(ty) + builder.flexible_bytes);
        if data
            .addresses
            .iter()
            .any(|address| matches!(address.base, AddressBase::Label(_) | AddressBase::LabelDifference(..)))
        {
            self.function.flags |= BodyFlags::LABELS_ESCAPE;
        }
        let global = &mut self.unit[id];
        (global.ty, global.definition) = (ty, Definition::Data(Box::new(data)));
    }

    pub(crate) fn finish_automatic(&mut self, id: LocalId, builder: Builder) {
        let ty = self.completed_type(&builder, self.unit[id].location);
        self.unit[id].ty = ty;
        let initializer = match builder.parts[..] {
            [Part::Value { value, .. }] if self.types().plain(self.type_of(value)) == self.types().plain(ty) => {
                Initializer::Value(value)
            }
            _ => {
                let zero_first = builder.covered_end < self.types().size(ty) || self.types().has_variable_size(ty);
                Initializer::Parts { zero_first, parts: self.join_constants(builder.parts) }
            }
        };
        self.set_initializer(id, initializer);
    }

    pub(crate) fn set_initializer(&mut self, id: LocalId, initializer: Initializer) {
        self.unit[id].initializer = Some(self.unit.initializers.push(initializer));
    }

    fn join_constants(&self, parts: Vec<Part>) -> Vec<Part> {
        if parts.len() < LONG_RUN {
            return parts;
        }
        let constant = |part: &Part| match *part {
            Part::Value { offset, bit_field: None, value } => {
                Some((offset, self.types().size(self.type_of(value)), self.unit.constant(value)?))
            }
            _ => None,
        };
        let are_adjacent = |a: &Part, b: &Part| constant(a).zip(constant(b)).is_some_and(|(a, b)| a.0 + a.1 == b.0);
        let mut joined = Vec::new();
        for run in parts.chunk_by(are_adjacent) {
            match constant(&run[0]) {
                Some((offset, ..)) if run.len() >= LONG_RUN => {
                    let bytes = |(_, size, bits): (u64, u64, u128)| bits.to_le_bytes().into_iter().take(size as usize);
                    joined
                        .push(Part::Bytes { offset, bytes: run.iter().filter_map(constant).flat_map(bytes).collect() });
                }
                _ => joined.extend_from_slice(run),
            }
        }
        joined
    }

    /// Whether an object without a name gets static storage here.
    pub(crate) fn makes_static_literals(&self) -> bool {
        self.surroundings.is_evaluated()
            && !self.surroundings.is_prototype()
            && (self.function.id.is_none() || self.surroundings.is_static_initializer())
    }

    pub(crate) fn unnamed_global(&mut self, ty: Type, flags: DeclFlags, location: Location) -> GlobalId {
        let id = self.new_global(None, ty, Linkage::None, location);
        self.unit[id].flags = flags | self.read_only_flag(ty);
        id
    }

    /// A union whose member `field` holds `value`.
    pub(crate) fn union_of(&mut self, ty: Type, field: FieldId, value: ExprId) -> ExprId {
        let location = self.location_of(value);
        let mut builder = Builder::new(ty, self.makes_static_literals(), false);
        let part = Part::Value { offset: self.unit[field].offset, bit_field: self.unit[field].bit_field, value };
        self.add_part(&mut builder, part);
        let place = if builder.image.is_some() {
            let id = self.unnamed_global(ty, DeclFlags::empty(), location);
            self.finish_static(id, builder);
            self.global_reference(id, location)
        } else {
            let id = self.temporary(ty, location);
            self.finish_automatic(id, builder);
            self.node(ExprKind::CompoundLiteral(id), ty, location)
        };
        self.value(place)
    }
}

fn shifted(part: &Part, shift: u64) -> Part {
    let mut part = part.clone();
    let (Part::Value { offset, .. }
    | Part::Bytes { offset, .. }
    | Part::Zero { offset, .. }
    | Part::Repeat { offset, .. }) = &mut part;
    *offset += shift;
    part
}
