//! Poison around variable-length arrays, and around what `alloca` gives.

use super::{call_runtime, exits};
use gantry_plugin::*;

/// The runtime poisons this much before the bytes, and as much after the next multiple of this.
const MARGIN: i64 = 32;

pub fn guard(f: &mut Function, insts: &[Inst]) {
    let calls_of = |f: &Function, intrinsic| -> Vec<Inst> {
        insts.iter().copied().filter(|&inst| f.op(inst).intrinsic() == Some(intrinsic)).collect()
    };
    let (allocas, restores) = (calls_of(f, Intrinsic::Alloca), calls_of(f, Intrinsic::StackRestore));
    if allocas.is_empty() {
        return;
    }
    allocas.into_iter().for_each(|alloca| widen(f, alloca));
    for restore in restores {
        // A mark is some fixed distance from the end of what had been allocated when it was taken.
        let top = end_of_allocations(f, restore);
        let now = f.before(restore).intrinsic(Intrinsic::StackSave, &[], Type::I64);
        let (then, now) = (f.args(restore)[0], f.result(now));
        let freed = f.before(restore).isub(then, now);
        let bottom = f.before(restore).iadd(top, freed);
        call_runtime(f, restore, "__asan_allocas_unpoison", &[top, bottom], Type::Void);
    }
    let bottom = end_of_allocations(f, f.first_inst(f.entry()).expect("a block ends with a terminator"));
    for exit in exits(f) {
        let top = end_of_allocations(f, exit);
        call_runtime(f, exit, "__asan_allocas_unpoison", &[top, bottom], Type::Void);
    }
}

fn widen(f: &mut Function, alloca: Inst) {
    let (size, alignment) = (f.args(alloca)[0], f.args(alloca)[1]);
    let alignment = f.int_constant(alignment).unwrap_or(1).max(MARGIN);
    let mut build = f.before(alloca);
    let raised = build.binary_imm(Opcode::Iadd, size, alignment + 2 * MARGIN);
    let args = [build.binary_imm(Opcode::Band, raised, -MARGIN), build.iconst(Type::I64, alignment)];
    let whole = build.intrinsic(Intrinsic::Alloca, &args, Type::I64);
    let whole = build.result(whole);
    let start = build.binary_imm(Opcode::Iadd, whole, alignment);
    call_runtime(f, alloca, "__asan_alloca_poison", &[start, size], Type::Void);
    f.replace_inst(alloca, start);
}

fn end_of_allocations(f: &mut Function, at: Inst) -> Value {
    let mut build = f.before(at);
    let args = [build.iconst(Type::I64, 0), build.iconst(Type::I64, 16)];
    let nothing = build.intrinsic(Intrinsic::Alloca, &args, Type::I64);
    f.result(nothing)
}
