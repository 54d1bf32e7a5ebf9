//! The instructions of AArch64 and RISC-V.

use crate::{Architecture, Expr};
use gantry_encodings::{InstructionSet, Reach, compressed};

/// One instruction. On RISC-V its low bits say whether it has 16 bits or 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word {
    pub bits: u32,
    /// The type of an ELF relocation, and the address that it puts in a field that is zero here. Layout fills a
    /// [`Reach`] itself if it can.
    pub reference: Option<(u32, Expr)>,
}

/// A RISC-V branch or `jal`, which layout makes as short as it can. A branch that cannot reach skips over a `jal`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Branch {
    /// Its 32-bit form, with a distance of zero.
    pub bits: u32,
    pub may_compress: bool,
    pub target: Expr,
}

/// `None` for x86-64.
pub fn instruction_set(architecture: Architecture) -> Option<InstructionSet> {
    match architecture {
        Architecture::X86_64 => None,
        Architecture::Aarch64 => Some(InstructionSet::Aarch64),
        Architecture::Riscv64 => Some(InstructionSet::Riscv64),
    }
}

impl Word {
    pub fn plain(bits: u32) -> Word {
        Word { bits, reference: None }
    }

    pub fn size(self, architecture: Architecture) -> usize {
        if architecture == Architecture::Riscv64 { compressed::size_of(self.bits).into() } else { 4 }
    }
}

impl Branch {
    /// The most bytes that one can take.
    pub const LONGEST: u64 = 8;
    const JAL: u32 = 0x6f;
    const OPCODE: u32 = 0x7f;
    /// The bit that turns a condition into its opposite.
    const NEGATION: u32 = 1 << 12;

    pub fn reach(self) -> Reach {
        if self.bits & Branch::OPCODE == Branch::JAL { Reach::RiscvJump } else { Reach::RiscvBranch }
    }

    /// The one instruction that goes this far.
    pub(crate) fn direct(self, distance: i64) -> Option<Word> {
        let long = self.bits | self.reach().bits_for(distance)?;
        let short = compressed::compress(long).filter(|_| self.may_compress);
        Some(Word::plain(short.map_or(long, u32::from)))
    }

    /// The form for any distance: perhaps an opposite branch, and then a `jal` whose distance is yet to be put in.
    pub(crate) fn far(self) -> (Option<Word>, u32) {
        if self.reach() == Reach::RiscvJump {
            return (None, self.bits);
        }
        let opposite = Branch { bits: self.bits ^ Branch::NEGATION, ..self };
        let short = opposite.direct(6).filter(|word| compressed::size_of(word.bits) == 2);
        (short.or(opposite.direct(8)), Branch::JAL)
    }

    /// `None` stands for a distance that only the linker knows.
    pub(crate) fn size(self, distance: Option<i64>) -> u64 {
        let size = |word: Word| u64::from(compressed::size_of(word.bits));
        distance.and_then(|distance| self.direct(distance)).map_or_else(|| self.far().0.map_or(0, size) + 4, size)
    }
}
