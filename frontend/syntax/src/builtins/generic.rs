//! The builtins whose argument types vary, other than those for floating point and atomics.

use super::Call;
use super::table::Special;
use crate::check::Purpose;
use crate::parser::Parser;
use crate::tree::*;
use crate::types::{Integer, Type, TypeKind};
use gantry_source::Location;

impl Parser<'_, '_> {
    pub(super) fn special_builtin(&mut self, special: Special, call: &mut Call) -> Option<ExprId> {
        let location = call.location;
        Some(match special {
            Special::VaStart => self.va_start(call)?,
            Special::VaCopy => {
                let [to, from] = self.exactly(call)?;
                let ((to, abi), (from, other)) = (self.va_list_address(to)?, self.va_list_address(from)?);
                if abi != other {
                    return self.bad_argument(call, from, "a list of the same kind");
                }
                self.builtin(Builtin::VaCopy, &[to, from], Type::VOID, location)
            }
            Special::VaEnd => {
                let [list] = self.exactly(call)?;
                let (list, _) = self.va_list_address(list)?;
                self.builtin(Builtin::VaEnd, &[list], Type::VOID, location)
            }
            Special::Alloca => self.apply_signature(call, "pz").map(|_| self.alloca(call.arguments[0], 0, location))?,
            Special::AllocaWithAlign => {
                self.apply_signature(call, "pzz")?;
                let (bits, _) = self.constant_argument(call, call.arguments[1], 1 << 31)?;
                self.alloca(call.arguments[0], (bits / 8).next_power_of_two(), location)
            }
            Special::Prefetch => self.prefetch(call)?,
            Special::ClearPadding => self.clear_padding(call)?,
            Special::Identity(signature) => {
                let result = self.apply_signature(call, signature)?;
                let first = self.convert(call.arguments[0], result);
                call.arguments[1..].iter().rfold(first, |rest, &other| self.sequence(other, rest))
            }
            Special::Overflow(builtin) => self.overflow(builtin, call)?,
            Special::OverflowPredicate(builtin) => self.overflow_predicate(builtin, call)?,
            Special::Shuffle => self.shuffle(call)?,
            Special::ShuffleVector => self.shuffle_vector(call)?,
            Special::Line | Special::File | Special::Function => {
                self.exactly(call).map(|[]| self.source_fact(special, location))?
            }
        })
    }

    fn va_start(&mut self, call: &Call) -> Option<ExprId> {
        let Some(&list) = call.arguments.first() else { return self.exactly::<2>(call).and(None) };
        let (list, abi) = self.va_list_address(list)?;
        let signature = self.function.id.and_then(|id| self.types().signature(self.unit[id].ty));
        match signature.filter(|signature| signature.is_variadic) {
            None => error!(self, call.location, "'va_start' is used in a function with fixed arguments"),
            Some(signature) if signature.abi != abi => {
                error!(self, call.location, "the 'va_list' is of another calling convention than the function");
            }
            Some(_) => return Some(self.builtin(Builtin::VaStart, &[list], Type::VOID, call.location)),
        }
        None
    }

    /// The memory is aligned for any type, and to `alignment` if that is more.
    pub(super) fn alloca(&mut self, size: ExprId, alignment: u128, location: Location) -> ExprId {
        let alignment = alignment.max(self.types().model.biggest_alignment.into());
        let alignment = self.constant(alignment, self.types().size_type, location);
        let pointer = self.unit.types.pointer_to(Type::VOID);
        self.builtin(Builtin::Alloca, &[size, alignment], pointer, location)
    }

    fn prefetch(&mut self, call: &mut Call) -> Option<ExprId> {
        self.apply_signature(call, "vV.")?;
        let mut arguments = [call.arguments[0]; 3];
        for (index, limit, default) in [(1, 1, 0), (2, 3, 3)] {
            let given = call.arguments.get(index).map(|&argument| self.constant_argument(call, argument, limit));
            let value = given.map_or(Some(default), |given| given.map(|(value, _)| value))?;
            arguments[index] = self.constant(value, Type::INT, call.location);
        }
        Some(self.builtin(Builtin::Prefetch, &arguments, Type::VOID, call.location))
    }

