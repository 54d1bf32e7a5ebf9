//! Which registers an AArch64 word reads and writes, by the architecture's groups of encodings. `None` is for a word
//! that Cranelift is not known to write, or that names the stack pointer.

use crate::risc::inst::{Inst, Op, Role};
use crate::risc::lift::fixed;
use crate::risc::registers::Reg;

pub const RD: u8 = 0;
pub const RN: u8 = 5;
pub const RA: u8 = 10;
pub const RM: u8 = 16;
/// The zero register or the stack pointer.
pub const SPECIAL: u32 = 31;
const FRAME_POINTER: u32 = 29;

/// `length` bits, from `position` up.
pub fn part(word: u32, position: u32, length: u32) -> u32 {
    word >> position & ((1 << length) - 1)
}

pub fn general(inst: &mut Inst, position: u8, role: Role) {
    if !matches!(inst.bits >> position & 31, SPECIAL | FRAME_POINTER) {
        inst.lift_field(position, false, role);
    }
}

fn integer(word: u32, sets_flags: bool, result: Option<Role>, sources: &[u8]) -> Option<Inst> {
    let mut inst = Inst::word(if sets_flags { Op::Effect } else { Op::Pure }, word);
    result.into_iter().for_each(|role| general(&mut inst, RD, role));
    sources.iter().for_each(|&position| general(&mut inst, position, Role::Use));
    Some(inst)
}

fn float(word: u32, is_updated: bool, sources: &[u8]) -> Option<Inst> {
    let mut inst = Inst::word(Op::Pure, word);
    inst.lift_field(RD, true, if is_updated { Role::Both } else { Role::Def });
    sources.iter().for_each(|&position| inst.lift_field(position, true, Role::Use));
    Some(inst)
}

fn from_general(word: u32, is_updated: bool) -> Option<Inst> {
    let mut inst = float(word, is_updated, &[])?;
    general(&mut inst, RN, Role::Use);
    Some(inst)
}

fn to_general(word: u32) -> Option<Inst> {
    let mut inst = integer(word, false, Some(Role::Def), &[])?;
    inst.lift_field(RN, true, Role::Use);
    Some(inst)
}

/// For a word that neither branches nor has an offset.
pub fn describe(word: u32) -> Option<Inst> {
    match part(word, 25, 4) {
        0b1000 | 0b1001 => with_immediate(word),
        0b0101 | 0b1101 => with_registers(word),
        0b0111 | 0b1111 if part(word, 28, 3) == 1 => scalar_float(word),
        0b0111 | 0b1111 => vector(word),
        0b0100 | 0b0110 | 0b1100 | 0b1110 => memory(word),
        // Hints, barriers and `brk`.
        _ if word & 0xffff_e01f == 0xd503_201f || word & 0xffe0_001f == 0xd420_0000 => {
            Some(Inst::word(Op::Effect, word))
        }
        _ => None,
    }
}

fn with_immediate(word: u32) -> Option<Inst> {
    let (kind, result) = (part(word, 29, 2), Some(Role::Def));
    let writes_special = word & 31 == SPECIAL;
    match part(word, 23, 3) {
        0b010 if part(word, 5, 5) == SPECIAL || (writes_special && kind & 1 == 0) => None,
        0b010 => integer(word, kind & 1 == 1, result, &[RN]),
        0b100 if writes_special && kind != 3 => None,
        0b100 => integer(word, kind == 3, result, &[RN]),
        0b101 => integer(word, false, if kind == 3 { Some(Role::Both) } else { result }, &[]),
        0b110 => integer(word, false, if kind == 1 { Some(Role::Both) } else { result }, &[RN]),
        0b111 => integer(word, false, result, &[RN, RM]),
        _ => None,
    }
}

fn with_registers(word: u32) -> Option<Inst> {
    let (kind, result) = (part(word, 29, 2), Some(Role::Def));
    let names_stack = part(word, 5, 5) == SPECIAL || (word & 31 == SPECIAL && kind & 1 == 0);
    match (part(word, 28, 1), part(word, 21, 4)) {
        (0, 0..8) => integer(word, kind == 3, result, &[RN, RM]),
        (0, group) if group & 1 == 1 && names_stack => None,
        (0, _) | (_, 0) => integer(word, kind & 1 == 1, result, &[RN, RM]),
        (_, 2) => integer(word, true, None, if part(word, 11, 1) == 1 { &[RN] } else { &[RN, RM] }),
        (_, 6) if kind == 2 => integer(word, false, result, &[RN]),
        (_, 4 | 6) => integer(word, false, result, &[RN, RM]),
        (_, 8..) => integer(word, false, result, &[RN, RM, RA]),
        _ => None,
    }
}

fn scalar_float(word: u32) -> Option<Inst> {
    if part(word, 24, 1) == 1 {
        return float(word, false, &[RN, RM, RA]);
    }
    match part(word, 10, 6) {
        _ if part(word, 21, 1) == 0 => None,
        0 if matches!(part(word, 16, 3), 2 | 3 | 7) => from_general(word, part(word, 19, 2) == 1),
        0 => to_general(word),
        group if group & 3 >= 2 => float(word, false, &[RN, RM]),
        group if group & 7 == 4 => float(word, false, &[]),
        group if group & 31 == 16 => float(word, false, &[RN]),
        // A comparison.
        8 => {
            let mut inst = Inst::word(Op::Effect, word);
            inst.lift_field(RN, true, Role::Use);
            if part(word, 3, 1) == 0 {
                inst.lift_field(RM, true, Role::Use);
            }
            Some(inst)
        }
        _ => None,
    }
}

