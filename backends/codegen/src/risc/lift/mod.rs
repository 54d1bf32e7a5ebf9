//! Turns Cranelift's words into a listing. It follows the branches from the entry, so it never takes the constants
//! among the code for instructions.

mod blocks;
mod calls;
mod frame;

pub use calls::argument_registers;
pub use frame::Slots;

use super::Processor;
use super::inst::{Inst, Op, Role, Seat};
use super::listing::{FrameNeeds, Listing};
use super::operation::Operations;
use super::processor::Step;
use super::registers::Reg;
use super::variables::Sightings;
use super::words::{WORD, Words};
use crate::error::Fault;
use crate::flow::chance::Profile;
use crate::unit::Unit;
use cranelift_codegen::ir::{self, InstructionData, Opcode};
use cranelift_codegen::{CompiledCode, FinalizedMachReloc};
use gantry_ir::{InstFlags, TRAP_UNREACHABLE};
use gantry_machine::Reach;
use smallvec::SmallVec;

/// A place in Cranelift's code.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub all: &'a [u32],
    /// In words, like every place here.
    pub index: usize,
    /// How many entries a table here would have, without its default.
    pub table_length: Option<usize>,
}

/// What a processor makes of the words at a site.
pub struct Decoded {
    /// Each access to the frame is to `Area::Outgoing`, at an offset from Cranelift's stack pointer. What builds or
    /// leaves Cranelift's frame is `Op::Deleted`.
    pub inst: Inst,
    pub length: usize,
    /// Those of the block that it ends.
    pub targets: SmallVec<[usize; 2]>,
    /// What a literal loads, or the words of a run.
    pub data: Vec<u32>,
}

impl Site<'_> {
    /// Zero beyond the end, which no pattern matches.
    pub fn word(&self, ahead: usize) -> u32 {
        self.all.get(self.index + ahead).copied().unwrap_or(0)
    }

    pub fn ahead(self, words: usize) -> Self {
        Site { index: self.index + words, ..self }
    }

    pub fn target(&self, bytes: i64) -> usize {
        self.index.wrapping_add_signed((bytes / i64::from(WORD)) as isize)
    }

    pub fn words_at(&self, index: usize, count: usize) -> Option<Vec<u32>> {
        Some(self.all.get(index..)?.get(..count)?.to_vec())
    }

    /// An atomic loop, from its first word to the branch back to that, as one instruction. `step` decodes one word,
    /// and gives the distance that it may jump. `reach` is that of a conditional branch.
    pub fn atomic_loop(self, step: fn(u32) -> Option<Step>, reach: Reach) -> Option<Decoded> {
        const LONGEST: usize = 64;
        let (mut run, mut branches) = (Inst::new(Op::Run(0)), Vec::new());
        for ahead in 0..LONGEST {
            let (inst, distance) = step(self.word(ahead))?;
            let reads = inst.reads().map(|reg| (reg, Role::Use));
            for (reg, role) in reads.chain(inst.writes().map(|reg| (reg, Role::Early))) {
                match run.operands.iter_mut().find(|operand| operand.reg == reg) {
                    Some(known) if known.role == Role::Use && role == Role::Early => known.role = Role::Both,
                    Some(_) => {}
                    None => run = run.with(reg, role, Seat::Named(reg.number() as u8)),
                }
            }
            let Some(distance) = distance else { continue };
            let target = self.ahead(ahead).target(distance);
            if target != self.index {
                branches.push((ahead, inst.op, target, distance));
                continue;
            }
            let length = ahead + 1;
            let mut data = self.words_at(self.index, length)?;
            // Where a jump follows the loop, Cranelift sends the early exit straight to that one's target.
            branches.retain(|(_, _, target, _)| !(self.index..=self.index + length).contains(target));
            for (position, op, _, distance) in branches {
                if op != Op::Branch || step(self.word(length))?.0.op != Op::Jump {
                    return None;
                }
                let to_end = (length - position) as i64 * i64::from(WORD);
                data[position] ^= reach.bits_for(distance)? ^ reach.bits_for(to_end)?;
            }
            return Some(Decoded { data, ..Decoded::new(run, length) });
        }
        None
    }
}

impl Decoded {
    pub fn new(inst: Inst, length: usize) -> Decoded {
        Decoded { inst, length, targets: SmallVec::new(), data: Vec::new() }
    }

    pub fn leading_to(inst: Inst, targets: &[usize]) -> Decoded {
        Decoded { targets: targets.into(), ..Decoded::new(inst, 1) }
    }
}

/// All that the lifter is told.
pub struct Source<'a> {
    pub unit: &'a Unit<'a>,
    pub processor: &'static Processor,
    pub words: &'a Words<'a>,
    pub code: &'a CompiledCode,
    pub slots: Slots,
    /// Whether a call in tail position may become a jump.
    pub may_jump: bool,
}

struct Lifter<'a> {
    source: &'a Source<'a>,
    frame: frame::Map,
    operations: Operations,
    listing: Listing,
    origins: Vec<Option<ir::Inst>>,
    relocations: rustc_hash::FxHashMap<usize, &'a FinalizedMachReloc>,
}

