//! Initializers.
//!
//! Each braced list keeps a stack of frames: its own aggregate, and those that it has entered through designators
//! or omitted braces. The top frame's index names the next subobject (C17 6.7.9p17).

use super::declarator::TypeName;
use crate::check::{Builder, Purpose, Range, Slot};
use crate::parser::{Abandoned, Parse, Parser, truncate};
use crate::tree::{DeclFlags, ExprId, ExprKind, FieldId, GlobalId, Initializer, LocalId, Part};
use crate::types::{ArrayLength, Qualifiers, Type, TypeKind};
use crate::{EntityRef, parse::Storage};
use gantry_preprocess::{Edition, TokenKind};
use gantry_source::{Location, Name};
use smallvec::SmallVec;

#[derive(Clone, Copy)]
struct Frame {
    ty: Type,
    offset: u64,
    /// An element, or for a record an index into the unit's fields.
    index: u64,
    end: u64,
}

type Frames = SmallVec<[Frame; 4]>;

impl Parser<'_, '_> {
    /// `value` is the initializer, if it has been read already.
    pub(super) fn initialize_global(&mut self, id: GlobalId, value: Option<ExprId>) -> Parse<()> {
        let mut builder = Builder::new(self.unit[id].ty, true, self.unit[id].flags.contains(DeclFlags::CONSTEXPR));
        let references = self.references.mark();
        let result = self.with_static_initializer(true, |parser| parser.initializer(&mut builder, value));
        self.references.forget_since(references);
        self.finish_static(id, builder);
        result
    }

    pub(super) fn initialize_local(&mut self, id: LocalId, value: Option<ExprId>) -> Parse<()> {
        let (ty, location) = (self.unit[id].ty, self.unit[id].location);
        if self.unit[id].flags.contains(DeclFlags::CONSTEXPR) {
            let original = self.unnamed_global(ty, DeclFlags::CONSTEXPR, location);
            self.initialize_global(original, value)?;
            let place = self.global_reference(original, location);
            self.unit[id].ty = self.type_of(place);
            let copy = self.node(ExprKind::Load(place), self.type_of(place).unqualified(), location);
            self.set_initializer(id, Initializer::Value(copy));
            return Ok(());
        }
        let is_empty = self.at(TokenKind::LeftBrace) && self.peek().kind == TokenKind::RightBrace;
        if self.types().has_variable_size(ty) && !is_empty {
            error!(self, location, "a variable-length array can be initialized only by '{{}}'");
            return self.skip_initializer();
        }
        if !self.at(TokenKind::LeftBrace) && !self.types().is_array(ty) || value.is_some() {
            let value = value.map_or_else(|| self.value_expression(), Ok)?;
            self.lint().check_full_expression(value);
            let value = self.convert_for(Purpose::Initialization, value, ty);
            self.set_initializer(id, Initializer::Value(value));
            return Ok(());
        }
        let mut builder = Builder::new(ty, false, false);
        let result = self.initializer(&mut builder, None);
        self.finish_automatic(id, builder);
        result
    }

    pub(super) fn with_static_initializer<T>(&mut self, is_static: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        self.within(self.surroundings.initializer(is_static), parse)
    }

