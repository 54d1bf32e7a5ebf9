//! What is particular to AArch64.

mod atomics;
mod combine;
mod conditions;
mod constants;
mod decode;
mod encode;
mod erratum;
mod flags;
mod floats;
mod forms;
mod operands;
mod pairs;
mod prefetch;
mod signing;
mod vectors;
mod widths;

pub(super) use atomics::shorten_atomic;
pub(super) use constants::is_immediate;
pub(super) use erratum::separate_products;
pub(super) use prefetch::prefetch;
pub(super) use signing::strip_return_addresses;
pub(super) use vectors::{join_halves, select_neon};

use super::listing::Block;
use super::registers::{Reg, RegSet};
use super::{Processor, sums, variadic};
use gantry_machine::InstructionSet;

pub(crate) static AARCH64: Processor = Processor {
    set: InstructionSet::Aarch64,
    cranelift_triple: "aarch64-unknown-linux-gnu",
    cranelift_features: &[],
    has_vectors: true,
    has_overflow_flags: true,
    has_rounding: true,
    has_narrow_comparisons: true,
    extends_words: false,
    variadics: variadic::Style::SaveAreas,
    first_argument: 0,
    result_address: Some(Reg::general(8)),
    aligns_pairs: true,
    stack_pointer: operands::SPECIAL,
    frame_pointer: Reg::general(29),
    link: Reg::general(30),
    scratch: Reg::general(SCRATCH),
    spare_at_entry: 17,
    preserved: RegSet::of(0x3ff8_0000, 0x0000_ff00),
    thread_lookup_clobbers: RegSet::of(1 << 30, 0),
    allocatable: RegSet::of(0x1ffa_ffff, u32::MAX),
    // The first arguments' registers come late, to be free for the values that are passed in them.
    preference: [
        &[8, 9, 10, 11, 12, 13, 14, 15, 17, 7, 6, 5, 4, 3, 2, 1, 0, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28],
        &[
            16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 7, 6, 5, 4, 3, 2, 1, 0, 8, 9, 10, 11, 12,
            13, 14, 15,
        ],
    ],
    first_float_in_dwarf: 64,
    chains_frames: true,
    function_alignment: [4, 8],
    trap: TRAP,
    set_jump: SET_JUMP,
    long_jump: LONG_JUMP,
    prepare: sums::hide_shared,
    patch_floats: floats::signal_in_comparisons,
    decode: decode::decode,
    decode_relocated: decode::decode_relocated,
    step: decode::step,
    transfer: encode::transfer,
    odds: flags::odds,
    width: widths::width,
    use_widths: widths::use_widths,
    combine: combine::combine,
    use_flags: conditions::use_flags,
    symbol_alignment: encode::symbol_alignment,
    polish,
    encoder: &encode::Aarch64,
};

fn polish(block: &mut Block) {
    flags::drop_repeats(block);
    pairs::join(block);
}

const SCRATCH: u32 = 16;

// Each with x0 in every register field, and with no offset.
const ADRP: u32 = 0x9000_0000;
const LDR: u32 = 0xf940_0000;
const ADD_IMMEDIATE: u32 = 0x9100_0000;
const ADD: u32 = 0x8b00_0000;
const READ_THREAD_POINTER: u32 = 0xd53b_d040;
const JUMP: u32 = 0x1400_0000;
const BL: u32 = 0x9400_0000;
const BLR: u32 = 0xd63f_0000;
const BR: u32 = 0xd61f_0000;
const RETURN: u32 = 0xd65f_03c0;
const TRAP: u32 = 0xc11f;

const SET_JUMP: &[u32] = &[
    0x1000_00c1, //        adr x1, again
    0xa900_041d, //        stp x29, x1, [x0]
    0x9100_03e1, //        mov x1, sp
    0xf900_0801, //        str x1, [x0, #16]
    0x5280_0000, //        mov w0, #0
    0x1400_0003, //        b   done
    0xd503_249f, // again: bti j
    0x5280_0020, //        mov w0, #1
];

const LONG_JUMP: &[u32] = &[
    0xa940_041d, // ldp x29, x1, [x0]
    0xf940_0802, // ldr x2, [x0, #16]
    0x9100_005f, // mov sp, x2
    0xd61f_0020, // br  x1
];
