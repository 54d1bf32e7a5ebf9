//! Shorthands for the C that a directive stands for. None of them warns, since the user did not write that C.

use crate::parser::{Parse, Parser};
use crate::tree::{BinaryOp, BodyFlags, CompareOp, ExprId, ExprKind, Initializer, LocalId, StmtId, StmtKind};
use crate::types::{ArrayLength, Type};
use gantry_source::Location;

/// The type in which iterations and elements are counted.
pub(super) const COUNT: Type = Type::UNSIGNED_LONG_LONG;

impl Parser<'_, '_> {
    pub(super) fn block(&mut self, at: Location, fill: impl FnOnce(&mut Self) -> Parse<()>) -> Parse<StmtId> {
        let start = self.start_block(at);
        fill(self)?;
        Ok(self.finish_block(start))
    }

    pub(super) fn emit_if(&mut self, condition: ExprId, fill: impl FnOnce(&mut Self) -> Parse<()>) -> Parse<()> {
        let at = self.location_of(condition);
        let then = self.block(at, fill)?;
        self.emit(StmtKind::If { condition, then, otherwise: None }, at);
        Ok(())
    }

    pub(super) fn run(&mut self, expr: ExprId) {
        self.emit(StmtKind::Expr(expr), self.location_of(expr));
    }

    /// Declares a hidden local, which may be of variable size.
    pub(super) fn declare_hidden(&mut self, ty: Type, at: Location) -> LocalId {
        let local = self.temporary(ty, at);
        if self.types().has_variable_size(ty) {
            self.unit[local].variable_size = Some(self.size_of(ty, at));
            self.unit[local].outer_guard = self.function.jump.guard.replace(local);
            self.function.flags |= BodyFlags::HAS_VARIABLE_ARRAY;
        }
        self.emit(StmtKind::Declare(local), at);
        local
    }

    /// Evaluates a value here, into a hidden local.
    pub(super) fn hold(&mut self, value: ExprId) -> LocalId {
        let local = self.declare_hidden(self.type_of(value), self.location_of(value));
        self.set_initializer(local, Initializer::Value(value));
        local
    }

    pub(super) fn hold_as(&mut self, value: ExprId, ty: Type) -> LocalId {
        let converted = self.convert(value, ty);
        self.hold(converted)
    }

    pub(super) fn hold_count(&mut self, count: u64, at: Location) -> LocalId {
        let count = self.count(count, at);
        self.hold(count)
    }

    pub(super) fn count(&mut self, count: u64, at: Location) -> ExprId {
        self.constant(count.into(), COUNT, at)
    }

    /// What a clause gave, or else an `int`.
    pub(super) fn value_or(&mut self, held: Option<LocalId>, default: u128, at: Location) -> ExprId {
        match held {
            Some(local) => self.local_value(local, at),
            None => self.constant(default, Type::INT, at),
        }
    }

    /// Of operands that have one type.
    pub(super) fn compute(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        self.node(ExprKind::Binary { op, left, right }, self.type_of(left), self.location_of(left))
    }

    pub(super) fn compute_locals(&mut self, op: BinaryOp, left: LocalId, right: LocalId, at: Location) -> ExprId {
        let (left, right) = (self.local_value(left, at), self.local_value(right, at));
        self.compute(op, left, right)
    }

    /// Of operands that have one type.
    pub(super) fn test(&mut self, op: CompareOp, left: ExprId, right: ExprId) -> ExprId {
        self.node(ExprKind::Compare { op, left, right }, Type::INT, self.location_of(left))
    }

    pub(super) fn test_locals(&mut self, op: CompareOp, left: LocalId, right: LocalId, at: Location) -> ExprId {
        let (left, right) = (self.local_value(left, at), self.local_value(right, at));
        self.test(op, left, right)
    }

    /// An assignment that converts its value, and that `const` does not stop.
    pub(super) fn storing(&mut self, place: ExprId, value: ExprId) -> ExprId {
        let ty = self.type_of(place).unqualified();
        let value = if self.types().is_scalar(ty) { self.convert(value, ty) } else { value };
        self.node(ExprKind::Assign { place, value }, ty, self.location_of(place))
    }

