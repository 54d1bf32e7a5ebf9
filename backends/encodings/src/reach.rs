//! The fields that hold a distance from their instruction, which an assembler can fill without the linker.

use crate::InstructionSet;
use crate::field::{Parts, fits_signed, gather, scatter, sign_extend, width};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    Literal,
    Address,
    TestBranch,
    Branch,
    Jump,
    Call,
    RiscvBranch,
    RiscvJump,
}

impl Reach {
    pub fn of(set: InstructionSet, relocation: u32) -> Option<Reach> {
        use Reach::*;
        let all: &[Reach] = match set {
            InstructionSet::Aarch64 => &[Literal, Address, TestBranch, Branch, Jump, Call],
            InstructionSet::Riscv64 => &[RiscvBranch, RiscvJump],
        };
        all.iter().copied().find(|reach| reach.relocation() == relocation)
    }

    /// The type of its ELF relocation.
    pub fn relocation(self) -> u32 {
        self.layout().0
    }

    /// The relocation, the field, and the size of a step as a power of two.
    fn layout(self) -> (u32, &'static Parts, u32) {
        match self {
            Reach::Literal => (273, &[(19, 5)], 2),
            Reach::Address => (274, &[(19, 5), (2, 29)], 0),
            Reach::TestBranch => (279, &[(14, 5)], 2),
            Reach::Branch => (280, &[(19, 5)], 2),
            Reach::Jump => (282, &[(26, 0)], 2),
            Reach::Call => (283, &[(26, 0)], 2),
            Reach::RiscvBranch => (16, &[(1, 31), (1, 7), (6, 25), (4, 8)], 1),
            Reach::RiscvJump => (17, &[(1, 31), (8, 12), (1, 20), (10, 21)], 1),
        }
    }

    /// The bits to add to the instruction. `None` if it cannot reach.
    pub fn bits_for(self, distance: i64) -> Option<u32> {
        let (_, parts, step) = self.layout();
        let steps = distance >> step;
        let is_exact = steps << step == distance && fits_signed(steps, width(parts));
        is_exact.then(|| scatter(parts, steps as u32))
    }

    /// The distance that an instruction holds.
    pub fn distance_in(self, bits: u32) -> i64 {
        let (_, parts, step) = self.layout();
        sign_extend(gather(parts, bits), width(parts)) << step
    }
}
