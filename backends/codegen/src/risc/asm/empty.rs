//! Statements with no text, which have done their work once the optimizer has run.

use super::constraints::named_register;
use super::{Operand, reinterpret};
use crate::legalize::Editor;
use crate::risc::Processor;
use crate::risc::inst::{Area, Inst, Op};
use crate::risc::operation::Operations;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use gantry_ir::InlineAsm;

/// Each output is the input that shares its register, and otherwise anything. `None` if the statement must be run.
pub fn results(
    editor: &mut Editor,
    processor: &Processor,
    asm: &InlineAsm,
    operands: &[Operand],
) -> Option<Vec<Value>> {
    if !asm.template.trim().is_empty() || !asm.labels.is_empty() {
        return None;
    }
    let named =
        |index: usize| asm.operands[index].constraint.trim_start_matches('&').strip_prefix('{')?.strip_suffix('}');
    if let [Operand { input: None, output: Some(ty) }] = *operands
        && named(0).and_then(|name| named_register(processor, name)) == Some(Some(processor.frame_pointer))
    {
        let pointer = editor.ins().get_frame_pointer(types::I64);
        return Some(vec![reinterpret(editor, pointer, ty)]);
    }
    if (0..operands.len()).any(|index| named(index).is_some()) {
        return None;
    }
    let mut results = Vec::new();
    for (index, operand) in operands.iter().enumerate() {
        let Some(ty) = operand.output else { continue };
        let names = [index.to_string(), format!("[{}]", asm.operands[index].name)];
        let tied = asm.operands.iter().position(|other| names.contains(&other.constraint));
        let source = operand.input.or_else(|| operands[tied?].input);
        // A wider output shows what a register holds above the input: on RISC-V, a float's ones or an integer's sign.
        if source.is_some_and(|source| editor.type_of(source).bits() < ty.bits()) {
            return None;
        }
        let source = source.unwrap_or_else(|| editor.ins().iconst(types::I64, 0));
        results.push(reinterpret(editor, source, ty));
    }
    Some(results)
}

/// Leaves a run of no words, which no pass moves an access across.
pub fn keep_order(editor: &mut Editor, operations: &mut Operations) {
    let barrier = Inst::new(Op::Run(operations.runs.len() as u32));
    operations.runs.push(Box::default());
    operations.perform(editor, vec![barrier], &[]);
}

pub fn stack_pointer(editor: &mut Editor, operations: &mut Operations) -> Value {
    operations.compute(editor, Inst::define(Op::FrameAddress(Area::Outgoing), Operations::cell(0, false), 0))
}