    pub(super) fn storing_in(&mut self, local: LocalId, value: ExprId) -> ExprId {
        let place = self.local_place(local, self.location_of(value));
        self.storing(place, value)
    }

    pub(super) fn store_in(&mut self, local: LocalId, value: ExprId) {
        let assignment = self.storing_in(local, value);
        self.run(assignment);
    }

    /// Copies an object of any type, an array too.
    pub(super) fn copy_object(&mut self, to: ExprId, from: ExprId) {
        let (ty, at) = (self.type_of(to), self.location_of(to));
        if self.types().is_array(ty) {
            let (to, from) = (self.address_as(to, Type::VOID, at), self.address_as(from, Type::VOID, at));
            let size = self.size_of(ty, at);
            self.run_runtime("memcpy", "ppPz", &[to, from, size], at);
        } else {
            let value = self.value(from);
            let assignment = self.storing(to, value);
            self.run(assignment);
        }
    }

    /// The object of this type that any pointer points to.
    pub(super) fn object_at(&mut self, pointer: ExprId, ty: Type) -> ExprId {
        let pointer_type = self.unit.types.pointer_to(ty);
        let pointer = self.convert(pointer, pointer_type);
        self.node(ExprKind::Deref(pointer), ty, self.location_of(pointer))
    }

    pub(super) fn add_bytes(&mut self, pointer: ExprId, bytes: ExprId) -> ExprId {
        let index = self.convert(bytes, self.types().ptrdiff_type);
        self.node(ExprKind::PointerAdd { pointer, index, scale: 1 }, self.type_of(pointer), self.location_of(pointer))
    }

    /// Fills a hidden array of `void *`, and gives a pointer to it.
    pub(super) fn pointer_table(&mut self, entries: &[ExprId], at: Location) -> ExprId {
        let entry_type = self.unit.types.pointer_to(Type::VOID);
        let ty = self.unit.types.array_of(entry_type, ArrayLength::Fixed(entries.len() as u64));
        let table = self.declare_hidden(ty, at);
        for (index, &entry) in entries.iter().enumerate() {
            let start = self.local_value(table, at);
            let place = self.pointer_in_table(start, index);
            let assignment = self.storing(place, entry);
            self.run(assignment);
        }
        self.local_value(table, at)
    }

    pub(super) fn pointer_in_table(&mut self, table: ExprId, index: usize) -> ExprId {
        let entry_type = self.unit.types.pointer_to(Type::VOID);
        let offset = self.count(index as u64 * self.types().size(entry_type), self.location_of(table));
        let address = self.add_bytes(table, offset);
        self.object_at(address, entry_type)
    }

    /// `signature` is in the notation of the builtins' tables.
    pub(super) fn call_runtime(&mut self, name: &str, signature: &str, arguments: &[ExprId], at: Location) -> ExprId {
        let function = self.runtime_function(name, signature, at);
        let callee = self.global_reference(function, at);
        let callee = self.value(callee);
        let signature = self.types().signature(self.unit[function].ty).expect("it is a function").clone();
        let pairs = arguments.iter().zip(&signature.parameters);
        let arguments: Vec<ExprId> = pairs.map(|(&argument, &ty)| self.convert(argument, ty)).collect();
        let arguments = self.unit.expr_lists.add(&arguments);
        self.node(ExprKind::Call { callee, arguments }, signature.result, at)
    }

    pub(super) fn run_runtime(&mut self, name: &str, signature: &str, arguments: &[ExprId], at: Location) {
        let call = self.call_runtime(name, signature, arguments, at);
        self.run(call);
    }

    /// Brackets some code with the runtime's `NAME_start` and `NAME_end`.
    pub(super) fn between_calls(
        &mut self,
        name: &str,
        at: Location,
        fill: impl FnOnce(&mut Self) -> Parse<()>,
    ) -> Parse<()> {
        self.run_runtime(&format!("{name}_start"), "v", &[], at);
        fill(self)?;
        self.run_runtime(&format!("{name}_end"), "v", &[], at);
        Ok(())
    }
}
