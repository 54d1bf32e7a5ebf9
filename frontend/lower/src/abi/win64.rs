//! Microsoft's x64 convention, with MinGW GCC's choices for the types that Microsoft's compiler lacks.

use super::{Convention, Passing, Piece, Pieces, Usage, next_indirect, next_on_stack};
use crate::builder::{Address, Builder};
use crate::shape::{Scalar, Shape, Vector};
use cranelift_codegen::ir::types::I64X2;
use cranelift_codegen::isa::CallConv;
use gantry_syntax::types::{FloatFormat, Types};

pub(super) struct Win64;

fn passing(types: &Types, shape: Shape) -> Passing {
    match (shape, shape.size(types)) {
        (Shape::Scalar(scalar @ Scalar::Float(FloatFormat::Single | FloatFormat::Double)), _) => {
            Piece::scalar(scalar).into()
        }
        (Shape::Vector(Vector { lane: Scalar::Float(_), lanes: 1 }), _) => Passing::Indirect,
        (_, size @ (1 | 2 | 4 | 8)) => Piece::integer(0, size as u8).into(),
        _ => Passing::Indirect,
    }
}

impl Convention for Win64 {
    fn call_conv(&self) -> CallConv {
        CallConv::WindowsFastcall
    }

    fn result(&self, types: &Types, shape: Shape) -> Passing {
        match (shape, shape.size(types)) {
            (_, 0) => Passing::Pieces(Pieces::new()),
            (Shape::Scalar(Scalar::Integer { .. }) | Shape::Vector(Vector { .. }), 16) => Piece::whole(I64X2).into(),
            (Shape::Vector(_), size @ (4 | 8)) => Piece::integer(0, size as u8).into(),
            _ => passing(types, shape),
        }
    }

    fn argument(&self, types: &Types, shape: Shape, _: bool, _: &mut Usage) -> Passing {
        passing(types, shape)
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
