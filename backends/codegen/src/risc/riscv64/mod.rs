//! What is particular to RISC-V.

mod atomics;
mod bit_counts;
mod decode;
mod encode;
mod floats;
mod improve;

pub(super) use atomics::widen_atomic;
pub(super) use bit_counts::count_bits;

use super::registers::{Reg, RegSet};
use super::{Processor, narrow, variadic};
use gantry_machine::InstructionSet;

pub(crate) static RISCV64: Processor = Processor {
    set: InstructionSet::Riscv64,
    cranelift_triple: "riscv64-unknown-linux-gnu",
    cranelift_features: &["has_m", "has_a", "has_f", "has_d", "has_zicsr", "has_zifencei"],
    has_vectors: false,
    has_overflow_flags: false,
    has_rounding: false,
    has_narrow_comparisons: false,
    extends_words: true,
    variadics: variadic::Style::Contiguous,
    first_argument: 10,
    result_address: None,
    aligns_pairs: false,
    stack_pointer: STACK,
    frame_pointer: Reg::general(8),
    link: Reg::general(RETURN_ADDRESS),
    scratch: Reg::general(SCRATCH),
    spare_at_entry: 5,
    // Cranelift does not know that `fs1` is one of these.
    preserved: RegSet::of(0x0ffc_0300, 0x0ffc_0300),
    thread_lookup_clobbers: RegSet::of(!0x0ffc_0300, !0x0ffc_0300),
    allocatable: RegSet::of(0x7fff_ffe0, u32::MAX),
    // The short forms of instructions can name only x8 to x15. A jump through t0 would be predicted as a return.
    preference: [
        &[15, 14, 13, 12, 11, 10, 16, 17, 6, 28, 29, 30, 7, 5, 8, 9, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27],
        &[
            15, 14, 13, 12, 11, 10, 0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 28, 29, 30, 31, 8, 9, 18, 19, 20, 21, 22, 23, 24,
            25, 26, 27,
        ],
    ],
    first_float_in_dwarf: 32,
    chains_frames: false,
    function_alignment: [2, 2],
    trap: 0,
    set_jump: SET_JUMP,
    long_jump: LONG_JUMP,
    prepare: narrow::prefer_cheap_extensions,
    patch_floats: floats::round_dynamically,
    decode: decode::decode,
    decode_relocated: decode::decode_relocated,
    step: decode::step,
    transfer: encode::transfer,
    odds: improve::odds,
    width: improve::width,
    use_widths: improve::use_widths,
    combine: improve::combine,
    use_flags: |_| {},
    symbol_alignment: |_| Some(1),
    polish: |_| {},
    encoder: &encode::Riscv64,
};

const RETURN_ADDRESS: u32 = 1;
const STACK: u32 = 2;
const SCRATCH: u32 = 31;

const OPCODE: u32 = 0x7f;
// Each with zero in its other fields.
const LUI: u32 = 0x37;
const AUIPC: u32 = 0x17;
const ADDI: u32 = 0x13;
const SLLI: u32 = 0x1013;
const SRLI: u32 = 0x5013;
const ADD: u32 = 0x33;
const LD: u32 = 0x3003;
const BRANCH: u32 = 0x63;
const JAL: u32 = 0x6f;
const JALR: u32 = 0x67;
const RETURN: u32 = JALR | fields(0, RETURN_ADDRESS, 0);

const fn fields(result: u32, first: u32, second: u32) -> u32 {
    result << 7 | first << 15 | second << 20
}

const SET_JUMP: &[u32] = &[
    0x0000_0597, //        auipc a1, 0
    0x01c5_8593, //        addi  a1, a1, again
    0x0085_3023, //        sd    s0, 0(a0)
    0x00b5_3423, //        sd    a1, 8(a0)
    0x0025_3823, //        sd    sp, 16(a0)
    0x0000_0513, //        li    a0, 0
    0x0080_006f, //        j     done
    0x0010_0513, // again: li    a0, 1
];

const LONG_JUMP: &[u32] = &[
    0x0005_3403, // ld s0, 0(a0)
    0x0085_3583, // ld a1, 8(a0)
    0x0105_3103, // ld sp, 16(a0)
    0x0005_8067, // jr a1
];
