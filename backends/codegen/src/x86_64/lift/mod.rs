//! Decodes Cranelift's bytes into a listing: without its frame and its guards, with the real addresses, and with each
//! operation's code in the place of its call. What it drops or rewrites it first matches, through `assumptions`.

mod account;
mod control;
mod instructions;

pub use account::account;

use super::Subject;
use super::assumptions::{CraneliftFrame, mismatch};
use super::chance::Profile;
use super::disguise::{Note, Notes};
use super::inst::{Fixed, Inst, Special};
use super::listing::{Allocation, Block, BlockId, Exit, Listing, Table, TableId};
use super::registers::REAL_COUNT;
use crate::Allocator;
use crate::error::Fault;
use cranelift_codegen::entity::{EntityRef, PrimaryMap};
use cranelift_codegen::ir::{self, InstructionData, Opcode};
use cranelift_codegen::{CompiledCode, Final, MachSrcLoc};
use gantry_ir::{Body, FunctionFlags, TRAP_UNREACHABLE};
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic};

struct Lifter<'a> {
    body: &'a Body,
    is_naked: bool,
    notes: &'a mut Notes,
    bytes: &'a [u8],
    decoder: Decoder<'a>,
    frame: CraneliftFrame,
    /// Where each of Cranelift's blocks starts. They are the listing's first blocks.
    starts: &'a [u32],
    locations: &'a [MachSrcLoc<Final>],
    blocks: PrimaryMap<BlockId, Block>,
    order: Vec<BlockId>,
    /// The targets of conditional traps, which go last.
    traps: Vec<BlockId>,
    /// `None` if every instruction must be decoded.
    kept: Option<Vec<u8>>,
    tables: PrimaryMap<TableId, Table>,
    /// The block being filled, its instructions, and where each of those was in the code.
    current: BlockId,
    insts: Vec<Inst>,
    offsets: Vec<u32>,
    /// The targets of jumps within one of Cranelift's blocks that are still ahead.
    ahead: Vec<(u32, BlockId)>,
    /// These describe the instruction that was decoded last.
    offset: u32,
    origin: Option<ir::Inst>,
    note: Note,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, PartialEq)]
enum Control {
    Continues,
    Leaves,
}

/// The constants and the statements move from the notes to the listing.
pub fn lift(subject: Subject, body: &Body, notes: &mut Notes, code: &CompiledCode) -> Result<Listing, Fault> {
    let layout = code.buffer.frame_layout().ok_or_else(|| Fault::internal("Cranelift gave no frame layout"))?;
    let mut decoder = Decoder::new(64, code.code_buffer(), DecoderOptions::NONE);
    let frame = CraneliftFrame::read(&mut decoder, code.bb_starts[0], layout.stackslots[notes.slot].offset as i32)?;
    if notes.frees_all_registers && !frame.saves_everything(notes.needs.convention) {
        return Err(Fault::internal("Cranelift expects registers to survive a call that preserves nothing"));
    }
    let unit = subject.unit;
    let is_read = unit.options.symbolic || unit.watcher.is_some();
    let is_edited = unit.options.machine_passes.is_some()
        || subject.allocator == Allocator::Greedy
        || subject.zeroed_registers().only_used();
    let mut lifter = Lifter {
        body,
        is_naked: subject.flags.contains(FunctionFlags::NAKED),
        insts: notes.entry.clone(),
        offsets: vec![0; notes.entry.len()],
        notes,
        bytes: code.code_buffer(),
        decoder,
        frame,
        starts: &code.bb_starts,
        locations: code.buffer.get_srclocs_sorted(),
        blocks: code.bb_starts.iter().map(|_| Block::default()).collect(),
        order: Vec::with_capacity(code.bb_starts.len()),
        traps: Vec::new(),
        kept: (!is_read && !is_edited).then(Vec::new),
        tables: PrimaryMap::new(),
        current: BlockId::new(0),
        ahead: Vec::new(),
        offset: 0,
        origin: None,
        note: Note::default(),
    };
    for index in 0..code.bb_starts.len() {
        lifter.lift_block(BlockId::new(index))?;
    }
    let Lifter { mut order, blocks, tables, notes, frame, traps, kept, .. } = lifter;
    order.extend(traps);
    notes.needs.spills.1 = frame.spills.len() as u32;
    Ok(Listing {
        blocks,
        order,
        first_cold: None,
        profile: Profile::of(&body.facts.counts),
        tables,
        constants: std::mem::take(&mut notes.constants),
        statements: std::mem::take(&mut notes.statements),
        bytes: kept.unwrap_or_default(),
        needs: notes.needs.clone(),
        allocation: Allocation::Cranelift,
        reg_count: REAL_COUNT,
        exceeds_budget: false,
    })
}

