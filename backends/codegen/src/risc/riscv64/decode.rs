//! Cranelift's RISC-V code, as instructions of a listing. None of it is compressed.

use super::{
    ADD, ADDI, AUIPC, BRANCH, JAL, JALR, LD, LUI, OPCODE, RETURN, RETURN_ADDRESS, SCRATCH, SLLI, STACK, fields,
};
use crate::risc::inst::{Area, Base, Inst, Model, Op, Role, Seat};
use crate::risc::lift::{Decoded, Site};
use crate::risc::registers::Reg;
use cranelift_codegen::binemit::Reloc;
use gantry_machine::Reach;

pub const RD: u8 = 7;
pub const RS1: u8 = 15;
pub const RS2: u8 = 20;
const RS3: u8 = 27;
const FRAME_POINTER: u32 = 8;
/// The bits of an instruction with an immediate that say what it does.
pub const KIND: u32 = 0x707f;

fn number(word: u32, position: u8) -> u32 {
    word >> position & 31
}

pub fn immediate(word: u32) -> i64 {
    (word as i32 >> 20).into()
}

fn upper(word: u32) -> i64 {
    ((word & !0xfff) as i32).into()
}

/// Cranelift allocates none of the others.
fn is_operand(number: u32) -> bool {
    number > 4 && number != FRAME_POINTER
}

pub fn decode_relocated(site: Site, kind: Reloc) -> Option<(Option<Model>, Reg, usize)> {
    let words = [0, 1, 2, 3].map(|ahead| site.word(ahead));
    let result = number(words[0], RD);
    let (high, call) = (AUIPC | fields(result, 0, 0), [AUIPC | fields(1, 0, 0), JALR | fields(1, 1, 0)]);
    let (model, expected): (_, &[u32]) = match kind {
        Reloc::RiscvCallPlt => (None, &call),
        Reloc::RiscvGotHi20 => (Some(Model::Table), &[high, LD | fields(result, result, 0)]),
        Reloc::RiscvTlsGdHi20 if result == 10 => {
            (Some(Model::Dynamic), &[high, ADDI | fields(result, result, 0), call[0], call[1]])
        }
        _ => return None,
    };
    words.starts_with(expected).then_some((model, Reg::general(result), expected.len()))
}

pub fn decode(site: Site) -> Option<Decoded> {
    let word = site.word(0);
    let (result, source) = (number(word, RD), number(word, RS1));
    if let Some((value, length)) = constant(site) {
        let alone = || Decoded::new(Inst::define(Op::Constant, Reg::general(result), value), length);
        return Some(far_in_frame(site, length, value).unwrap_or_else(alone));
    }
    let inst = match word & OPCODE {
        AUIPC => {
            return far_target(site).map(|it| Decoded::leading_to(Inst::new(Op::Jump), &[it])).or_else(|| table(site));
        }
        JAL | BRANCH => {
            let (inst, distance) = step(word)?;
            let targets = [site.target(distance?), site.index + 1];
            return Some(Decoded::leading_to(inst.clone(), if inst.op == Op::Jump { &targets[..1] } else { &targets }));
        }
        // `lr`
        0x2f if word >> 27 == 2 => return site.atomic_loop(step, Reach::RiscvBranch),
        _ if word == 0 => Inst::new(Op::Trap),
        _ if word == RETURN => Inst::new(Op::Return),
        _ if word == JALR | fields(RETURN_ADDRESS, source, 0) => {
            Inst::new(Op::Call(None)).with(Reg::general(source), Role::Use, Seat::Listed)
        }
        // The return address.
        0x03 if source == FRAME_POINTER => with_fields(Op::Effect, word, &[(RD, false)])?,
        0x03 | 0x07 | 0x23 | 0x27 => access(word, (source == STACK).then_some(0))?,
        _ if word & KIND == ADDI && source == STACK && is_operand(result) => {
            Inst::define(Op::FrameAddress(Area::Outgoing), Reg::general(result), immediate(word))
        }
        _ if word & KIND == ADDI && source == STACK => Inst::new(Op::Deleted),
        // An island may have come between this and its constant.
        _ if word == ADD | fields(STACK, STACK, SCRATCH) => Inst::new(Op::Deleted),
        _ => simplify(describe(word)?),
    };
    Some(Decoded::new(inst, 1))
}

