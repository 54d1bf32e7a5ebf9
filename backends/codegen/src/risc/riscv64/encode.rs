//! Writing RISC-V code.

use super::decode::{RD, RS2};
use super::{ADD, ADDI, AUIPC, BRANCH, JAL, JALR, LD, LUI, RETURN, RETURN_ADDRESS, SCRATCH, SLLI, SRLI, STACK, fields};
use crate::risc::emit::{Encoder, Writer};
use crate::risc::frame::{Frame, SAVE_BYTES};
use crate::risc::inst::{Area, Base, Inst, Model, Op, Role, Seat};
use crate::risc::registers::Reg;
use crate::unit::object_symbol;
use gantry_machine::{Branch, Cfi, Expr, Item, Label};
use object::elf;
use smallvec::SmallVec;

const ADDIW: u32 = 0x1b;
const ANDI: u32 = 0x7013;
const ARITHMETIC: u32 = 1 << 30;
const THREAD_POINTER: u32 = 4;
/// `tail` goes through it.
const T1: u32 = 6;
const JUMP_REACH: u64 = 1 << 20;
/// A longer sequence is worse than a load.
const LONGEST_CONSTANT: usize = 4;

pub struct Riscv64;

pub fn fits(immediate: i64) -> bool {
    (-2048..2048).contains(&immediate)
}

fn with_immediate(opcode: u32, to: u32, from: u32, immediate: i64) -> u32 {
    opcode | fields(to, from, 0) | (immediate as u32) << 20
}

pub fn transfer(op: Op, reg: Reg, _: i64) -> Inst {
    let load = LD | u32::from(reg.is_float()) << 2;
    match op {
        Op::Load(_) => Inst::word(op, load).with(reg, Role::Def, Seat::Field(RD)),
        _ => Inst::word(op, load | 0x20).with(reg, Role::Use, Seat::Field(RS2)),
    }
}

fn words_for(to: u32, value: i64) -> SmallVec<[u32; 8]> {
    let low = value << 52 >> 52;
    let (high, mut words) = (value.wrapping_sub(low), SmallVec::new());
    if high == 0 {
        words.push(with_immediate(ADDI, to, 0, low));
    } else if i32::try_from(value).is_ok() {
        words.push(LUI | fields(to, 0, 0) | high as u32);
        words.extend((low != 0).then(|| with_immediate(ADDIW, to, to, low)));
    } else if value > 0 && value.wrapping_add(1) & value == 0 {
        words.extend([with_immediate(ADDI, to, 0, -1), with_immediate(SRLI, to, to, value.leading_zeros().into())]);
    } else {
        words = words_for(to, high >> high.trailing_zeros());
        words.push(with_immediate(SLLI, to, to, high.trailing_zeros().into()));
        words.extend((low != 0).then(|| with_immediate(ADDI, to, to, low)));
    }
    words
}

/// `auipc`, and the instruction that adds the rest of the distance.
fn relative(out: &mut Writer, to: u32, relocation: u32, target: Expr, low: u32) {
    let start = out.out.here();
    out.relocated(AUIPC | fields(to, 0, 0), relocation, target);
    out.relocated(low | fields(to, to, 0), elf::R_RISCV_PCREL_LO12_I, start);
}

fn far_jump(out: &mut Writer, link: u32, through: u32, target: Expr) {
    out.relocated(AUIPC | fields(through, 0, 0), elf::R_RISCV_CALL_PLT, target);
    out.exactly(JALR | fields(link, through, 0));
}

fn constant(out: &mut Writer, to: u32, value: i64) {
    let words = words_for(to, value);
    if words.len() <= LONGEST_CONSTANT {
        return words.into_iter().for_each(|word| out.word(word));
    }
    let (label, code) = (out.out.new_label(), out.out.section);
    out.out.items.extend([Item::Section(out.unit.placements.constants[1]), Item::align(8), Item::Label(label)]);
    out.out.bytes(&value.to_le_bytes());
    out.out.push(Item::Section(code));
    relative(out, to, elf::R_RISCV_PCREL_HI20, label.into(), LD);
}

