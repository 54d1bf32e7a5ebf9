//! The instructions of AArch64 and RISC-V, for a listing.

use gantry_encodings::{InstructionSet, compressed};

pub(crate) struct Line {
    pub size: usize,
    pub bits: u32,
    pub text: String,
    pub target: Option<u64>,
}

/// The instruction that `code`, which is not empty, starts with.
pub(crate) fn decode(set: InstructionSet, address: u64, code: &[u8]) -> Line {
    let wanted = if set == InstructionSet::Riscv64 { compressed::size_of(code[0].into()).into() } else { 4 };
    let size = if wanted <= code.len() { wanted } else { 1 };
    let bits = code[..size].iter().rev().fold(0, |bits, &byte| bits << 8 | u32::from(byte));
    let (long, directive) = match size {
        1 => (None, ".byte"),
        2 => (compressed::expand(bits as u16), ".2byte"),
        _ => (Some(bits), ".4byte"),
    };
    let Some(found) = long.and_then(|long| set.decode(long, None)) else {
        return Line { size, bits, text: format!("{directive} {bits:#x}"), target: None };
    };
    let base = if found.mnemonic == "adrp" { address & !0xfff } else { address };
    let target = found.distance.map(|distance| base.wrapping_add_signed(distance));
    let operands = match target.zip(found.operands.rsplit_once('.')) {
        Some((target, (others, _))) => format!("{others}{target:#x}"),
        None => found.operands,
    };
    Line { size, bits, text: format!("{:6} {operands}", found.mnemonic).trim_end().to_owned(), target }
}
