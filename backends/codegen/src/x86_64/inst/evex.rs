//! What AVX-512 adds to an instruction.

use super::{Form, Inst, MASK, Op};
use crate::x86_64::registers::{Class, Reg};
use iced_x86::RoundingControl;

impl Inst {
    /// Whether one of its first two operands is a mask register.
    pub fn names_mask(&self) -> bool {
        self.operands[..2].iter().any(|operand| operand.reg().is_some_and(|reg| reg.class == Class::Mask))
    }

    fn with_form(mut self, change: impl FnOnce(&mut Form)) -> Inst {
        if let Op::Other(form) = &mut self.op {
            change(form);
        }
        self
    }

    /// The lanes that the mask leaves out become zero, or else keep what the destination held. A gather or a scatter
    /// also clears its mask.
    pub fn masked(self, mask: Reg, zeroes: bool) -> Inst {
        let has_vector_result = self.operands[0].reg().is_some_and(|reg| reg.class == Class::Vector);
        self.choosing_by(mask).with_form(|form| {
            form.zeroes = zeroes && has_vector_result;
            form.reads |= u8::from(!zeroes && has_vector_result);
            form.writes |= u8::from(form.index_size > 0) << MASK;
        })
    }

    /// For a blend, which sets every lane whatever the mask.
    pub fn choosing_by(mut self, mask: Reg) -> Inst {
        self.operands[MASK] = mask.into();
        self.with_form(|form| {
            form.reads |= 1 << MASK;
            form.sizes[MASK] = mask.width();
        })
    }

    /// The same bits of the encoding mean something else if an operand is in memory.
    pub fn rounded(self, rounding: RoundingControl) -> Inst {
        self.with_form(|form| (form.rounding, form.in_memory) = (rounding, None))
    }

    pub fn without_exceptions(self) -> Inst {
        self.with_form(|form| (form.suppresses_exceptions, form.in_memory) = (true, None))
    }
}
