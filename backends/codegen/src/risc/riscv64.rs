//! What is particular to RISC-V. No instruction is compressed, so each is one word.

use super::{Processor, variadic};
use cranelift_codegen::binemit::Reloc;
use object::elf;

pub(crate) const RISCV64: Processor = Processor {
    cranelift_triple: "riscv64-unknown-linux-gnu",
    cranelift_features: &["has_m", "has_a", "has_f", "has_d", "has_zicsr", "has_zifencei"],
    has_vectors: false,
    has_overflow_flags: false,
    names_rounding_mode: true,
    variadics: variadic::Style::Contiguous,
    frame_pointer: 8,
    return_address: 1,
    first_float_register: 32,
    relocation,
    skip_table,
    aim_call,
    move_frame: MOVE_FRAME,
};

pub(super) const RETURN: u32 = 0x0000_8067;
pub(super) const DYNAMIC_ROUNDING: u32 = 7 << 12;
const JUMP: u32 = 0x6f;
const ADD_IMMEDIATE: u32 = 0x13;
const STACK_POINTER: u32 = 2;
const FIRST_ARGUMENT: u32 = 10;

fn relocation(kind: Reloc) -> Option<u32> {
    Some(match kind {
        Reloc::RiscvCallPlt => elf::R_RISCV_CALL_PLT,
        Reloc::RiscvGotHi20 => elf::R_RISCV_GOT_HI20,
        Reloc::RiscvTlsGdHi20 => elf::R_RISCV_TLS_GD_HI20,
        Reloc::RiscvPCRelLo12I => elf::R_RISCV_PCREL_LO12_I,
        _ => return None,
    })
}

/// `auipc; ld` becomes `auipc; addi`, on the same registers.
fn skip_table(code: &mut [u32]) -> [u32; 2] {
    const REGISTERS: u32 = 0x1f << 15 | 0x1f << 7;
    code[1] = ADD_IMMEDIATE | code[1] & REGISTERS;
    [elf::R_RISCV_PCREL_HI20, elf::R_RISCV_PCREL_LO12_I]
}

/// `auipc; jalr`. The second adds its 12 bits with their sign.
fn aim_call(code: &mut [u32], distance: u32) {
    code[0] |= (distance + 0x800) & !0xfff;
    code[1] |= distance << 20;
}

/// `j`, if it reaches this far forward.
pub(super) fn jump(distance: u32) -> Option<u32> {
    (distance < 1 << 20).then_some((distance & 0x7fe) << 20 | (distance & 0x800) << 9 | distance & 0xf_f000 | JUMP)
}

/// The distance to the instruction that runs after this one, unless that is behind it.
pub(super) fn next(word: u32) -> Option<u32> {
    match word & 0xfff {
        JUMP => {
            (word >> 31 == 0).then_some(word >> 20 & 0x7fe | word >> 9 & 0x800 | word & 0xf_f000).filter(|&by| by > 0)
        }
        _ => Some(4),
    }
}

pub(super) fn rounds_to_nearest(word: u32) -> bool {
    const FUSED: [u32; 4] = [0x43, 0x47, 0x4b, 0x4f];
    const FLOAT_OPERATION: u32 = 0x53;
    /// Add, subtract, multiply, divide, change format, square root, and convert from an integer.
    const ROUNDING_FUNCTIONS: [u32; 7] = [0, 1, 2, 3, 8, 11, 26];
    let opcode = word & 0x7f;
    let rounds = FUSED.contains(&opcode) || (opcode == FLOAT_OPERATION && ROUNDING_FUNCTIONS.contains(&(word >> 27)));
    rounds && word & DYNAMIC_ROUNDING == 0
}

pub(super) fn add_to_stack_pointer(bytes: i32) -> u32 {
    (bytes as u32) << 20 | STACK_POINTER << 15 | STACK_POINTER << 7 | ADD_IMMEDIATE
}

/// `sd`, of this argument register to its place in an area at the stack pointer.
pub(super) fn save_argument(index: u32) -> u32 {
    const STORE_DOUBLEWORD: u32 = 0x3023;
    let offset = index * 8;
    (offset >> 5) << 25 | (FIRST_ARGUMENT + index) << 20 | STACK_POINTER << 15 | (offset & 0x1f) << 7 | STORE_DOUBLEWORD
}

const MOVE_FRAME: &[u32] = &[
    0x0001_0613, //        mv    a2, sp
    0x02a6_6e63, //        bgtu  a0, a2, up
    0x0000_16b7, //        lui   a3, 1
    0x40d1_0733, // probe: sub   a4, sp, a3
    0x00e5_6463, //        bgtu  a4, a0, touch
    0x0005_0713, //        mv    a4, a0
    0x0007_0113, // touch: mv    sp, a4
    0x0001_3003, //        ld    zero, 0(sp)
    0xfea1_16e3, //        bne   sp, a0, probe
    0x0006_3683, // down:  ld    a3, 0(a2)
    0x00d5_3023, //        sd    a3, 0(a0)
    0x0086_0613, //        addi  a2, a2, 8
    0x0085_0513, //        addi  a0, a0, 8
    0xff85_8593, //        addi  a1, a1, -8
    0xfeb0_46e3, //        bgtz  a1, down
    RETURN,
    0xff85_8593, // up:    addi  a1, a1, -8
    0x00b6_06b3, //        add   a3, a2, a1
    0x0006_b683, //        ld    a3, 0(a3)
    0x00b5_0733, //        add   a4, a0, a1
    0x00d7_3023, //        sd    a3, 0(a4)
    0xfeb0_46e3, //        bgtz  a1, up
    0x0005_0113, //        mv    sp, a0
    RETURN,
];