    pub(super) fn object_size(&mut self, call: &Call, pointer: ExprId, kind: ExprId) -> Option<ExprId> {
        let (number, kind) = self.constant_argument(call, kind, 3)?;
        let size_type = self.types().size_type;
        let unknown = if number < 2 { u128::MAX } else { 0 };
        if self.unit.has_side_effects(pointer) {
            return Some(self.constant(unknown, size_type, call.location));
        }
        Some(match self.bytes_after(pointer, number & 1 == 1) {
            Some(size) => self.constant(size.into(), size_type, call.location),
            None => self.builtin(Builtin::ObjectSize, &[pointer, kind], size_type, call.location),
        })
    }

    /// How much of a named object, or with `is_member_enough` of its member, lies from a pointer on.
    fn bytes_after(&self, mut pointer: ExprId, is_member_enough: bool) -> Option<u64> {
        let types = self.types();
        let (mut offset, mut member_limit) = (0i64, None);
        loop {
            let mut place = match self.unit[self.unit.without_conversions(pointer)].kind {
                ExprKind::PointerAdd { pointer: base, index, scale } => {
                    offset = offset.checked_add((self.unit.constant(index)? as i64).checked_mul(scale.into())?)?;
                    pointer = base;
                    continue;
                }
                ExprKind::AddressOf(place) => place,
                _ => return None,
            };
            while let ExprKind::Member { base, field } = self.unit[place].kind {
                let size = types.size(self.type_of(place));
                member_limit =
                    member_limit.or((is_member_enough && size > 0).then(|| size.saturating_sub(offset as u64)));
                (place, offset) = (base, offset.checked_add_unsigned(self.unit[field].offset)?);
            }
            let ty = self.type_of(place);
            match self.unit[place].kind {
                ExprKind::Deref(inner) => pointer = inner,
                ExprKind::Local(_) | ExprKind::Global(_) | ExprKind::String(_) => {
                    let is_open_ended = types.record(ty).is_some_and(|record| record.has_flexible_array);
                    let is_fixed = types.is_complete(ty) && !types.has_variable_size(ty) && !is_open_ended;
                    let rest = types.size(ty).saturating_sub(offset as u64);
                    return is_fixed.then(|| member_limit.map_or(rest, |limit| limit.min(rest)));
                }
                _ => return None,
            }
        }
    }

    fn integer_operands<const N: usize>(&mut self, call: &Call, operands: [ExprId; N]) -> Option<()> {
        let other = operands.into_iter().find(|&operand| !self.types().is_integer(self.type_of(operand)));
        other.map_or(Some(()), |other| self.bad_argument(call, other, "an integer"))
    }

    fn overflow(&mut self, builtin: Builtin, call: &Call) -> Option<ExprId> {
        let [left, right, result] = self.values(call)?;
        self.integer_operands(call, [left, right])?;
        let types = self.types();
        if !types
            .pointee(self.type_of(result))
            .is_some_and(|to| types.is_integer(to) && !types.is_bool(to) && !to.is_const())
        {
            return self.bad_argument(call, result, "a pointer to an integer that can be modified");
        }
        Some(self.builtin(builtin, &[left, right, result], Type::BOOL, call.location))
    }

    fn overflow_predicate(&mut self, builtin: Builtin, call: &Call) -> Option<ExprId> {
        let [left, right, sample] = self.values(call)?;
        self.integer_operands(call, [left, right, sample])?;
        let mut ty = self.type_of(sample);
        if let Some(field) = self.unit.bit_field_of_value(sample) {
            let is_signed = self.types().is_signed(ty);
            ty = self.unit.types.intern(TypeKind::BitInt { bits: field.width, is_signed, is_field: true });
        }
        let result = match self.known_overflow(builtin, left, right, ty) {
            Some(overflows) => self.constant(overflows.into(), Type::BOOL, call.location),
            None => {
                let local = self.temporary(ty, call.location);
                let place = self.node(ExprKind::Local(local), ty, call.location);
                let address = self.address_as(place, ty, call.location);
                self.builtin(builtin, &[left, right, address], Type::BOOL, call.location)
            }
        };
        Some(self.sequence(sample, result))
    }