/// One word of a run, and how far it may jump.
pub fn step(word: u32) -> Option<(Inst, Option<i64>)> {
    let (op, reach) = match word & OPCODE {
        JAL if number(word, RD) == 0 => (Op::Jump, Reach::RiscvJump),
        BRANCH => (Op::Branch, Reach::RiscvBranch),
        _ => return Some((describe(word)?, None)),
    };
    let distance = reach.distance_in(word);
    let inst = match op {
        Op::Jump => Inst::new(op),
        _ => with_fields(op, word ^ reach.bits_for(distance)?, &[(RS1, false), (RS2, false)])?,
    };
    Some((inst, Some(distance)))
}

/// The value that the words here give a register, and how many they are.
fn constant(site: Site) -> Option<(i64, usize)> {
    let (word, next, result) = (site.word(0), site.word(1), number(site.word(0), RD));
    let adds_to_itself = |kind: u32| next & 0xf_ffff == kind | fields(result, result, 0);
    match word & OPCODE {
        _ if !is_operand(result) => None,
        LUI if adds_to_itself(ADDI) => Some((upper(word) + immediate(next), 2)),
        LUI => Some((upper(word), 1)),
        AUIPC if adds_to_itself(LD) => {
            let halves = site.words_at(site.target(upper(word) + immediate(next)), 2)?;
            Some((i64::from(halves[0]) | i64::from(halves[1]) << 32, 2))
        }
        AUIPC if adds_to_itself(0x2003) => {
            Some(((site.words_at(site.target(upper(word) + immediate(next)), 1)?[0] as i32).into(), 2))
        }
        _ if word & 0xf_ffff == ADDI | fields(result, 0, 0) => Some((immediate(word), 1)),
        _ => None,
    }
}

/// What follows a constant of `length` words, if it adds that to the stack pointer.
fn far_in_frame(site: Site, length: usize, offset: i64) -> Option<Decoded> {
    let (held, sum, next) = (number(site.word(0), RD), site.word(length), site.word(length + 1));
    if sum == ADD | fields(STACK, STACK, held) {
        return Some(Decoded::new(Inst::new(Op::Deleted), length + 1));
    } else if sum != ADD | fields(held, held, STACK) {
        return None;
    } else if held != SCRATCH {
        let address = Inst::define(Op::FrameAddress(Area::Outgoing), Reg::general(held), offset);
        return Some(Decoded::new(address, length + 1));
    }
    let is_access = matches!(next & OPCODE, 0x03 | 0x07 | 0x23 | 0x27) && number(next, RS1) == SCRATCH;
    Some(Decoded::new(access(next, Some(offset)).filter(|_| is_access)?, length + 2))
}

/// `in_frame` is how far its base is above the stack pointer, if that is known.
fn access(word: u32, in_frame: Option<i64>) -> Option<Inst> {
    let (is_load, is_float) = (word & 0x20 == 0, word & 4 != 0);
    let base = if in_frame.is_some() { Base::Frame(Area::Outgoing) } else { Base::Register };
    let (op, position, offset) = match is_load {
        true => (Op::Load(base), RD, immediate(word)),
        false => (Op::Store(base), RS2, immediate(word) & !31 | i64::from(number(word, RD))),
    };
    if !is_float && matches!(number(word, position), RETURN_ADDRESS | FRAME_POINTER) {
        return in_frame.map(|_| Inst::new(Op::Deleted));
    }
    let inst = with_fields(op, word & (KIND | 31 << position), &[(position, is_float)])?;
    let inst = Inst { immediate: offset + in_frame.unwrap_or(0), ..inst };
    Some(if in_frame.is_some() { inst } else { inst.with(Reg::general(number(word, RS1)), Role::Use, Seat::Listed) })
}

/// Each field is given with whether it is of the floating-point class. Only `rd` is written.
fn with_fields(op: Op, word: u32, fields: &[(u8, bool)]) -> Option<Inst> {
    let mut inst = Inst::word(op, word);
    for &(position, is_float) in fields {
        match number(word, position) {
            STACK if !is_float => return None,
            number if !is_float && !is_operand(number) => {}
            _ => inst.lift_field(position, is_float, if position == RD { Role::Def } else { Role::Use }),
        }
    }
    Some(inst)
}