fn address(out: &mut Writer, to: u32, symbol: Expr, model: Model) {
    match model {
        Model::Near => relative(out, to, elf::R_RISCV_PCREL_HI20, symbol, ADDI),
        Model::Table => relative(out, to, elf::R_RISCV_GOT_HI20, symbol, LD),
        Model::InitialExec => relative(out, to, elf::R_RISCV_TLS_GOT_HI20, symbol, LD),
        Model::LocalExec => {
            out.relocated(LUI | fields(to, 0, 0), elf::R_RISCV_TPREL_HI20, symbol);
            out.relocated(ADDI | fields(to, to, 0), elf::R_RISCV_TPREL_LO12_I, symbol);
        }
        Model::Dynamic => {
            relative(out, to, elf::R_RISCV_TLS_GD_HI20, symbol, ADDI);
            let helper = out.unit.module.symbols.find("__tls_get_addr").expect("the helpers are declared");
            far_jump(out, RETURN_ADDRESS, RETURN_ADDRESS, object_symbol(helper).into());
        }
    }
    if matches!(model, Model::InitialExec | Model::LocalExec) {
        out.word(ADD | fields(to, to, THREAD_POINTER));
    }
}

/// The one instruction of Zba or Zbb that does it.
fn extension_word(out: &Writer, bits: u8, is_signed: bool, shift: i64) -> Option<u32> {
    let (feature, word) = match (bits, is_signed, shift) {
        (32, false, 0) => ("zba", 0x0800_003b),
        (32, false, _) => ("zba", 0x0800_101b | (shift as u32) << 20),
        (8, true, 0) => ("zbb", 0x6040_1013),
        (16, true, 0) => ("zbb", 0x6050_1013),
        (16, false, 0) => ("zbb", 0x0800_403b),
        _ => return None,
    };
    out.unit.features.has(feature).then_some(word)
}

fn extend(out: &mut Writer, [to, from]: [u32; 2], bits: u8, is_signed: bool, shift: i64) {
    let spare = 64 - i64::from(bits);
    match (bits, is_signed, shift) {
        (8, false, 0) => out.word(with_immediate(ANDI, to, from, 255)),
        (32, true, 0) => out.word(with_immediate(ADDIW, to, from, 0)),
        _ => {
            out.word(with_immediate(SLLI, to, from, spare));
            out.word(with_immediate(if is_signed { SRLI | ARITHMETIC } else { SRLI }, to, to, spare - shift));
        }
    }
}

impl Riscv64 {
    fn transfer_saved(&self, out: &mut Writer, frame: &Frame, op: Op) {
        for (&reg, offset) in frame.saved.iter().zip((frame.saves_at..).step_by(SAVE_BYTES as usize)) {
            self.access(out, transfer(op, reg, SAVE_BYTES).filled(), STACK, offset);
        }
    }
}

impl Encoder for Riscv64 {
    fn instruction(&self, out: &mut Writer, inst: &Inst) {
        let (to, from) = (|| inst.first().number(), || inst.last().number());
        match inst.op {
            Op::Copy if inst.first().is_float() => out.word(0x2200_0053 | fields(to(), from(), from())),
            Op::Copy => out.word(with_immediate(ADDI, to(), from(), 0)),
            Op::Constant => constant(out, to(), inst.immediate),
            Op::Extend { bits, is_signed } => match extension_word(out, bits, is_signed, inst.immediate) {
                Some(word) => out.word(word | fields(to(), from(), 0)),
                None => extend(out, [to(), from()], bits, is_signed, inst.immediate),
            },
            Op::Address(symbol, model) => {
                address(out, to(), Expr::from(object_symbol(symbol)).plus(inst.immediate), model)
            }
            Op::Call(Some(symbol)) => far_jump(out, RETURN_ADDRESS, RETURN_ADDRESS, object_symbol(symbol).into()),
            Op::Call(None) => out.word(JALR | fields(RETURN_ADDRESS, from(), 0)),
            Op::TailCall(Some(symbol)) => far_jump(out, 0, T1, object_symbol(symbol).into()),
            Op::TailCall(None) | Op::JumpTo => out.word(JALR | fields(0, from(), 0)),
            Op::Return => out.word(RETURN),
            // `ebreak`
            Op::Trap => out.word(0x0010_0073),
            // `unimp`
            Op::Unreachable => out.word(0xc000_1073),
            other => unreachable!("the emitter writes {other:?} itself"),
        }
    }

