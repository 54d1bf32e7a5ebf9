//! Padding that can be executed.

use crate::Architecture;

pub fn write_nops(architecture: Architecture, bytes: &mut Vec<u8>, count: usize) {
    // What comes before the first whole instruction is reached only on RISC-V, whose short `nop` it is.
    let (start, nop): ([u8; 3], u32) = match architecture {
        Architecture::X86_64 => return write_x86_nops(bytes, count),
        Architecture::Aarch64 => ([0; 3], 0xd503_201f),
        Architecture::Riscv64 => ([0, 1, 0], 0x13),
    };
    bytes.extend_from_slice(&start[3 - count % 4..]);
    bytes.extend(nop.to_le_bytes().repeat(count / 4));
}

/// As few instructions as can be.
fn write_x86_nops(bytes: &mut Vec<u8>, mut count: usize) {
    const NOPS: [&[u8]; 11] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x66, 0x2e, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while count > 0 {
        let nop = NOPS[count.min(NOPS.len()) - 1];
        bytes.extend_from_slice(nop);
        count -= nop.len();
    }
}
