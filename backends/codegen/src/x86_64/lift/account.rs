//! Checks that a listing has all that the IR has: each reachable block and edge, and each call, store, and volatile or
//! atomic access in its block.
//!
//! It walks both graphs at once. A block of the IR owns the listing's blocks from an edge into it up to the exit that
//! comes from its terminator, and that exit must lead where the terminator does.

use crate::error::Fault;
use crate::x86_64::assumptions::takes_two_jumps;
use crate::x86_64::disguise::{Notes, float_test};
use crate::x86_64::inst::{Area, Inst, Op, Place, Special};
use crate::x86_64::listing::{BlockId, Exit, Listing};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, Function, Opcode};
use cranelift_codegen::packed_option::PackedOption;
use iced_x86::ConditionCode;
use smallvec::SmallVec;

struct Accountant<'a> {
    func: &'a Function,
    notes: &'a Notes,
    listing: &'a Listing,
    owners: SecondaryMap<BlockId, PackedOption<ir::Block>>,
    pending: Vec<(BlockId, ir::Block)>,
    progress: SecondaryMap<ir::Block, Progress>,
    /// The effects that have not been found yet.
    is_owed: SecondaryMap<ir::Inst, bool>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Unreached,
    Entered,
    Left,
}

type Checked = Result<(), String>;

pub fn account(func: &Function, notes: &Notes, listing: &Listing) -> Result<(), Fault> {
    let mut accountant = Accountant {
        func,
        notes,
        listing,
        owners: SecondaryMap::with_capacity(listing.blocks.len()),
        pending: Vec::new(),
        progress: SecondaryMap::with_capacity(func.dfg.num_blocks()),
        is_owed: SecondaryMap::with_capacity(func.dfg.num_insts()),
    };
    accountant.run().map_err(|reason| Fault::internal(format!("the machine code does not match the IR: {reason}")))
}

impl Accountant<'_> {
    fn run(&mut self) -> Checked {
        self.notes.effects.iter().for_each(|&effect| self.is_owed[effect] = true);
        let entry = self.func.layout.entry_block().ok_or("the function has no block")?;
        self.claim(self.listing.entry(), entry)?;
        while let Some((block, owner)) = self.pending.pop() {
            self.find_effects(block, owner);
            self.follow_exit(block, owner)?;
        }
        if let Some((block, _)) = self.progress.iter().find(|&(_, &progress)| progress == Progress::Entered) {
            return Err(format!("{block} has no end"));
        }
        self.check_listed()?;
        for &effect in self.notes.effects.iter().filter(|&&effect| self.is_owed[effect]) {
            if self.func.layout.inst_block(effect).is_some_and(|block| self.progress[block] != Progress::Unreached) {
                return Err(format!("'{}' is missing", self.func.dfg.display_inst(effect)));
            }
        }
        Ok(())
    }

    /// Only the blocks in the listing's order are emitted. This uses the owners up.
    fn check_listed(&mut self) -> Checked {
        for &block in &self.listing.order {
            self.owners[block] = None.into();
        }
        match self.owners.values().find_map(|owner| owner.expand()) {
            Some(owner) => Err(format!("a part of {owner} is not listed")),
            None => Ok(()),
        }
    }

    fn claim(&mut self, block: BlockId, owner: ir::Block) -> Checked {
        match self.owners[block].expand() {
            Some(known) if known == owner => return Ok(()),
            Some(known) => return Err(format!("an edge to {owner} leads to {known}")),
            None => self.owners[block] = owner.into(),
        }
        if self.progress[owner] == Progress::Unreached {
            self.progress[owner] = Progress::Entered;
        }
        self.pending.push((block, owner));
        Ok(())
    }

    fn find_effects(&mut self, block: BlockId, owner: ir::Block) {
        for inst in &self.listing.blocks[block].insts {
            if let Some(origin) = inst.origin.expand()
                && self.is_owed[origin]
                && self.performs(inst, origin)
                && self.func.layout.inst_block(origin) == Some(owner)
            {
                self.is_owed[origin] = false;
            }
        }
    }

    /// The moves of Cranelift's allocator may have any origin, and do not count.
    fn performs(&self, inst: &Inst, effect: ir::Inst) -> bool {
        if let Some(operation) = self.notes.insts[effect].operation.expand() {
            let is_own_move = |own: &Inst| own.address == inst.address && own.memory_operand().is_some();
            let is_same = |own: &Inst| own.op == inst.op && (inst.op != Op::Mov || is_own_move(own));
            return self.notes.code_of(operation).iter().any(is_same);
        }
        let opcode = self.func.dfg.insts[effect].opcode();
        let is_spill = inst.address.place == Place::Frame(Area::Spills) && inst.address.offset >= 0;
        match (inst.op, inst.memory_operand()) {
            (Op::Bytes(bytes), _) => bytes.accesses_memory,
            (Op::Other(_), None) => matches!(opcode, Opcode::Fence | Opcode::Debugtrap),
            (Op::Lea, _) | (_, None) => false,
            (_, Some(operand)) => !is_spill && (inst.role(operand).writes() || !opcode.can_store()),
        }
    }

    fn follow_exit(&mut self, id: BlockId, owner: ir::Block) -> Checked {
        let (func, listing) = (self.func, self.listing);
        let block = &listing.blocks[id];
        let Some(terminator) = block.origin.expand().filter(|&origin| func.dfg.insts[origin].opcode().is_terminator())
        else {
            return self.stay_within(id, owner);
        };
        if func.layout.last_inst(owner) != Some(terminator) {
            return Err(format!("an edge to {owner} leads to another block"));
        }
        self.progress[owner] = Progress::Left;
        let mut expected: SmallVec<[ir::Block; 2]> = func.block_successors(owner).collect();
        match (func.dfg.insts[terminator].opcode(), block.exit) {
            (Opcode::Return | Opcode::Trap, Exit::End) | (Opcode::Jump | Opcode::BrTable, Exit::Jump(_)) => {}
            (Opcode::Brif, Exit::Branch { condition, .. }) => {
                let test = float_test(&func.dfg, terminator).map(|(_, test)| test);
                let jumps_if_unequal = test == Some(FloatCC::Equal);
                if self.notes.insts[terminator].is_swapped != jumps_if_unequal {
                    expected.reverse();
                }
                let is_first_of_two = test.is_some_and(takes_two_jumps) && condition == ConditionCode::p;
                if is_first_of_two {
                    expected[1] = owner;
                }
            }
            // The default comes first.
            (Opcode::BrTable, Exit::Branch { .. }) => expected = [expected[0], owner].into(),
            (Opcode::BrTable, Exit::Table(_)) => _ = expected.remove(0),
            _ => return Err(format!("{owner} ends in the wrong way")),
        }
        if expected.len() != listing.successors(id).len() {
            return Err(format!("{owner} has the wrong number of edges"));
        }
        listing.successors(id).iter().zip(expected).try_for_each(|(&next, owner)| self.claim(next, owner))
    }

    /// For an exit that one of the block's other instructions needs.
    fn stay_within(&mut self, id: BlockId, owner: ir::Block) -> Checked {
        let listing = self.listing;
        let ends_with = |special| listing.blocks[id].insts.last().is_some_and(|last| last.is(special));
        if ends_with(Special::TailCall) {
            self.progress[owner] = Progress::Left;
        } else if listing.blocks[id].exit == Exit::End && !ends_with(Special::Trap) {
            return Err(format!("{owner} stops short"));
        }
        listing.successors(id).iter().try_for_each(|&next| self.claim(next, owner))
    }
}
