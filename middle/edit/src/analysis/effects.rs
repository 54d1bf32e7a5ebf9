//! What an instruction may do besides computing its results.

use crate::function::Func;
use crate::symbols::Symbols;
use gantry_ir as ir;
use gantry_ir::numbers::Code;
use gantry_plugin_abi::*;

const ANYTHING: Effects = Effects(Effects::READS.0 | Effects::WRITES.0 | Effects::ORDERED.0 | Effects::MAY_FAULT.0);

fn when(condition: bool, effects: Effects) -> Effects {
    if condition { effects } else { Effects::EMPTY }
}

pub fn effects(func: &Func, inst: Inst, symbols: &Symbols) -> Effects {
    let op = func.op(inst);
    if let Some(instruction) = instruction_of(op) {
        return instruction_effects(instruction, symbols.get(func.view.symbol).function_flags());
    }
    if let Some(operation) = FloatOperation::of(op).or_else(|| FloatOperation::of_conversion(func, inst)) {
        return operation.effects(symbols.get(func.view.symbol).function_flags());
    }
    let volatile = || when(func.facts[inst].flags.contains(InstFlags::VOLATILE), Effects::ORDERED);
    match op.opcode {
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

fn instruction_of(op: Op) -> Option<ir::Instruction> {
    ir::Instruction::from_number(op.intrinsic().filter(|intrinsic| intrinsic.is_instruction())?.0)
}

/// Whether it is an intrinsic that loads or stores a vector, or some of its lanes.
pub fn is_vector_access(op: Op) -> bool {
    use ir::Modifiers as M;
    matches!(op.intrinsic(), Some(Intrinsic::MaskedLoad | Intrinsic::MaskedStore | Intrinsic::Gather))
        || instruction_of(op).is_some_and(|instruction| instruction.has(M::LOAD | M::GATHER | M::STORE | M::SCATTER))
}

fn instruction_effects(instruction: ir::Instruction, rules: FunctionFlags) -> Effects {
    use ir::Modifiers as M;
    when(instruction.has(M::LOAD | M::GATHER), Effects::READS | Effects::MAY_FAULT)
        | when(instruction.has(M::STORE | M::SCATTER), Effects::WRITES | Effects::MAY_FAULT)
        | when(instruction.computes_with_floats(), FloatOperation::Rounding.effects(rules))
        | when(instruction.follows_rounding_mode(), Effects::READS)
}

/// How an operation bears on the floating-point environment.
#[derive(Clone, Copy, PartialEq)]
pub enum FloatOperation {
    /// Raises an exception only for a signaling NaN.
    Quiet,
    /// May raise one for other operands too.
    Raising,
    /// Its result also depends on the rounding mode.
    Rounding,
    /// A conversion to an integer, which in CLIF traps where the result does not fit.
    Trapping,
}

impl FloatOperation {
    /// `None` for an operation that only moves bits, such as `fneg`, or has nothing to do with floating point.
    #[inline]
    pub fn of(op: Op) -> Option<FloatOperation> {
        use {FloatCC as C, FloatOperation::*, Intrinsic as I, Opcode as O};
        Some(match op.opcode {
            O::Fadd | O::Fsub | O::Fmul | O::Fdiv | O::Sqrt | O::Fma | O::Nearest => Rounding,
            O::Fdemote | O::Fvdemote | O::FcvtFromSint | O::FcvtFromUint => Rounding,
            O::Fcmp if matches!(op.float_cc(), C::Eq | C::Ne | C::Ord | C::Uno | C::One | C::Ueq) => Quiet,
            O::Fcmp | O::Fmin | O::Fmax | O::FcvtToSintSat | O::FcvtToUintSat | O::X86Cvtt2dq => Raising,
            O::Fpromote | O::FvpromoteLow | O::Ceil | O::Floor | O::Trunc => Quiet,
            O::FcvtToSint | O::FcvtToUint => Trapping,
            O::Call if instruction_of(op).is_some_and(ir::Instruction::computes_with_floats) => Rounding,
            O::Call => match op.intrinsic()? {
                I::X87Add | I::X87Sub | I::X87Mul | I::X87Div | I::X87Sqrt | I::X87ToF32 | I::X87ToF64 => Rounding,
                I::X87CompareSignaling | I::X87ToI32 | I::X87ToI64 | I::X87ToU64 => Raising,
                I::X87Compare | I::X87FromF32 | I::X87FromF64 => Quiet,
                _ => return None,
            },
            _ => return None,
        })
    }

    /// The same for `gantry.convert_signed` and its twin, whose types decide.
    #[inline]
    fn of_conversion(func: &Func, inst: Inst) -> Option<FloatOperation> {
        let op = func.op(inst);
        op.intrinsic().filter(|&known| matches!(known, Intrinsic::ConvertSigned | Intrinsic::ConvertUnsigned))?;
        match (func.ty(*func.args(inst).first()?).lane(), op.ty.lane()) {
            (Type::F32, Type::F64) => Some(FloatOperation::Quiet),
            (_, to) if to.is_float() => Some(FloatOperation::Rounding),
            (from, _) => from.is_float().then_some(FloatOperation::Raising),
        }
    }

    fn effects(self, rules: FunctionFlags) -> Effects {
        let may_fault = match self {
            FloatOperation::Quiet => rules.contains(FunctionFlags::SIGNALING_NANS),
            FloatOperation::Raising | FloatOperation::Rounding => !rules.contains(FunctionFlags::NO_TRAPPING_MATH),
            FloatOperation::Trapping => true,
        };
        let reads_mode = self == FloatOperation::Rounding && rules.contains(FunctionFlags::ROUNDING_MATH);
        when(may_fault, Effects::MAY_FAULT) | when(reads_mode, Effects::READS)
    }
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
            ir::Effects::Reads => {
                Effects::READS | Effects::MAY_FAULT | when(intrinsic == Intrinsic::MaskedLoad, Effects::ONLY_ARGUMENTS)
            }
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
