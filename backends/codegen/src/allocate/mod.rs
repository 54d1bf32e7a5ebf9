//! Gantry's register allocator, for every processor.
//!
//! Cranelift's own allocators know nothing of how often a block runs, never use the frame pointer, and can neither
//! recompute a constant nor read a spilled value where it lies. So each back end turns their registers and spill slots
//! back into values, and joins those that copies connect. `ranges` finds where each value is live. `assign` gives
//! out registers, the longest range first, letting a busier range evict an idler one, much as LLVM's greedy allocator
//! does. A range that gets none is cut up by `split` and `region`. `rewrite` puts the result into the code.
//!
//! Until then, no real register may be live from one block to another.

mod assign;
mod occupancy;
pub mod ranges;
mod region;
mod rewrite;
mod slots;
mod split;

pub use rewrite::{Location, Places};

use crate::Goal;
use crate::flow::Flow;
use crate::listing::{Code, RegSet};
use ranges::{Point, Points, Value, Values};

/// A listing with virtual registers. A slot is known by its offset among the allocator's own.
pub trait Allocatable: Code + Sized {
    fn supply(&self) -> Supply<Self::Reg>;

    /// The registers are of one class. Those that a callee keeps come last.
    fn in_order_of_preference(&self, regs: RegSet<Self::Reg>) -> impl Iterator<Item = Self::Reg>;

    /// Those that the instruction reads, and those that it changes.
    fn real_registers(&self, inst: &Self::Inst) -> (RegSet<Self::Reg>, RegSet<Self::Reg>);

    /// Two registers that had better be the same, and how much that saves in copies.
    fn affinity(inst: &Self::Inst) -> Option<(Self::Reg, Self::Reg, f32)>;

    /// The registers that will not do for a value that is fetched for this instruction alone.
    fn unsuitable(&self, inst: &Self::Inst, value: &Value<Self::Reg>) -> RegSet<Self::Reg>;

    /// Whether the instruction can take the value from its slot or, given its recipe, from where that loads it.
    fn works_in_memory(inst: &Self::Inst, value: &Value<Self::Reg>, recipe: Option<&Self::Inst>) -> bool;

    fn copy(to: Self::Reg, from: Self::Reg, width: u8) -> Self::Inst;

    fn load(&self, to: Self::Reg, slot: u32, width: u8) -> Self::Inst;

    fn store(&self, slot: u32, from: Self::Reg, width: u8) -> Self::Inst;

    /// Repeats the definition of a constant, for another register.
    fn remake(recipe: &Self::Inst, to: Self::Reg) -> Self::Inst;

    /// The instruction with its operands in their places, if it is still needed.
    fn settle(&self, inst: Self::Inst, at: Point, places: &Places<Self>) -> Option<Self::Inst>;
}

/// What there is to give out. The costs are in loads.
#[derive(Clone, Copy)]
pub struct Supply<R: Copy> {
    pub usable: RegSet<R>,
    /// By calls, so that the function must save those that it uses.
    pub preserved: RegSet<R>,
    /// Of saving one of those and restoring it.
    pub saving_cost: f32,
    /// Of making a constant again.
    pub remaking_cost: f32,
    /// Whether the first registers make for shorter instructions, and so should go to the values that are named most.
    pub has_short_registers: bool,
    /// Whether values that are never live together may have one slot.
    pub shares_slots: bool,
}

/// The instruction that reads at this point needs more registers than there are.
pub struct Shortage(pub Point);

/// Leaves only real registers in the listing.
pub fn allocate<'a, L: Allocatable>(
    listing: &mut L,
    flow: &Flow,
    points: &Points,
    values: &'a Values<L::Reg>,
    goal: Option<Goal>,
) -> Result<Places<'a, L>, Shortage> {
    let assignment = assign::assign(&*listing, flow, points, values, goal)?;
    Ok(rewrite::rewrite(listing, flow, points, values, &assignment))
}
