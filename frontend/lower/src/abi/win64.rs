//! Microsoft's x64 convention, with the choices of the target's own GCC or Clang for the types that Microsoft's
//! compiler lacks.

use super::{Convention, Passing, Piece, Pieces, Usage, next_indirect, next_on_stack};
use crate::builder::{Address, Builder};
use crate::shape::{Scalar, Shape, Vector};
use cranelift_codegen::ir::types::{F16, F64, I64X2};
use cranelift_codegen::isa::CallConv;
use gantry_syntax::types::{FloatFormat, Types};

pub(super) struct Win64;

fn passing(types: &Types, shape: Shape) -> Passing {
    match (shape, shape.size(types)) {
        (Shape::Scalar(scalar @ Scalar::Float(FloatFormat::Single | FloatFormat::Double)), _) => {
            Piece::scalar(scalar).into()
        }
        (Shape::Scalar(Scalar::Float(FloatFormat::Half)), _) if types.model.widens_to_vector_registers => {
            Piece::whole(F16).into()
        }
        (Shape::Vector(Vector { lane, lanes: 1 }), _) if types.model.widens_to_vector_registers => {
            passing(types, Shape::Scalar(lane))
        }
        (Shape::Vector(Vector { lane: Scalar::Float(_), lanes: 1 }), _) => Passing::Indirect,
        (_, size @ (1 | 2 | 4 | 8)) => Piece::integer(0, size as u8).into(),
        _ => Passing::Indirect,
    }
}

/// Whether it is a small vector that travels as one of 16 bytes does.
fn is_widened(types: &Types, shape: Shape) -> bool {
    types.model.widens_to_vector_registers
        && matches!(shape, Shape::Vector(vector) if vector.lanes > 1 && vector.size() < 16)
}

impl Convention for Win64 {
    fn call_conv(&self) -> CallConv {
        CallConv::WindowsFastcall
    }

    fn result(&self, types: &Types, shape: Shape, widest_vector: u64) -> Passing {
        match (shape, shape.size(types)) {
            (_, 0) => Passing::Pieces(Pieces::new()),
            (Shape::Scalar(Scalar::Integer { is_bit_precise: false, .. }) | Shape::Vector(_), 16) => {
                Piece::whole(I64X2).into()
            }
            (Shape::Vector(_), size @ 32..) if types.model.widens_to_vector_registers && size <= widest_vector => {
                Piece::vector(shape, size).into()
            }
            (_, size) if is_widened(types, shape) => Piece { offset: 0, size: size as u8, ty: F64 }.into(),
            (Shape::Vector(_), size @ (4 | 8)) if !types.model.widens_to_vector_registers => {
                Piece::integer(0, size as u8).into()
            }
            _ => passing(types, shape),
        }
    }

    fn argument(&self, types: &Types, shape: Shape, is_named: bool, _: &mut Usage) -> Passing {
        // Clang's `va_arg` reads a small vector in place, although its calls pass an address.
        if is_named && is_widened(types, shape) { Passing::Indirect } else { passing(types, shape) }
    }

    fn next_variadic(&self, builder: &mut Builder, types: &Types, list: Address, shape: Shape) -> Address {
        match passing(types, shape) {
            Passing::Indirect => next_indirect(self, builder, types, list),
            _ => next_on_stack(builder, list, 8, 8).into(),
        }
    }

    fn chains_frames(&self) -> bool {
        false
    }

    fn evaluates_last_argument_first(&self) -> bool {
        true
    }
}