    /// Reads from `{`.
    pub(super) fn compound_literal(&mut self, name: &TypeName, location: Location) -> Parse<ExprId> {
        self.since(Edition::C99, location, "compound literals");
        let flags = name.flags & (DeclFlags::CONSTEXPR | DeclFlags::THREAD_LOCAL);
        let is_constexpr = flags.contains(DeclFlags::CONSTEXPR);
        let ty = if is_constexpr { self.unit.types.qualified(name.ty, Qualifiers::CONST) } else { name.ty };
        if self.types().has_variable_size(ty) || !(self.types().is_complete(ty) || self.types().is_array(ty)) {
            error!(self, location, "a compound literal needs a complete type of fixed size, not {}", self.show(ty));
            return self.skip_initializer().map(|()| self.invalid(location));
        }
        self.check_literal_storage(name, location);
        let is_static = name.storage == Storage::Static || !flags.is_empty();
        if is_static || self.makes_static_literals() {
            if !is_static && self.function.id.is_some() {
                self.extension(location, "an automatic compound literal in a static initializer");
            }
            let id = self.unnamed_global(ty, flags, location);
            self.unit[id].alignment = name.alignment.max(1);
            self.initialize_global(id, None)?;
            return Ok(self.global_reference(id, location));
        }
        let id = self.temporary(ty, location);
        self.unit[id].alignment = self.unit[id].alignment.max(name.alignment);
        self.unit[id].flags.set(DeclFlags::REGISTER, name.storage == Storage::Register);
        self.initialize_local(id, None)?;
        Ok(self.node(ExprKind::CompoundLiteral(id), self.unit[id].ty, location))
    }

    /// C23 6.5.3.6p4: the specifiers must suit a variable in the same place.
    fn check_literal_storage(&mut self, &TypeName { ty, storage, flags, .. }: &TypeName, location: Location) {
        let is_in_block = self.function.id.is_some() || self.surroundings.is_prototype();
        let is_allowed = match storage {
            _ if flags.contains(DeclFlags::INLINE) => false,
            _ if flags.contains(DeclFlags::CONSTEXPR) && !self.may_be_constexpr(ty) => false,
            Storage::Typedef | Storage::Extern | Storage::Auto => false,
            Storage::Static => true,
            Storage::Register => is_in_block && !flags.contains(DeclFlags::THREAD_LOCAL),
            Storage::None => !(is_in_block && flags.contains(DeclFlags::THREAD_LOCAL)),
        };
        if !is_allowed {
            error!(self, location, "a compound literal cannot have this storage class");
        } else if storage != Storage::None {
            self.since(Edition::C23, location, "a storage class in a compound literal");
        }
    }

    /// Reads an initializer that has nothing to initialize.
    pub(super) fn skip_initializer(&mut self) -> Parse<()> {
        if !self.at(TokenKind::LeftBrace) {
            return self.without_evaluating(Self::assignment_expression).map(drop);
        }
        let mut open = 0usize;
        loop {
            match self.token().kind {
                TokenKind::LeftBrace => open += 1,
                TokenKind::RightBrace => open -= 1,
                TokenKind::End => return Err(self.expected("'}'")),
                _ => {}
            }
            self.advance();
            if open == 0 {
                return Ok(());
            }
        }
    }

    fn initializer(&mut self, builder: &mut Builder, value: Option<ExprId>) -> Parse<()> {
        let slot = Slot { ty: builder.ty, offset: 0, bit_field: None };
        if value.is_none() && self.at(TokenKind::LeftBrace) {
            return self.braced_initializer(builder, slot);
        }
        let expr = value.map_or_else(|| self.assignment_expression(), Ok)?;
        if !self.initialize_whole(builder, slot, expr) && !self.initialize_array_from_literal(builder, expr) {
            error!(
                self,
                self.location_of(expr),
                "invalid initializer for {}; it needs a list in braces",
                self.show(slot.ty)
            );
        }
        Ok(())
    }

    fn braced_initializer(&mut self, builder: &mut Builder, slot: Slot) -> Parse<()> {
        if self.types().is_invalid(slot.ty) {
            return self.skip_initializer();
        }
        let location = self.advance();
        self.cursor.enter_list();
        if self.at(TokenKind::RightBrace) {
            self.since(Edition::C23, location, "an empty initializer");
        }
        self.nested(|parser| match parser.frame(slot) {
            Some(frame) => {
                parser.clear_if_written(builder, slot);
                parser.initializer_list(builder, frame)
            }
            None => parser.braced_scalar(builder, slot, location),
        })?;
        if !self.at(TokenKind::RightBrace) {
            return Err(self.expected("',' or '}'"));
        }
        self.cursor.leave_list();
        self.advance();
        Ok(())
    }