    fn literal(&self, _: &mut Writer, _: &Inst, _: Label, _: usize) {
        unreachable!("each literal is lifted as a constant");
    }

    fn add(&self, out: &mut Writer, to: u32, from: u32, offset: i64) {
        if fits(offset) {
            return out.word(with_immediate(ADDI, to, from, offset));
        }
        constant(out, SCRATCH, offset);
        out.word(ADD | fields(to, from, SCRATCH));
    }

    fn access(&self, out: &mut Writer, bits: u32, mut base: u32, offset: i64) {
        let low = offset << 52 >> 52;
        if low != offset {
            constant(out, SCRATCH, offset - low);
            out.word(ADD | fields(SCRATCH, SCRATCH, base));
            base = SCRATCH;
        }
        let is_store = bits & 0x20 != 0;
        let field = if is_store { (low as u32 & !31) << 20 | (low as u32 & 31) << 7 } else { (low as u32) << 20 };
        out.word(bits | fields(0, base, 0) | field);
    }

    fn access_symbol(&self, out: &mut Writer, bits: u32, place: Expr) {
        let low = if bits & 0x20 == 0 { elf::R_RISCV_PCREL_LO12_I } else { elf::R_RISCV_PCREL_LO12_S };
        let start = out.out.here();
        out.relocated(AUIPC | fields(SCRATCH, 0, 0), elf::R_RISCV_PCREL_HI20, place);
        out.relocated(bits | fields(0, SCRATCH, 0), low, start);
    }

    fn jump(&self, out: &mut Writer, target: Label, reach: u64) {
        if reach >= JUMP_REACH {
            return far_jump(out, 0, SCRATCH, target.into());
        }
        out.out.push(Item::Branch(Branch { bits: JAL, may_compress: out.compresses, target: target.into() }));
    }

    fn branch(&self, out: &mut Writer, bits: u32, target: Label, reach: u64) {
        if reach < JUMP_REACH {
            return out.out.push(Item::Branch(Branch { bits, may_compress: out.compresses, target: target.into() }));
        }
        let after = out.out.new_label();
        self.branch(out, self.negate(bits), after, 0);
        self.jump(out, target, reach);
        out.out.push(Item::Label(after));
    }

    fn negate(&self, bits: u32) -> u32 {
        bits ^ 1 << 12
    }

    fn table(&self, out: &mut Writer, inst: &Inst, table: Label, size: u8) {
        let (entry, size_log) = (inst.first().number(), size.ilog2());
        out.word(with_immediate(SLLI, entry, inst.last().number(), size_log.into()));
        relative(out, SCRATCH, elf::R_RISCV_PCREL_HI20, table.into(), ADDI);
        out.word(ADD | fields(entry, entry, SCRATCH));
        // `lh` or `lw`
        out.word(0x03 | size_log << 12 | fields(entry, entry, 0));
        out.word(ADD | fields(entry, entry, SCRATCH));
        out.word(JALR | fields(0, entry, 0));
    }

    fn save(&self, out: &mut Writer, frame: &Frame) {
        if frame.first_step > 0 {
            self.add(out, STACK, STACK, -frame.first_step);
            out.rule(Cfi::DefCfaOffset(frame.first_step as i32));
        }
        self.transfer_saved(out, frame, Op::Store(Base::Frame(Area::Outgoing)));
    }

    fn restore(&self, out: &mut Writer, frame: &Frame) {
        self.transfer_saved(out, frame, Op::Load(Base::Frame(Area::Outgoing)));
        if frame.first_step > 0 {
            self.add(out, STACK, STACK, frame.first_step);
        }
    }

    fn probe(&self, out: &mut Writer) {
        out.word(LD | fields(0, STACK, 0));
    }

    fn descend(&self, out: &mut Writer, spare: u32) {
        const BELOW: u32 = BRANCH | 6 << 12;
        let (again, touch) = (out.out.here(), out.out.new_label());
        constant(out, spare, -4096);
        out.word(ADD | fields(spare, spare, STACK));
        self.branch(out, BELOW | fields(0, SCRATCH, spare), touch, 0);
        self.add(out, spare, SCRATCH, 0);
        out.out.push(Item::Label(touch));
        self.add(out, STACK, spare, 0);
        self.probe(out);
        self.branch(out, BELOW | fields(0, SCRATCH, STACK), again, 0);
    }
}
