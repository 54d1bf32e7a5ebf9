//! The `reduction` clause, on variables, arrays and sections of arrays.

use super::building::COUNT;
use super::clauses::Variable;
use crate::parser::{Parse, Parser};
use crate::tree::{BinaryOp, CompareOp, ExprId, ExprKind, LocalId, StmtKind};
use crate::types::{ArrayLength, Type};
use gantry_preprocess::TokenKind;
use gantry_source::Location;

pub(super) const OPERATORS: [(&str, Operator); 10] = [
    ("+", Operator::Arithmetic(BinaryOp::Add)),
    // The partial results of a subtraction add up.
    ("-", Operator::Arithmetic(BinaryOp::Add)),
    ("*", Operator::Arithmetic(BinaryOp::Multiply)),
    ("&", Operator::Arithmetic(BinaryOp::And)),
    ("|", Operator::Arithmetic(BinaryOp::Or)),
    ("^", Operator::Arithmetic(BinaryOp::Xor)),
    ("&&", Operator::Logical { is_and: true }),
    ("||", Operator::Logical { is_and: false }),
    ("min", Operator::Extreme(CompareOp::Less)),
    ("max", Operator::Extreme(CompareOp::Greater)),
];

#[derive(Clone, Copy)]
enum Combiner {
    Operator(Operator),
    /// The number of its `declare reduction`.
    Declared(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Operator {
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
    /// The type of the variable, or of its innermost elements.
    number: Type,
}

impl Reduction {
    /// A declared initializer may.
    pub fn reads_original(&self) -> bool {
        matches!(self.combiner, Combiner::Declared(_))
    }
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
        let identifier = self.reduction_identifier()?;
        self.list(|parser| {
            let variable = parser.used_variable()?;
            let section = parser.at(TokenKind::LeftBracket).then(|| parser.section()).transpose()?;
            let (ty, types) = (parser.type_of_variable(variable), parser.types());
            let mut number = types.pointee(ty).filter(|_| section.is_some()).unwrap_or(ty);
            while let Some(element) = types.element(number).filter(|_| types.is_array(number)) {
                number = element;
            }
            let is_possible = !number.is_const() && (section.is_none() || number != ty);
            let Some(combiner) = parser.combiner(&identifier, number).filter(|_| is_possible) else {
                let message = format!("the reduction '{identifier}' cannot be applied to {}", parser.show(ty));
                return Err(parser.refuse(variable.at, &message));
            };
            Ok(Reduction { combiner, variable, section, number })
        })
    }

    fn combiner(&self, identifier: &str, number: Type) -> Option<Combiner> {
        if let Some(index) = self.declared_reduction(identifier, number) {
            return Some(Combiner::Declared(index));
        }
        let (_, operator) = OPERATORS.into_iter().find(|&(spelling, _)| spelling == identifier)?;
        let suits = match operator {
            Operator::Arithmetic(op) if op.needs_integers() => self.types().is_integer(number),
            Operator::Extreme(_) => self.types().is_real(number),
            _ => self.types().is_arithmetic(number),
        };
        suits.then_some(Combiner::Operator(operator))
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
        let Reduction { combiner, variable, section, number } = reduction;
        let (ty, at) = (self.type_of_variable(variable), variable.at);
        let storage = match number == ty {
            true => Storage::Number { total: variable, own: self.private_copy(variable)? },
            false => self.private_elements(variable, section)?,
        };
        let partial = PartialResult { combiner, number: number.unqualified(), storage, at };
        self.for_each_number(&partial, |parser, total, own| match combiner {
            Combiner::Declared(index) => parser.initialize_as_declared(index, total, own),
            Combiner::Operator(operator) => {
                let identity = parser.identity(operator, partial.number, at);
                let assignment = parser.storing(own, identity);
                parser.run(assignment);
                Ok(())
            }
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
            self.point_at_new_elements(copy, offset, bytes, self.types().alignment(element), at);
        }
        let own_start = self.local_value(copy, at);
        Ok(Storage::Elements { total, own: self.hold_moved(own_start, offset), bytes })
    }

    /// Makes room for `bytes` at `offset` from a pointer.
    fn point_at_new_elements(
        &mut self,
        pointer: LocalId,
        offset: LocalId,
        bytes: LocalId,
        alignment: u32,
        at: Location,
    ) {
        let length = self.local_value(bytes, at);
        let length = self.hold_as(length, self.types().size_type);
        let ty = self.unit.types.array_of(Type::CHAR, ArrayLength::Variable(length));
        let room = self.declare_hidden(ty, at);
        self.unit[room].alignment = alignment;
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
        self.for_each_number(partial, |parser, total, own| match partial.combiner {
            Combiner::Declared(index) => parser.combine_as_declared(index, total, own),
            Combiner::Operator(operator) => {
                let (old, part) = (parser.value(total), parser.value(own));
                let combined = parser.combine_results(operator, old, part);
                let assignment = parser.storing(total, combined);
                parser.run(assignment);
                Ok(())
            }
        })
    }

    /// Runs what `action` emits for the places of each total and its partial result.
    fn for_each_number(
        &mut self,
        partial: &PartialResult,
        action: impl FnOnce(&mut Self, ExprId, ExprId) -> Parse<()>,
    ) -> Parse<()> {
        let at = partial.at;
        let (total, own, bytes) = match partial.storage {
            Storage::Elements { total, own, bytes } => (total, own, bytes),
            Storage::Number { total, own } => {
                let (total, own) = (self.place_of(total), self.local_place(own, at));
                return action(self, total, own);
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
            action(parser, total, own)
        })?;
        self.emit(StmtKind::Loop { condition, step, body }, at);
        Ok(())
    }

    fn combine_results(&mut self, operator: Operator, total: ExprId, part: ExprId) -> ExprId {
        let (ty, at) = (self.type_of(total), self.location_of(total));
        match operator {
            Operator::Arithmetic(op) => self.arithmetic(op, total, part, at),
            Operator::Logical { is_and } => {
                let (total, part) = (self.condition(total), self.condition(part));
                self.node(if is_and { ExprKind::And(total, part) } else { ExprKind::Or(total, part) }, Type::INT, at)
            }
            Operator::Extreme(op) => {
                let (wide_part, wide_total) = (self.promote(part), self.promote(total));
                let condition = self.test(op, wide_part, wide_total);
                self.node(ExprKind::Conditional { condition, then: part, otherwise: total }, ty, at)
            }
        }
    }

    /// Of any arithmetic type; storing converts it.
    fn identity(&mut self, operator: Operator, number: Type, at: Location) -> ExprId {
        let small = match operator {
            Operator::Extreme(op) => return self.limit(number, op == CompareOp::Less, at),
            Operator::Arithmetic(BinaryOp::And) => -1,
            Operator::Arithmetic(BinaryOp::Multiply) | Operator::Logical { is_and: true } => 1,
            Operator::Arithmetic(_) | Operator::Logical { is_and: false } => 0i128,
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