    fn braced_scalar(&mut self, builder: &mut Builder, slot: Slot, location: Location) -> Parse<()> {
        if self.at(TokenKind::LeftBrace) {
            warning!(self, REQUIRED, self.token().location, "too many braces around a scalar initializer");
            self.braced_initializer(builder, slot)?;
        } else if self.at(TokenKind::RightBrace) {
            let zero = self.constant(0, Type::INT, location);
            let zero = self.convert(zero, slot.ty);
            self.initialize_whole(builder, slot, zero);
        } else {
            let expr = self.assignment_expression()?;
            self.initialize_whole(builder, slot, expr);
        }
        while self.eat(TokenKind::Comma) && !self.at(TokenKind::RightBrace) {
            self.excess_element(slot.ty)?;
        }
        Ok(())
    }

    fn excess_element(&mut self, ty: Type) -> Parse<()> {
        warning!(self, REQUIRED, self.token().location, "excess elements in the initializer of {}", self.show(ty));
        self.skip_initializer()
    }

    fn initializer_list(&mut self, builder: &mut Builder, root: Frame) -> Parse<()> {
        let mut frames = Frames::new();
        frames.push(root);
        let mut is_first = true;
        while !self.at(TokenKind::RightBrace) {
            let mark = (self.unit.exprs.len(), self.unit.locals.len());
            if self.at_designator() {
                self.designated_item(builder, &mut frames)?;
            } else if !self.find_next(&mut frames) {
                self.excess_element(root.ty)?;
            } else if !(self.at(TokenKind::Embed) && self.embedded_run(builder, &mut frames)) {
                builder.may_be_all_zeros = is_first;
                self.item(builder, &mut frames, is_first)?;
                builder.may_be_all_zeros &= is_first;
            }
            if builder.keeps_no_nodes() && self.unit.locals.len() == mark.1 && self.function.name_string.is_none() {
                truncate(&mut self.unit.exprs, mark.0);
            }
            is_first = false;
            if !self.eat(TokenKind::Comma) {
                break;
            }
        }
        if self.has_optional_warnings() && !is_first && !builder.may_be_all_zeros && !builder.has_designator {
            self.check_missing_members(&frames);
        }
        Ok(())
    }

    /// Reports the first member of a struct that its list has left out.
    fn check_missing_members(&mut self, frames: &Frames) {
        let &[Frame { ty, index, end, .. }] = &frames[..] else { return };
        if index >= end || self.types().record(ty).is_none_or(|record| record.is_union) {
            return;
        }
        let member = self.unit[FieldId::new(index as usize)];
        if member.name.is_some() && self.types().size(member.ty) > 0 {
            let (at, name) = (self.token().location, member.name);
            warning!(
                self,
                MISSING_FIELD_INITIALIZERS,
                at,
                "member {} of {} has no initializer",
                self.quote(name),
                self.show(ty)
            );
        }
    }

    /// Initializes the next subobject, or the first part of it that suits, and gives that.
    fn item(&mut self, builder: &mut Builder, frames: &mut Frames, is_first: bool) -> Parse<Slot> {
        if self.at(TokenKind::LeftBrace) {
            let slot = self.take_slot(builder, frames);
            self.braced_initializer(builder, slot)?;
            self.step(frames);
            return Ok(slot);
        }
        let expr = self.assignment_expression()?;
        builder.may_be_all_zeros &= self.unit.constant(expr) == Some(0);
        let root = Slot { ty: frames[0].ty, offset: frames[0].offset, bit_field: None };
        if is_first && self.initialize_from_string(builder, root, expr) {
            frames[0].index = frames[0].end;
            return Ok(root);
        }
        let slot = loop {
            let slot = self.take_slot(builder, frames);
            if self.initialize_whole(builder, slot, expr) {
                break slot;
            }
            match self.frame(slot).filter(|frame| frame.index < frame.end) {
                Some(frame) => {
                    if !builder.may_be_all_zeros && !std::mem::replace(&mut builder.lacks_braces, true) {
                        let at = self.location_of(expr);
                        warning!(
                            self,
                            MISSING_BRACES,
                            at,
                            "missing braces around the initializer of {}",
                            self.show(slot.ty)
                        );
                    }
                    frames.push(frame);
                }
                None => {
                    let at = self.location_of(expr);
                    warning!(self, REQUIRED, at, "excess elements in the initializer of {}", self.show(slot.ty));
                    break slot;
                }
            }
        };
        self.step(frames);
        Ok(slot)
    }

