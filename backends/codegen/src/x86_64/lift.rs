//! Decodes Cranelift's bytes into a listing: without its frame, with real addresses, with the markers expanded, and
//! without the checks that WebAssembly needs and C does not.

use super::Subject;
use super::decode::{decode, other};
use super::inst::{Address, Area, Fixed, Form, Inst, Op, Operand, Place, Special};
use super::listing::{Block, BlockId, Exit, Listing, Table};
use super::registers::{R11, REAL_COUNT, RSP, Reg, RegSet};
use super::shape::{DISPLACEMENT_STEP, FIRST_DISPLACEMENT, Notes, Tag, float_test, signals};
use crate::error::Fault;
use crate::{Allocator, Goal};
use cranelift_codegen::entity::{EntityRef, PrimaryMap};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, InstructionData, Opcode};
use cranelift_codegen::{CompiledCode, Final, MachSrcLoc};
use gantry_ir::{Body, FunctionFlags, InstFlags, TRAP_UNREACHABLE};
use iced_x86::{Code, ConditionCode, Decoder, DecoderOptions, Instruction, Mnemonic, Register};

/// The largest of Cranelift's constants: its tables of masks for shifting bytes.
const LARGEST_CONSTANT: usize = 128;
const JMP: u8 = 0xe9;
const UD2: [u8; 2] = [0x0f, 0x0b];

struct Lifter<'a> {
    body: &'a Body,
    is_naked: bool,
    /// A computed `goto` is worth the relocations.
    wants_absolute_tables: bool,
    notes: Notes,
    bytes: &'a [u8],
    decoder: Decoder<'a>,
    /// Where each of Cranelift's blocks starts. They are the listing's first blocks.
    starts: &'a [u32],
    locations: &'a [MachSrcLoc<Final>],
    /// The displacements from `rsp` that are spills. Above them Cranelift saves registers.
    spills: std::ops::Range<i32>,
    blocks: PrimaryMap<BlockId, Block>,
    order: Vec<BlockId>,
    /// The targets of conditional traps, which go last.
    traps: Vec<BlockId>,
    /// `None` if every instruction must be decoded.
    kept: Option<Vec<u8>>,
    tables: Vec<Table>,
    /// The block being filled, its instructions, and where each of those was in the code.
    current: BlockId,
    insts: Vec<Inst>,
    offsets: Vec<u32>,
    /// The targets of jumps within one of Cranelift's blocks that are still ahead.
    ahead: Vec<(u32, BlockId)>,
    offset: u32,
    origin: Option<ir::Inst>,
}

pub fn lift(subject: Subject, body: &Body, notes: Notes, code: &CompiledCode) -> Result<Listing, Fault> {
    let layout = code.buffer.frame_layout().ok_or_else(|| Fault::internal("Cranelift gave no frame layout"))?;
    let (placements, options) = (subject.unit.placements, subject.unit.options);
    let is_final = !options.symbolic && options.machine_passes.is_none() && subject.allocator != Allocator::Greedy;
    let mut lifter = Lifter {
        body,
        is_naked: subject.flags.contains(FunctionFlags::NAKED),
        wants_absolute_tables: subject.flags.contains(FunctionFlags::LABELS_ESCAPE)
            && options.machine_passes == Some(Goal::Speed)
            && placements.symbols[subject.id].section == Some(placements.text),
        spills: layout.stackslots[notes.slot].offset as i32..layout.frame_to_fp_offset as i32,
        insts: notes.entry.clone(),
        offsets: vec![0; notes.entry.len()],
        notes,
        bytes: code.code_buffer(),
        decoder: Decoder::new(64, code.code_buffer(), DecoderOptions::NONE),
        starts: &code.bb_starts,
        locations: code.buffer.get_srclocs_sorted(),
        blocks: code.bb_starts.iter().map(|_| Block::default()).collect(),
        order: Vec::with_capacity(code.bb_starts.len()),
        traps: Vec::new(),
        kept: is_final.then(Vec::new),
        tables: Vec::new(),
        current: BlockId::new(0),
        ahead: Vec::new(),
        offset: 0,
        origin: None,
    };
    lifter.read_prologue();
    for index in 0..code.bb_starts.len() {
        lifter.lift_block(BlockId::new(index))?;
    }
    let Lifter { mut order, blocks, tables, notes, spills, traps, kept, .. } = lifter;
    order.extend(traps);
    let mut needs = notes.needs;
    needs.spills.1 = spills.len() as u32;
    Ok(Listing {
        blocks,
        order,
        tables,
        constants: notes.constants,
        statements: notes.statements,
        bytes: kept.unwrap_or_default(),
        needs,
        reg_count: REAL_COUNT,
        exceeds_budget: false,
    })
}

