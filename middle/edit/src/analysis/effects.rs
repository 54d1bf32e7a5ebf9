//! What an instruction may do besides computing its results.

use crate::function::Func;
use crate::function::numbers::Code;
use crate::symbols::Symbols;
use gantry_ir as ir;
use gantry_plugin_abi::*;

const ANYTHING: Effects = Effects(Effects::READS.0 | Effects::WRITES.0 | Effects::ORDERED.0 | Effects::MAY_FAULT.0);

fn when(condition: bool, effects: Effects) -> Effects {
    if condition { effects } else { Effects::EMPTY }
}

pub fn effects(func: &Func, inst: Inst, symbols: &Symbols, module: ir::ModuleFlags) -> Effects {
    let op = func.op(inst);
    let volatile = || when(func.facts[inst].flags.contains(InstFlags::VOLATILE), Effects::ORDERED);
    match op.opcode {
        _ if module.contains(ir::ModuleFlags::ROUNDING_MATH) && rounds(op) => Effects::READS,
        opcode if opcode.is_load() => {
            let flags = op.mem_flags();
            volatile()
                | when(!flags.contains(MemFlags::READ_ONLY), Effects::READS)
                | when(!flags.contains(MemFlags::CAN_MOVE), Effects::MAY_FAULT)
        }
        opcode if opcode.is_store() => volatile() | Effects::WRITES | Effects::MAY_FAULT,
        Opcode::Call => volatile() | call_effects(func, op, symbols),
        opcode if opcode.is_call() || opcode.is_atomic() || opcode == Opcode::Fence => ANYTHING,
        opcode if opcode.is_terminator() => Effects::ORDERED,
        opcode if opcode.is_division() => Effects::MAY_FAULT,
        Opcode::FcvtToSint | Opcode::FcvtToUint => Effects::MAY_FAULT,
        Opcode::Trapz
        | Opcode::Trapnz
        | Opcode::UaddOverflowTrap
        | Opcode::Debugtrap
        | Opcode::SequencePoint
        | Opcode::GetStackPointer
        | Opcode::GetPinnedReg
        | Opcode::SetPinnedReg => Effects::ORDERED,
        _ => Effects::EMPTY,
    }
}

/// Whether the result depends on the rounding mode.
fn rounds(op: Op) -> bool {
    use {Intrinsic as I, Opcode as O};
    matches!(op.opcode, O::Fadd | O::Fsub | O::Fmul | O::Fdiv | O::Sqrt | O::Fma | O::Nearest)
        || matches!(op.opcode, O::Fdemote | O::Fvdemote | O::FcvtFromSint | O::FcvtFromUint)
        || matches!(
            op.intrinsic(),
            Some(I::X87Add | I::X87Sub | I::X87Mul | I::X87Div | I::X87Sqrt | I::X87ToF32 | I::X87ToF64)
        )
}

fn call_effects(func: &Func, op: Op, symbols: &Symbols) -> Effects {
    match op.callee() {
        Some(Callee::Symbol(symbol)) => {
            let flags = symbols.get(symbol).function_flags();
            if !flags.intersects(ir::FunctionFlags::PURE | ir::FunctionFlags::CONST)
                || flags.intersects(ir::FunctionFlags::NO_RETURN | ir::FunctionFlags::RETURNS_TWICE)
            {
                return ANYTHING;
            }
            let (_, params, _) = func.signature(Signature(op.imm as u32));
            let copies = params.iter().any(|param| param.purpose == Purpose::StructArgument);
            Effects::MAY_FAULT | when(copies || !flags.contains(ir::FunctionFlags::CONST), Effects::READS)
        }
        Some(Callee::Intrinsic(intrinsic)) => match intrinsic.inner().effects() {
            ir::Effects::None => Effects::EMPTY,
            ir::Effects::Ordered => Effects::ORDERED,
            ir::Effects::Arguments => {
                let reads = matches!(intrinsic, Intrinsic::Memcpy | Intrinsic::Memmove);
                Effects::ONLY_ARGUMENTS | Effects::WRITES | Effects::MAY_FAULT | when(reads, Effects::READS)
            }
        },
        Some(Callee::Asm(asm)) if !func.asms[asm].touches_memory() => {
            Effects::MAY_FAULT | when(func.asms[asm].has_effects(), Effects::ORDERED)
        }
        _ => ANYTHING,
    }
}