pub fn lift(
    source: &Source,
    mut operations: Operations,
    needs: FrameNeeds,
    sightings: Sightings,
) -> Result<Listing, Fault> {
    let words = source.words;
    let mut origins = vec![None; words.all.len()];
    for (range, inst) in words.origins() {
        origins[(range.start / WORD) as usize..(range.end / WORD) as usize].fill(Some(inst));
    }
    let frame = frame::Map::new(source, operations.cell_count())?;
    let listing = Listing {
        processor: source.processor,
        blocks: Default::default(),
        order: Vec::new(),
        profile: Profile::of(&words.body.facts.counts),
        literals: Vec::new(),
        runs: std::mem::take(&mut operations.runs),
        statements: std::mem::take(&mut operations.statements),
        needs: frame.add_to(needs),
        extended_arguments: calls::extended_registers(source.processor, &words.body.func.signature.params),
        parameters: Vec::new(),
        reg_count: frame.reg_count(),
        exceeds_budget: false,
    };
    let relocations = source.code.buffer.relocs().iter().map(|it| ((it.offset / WORD) as usize, it)).collect();
    let mut lifter = Lifter { source, frame, operations, listing, origins, relocations };
    lifter.form_blocks(sightings)?;
    Ok(lifter.listing)
}

impl Lifter<'_> {
    fn decode(&mut self, index: usize) -> Result<Decoded, Fault> {
        let (all, origin) = (&self.source.words.all, self.origins.get(index).copied().flatten());
        let dfg = &self.source.words.body.func.dfg;
        let table_length = match origin.map(|origin| dfg.insts[origin]) {
            Some(InstructionData::BranchTable { table, .. }) => Some(dfg.jump_tables[table].as_slice().len()),
            _ => None,
        };
        let site = Site { all, index, table_length };
        let decoded = match self.relocations.get(&index) {
            Some(&relocation) => self.decode_relocated(site, relocation, origin),
            None => (self.source.processor.decode)(site).filter(|_| index < all.len()),
        };
        let unexpected = || Fault::internal(format!("Cranelift wrote {:#010x}, which was not expected", site.word(0)));
        let mut decoded = decoded.ok_or_else(unexpected)?;
        self.interpret(&mut decoded, origin).ok_or_else(unexpected)?;
        decoded.inst.is_volatile = origin.is_some_and(|origin| self.is_volatile(origin));
        decoded.inst.origin = origin;
        Ok(decoded)
    }

    /// A load that Cranelift merges into its user, such as an extension, bears that one's number.
    fn is_volatile(&self, origin: ir::Inst) -> bool {
        let body = self.source.words.body;
        let is_marked = |inst: ir::Inst| body.facts.insts[inst].flags.contains(InstFlags::VOLATILE);
        let merged = match body.func.dfg.insts[origin] {
            InstructionData::Unary { arg, .. } => body.func.dfg.value_def(arg).inst(),
            _ => None,
        };
        is_marked(origin) || merged.is_some_and(is_marked)
    }

    /// Adds what only the IR can tell.
    fn interpret(&mut self, decoded: &mut Decoded, origin: Option<ir::Inst>) -> Option<()> {
        let body = self.source.words.body;
        let data = origin.map(|origin| body.func.dfg.insts[origin]);
        let opcode = data.map(|data| data.opcode());
        let is_in_range = |origin: ir::Inst| body.facts.insts[origin].flags.contains(InstFlags::INDEX_IN_RANGE);
        let skips_test = opcode == Some(Opcode::BrTable) && origin.is_some_and(is_in_range);
        let inst = &mut decoded.inst;
        if inst.area().is_some() {
            self.frame.place(inst)?;
        }
        match inst.op {
            Op::Deleted if !matches!(opcode, None | Some(Opcode::Return)) => return None,
            Op::Call(_) => self.add_call_operands(inst, origin?)?,
            Op::Return => calls::add_results(self.source.processor, inst, &body.func.signature),
            Op::Literal(_) => {
                inst.op = Op::Literal(self.listing.literals.len() as u32);
                self.listing.literals.push(decoded.data.iter().flat_map(|word| word.to_le_bytes()).collect());
            }
            Op::Run(_) => {
                inst.op = Op::Run(self.listing.runs.len() as u32);
                self.listing.runs.push(decoded.data[..].into());
            }
            Op::Trap if data.and_then(|data| data.trap_code()) == Some(TRAP_UNREACHABLE) => {
                inst.op = Op::Unreachable;
            }
            Op::Table if self.operations.dispatches.contains_key(&origin?) => {
                *inst = Inst::new(Op::JumpTo).with(Operations::cell(0, false), Role::Use, Seat::Listed);
            }
            Op::Branch if skips_test => {
                *inst = Inst::new(Op::Jump);
                decoded.targets.truncate(1);
            }
            // C leaves undefined what Cranelift's tests around a division trap on.
            Op::Branch if opcode.is_some_and(divides) => {
                let is_trap = |&target: &usize| self.leads_to_trap(target);
                if let Some(trap) = decoded.targets.iter().position(is_trap) {
                    *inst = Inst::new(Op::Jump);
                    decoded.targets.remove(trap);
                }
            }
            Op::Effect if skips_test || opcode.is_some_and(divides) => {
                let only_compares = inst.writes().next().is_none();
                if only_compares {
                    inst.delete();
                }
            }
            _ => {}
        }
        Some(())
    }

    fn leads_to_trap(&self, index: usize) -> bool {
        let site = Site { all: &self.source.words.all, index, table_length: None };
        match (self.source.processor.decode)(site) {
            Some(Decoded { inst, targets, .. }) if inst.op == Op::Jump => {
                self.source.words.all.get(targets[0]) == Some(&self.source.processor.trap)
            }
            _ => site.word(0) == self.source.processor.trap,
        }
    }
}

fn divides(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Sdiv | Opcode::Udiv | Opcode::Srem | Opcode::Urem)
}

/// An operand that must stay in the register that Cranelift gave it.
pub fn fixed(inst: Inst, reg: Reg, role: Role) -> Inst {
    inst.with(reg, role, Seat::Fixed(reg))
}