    /// Copies as much of an `#embed` as fits, if the next subobjects are bytes.
    fn embedded_run(&mut self, builder: &mut Builder, frames: &mut Frames) -> bool {
        let top = frames.len() - 1;
        let is_byte = |ty| self.types().integer(ty).is_some_and(|integer| integer.bits == 8);
        if !self.types().element(frames[top].ty).is_some_and(is_byte) {
            return false;
        }
        let embedded = self.pp.embedded(self.token()).clone();
        let rest = &embedded[self.embed_position()..];
        let count = (rest.len() as u64).min(frames[top].end - frames[top].index);
        let offset = frames[top].offset + frames[top].index;
        frames[top].index += count - 1;
        self.take_slot(builder, frames);
        self.step(frames);
        self.add_part(builder, Part::Bytes { offset, bytes: rest[..count as usize].to_vec() });
        self.skip_embedded(count as usize);
        true
    }

    /// `None` for a scalar.
    fn frame(&self, Slot { ty, offset, .. }: Slot) -> Option<Frame> {
        let (index, end) = match self.types().kind(ty) {
            TypeKind::Array { length: ArrayLength::Fixed(count), .. } => (0, count),
            TypeKind::Array { element, .. } => (0, (i64::MAX as u64 - offset) / self.types().size(element).max(1)),
            TypeKind::Vector { lanes, .. } => (0, lanes.into()),
            TypeKind::Record(id) => {
                let fields = &self.types().records[id].fields;
                (self.next_member(fields.start.into(), fields.end.into()), fields.end.into())
            }
            _ => return None,
        };
        Some(Frame { ty, offset, index, end })
    }

    /// Unnamed bit-fields take no part in initialization.
    fn next_member(&self, from: u64, end: u64) -> u64 {
        let takes_part = |&index: &u64| {
            let field = &self.unit[FieldId::new(index as usize)];
            field.name.is_some() || field.bit_field.is_none()
        };
        (from..end).find(takes_part).unwrap_or(end)
    }

    fn step(&self, frames: &mut Frames) {
        let Some(frame) = frames.last_mut() else { return };
        frame.index = match self.types().record(frame.ty) {
            Some(record) if record.is_union => frame.end,
            Some(_) => self.next_member(frame.index + 1, frame.end),
            None => frame.index + 1,
        };
    }

    /// Leaves the aggregates that are full, and says whether any subobject is left.
    fn find_next(&self, frames: &mut Frames) -> bool {
        while frames.last().is_some_and(|frame| frame.index >= frame.end) {
            if frames.len() == 1 {
                return false;
            }
            frames.pop();
            self.step(frames);
        }
        true
    }

    /// The subobject that the top frame is at, which is about to be initialized.
    fn take_slot(&mut self, builder: &mut Builder, frames: &Frames) -> Slot {
        let Frame { ty, offset, index, .. } = frames[frames.len() - 1];
        let whole = Slot { ty, offset, bit_field: None };
        match self.types().element(ty) {
            Some(element) => {
                self.extend_array(builder, whole, index + 1);
                Slot { ty: element, offset: offset + index * self.types().size(element), bit_field: None }
            }
            None => {
                let id = FieldId::new(index as usize);
                self.choose_member(builder, whole, id);
                Slot { ty: self.unit[id].ty, offset: offset + self.unit[id].offset, bit_field: self.unit[id].bit_field }
            }
        }
    }

    #[inline]
    fn at_designator(&mut self) -> bool {
        matches!(self.token().kind, TokenKind::Dot | TokenKind::LeftBracket)
            || (self.at_identifier().is_some() && self.peek().kind == TokenKind::Colon)
    }

