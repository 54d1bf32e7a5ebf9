//! RISC-V's LP64D convention (psABI sections 2.1 and 2.2).
//!
//! A named value that flattens to one or two reals, or to a real and an integer, takes a register for each while
//! they last. Anything else of up to 16 bytes takes one or two words, in integer registers and then on the stack.

use super::{Convention, Passing, Piece, Pieces, STACK_ALIGNMENT, Usage, next_indirect, next_on_stack};
use crate::builder::{Address, Builder};
use crate::shape::{Scalar, Shape};
use cranelift_codegen::ir::AbiParam;
use cranelift_codegen::ir::types::{I32, I64};
use gantry_syntax::types::{ArrayLength, FloatFormat, Type, TypeKind, Types};

pub(super) struct Lp64d;

/// Of each kind.
const REGISTERS: u32 = 8;

struct Flattener<'a> {
    types: &'a Types,
    fields: Pieces,
}

impl Flattener<'_> {
    /// Gives `None` as soon as the value is known not to qualify.
    fn add(&mut self, shape: Shape, offset: u64) -> Option<()> {
        match shape {
            Shape::Scalar(scalar) => self.add_scalar(scalar, offset, scalar.size()),
            Shape::Complex(part) if part.is_float() => {
                self.add_scalar(part, offset, part.size())?;
                self.add_scalar(part, offset + part.size(), part.size())
            }
            Shape::Aggregate(ty) => self.add_aggregate(ty, offset),
            _ => None,
        }
    }

    fn add_scalar(&mut self, scalar: Scalar, offset: u64, size: u64) -> Option<()> {
        let ty = match scalar {
            Scalar::Float(FloatFormat::Half | FloatFormat::Single | FloatFormat::Double) => scalar.ir(),
            _ if size <= 8 => I64,
            _ => return None,
        };
        self.fields.push(Piece { offset: offset.try_into().ok()?, size: size as u8, ty });
        (self.fields.len() <= 2).then_some(())
    }

    fn add_member(&mut self, ty: Type, offset: u64) -> Option<()> {
        // Empty structs and unions, and arrays of no bytes, are ignored. A flexible array is not.
        if self.types.size(ty) == 0 && self.types.is_complete(ty) {
            return Some(());
        }
        // A pointer does not count as an integer.
        if self.types.is_pointer(ty) { None } else { self.add(Shape::of(self.types, ty), offset) }
    }

    fn add_aggregate(&mut self, ty: Type, offset: u64) -> Option<()> {
        let types = self.types;
        if let TypeKind::Array { element, length: ArrayLength::Fixed(length @ 1..=2) } = types.kind(ty) {
            return (0..length).try_for_each(|index| self.add_member(element, offset + index * types.size(element)));
        }
        let mut fields = types.record(ty).filter(|record| !record.is_union)?.field_ids().map(|id| &types.fields[id]);
        fields.try_for_each(|field| match field.bit_field {
            None => self.add_member(field.ty, offset + field.offset),
            Some(bits) if bits.width == 0 => Some(()),
            Some(bits) => self.add_scalar(
                Scalar::INT,
                offset + field.offset + u64::from(bits.shift / 8),
                bits.width.div_ceil(8).into(),
            ),
        })
    }
}

/// The pieces of a value that may use floating-point registers.
fn flatten(types: &Types, shape: Shape) -> Option<Pieces> {
    let mut flattener = Flattener { types, fields: Pieces::new() };
    flattener.add(shape, 0)?;
    flattener.fields.iter().any(|field| field.ty != I64).then_some(flattener.fields)
}

impl Convention for Lp64d {
    fn result(&self, types: &Types, shape: Shape, _: u64) -> Passing {
        self.argument(types, shape, true, &mut Usage::default())
    }

    fn argument(&self, types: &Types, shape: Shape, is_named: bool, used: &mut Usage) -> Passing {
        if let Some(fields) = flatten(types, shape).filter(|_| is_named) {
            let integers = fields.iter().filter(|field| field.ty == I64).count() as u32;
            let (integers, reals) =
                (used.integer_registers + integers, used.vector_registers + fields.len() as u32 - integers);
            if integers <= REGISTERS && reals <= REGISTERS {
                (used.integer_registers, used.vector_registers) = (integers, reals);
                return Passing::Pieces(fields);
            }
        }
        let (size, alignment) = (shape.size(types), shape.alignment(types).min(STACK_ALIGNMENT));
        if size > 16 {
            self.argument(types, Shape::POINTER, is_named, used);
            return Passing::Indirect;
        }
        let is_narrow = matches!(shape, Shape::Scalar(scalar) if !scalar.is_float()) && size <= 4;
        let (words, filler) = (Piece::words(size, if is_narrow { I32 } else { I64 }), AbiParam::new(I64));
        if !is_named && alignment == 16 && size > 0 && used.integer_registers % 2 == 1 {
            used.add_fillers(filler, 1);
            used.integer_registers += 1;
        }
        let in_registers = (words.len() as u32).min(REGISTERS - used.integer_registers);
        used.integer_registers += in_registers;
        if words.len() as u32 > in_registers {
            used.take_stack(size - u64::from(in_registers) * 8, if in_registers == 0 { alignment } else { 8 }, filler);
        }
        Passing::Pieces(words)
    }

    fn extends_words(&self) -> bool {
        true
    }

    fn next_variadic(&self, builder: &mut Builder, types: &Types, list: Address, shape: Shape) -> Address {
        match shape.size(types) {
            17.. => next_indirect(self, builder, types, list),
            size => next_on_stack(builder, list, size, shape.alignment(types).min(size)).into(),
        }
    }
}
