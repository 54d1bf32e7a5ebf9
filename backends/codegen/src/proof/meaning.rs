//! What an instruction does, apart from where its values are kept.

use super::Cell;
use crate::flow::BlockId;
use crate::listing::{Code, RegSet, Role};
use cranelift_codegen::ir;
use smallvec::SmallVec;
use std::hash::Hash;

pub trait Provable: Code + Sized {
    /// What tells the values apart that an instruction gives wherever it runs.
    type Constant: Copy + Eq + Hash;
    /// Two instructions with the same one compute the same from the same inputs.
    type Operation: PartialEq;

    /// Whether the code may read a register that holds nothing, where the contents do not matter.
    const READS_UNSET_REGISTERS: bool;

    fn register_name(index: usize) -> String;

    /// Those that hold something when the function starts.
    fn entry_registers(&self) -> RegSet<Self::Reg>;

    /// The number of the condition, if the block's exit tests the flags and is no instruction.
    fn flag_test(&self, block: BlockId) -> Option<u8>;

    fn origin(inst: &Self::Inst) -> Option<ir::Inst>;

    fn set_origin(inst: &mut Self::Inst, origin: Option<ir::Inst>);

    /// Visits what the instruction reads, and then what it changes.
    fn visit_cells(&self, inst: &Self::Inst, visit: impl FnMut(Cell, Role));

    /// Whether it neither moves nor computes anything.
    fn is_idle(inst: &Self::Inst) -> bool;

    /// Whether a step may put it in beside a computation, with that one's origin.
    fn may_be_added(inst: &Self::Inst) -> bool;

    fn as_transfer(&self, inst: &Self::Inst) -> Option<Transfer<Self::Constant>>;

    fn as_computation(&self, inst: &Self::Inst) -> Computation<Self>;
}

/// What a read yields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source<C> {
    Cell(Cell),
    Number(i64),
    Constant(C),
}

/// An instruction that only puts a value somewhere.
pub struct Transfer<C> {
    pub to: Cell,
    pub from: Source<C>,
    pub size: u8,
    pub clobbers_flags: bool,
}

/// Any other instruction.
pub struct Computation<L: Provable> {
    pub operation: L::Operation,
    /// Each with the number of its bytes that matter.
    pub inputs: SmallVec<[(Source<L::Constant>, u8); 6]>,
    /// Whether its two inputs may change places.
    pub commutes: bool,
    /// Each with the number of its bytes that are written.
    pub outputs: SmallVec<[(Cell, u8); 3]>,
    pub clobbers: RegSet<L::Reg>,
    pub writes_flags: bool,
}

impl<C> Transfer<C> {
    /// A narrow move into a register also clears the rest of it.
    pub fn may_extend(&self) -> bool {
        matches!((self.to, &self.from), (Cell::Reg(_), Source::Cell(_))) && self.size < 8
    }
}
