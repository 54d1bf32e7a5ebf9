//! Writing AArch64 code.

use super::constants::words_for;
use super::decode::size_log;
use super::forms::SUBTRACTS;
use super::operands::{RD, SPECIAL as STACK, loads};
use super::{ADD, ADD_IMMEDIATE, ADRP, BL, BLR, BR, JUMP, LDR, READ_THREAD_POINTER, RETURN, SCRATCH, TRAP};
use crate::risc::emit::{Encoder, Writer};
use crate::risc::frame::{Frame, SAVE_BYTES};
use crate::risc::inst::{Inst, Model, Op, Role, Seat};
use crate::risc::registers::Reg;
use crate::unit::object_symbol;
use gantry_machine::{Cfi, Expr, Item, Label, Reach};
use object::elf;

const SHIFTS_BY_12: u32 = 1 << 22;
/// With an extended register, which lets the stack pointer be the others.
const ADD_EXTENDED: u32 = 0x8b20_6000;
const MOVE: u32 = 0xaa00_03e0;
const ADR: u32 = 0x1000_0000;
const UNSIGNED_OFFSET: u32 = 1 << 24;
/// The store of a pair, and what to flip so that an access writes back its base.
pub const PAIR: u32 = 0x2900_0000;
const PAIR_BEFORE: u32 = 0x0080_0000;
const PAIR_AFTER: u32 = 0x0180_0000;
pub const SINGLE_BEFORE: u32 = UNSIGNED_OFFSET | 0xc00;
pub const SINGLE_AFTER: u32 = UNSIGNED_OFFSET | 0x400;

pub struct Aarch64;

fn registers(to: u32, first: u32, second: u32) -> u32 {
    to | first << 5 | second << 16
}

pub fn transfer(op: Op, reg: Reg, size: i64) -> Inst {
    let store = match (reg.is_float(), size) {
        (false, _) => 0xf900_0000,
        (true, 16) => 0x3d80_0000,
        (true, _) => 0xfd00_0000,
    };
    let is_load = matches!(op, Op::Load(_));
    Inst::word(op, store | u32::from(is_load) << 22).with(
        reg,
        if is_load { Role::Def } else { Role::Use },
        Seat::Field(RD),
    )
}

pub fn is_pair(bits: u32) -> bool {
    bits & 0x3b80_0000 == PAIR
}

/// The bits of the instruction that does the work of two like this one, without registers.
pub fn pair_of(single: u32) -> Option<u32> {
    let (is_float, extends) = (single >> 26 & 1, single >> 23 & 1 == 1);
    let size = match (is_float, size_log(single)) {
        (0, 2) => u32::from(extends),
        (0, 3) => 2,
        (1, size @ 2..) => size - 2,
        _ => return None,
    };
    Some(PAIR | size << 30 | is_float << 26 | u32::from(loads(single)) << 22)
}

pub fn pair_size_log(pair: u32) -> u32 {
    if pair >> 26 & 1 == 1 { 2 + (pair >> 30) } else { 2 + (pair >> 31) }
}

pub fn pair_offset(pair: u32, offset: i64) -> Option<u32> {
    let steps = offset >> pair_size_log(pair);
    (steps << pair_size_log(pair) == offset && (-64..64).contains(&steps)).then_some((steps as u32 & 127) << 15)
}

pub fn short_offset(offset: i64) -> Option<u32> {
    (-256..256).contains(&offset).then_some((offset as u32 & 511) << 12)
}

/// The access with this offset, if that fits in it.
pub fn with_offset(bits: u32, offset: i64) -> Option<u32> {
    let steps = offset >> size_log(bits);
    match is_pair(bits) {
        true => pair_offset(bits, offset).map(|field| bits | field),
        false if steps << size_log(bits) == offset && (0..4096).contains(&steps) => Some(bits | (steps as u32) << 10),
        false => short_offset(offset).map(|field| bits ^ UNSIGNED_OFFSET | field),
    }
}

pub fn symbol_alignment(access: &Inst) -> Option<i64> {
    (!is_pair(access.bits)).then(|| 1 << size_log(access.bits))
}

/// `adrp`, and an access that adds the rest of the address.
fn access_at(out: &mut Writer, bits: u32, place: Expr) {
    let relocation = match size_log(bits) {
        0 => elf::R_AARCH64_LDST8_ABS_LO12_NC,
        1 => elf::R_AARCH64_LDST16_ABS_LO12_NC,
        2 => elf::R_AARCH64_LDST32_ABS_LO12_NC,
        3 => elf::R_AARCH64_LDST64_ABS_LO12_NC,
        _ => elf::R_AARCH64_LDST128_ABS_LO12_NC,
    };
    out.relocated(ADRP | SCRATCH, elf::R_AARCH64_ADR_PREL_PG_HI21, place);
    out.relocated(bits | SCRATCH << 5, relocation, place);
}

fn constant(out: &mut Writer, to: u32, value: i64) {
    words_for(to, value as u64).into_iter().for_each(|word| out.word(word));
}

