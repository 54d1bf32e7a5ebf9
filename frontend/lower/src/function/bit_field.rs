//! Reading and writing bit-fields.

use super::Lowering;
use super::place::Place;
use crate::builder::{Access, Address};
use crate::shape::{Scalar, Shape, integer_holding};
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{Opcode, Value};
use gantry_syntax::types::BitField;

/// Cuts a field that spans more bytes than any integer has, after its first eight.
fn halves(field: BitField) -> Option<(BitField, BitField)> {
    (field.bytes > 16).then(|| {
        let low = BitField { shift: field.shift, width: 64 - field.shift, bytes: 8 };
        (low, BitField { shift: 0, width: field.width - low.width, bytes: field.bytes - 8 })
    })
}

fn scalar(place: Place) -> Scalar {
    let Shape::Scalar(scalar) = place.shape else { unreachable!("a bit-field is an integer") };
    scalar
}

impl Lowering<'_> {
    pub(super) fn read_bit_field(&mut self, address: Address, field: BitField, place: Place) -> Value {
        let scalar = scalar(place);
        let value = self.extract_bits(address, field, scalar.is_signed(), place.access);
        self.builder.resize(scalar.ir(), value, scalar.is_signed())
    }

    fn extract_bits(&mut self, address: Address, field: BitField, is_signed: bool, access: Access) -> Value {
        if let Some((low_field, high_field)) = halves(field) {
            let low = self.extract_bits(address, low_field, false, access);
            let low = self.builder.resize(I128, low, false);
            let high = self.extract_bits(address.plus(8), high_field, is_signed, access);
            let high = self.builder.binary_with(Opcode::Ishl, high, low_field.width.into());
            return self.builder.binary(Opcode::Bor, low, high);
        }
        let ty = integer_holding(field.bytes.into());
        let unit = self.builder.load_bytes(ty, address, field.bytes.into(), access);
        let above = ty.bits() - u32::from(field.shift) - u32::from(field.width);
        if is_signed {
            let raised = self.builder.binary_with(Opcode::Ishl, unit, above.into());
            return self.builder.binary_with(Opcode::Sshr, raised, (above + u32::from(field.shift)).into());
        }
        let lowered = self.builder.binary_with(Opcode::Ushr, unit, field.shift.into());
        if above == 0 { lowered } else { self.builder.extend_from_bits(lowered, field.width.into(), false) }
    }

    /// Gives the value as the field holds it.
    pub(super) fn write_bit_field(&mut self, address: Address, field: BitField, place: Place, value: Value) -> Value {
        // Arithmetic on a field wraps within it, as in GCC and Clang, even where the promoted type would overflow.
        self.builder.allow_wrapping(value);
        if let Some((low, high)) = halves(field) {
            self.insert_bits(address, low, value, place.access);
            let rest = self.builder.binary_with(Opcode::Ushr, value, low.width.into());
            self.insert_bits(address.plus(8), high, rest, place.access);
        } else {
            self.insert_bits(address, field, value, place.access);
        }
        self.builder.extend_from_bits(value, field.width.into(), scalar(place).is_signed())
    }

    fn insert_bits(&mut self, address: Address, field: BitField, value: Value, access: Access) {
        let ty = integer_holding(field.bytes.into());
        let mut unit = self.builder.resize(ty, value, false);
        if u32::from(field.width) < u32::from(field.bytes) * 8 {
            let mask = (u128::MAX >> (128 - field.width)) << field.shift;
            let old = self.builder.load_bytes(ty, address, field.bytes.into(), access);
            let kept = self.builder.binary_with(Opcode::Band, old, !mask as i128);
            let bits = self.builder.extend_from_bits(unit, field.width.into(), false);
            let raised = self.builder.binary_with(Opcode::Ishl, bits, field.shift.into());
            unit = self.builder.binary(Opcode::Bor, kept, raised);
        }
        self.builder.store_bytes(unit, address, field.bytes.into(), access);
    }
}
