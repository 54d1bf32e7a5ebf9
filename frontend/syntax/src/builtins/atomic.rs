//! The `__atomic_` and `__sync_` builtins, reduced to a few nodes that take and give values.

use super::Call;
use super::table::Atomic;
use crate::check::Purpose;
use crate::parser::Parser;
use crate::tree::{Builtin, ExprId, ExprKind, LEGACY_ORDER};
use crate::types::{Qualifiers, Type};

const ACQUIRE: u128 = 2;
const RELEASE: u128 = 3;
const SEQUENTIALLY_CONSISTENT: u128 = 5;

impl Parser<'_, '_> {
    pub(super) fn atomic_builtin(&mut self, operation: Atomic, call: &mut Call) -> Option<ExprId> {
        let at = call.location;
        match operation {
            Atomic::Load { is_indirect } => self.atomic_load(call, is_indirect),
            Atomic::Store { is_indirect } => {
                let [pointer, value, order] = self.values(call)?;
                self.atomic_write(Builtin::AtomicStore, call, [pointer, value, order], is_indirect)
            }
            Atomic::Exchange { is_indirect: false } => {
                let operands = self.values(call)?;
                self.atomic_write(Builtin::AtomicExchange, call, operands, false)
            }
            Atomic::Exchange { is_indirect: true } => {
                let [pointer, value, result, order] = self.values(call)?;
                let old = self.atomic_write(Builtin::AtomicExchange, call, [pointer, value, order], true)?;
                self.store_through(call, result, old)
            }
            Atomic::CompareExchange { is_indirect } => self.compare_exchange(call, is_indirect),
            Atomic::Modify { builtin, has_order: true } => {
                let operands = self.values(call)?;
                self.atomic_write(builtin, call, operands, false)
            }
            Atomic::Modify { builtin, has_order: false } => self.legacy_write(builtin, call, SEQUENTIALLY_CONSISTENT),
            Atomic::Acquire => self.legacy_write(Builtin::AtomicExchange, call, ACQUIRE),
            Atomic::Release => {
                let [pointer] = self.values(call)?;
                let [zero, order] = [0, RELEASE | LEGACY_ORDER].map(|value| self.constant(value, Type::INT, at));
                self.atomic_write(Builtin::AtomicStore, call, [pointer, zero, order], false)
            }
            Atomic::Synchronize => {
                let order = self.constant(SEQUENTIALLY_CONSISTENT, Type::INT, at);
                Some(self.builtin(Builtin::ThreadFence, &[order], Type::VOID, at))
            }
            Atomic::TestAndSet | Atomic::Clear => self.atomic_flag(call, operation == Atomic::TestAndSet),
            Atomic::CompareAndSwap { gives_value } => self.compare_and_swap(call, gives_value),
            Atomic::IsLockFree => self.is_lock_free(call),
        }
    }

    /// The type of the object that `pointer` points to.
    fn atomic_type(&mut self, call: &Call, pointer: ExprId, allows_any: bool) -> Option<Type> {
        let types = self.types();
        let suits = |&ty: &Type| match allows_any {
            true => types.is_complete(ty) && !types.is_array(ty) && types.size(ty) > 0,
            false => types.is_integer(ty) || types.is_pointer(ty),
        };
        let wanted = if allows_any { "a pointer to a complete object" } else { "a pointer to an integer or a pointer" };
        let ty = types.pointee(self.type_of(pointer)).filter(suits).map(Type::unqualified);
        ty.or_else(|| self.bad_argument(call, pointer, wanted))
    }

    fn converted_argument(&mut self, call: &Call, index: usize, value: ExprId, ty: Type) -> ExprId {
        self.convert_for(Purpose::Argument { index, callee: Some(call.name) }, value, ty)
    }

    /// A value of the type, which GCC converts as a cast would, or with `is_indirect` a pointer to one.
    fn atomic_operand(&mut self, call: &Call, operand: ExprId, ty: Type, is_indirect: bool) -> Option<ExprId> {
        if is_indirect {
            let place = self.place_through(call, operand, ty)?;
            return Some(self.value(place));
        }
        let is_word = |ty| self.types().is_integer(ty) || self.types().is_pointer(ty);
        Some(if is_word(self.type_of(operand)) {
            self.convert(operand, ty)
        } else {
            self.converted_argument(call, 1, operand, ty)
        })
    }

    /// What a pointer to anything of the right size points to, as the given type.
    fn place_through(&mut self, call: &Call, pointer: ExprId, ty: Type) -> Option<ExprId> {
        let types = self.types();
        let Some(own) =
            types.pointee(self.type_of(pointer)).filter(|&to| types.size(to) == types.size(ty) || types.is_void(to))
        else {
            return self.bad_argument(call, pointer, "a pointer to an object of the same size");
        };
        let ty = if types.plain(own) == types.plain(ty) { ty } else { self.unit.types.aliasing_all(ty) };
        let ty = ty.with(own.qualifiers() & Qualifiers::VOLATILE);
        let pointer_type = self.unit.types.pointer_to(ty);
        let pointer = self.convert(pointer, pointer_type);
        Some(self.node(ExprKind::Deref(pointer), ty, call.location))
    }

    fn store_through(&mut self, call: &Call, pointer: ExprId, value: ExprId) -> Option<ExprId> {
        let place = self.place_through(call, pointer, self.type_of(value))?;
        let assignment = self.node(ExprKind::Assign { place, value }, self.type_of(value), call.location);
        Some(self.convert(assignment, Type::VOID))
    }

