//! Jumps to addresses: computed `goto`, and `__builtin_setjmp` with `__builtin_longjmp`.

use super::words::{WORD, Words};
use super::{Processor, Routine};
use crate::error::Fault;
use crate::labels::OwnLabels;
use crate::legalize::{Editor, NonlocalJump, UNALIGNED};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    AbiParam, BlockArg, ExceptionTableData, ExceptionTableItem, Inst, InstBuilder, Signature, types,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::SymbolId;
use rustc_hash::FxHashMap;

/// Gives each label's mark a breakpoint, to find it by, and has each table take the low half of the address as its index.
pub(super) fn prepare_labels(editor: &mut Editor, own: &OwnLabels) -> Vec<(Inst, SymbolId)> {
    for dispatch in &own.dispatches {
        editor.inst = dispatch.branch;
        let low_half = editor.ins().ireduce(types::I32, dispatch.address);
        editor.body.func.dfg.inst_args_mut(dispatch.branch)[0] = low_half;
    }
    let breakpoint = |&(mark, label): &(Inst, SymbolId)| {
        editor.inst = mark;
        (editor.ins().debugtrap(), label)
    };
    own.marks.iter().map(breakpoint).collect()
}

/// Patches what [`prepare_labels`] left, and gives the offset of each label that has a place.
pub(super) fn place_labels(
    words: &mut Words,
    processor: &Processor,
    own: &OwnLabels,
    breakpoints: &[(Inst, SymbolId)],
) -> Result<FxHashMap<SymbolId, u32>, Fault> {
    let mut offsets: FxHashMap<Inst, Vec<u32>> = FxHashMap::default();
    for (range, inst) in words.origins() {
        offsets.entry(inst).or_default().extend(range.step_by(WORD as usize));
    }
    // What has no code is unreachable.
    let mut places = FxHashMap::default();
    for (breakpoint, label) in breakpoints {
        let Some(offsets) = offsets.get(breakpoint) else { continue };
        let found = offsets.iter().find(|&&offset| words.get(offset) == processor.breakpoint);
        let &offset = found.ok_or_else(|| Fault::internal("Cranelift's code for a breakpoint has none"))?;
        words.at(offset)[0] = processor.no_operation;
        places.entry(*label).or_insert(offset);
    }
    for dispatch in &own.dispatches {
        let Some(offsets) = offsets.get(&dispatch.branch) else { continue };
        let patch = |&start: &u32| Some((start, (processor.jump_past_table)(words.at(start), dispatch.labels.len())?));
        let found = offsets.iter().find_map(patch);
        let (start, targets) =
            found.ok_or_else(|| Fault::internal("Cranelift's code for a table is not as expected"))?;
        places.extend(dispatch.labels.iter().zip(targets).map(|(&label, target)| (label, start.wrapping_add(target))));
    }
    Ok(places)
}

pub(super) fn jump_nonlocally(editor: &mut Editor, jump: NonlocalJump) {
    if jump == NonlocalJump::Set {
        return set_jump(editor);
    }
    let signature = Signature { params: vec![AbiParam::new(types::I64)], ..Signature::new(CallConv::SystemV) };
    let (routine, buffer) = (Routine::LongJump.import(&mut editor.body.func, signature), editor.argument(0));
    editor.ins().call(routine, &[buffer]);
    editor.replace(&[]);
}

/// The place to come back to is the exception handler of a call that does nothing. Cranelift expects to find nothing
/// in the registers there but the two pointers, and so saves all the others for the function's caller.
fn set_jump(editor: &mut Editor) {
    let (inst, buffer, ty) = (editor.inst, editor.argument(0), editor.result_type());
    // The call's block is named below, which the entry block may not be.
    let func = &mut editor.body.func;
    let (before, setting) = (func.layout.inst_block(inst).expect("the call is in a block"), func.dfg.make_block());
    func.layout.split_block(setting, inst);
    FuncCursor::new(func).at_bottom(before).ins().jump(setting, &[]);
    let frame = editor.ins().get_frame_pointer(types::I64);
    let place = editor.ins().get_exception_handler_address(types::I64, setting, 0);
    let stack = editor.ins().get_stack_pointer(types::I64);
    for (offset, word) in [(0, frame), (8, place), (16, stack)] {
        editor.ins().store(UNALIGNED, word, buffer, offset);
    }

    let func = &mut editor.body.func;
    let [first_time, again, rest] = [(); 3].map(|()| func.dfg.make_block());
    let result = func.dfg.append_block_param(rest, ty);
    func.layout.split_block(rest, inst);
    for (block, number) in [(first_time, 0), (again, 1)] {
        func.layout.insert_block(block, rest);
        let mut cursor = FuncCursor::new(func).at_bottom(block);
        let number = cursor.ins().iconst(ty, number);
        cursor.ins().jump(rest, &[BlockArg::Value(number)]);
    }
    let routine = Routine::Nothing.import(func, Signature::new(CallConv::Tail));
    let [normal, handler] = [first_time, again].map(|block| func.dfg.block_call(block, &[]));
    let table =
        ExceptionTableData::new(func.dfg.ext_funcs[routine].signature, normal, [ExceptionTableItem::Default(handler)]);
    let table = func.dfg.exception_tables.push(table);
    FuncCursor::new(func).at_bottom(setting).ins().try_call(routine, &[], table);
    editor.replace(&[result]);
}