fn vector(word: u32) -> Option<Inst> {
    let (is_unsigned, opcode) = (part(word, 29, 1) == 1, part(word, 11, 5));
    // The second form of a narrowing instruction keeps the lower half.
    let keeps_half = part(word, 30, 1) == 1 && part(word, 28, 1) == 0;
    match (part(word, 24, 1), part(word, 21, 1), part(word, 10, 2)) {
        (0, 1, 1 | 3) => {
            let selects = opcode == 3 && is_unsigned && part(word, 22, 2) != 0;
            let accumulates = matches!(opcode, 0b01111 | 0b10010 | 0b11001) || (opcode == 0b11101 && !is_unsigned);
            float(word, selects || accumulates, &[RN, RM])
        }
        (0, 1, 0) => {
            float(word, matches!(opcode / 2, 5 | 8..12) || (matches!(opcode / 2, 4 | 6) && keeps_half), &[RN, RM])
        }
        // Across the lanes, and then the others with one source.
        (0, 1, _) if part(word, 17, 4) == 8 => float(word, false, &[RN]),
        (0, 1, _) if part(word, 17, 4) == 0 => {
            let opcode = part(word, 12, 5);
            float(word, matches!(opcode, 3 | 6) || (matches!(opcode, 0b10010 | 0b10100 | 0b10110) && keeps_half), &[RN])
        }
        (0, 0, 1 | 3) if opcode >= 16 => float(word, true, &[RN, RM]),
        (0, 0, 1 | 3) => match opcode {
            _ if part(word, 22, 2) != 0 => None,
            _ if is_unsigned => float(word, true, &[RN]),
            0 => float(word, false, &[RN]),
            1 | 3 => from_general(word, opcode == 3),
            5 | 7 => to_general(word),
            _ => None,
        },
        (0, 0, 0) if !is_unsigned && opcode < 16 => table_lookup(word),
        (0, 0, _) if opcode < 16 => float(word, false, &[RN, RM]),
        (1, _, 1 | 3) if part(word, 19, 4) == 0 => float(word, opcode & 2 != 0 && opcode < 24, &[]),
        (1, _, 1 | 3) => {
            let accumulates = matches!(opcode, 2 | 6 | 8) || (opcode == 10 && is_unsigned);
            float(word, accumulates || (opcode / 4 == 4 && keeps_half), &[RN])
        }
        // `fmla` and `fmls` by an element.
        (1, _, _) if part(word, 23, 1) == 1 && !is_unsigned && matches!(opcode / 2, 1 | 5) => {
            float(word, true, &[RN, RM])
        }
        _ => None,
    }
}

/// A table of several registers stays in those that it has.
fn table_lookup(word: u32) -> Option<Inst> {
    let (keeps_lanes, more) = (part(word, 12, 1) == 1, part(word, 13, 2));
    if more == 0 {
        return float(word, keeps_lanes, &[RN, RM]);
    }
    let table = (0..=more).map(|index| Reg::float((part(word, 5, 5) + index) % 32));
    Some(table.fold(float(word, keeps_lanes, &[RM])?, |inst, reg| fixed(inst, reg, Role::Use)))
}

/// Whether an access to one register loads it.
pub fn loads(word: u32) -> bool {
    if part(word, 26, 1) == 1 { part(word, 22, 1) == 1 } else { part(word, 22, 2) != 0 }
}

pub fn data(inst: &mut Inst, position: u8, is_load: bool) {
    let role = if is_load { Role::Def } else { Role::Use };
    if part(inst.bits, 26, 1) == 1 { inst.lift_field(position, true, role) } else { general(inst, position, role) }
}

fn memory(word: u32) -> Option<Inst> {
    let (mut inst, is_load) = (Inst::word(Op::Effect, word), part(word, 22, 1) == 1);
    match word {
        _ if part(word, 5, 5) == SPECIAL => return None,
        // With an index.
        _ if word & 0x3b20_0c00 == 0x3820_0800 => {
            data(&mut inst, RD, loads(word));
            general(&mut inst, RM, Role::Use);
        }
        // A pair.
        _ if word & 0x3b80_0000 == 0x2900_0000 => [RD, RA].into_iter().for_each(|it| data(&mut inst, it, is_load)),
        // Exclusive or ordered.
        _ if word & 0x3f20_0000 == 0x0800_0000 => {
            if part(word, 22, 2) == 0 {
                general(&mut inst, RM, Role::Early);
            }
            data(&mut inst, RD, is_load);
        }
        // `ld1r`
        _ if word & 0xbfff_f000 == 0x0d40_c000 => data(&mut inst, RD, true),
        _ => return None,
    }
    general(&mut inst, RN, Role::Use);
    Some(inst)
}
