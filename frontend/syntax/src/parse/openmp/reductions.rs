//! The `reduction` clause, on numbers, arrays and sections of arrays.

use super::building::COUNT;
use super::clauses::Variable;
use crate::parser::{Parse, Parser};
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, LocalId, StmtKind};
use crate::types::{ArrayLength, Type};
use gantry_preprocess::TokenKind;
use gantry_source::Location;

#[derive(Clone, Copy)]
enum Combiner {
    Arithmetic(BinaryOp),
    Logical {
        is_and: bool,
    },
    /// Takes a partial result that compares so with the total.
    Extreme(CompareOp),
}

#[derive(Clone, Copy)]
pub(super) struct Reduction {
    combiner: Combiner,
    variable: Variable,
    section: Option<Section>,
}

/// `[first:length]`
#[derive(Clone, Copy)]
struct Section {
    first: LocalId,
    length: Option<LocalId>,
}

/// A thread's share of a reduction.
pub(super) struct PartialResult {
    combiner: Combiner,
    number: Type,
    storage: Storage,
    at: Location,
}

enum Storage {
    Number {
        total: Variable,
        own: LocalId,
    },
    /// Two pointers, and how many bytes follow each.
    Elements {
        total: LocalId,
        own: LocalId,
        bytes: LocalId,
    },
}

impl Parser<'_, '_> {
    pub(super) fn reduction_clause(&mut self) -> Parse<Vec<Reduction>> {
        let combiner = match self.token().kind {
            // The partial results of a subtraction add up.
            TokenKind::Plus | TokenKind::Minus => Combiner::Arithmetic(BinaryOp::Add),
            TokenKind::Star => Combiner::Arithmetic(BinaryOp::Multiply),
            TokenKind::Amp => Combiner::Arithmetic(BinaryOp::And),
            TokenKind::Pipe => Combiner::Arithmetic(BinaryOp::Or),
            TokenKind::Caret => Combiner::Arithmetic(BinaryOp::Xor),
            TokenKind::AmpAmp => Combiner::Logical { is_and: true },
            TokenKind::PipePipe => Combiner::Logical { is_and: false },
            _ if self.at_word("min") => Combiner::Extreme(CompareOp::Less),
            _ if self.at_word("max") => Combiner::Extreme(CompareOp::Greater),
            _ => return Err(self.expected("one of + - * & | ^ && || min max")),
        };
        self.advance();
        self.expect(TokenKind::Colon)?;
        self.list(|parser| {
            let variable = parser.used_variable()?;
            let section = parser.at(TokenKind::LeftBracket).then(|| parser.section()).transpose()?;
            Ok(Reduction { combiner, variable, section })
        })
    }

    fn section(&mut self) -> Parse<Section> {
        let at = self.advance();
        let first = if self.at(TokenKind::Colon) { self.hold_count(0, at) } else { self.integer_argument()? };
        let length = match self.eat(TokenKind::Colon) {
            false => Some(self.hold_count(1, at)),
            true if self.at(TokenKind::RightBracket) => None,
            true => Some(self.integer_argument()?),
        };
        self.expect(TokenKind::RightBracket)?;
        if self.at(TokenKind::LeftBracket) {
            return Err(self.refuse(at, "a reduction on a section of more than one dimension is not supported"));
        }
        Ok(Section { first, length })
    }

    /// Declares the private copy, and gives it the value that changes no total.
    pub(super) fn start_reduction(&mut self, reduction: Reduction) -> Parse<PartialResult> {
        let Reduction { combiner, variable, section } = reduction;
        let (ty, at) = (self.type_of_variable(variable), variable.at);
        let types = self.types();
        let outer = types.pointee(ty).filter(|_| section.is_some()).unwrap_or(ty);
        let number = std::iter::successors(Some(outer), |&ty| types.element(ty).filter(|_| types.is_array(ty)))
            .last()
            .unwrap_or(outer);
        let suits = match combiner {
            Combiner::Arithmetic(op) if op.needs_integers() => types.is_integer(number),
            Combiner::Extreme(_) => types.is_real(number),
            _ => types.is_arithmetic(number),
        };
        if !suits || number.is_const() || (section.is_some() && number == ty) {
            return Err(self.refuse(at, &format!("this reduction cannot be applied to {}", self.show(ty))));
        }
        let storage = match number == ty {
            true => Storage::Number { total: variable, own: self.private_copy(variable)? },
            false => self.private_elements(variable, section)?,
        };
        let partial = PartialResult { combiner, number: number.unqualified(), storage, at };
        self.for_each_number(&partial, |parser, _, own| {
            let identity = parser.identity(combiner, partial.number, at);
            parser.storing(own, identity)
        })?;
        Ok(partial)
    }

    fn private_elements(&mut self, variable: Variable, section: Option<Section>) -> Parse<Storage> {
        let (ty, at) = (self.type_of_variable(variable), variable.at);
        let original = self.place_of(variable);
        let start = self.value(original);
        let element = self.types().pointee(self.type_of(start)).expect("it is an array or a pointer");
        let element_size = self.size_of(element, at);
        let element_size = self.hold_as(element_size, COUNT);
        let first = section.map_or_else(|| self.hold_count(0, at), |section| section.first);
        let offset = self.compute_locals(BinaryOp::Multiply, first, element_size, at);
        let offset = self.hold(offset);
        let bytes = match section.and_then(|section| section.length) {
            Some(length) => self.compute_locals(BinaryOp::Multiply, length, element_size, at),
            None if self.types().is_array(ty) => {
                let whole = self.size_of(ty, at);
                let whole = self.hold_as(whole, COUNT);
                self.compute_locals(BinaryOp::Subtract, whole, offset, at)
            }
            None => return Err(self.refuse(at, "a section of a pointer needs a length")),
        };
        let bytes = self.hold(bytes);
        let total = self.hold_moved(start, offset);
        let copy = self.private_copy(variable)?;
        if self.types().is_pointer(ty) {
            self.point_at_new_elements(copy, offset, bytes, at);
        }
        let own_start = self.local_value(copy, at);
        Ok(Storage::Elements { total, own: self.hold_moved(own_start, offset), bytes })
    }

