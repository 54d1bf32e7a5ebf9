//! An instruction, in the form that the steps after Cranelift edit. The common integer operations are spelled out;
//! of any other, only its effect on registers is known.

mod address;
mod effects;
mod evex;

pub use crate::listing::Role;
pub use address::{Address, Area, Place};

use super::registers::{Reg, RegSet};
use cranelift_codegen::ir;
use cranelift_codegen::packed_option::PackedOption;
use iced_x86::{Code, ConditionCode, RoundingControl};
use std::num::NonZeroU8;

pub const OPERAND_COUNT: usize = 5;
pub const MASK: usize = 4;

#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Op,
    /// The operands' size in bytes. An operation on 4 bytes clears the upper half of its register; after one on fewer,
    /// nothing may rely on the rest. A call, a return or inline assembly has the size of its widest vector, if that is wide.
    pub size: u8,
    /// In Intel's order, with the destination first. The mask of AVX-512 is at [`MASK`].
    pub operands: [Operand; OPERAND_COUNT],
    /// What [`Operand::Memory`] stands for, or a direct call's target.
    pub address: Address,
    /// What [`Operand::Immediate`] stands for, with its sign extended.
    pub immediate: i64,
    /// A volatile or atomic load, which keeps its place and its size.
    pub is_pinned: bool,
    /// Only for line marks, so that `-g` cannot change the code.
    pub origin: PackedOption<ir::Inst>,
    /// Only for finding variables, likewise.
    pub tag: PackedOption<Tag>,
}

