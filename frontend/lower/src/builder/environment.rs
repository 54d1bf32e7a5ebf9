//! Floating point in a function that tests the exception flags or changes the rounding mode (C17 7.6.1).
//!
//! Each operation takes its operands from volatile loads and leaves its results in volatile stores. So it is never
//! folded, merged or removed, and keeps its place among the calls, in any pass and in any function that it is inlined in.

use super::{Builder, POINTER};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{Inst, InstBuilder, Opcode, StackSlot, Value};
use gantry_ir::{Callee, InstFacts, InstFlags, Intrinsic};

/// The size of the widest value.
const SLOT_SIZE: u32 = 64;

impl Builder {
    pub(super) fn pin_floating_point(&mut self) {
        let operations: Vec<Inst> = self.body.insts().filter(|&inst| self.uses_environment(inst)).collect();
        if operations.is_empty() {
            return;
        }
        let slot = self.new_slot(SLOT_SIZE, 16);
        for inst in operations {
            self.pin_operands(inst, slot);
            let next = self.body.func.layout.next_inst(inst).expect("an operation does not end its block");
            for result in self.results(inst).to_vec() {
                self.store_before(next, result, slot);
            }
        }
    }

    fn uses_environment(&self, inst: Inst) -> bool {
        use Opcode::*;
        let dfg = &self.body.func.dfg;
        match dfg.insts[inst].opcode() {
            Fadd | Fsub | Fmul | Fdiv | Sqrt | Fma | Fcmp | Fmin | Fmax | Ceil | Floor | Trunc | Nearest => true,
            Fpromote | Fdemote | FvpromoteLow | Fvdemote | FcvtFromSint | FcvtFromUint => true,
            FcvtToSint | FcvtToUint | FcvtToSintSat | FcvtToUintSat | X86Cvtt2dq => true,
            // Even a function that is declared `const` may round and raise exceptions.
            Call => {
                let computes =
                    !matches!(self.body.callee(inst), Some(Callee::Asm(_) | Callee::Intrinsic(Intrinsic::ConstantP)));
                computes && dfg.inst_args(inst).iter().any(|&arg| self.type_of(arg).lane_type().is_float())
            }
            _ => false,
        }
    }

    fn pin_operands(&mut self, inst: Inst, slot: StackSlot) {
        let is_call = self.body.func.dfg.insts[inst].opcode().is_call();
        for (index, operand) in self.body.func.dfg.inst_args(inst).to_vec().into_iter().enumerate() {
            let ty = self.type_of(operand);
            if is_call && !ty.lane_type().is_float() {
                continue;
            }
            let address = self.store_before(inst, operand, slot);
            let mut cursor = FuncCursor::new(&mut self.body.func).at_inst(inst);
            let pinned = cursor.ins().load(ty, Builder::MEMORY_FLAGS, address, 0);
            self.body.func.dfg.inst_args_mut(inst)[index] = pinned;
            self.make_volatile(self.body.func.dfg.value_def(pinned).unwrap_inst(), inst);
        }
    }

    /// Gives the slot's address.
    fn store_before(&mut self, at: Inst, value: Value, slot: StackSlot) -> Value {
        let mut cursor = FuncCursor::new(&mut self.body.func).at_inst(at);
        let address = cursor.ins().stack_addr(POINTER, slot, 0);
        let store = cursor.ins().store(Builder::MEMORY_FLAGS, value, address, 0);
        self.make_volatile(store, at);
        address
    }

    fn make_volatile(&mut self, access: Inst, neighbour: Inst) {
        let position = self.facts(neighbour).position;
        *self.facts(access) = InstFacts { position, flags: InstFlags::VOLATILE, ..InstFacts::default() };
    }
}