    /// Makes room for `bytes` at `offset` from a pointer.
    fn point_at_new_elements(&mut self, pointer: LocalId, offset: LocalId, bytes: LocalId, at: Location) {
        let length = self.local_value(bytes, at);
        let length = self.hold_as(length, self.types().size_type);
        let ty = self.unit.types.array_of(Type::CHAR, ArrayLength::Variable(length));
        let room = self.declare_hidden(ty, at);
        self.unit[room].alignment = self.types().alignment(Type::LONG_DOUBLE);
        // As numbers, since the pointer itself may lie outside the object.
        let address = self.local_value(room, at);
        let address = self.hold_as(address, COUNT);
        let start = self.compute_locals(BinaryOp::Subtract, address, offset, at);
        self.store_in(pointer, start);
    }

    fn hold_moved(&mut self, pointer: ExprId, bytes: LocalId) -> LocalId {
        let bytes = self.local_value(bytes, self.location_of(pointer));
        let moved = self.add_bytes(pointer, bytes);
        self.hold(moved)
    }

    pub(super) fn finish_reduction(&mut self, partial: &PartialResult) -> Parse<()> {
        self.for_each_number(partial, |parser, total, own| {
            let (old, part) = (parser.value(total), parser.value(own));
            let combined = parser.combine_results(partial.combiner, old, part);
            parser.storing(total, combined)
        })
    }

    /// Runs what `action` makes of the places of each total and its partial result.
    fn for_each_number(
        &mut self,
        partial: &PartialResult,
        action: impl FnOnce(&mut Self, ExprId, ExprId) -> ExprId,
    ) -> Parse<()> {
        let at = partial.at;
        let (total, own, bytes) = match partial.storage {
            Storage::Elements { total, own, bytes } => (total, own, bytes),
            Storage::Number { total, own } => {
                let (total, own) = (self.place_of(total), self.local_place(own, at));
                let effect = action(self, total, own);
                self.run(effect);
                return Ok(());
            }
        };
        let offset = self.hold_count(0, at);
        let size = self.hold_count(self.types().size(partial.number), at);
        let condition = Some(self.test_locals(CompareOp::Less, offset, bytes, at));
        let next = self.compute_locals(BinaryOp::Add, offset, size, at);
        let step = Some(self.storing_in(offset, next));
        let body = self.block(at, |parser| {
            let [total, own] = [total, own].map(|start| {
                let (start, offset) = (parser.local_value(start, at), parser.local_value(offset, at));
                let address = parser.add_bytes(start, offset);
                parser.object_at(address, partial.number)
            });
            let effect = action(parser, total, own);
            parser.run(effect);
            Ok(())
        })?;
        self.emit(StmtKind::Loop { condition, step, body }, at);
        Ok(())
    }

    fn combine_results(&mut self, combiner: Combiner, total: ExprId, part: ExprId) -> ExprId {
        let (ty, at) = (self.type_of(total), self.location_of(total));
        match combiner {
            Combiner::Arithmetic(op) => self.arithmetic(op, total, part, at),
            Combiner::Logical { is_and } => {
                let (total, part) = (self.condition(total), self.condition(part));
                self.node(if is_and { ExprKind::And(total, part) } else { ExprKind::Or(total, part) }, Type::INT, at)
            }
            Combiner::Extreme(op) => {
                let (wide_part, wide_total) = (self.promote(part), self.promote(total));
                let condition = self.test(op, wide_part, wide_total);
                self.node(ExprKind::Conditional { condition, then: part, otherwise: total }, ty, at)
            }
        }
    }

    /// Of any arithmetic type; storing converts it.
    fn identity(&mut self, combiner: Combiner, number: Type, at: Location) -> ExprId {
        let small = match combiner {
            Combiner::Extreme(op) => return self.limit(number, op == CompareOp::Less, at),
            Combiner::Arithmetic(BinaryOp::And) => -1,
            Combiner::Arithmetic(BinaryOp::Multiply) | Combiner::Logical { is_and: true } => 1,
            Combiner::Arithmetic(_) | Combiner::Logical { is_and: false } => 0i128,
        };
        self.constant(small as u128, Type::INT, at)
    }

    fn limit(&mut self, number: Type, is_greatest: bool, at: Location) -> ExprId {
        let Some(integer) = self.types().integer(number) else {
            let infinity = if is_greatest { f64::INFINITY } else { f64::NEG_INFINITY };
            return self.constant(infinity.to_bits().into(), Type::DOUBLE, at);
        };
        let least = if integer.is_signed { 1 << (integer.bits - 1) } else { 0u128 };
        let bits = if is_greatest { !least } else { least };
        self.constant(bits, if self.types().is_bool(number) { Type::INT } else { number }, at)
    }
}