    fn atomic_load(&mut self, call: &Call, is_indirect: bool) -> Option<ExprId> {
        let (pointer, result, order) = match is_indirect {
            true => self.values(call).map(|[pointer, result, order]| (pointer, Some(result), order))?,
            false => self.values(call).map(|[pointer, order]| (pointer, None, order))?,
        };
        let ty = self.atomic_type(call, pointer, is_indirect)?;
        let order = self.converted_argument(call, call.arguments.len() - 1, order, Type::INT);
        let value = self.builtin(Builtin::AtomicLoad, &[pointer, order], ty, call.location);
        result.map_or(Some(value), |result| self.store_through(call, result, value))
    }

    fn atomic_write(
        &mut self,
        builtin: Builtin,
        call: &Call,
        [pointer, value, order]: [ExprId; 3],
        is_indirect: bool,
    ) -> Option<ExprId> {
        let ty = self.atomic_type(call, pointer, is_indirect)?;
        let value = self.atomic_operand(call, value, ty, is_indirect)?;
        let order = self.converted_argument(call, call.arguments.len() - 1, order, Type::INT);
        let result = if builtin == Builtin::AtomicStore { Type::VOID } else { ty };
        Some(self.builtin(builtin, &[pointer, value, order], result, call.location))
    }

    /// The `__sync_` builtins ignore any arguments beyond their own.
    fn legacy_values<const N: usize>(&mut self, call: &mut Call) -> Option<[ExprId; N]> {
        let count = call.arguments.len().min(N);
        self.values(&Call { name: call.name, location: call.location, arguments: &mut call.arguments[..count] })
    }

    fn legacy_write(&mut self, builtin: Builtin, call: &mut Call, order: u128) -> Option<ExprId> {
        let [pointer, value] = self.legacy_values(call)?;
        let order = self.constant(order | LEGACY_ORDER, Type::INT, call.location);
        self.atomic_write(builtin, call, [pointer, value, order], false)
    }

    fn atomic_flag(&mut self, call: &mut Call, is_set: bool) -> Option<ExprId> {
        self.apply_signature(call, "vVi")?;
        let byte_pointer = self.unit.types.pointer_to(Type::UNSIGNED_CHAR);
        let (pointer, value) =
            (self.convert(call.arguments[0], byte_pointer), self.truth_constant(is_set, call.location));
        let builtin = if is_set { Builtin::AtomicExchange } else { Builtin::AtomicStore };
        let result = self.atomic_write(builtin, call, [pointer, value, call.arguments[1]], false)?;
        Some(if is_set { self.convert(result, Type::BOOL) } else { result })
    }

    fn compare_exchange(&mut self, call: &Call, is_indirect: bool) -> Option<ExprId> {
        let [pointer, expected, desired, weak, success, failure] = self.values(call)?;
        let ty = self.atomic_type(call, pointer, is_indirect)?;
        let expected = self.place_through(call, expected, ty)?;
        let expected = self.address_as(expected, self.type_of(expected), call.location);
        let desired = self.atomic_operand(call, desired, ty, is_indirect)?;
        let [weak, success, failure] = [(3, weak, Type::BOOL), (4, success, Type::INT), (5, failure, Type::INT)]
            .map(|(index, value, ty)| self.converted_argument(call, index, value, ty));
        let arguments = [pointer, expected, desired, weak, success, failure];
        Some(self.builtin(Builtin::AtomicCompareExchange, &arguments, Type::BOOL, call.location))
    }

    fn compare_and_swap(&mut self, call: &mut Call, gives_value: bool) -> Option<ExprId> {
        let ([pointer, expected, desired], at) = (self.legacy_values(call)?, call.location);
        let ty = self.atomic_type(call, pointer, false)?;
        let (expected, desired) =
            (self.atomic_operand(call, expected, ty, false)?, self.atomic_operand(call, desired, ty, false)?);
        let (assignment, seen) = self.store_in_temporary(expected);
        let weak = self.constant(0, Type::BOOL, at);
        let order = self.constant(SEQUENTIALLY_CONSISTENT | LEGACY_ORDER, Type::INT, at);
        let arguments = [pointer, self.address_as(seen, ty, at), desired, weak, order, order];
        let mut result = self.builtin(Builtin::AtomicCompareExchange, &arguments, Type::BOOL, at);
        if gives_value {
            let value = self.value(seen);
            let value = self.node(ExprKind::Convert(value), ty, at);
            result = self.sequence(result, value);
        }
        Some(self.sequence(assignment, result))
    }

    /// Objects of up to a pointer's size, which is a power of 2, need no lock.
    fn is_lock_free(&mut self, call: &mut Call) -> Option<ExprId> {
        use crate::tree::{BinaryOp, CompareOp};
        self.apply_signature(call, "bzV")?;
        let (size, at) = (self.reusable(call.arguments[0]), call.location);
        let mut any = self.truth_constant(false, at);
        for bytes in (0..=self.types().model.pointer_bytes.ilog2()).map(|power| 1 << power) {
            let bytes = self.constant(bytes, self.types().size_type, at);
            let is_equal = self.comparison(CompareOp::Equal, size.again, bytes, at);
            any = self.arithmetic(BinaryOp::Or, any, is_equal, at);
        }
        let result = self.convert(any, Type::BOOL);
        let result = self.sequence(call.arguments[1], result);
        Some(self.sequence(size.first, result))
    }
}
