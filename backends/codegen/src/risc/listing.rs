//! A function's machine code, as a graph of blocks with no prologue or epilogue.

use super::Processor;
use super::asm::Template;
use super::inst::{Inst, Op, Operand, Role, Spot};
use super::registers::{Reg, RegSet};
use crate::flow::BlockId;
use crate::flow::chance::{Chance, Profile};
use cranelift_codegen::entity::{EntitySet, PrimaryMap};
use cranelift_codegen::ir::Value;
use gantry_ir::SymbolId;
use smallvec::SmallVec;

pub struct Listing {
    pub processor: &'static Processor,
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The blocks to emit. Nothing jumps to the first.
    pub order: Vec<BlockId>,
    pub profile: Option<Profile>,
    pub literals: Vec<Box<[u8]>>,
    /// Code that must stay as it is, and whose branches stay within it.
    pub runs: Vec<Box<[u32]>>,
    pub statements: Vec<Template>,
    pub needs: FrameNeeds,
    /// Those that the caller gives with the sign extended from 32 bits.
    pub extended_arguments: RegSet,
    /// What a debugger can find at the entry.
    pub parameters: Vec<(Value, Spot)>,
    /// One more than the highest index of a register.
    pub reg_count: usize,
    /// The register allocator gave up on some of its work, to keep its time in proportion.
    pub exceeds_budget: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    /// The last one ends the block, and no other does.
    pub insts: Vec<Inst>,
    /// A table's may repeat.
    pub successors: SmallVec<[BlockId; 2]>,
    pub chance: Chance,
    /// For a table, one for each successor, or none.
    pub weights: Vec<u64>,
    /// The labels of the source that are here, and whose addresses are taken.
    pub labels: Vec<SymbolId>,
    pub is_cold: bool,
    /// It leads to an early return, and should get no register that must be saved.
    pub is_early: bool,
    /// It starts before the prologue has run.
    pub is_frameless: bool,
    /// It starts with the prologue.
    pub opens_frame: bool,
}

/// What the frame must hold. The sizes are in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct FrameNeeds {
    pub outgoing: i64,
    pub spills: i64,
    /// The first so many of those are Cranelift's.
    pub lifted_spills: i64,
    pub locals: i64,
    /// Whether the argument registers go just below the arguments on the stack.
    pub saves_arguments: bool,
    pub frame_pointer: bool,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
    /// Whether any value takes more than the half of a vector register that calls preserve.
    pub has_wide_floats: bool,
    /// No register keeps a value until a call's second return.
    pub returns_twice: bool,
    /// It saves nothing.
    pub is_naked: bool,
    /// Those of global variables, which are neither assigned nor saved.
    pub reserved: RegSet,
}

impl Block {
    pub fn exit(&self) -> &Inst {
        self.insts.last().expect("a block has an end")
    }

    pub fn exit_mut(&mut self) -> &mut Inst {
        self.insts.last_mut().expect("a block has an end")
    }

    pub fn jump_to(&mut self, target: BlockId) {
        self.exit_mut().become_like(Inst::new(Op::Jump));
        self.successors = SmallVec::from_slice(&[target]);
    }

    pub fn sweep(&mut self) {
        let mut carried = Vec::new();
        self.insts.retain_mut(|inst| {
            if inst.op == Op::Deleted {
                carried.append(&mut inst.sightings);
            } else if !carried.is_empty() {
                inst.sightings.append(&mut carried);
            }
            inst.op != Op::Deleted
        });
    }
}

impl Listing {
    pub fn add_block(&mut self, insts: Vec<Inst>, successors: &[BlockId]) -> BlockId {
        let block = self.blocks.push(Block { insts, successors: successors.into(), ..Block::default() });
        self.order.push(block);
        block
    }

    /// A block that is not in the order has none.
    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.values().flat_map(|block| &block.insts)
    }

    pub fn insts_mut(&mut self) -> impl Iterator<Item = &mut Inst> {
        self.blocks.values_mut().flat_map(|block| &mut block.insts)
    }

    /// How many operands read each register.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.reg_count];
        self.insts().flat_map(Inst::reads).for_each(|reg| counts[reg.index()] += 1);
        counts
    }

    pub fn sweep(&mut self) {
        self.blocks.values_mut().for_each(Block::sweep);
    }

    /// These blocks, and all that they lead to.
    pub fn reached_from(&self, mut pending: Vec<BlockId>) -> EntitySet<BlockId> {
        let mut reached = EntitySet::new();
        while let Some(block) = pending.pop() {
            if reached.insert(block) {
                pending.extend(&self.blocks[block].successors);
            }
        }
        reached
    }

    pub fn drop_unreachable(&mut self) {
        let reached = self.reached_from(vec![self.order[0]]);
        for block in self.order.extract_if(.., |block| !reached.contains(*block)) {
            self.blocks[block] = Block::default();
        }
    }

    pub fn clobbered_by_calls(&self) -> RegSet {
        if self.needs.returns_twice {
            return RegSet::ALL;
        }
        let clobbered = RegSet::ALL - self.processor.preserved;
        if self.needs.has_wide_floats { clobbered | RegSet::FLOATS } else { clobbered }
    }

    /// The bytes of a register that may matter.
    pub fn width_of(&self, reg: Reg) -> u8 {
        if reg.is_float() && self.needs.has_wide_floats { 16 } else { 8 }
    }

    /// The registers that an operand cannot have.
    pub fn unsuitable_for(&self, inst: &Inst, operand: &Operand) -> RegSet {
        match inst.op {
            Op::Assembly(number) => {
                let early =
                    inst.operands.iter().filter(|other| other.role == Role::Early && other.seat != operand.seat);
                let taken = early.fold(inst.clobbers, |taken, other| taken | other.reg);
                taken | self.statements[number as usize].unsuitable(operand.seat)
            }
            // The epilogue comes between the operand and the jump.
            Op::TailCall(None) if operand.reg == inst.last() => self.processor.preserved,
            _ => RegSet::EMPTY,
        }
    }

    /// All that an instruction destroys besides its results.
    pub fn clobbered_by(&self, inst: &Inst) -> RegSet {
        if inst.calls() { self.clobbered_by_calls() } else { inst.clobbers }
    }
}
