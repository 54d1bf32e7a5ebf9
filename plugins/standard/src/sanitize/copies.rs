//! Copies and fills.

use super::accesses::{Root, copied_size, is_copy_or_fill, root_of};
use super::checks::LONGEST_INLINE;
use super::{call_runtime, rarely_before};
use gantry_plugin::*;

/// Hands a long copy or fill, or one of any length, to the runtime, which checks it.
pub fn leave_to_runtime(f: &mut Function, inst: Inst) {
    let op = f.op(inst);
    if !is_copy_or_fill(op) || copied_size(f, inst).is_some_and(|size| size <= LONGEST_INLINE) {
        return;
    }
    let name = match op.intrinsic() {
        Some(Intrinsic::Memcpy) => "__asan_memcpy",
        Some(Intrinsic::Memmove) => "__asan_memmove",
        _ => "__asan_memset",
    };
    let (callee, args) = (f.symbols().declare_function(name, FunctionFlags::EMPTY), f.args(inst).to_vec());
    f.rewrite(inst).call(callee, &args, Type::Void);
}

/// Lets the runtime report a short `memcpy` whose two ranges overlap. One that fits a register may, as in GCC.
pub fn check_overlap(f: &mut Function, inst: Inst, is_guarded: &Map<Slot, bool>) {
    let Some(size) = copied_size(f, inst).filter(|_| f.op(inst).intrinsic() == Some(Intrinsic::Memcpy)) else { return };
    let args = f.args(inst).to_vec();
    let roots = [args[0], args[1]].map(|pointer| root_of(f, pointer).0);
    let is_unreachable = |root: &Root| matches!(*root, Root::Slot(slot) if !is_guarded[slot]);
    let are_named = roots.iter().all(|root| !matches!(root, Root::Value(_)));
    let are_apart = roots[0] != roots[1] && (are_named || roots.iter().any(is_unreachable));
    if are_apart || matches!(size, 0 | 1 | 2 | 4 | 8 | 16) {
        return;
    }
    let (reach, mut build) = (i64::from(size) - 1, f.before(inst));
    let distance = build.isub(args[0], args[1]);
    let raised = build.binary_imm(Opcode::Iadd, distance, reach);
    let overlaps = build.icmp_imm(IntCC::Ule, raised, 2 * reach);
    let end = rarely_before(f, inst, overlaps);
    call_runtime(f, end, "__asan_memcpy", &args, Type::Void);
}
