//! A function's machine code, as a graph of blocks with no prologue or epilogue.

use super::asm::Template;
use super::chance::{Chance, Profile};
use super::inst::{Address, Inst, Op};
use super::registers::RegSet;
use cranelift_codegen::entity::{EntityRef, PrimaryMap, entity_impl};
use cranelift_codegen::ir;
use cranelift_codegen::isa::CallConv;
use cranelift_codegen::packed_option::PackedOption;
use gantry_ir::SymbolId;
use iced_x86::ConditionCode;

pub use crate::flow::BlockId;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TableId(u32);
entity_impl!(TableId, "table");

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct ConstantId(u32);
entity_impl!(ConstantId, "constant");

pub struct Listing {
    pub blocks: PrimaryMap<BlockId, Block>,
    /// The blocks to emit. Nothing jumps to the first.
    pub order: Vec<BlockId>,
    /// It and the blocks after it go to the function's cold part.
    pub first_cold: Option<BlockId>,
    pub profile: Option<Profile>,
    pub tables: PrimaryMap<TableId, Table>,
    pub constants: Constants,
    pub statements: Vec<Template>,
    /// The code that no pass will look at and that needs no change.
    pub bytes: Vec<u8>,
    pub needs: FrameNeeds,
    pub allocation: Allocation,
    /// Real and virtual.
    pub reg_count: usize,
    /// The register allocator gave up on some of its work, to keep its time in proportion.
    pub exceeds_budget: bool,
}

/// Who chose the registers.
#[derive(Clone, Copy, PartialEq)]
pub enum Allocation {
    Cranelift,
    Virtual,
    Gantry,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub insts: Vec<Inst>,
    pub exit: Exit,
    /// Where the exit comes from.
    pub origin: PackedOption<ir::Inst>,
    /// Known to run rarely.
    pub is_cold: bool,
    pub is_aligned: bool,
    /// It leads to an early return, and should get no register that must be saved.
    pub is_early: bool,
    /// It starts before the prologue has run.
    pub is_frameless: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Exit {
    /// The last instruction leaves the function, or control never gets past it.
    #[default]
    End,
    Jump(BlockId),
    Branch {
        condition: ConditionCode,
        targets: [BlockId; 2],
        chance: Chance,
    },
    /// The last instruction jumps through this table.
    Table(TableId),
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    pub entries: Vec<BlockId>,
    /// One for each entry, or none.
    pub weights: Vec<u64>,
    /// If there are any, each entry is where one of these is, and the table itself is not needed.
    pub labels: Vec<SymbolId>,
}

/// The read-only data that instructions load.
#[derive(Default)]
pub struct Constants {
    pub all: PrimaryMap<ConstantId, Box<[u8]>>,
    numbers: rustc_hash::FxHashMap<Box<[u8]>, ConstantId>,
}

/// What the frame must hold. The sizes are in bytes.
#[derive(Clone, Debug)]
pub struct FrameNeeds {
    pub convention: CallConv,
    /// Those of the locals and of the spills that lie below their offset 0, and those from there up.
    pub locals: (u32, u32),
    pub spills: (u32, u32),
    pub outgoing: u32,
    pub frame_pointer: bool,
    /// Whether the stack pointer moves after the prologue.
    pub is_dynamic: bool,
    /// What the stack pointer must be a multiple of. More than 16 needs the frame pointer.
    pub alignment: u32,
    /// That of the widest vector in a register.
    pub vector_size: u8,
    /// Those that the function may use.
    pub registers: RegSet,
    /// The cell of its chain of handlers, which is the highest of the locals.
    pub chain: Option<Address>,
}

impl Block {
    /// Adds an instruction that leaves the flags alone, as late as it can run.
    pub fn append(&mut self, inst: Inst) {
        self.insts.insert(self.insts.len() - usize::from(matches!(self.exit, Exit::Table(_))), inst);
    }

    pub fn sweep(&mut self) {
        self.insts.retain(|inst| inst.op != Op::Deleted);
    }
}

impl Constants {
    pub fn intern(&mut self, bytes: &[u8]) -> ConstantId {
        *self.numbers.entry(bytes.into()).or_insert_with(|| self.all.push(bytes.into()))
    }
}

impl Listing {
    pub fn entry(&self) -> BlockId {
        self.order[0]
    }

    /// A table's may repeat.
    pub fn successors(&self, block: BlockId) -> &[BlockId] {
        match &self.blocks[block].exit {
            Exit::End => &[],
            Exit::Jump(target) => std::slice::from_ref(target),
            Exit::Branch { targets, .. } => targets,
            Exit::Table(table) => &self.tables[*table].entries,
        }
    }

    pub fn successors_mut(&mut self, block: BlockId) -> &mut [BlockId] {
        match &mut self.blocks[block].exit {
            Exit::End => &mut [],
            Exit::Jump(target) => std::slice::from_mut(target),
            Exit::Branch { targets, .. } => targets,
            Exit::Table(table) => &mut self.tables[*table].entries,
        }
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.order.iter().flat_map(|&block| &self.blocks[block].insts)
    }

    /// Sends each jump to an empty block on to where that leads, and drops the blocks that nothing reaches.
    pub fn skip_empty_blocks(&mut self) {
        let mut is_reached = vec![false; self.blocks.len()];
        let mut pending = vec![self.entry()];
        is_reached[self.entry().index()] = true;
        while let Some(block) = pending.pop() {
            for index in 0..self.successors(block).len() {
                let target = self.destination(self.successors(block)[index]);
                self.successors_mut(block)[index] = target;
                if !std::mem::replace(&mut is_reached[target.index()], true) {
                    pending.push(target);
                }
            }
            if let Exit::Branch { targets: [taken, other], .. } = self.blocks[block].exit
                && taken == other
            {
                self.blocks[block].exit = Exit::Jump(taken);
            }
        }
        self.order.retain(|block| is_reached[block.index()]);
    }

    fn destination(&self, block: BlockId) -> BlockId {
        /// Also ends the search in an empty loop.
        const LONGEST_CHAIN: usize = 16;
        let next = |&block: &BlockId| match self.blocks[block].exit {
            Exit::Jump(target) if self.blocks[block].insts.is_empty() => Some(target),
            _ => None,
        };
        std::iter::successors(Some(block), next).take(LONGEST_CHAIN).last().unwrap_or(block)
    }
}

pub fn negate(condition: ConditionCode) -> ConditionCode {
    // The conditions come in opposite pairs, after `None`.
    ConditionCode::try_from(((condition as usize - 1) ^ 1) + 1).expect("each condition has its opposite")
}
