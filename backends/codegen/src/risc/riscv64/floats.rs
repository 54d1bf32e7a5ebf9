//! The one change that is made to Cranelift's words before they are lifted.

use super::{JAL, OPCODE};
use crate::error::Fault;
use crate::risc::words::Words;
use cranelift_codegen::ir::Opcode;

const FUSED: [u32; 4] = [0x43, 0x47, 0x4b, 0x4f];
const FLOAT_OPERATION: u32 = 0x53;
const DYNAMIC_ROUNDING: u32 = 7 << 12;

/// The distance to the instruction that runs after this one, unless that is behind it.
fn next(word: u32) -> Option<u32> {
    match word & 0xfff {
        JAL => {
            (word >> 31 == 0).then_some(word >> 20 & 0x7fe | word >> 9 & 0x800 | word & 0xf_f000).filter(|&by| by > 0)
        }
        _ => Some(4),
    }
}

/// Cranelift always rounds to nearest, where C follows `fesetround`.
pub fn round_dynamically(words: &mut Words) -> Result<(), Fault> {
    use Opcode::*;
    let rounding = [Fadd, Fsub, Fmul, Fdiv, Sqrt, Fma, Fdemote, FcvtFromSint, FcvtFromUint];
    for offset in words.find_in_each(|inst| rounding.contains(&words.opcode(inst)), next, rounds_to_nearest)? {
        words.at(offset)[0] |= DYNAMIC_ROUNDING;
    }
    Ok(())
}

fn rounds_to_nearest(word: u32) -> bool {
    /// Add, subtract, multiply, divide, change format, square root, and convert from an integer.
    const ROUNDING_FUNCTIONS: [u32; 7] = [0, 1, 2, 3, 8, 11, 26];
    let rounds = match word & OPCODE {
        FLOAT_OPERATION => ROUNDING_FUNCTIONS.contains(&(word >> 27)),
        opcode => FUSED.contains(&opcode),
    };
    rounds && word & DYNAMIC_ROUNDING == 0
}
