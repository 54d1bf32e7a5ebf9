//! RISC-V's 16-bit instructions, each of which stands for a 32-bit one.

use crate::Reach;
use crate::field::{Parts, gather, scatter, sign_extend, width};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

const ZERO: u32 = 0;
const RETURN_ADDRESS: u32 = 1;
const STACK: u32 = 2;

const ADDI: u32 = 0x13;
const SLLI: u32 = 0x1013;
const SRLI: u32 = 0x5013;
const SRAI: u32 = 0x4000_5013;
const ANDI: u32 = 0x7013;
const ADDIW: u32 = 0x1b;
const LUI: u32 = 0x37;
const ADD: u32 = 0x33;
const SUB: u32 = 0x4000_0033;
const XOR: u32 = 0x4033;
const OR: u32 = 0x6033;
const AND: u32 = 0x7033;
const ADDW: u32 = 0x3b;
const SUBW: u32 = 0x4000_003b;
const JAL: u32 = 0x6f;
const JALR: u32 = 0x67;
const BEQ: u32 = 0x63;
const BNE: u32 = 0x1063;
const EBREAK: u32 = 0x10_0073;
const UNIMPLEMENTED: u32 = 0xc000_1073;
/// `fld`, `lw` and `ld`, in the order of their short forms. Each store has this bit more.
const LOADS: [u32; 3] = [0x3007, 0x2003, 0x3003];
const STORE: u32 = 0x20;

/// The size of the instruction that starts with these bits.
pub fn size_of(bits: u32) -> u8 {
    if bits & 3 == 3 { 4 } else { 2 }
}

/// A short instruction that does the same, if there is one.
pub fn compress(bits: u32) -> Option<u16> {
    static SHORT_FORMS: LazyLock<FxHashMap<u32, u16>> = LazyLock::new(|| {
        // Of two forms of one instruction, the lower stays.
        (0..=u16::MAX).rev().filter_map(|short| Some((expand(short)?, short))).collect()
    });
    let [target, left, right] = [7, 15, 20].map(|position| bits >> position & 31);
    let equivalent = match bits & !registers(31, 31, 31) {
        ADDI if right == 0 => ADD | registers(target, ZERO, left),
        opcode @ (ADD | ADDW | AND | OR | XOR) if target == right => opcode | registers(target, right, left),
        _ => bits,
    };
    SHORT_FORMS.get(&bits).or_else(|| SHORT_FORMS.get(&equivalent)).copied()
}

/// `None` for the encodings that are reserved or are hints.
pub fn expand(short: u16) -> Option<u32> {
    let bits = u32::from(short);
    match bits & 3 {
        _ if bits == 0 => Some(UNIMPLEMENTED),
        0 => expand_memory(bits),
        1 => expand_immediate(bits),
        2 => expand_any_register(bits),
        _ => None,
    }
}

fn registers(target: u32, left: u32, right: u32) -> u32 {
    target << 7 | left << 15 | right << 20
}

fn with_immediate(opcode: u32, target: u32, source: u32, immediate: i64) -> u32 {
    opcode | registers(target, source, 0) | (immediate as u32) << 20
}

fn signed(parts: &Parts, bits: u32) -> i64 {
    sign_extend(gather(parts, bits), width(parts))
}

/// One of the eight registers that three bits can name.
fn common_register(bits: u32, position: u32) -> u32 {
    8 + (bits >> position & 7)
}

/// A load or a store, as the three highest bits say.
fn access(bits: u32, register: u32, base: u32, offset: u32) -> Option<u32> {
    let load = LOADS[(bits >> 13 & 3).checked_sub(1)? as usize];
    Some(match bits >> 15 {
        0 => with_immediate(load, register, base, offset.into()),
        _ => load | STORE | registers(0, base, register) | scatter(&[(7, 25), (5, 7)], offset),
    })
}

