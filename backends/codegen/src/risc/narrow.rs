//! RISC-V compares only whole registers, so Cranelift extends narrow operands first. This chooses the extensions that
//! loads and 32-bit arithmetic have made already, which the listing can then drop.

use crate::legalize::Editor;
use cranelift_codegen::entity::EntitySet;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Inst, InstBuilder, InstructionData, Opcode, Value, types};
use gantry_ir::InstFlags;

pub(super) fn prefer_cheap_extensions(editor: &mut Editor) {
    let insts: Vec<Inst> = editor.body.insts().collect();
    let mut needs_sign = EntitySet::<Value>::new();
    for &inst in &insts {
        let data = editor.dfg().insts[inst];
        let is_signed = data.cond_code().is_some_and(|code| code != code.unsigned());
        if is_signed || matches!(data.opcode(), Opcode::Sextend | Opcode::Sshr) {
            data.arguments(&editor.dfg().value_lists)
                .iter()
                .for_each(|&it| _ = needs_sign.insert(editor.dfg().resolve_aliases(it)));
        }
    }
    for inst in insts {
        editor.inst = inst;
        match editor.data() {
            // Extending the sign keeps the unsigned order too.
            InstructionData::IntCompare { cond, args, .. }
                if is_unsigned(cond) && editor.type_of(args[0]) == types::I32 =>
            {
                let extended = args.map(|value| editor.ins().sextend(types::I64, value));
                editor.body.func.dfg.inst_args_mut(inst).copy_from_slice(&extended);
            }
            InstructionData::Load { opcode: Opcode::Load, arg, flags, offset } => {
                let (ty, flags) = (editor.result_type(), editor.dfg().mem_flags[flags]);
                let is_volatile = editor.body.facts.insts[inst].flags.contains(InstFlags::VOLATILE);
                let whole = match ty {
                    _ if is_volatile || needs_sign.contains(editor.dfg().first_result(inst)) => continue,
                    types::I8 => editor.ins().uload8(types::I64, flags, arg, offset),
                    types::I16 => editor.ins().uload16(types::I64, flags, arg, offset),
                    _ => continue,
                };
                let narrow = editor.ins().ireduce(ty, whole);
                editor.replace(&[narrow]);
            }
            _ => {}
        }
    }
}

fn is_unsigned(code: IntCC) -> bool {
    code == code.unsigned() && !matches!(code, IntCC::Equal | IntCC::NotEqual)
}
