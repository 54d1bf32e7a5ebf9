//! Operations that Cranelift does not lower on these processors, or lowers with a trap.

use super::{Processor, lanes, riscv64};
use crate::error::Fault;
use crate::legalize::{self, Editor, scalarize, vectors};
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, types};
use gantry_ir::{Callee, InstFlags, Intrinsic};
use gantry_machine::InstructionSet;

/// True if it replaced the editor's instruction.
pub(super) fn expand(editor: &mut Editor, processor: &Processor) -> Result<bool, Fault> {
    use Opcode::*;
    if legalize::expand(editor) {
        return Ok(true);
    }
    if editor.body.facts.insts[editor.inst].flags.contains(InstFlags::VOLATILE) {
        legalize::keep_volatile_load(&mut editor.body.func.dfg, editor.inst);
    }
    let opcode = editor.opcode();
    let is_wide = editor.dfg().ctrl_typevar(editor.inst) == types::I128;
    let mut operands = editor.dfg().inst_args(editor.inst).iter().chain(editor.dfg().inst_results(editor.inst));
    let has_vector = operands.any(|&value| editor.type_of(value).is_vector());
    Ok(match opcode {
        Call => return expand_call(editor),
        X86Pshufb | X86Pmulhrsw | X86Pmaddubsw | X86Cvtt2dq | Blendv => {
            return Err(unsupported(editor, &format!("'{opcode}'")));
        }
        AtomicLoad | AtomicStore | AtomicRmw | AtomicCas if is_wide => {
            return Err(unsupported(editor, "a 128-bit atomic"));
        }
        AtomicCas if editor.result_type() == types::I32 => clear_upper_half_of_expected(editor),
        _ if has_vector && !processor.has_vectors => lanes::expand(editor),
        Ceil | Floor | Trunc | Nearest if !processor.has_rounding => legalize::call_math_library(editor),
        FcvtToSint | FcvtToUint => saturate(editor),
        Fcmp => compare_floats(editor),
        _ if has_vector && let Some(result) = vectors::rewrite(editor) => editor.replace(&[result]),
        Umulhi | Smulhi if has_vector && editor.result_type().lane_bits() < 64 => vectors::multiply_high(editor),
        Clz | Ctz | Cls | Bitrev | Bswap | Umulhi | Smulhi | Popcnt if has_vector => scalarize(editor),
        UaddOverflow | SaddOverflow | UsubOverflow | SsubOverflow | UmulOverflow | SmulOverflow
            if !processor.has_overflow_flags =>
        {
            compute_overflow(editor)
        }
        Clz | Ctz | Popcnt if processor.set == InstructionSet::Riscv64 => riscv64::count_bits(editor),
        Bitselect if is_wide => select_bits(editor),
        Iabs if is_wide => {
            let value = editor.argument(0);
            let sign = editor.ins().sshr_imm_u(value, 127);
            let flipped = editor.ins().bxor(value, sign);
            let magnitude = editor.ins().isub(flipped, sign);
            editor.replace(&[magnitude])
        }
        _ => false,
    })
}

/// Cranelift's loop for AArch64 compares all 64 bits of the register, and would then store nothing.
fn clear_upper_half_of_expected(editor: &mut Editor) -> bool {
    let expected = editor.argument(1);
    let extended = editor.ins().uextend(types::I64, expected);
    editor.body.func.dfg.inst_args_mut(editor.inst)[1] = editor.ins().ireduce(types::I32, extended);
    false
}

fn unsupported(editor: &Editor, what: &str) -> Fault {
    Fault::at(editor.position(), format!("{what} is not supported on {}", editor.unit.target.triple))
}

fn expand_call(editor: &mut Editor) -> Result<bool, Fault> {
    match editor.body.callee(editor.inst) {
        Some(Callee::Intrinsic(operation)) if operation.is_vector() => Ok(vectors::expand_operation(editor, operation)),
        Some(Callee::Intrinsic(Intrinsic::Prefetch)) => Ok(editor.replace(&[])),
        Some(Callee::Intrinsic(Intrinsic::Alloca | Intrinsic::StackSave | Intrinsic::StackRestore)) => Ok(false),
        Some(Callee::Instruction(other)) => Err(unsupported(editor, &format!("the x86 instruction '{other}'"))),
        Some(Callee::Intrinsic(other)) => Err(unsupported(editor, &format!("'gantry.{}' here", other.name()))),
        _ => Ok(false),
    }
}

