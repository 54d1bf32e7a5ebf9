//! Jumps to addresses: computed `goto`, and `__builtin_setjmp` with `__builtin_longjmp`.

use super::Disguiser;
use super::operation::Operation;
use crate::legalize::NonlocalJump;
use crate::unit::object_symbol;
use crate::x86_64::inst::{Address, Fixed, Inst, Operand, Place, Special};
use crate::x86_64::registers::{Class, RAX, RBP, RCX, RegSet};
use cranelift_codegen::ir::{InstBuilder, types};
use gantry_machine::Modifier;

impl Disguiser<'_> {
    pub(super) fn place_labels(&mut self) {
        let Some(own) = self.subject.unit.labels.of(self.subject.id) else { return };
        for &(mark, label) in &own.marks {
            self.editor.inst = mark;
            let name = Address::at(Place::Symbol(object_symbol(label), Modifier::None), 0);
            self.perform_alone(&[Inst::special(Special::Label, Fixed::default()).at(name)]);
        }
        // The table stays, to tell Cranelift and the passes where the jump may lead.
        for dispatch in &own.dispatches {
            self.editor.inst = dispatch.branch;
            let mut jump =
                Inst::special(Special::Jump, Fixed::default()).at(self.send(dispatch.address, Class::General));
            jump.operands[0] = Operand::Memory;
            self.attach(dispatch.branch, &[jump]);
            let any_index = self.editor.ins().iconst(types::I32, 0);
            self.editor.body.func.dfg.inst_args_mut(dispatch.branch)[0] = any_index;
            self.notes.labels.insert(dispatch.branch, dispatch.labels.clone());
        }
    }

    pub(super) fn jump_nonlocally(&mut self, jump: NonlocalJump) -> bool {
        let mut operation = Operation::default();
        operation.operand_in(self.editor.argument(0), RCX);
        let fixed = Fixed { reads: RCX.into(), writes: RAX.into(), ..Fixed::default() };
        match jump {
            // Only the two pointers come back, so the function saves every other register for its caller.
            NonlocalJump::Set => {
                self.notes.needs.frame_pointer = true;
                operation.push(Inst::special(Special::SetJump, Fixed { clobbers: RegSet::USABLE - RBP, ..fixed }));
                operation.result_in(types::I32, RAX);
            }
            NonlocalJump::Long => operation.push(Inst::special(Special::LongJump, fixed)),
        }
        let results = self.perform(operation);
        self.editor.replace(&results)
    }
}