impl Lifter<'_> {
    fn seek(&mut self, offset: u32) {
        self.decoder.set_position(offset as usize).expect("the offset is within the code");
        self.decoder.set_ip(offset.into());
    }

    fn position(&self) -> u32 {
        self.decoder.position() as u32
    }

    fn read_prologue(&mut self) {
        while self.position() < self.starts[0] {
            let instruction = self.decoder.decode();
            if instruction.memory_base() == Register::RSP {
                self.spills.end = self.spills.end.min(instruction.memory_displacement32() as i32);
            }
        }
    }

    fn next_instruction(&mut self) -> Instruction {
        self.offset = self.position();
        while self.locations.first().is_some_and(|location| location.end <= self.offset) {
            self.locations = &self.locations[1..];
        }
        let location =
            self.locations.first().filter(|location| location.start <= self.offset && !location.loc.is_default());
        self.origin = location.map(|location| ir::Inst::from_u32(location.loc.bits()));
        self.decoder.decode()
    }

    fn source(&self) -> Option<InstructionData> {
        Some(self.body.func.dfg.insts[self.origin?])
    }

    fn comes_from(&self, opcode: Opcode) -> bool {
        self.source().is_some_and(|source| source.opcode() == opcode)
    }

    fn push(&mut self, inst: Inst) {
        self.insts.push(Inst { origin: self.origin.into(), ..inst });
        self.offsets.push(self.offset);
    }

    fn pop(&mut self) -> Option<Inst> {
        self.offsets.pop();
        self.insts.pop()
    }

    fn close(&mut self, exit: Exit) {
        let layout = &self.body.func.layout;
        let terminator = self.origin.filter(|_| self.source().is_some_and(|source| source.opcode().is_terminator()));
        let is_cold = terminator.and_then(|inst| layout.inst_block(inst)).is_some_and(|block| layout.is_cold(block));
        let (insts, origin) = (self.insts.drain(..).collect(), self.origin.into());
        self.blocks[self.current] = Block { insts, exit, origin, is_cold, ..Block::default() };
        self.offsets.clear();
        self.order.push(self.current);
    }

    /// Ends the block with a branch, and goes on in a new one.
    fn branch(&mut self, condition: ConditionCode, taken: BlockId, chance: u8) {
        let next = self.blocks.push(Block::default());
        self.close(Exit::Branch { condition, targets: [taken, next], chance });
        self.current = next;
    }

    fn lift_block(&mut self, block: BlockId) -> Result<(), Fault> {
        self.seek(self.starts[block.index()]);
        self.current = block;
        let mut is_open = true;
        while is_open || !self.ahead.is_empty() {
            if let Some(index) = self.ahead.iter().position(|&(offset, _)| offset == self.position()) {
                let (_, next) = self.ahead.swap_remove(index);
                if is_open {
                    self.close(Exit::Jump(next));
                }
                self.current = next;
            }
            let instruction = self.next_instruction();
            is_open = self.lift_instruction(&instruction)?;
        }
        Ok(())
    }

    /// False if control does not go on to the next.
    fn lift_instruction(&mut self, instruction: &Instruction) -> Result<bool, Fault> {
        match instruction.mnemonic() {
            Mnemonic::INVALID => return Err(Fault::internal("Cranelift's output does not decode")),
            Mnemonic::Call => return self.lift_marker(instruction),
            Mnemonic::Int3 if self.origin.is_some_and(|origin| self.notes.tags[origin] != Tag::None) => {
                return self.lift_marker(instruction);
            }
            Mnemonic::Jmp => {
                let target = self.target(instruction);
                self.close(Exit::Jump(target));
                return Ok(false);
            }
            Mnemonic::Ret if !self.is_naked => {
                self.push(Inst::special(Special::Return, Fixed { reads: self.notes.results, ..Fixed::default() }));
                self.close(Exit::End);
                return Ok(false);
            }
            Mnemonic::Ret | Mnemonic::Ud2 => {
                if self.source().and_then(|source| source.trap_code()) != Some(TRAP_UNREACHABLE) {
                    self.push(Inst::special(Special::Trap, Fixed::default()));
                }
                self.close(Exit::End);
                return Ok(false);
            }
            Mnemonic::Pop => {}
            _ if instruction.is_jcc_short_or_near() => return Ok(self.lift_branch(instruction)),
            Mnemonic::Lea if instruction.is_ip_rel_memory_operand() && self.comes_from(Opcode::BrTable) => {
                self.lift_table(instruction);
                return Ok(false);
            }
            _ if self.can_keep_bytes(instruction) => self.keep_bytes(instruction),
            _ => self.lift_plain(instruction),
        }
        Ok(true)
    }

    fn can_keep_bytes(&self, instruction: &Instruction) -> bool {
        self.kept.is_some()
            && !matches!(instruction.memory_base(), Register::RSP | Register::RIP)
            && instruction.op0_register() != Register::RSP
            && self.origin.is_none_or(|origin| !self.notes.is_traced(&self.body.func, origin))
    }

    /// Saves decoding the instruction and encoding it again.
    fn keep_bytes(&mut self, instruction: &Instruction) {
        let Some(kept) = &mut self.kept else { return };
        let start = kept.len() as i64;
        kept.extend_from_slice(&self.bytes[self.offset as usize..][..instruction.len()]);
        if self.insts.last().is_none_or(|last| !last.is(Special::Bytes) || last.origin != self.origin.into()) {
            self.push(Inst { immediate: start, ..Inst::special(Special::Bytes, Fixed::default()) });
        }
        if let Some(Inst { op: Op::Special(_, fixed), address, .. }) = self.insts.last_mut() {
            address.offset += instruction.len() as i32;
            // A register that must be saved is only ever written as the first operand, or by an exchange as the second.
            fixed.clobbers |= [instruction.op0_register(), instruction.op1_register()]
                .into_iter()
                .filter_map(Reg::from_iced)
                .collect::<RegSet>();
        }
    }

    fn lift_plain(&mut self, instruction: &Instruction) {
        let mut inst = decode(instruction);
        let is_restore =
            inst.address.base == Some(RSP) && (self.spills.end..FIRST_DISPLACEMENT).contains(&inst.address.offset);
        if is_restore || inst.operands[0] == Operand::Reg(RSP) {
            return;
        }
        if inst.address.base == Some(RSP) {
            inst.address = self.frame_address(inst.address.offset - self.spills.start);
            if inst.address.place == Place::Frame(Area::Spills) && moves_scalar(instruction) {
                (inst.op, inst.size) = (Op::Mov, 16);
            }
        } else if instruction.is_ip_rel_memory_operand() {
            let rest = &self.bytes[inst.address.offset as usize..];
            let size = if inst.op == Op::Lea { LARGEST_CONSTANT } else { instruction.memory_size().size() };
            inst.address = Address::at(Place::Constant(self.notes.constants.intern(&rest[..size.min(rest.len())])), 0);
        }
        match (self.origin.map(|origin| &self.notes.tags[origin]), inst.op, inst.operands) {
            (Some(&Tag::Prefetch(code)), Op::Mov, [Operand::Memory, Operand::Immediate, ..]) => {
                self.push(other(code, &[Operand::Memory]).at(inst.address));
            }
            (Some(_), Op::Other(form), _) if let Some(code) = self.signaling_form(form.code) => {
                self.push(Inst { op: Op::Other(Form { code, ..form }), ..inst });
            }
            (Some(Tag::Pinned), ..) => self.push(Inst { is_pinned: true, ..inst }),
            (Some(_), Op::Cmov(_), _) if self.scans_nonzero() => {}
            // An old processor runs `tzcnt` as `bsf`, and a new one runs it faster.
            (Some(_), Op::Other(form), _) if form.code.mnemonic() == Mnemonic::Bsf && self.scans_nonzero() => {
                let code = if form.sizes[0] == 8 { Code::Tzcnt_r64_rm64 } else { Code::Tzcnt_r32_rm32 };
                self.push(Inst { op: Op::Other(Form { code, ..form }), ..inst });
            }
            (Some(_), Op::Test, _) if self.comes_from(Opcode::Sdiv) => {}
            // The index is clamped to the table's size by a comparison and a conditional move.
            (Some(_), Op::Cmp, _) if self.comes_from(Opcode::BrTable) => {}
            (Some(_), Op::Cmov(_), [Operand::Reg(to), Operand::Reg(index), ..]) if self.comes_from(Opcode::BrTable) => {
                self.push(Inst::copy(to, index));
            }
            _ => self.push(inst),
        }
    }

    fn signaling_form(&self, code: Code) -> Option<Code> {
        let signaling = match code {
            Code::Ucomiss_xmm_xmmm32 => Code::Comiss_xmm_xmmm32,
            Code::Ucomisd_xmm_xmmm64 => Code::Comisd_xmm_xmmm64,
            Code::VEX_Vucomiss_xmm_xmmm32 => Code::VEX_Vcomiss_xmm_xmmm32,
            Code::VEX_Vucomisd_xmm_xmmm64 => Code::VEX_Vcomisd_xmm_xmmm64,
            _ => return None,
        };
        let (test, condition) = float_test(&self.body.func.dfg, self.origin?)?;
        (signals(condition) && !self.notes.quiet.contains(test)).then_some(signaling)
    }

    /// Whether the instruction is part of a bit scan that needs no answer for zero.
    fn scans_nonzero(&self) -> bool {
        let is_exact = |origin| {
            self.body.facts.insts[origin].flags.contains(InstFlags::EXACT)
                && self.body.func.dfg.ctrl_typevar(origin).bits() <= 64
        };
        (self.comes_from(Opcode::Ctz) || self.comes_from(Opcode::Clz)) && self.origin.is_some_and(is_exact)
    }

    fn frame_address(&self, displacement: i32) -> Address {
        let number = displacement - FIRST_DISPLACEMENT;
        if number < 0 {
            return Address::frame(Area::Spills, displacement);
        }
        let address = self.notes.addresses[(number / DISPLACEMENT_STEP) as usize];
        Address { offset: address.offset + number % DISPLACEMENT_STEP, ..address }
    }

    fn lift_marker(&mut self, instruction: &Instruction) -> Result<bool, Fault> {
        let Some(Tag::Expand(range)) = self.origin.map(|origin| self.notes.tags[origin].clone()) else {
            return Err(Fault::internal("Cranelift needs a library function that Gantry does not supply"));
        };
        let mut pointer = Reg::from_iced(instruction.op0_register());
        let is_jump = self.notes.expansions[range.end as usize - 1].is(Special::TailCall);
        // The registers that the expansion sets, or that the epilogue restores, may include the pointer's.
        if let Some(pointer) = pointer.as_mut().filter(|_| is_jump || range.len() > 1) {
            self.push(Inst::copy(R11, std::mem::replace(pointer, R11)));
        }
        for index in range {
            let mut inst = self.notes.expansions[index as usize];
            if let Some(pointer) = pointer.filter(|_| inst.is(Special::Call)) {
                inst.operands[0] = pointer.into();
            }
            self.push(inst);
        }
        if is_jump {
            self.close(Exit::End);
        }
        Ok(!is_jump)
    }

    fn lift_branch(&mut self, instruction: &Instruction) -> bool {
        match self.source().map(|source| source.opcode()) {
            // A test for a divisor of zero, on which the division traps anyway.
            Some(Opcode::Sdiv) => {}
            // A test for a divisor of -1, or for a conversion's overflow, and then what Cranelift does about it.
            Some(Opcode::Srem | Opcode::FcvtToSint) => {
                self.pop();
                self.seek(instruction.near_branch64() as u32);
            }
            _ => {
                let (condition, taken) = (instruction.condition_code(), self.target(instruction));
                let chance = self.chance();
                let is_last = self.comes_from(Opcode::Brif) && self.bytes[self.position() as usize] == JMP;
                if is_last {
                    let jump = self.decoder.decode();
                    let mut targets = [taken, self.target(&jump)];
                    if self.origin.is_some_and(|origin| self.notes.tags[origin] == Tag::Swapped) {
                        targets.reverse();
                    }
                    self.close(Exit::Branch { condition, targets, chance });
                    return false;
                }
                self.branch(condition, taken, 0);
            }
        }
        true
    }

    /// That of the branch's first target, which is the `brif`'s unless it tests floating-point equality.
    fn chance(&self) -> u8 {
        let (Some(origin), Some(InstructionData::Brif { .. })) = (self.origin, self.source()) else { return 0 };
        match self.body.facts.insts[origin].probability {
            chance @ 1.. if matches!(float_test(&self.body.func.dfg, origin), Some((_, FloatCC::Equal))) => {
                100 - chance
            }
            chance => chance,
        }
    }

    fn block_at(&self, offset: u32) -> Option<BlockId> {
        self.starts.binary_search(&offset).ok().map(BlockId::new)
    }

    fn target(&mut self, jump: &Instruction) -> BlockId {
        let offset = jump.near_branch64() as u32;
        let is_trap = self.bytes[offset as usize..].starts_with(&UD2) && offset > self.starts[self.starts.len() - 1];
        match self.block_at(offset) {
            Some(block) => block,
            _ if offset < self.offset => self.split_at(offset),
            _ if is_trap => self.trap_block(),
            _ => match self.ahead.iter().find(|&&(known, _)| known == offset) {
                Some(&(_, block)) => block,
                None => {
                    let block = self.blocks.push(Block::default());
                    self.ahead.push((offset, block));
                    block
                }
            },
        }
    }

    fn split_at(&mut self, offset: u32) -> BlockId {
        let rest = self.insts.split_off(self.offsets.partition_point(|&start| start < offset));
        let block = self.blocks.push(Block::default());
        self.close(Exit::Jump(block));
        self.offsets = vec![offset; rest.len()];
        (self.current, self.insts) = (block, rest);
        block
    }

    fn trap_block(&mut self) -> BlockId {
        let inst = match self.origin.map(|origin| &self.notes.tags[origin]) {
            Some(&Tag::Canary(call)) => self.notes.expansions[call as usize],
            _ => Inst::special(Special::Trap, Fixed::default()),
        };
        let block =
            self.blocks.push(Block { insts: vec![Inst { origin: self.origin.into(), ..inst }], ..Block::default() });
        self.traps.push(block);
        block
    }

    /// Cranelift emits `lea table`, `movslq`, `add` and `jmp`, then the entries with the default last.
    fn lift_table(&mut self, lea: &Instruction) {
        let (Some(origin), Some(InstructionData::BranchTable { table, .. })) = (self.origin, self.source()) else {
            return;
        };
        let count = self.body.func.dfg.jump_tables[table].as_slice().len();
        let start = lea.memory_displacement32();
        let entry = |bytes: &[u8; 4]| self.block_at(start.wrapping_add(u32::from_le_bytes(*bytes)));
        let words = self.bytes[start as usize..][..4 * (count + 1)].as_chunks().0;
        let mut entries: Vec<BlockId> = words.iter().map(|word| entry(word).expect("an entry is a block")).collect();
        let default = entries.pop().expect("a table has a default");
        if count == 0 {
            return self.close(Exit::Jump(default));
        }

        let [load, mut add] = [(); 2].map(|()| decode(&self.decoder.decode()));
        let is_in_range = self.body.facts.insts[origin].flags.contains(InstFlags::INDEX_IN_RANGE);
        if !is_in_range {
            let index = load.address.index.expect("the table is indexed");
            self.push(Inst::with_immediate(Op::Cmp, 4, index, count as i64));
            self.branch(ConditionCode::ae, default, (100 / (count + 1)).max(1) as u8);
        }
        let number = self.tables.len() as u32;
        let is_absolute = self.wants_absolute_tables && is_in_range;
        self.tables.push(Table { entries, is_absolute });
        self.push(decode(lea).at(Address::at(Place::Table(number), 0)));
        let mut jump = Inst::special(Special::Jump, Fixed::default());
        if is_absolute {
            (jump.operands[0], jump.address) = (Operand::Memory, Address { scale: 8, ..load.address });
        } else {
            // Adding to the entry leaves the table's address for the next time.
            add.operands.swap(0, 1);
            jump.operands[0] = add.operands[0];
            self.push(load);
            self.push(add);
        }
        self.push(jump);
        self.close(Exit::Table(number));
    }
}

/// An operand of inline assembly has a whole slot, whatever its type.
fn moves_scalar(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Movss | Mnemonic::Movsd | Mnemonic::Vmovss | Mnemonic::Vmovsd)
}
