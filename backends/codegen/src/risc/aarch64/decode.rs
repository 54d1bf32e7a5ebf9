//! Cranelift's AArch64 code, as instructions of a listing.

use super::constants::logical_value;
use super::operands::{RD, RN, SPECIAL, data, describe, general, loads, part};
use super::{ADD, ADD_IMMEDIATE, ADRP, BL, BLR, BR, JUMP, LDR, READ_THREAD_POINTER, RETURN, TRAP};
use crate::risc::inst::{Area, Base, Inst, Model, Op, Role, Seat};
use crate::risc::lift::{Decoded, Site};
use crate::risc::registers::Reg;
use cranelift_codegen::binemit::Reloc;
use gantry_machine::Reach;

/// Where Cranelift puts an offset that is too large for its instruction.
const TEMPORARY: u32 = 16;
const FIELD: u32 = 31;
/// `ldur x0, [x29, #8]`
const LOAD_RETURN_ADDRESS: u32 = 0xf840_83a0;

fn register(word: u32, position: u32) -> Reg {
    Reg::general(part(word, position, 5))
}

pub fn decode_relocated(site: Site, kind: Reloc) -> Option<(Option<Model>, Reg, usize)> {
    let words = [0, 1, 2, 3, 4, 5].map(|ahead| site.word(ahead));
    let (result, second) = (words[0] & FIELD, words[1] & FIELD);
    let (model, expected): (_, &[u32]) = match kind {
        Reloc::Arm64Call => (None, &[BL]),
        Reloc::Aarch64AdrGotPage21 => (Some(Model::Table), &[ADRP | result, LDR | result << 5 | result]),
        Reloc::Aarch64TlsDescAdrPage21 => (
            Some(Model::Dynamic),
            &[ADRP, LDR | second, ADD_IMMEDIATE, BLR | second << 5, READ_THREAD_POINTER | second, ADD | second << 16],
        ),
        _ => return None,
    };
    words.starts_with(expected).then_some((model, Reg::general(result), expected.len()))
}

pub fn decode(site: Site) -> Option<Decoded> {
    let word = site.word(0);
    if let Some((value, length)) = constant(site) {
        let is_offset = word & FIELD == TEMPORARY;
        let in_frame = far_in_frame(site.word(length), value).filter(|_| is_offset);
        let alone = || Decoded::new(Inst::define(Op::Constant, register(word, 0), value), length);
        return Some(in_frame.map_or_else(alone, |inst| Decoded::new(inst, length + 1)));
    }
    if let Some((inst, distance)) = branch(word) {
        let targets = [site.target(distance), site.index + 1];
        return Some(Decoded::leading_to(inst.clone(), if inst.op == Op::Jump { &targets[..1] } else { &targets }));
    }
    if let Some(decoded) = table(site) {
        return Some(decoded);
    }
    let inst = match word {
        RETURN => Inst::new(Op::Return),
        TRAP => Inst::new(Op::Trap),
        _ if word & !(FIELD << 5) == BLR => Inst::new(Op::Call(None)).with(register(word, 5), Role::Use, Seat::Listed),
        _ if builds_frame(word) => Inst::new(Op::Deleted),
        // `ldaxr`
        _ if word & 0x3fff_fc00 == 0x085f_fc00 => return site.atomic_loop(step, Reach::Branch),
        _ if word & 0x3f00_0000 == 0x1c00_0000 => return literal(site),
        _ if word & 0xff80_03e0 == ADD_IMMEDIATE | SPECIAL << 5 => {
            let offset = part(word, 10, 12) << (12 * part(word, 22, 1));
            Inst::define(Op::FrameAddress(Area::Outgoing), register(word, 0), offset.into())
        }
        _ if word & !FIELD == LOAD_RETURN_ADDRESS => {
            Inst::word(Op::Effect, LOAD_RETURN_ADDRESS).with(register(word, 0), Role::Def, Seat::Field(RD))
        }
        _ if word & 0x3b00_0000 == 0x3900_0000 => access(word, i64::from(part(word, 10, 12) << size_log(word))),
        _ if word & 0x3b20_0c00 == 0x3800_0000 => access(word, i64::from((word << 11) as i32 >> 23)),
        _ => simplify(describe(word)?),
    };
    Some(Decoded::new(inst, 1))
}

/// One word of a run, and how far it may jump.
pub fn step(word: u32) -> Option<(Inst, Option<i64>)> {
    match branch(word) {
        Some((inst, distance)) => Some((inst, Some(distance))),
        None => Some((describe(word)?, None)),
    }
}

/// The value that the words here give a register, and how many they are.
fn constant(site: Site) -> Option<(i64, usize)> {
    let word = site.word(0);
    let half = |word: u32| u64::from(part(word, 5, 16)) << (16 * part(word, 21, 2));
    let truncate = |value: u64, word: u32| if word >> 31 == 1 { value } else { u64::from(value as u32) };
    let mut value = match word & 0x7f80_0000 {
        _ if word & FIELD == SPECIAL => return None,
        0x5280_0000 => half(word),
        0x1280_0000 => truncate(!half(word), word),
        0x3200_0000 if part(word, 5, 5) == SPECIAL => logical_value(word),
        _ => return None,
    };
    let mut length = 1;
    while site.word(length) & 0x7f80_001f == 0x7280_0000 | word & FIELD {
        let keeping = site.word(length);
        value = truncate(value & !(0xffff << (16 * part(keeping, 21, 2))) | half(keeping), keeping);
        length += 1;
    }
    Some((value as i64, length))
}