/// Tells an instruction again after the passes have moved, copied or reshaped it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tag(u32);
cranelift_codegen::entity::entity_impl!(Tag, "tag");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    None,
    Reg(Reg),
    Memory,
    Immediate,
    X87(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// Holds the place of an instruction that a pass has removed, until that pass ends.
    Deleted,
    /// With a size from 16 up, for vector registers.
    Mov,
    /// By `xor`, which in a general register changes the flags.
    Zero,
    /// Sets every bit. In a general register it does so by `or`, which changes the flags.
    Ones,
    Lea,
    /// From this many bytes, 1 or 2.
    Movzx(u8),
    Movsx(u8),
    Alu(Alu),
    Cmp,
    Test,
    /// By an immediate, or by `cl` if there is no second operand.
    Shift(Shift),
    /// Unlike an addition, these leave the carry flag alone.
    Inc,
    Dec,
    Neg,
    Not,
    Imul,
    ImulImmediate,
    Set(ConditionCode),
    Cmov(ConditionCode),
    Other(Form),
    /// Never moved or removed. It reads its operands, and changes the flags.
    Special(Special, Fixed),
    /// Cranelift's own code, undecoded. No pass runs on a listing that has some.
    Bytes(Bytes),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alu {
    Add,
    Sub,
    And,
    Or,
    Xor,
    Adc,
    Sbb,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Shift {
    Shl,
    Shr,
    Sar,
    Rol,
    Ror,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Special {
    /// To its operand, or with none to its address. The immediate is 1 if the branch is not tracked.
    Call,
    /// The same after the epilogue. A register operand is always `r11`, and is left out.
    TailCall,
    Return,
    /// Stands where the frame is set up, if that is not at the start.
    Prologue,
    /// To one of the entries of the block's table.
    Jump,
    Trap,
    /// No code, but no access to memory moves past it.
    Barrier,
    /// ELF's general-dynamic sequence, for the symbol in the address.
    ThreadLocalCall,
    /// The immediate is the statement's number.
    Assembly,
    /// Lowers the stack pointer by `rax`, touching each page.
    GrowStack,
    /// Copies the stack pointer to `rax`.
    SaveStack,
    RestoreStack,
    /// `rep movsb`
    CopyBytes,
    /// No code, but the symbol in the address is defined here.
    Label,
    /// `__builtin_setjmp`, with the buffer in `rcx` and the result in `rax`.
    SetJump,
    LongJump,
    /// `vzeroupper`
    ClearUpperHalves,
}

/// A stretch of the listing's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Bytes {
    pub start: u32,
    pub length: u32,
    /// Among them are all that it changes and that a function must save.
    pub may_change: RegSet,
    pub accesses_memory: bool,
}

/// The real registers that an instruction uses besides its operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Fixed {
    pub reads: RegSet,
    pub writes: RegSet,
    /// Left with nothing of use.
    pub clobbers: RegSet,
    /// A bit for each general register of which it reads no more than four bytes.
    pub narrow_reads: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Form {
    pub code: Code,
    /// The size of each register operand.
    pub sizes: [u8; OPERAND_COUNT],
    /// The size of an index that is a vector.
    pub index_size: u8,
    /// A bit for each operand.
    pub reads: u8,
    pub writes: u8,
    /// A bit for each of the first eight general registers, with `xmm0` in the stack pointer's place.
    pub fixed_reads: u8,
    pub fixed_writes: u8,
    pub reads_flags: bool,
    pub writes_flags: bool,
    pub is_locked: bool,
    /// It faults if its operand in memory is not aligned to 16 bytes.
    pub needs_alignment: bool,
    /// The register operand that could as well be in memory, and its size there.
    pub in_memory: Option<(u8, NonZeroU8)>,
    pub immediate_kind: iced_x86::OpKind,
    /// Cranelift chose it, so only the lowest lane of a scalar operation's result means anything.
    pub is_lifted: bool,
    /// It has an encoding that reaches all 32 vector registers.
    pub is_extensible: bool,
    /// The lanes that its mask leaves out become zero.
    pub zeroes: bool,
    pub rounding: RoundingControl,
    pub suppresses_exceptions: bool,
}

impl From<Reg> for Operand {
    fn from(reg: Reg) -> Operand {
        Operand::Reg(reg)
    }
}

impl Operand {
    pub fn reg(self) -> Option<Reg> {
        if let Operand::Reg(reg) = self { Some(reg) } else { None }
    }
}

impl Inst {
    pub fn new(op: Op, size: u8, first: impl Into<Operand>, second: impl Into<Operand>) -> Inst {
        let operands = [first.into(), second.into(), Operand::None, Operand::None, Operand::None];
        let (origin, tag) = (None.into(), None.into());
        Inst { op, size, operands, address: Address::NONE, immediate: 0, is_pinned: false, origin, tag }
    }

    pub fn deleted() -> Inst {
        Inst::new(Op::Deleted, 0, Operand::None, Operand::None)
    }

    pub fn special(special: Special, fixed: Fixed) -> Inst {
        Inst::new(Op::Special(special, fixed), 8, Operand::None, Operand::None)
    }

    pub fn copy(to: Reg, from: Reg) -> Inst {
        Inst::new(Op::Mov, to.width(), to, from)
    }

    pub fn copy_sized(to: Reg, from: Reg, size: u8) -> Inst {
        Inst::new(Op::Mov, size.max(to.width()), to, from)
    }

    pub fn constant(to: Reg, value: i64) -> Inst {
        Inst { immediate: value, ..Inst::new(Op::Mov, 8, to, Operand::Immediate) }
    }

    pub fn load(to: Reg, address: Address) -> Inst {
        Inst::new(Op::Mov, to.width(), to, Operand::Memory).at(address)
    }

    pub fn store(address: Address, from: Reg) -> Inst {
        Inst::new(Op::Mov, from.width(), Operand::Memory, from).at(address)
    }

    pub fn lea(to: Reg, address: Address) -> Inst {
        Inst::new(Op::Lea, 8, to, Operand::Memory).at(address)
    }

    pub fn with_immediate(op: Op, size: u8, first: impl Into<Operand>, immediate: i64) -> Inst {
        Inst { immediate, ..Inst::new(op, size, first, Operand::Immediate) }
    }

    pub fn at(self, address: Address) -> Inst {
        Inst { address, ..self }
    }

    pub fn like(self, model: &Inst) -> Inst {
        Inst { origin: model.origin, tag: model.tag, ..self }
    }

    pub fn is(&self, wanted: Special) -> bool {
        matches!(self.op, Op::Special(special, _) if special == wanted)
    }

    /// The destination and the source of a copy of a whole register.
    pub fn as_copy(&self) -> Option<(Reg, Reg)> {
        match (self.op, self.operands) {
            (Op::Mov, [Operand::Reg(to), Operand::Reg(from), ..]) if self.size >= 8 => Some((to, from)),
            _ => None,
        }
    }

    pub fn does_the_same_as(&self, other: &Inst) -> bool {
        let key = |inst: &Inst| (inst.op, inst.size, inst.operands, inst.address, inst.immediate);
        key(self) == key(other)
    }

    pub fn memory_operand(&self) -> Option<usize> {
        self.operands.iter().position(|&operand| operand == Operand::Memory)
    }
}
