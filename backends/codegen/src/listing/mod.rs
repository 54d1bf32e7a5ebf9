//! What the shared passes ask of a *listing*: a function's machine code, as a graph of blocks with no prologue or
//! epilogue. x86-64 has one kind of listing, and AArch64 and RISC-V have another.

pub mod held;
pub mod liveness;
mod registers;
mod steps;
pub mod wrap;

pub use registers::{MOST_REAL, RegSet, Register};
pub use steps::{Steps, Watched};

use crate::flow::{BlockId, Graph};

/// No calling convention keeps more bytes of a register across a call.
pub const KEPT_BYTES: u8 = 16;

pub trait Code: Graph {
    type Reg: Register;
    type Inst: Instruction<Reg = Self::Reg>;

    /// One more than the highest index of a register, real or virtual.
    fn reg_count(&self) -> usize;

    fn insts_of(&self, block: BlockId) -> &[Self::Inst];

    fn insts_of_mut(&mut self, block: BlockId) -> &mut Vec<Self::Inst>;

    fn order_mut(&mut self) -> &mut Vec<BlockId>;

    /// Whether it leads to an early return, and should get no register that must be saved.
    fn is_early(&self, block: BlockId) -> bool;

    /// Adds instructions to a block that ends in a plain jump.
    fn append(&mut self, block: BlockId, insts: Vec<Self::Inst>);

    /// A new block, last in the order, that runs the instructions and jumps on.
    fn add_relay(&mut self, insts: Vec<Self::Inst>, to: BlockId) -> BlockId;

    /// Makes a block's edges to `old` lead to `new`.
    fn redirect(&mut self, from: BlockId, old: BlockId, new: BlockId);
}

pub trait Instruction: Clone {
    type Reg;

    /// Visits the registers that it names.
    fn visit(&self, visit: impl FnMut(Self::Reg, Role));

    fn visit_mut(&mut self, visit: impl FnMut(&mut Self::Reg, Role));

    /// The destination and the source of a copy of a whole register.
    fn as_copy(&self) -> Option<(Self::Reg, Self::Reg)>;

    /// Whether it only sets a register, to the same value wherever in the function it runs.
    fn is_constant(&self) -> bool;

    fn calls(&self) -> bool;
}

/// What an instruction does with an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Use,
    Def,
    Both,
    /// Written while the inputs are still needed.
    Early,
}

impl Role {
    pub fn reads(self) -> bool {
        matches!(self, Role::Use | Role::Both)
    }

    pub fn writes(self) -> bool {
        self != Role::Use
    }
}