fn address(out: &mut Writer, to: u32, symbol: Expr, model: Model) {
    let itself = registers(to, to, 0);
    match model {
        Model::Near => {
            out.relocated(ADRP | to, elf::R_AARCH64_ADR_PREL_PG_HI21, symbol);
            out.relocated(ADD_IMMEDIATE | itself, elf::R_AARCH64_ADD_ABS_LO12_NC, symbol);
        }
        Model::Table => {
            out.relocated(ADRP | to, elf::R_AARCH64_ADR_GOT_PAGE, symbol);
            out.relocated(LDR | itself, elf::R_AARCH64_LD64_GOT_LO12_NC, symbol);
        }
        Model::LocalExec => {
            out.relocated(0xd2a0_0000 | to, elf::R_AARCH64_TLSLE_MOVW_TPREL_G1, symbol);
            out.relocated(0xf280_0000 | to, elf::R_AARCH64_TLSLE_MOVW_TPREL_G0_NC, symbol);
        }
        Model::InitialExec => {
            out.relocated(ADRP | to, elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, symbol);
            out.relocated(LDR | itself, elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, symbol);
        }
        Model::Dynamic => {
            out.relocated(ADRP, elf::R_AARCH64_TLSDESC_ADR_PAGE21, symbol);
            out.relocated(LDR | SCRATCH, elf::R_AARCH64_TLSDESC_LD64_LO12, symbol);
            out.relocated(ADD_IMMEDIATE, elf::R_AARCH64_TLSDESC_ADD_LO12, symbol);
            out.out.push(Item::Relocation(elf::R_AARCH64_TLSDESC_CALL, symbol));
            out.word(BLR | SCRATCH << 5);
        }
    }
    if !matches!(model, Model::Near | Model::Table) {
        out.word(READ_THREAD_POINTER | SCRATCH);
        out.word(ADD | registers(to, to, SCRATCH));
    }
}

/// The stores of the saved registers, two at a time where they can be, each with its offset.
fn saves(frame: &Frame) -> Vec<(u32, i64)> {
    let units = frame.saved.chunk_by(|one, next| one.is_float() == next.is_float()).flat_map(|class| class.chunks(2));
    let mut offset = frame.saves_at;
    let store = |regs: &[Reg]| {
        let single = transfer(Op::Effect, regs[0], SAVE_BYTES).filled();
        let pair = regs.get(1).and_then(|second| Some(pair_of(single)? | regs[0].number() | second.number() << 10));
        offset += regs.len() as i64 * SAVE_BYTES;
        (pair.unwrap_or(single), offset - regs.len() as i64 * SAVE_BYTES)
    };
    units.map(store).collect()
}

/// An access at the stack pointer that also moves that, before it if the step is down.
fn with_step(bits: u32, step: i64) -> Option<u32> {
    let moving = match is_pair(bits) {
        true => bits ^ (if step < 0 { PAIR_BEFORE } else { PAIR_AFTER }) | pair_offset(bits, step)?,
        false => bits ^ (if step < 0 { SINGLE_BEFORE } else { SINGLE_AFTER }) | short_offset(step)?,
    };
    Some(moving | STACK << 5)
}

impl Encoder for Aarch64 {
    fn instruction(&self, out: &mut Writer, inst: &Inst) {
        let (to, from) = (|| inst.first().number(), || inst.last().number());
        match inst.op {
            Op::Copy if inst.first().is_float() => out.word(0x4ea0_1c00 | registers(to(), from(), from())),
            Op::Copy => out.word(MOVE | registers(to(), 0, from())),
            Op::Constant => constant(out, to(), inst.immediate),
            Op::Extend { bits: 32, is_signed: false } if inst.immediate == 0 => {
                out.word(0x2a00_03e0 | registers(to(), 0, from()))
            }
            Op::Extend { bits, is_signed } => {
                let opcode = if is_signed { 0x9340_0000 } else { 0xd340_0000 };
                out.word(opcode | registers(to(), from(), -inst.immediate as u32 & 63) | u32::from(bits - 1) << 10);
            }
            Op::Address(symbol, model) => {
                address(out, to(), Expr::from(object_symbol(symbol)).plus(inst.immediate), model)
            }
            Op::Call(Some(symbol)) => out.relocated(BL, elf::R_AARCH64_CALL26, object_symbol(symbol)),
            Op::Call(None) => out.word(BLR | from() << 5),
            Op::TailCall(Some(symbol)) => out.relocated(JUMP, elf::R_AARCH64_JUMP26, object_symbol(symbol)),
            // A landing pad for calls takes a jump only through x16 or x17.
            Op::TailCall(None) if out.unit.options.branch_protection.marks_targets => {
                out.word(MOVE | registers(SCRATCH, 0, from()));
                out.word(BR | SCRATCH << 5);
            }
            Op::TailCall(None) | Op::JumpTo => out.word(BR | from() << 5),
            Op::Return => out.word(RETURN),
            // `brk #1000`
            Op::Trap => out.word(0xd420_7d00),
            Op::Unreachable => out.word(TRAP),
            other => unreachable!("the emitter writes {other:?} itself"),
        }
    }

