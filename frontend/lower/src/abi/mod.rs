//! Calling conventions. Each says how a value of any shape travels, and how its `va_list` is read.
//!
//! Cranelift gives each CLIF parameter the next free register of its kind, or else the next stack slot. Where a
//! convention skips a register or a slot, it adds a filler parameter that nothing reads.

mod aapcs64;
mod lp64d;
mod system_v;
mod win64;

use crate::builder::{Access, Address, Builder, POINTER};
use crate::shape::{Scalar, Shape};
use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, Opcode, Signature, Value, types};
use cranelift_codegen::isa::CallConv;
use gantry_syntax::types::Types;
use gantry_targets::Abi;
use smallvec::{SmallVec, smallvec};

/// What every convention aligns the stack to at a call.
pub(crate) const STACK_ALIGNMENT: u64 = 16;

pub(crate) trait Convention {
    /// `widest_vector` is as in [`Rules`].
    fn result(&self, types: &Types, shape: Shape, widest_vector: u64) -> Passing;

    /// How the next argument travels, after those that `used` counts. One that matches `...` is not named.
    fn argument(&self, types: &Types, shape: Shape, is_named: bool, used: &mut Usage) -> Passing;

    /// Advances a `va_list`, and gives the address of the argument that it was at.
    fn next_variadic(&self, builder: &mut Builder, types: &Types, list: Address, shape: Shape) -> Address;

    fn list_size(&self) -> u64 {
        POINTER.bytes().into()
    }

    fn call_conv(&self) -> CallConv {
        CallConv::SystemV
    }

    /// Whether the address of an indirect result has a register to itself. If not, it is the first argument, and
    /// is returned too.
    fn has_result_register(&self) -> bool {
        false
    }

    /// Whether a result's `f128` pieces are x87 values.
    fn returns_x87(&self, _: Shape) -> bool {
        false
    }

    /// Whether a frame pointer points to the caller's, with the return address after it.
    fn chains_frames(&self) -> bool {
        true
    }

    /// Whether a 32-bit piece has its sign extended in its register or on the stack.
    fn extends_words(&self) -> bool {
        false
    }

    /// C leaves the order open, and GCC's depends on the target.
    fn evaluates_last_argument_first(&self) -> bool {
        false
    }
}

pub(crate) fn convention(abi: Abi) -> &'static dyn Convention {
    match abi {
        Abi::SystemV => &system_v::SystemV,
        Abi::Win64 => &win64::Win64,
        Abi::Aapcs64 => &aapcs64::Aapcs64,
        Abi::Lp64d => &lp64d::Lp64d,
    }
}

/// What decides how values travel in one call.
#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub abi: Abi,
    /// In bytes, of the processor's vector registers.
    pub widest_vector: u64,
}

/// Whether the function writes its result through a hidden pointer, on a processor with no wide vector registers.
pub(crate) fn may_return_through_memory(types: &Types, signature: &gantry_syntax::types::Signature) -> bool {
    matches!(convention(signature.abi).result(types, Shape::of(types, signature.result), 16), Passing::Indirect)
}

#[derive(Clone, Debug)]
pub(crate) enum Passing {
    /// As CLIF values, none for an empty type.
    Pieces(Pieces),
    /// Copied to this many bytes of the stack.
    Stack(u32),
    /// As the address of a copy. For a result, that address is the first parameter.
    Indirect,
}

pub(crate) type Pieces = SmallVec<[Piece; 2]>;

/// The `size` bytes at `offset` in a value, in the low bytes of a CLIF value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Piece {
    pub offset: u32,
    pub size: u8,
    pub ty: ir::Type,
}

impl Piece {
    pub fn whole(ty: ir::Type) -> Piece {
        Piece { offset: 0, size: ty.bytes() as u8, ty }
    }

    /// An integer register. GCC and Clang both extend a narrower argument to 32 bits, and Clang relies on it.
    fn integer(offset: u32, size: u8) -> Piece {
        Piece { offset, size, ty: if size <= 4 { types::I32 } else { types::I64 } }
    }

    /// The vector register that a value of 16 bytes or more fills.
    fn vector(shape: Shape, size: u64) -> Piece {
        let words = || types::I64.by(size as u32 / 8).expect("CLIF has vectors of up to 512 bits");
        Piece::whole(shape.single_type().unwrap_or_else(words))
    }

    fn scalar(scalar: Scalar) -> Piece {
        if scalar.is_float() { Piece::whole(scalar.ir()) } else { Piece::integer(0, scalar.size() as u8) }
    }

    /// Cuts `size` bytes into pieces of a type of 8 bytes.
    fn words(size: u64, ty: ir::Type) -> Pieces {
        (0..size)
            .step_by(8)
            .map(|offset| Piece { offset: offset as u32, size: (size - offset).min(8) as u8, ty })
            .collect()
    }
}

impl From<Piece> for Passing {
    fn from(piece: Piece) -> Passing {
        Passing::Pieces(smallvec![piece])
    }
}

/// What the arguments so far have taken.
#[derive(Default)]
pub(crate) struct Usage {
    /// As in [`Rules`].
    widest_vector: u64,
    integer_registers: u32,
    vector_registers: u32,
    stack_bytes: u64,
    parameters: Vec<AbiParam>,
}

impl Usage {
    fn add_fillers(&mut self, filler: AbiParam, count: u64) {
        self.parameters.extend((0..count).map(|_| filler));
    }

    /// Takes whole words of the stack, with a filler for each that the alignment skips.
    fn take_stack(&mut self, size: u64, alignment: u64, filler: AbiParam) {
        let start = self.stack_bytes.next_multiple_of(alignment);
        self.add_fillers(filler, (start - self.stack_bytes) / 8);
        self.stack_bytes = start + size.next_multiple_of(8);
    }
}

