//! The stack protector's check before a return.

use super::Editor;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Callee, TRAP_UNREACHABLE};
use gantry_targets::Abi;

/// Moves the editor's instruction to a block of its own, which is reached only if the two values are equal.
pub(crate) fn check_canary(editor: &mut Editor, stored: Value, guard: Value) {
    // A comparison would leave the secret in a register.
    let difference = editor.ins().bxor(stored, guard);
    let convention = if editor.unit.target.abi == Abi::Win64 { CallConv::WindowsFastcall } else { CallConv::SystemV };
    let (fail, position) = (Callee::Symbol(editor.helper("__stack_chk_fail")), editor.position());
    let func = &mut editor.body.func;
    let fail = fail.import(func, Signature::new(convention));
    let checking = func.layout.inst_block(editor.inst).expect("the return is in a block");
    let [intact, smashed] = [(); 2].map(|()| func.dfg.make_block());
    func.layout.split_block(intact, editor.inst);
    func.layout.append_block(smashed);
    func.layout.set_cold(smashed);
    let branch = FuncCursor::new(func).at_bottom(checking).ins().brif(difference, smashed, &[], intact, &[]);
    let mut cursor = FuncCursor::new(func).at_bottom(smashed);
    let call = cursor.ins().call(fail, &[]);
    cursor.ins().trap(TRAP_UNREACHABLE);
    for inst in [branch, call] {
        editor.body.facts.insts[inst].position = position;
    }
}
