//! Neon's instructions that Cranelift does not select. Most become `asm` statements, as the intrinsics do.

mod halves;
mod shuffles;
mod widening;

use crate::legalize::Editor;
use crate::risc::operation::Operations;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Opcode, Signature, Type, Value, types};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{AsmOperand, AsmRole, Callee, InlineAsm};

/// Runs before statements are expanded, since it rewrites those of intrinsics.
pub fn join_halves(editor: &mut Editor, operations: &mut Operations) {
    if editor.body.insts().any(|inst| halves::moves_half(editor, inst)) {
        halves::join(editor);
        widening::drop_duplication(editor, operations);
    }
}

/// True if it replaced the editor's instruction.
pub fn select_neon(editor: &mut Editor) -> bool {
    let result = match editor.opcode() {
        Opcode::Shuffle => shuffles::simpler(editor),
        Opcode::Fpromote | Opcode::Fdemote => convert_half(editor),
        _ => None,
    };
    result.is_some_and(|result| editor.replace(&[result]))
}

fn convert_half(editor: &mut Editor) -> Option<Value> {
    let (value, ty) = (editor.argument(0), editor.result_type());
    let template = match (editor.type_of(value), ty) {
        (types::F16, types::F32) => "fcvt %s0, %h1",
        (types::F16, types::F64) => "fcvt %d0, %h1",
        (types::F32, types::F16) => "fcvt %h0, %s1",
        (types::F64, types::F16) => "fcvt %h0, %d1",
        _ => return None,
    };
    Some(instruction(editor, template, AsmRole::Output, &[value], ty))
}

/// A statement on vector registers, whose first operand has the given role.
fn instruction(editor: &mut Editor, template: &str, first: AsmRole, arguments: &[Value], ty: Type) -> Value {
    let inputs = arguments.len() - usize::from(first == AsmRole::InOut);
    let roles = [first].into_iter().chain(std::iter::repeat_n(AsmRole::Input, inputs));
    let operand = |role| AsmOperand { role, constraint: "w".to_owned(), name: String::new(), size: ty.bytes() };
    let asm =
        InlineAsm { template: template.to_owned(), operands: roles.map(operand).collect(), ..InlineAsm::default() };
    call(editor, asm, arguments, ty)
}

fn call(editor: &mut Editor, asm: InlineAsm, arguments: &[Value], ty: Type) -> Value {
    let params = arguments.iter().map(|&argument| AbiParam::new(editor.type_of(argument))).collect();
    let signature = Signature { params, returns: vec![AbiParam::new(ty)], call_conv: CallConv::SystemV };
    let callee = Callee::Asm(editor.body.asms.push(asm)).import(&mut editor.body.func, signature);
    let call = editor.ins().call(callee, arguments);
    editor.dfg().first_result(call)
}