/// For a word that neither branches nor has an offset.
fn describe(word: u32) -> Option<Inst> {
    let (op, fields): (Op, &[(u8, bool)]) = match word & OPCODE {
        LUI => (Op::Pure, &[(RD, false)]),
        // These share their opcodes with others, which the passes must not take them for.
        0x13 | 0x1b if manipulates_bits(word) => (Op::Effect, &[(RD, false), (RS1, false)]),
        0x33 | 0x3b if manipulates_bits(word) => (Op::Effect, &[(RD, false), (RS1, false), (RS2, false)]),
        0x13 | 0x1b => (Op::Pure, &[(RD, false), (RS1, false)]),
        0x33 | 0x3b => (Op::Pure, &[(RD, false), (RS1, false), (RS2, false)]),
        0x2f => (Op::Effect, &[(RD, false), (RS1, false), (RS2, false)]),
        0x0f => (Op::Effect, &[]),
        0x73 if word & 0x4000 == 0 => (Op::Effect, &[(RD, false), (RS1, false)]),
        0x73 => (Op::Effect, &[(RD, false)]),
        0x43 | 0x47 | 0x4b | 0x4f => (Op::Pure, &[(RD, true), (RS1, true), (RS2, true), (RS3, true)]),
        0x53 => match word >> 27 {
            0..6 => (Op::Pure, &[(RD, true), (RS1, true), (RS2, true)]),
            8 | 11 => (Op::Pure, &[(RD, true), (RS1, true)]),
            20 => (Op::Pure, &[(RD, false), (RS1, true), (RS2, true)]),
            24 | 28 => (Op::Pure, &[(RD, false), (RS1, true)]),
            26 | 30 => (Op::Pure, &[(RD, true), (RS1, false)]),
            _ => return None,
        },
        _ => return None,
    };
    with_fields(op, word, fields)
}

/// Whether an integer operation is of Zba, Zbb or Zbs.
fn manipulates_bits(word: u32) -> bool {
    let has_immediate = word & 0x20 == 0;
    match (word >> 12 & 7, has_immediate) {
        (1, true) => word >> 26 != 0,
        (5, true) => !matches!(word >> 26, 0 | 0x10),
        (_, true) => false,
        (0 | 5, false) => !matches!(word >> 25, 0 | 1 | 0x20),
        (_, false) => word >> 25 > 1,
    }
}

/// Tells copies and extensions from other words.
fn simplify(inst: Inst) -> Inst {
    let op = match (inst.bits, inst.operands.len()) {
        (ADDI, 2) => Op::Copy,
        (0x2200_0053, 3) if inst.field(RS1) == inst.field(RS2) => Op::Copy,
        // `add.uw` of zero
        (0x0800_003b, 2) if inst.field(RS1).is_some() => Op::Extend { bits: 32, is_signed: false },
        (0x6040_1013, 2) => Op::Extend { bits: 8, is_signed: true },
        (0x6050_1013, 2) => Op::Extend { bits: 16, is_signed: true },
        (0x0800_403b, 2) => Op::Extend { bits: 16, is_signed: false },
        (0x1b, 2) => Op::Extend { bits: 32, is_signed: true },
        (0x0ff0_7013, 2) => Op::Extend { bits: 8, is_signed: false },
        _ => return inst,
    };
    Inst::unary(op, inst.first(), inst.last())
}

/// That of `auipc; jr`, which is a veneer or an entry of a table.
fn far_target(site: Site) -> Option<usize> {
    let (high, low) = (site.word(0), site.word(1));
    let is_jump = high & OPCODE == AUIPC && low & 0xf_ffff == JALR | fields(0, number(high, RD), 0);
    is_jump.then(|| site.target(upper(high) + immediate(low)))
}

/// `auipc base, 0; slli spare, t6, 3; add base, base, spare; jr 16(base)`, and the entries.
fn table(site: Site) -> Option<Decoded> {
    let (base, spare) = (number(site.word(0), RD), number(site.word(1), RD));
    let expected = [
        AUIPC | fields(base, 0, 0),
        SLLI | fields(spare, SCRATCH, 3),
        ADD | fields(base, base, spare),
        JALR | fields(0, base, 16),
    ];
    let count = site.table_length.filter(|_| site.words_at(site.index, 4).is_some_and(|words| words == expected))?;
    let targets: Vec<usize> = (0..count).map(|entry| far_target(site.ahead(4 + 2 * entry))).collect::<Option<_>>()?;
    let jump = Inst::unary(Op::Table, Reg::general(spare), Reg::general(SCRATCH));
    Some(Decoded::leading_to(if count == 0 { Inst::new(Op::Trap) } else { jump }, &targets))
}
