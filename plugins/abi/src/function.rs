//! The tables of a function, which a plugin reads in place.

use crate::{Block, Edge, Facts, InlineSiteData, Inst, List, Op, Position, Signature, Span, Symbol, Type, Use, Value};

codes! {
    /// A calling convention.
    CallConv: u8, "CONVENTION_" {
        SystemV = 0, Win64 = 1,
        /// Cranelift's own, for functions that only this module calls.
        Fast = 2,
        /// Cranelift's convention for `return_call`.
        Tail = 3,
        PreserveAll = 4, AppleAarch64 = 5,
    }

    /// What a parameter is for.
    Purpose: u8, "PURPOSE_" {
        Normal = 0,
        /// A pointer to bytes that the call copies to the stack; the callee gets the address of its own copy.
        StructArgument = 1,
        /// A pointer to where the result goes.
        StructReturn = 2,
    }

    /// How a narrow integer fills its register.
    Extension: u8, "EXTEND_" {
        None = 0, Zero = 1, Sign = 2,
    }
}

records! {
    /// An instruction.
    InstData {
        /// What it does.
        op: Op,
        /// Its arguments in `operands`. Those of its edges are not among them.
        args: Span,
        /// Its results, which are consecutive values.
        results: Span,
        /// Its edges, which are consecutive.
        edges: Span,
        /// The block that holds it; none once it is removed.
        block: Block,
        /// The one before it in its block, or none.
        previous: Inst,
        /// The one after it in its block, or none.
        next: Inst,
    }

    /// A value.
    ValueData {
        /// Its type.
        ty: Type,
        /// The instruction that defines it; none for a block parameter.
        inst: Inst,
        /// The block whose parameter it is; none for a result, and for a parameter that was removed.
        block: Block,
        /// Which result or parameter it is.
        index: u32,
        /// The head of the list of its uses, or none.
        first_use: Use,
        /// The length of that list.
        use_count: u32,
    }

    /// A basic block.
    BlockData: Default {
        /// Its parameters in `params`.
        params: Span,
        /// Its first instruction, or none.
        first: Inst,
        /// Its last instruction, or none.
        last: Inst,
        /// The block before it in the layout, or none.
        previous: Block,
        /// The block after it in the layout, or none.
        next: Block,
        /// The head of the list of edges that lead here, or none.
        first_incoming: Edge,
        /// The length of that list.
        incoming_count: u32,
        /// Whether it rarely runs.
        cold: bool,
        /// Whether it was removed.
        removed: bool,
    }

    /// One destination of a branch.
    EdgeData: Default {
        /// The branch; none once the edge is removed.
        branch: Inst,
        /// Where it leads.
        to: Block,
        /// What it passes to that block's parameters, in `operands`.
        args: Span,
        /// The previous edge into the same block, or none.
        previous: Edge,
        /// The next edge into the same block, or none.
        next: Edge,
    }

    /// One use of a value. The value is the entry of `operands` with the same index.
    UseData: Default {
        /// The instruction that uses the value.
        inst: Inst,
        /// The edge that passes it; none for an ordinary argument.
        edge: Edge,
        /// The previous use of the same value, or none.
        previous: Use,
        /// The next use of the same value, or none.
        next: Use,
    }

    /// A stack slot. One whose address nothing takes is left out of the frame.
    SlotData: Default, PartialEq, Eq {
        /// In bytes.
        size: u32,
        /// In bytes, a power of two.
        alignment: u32,
        /// Where its variable is declared.
        position: Position,
    }

    /// A parameter or a result in a signature.
    Parameter: Default, PartialEq, Eq, Hash {
        /// Its type.
        ty: Type,
        /// What it is for.
        purpose: Purpose,
        /// How it fills its register.
        extension: Extension,
        /// The bytes that a struct argument copies; otherwise 0.
        size: u32,
    }

    /// A signature. Each call has its own, which may differ from the callee's.
    SignatureData {
        /// The calling convention.
        convention: CallConv,
        /// The parameters in `parameters`.
        params: Span,
        /// The results in `parameters`.
        results: Span,
    }

    /// A 128-bit constant.
    ConstantData: PartialEq, Eq, Hash {
        /// The low half, which holds the first lanes.
        low: u64,
        /// The high half.
        high: u64,
    }

    /// A function's body. Each list is indexed by its handle, and includes what was removed. The host keeps uses and
    /// incoming edges right through every edit. An edit may move the lists, but never this record.
    Function: Default {
        /// The function's symbol.
        symbol: Symbol,
        /// Its own signature.
        signature: Signature,
        /// The first block of the layout, whose parameters are the function's. No edge leads to it.
        entry: Block,
        /// The last block of the layout.
        last_block: Block,
        /// How many instructions it holds now.
        size: u32,
        /// Bit `n` is set if parameter `n` is a `restrict` pointer.
        restrict_parameters: u64,
        /// Grows with every edit.
        edits: u64,
        /// The instructions.
        insts: List<InstData>,
        /// Each instruction's facts.
        facts: List<Facts>,
        /// The values.
        values: List<ValueData>,
        /// The blocks.
        blocks: List<BlockData>,
        /// The edges.
        edges: List<EdgeData>,
        /// The arguments of instructions and edges, indexed by use.
        operands: List<Value>,
        /// The uses.
        uses: List<UseData>,
        /// The parameters of blocks.
        params: List<Value>,
        /// The stack slots.
        slots: List<SlotData>,
        /// The signatures.
        signatures: List<SignatureData>,
        /// The parameters and results of signatures.
        parameters: List<Parameter>,
        /// The 128-bit constants.
        constants: List<ConstantData>,
        /// The calls that were inlined.
        inline_sites: List<InlineSiteData>,
    }

    /// Where an instruction goes.
    Place: PartialEq, Eq {
        /// The block, if `before` is none.
        block: Block,
        /// The instruction that will follow it; none for the end of the block.
        before: Inst,
    }

    /// An edge to be built.
    Destination {
        /// Where it leads.
        block: Block,
        /// What it passes.
        args: *const Value,
        /// How many.
        arg_count: usize,
    }
}

impl Place {
    /// Just before an instruction.
    #[inline]
    pub fn before(inst: Inst) -> Place {
        Place { block: Block::NONE, before: inst }
    }

    /// After everything in a block.
    #[inline]
    pub fn end(block: Block) -> Place {
        Place { block, before: Inst::NONE }
    }
}

impl From<Type> for Parameter {
    fn from(ty: Type) -> Parameter {
        Parameter { ty, ..Parameter::default() }
    }
}

impl From<u128> for ConstantData {
    fn from(bits: u128) -> ConstantData {
        ConstantData { low: bits as u64, high: (bits >> 64) as u64 }
    }
}

impl From<ConstantData> for u128 {
    fn from(constant: ConstantData) -> u128 {
        u128::from(constant.high) << 64 | u128::from(constant.low)
    }
}
