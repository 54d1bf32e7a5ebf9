//! Rewrites that every architecture needs: what the module's CLIF may say and no Cranelift back end lowers.

mod division;
mod editor;
mod floats;
mod helpers;
mod memory;
mod slots;
mod vectors;
mod wide;

pub(crate) use editor::{Editor, UNALIGNED};
pub(crate) use floats::call_math_library;
pub(crate) use helpers::declare_helpers;
pub(crate) use memory::copy_inline;
pub(crate) use slots::{STACK_ALIGNMENT, SlotLayout};
pub(crate) use vectors::{scalarize, shuffle_by_lanes, shuffle_lanes, swizzle_through_memory};

use cranelift_codegen::ir::{DataFlowGraph, Inst, InstBuilder, Opcode, types};
use gantry_ir::{Callee, Intrinsic};

/// Replaces the editor's instruction if it needs replacing, and says whether it did. The new instructions may need
/// expanding in turn.
pub(crate) fn expand(editor: &mut Editor) -> bool {
    use Opcode::*;
    let opcode = editor.opcode();
    match opcode {
        Call => expand_intrinsic(editor),
        Sdiv | Udiv | Srem | Urem => match editor.result_type() {
            types::I128 => wide::divide(editor),
            ty if ty.is_vector() => scalarize(editor),
            _ => division::expand(editor),
        },
        SmulOverflow | UmulOverflow if editor.result_type() == types::I128 => wide::multiply_with_overflow(editor),
        Smin | Smax | Umin | Umax if editor.result_type() == types::I128 => wide::choose(editor),
        Fadd | Fsub | Fmul | Fdiv | Sqrt | Fma | Fneg | Fabs | Fcopysign | Fcmp | Fmin | Fmax | Ceil | Floor
        | Trunc | Nearest => floats::expand_arithmetic(editor),
        Fpromote | Fdemote | FcvtToSint | FcvtToUint | FcvtFromSint | FcvtFromUint => floats::expand_conversion(editor),
        _ => false,
    }
}

fn expand_intrinsic(editor: &mut Editor) -> bool {
    let Some(Callee::Intrinsic(intrinsic)) = editor.body.callee(editor.inst) else { return false };
    // The host has answered the last three wherever an answer can be known.
    match intrinsic {
        Intrinsic::Memcpy | Intrinsic::Memmove | Intrinsic::Memset => memory::expand(editor, intrinsic),
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd => editor.replace(&[]),
        Intrinsic::ConstantP | Intrinsic::VaArgPackLen => {
            let zero = editor.ins().iconst(types::I32, 0);
            editor.replace(&[zero])
        }
        Intrinsic::ObjectSize => {
            let wants_minimum = editor.constant(editor.argument(1)).is_some_and(|kind| kind & 2 != 0);
            let unknown = editor.ins().iconst(types::I64, if wants_minimum { 0 } else { -1 });
            editor.replace(&[unknown])
        }
        _ => false,
    }
}

/// Cranelift drops an unused load unless it may trap.
pub(crate) fn keep_volatile_load(dfg: &mut DataFlowGraph, inst: Inst) {
    if let Some(flags) = dfg.insts[inst].memflags_mut() {
        *flags = dfg.mem_flags.insert_unchecked(cranelift_codegen::ir::MemFlagsData::new());
    }
}
