//! Prologues and epilogues, with unwind rules that are right at each instruction.

use super::Emitter;
use crate::risc::frame::SAVE_BYTES;
use crate::risc::inst::{Area, Base, Op};
use crate::risc::registers::Reg;
use crate::risc::variadic::ARGUMENT_REGISTERS;
use gantry_machine::Cfi;

const PAGE: i64 = 4096;
const MOST_UNROLLED_PROBES: i64 = 4;
const PACIASP: u32 = 0xd503_233f;
const AUTIASP: u32 = 0xd503_23bf;
/// What makes those two `pacibsp` and `autibsp`.
const B_KEY: u32 = 0x40;
/// `DW_CFA_AARCH64_negate_ra_state`
const TOGGLE_SIGNED_RETURN: u8 = 0x2d;

/// What the unwind rules say so far.
#[derive(Default)]
pub struct Rules {
    has_frame: bool,
    /// Whether those of the whole frame are on the stack of states.
    is_remembered: bool,
}

impl Emitter<'_> {
    pub(super) fn signs_return(&self) -> bool {
        self.writer.unit.options.branch_protection.signs_returns && self.frame.saved.contains(&self.processor.link)
    }

    fn key(&self) -> u32 {
        if self.writer.unit.options.branch_protection.uses_b_key { B_KEY } else { 0 }
    }

    fn descends_in_a_loop(&self) -> bool {
        self.frame.has_pointer && self.frame.second_step > MOST_UNROLLED_PROBES * PAGE
    }

    /// Whether the frame pointer gives the canonical frame address.
    fn follows_pointer(&self) -> bool {
        self.frame.needs.frame_pointer || self.descends_in_a_loop()
    }

    /// At least the bytes of the prologue or of an epilogue.
    pub(super) fn frame_code_bound(&self) -> u64 {
        let probes = if self.descends_in_a_loop() { 0 } else { self.frame.second_step / PAGE };
        4 * self.frame.saved.len() as u64 + 16 * probes as u64 + 112
    }

    pub(super) fn prologue(&mut self) {
        let (frame, encoder, stack) = (self.frame, self.processor.encoder, self.processor.stack_pointer);
        if frame.size() == 0 {
            return;
        }
        if self.signs_return() {
            self.writer.word(PACIASP | self.key());
            self.toggle_signing();
        }
        encoder.save(&mut self.writer, frame);
        self.describe_saves();
        if frame.has_pointer {
            encoder.add(&mut self.writer, self.processor.frame_pointer.number(), stack, frame.saves_at);
        }
        if self.follows_pointer() {
            self.describe_address();
        }
        for index in (0..ARGUMENT_REGISTERS).filter(|_| frame.needs.saves_arguments) {
            let argument = Reg::general(self.processor.first_argument + index);
            let store = (self.processor.transfer)(Op::Store(Base::Frame(Area::Incoming)), argument, SAVE_BYTES);
            let offset = frame.first_step - i64::from(ARGUMENT_REGISTERS - index) * SAVE_BYTES;
            encoder.access(&mut self.writer, store.filled(), stack, offset);
        }
        self.take_second_step();
        self.rules.has_frame = true;
    }

    fn take_second_step(&mut self) {
        let (frame, encoder, stack) = (self.frame, self.processor.encoder, self.processor.stack_pointer);
        if self.descends_in_a_loop() {
            encoder.add(&mut self.writer, self.processor.scratch.number(), stack, -frame.second_step);
            return encoder.descend(&mut self.writer, self.processor.spare_at_entry);
        }
        let mut left = frame.second_step;
        while left > 0 {
            let step = left.min(PAGE);
            left -= step;
            encoder.add(&mut self.writer, stack, stack, -step);
            if !self.follows_pointer() {
                self.writer.rule(Cfi::DefCfaOffset((frame.size() - left) as i32));
            }
            if step == PAGE {
                encoder.probe(&mut self.writer);
            }
        }
    }

    /// `is_last` says that no code follows.
    pub(super) fn epilogue(&mut self, is_last: bool) {
        let (frame, encoder, stack) = (self.frame, self.processor.encoder, self.processor.stack_pointer);
        if !self.rules.has_frame {
            return;
        }
        if !is_last {
            self.remember();
        }
        if frame.needs.is_dynamic || self.descends_in_a_loop() {
            encoder.add(&mut self.writer, stack, self.processor.frame_pointer.number(), -frame.saves_at);
        } else if frame.second_step > 0 {
            encoder.add(&mut self.writer, stack, stack, frame.second_step);
        }
        if self.follows_pointer() {
            self.writer.rule(Cfi::DefCfa(stack as u16, frame.first_step as i32));
        } else if frame.second_step > 0 {
            self.writer.rule(Cfi::DefCfaOffset(frame.first_step as i32));
        }
        encoder.restore(&mut self.writer, frame);
        if frame.first_step > 0 {
            self.writer.rule(Cfi::DefCfaOffset(0));
        }
        self.forget_saves();
        if self.signs_return() {
            self.writer.word(AUTIASP | self.key());
            self.toggle_signing();
        }
    }

    /// Makes the rules suit a block that control does not fall into.
    pub(super) fn describe_block(&mut self, has_frame: bool) {
        if self.frame.size() == 0 || has_frame == self.rules.has_frame {
            return;
        }
        if !has_frame {
            self.remember();
            self.writer.rule(Cfi::DefCfa(self.processor.stack_pointer as u16, 0));
            self.forget_saves();
        } else if std::mem::take(&mut self.rules.is_remembered) {
            self.rules.has_frame = true;
            return self.writer.rule(Cfi::RestoreState);
        } else {
            self.describe_address();
            self.describe_saves();
            self.rules.has_frame = true;
        }
        if self.signs_return() {
            self.toggle_signing();
        }
    }

    fn remember(&mut self) {
        if !std::mem::replace(&mut self.rules.is_remembered, true) {
            self.writer.rule(Cfi::RememberState);
        }
    }

    fn toggle_signing(&mut self) {
        self.writer.rule(Cfi::Escape([TOGGLE_SIGNED_RETURN].into()));
    }

    fn describe_address(&mut self) {
        let (frame, pointer) = (self.frame, self.processor.frame_pointer.number() as u16);
        let from_pointer = Cfi::DefCfa(pointer, (frame.first_step - frame.saves_at) as i32);
        self.writer.rule(if self.follows_pointer() { from_pointer } else { Cfi::DefCfaOffset(frame.size() as i32) });
    }

    fn describe_saves(&mut self) {
        let offsets = (self.frame.saves_at - self.frame.first_step..).step_by(SAVE_BYTES as usize);
        for (&reg, offset) in self.frame.saved.iter().zip(offsets) {
            self.writer.rule(Cfi::Offset(self.processor.dwarf_number(reg), offset as i32));
        }
    }

    fn forget_saves(&mut self) {
        self.frame.saved.iter().for_each(|&reg| self.writer.rule(Cfi::Restore(self.processor.dwarf_number(reg))));
        self.rules.has_frame = false;
    }
}
