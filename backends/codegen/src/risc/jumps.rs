//! Jumps to addresses: computed `goto`, and `__builtin_setjmp` with `__builtin_longjmp`.

use super::Processor;
use super::inst::{Inst, Op, Role, Seat};
use super::operation::Operations;
use super::registers::Reg;
use crate::labels::OwnLabels;
use crate::legalize::{Editor, NonlocalJump};

pub(super) fn prepare_labels(editor: &mut Editor, operations: &mut Operations, own: &OwnLabels) {
    for dispatch in &own.dispatches {
        editor.inst = dispatch.branch;
        operations.put(editor, 0, dispatch.address);
        operations.dispatches.insert(dispatch.branch, dispatch.labels.clone());
    }
    for &(mark, label) in &own.marks {
        editor.inst = mark;
        operations.perform(editor, vec![Inst::new(Op::Mark(label))], &[]);
    }
}

pub(super) fn jump_nonlocally(
    editor: &mut Editor,
    operations: &mut Operations,
    processor: &Processor,
    jump: NonlocalJump,
) {
    let (buffer, cell) = (editor.argument(0), Operations::cell(0, false));
    let (run, seat) =
        (Inst::new(Op::Run(operations.runs.len() as u32)), Seat::Fixed(Reg::general(processor.first_argument)));
    operations.put(editor, 0, buffer);
    let results = if jump == NonlocalJump::Set {
        operations.runs.push(processor.set_jump.into());
        // The functions that a jump leaves may have changed any register.
        let run = Inst { clobbers: processor.allocatable | processor.link, ..run.with(cell, Role::Both, seat) };
        let ty = editor.result_type();
        operations.perform(editor, vec![run], &[(0, ty)])
    } else {
        operations.runs.push(processor.long_jump.into());
        operations.perform(editor, vec![run.with(cell, Role::Use, seat)], &[])
    };
    editor.replace(&results);
}