    fn known_overflow(&self, builtin: Builtin, left: ExprId, right: ExprId, ty: Type) -> Option<bool> {
        let small = |expr| {
            self.unit.constant(expr).filter(|_| self.types().size(self.type_of(expr)) <= 8).map(|bits| bits as i128)
        };
        let (left, right, integer) =
            (small(left)?, small(right)?, self.types().integer(ty).filter(|it| it.bits <= 64)?);
        let exact = match builtin {
            Builtin::AddOverflow => left.checked_add(right),
            Builtin::SubtractOverflow => left.checked_sub(right),
            _ => left.checked_mul(right),
        };
        Some(!exact.is_some_and(|exact| integer.holds(exact as u128, Integer { bits: 128, is_signed: true })))
    }

    fn shuffle(&mut self, call: &Call) -> Option<ExprId> {
        let [first, second, mask] = if call.arguments.len() == 2 {
            let [vector, mask] = self.values(call)?;
            if !self.types().is_vector(self.type_of(vector)) {
                return self.bad_argument(call, vector, "a vector");
            }
            let vector = self.reusable(vector);
            [vector.first, vector.again, mask]
        } else {
            self.values(call)?
        };
        let (types, ty, mask_type) = (self.types(), self.type_of(first), self.type_of(mask));
        if !types.is_vector(ty) || types.plain(ty) != types.plain(self.type_of(second)) {
            return self.bad_argument(call, second, "two vectors of one type");
        }
        let lane_size = |ty| types.element(ty).map(|lane| types.size(lane));
        let is_mask = types.is_vector(mask_type) && types.element(mask_type).is_some_and(|lane| types.is_integer(lane));
        if !is_mask || types.size(mask_type) != types.size(ty) || lane_size(mask_type) != lane_size(ty) {
            return self.bad_argument(call, mask, "an integer vector of the same shape");
        }
        Some(self.builtin(Builtin::Shuffle, &[first, second, mask], ty, call.location))
    }

    fn shuffle_vector(&mut self, call: &mut Call) -> Option<ExprId> {
        if call.arguments.len() < 3 {
            return self.exactly::<3>(call).and(None);
        }
        call.arguments.iter_mut().for_each(|argument| *argument = self.value(*argument));
        let (element, available) = match [0, 1].map(|index| self.types().kind(self.type_of(call.arguments[index]))) {
            [TypeKind::Vector { element, lanes }, TypeKind::Vector { element: other, lanes: more }]
                if element == other =>
            {
                (element, lanes + more)
            }
            _ => return self.bad_argument(call, call.arguments[1], "two vectors with one element type"),
        };
        for index in 2..call.arguments.len() {
            let lane = self.convert_for(
                Purpose::Argument { index, callee: Some(call.name) },
                call.arguments[index],
                Type::INT,
            );
            let is_any = self.unit.constant(lane) == Some(u128::MAX);
            call.arguments[index] =
                if is_any { lane } else { self.constant_argument(call, lane, (available - 1).into())?.1 };
        }
        let size = self.types().size(element) * (call.arguments.len() as u64 - 2);
        let ty = self.vector_type(element, size, call.location);
        Some(self.builtin(Builtin::ShuffleVector, call.arguments, ty, call.location))
    }

    fn source_fact(&mut self, fact: Special, location: Location) -> ExprId {
        let sources = &self.pp.context.sources;
        let position = sources.position(location);
        let string = match fact {
            Special::Line => return self.constant(position.map_or(0, |at| at.line.into()), Type::INT, location),
            Special::File => {
                self.string(position.map_or(Vec::new(), |at| sources.path(at.path).into()), Type::CHAR, location)
            }
            _ => self.function_name(location),
        };
        self.value(string)
    }
}
