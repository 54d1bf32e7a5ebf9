//! Branches and jump tables.

use super::{Control, Lifter};
use crate::error::Fault;
use crate::x86_64::assumptions::mismatch;
use crate::x86_64::assumptions::sequences::{self, TableJump, UD2};
use crate::x86_64::chance::Chance;
use crate::x86_64::decode::decode;
use crate::x86_64::disguise::float_test;
use crate::x86_64::inst::{Address, Fixed, Inst, Op, Place, Special};
use crate::x86_64::listing::{Block, BlockId, Exit, Table};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{InstructionData, Opcode};
use gantry_ir::InstFlags;
use iced_x86::{ConditionCode, Instruction, OpKind};

const JMP: u8 = 0xe9;

impl Lifter<'_> {
    pub(super) fn lift_branch(&mut self, jump: &Instruction) -> Result<Control, Fault> {
        let guard = match self.source().map(|source| source.opcode()) {
            Some(Opcode::Sdiv) => sequences::zero_divisor(&self.insts, jump, self.bytes),
            Some(Opcode::Srem) => sequences::remainder_by_minus_one(&self.insts, jump, &mut self.decoder),
            Some(Opcode::FcvtToSint) => {
                sequences::conversion_overflow(&self.insts, jump, &mut self.decoder, self.bytes)
            }
            _ => return self.lift_real_branch(jump),
        };
        self.remove(guard.ok_or_else(|| mismatch("the guard of a division or a conversion", jump))?);
        Ok(Control::Continues)
    }

    fn lift_real_branch(&mut self, jump: &Instruction) -> Result<Control, Fault> {
        let (condition, taken) = (jump.condition_code(), self.target(jump)?);
        let is_last = self.comes_from(Opcode::Brif) && self.bytes.get(self.position() as usize) == Some(&JMP);
        if !is_last {
            self.branch(condition, taken, Chance::Unknown);
            return Ok(Control::Continues);
        }
        let otherwise = self.decoder.decode();
        let mut targets = [taken, self.target(&otherwise)?];
        if self.note.is_swapped {
            targets.reverse();
        }
        Ok(self.close(Exit::Branch { condition, targets, chance: self.chance() }))
    }

    /// Ends the block with a branch, and goes on in a new one.
    fn branch(&mut self, condition: ConditionCode, taken: BlockId, chance: Chance) {
        let next = self.blocks.push(Block::default());
        self.close(Exit::Branch { condition, targets: [taken, next], chance });
        self.current = next;
    }

    /// That of the branch's first target, which is the `brif`'s unless it tests floating-point equality.
    fn chance(&self) -> Chance {
        let Some(origin) = self.origin else { return Chance::Unknown };
        let is_reversed = || matches!(float_test(&self.body.func.dfg, origin), Some((_, FloatCC::Equal)));
        let measured = match *self.body.facts.counts.weights(origin) {
            [first, second] if is_reversed() => Chance::of_weights(second, first),
            [first, second] => Chance::of_weights(first, second),
            _ => None,
        };
        measured.unwrap_or_else(|| match self.body.facts.insts[origin].probability {
            0 => Chance::Unknown,
            percent => Chance::Percent(if is_reversed() { 100 - percent } else { percent }),
        })
    }

    fn block_at(&self, offset: u32) -> Option<BlockId> {
        self.starts.binary_search(&offset).ok().map(BlockId::new)
    }

    pub(super) fn target(&mut self, jump: &Instruction) -> Result<BlockId, Fault> {
        if jump.op0_kind() != OpKind::NearBranch64 {
            return Err(mismatch("a jump within the function", jump));
        }
        let offset = jump.near_branch64() as u32;
        if let Some(block) = self.block_at(offset) {
            return Ok(block);
        }
        if offset < self.offset {
            return self.split_at(offset).ok_or_else(|| mismatch("a loop within one block", jump));
        }
        if offset > self.starts[self.starts.len() - 1] && self.bytes[offset as usize..].starts_with(&UD2) {
            return Ok(self.trap_block());
        }
        if let Some(&(_, block)) = self.ahead.iter().find(|&&(known, _)| known == offset) {
            return Ok(block);
        }
        let block = self.blocks.push(Block::default());
        self.ahead.push((offset, block));
        Ok(block)
    }

    /// `None` unless one of the current block's instructions starts there.
    fn split_at(&mut self, offset: u32) -> Option<BlockId> {
        let index = self.offsets.iter().rposition(|&start| start == offset)?;
        let (rest, offsets) = (self.insts.split_off(index), self.offsets.split_off(index));
        let block = self.blocks.push(Block::default());
        self.close(Exit::Jump(block));
        (self.current, self.insts, self.offsets) = (block, rest, offsets);
        Some(block)
    }

    fn trap_block(&mut self) -> BlockId {
        let trap = Inst { origin: self.origin.into(), ..Inst::special(Special::Trap, Fixed::default()) };
        let block = self.blocks.push(Block { insts: vec![trap], ..Block::default() });
        self.traps.push(block);
        block
    }

    pub(super) fn lift_table(&mut self, lea: &Instruction) -> Result<Control, Fault> {
        let unexpected = || mismatch("a jump through a table", lea);
        let (Some(origin), Some(InstructionData::BranchTable { table, .. })) = (self.origin, self.source()) else {
            return Err(unexpected());
        };
        let TableJump { load, mut add } = TableJump::read(lea, &mut self.decoder).ok_or_else(unexpected)?;
        let count = self.body.func.dfg.jump_tables[table].as_slice().len();
        let (entries, default) = self.read_entries(count).ok_or_else(unexpected)?;
        if count == 0 {
            return Ok(self.close(Exit::Jump(default)));
        }
        let (missed, weights) = match self.body.facts.counts.weights(origin) {
            [missed, weights @ ..] if weights.len() == count => (*missed, weights.to_vec()),
            _ => (0, Vec::new()),
        };
        if let Some(jump) = self.note.operation.expand() {
            let labels = self.notes.labels.remove(&origin).unwrap_or_default();
            self.notes.code_of(jump).to_vec().into_iter().for_each(|inst| self.push(inst));
            let table = self.tables.push(Table { entries, weights, labels });
            return Ok(self.close(Exit::Table(table)));
        }
        if !self.body.facts.insts[origin].flags.contains(InstFlags::INDEX_IN_RANGE) {
            let index = load.address.index.ok_or_else(unexpected)?;
            self.push(Inst::with_immediate(Op::Cmp, 4, index, count as i64));
            let measured = Chance::of_weights(missed, weights.iter().copied().fold(0, u64::saturating_add));
            let estimate = Chance::Percent((100 / (count + 1)).max(1) as u8);
            self.branch(ConditionCode::ae, default, measured.unwrap_or(estimate));
        }
        let table = self.tables.push(Table { entries, weights, labels: Vec::new() });
        // Adding to the entry leaves the table's address for the next time.
        add.operands.swap(0, 1);
        let mut jump = Inst::special(Special::Jump, Fixed::default());
        jump.operands[0] = add.operands[0];
        for inst in [decode(lea).at(Address::at(Place::Table(table), 0)), load, add, jump] {
            self.push(inst);
        }
        Ok(self.close(Exit::Table(table)))
    }

    /// Each is a distance from the first, and the default comes last.
    fn read_entries(&self, count: usize) -> Option<(Vec<BlockId>, BlockId)> {
        let start = self.position();
        let words = self.bytes[start as usize..].as_chunks::<4>().0.get(..count + 1)?;
        let entry = |word: &[u8; 4]| self.block_at(start.wrapping_add(u32::from_le_bytes(*word)));
        let mut entries: Vec<BlockId> = words.iter().map(entry).collect::<Option<_>>()?;
        let default = entries.pop()?;
        Some((entries, default))
    }
}