impl Lifter<'_> {
    fn position(&self) -> u32 {
        self.decoder.position() as u32
    }

    fn next_instruction(&mut self) -> Instruction {
        self.offset = self.position();
        while self.locations.first().is_some_and(|location| location.end <= self.offset) {
            self.locations = &self.locations[1..];
        }
        let location =
            self.locations.first().filter(|location| location.start <= self.offset && !location.loc.is_default());
        self.origin = location.map(|location| ir::Inst::from_u32(location.loc.bits()));
        self.note = self.origin.map_or(Note::default(), |origin| self.notes.insts[origin]);
        self.decoder.decode()
    }

    fn source(&self) -> Option<InstructionData> {
        Some(self.body.func.dfg.insts[self.origin?])
    }

    fn comes_from(&self, opcode: Opcode) -> bool {
        self.source().is_some_and(|source| source.opcode() == opcode)
    }

    fn push(&mut self, inst: Inst) {
        self.insts.push(Inst { origin: inst.origin.expand().or(self.origin).into(), ..inst });
        self.offsets.push(self.offset);
    }

    fn remove(&mut self, index: usize) {
        self.insts.remove(index);
        self.offsets.remove(index);
    }

    fn close(&mut self, exit: Exit) -> Control {
        let layout = &self.body.func.layout;
        let terminator = self.origin.filter(|_| self.source().is_some_and(|source| source.opcode().is_terminator()));
        let is_cold = terminator.and_then(|inst| layout.inst_block(inst)).is_some_and(|block| layout.is_cold(block));
        let (insts, origin) = (self.insts.drain(..).collect(), self.origin.into());
        self.blocks[self.current] = Block { insts, exit, origin, is_cold, ..Block::default() };
        self.offsets.clear();
        self.order.push(self.current);
        Control::Leaves
    }

    fn lift_block(&mut self, block: BlockId) -> Result<(), Fault> {
        let start = self.starts[block.index()];
        self.decoder.set_position(start as usize).map_err(|_| Fault::internal("a block is outside the code"))?;
        self.decoder.set_ip(start.into());
        self.current = block;
        let mut control = Control::Continues;
        while control == Control::Continues || !self.ahead.is_empty() {
            if let Some(index) = self.ahead.iter().position(|&(offset, _)| offset == self.position()) {
                let (_, next) = self.ahead.swap_remove(index);
                if control == Control::Continues {
                    self.close(Exit::Jump(next));
                }
                self.current = next;
            } else if control == Control::Leaves {
                return Err(mismatch("a place that a jump leads to", &self.decoder.decode()));
            }
            let instruction = self.next_instruction();
            control = self.lift_instruction(&instruction)?;
        }
        match self.starts.get(block.index() + 1) {
            Some(&next) if self.position() > next => Err(Fault::internal("a block of Cranelift's runs into the next")),
            _ => Ok(()),
        }
    }

    fn lift_instruction(&mut self, instruction: &Instruction) -> Result<Control, Fault> {
        match instruction.mnemonic() {
            Mnemonic::INVALID | Mnemonic::Push | Mnemonic::Pop | Mnemonic::Ret => {
                Err(mismatch("the body of a function", instruction))
            }
            Mnemonic::Call => self.lift_call(instruction),
            Mnemonic::Jmp => {
                let target = self.target(instruction)?;
                Ok(self.close(Exit::Jump(target)))
            }
            Mnemonic::Ud2 => {
                if self.source().and_then(|source| source.trap_code()) != Some(TRAP_UNREACHABLE) {
                    self.push(Inst::special(Special::Trap, Fixed::default()));
                }
                Ok(self.close(Exit::End))
            }
            _ if instruction.is_jcc_short_or_near() => self.lift_branch(instruction),
            _ if self.frame.is_touched_by(instruction) => self.lift_return(instruction),
            Mnemonic::Lea if instruction.is_ip_rel_memory_operand() && self.comes_from(Opcode::BrTable) => {
                self.lift_table(instruction)
            }
            _ => self.lift_plain(instruction).map(|()| Control::Continues),
        }
    }

    fn lift_return(&mut self, first: &Instruction) -> Result<Control, Fault> {
        if !self.comes_from(Opcode::Return) {
            return Err(mismatch("a function whose frame changes only where it returns", first));
        }
        self.frame.skip_epilogue(first, &mut self.decoder)?;
        if let Some(operation) = self.note.operation.expand() {
            self.notes.code_of(operation).to_vec().into_iter().for_each(|inst| self.push(inst));
        }
        let fixed =
            Fixed { reads: self.notes.results, narrow_reads: self.notes.has_narrow_result.into(), ..Fixed::default() };
        self.push(match self.is_naked {
            true => Inst::special(Special::Trap, Fixed::default()),
            false => Inst { size: self.notes.result_size, ..Inst::special(Special::Return, fixed) },
        });
        Ok(self.close(Exit::End))
    }
}
