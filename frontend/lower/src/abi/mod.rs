//! Calling conventions. Each says how a value of any shape travels, and how its `va_list` is read.

mod system_v;
mod win64;

use crate::builder::{Address, Builder, POINTER};
use crate::shape::{Scalar, Shape};
use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, Signature, types};
use cranelift_codegen::isa::CallConv;
use gantry_syntax::types::Types;
use gantry_targets::Abi;
use smallvec::{SmallVec, smallvec};

pub(crate) trait Convention {
    fn call_conv(&self) -> CallConv;

    fn result(&self, types: &Types, shape: Shape) -> Passing;

    /// How the next argument travels, after those that `used` counts.
    fn argument(&self, types: &Types, shape: Shape, used: &mut Usage) -> Passing;

    /// Advances a `va_list`, and gives the address of the argument that it was at.
    fn next_variadic(&self, builder: &mut Builder, types: &Types, list: Address, shape: Shape) -> Address;

    fn list_size(&self) -> u64;
}

pub(crate) fn convention(abi: Abi) -> &'static dyn Convention {
    match abi {
        Abi::SystemV => &system_v::SystemV,
        Abi::Win64 => &win64::Win64,
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Passing {
    /// As CLIF values, none for an empty type.
    Pieces(Pieces),
    /// Copied to the stack after `padding` unused bytes.
    Stack { size: u32, padding: u32 },
    /// As the address of a copy. For a result, that address is the first parameter and is also returned.
    Indirect,
}

pub(crate) type Pieces = SmallVec<[Piece; 2]>;

/// The `size` bytes at `offset` in a value, in the low bytes of a CLIF value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub offset: u8,
    pub size: u8,
    pub ty: ir::Type,
}

impl Piece {
    pub fn whole(ty: ir::Type) -> Piece {
        Piece { offset: 0, size: ty.bytes() as u8, ty }
    }

    /// An integer register. GCC and Clang both extend a narrower argument to 32 bits, and Clang relies on it.
    fn integer(offset: u8, size: u8) -> Piece {
        Piece { offset, size, ty: if size <= 4 { types::I32 } else { types::I64 } }
    }

    fn scalar(scalar: Scalar) -> Piece {
        if scalar.is_float() { Piece::whole(scalar.ir()) } else { Piece::integer(0, scalar.size() as u8) }
    }
}

impl From<Piece> for Passing {
    fn from(piece: Piece) -> Passing {
        Passing::Pieces(smallvec![piece])
    }
}

#[derive(Default)]
pub(crate) struct Usage {
    integer_registers: u32,
    vector_registers: u32,
    stack_bytes: u64,
}

/// How one call, or one function, passes everything.
pub(crate) struct Plan {
    pub result: Passing,
    pub arguments: SmallVec<[Passing; 8]>,
    pub signature: Signature,
    /// The result is in x87 registers.
    pub has_x87_result: bool,
}

impl Plan {
    pub fn new(types: &Types, abi: Abi, result: Shape, arguments: impl ExactSizeIterator<Item = Shape>) -> Plan {
        let convention = convention(abi);
        let mut signature = Signature::new(convention.call_conv());
        signature.params.reserve_exact(arguments.len());
        let mut used = Usage::default();
        let result_passing = convention.result(types, result);
        add_parameters(&mut signature.returns, &result_passing);
        if let Passing::Indirect = result_passing {
            add_parameters(&mut signature.params, &convention.argument(types, Shape::POINTER, &mut used));
        }
        let arguments: SmallVec<_> = arguments.map(|shape| convention.argument(types, shape, &mut used)).collect();
        arguments.iter().for_each(|passing| add_parameters(&mut signature.params, passing));
        let has_x87_result = !matches!(result, Shape::Scalar(scalar) if scalar != Scalar::X87)
            && signature.returns.iter().any(|result| result.value_type == types::F128);
        Plan { result: result_passing, arguments, signature, has_x87_result }
    }
}

fn add_parameters(parameters: &mut Vec<AbiParam>, passing: &Passing) {
    let on_stack = |size| AbiParam::special(POINTER, ArgumentPurpose::StructArgument(size));
    match *passing {
        Passing::Pieces(ref pieces) => parameters.extend(pieces.iter().map(|piece| AbiParam::new(piece.ty))),
        Passing::Indirect => parameters.push(AbiParam::new(POINTER)),
        Passing::Stack { size, padding } => {
            parameters.extend((0..padding / 8).map(|_| on_stack(8)));
            parameters.push(on_stack(size));
        }
    }
}

/// Whether the function writes its result through a hidden pointer.
pub(crate) fn returns_through_memory(types: &Types, signature: &gantry_syntax::types::Signature) -> bool {
    matches!(convention(signature.abi).result(types, Shape::of(types, signature.result)), Passing::Indirect)
}