    fn designated_item(&mut self, builder: &mut Builder, frames: &mut Frames) -> Parse<()> {
        self.since(Edition::C99, self.token().location, "designated initializers");
        builder.has_designator = true;
        frames.truncate(1);
        let mut ranges = Vec::new();
        let first_part = builder.hold();
        self.designation(builder, frames, &mut ranges)?;
        if ranges.is_empty() {
            self.release(builder);
            return self.item(builder, frames, false).map(drop);
        }
        let slot = self.item(builder, frames, false)?;
        self.repeat_parts(builder, first_part, slot, &ranges);
        self.release(builder);
        for range in ranges {
            frames[range.frame].index += range.count;
            frames[range.frame + 1..].iter_mut().for_each(|frame| frame.offset += range.count * range.stride);
        }
        Ok(())
    }

    fn designation(&mut self, builder: &mut Builder, frames: &mut Frames, ranges: &mut Vec<Range>) -> Parse<()> {
        if self.at_identifier().is_some() {
            let (name, location) = self.identifier()?;
            self.advance();
            self.extension(location, "designators with ':'");
            return self.designate_member(builder, frames, name, location);
        }
        loop {
            let is_member = self.eat(TokenKind::Dot);
            if is_member {
                let (name, location) = self.identifier()?;
                self.designate_member(builder, frames, name, location)?;
            } else {
                ranges.extend(self.array_designator(builder, frames)?);
            }
            if !matches!(self.token().kind, TokenKind::Dot | TokenKind::LeftBracket) {
                // Old GNU C leaves the `=` out after an index.
                if is_member {
                    self.expect(TokenKind::Equal)?;
                } else if !self.eat(TokenKind::Equal) {
                    self.extension(self.token().location, "a designator without '='");
                }
                return Ok(());
            }
            self.enter_designated(builder, frames)?;
        }
    }

    fn enter_designated(&mut self, builder: &mut Builder, frames: &mut Frames) -> Parse<()> {
        let slot = self.take_slot(builder, frames);
        let Some(frame) = self.frame(slot) else {
            error!(self, self.token().location, "a designator cannot be applied to {}", self.show(slot.ty));
            return Err(Abandoned);
        };
        frames.push(frame);
        Ok(())
    }

    fn designate_member(&mut self, builder: &mut Builder, frames: &mut Frames, name: Name, at: Location) -> Parse<()> {
        loop {
            let top = frames.len() - 1;
            let field = self.find_member(frames[top].ty, name, at).ok_or(Abandoned)?;
            frames[top].index = field.index() as u64;
            if self.unit[field].name.is_some() {
                return Ok(());
            }
            self.enter_designated(builder, frames)?;
        }
    }

    fn array_designator(&mut self, builder: &mut Builder, frames: &mut Frames) -> Parse<Option<Range>> {
        let location = self.advance();
        let (first, _) = self.constant_expression("an array designator")?.ok_or(Abandoned)?;
        let mut last = first;
        if self.eat(TokenKind::Ellipsis) {
            self.extension(location, "ranges in designators");
            last = self.constant_expression("an array designator")?.ok_or(Abandoned)?.0;
        }
        self.expect(TokenKind::RightBracket)?;
        let top = frames.len() - 1;
        let Frame { ty, offset, end, .. } = frames[top];
        let TypeKind::Array { element, .. } = self.types().kind(ty) else {
            error!(self, location, "an array designator cannot be applied to {}", self.show(ty));
            return Err(Abandoned);
        };
        if first > last || last >= end.into() {
            error!(self, location, "the array designator is outside the bounds of {}", self.show(ty));
            return Err(Abandoned);
        }
        self.extend_array(builder, Slot { ty, offset, bit_field: None }, last as u64 + 1);
        frames[top].index = first as u64;
        Ok((last > first).then(|| Range {
            frame: top,
            count: (last - first) as u64,
            stride: self.types().size(element),
        }))
    }
}
