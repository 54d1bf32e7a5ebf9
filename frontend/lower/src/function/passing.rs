//! Values on their way into and out of this function, and the pieces in which they travel.

use super::Lowering;
use super::frame::Storage;
use super::place::Place;
use crate::abi::{Argument, Passing, Piece, STACK_ALIGNMENT};
use crate::builder::{Access, Address};
use crate::shape::{Rvalue, Shape};
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{InstBuilder, Value};
use gantry_syntax::tree::{DeclFlags, ExprId, LocalId};
use smallvec::SmallVec;

pub(super) type Values = SmallVec<[Value; 8]>;

impl Lowering<'_> {
    /// Appends one CLIF value for each piece.
    pub(super) fn split(&mut self, value: Rvalue, shape: Shape, pieces: &[Piece], values: &mut Values) {
        match (value, shape, pieces) {
            (_, _, []) => {}
            (Rvalue::Single(value), _, &[piece]) => {
                // RISC-V extends the sign of every 32-bit integer, and the other conventions do not care.
                let is_signed = matches!(shape, Shape::Scalar(scalar) if scalar.is_signed() || scalar.size() == 4);
                values.push(self.builder.recast(piece.ty, value, is_signed));
            }
            (Rvalue::Single(value), _, [_, _]) => {
                let value = self.builder.bitcast(I128, value);
                let (low, high) = self.builder.ins().isplit(value);
                values.extend([low, high]);
            }
            (Rvalue::Complex(real, imaginary), Shape::Complex(part), [first, _]) if first.ty == part.ir() => {
                values.extend([real, imaginary]);
            }
            _ => {
                let (address, first) = (self.spill(value, shape), self.inst_count());
                values.extend(pieces.iter().map(|&piece| self.load_piece(address, piece)));
                self.trace_use(first, address);
            }
        }
    }

    /// The reverse of [`Self::split`]. A value that has to be in memory goes to `home`, if there is one.
    pub(super) fn assemble(
        &mut self,
        values: &[Value],
        shape: Shape,
        pieces: &[Piece],
        home: Option<Address>,
    ) -> Rvalue {
        match (shape, values) {
            (Shape::Void, _) => Rvalue::Void,
            (Shape::Scalar(scalar), &[value]) => {
                let value = self.builder.recast(scalar.ir(), value, false);
                Rvalue::Single(self.wrap(scalar, value))
            }
            (_, &[low, high]) if let Some(ty) = shape.single_type() => {
                let value = self.builder.ins().iconcat(low, high);
                let value = self.builder.bitcast(ty, value);
                Rvalue::Single(if let Shape::Scalar(scalar) = shape { self.wrap(scalar, value) } else { value })
            }
            (Shape::Complex(part), &[real, imaginary]) if pieces[0].ty == part.ir() => Rvalue::Complex(real, imaginary),
            (_, &[value]) if let Some(ty) = shape.single_type() => Rvalue::Single(self.builder.bitcast(ty, value)),
            _ => {
                let address = home.unwrap_or_else(|| self.temporary(shape));
                pieces.iter().zip(values).for_each(|(&piece, &value)| self.store_piece(value, address, piece));
                self.load(address, shape, Access::default())
            }
        }
    }

    fn load_piece(&mut self, address: Address, piece: Piece) -> Value {
        let address = address.plus(piece.offset.into());
        if piece.ty.bytes() == u32::from(piece.size) {
            return self.builder.load(piece.ty, address, Access::default());
        }
        let bits = self.builder.load_bytes(piece.ty.as_int(), address, piece.size.into(), Access::default());
        self.builder.bitcast(piece.ty, bits)
    }

    fn store_piece(&mut self, value: Value, address: Address, piece: Piece) {
        let address = address.plus(piece.offset.into());
        if piece.ty.bytes() == u32::from(piece.size) {
            return self.builder.store(value, address, Access::default());
        }
        let bits = self.builder.bitcast(piece.ty.as_int(), value);
        self.builder.store_bytes(bits, address, piece.size.into(), Access::default());
    }

    pub(super) fn receive_parameters(&mut self, arguments: &[Argument]) {
        let (values, source) = (Values::from_slice(self.builder.parameters()), self.source);
        for ((&id, &passed), argument) in source.parameters.iter().zip(&source.passed_types).zip(arguments) {
            if self.tree[id].ty.is_restrict() && argument.first < 64 {
                self.builder.body.facts.restrict_parameters |= 1 << argument.first;
            }
            self.receive_parameter(id, self.shape(passed), &argument.passing, &values[argument.first..]);
        }
        self.frame.release_temporaries(0);
    }

    fn receive_parameter(&mut self, id: LocalId, passed: Shape, passing: &Passing, values: &[Value]) {
        let local = &self.tree[id];
        self.check_fixed_size(passed);
        let value = if let Passing::Pieces(pieces) = passing {
            let home = if let (Shape::Aggregate(_), Storage::Memory(home)) = (passed, self.storage(id)) {
                Some(home)
            } else {
                None
            };
            self.assemble(&values[..pieces.len()], passed, pieces, home)
        } else {
            let copy = Address::from(values[0]);
            let value = self.load(copy, passed, Access::default());
            let is_aligned = u64::from(local.alignment) <= passed.alignment(self.types).min(STACK_ALIGNMENT);
            let needs_guards = self.checks.of_addresses && local.flags.contains(DeclFlags::ADDRESS_TAKEN);
            if matches!(value, Rvalue::Memory(_))
                && is_aligned
                && !self.unit.options.variables_in_memory
                && !needs_guards
            {
                self.expose_address(id, values[0]);
                return self.set_storage(id, Storage::Memory(copy));
            }
            value
        };
        let location = self.local_location(id);
        let place = Place { is_atomic: false, ..self.typed_place(location, local.ty) };
        let value = self.convert(value, passed, place.shape);
        self.write(place, value);
    }

    pub(super) fn return_value(&mut self, expr: ExprId) {
        let (shape, mut values) = (self.result.shape, Values::new());
        if let Some(address) = self.result.address {
            self.evaluate_into(expr, Place::memory(address, shape));
            self.mark_result(expr);
            return self.return_nothing();
        } else if let Passing::Pieces(pieces) = self.result.passing.clone() {
            let value = self.value(expr);
            self.check_result(expr, value);
            self.split(value, shape, &pieces, &mut values);
        }
        self.mark_result(expr);
        self.leave_function();
        self.builder.return_values(&values);
    }

    /// Returns zero from a function that has a result in registers, which is right for `main` and harmless for
    /// the rest. The address of a result in memory is returned if the convention wants it.
    pub(super) fn return_nothing(&mut self) {
        self.leave_function();
        let types: SmallVec<[_; 2]> =
            self.builder.body.func.signature.returns.iter().map(|result| result.value_type).collect();
        let value = |ty| match self.result.address {
            Some(address) => self.builder.pointer(address),
            None => self.builder.constant(ty, 0),
        };
        let values: Values = types.into_iter().map(value).collect();
        self.builder.return_values(&values);
    }
}