fn expand_memory(bits: u32) -> Option<u32> {
    let (register, base) = (common_register(bits, 2), common_register(bits, 7));
    match bits >> 13 {
        0 => {
            let offset = gather(&[(4, 7), (2, 11), (1, 5), (1, 6)], bits) * 4;
            (offset != 0).then(|| with_immediate(ADDI, register, STACK, offset.into()))
        }
        2 | 6 => access(bits, register, base, gather(&[(1, 5), (3, 10), (1, 6)], bits) * 4),
        _ => access(bits, register, base, gather(&[(2, 5), (3, 10)], bits) * 8),
    }
}

fn expand_immediate(bits: u32) -> Option<u32> {
    let (target, immediate) = (bits >> 7 & 31, signed(&[(1, 12), (5, 2)], bits));
    let common = common_register(bits, 7);
    match bits >> 13 {
        0 => ((target == ZERO) == (immediate == 0)).then(|| with_immediate(ADDI, target, target, immediate)),
        1..=3 if target == ZERO => None,
        1 => Some(with_immediate(ADDIW, target, target, immediate)),
        2 => Some(with_immediate(ADDI, target, ZERO, immediate)),
        3 if immediate == 0 => None,
        3 if target == STACK => {
            Some(with_immediate(ADDI, STACK, STACK, signed(&[(1, 12), (2, 3), (1, 5), (1, 2), (1, 6)], bits) * 16))
        }
        3 => Some(LUI | registers(target, 0, 0) | (immediate as u32) << 12),
        4 => expand_arithmetic(bits, common, immediate),
        5 => {
            let steps = signed(&[(1, 12), (1, 8), (2, 9), (1, 6), (1, 7), (1, 2), (1, 11), (3, 3)], bits);
            Some(JAL | Reach::RiscvJump.bits_for(steps * 2)?)
        }
        kind => {
            let steps = signed(&[(1, 12), (2, 5), (1, 2), (2, 10), (2, 3)], bits);
            let opcode = if kind == 6 { BEQ } else { BNE };
            Some(opcode | registers(0, common, ZERO) | Reach::RiscvBranch.bits_for(steps * 2)?)
        }
    }
}

fn expand_arithmetic(bits: u32, target: u32, immediate: i64) -> Option<u32> {
    match bits >> 10 & 3 {
        0 | 1 if immediate == 0 => None,
        0 => Some(with_immediate(SRLI, target, target, immediate & 63)),
        1 => Some(with_immediate(SRAI, target, target, immediate & 63)),
        2 => Some(with_immediate(ANDI, target, target, immediate)),
        _ => {
            let opcode = [SUB, XOR, OR, AND, SUBW, ADDW].get(gather(&[(1, 12), (2, 5)], bits) as usize)?;
            Some(opcode | registers(target, target, common_register(bits, 2)))
        }
    }
}

fn expand_any_register(bits: u32) -> Option<u32> {
    let (target, source, is_high) = (bits >> 7 & 31, bits >> 2 & 31, bits >> 12 & 1 == 1);
    match bits >> 13 {
        4 if target == ZERO => (is_high && source == ZERO).then_some(EBREAK),
        0 | 2 | 3 if target == ZERO => None,
        0 => (is_high || source != 0)
            .then(|| with_immediate(SLLI, target, target, gather(&[(1, 12), (5, 2)], bits).into())),
        2 => access(bits, target, STACK, gather(&[(2, 2), (1, 12), (3, 4)], bits) * 4),
        1 | 3 => access(bits, target, STACK, gather(&[(3, 2), (1, 12), (2, 5)], bits) * 8),
        4 if source == ZERO => Some(JALR | registers(if is_high { RETURN_ADDRESS } else { ZERO }, target, 0)),
        4 => Some(ADD | registers(target, if is_high { target } else { ZERO }, source)),
        6 => access(bits, source, STACK, gather(&[(2, 7), (4, 9)], bits) * 4),
        _ => access(bits, source, STACK, gather(&[(3, 7), (3, 10)], bits) * 8),
    }
}