/// A word that adds the temporary, which holds `offset`, to the stack pointer.
fn far_in_frame(word: u32, offset: i64) -> Option<Inst> {
    match word & !FIELD {
        0x8b30_63e0 | 0xcb30_63e0 if builds_frame(word) => Some(Inst::new(Op::Deleted)),
        0x8b30_63e0 | 0x8b30_e3e0 => Some(Inst::define(Op::FrameAddress(Area::Outgoing), register(word, 0), offset)),
        _ if word & 0x3b3f_7fe0 == 0x3830_6be0 => Some(access(word, offset)),
        _ => None,
    }
}

/// It moves the stack pointer, or sets the frame pointer.
fn builds_frame(word: u32) -> bool {
    let moves_as_it_saves = word & 0x3a80_03e0 == 0x2880_03e0 || word & 0x3b20_07e0 == 0x3800_07e0;
    let moves_by_temporary = word & !(1 << 30) == 0x8b30_63ff;
    word == 0x9100_03fd || moves_by_temporary || word & 0xbf80_03ff == 0x9100_03ff || moves_as_it_saves
}

/// That of what a load or a store of one register moves.
pub fn size_log(word: u32) -> u32 {
    if part(word, 26, 1) == 1 && part(word, 23, 1) == 1 { 4 } else { word >> 30 }
}

/// It keeps the bits of the form with an unsigned offset.
fn access(word: u32, offset: i64) -> Inst {
    let is_in_frame = part(word, 5, 5) == SPECIAL;
    let base = if is_in_frame { Base::Frame(Area::Outgoing) } else { Base::Register };
    let op = if loads(word) { Op::Load(base) } else { Op::Store(base) };
    let mut inst = Inst { immediate: offset, ..Inst::word(op, word & 0xc4c0_001f | 0x3900_0000) };
    data(&mut inst, RD, loads(word));
    if is_in_frame { inst } else { inst.with(register(word, 5), Role::Use, Seat::Listed) }
}

fn branch(word: u32) -> Option<(Inst, i64)> {
    let (op, reach, tests_register) = match word {
        _ if word & 0xfc00_0000 == JUMP => (Op::Jump, Reach::Jump, false),
        _ if word & 0xff00_0010 == 0x5400_0000 => (Op::Branch, Reach::Branch, false),
        _ if word & 0x7e00_0000 == 0x3400_0000 => (Op::Branch, Reach::Branch, true),
        _ if word & 0x7e00_0000 == 0x3600_0000 => (Op::Branch, Reach::TestBranch, true),
        _ => return None,
    };
    let distance = reach.distance_in(word);
    let mut inst = Inst::word(op, if op == Op::Jump { 0 } else { word ^ reach.bits_for(distance)? });
    if tests_register {
        general(&mut inst, RD, Role::Use);
    }
    Some((inst, distance))
}

/// `csel entry, index, count, lo; adr base, table; ldrsw entry, [base, entry, uxtw #2]; add base, base, entry; br base`.
/// Its first word stands for a branch around the rest.
fn table(site: Site) -> Option<Decoded> {
    const LENGTH: usize = 5;
    const BRANCH_IF_LOWER: u32 = 0x5400_0003;
    let count = site.table_length?;
    let is_start = site.word(0) & !FIELD != 0x1000_0080;
    let start = if is_start { site } else { Site { index: site.index.checked_sub(1)?, ..site } };
    let (entry, index, base) = (start.word(0) & FIELD, part(start.word(0), 5, 5), start.word(1) & FIELD);
    let expected = [
        0x9a80_3000 | entry << 16 | index << 5 | entry,
        0x1000_0080 | base,
        0xb8a0_5800 | entry << 16 | base << 5 | entry,
        ADD | entry << 16 | base << 5 | base,
        BR | base << 5,
    ];
    if start.words_at(start.index, LENGTH)? != expected || index == entry {
        return None;
    }
    let entries = start.words_at(start.index + LENGTH, count + 1)?;
    let targets: Vec<usize> = entries.iter().map(|&it| start.ahead(LENGTH).target((it as i32).into())).collect();
    if is_start {
        return Some(Decoded::leading_to(Inst::word(Op::Branch, BRANCH_IF_LOWER), &[site.index + 1, targets[count]]));
    }
    let jump =
        if count == 0 { Inst::new(Op::Trap) } else { Inst::unary(Op::Table, Reg::general(entry), Reg::general(index)) };
    Some(Decoded::leading_to(jump, &targets[..count]))
}

fn literal(site: Site) -> Option<Decoded> {
    let word = site.word(0);
    let data = site.words_at(site.target(Reach::Literal.distance_in(word)), 1 << (word >> 30))?;
    Some(Decoded { data, ..Decoded::new(Inst::define(Op::Literal(0), Reg::float(word & FIELD), 0), 1) })
}

/// Tells copies and extensions from other words.
fn simplify(inst: Inst) -> Inst {
    let extend = |bits, is_signed| Op::Extend { bits, is_signed };
    let op = match (inst.bits, inst.operands.len()) {
        (0xaa1f_03e0 | 0x2a1f_03e0, 1) => return Inst::define(Op::Constant, inst.first(), 0),
        (0x4ea0_1c00 | 0xaa00_0000, 3) if inst.field(RN) == Some(inst.last()) => Op::Copy,
        (0xaa00_03e0, 2) => Op::Copy,
        (0x2a00_03e0 | 0xd340_7c00, 2) => extend(32, false),
        (0x5300_1c00 | 0xd340_1c00 | 0x1200_1c00, 2) => extend(8, false),
        (0x5300_3c00 | 0xd340_3c00 | 0x1200_3c00, 2) => extend(16, false),
        (0x9340_1c00, 2) => extend(8, true),
        (0x9340_3c00, 2) => extend(16, true),
        (0x9340_7c00, 2) => extend(32, true),
        _ => return inst,
    };
    Inst::unary(op, inst.first(), inst.last())
}
