//! Rewrites that every architecture needs: what the module's CLIF may say and no Cranelift back end lowers.

mod canary;
mod division;
mod editor;
mod floats;
mod helpers;
mod memory;
mod slots;
pub(crate) mod vectors;
mod walk;
mod wide;

pub(crate) use canary::check_canary;
pub(crate) use editor::{Editor, UNALIGNED};
pub(crate) use floats::call_math_library;
pub(crate) use helpers::declare_helpers;
pub use helpers::is_helper;
pub(crate) use memory::copy_inline;
pub(crate) use slots::{STACK_ALIGNMENT, SlotLayout};
pub(crate) use vectors::{scalarize, shuffle_by_lanes, shuffle_lanes, swizzle_through_memory};
pub(crate) use walk::Walk;

use cranelift_codegen::ir::{DataFlowGraph, Inst, InstBuilder, Opcode, types};
use gantry_ir::{Callee, Intrinsic, SymbolId};

/// To a pass these are calls like any other, which may read and write all memory. The buffer's first three words hold
/// the frame pointer, the address to go on from, and the stack pointer, as GCC's do.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NonlocalJump {
    Set,
    Long,
}

impl NonlocalJump {
    pub fn made_by(editor: &Editor, callee: SymbolId) -> Option<NonlocalJump> {
        match editor.unit.module.symbols[callee].name() {
            "__builtin_setjmp" => Some(NonlocalJump::Set),
            "__builtin_longjmp" => Some(NonlocalJump::Long),
            _ => None,
        }
    }
}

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
        Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::ScopeStart | Intrinsic::Label => {
            editor.replace(&[])
        }
        // The result is used only if the labels are anchored.
        Intrinsic::LabelIndex => {
            let (address, first) = (editor.argument(0), editor.argument(1));
            let distance = editor.ins().isub(address, first);
            let index = editor.ins().ireduce(types::I32, distance);
            editor.replace(&[index])
        }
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