/// How one call, or one function, passes everything.
pub(crate) struct Plan {
    pub result: Passing,
    pub arguments: SmallVec<[Argument; 8]>,
    pub signature: Signature,
    /// The result is in x87 registers.
    pub has_x87_result: bool,
}

pub(crate) struct Argument {
    pub passing: Passing,
    /// The index of its first CLIF parameter.
    pub first: usize,
}

impl Plan {
    /// The first `named` arguments match parameters, and the rest `...`.
    pub fn new(
        types: &Types,
        Rules { abi, widest_vector }: Rules,
        result: Shape,
        shapes: impl ExactSizeIterator<Item = Shape>,
        named: usize,
    ) -> Plan {
        let convention = convention(abi);
        let mut used = Usage { widest_vector, parameters: Vec::with_capacity(shapes.len()), ..Usage::default() };
        let (result_passing, mut returns) = (convention.result(types, result, widest_vector), Vec::new());
        match result_passing {
            Passing::Indirect if convention.has_result_register() => {
                used.parameters.push(AbiParam::special(POINTER, ArgumentPurpose::StructReturn));
            }
            Passing::Indirect => {
                add_parameters(&mut returns, &convention.argument(types, Shape::POINTER, true, &mut used));
                used.parameters.extend(&returns);
            }
            _ => add_parameters(&mut returns, &result_passing),
        }
        let mut arguments = SmallVec::new();
        for (index, shape) in shapes.enumerate() {
            let passing = convention.argument(types, shape, index < named, &mut used);
            let first = used.parameters.len();
            add_parameters(&mut used.parameters, &passing);
            arguments.push(Argument { passing, first });
        }
        let has_x87_result =
            returns.iter().any(|piece| piece.value_type == types::F128) && convention.returns_x87(result);
        if convention.extends_words() {
            let words = used.parameters.iter_mut().chain(&mut returns).filter(|it| it.value_type == types::I32);
            words.for_each(|word| *word = word.sext());
        }
        let signature = Signature { params: used.parameters, returns, call_conv: convention.call_conv() };
        Plan { result: result_passing, arguments, signature, has_x87_result }
    }

    /// In bytes, of the widest value that travels in a register.
    pub fn widest_piece(&self) -> u64 {
        let pieces = self.signature.params.iter().chain(&self.signature.returns);
        pieces.map(|piece| piece.value_type.bytes().into()).max().unwrap_or(0)
    }
}

fn stack_parameter(size: u32) -> AbiParam {
    AbiParam::special(POINTER, ArgumentPurpose::StructArgument(size))
}

fn add_parameters(parameters: &mut Vec<AbiParam>, passing: &Passing) {
    match *passing {
        Passing::Pieces(ref pieces) => parameters.extend(pieces.iter().map(|piece| AbiParam::new(piece.ty))),
        Passing::Indirect => parameters.push(AbiParam::new(POINTER)),
        Passing::Stack(size) => parameters.push(stack_parameter(size)),
    }
}

fn align_up(builder: &mut Builder, value: Value, alignment: u64) -> Value {
    let raised = builder.binary_with(Opcode::Iadd, value, i128::from(alignment) - 1);
    builder.binary_with(Opcode::Band, raised, -i128::from(alignment))
}

/// Advances the pointer at `cursor` past an argument on the stack, and gives the argument's address.
fn next_on_stack(builder: &mut Builder, cursor: Address, size: u64, alignment: u64) -> Value {
    let mut pointer = builder.load(POINTER, cursor, Access::default());
    if alignment > 8 {
        pointer = align_up(builder, pointer, alignment);
    }
    let next = builder.binary_with(Opcode::Iadd, pointer, size.next_multiple_of(8).into());
    builder.store(next, cursor, Access::default());
    pointer
}

/// The address of an argument that is passed indirectly, from the next one in a `va_list`.
fn next_indirect(convention: &dyn Convention, builder: &mut Builder, types: &Types, list: Address) -> Address {
    let pointer = convention.next_variadic(builder, types, list, Shape::POINTER);
    builder.load(POINTER, pointer, Access::default()).into()
}

/// The address of a value whose pieces are each in a saved register, at the address that `saved` gives.
fn gather(
    builder: &mut Builder,
    pieces: &[Piece],
    size: u64,
    mut saved: impl FnMut(&mut Builder, &Piece) -> Value,
) -> Value {
    if let [only] = pieces
        && u64::from(only.size) == size
    {
        return saved(builder, only);
    }
    let gathered = Address::of_slot(builder.new_slot(size.next_multiple_of(16) as u32, 16));
    for piece in pieces {
        let register = saved(builder, piece);
        let value = builder.load(piece.ty, register.into(), Access::default());
        builder.store(value, gathered.plus(piece.offset.into()), Access::default());
    }
    builder.pointer(gathered)
}

/// Gives `in_registers`, or for control that went to `on_stack` the next argument at `cursor`.
fn or_from_stack(
    builder: &mut Builder,
    in_registers: Value,
    on_stack: ir::Block,
    cursor: Address,
    layout: (u64, u64),
) -> Address {
    let (done, result) = (builder.new_block(), builder.new_variable(POINTER));
    builder.assign(result, in_registers);
    builder.jump(done);
    builder.join(on_stack);
    let pointer = next_on_stack(builder, cursor, layout.0, layout.1);
    builder.assign(result, pointer);
    builder.join(done);
    builder.read(result).into()
}