    fn literal(&self, out: &mut Writer, inst: &Inst, label: Label, size: usize) {
        let load = match size {
            4 => 0xbd40_0000,
            8 => 0xfd40_0000,
            _ => 0x3dc0_0000,
        };
        access_at(out, load | inst.first().number(), label.into());
    }

    fn add(&self, out: &mut Writer, to: u32, from: u32, offset: i64) {
        let (sign, size) = (if offset < 0 { SUBTRACTS } else { 0 }, offset.unsigned_abs());
        let (high, low) = ((size >> 12) as u32, size as u32 & 0xfff);
        if size >= 1 << 24 || (to == STACK && high != 0 && low != 0) {
            constant(out, SCRATCH, size as i64);
            return out.word(ADD_EXTENDED | sign | registers(to, from, SCRATCH));
        }
        if high != 0 {
            out.word(ADD_IMMEDIATE | sign | SHIFTS_BY_12 | high << 10 | registers(to, from, 0));
        }
        if low != 0 || high == 0 {
            out.word(ADD_IMMEDIATE | sign | low << 10 | registers(to, if high == 0 { from } else { to }, 0));
        }
    }

    fn access(&self, out: &mut Writer, bits: u32, base: u32, offset: i64) {
        if let Some(direct) = with_offset(bits, offset) {
            return out.word(direct | base << 5);
        }
        let (word, added) = with_offset(bits, offset & 0xfff).map_or((bits, offset), |low| (low, offset & !0xfff));
        self.add(out, SCRATCH, base, added);
        out.word(word | SCRATCH << 5);
    }

    fn access_symbol(&self, out: &mut Writer, bits: u32, place: Expr) {
        access_at(out, bits, place);
    }

    fn jump(&self, out: &mut Writer, target: Label, _: u64) {
        out.relocated(JUMP, Reach::Jump.relocation(), target);
    }

    fn branch(&self, out: &mut Writer, bits: u32, target: Label, reach: u64) {
        let kind = if bits & 0x7e00_0000 == 0x3600_0000 { Reach::TestBranch } else { Reach::Branch };
        if kind.bits_for(reach as i64).is_some() {
            return out.relocated(bits, kind.relocation(), target);
        }
        let after = out.out.new_label();
        out.relocated(self.negate(bits), kind.relocation(), after);
        self.jump(out, target, reach);
        out.out.push(Item::Label(after));
    }

    fn negate(&self, bits: u32) -> u32 {
        if bits >> 24 == 0x54 { bits ^ 1 } else { bits ^ 1 << 24 }
    }

    fn table(&self, out: &mut Writer, inst: &Inst, table: Label, size: u8) {
        let (entry, index) = (inst.first().number(), inst.last().number());
        out.relocated(ADR | SCRATCH, Reach::Address.relocation(), table);
        // `ldrsh` or `ldrsw`, with a scaled 32-bit index.
        out.word(if size == 2 { 0x78a0_5800 } else { 0xb8a0_5800 } | registers(entry, SCRATCH, index));
        out.word(ADD | registers(entry, entry, SCRATCH));
        out.word(BR | entry << 5);
    }

    fn save(&self, out: &mut Writer, frame: &Frame) {
        let saves = saves(frame);
        let first = saves.first().and_then(|&(store, _)| with_step(store, -frame.first_step));
        match first {
            _ if frame.first_step == 0 => return,
            Some(word) => out.word(word),
            None => self.add(out, STACK, STACK, -frame.first_step),
        }
        out.rule(Cfi::DefCfaOffset(frame.first_step as i32));
        saves[usize::from(first.is_some())..]
            .iter()
            .for_each(|&(store, offset)| self.access(out, store, STACK, offset));
    }

    fn restore(&self, out: &mut Writer, frame: &Frame) {
        const LOADS: u32 = 1 << 22;
        let saves = saves(frame);
        let last = saves.first().and_then(|&(store, _)| with_step(store | LOADS, frame.first_step));
        saves[usize::from(last.is_some())..]
            .iter()
            .for_each(|&(store, offset)| self.access(out, store | LOADS, STACK, offset));
        match last {
            Some(word) => out.word(word),
            None if frame.first_step > 0 => self.add(out, STACK, STACK, frame.first_step),
            None => {}
        }
    }

    fn probe(&self, out: &mut Writer) {
        out.word(LDR | registers(STACK, STACK, 0));
    }

    fn descend(&self, out: &mut Writer, spare: u32) {
        const HIGHER: u32 = 8;
        let again = out.out.here();
        self.add(out, spare, STACK, -4096);
        // cmp spare, x16; csel spare, spare, x16, hi
        out.word(0xeb00_001f | registers(0, spare, SCRATCH));
        out.word(0x9a80_0000 | HIGHER << 12 | registers(spare, spare, SCRATCH));
        self.add(out, STACK, spare, 0);
        self.probe(out);
        self.branch(out, 0x5400_0000 | HIGHER, again, 0);
    }
}
