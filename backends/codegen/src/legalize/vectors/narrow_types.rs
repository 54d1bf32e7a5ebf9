//! Replaces every vector that fits no register by its two halves.
//!
//! Each operation is split, so that a value of the size is only ever put together from halves or taken apart into
//! them. Then those pairs cancel.

use super::build::half_of;
use super::split;
use crate::error::Fault;
use crate::legalize::{Editor, Walk};
use cranelift_codegen::ir::{BlockArg, Inst, Signature, Value};
use gantry_ir::{Body, Intrinsic};

/// In bytes; 0 if the function has no vector.
pub(crate) fn widest_vector(body: &Body) -> u32 {
    let dfg = &body.func.dfg;
    let types = (0..dfg.num_values() as u32).map(|number| dfg.value_type(Value::from_u32(number)));
    types.filter(|ty| ty.is_vector()).map(|ty| ty.bytes()).max().unwrap_or(0)
}

/// From vectors of `widest` bytes to those of at most `limit`.
pub(crate) fn narrow_types(editor: &mut Editor, widest: u32, limit: u32) -> Result<(), Fault> {
    let sizes = [64, 32].into_iter().filter(|size| (limit + 1..=widest).contains(size));
    for size in sizes {
        let has_size = |signature: &Signature| {
            signature.params.iter().chain(&signature.returns).any(|param| param.value_type.bytes() == size)
        };
        if has_size(&editor.body.func.signature) {
            return Err(lacks_register(editor, size));
        }
        split_parameters(editor, size);
        split_instructions(editor, size)?;
        cancel_pairs(editor, size);
        // Cranelift examines even those that nothing calls.
        for signature in editor.body.func.dfg.signatures.values_mut().filter(|signature| has_size(signature)) {
            signature.clear(signature.call_conv);
        }
    }
    editor.inst = editor.body.insts().next().expect("the function has instructions");
    Ok(())
}

fn lacks_register(editor: &Editor, size: u32) -> Fault {
    Fault::at(editor.position(), format!("this needs a register of {} bits, which the function's CPU lacks", size * 8))
}

fn split_parameters(editor: &mut Editor, size: u32) {
    for block in editor.body.func.layout.blocks().collect::<Vec<_>>() {
        editor.inst = editor.body.func.layout.last_inst(block).expect("a block has a terminator");
        split_edge_arguments(editor, size);
        if editor.dfg().block_params(block).iter().all(|&param| editor.type_of(param).bytes() != size) {
            continue;
        }
        editor.inst = editor.body.func.layout.first_inst(block).expect("a block has a terminator");
        let dfg = &mut editor.body.func.dfg;
        for param in dfg.detach_block_params(block).as_slice(&dfg.value_lists).to_vec() {
            let ty = editor.type_of(param);
            if ty.bytes() != size {
                editor.body.func.dfg.attach_block_param(block, param);
                continue;
            }
            let halves = [(); 2].map(|()| editor.body.func.dfg.append_block_param(block, half_of(ty)));
            let whole = editor.concat(halves);
            editor.body.func.dfg.change_to_alias(param, whole);
        }
    }
}

fn split_edge_arguments(editor: &mut Editor, size: u32) {
    let (branch, dfg) = (editor.inst, editor.dfg());
    let edges = dfg.insts[branch].branch_destination(&dfg.jump_tables, &dfg.exception_tables).to_vec();
    for (index, edge) in edges.into_iter().enumerate() {
        let mut arguments = Vec::new();
        for argument in edge.args(&editor.dfg().value_lists).collect::<Vec<_>>() {
            match argument.as_value().filter(|&value| editor.type_of(value).bytes() == size) {
                Some(whole) => arguments.extend(editor.halves(whole).map(BlockArg::Value)),
                None => arguments.push(argument),
            }
        }
        let dfg = &mut editor.body.func.dfg;
        let edge =
            &mut dfg.insts[branch].branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables)[index];
        edge.clear(&mut dfg.value_lists);
        edge.extend(arguments, &mut dfg.value_lists);
    }
}

fn split_instructions(editor: &mut Editor, size: u32) -> Result<(), Fault> {
    let mut walk = Walk::new(editor.body);
    while let Some(inst) = walk.current(editor.body) {
        editor.inst = inst;
        if editor.widest_operand() != size || joins_or_parts(editor) {
            walk.pass(inst);
        } else if !split(editor) {
            return Err(lacks_register(editor, size));
        }
    }
    Ok(())
}

fn joins_or_parts(editor: &Editor) -> bool {
    matches!(editor.vector_operation(), Some(Intrinsic::LowHalf | Intrinsic::HighHalf | Intrinsic::Concat))
}

fn cancel_pairs(editor: &mut Editor, size: u32) {
    for inst in editor.body.insts().collect::<Vec<Inst>>() {
        editor.inst = inst;
        match editor.vector_operation().filter(|_| editor.widest_operand() == size) {
            Some(Intrinsic::Concat) => editor.body.func.layout.remove_inst(inst),
            Some(part) => {
                let half: Value = editor.half(editor.argument(0), usize::from(part == Intrinsic::HighHalf));
                editor.replace(&[half]);
            }
            None => {}
        }
    }
}