fn saturate(editor: &mut Editor) -> bool {
    let (value, ty) = (editor.argument(0), editor.result_type());
    let result = match editor.opcode() {
        Opcode::FcvtToSint => editor.ins().fcvt_to_sint_sat(ty, value),
        _ => editor.ins().fcvt_to_uint_sat(ty, value),
    };
    editor.replace(&[result])
}

/// AArch64's back end has only the conditions that WebAssembly needs.
fn compare_floats(editor: &mut Editor) -> bool {
    use FloatCC::*;
    let InstructionData::FloatCompare { cond, args: [left, right], .. } = editor.data() else { return false };
    let mut either = |parts: [FloatCC; 2]| {
        let [first, second] = parts.map(|part| editor.ins().fcmp(part, left, right));
        editor.ins().bor(first, second)
    };
    let (result, is_inverted) = match cond {
        OrderedNotEqual | UnorderedOrEqual => (either([Unordered, Equal]), cond == OrderedNotEqual),
        UnorderedOrLessThan => (editor.ins().fcmp(GreaterThanOrEqual, left, right), true),
        UnorderedOrLessThanOrEqual => (editor.ins().fcmp(GreaterThan, left, right), true),
        UnorderedOrGreaterThan => (editor.ins().fcmp(LessThanOrEqual, left, right), true),
        UnorderedOrGreaterThanOrEqual => (editor.ins().fcmp(LessThan, left, right), true),
        _ => return false,
    };
    let result = match is_inverted {
        true if editor.type_of(result).is_vector() => editor.ins().bnot(result),
        true => editor.ins().bxor_imm_u(result, 1),
        false => result,
    };
    editor.replace(&[result])
}

pub(super) fn select_bits(editor: &mut Editor) -> bool {
    let [mask, chosen, other] = [0, 1, 2].map(|index| editor.argument(index));
    let differences = editor.ins().bxor(chosen, other);
    let changed = editor.ins().band(differences, mask);
    let result = editor.ins().bxor(other, changed);
    editor.replace(&[result])
}

fn compute_overflow(editor: &mut Editor) -> bool {
    let (opcode, left, right) = (editor.opcode(), editor.argument(0), editor.argument(1));
    let result = match opcode {
        Opcode::UaddOverflow | Opcode::SaddOverflow => editor.ins().iadd(left, right),
        Opcode::UsubOverflow | Opcode::SsubOverflow => editor.ins().isub(left, right),
        _ => editor.ins().imul(left, right),
    };
    let sign_bit = i64::from(editor.type_of(left).bits() - 1);
    let overflowed = match opcode {
        Opcode::UaddOverflow => editor.ins().icmp(IntCC::UnsignedLessThan, result, left),
        Opcode::UsubOverflow => editor.ins().icmp(IntCC::UnsignedLessThan, left, right),
        Opcode::UmulOverflow => {
            let high = editor.ins().umulhi(left, right);
            editor.ins().icmp_imm_u(IntCC::NotEqual, high, 0)
        }
        Opcode::SmulOverflow => {
            let (high, sign) = (editor.ins().smulhi(left, right), editor.ins().sshr_imm_u(result, sign_bit));
            editor.ins().icmp(IntCC::NotEqual, high, sign)
        }
        // The result moved away from the left operand in the wrong direction.
        _ => {
            let order = if opcode == Opcode::SaddOverflow { IntCC::SignedLessThan } else { IntCC::SignedGreaterThan };
            let moved = editor.ins().icmp(order, result, left);
            let is_negative = editor.ins().icmp_imm_s(IntCC::SignedLessThan, right, 0);
            editor.ins().bxor(moved, is_negative)
        }
    };
    editor.replace(&[result, overflowed])
}
