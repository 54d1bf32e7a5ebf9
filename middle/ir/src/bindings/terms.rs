//! What a variable can be bound to.

use crate::{Body, SymbolId};
use cranelift_codegen::entity::entity_impl;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstructionData, Opcode, Type, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TermId(u32);
entity_impl!(TermId, "term");

impl TermId {
    pub const UNKNOWN: TermId = TermId(0);
    pub const UNBOUND: TermId = TermId(1);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Unknown,
    /// As if there were no binding.
    Unbound,
    /// The SSA value of this number.
    Value(u32),
    /// The bits of a number of any type. Those beyond its size are zero.
    Constant(u64),
    Symbol {
        symbol: SymbolId,
        offset: i32,
    },
    /// An address within the stack slot of this number.
    Slot {
        slot: u32,
        offset: i32,
    },
    /// An operation with one operand has it twice.
    Apply(Operation, [TermId; 2]),
    /// Its value was replaced by that of another.
    Same(TermId),
    /// Its value has several copies, and the one that ran last counts. It is gone once the function is settled.
    Flowing,
}

/// One that a debugger can repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operation {
    pub opcode: Opcode,
    pub condition: Option<IntCC>,
    /// The size of its first operand, in bytes.
    pub size: u8,
}

impl Operation {
    pub fn new(opcode: Opcode, condition: Option<IntCC>, operand: Type, result: Type) -> Option<Operation> {
        use Opcode::*;
        let is_word = |ty: Type| ty.is_int() && ty.bytes() <= 8;
        let is_known = match opcode {
            Bitcast => true,
            Iadd | Isub | Imul | Sdiv | Band | Bor | Bxor | Ishl | Ushr | Sshr | Ineg | Bnot | Icmp | Uextend
            | Sextend | Ireduce => is_word(operand) && is_word(result),
            _ => false,
        };
        is_known.then_some(Operation { opcode, condition, size: operand.bytes() as u8 })
    }
}

impl Term {
    /// The term for a value that is the same wherever it is computed.
    pub fn of_literal(body: &Body, value: Value) -> Option<Term> {
        let dfg = &body.func.dfg;
        Some(match dfg.insts[dfg.value_def(value).inst()?] {
            InstructionData::UnaryImm { imm, .. } => Term::Constant(imm.bits() as u64),
            InstructionData::UnaryIeee16 { imm, .. } => Term::Constant(imm.bits().into()),
            InstructionData::UnaryIeee32 { imm, .. } => Term::Constant(imm.bits().into()),
            InstructionData::UnaryIeee64 { imm, .. } => Term::Constant(imm.bits()),
            InstructionData::StackAddr { stack_slot, offset, .. } => {
                Term::Slot { slot: stack_slot.as_u32(), offset: offset.into() }
            }
            InstructionData::UnaryGlobalValue { opcode: Opcode::SymbolValue, global_value } => {
                let (symbol, offset) = body.global_symbol(global_value)?;
                Term::Symbol { symbol, offset: offset.try_into().ok()? }
            }
            _ => return None,
        })
    }

    /// The operation that computes a value, and its operands.
    pub fn recipe(body: &Body, value: Value) -> Option<(Operation, [Value; 2])> {
        let dfg = &body.func.dfg;
        let inst = dfg.value_def(value).inst()?;
        let (data, args) = (dfg.insts[inst], dfg.inst_args(inst));
        let (first, last) = (*args.first()?, *args.last()?);
        let operation = Operation::new(data.opcode(), data.cond_code(), dfg.value_type(first), dfg.value_type(value))?;
        Some((operation, [first, last].map(|operand| dfg.resolve_aliases(operand))))
    }
}
