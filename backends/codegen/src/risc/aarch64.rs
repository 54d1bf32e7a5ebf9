//! What is particular to AArch64.

use super::words::{Aim, Step, WORD, Words};
use super::{Processor, Routine, variadic};
use crate::error::Fault;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{DataFlowGraph, Inst, InstructionData, Opcode};
use object::elf;

pub(crate) const AARCH64: Processor = Processor {
    cranelift_triple: "aarch64-unknown-linux-gnu",
    cranelift_features: &[],
    has_vectors: true,
    has_overflow_flags: true,
    has_rounding: true,
    writes_unsaved_register: None,
    patch_floats: signal_in_comparisons,
    variadics: variadic::Style::SaveAreas,
    frame_pointer: 29,
    return_address: 30,
    first_float_register: 64,
    first_argument_register: 0,
    saved_registers: [0x3ff8_0000, 0x0000_ff00],
    relocation,
    near_address: NEAR_ADDRESS,
    initial_exec: INITIAL_EXEC,
    local_exec: LOCAL_EXEC,
    call: &[Step::keep(BL, 0)],
    aim_call: |code, distance| code[0] |= distance / 4,
    routine,
    breakpoint: 0xd43e_0000,
    no_operation: NOP,
    jump_past_table,
};

fn relocation(kind: Reloc) -> Option<u32> {
    Some(match kind {
        Reloc::Arm64Call => elf::R_AARCH64_CALL26,
        Reloc::Aarch64AdrGotPage21 => elf::R_AARCH64_ADR_GOT_PAGE,
        Reloc::Aarch64Ld64GotLo12Nc => elf::R_AARCH64_LD64_GOT_LO12_NC,
        Reloc::Aarch64TlsDescAdrPage21 => elf::R_AARCH64_TLSDESC_ADR_PAGE21,
        Reloc::Aarch64TlsDescLd64Lo12 => elf::R_AARCH64_TLSDESC_LD64_LO12,
        Reloc::Aarch64TlsDescAddLo12 => elf::R_AARCH64_TLSDESC_ADD_LO12,
        Reloc::Aarch64TlsDescCall => elf::R_AARCH64_TLSDESC_CALL,
        _ => return None,
    })
}

/// Cranelift's `fcmp` is quiet, where `<` and its kin raise the invalid exception for any NaN.
fn signal_in_comparisons(words: &mut Words) -> Result<(), Fault> {
    const FCMP: u32 = 0x1e20_2000;
    const PRECISION: u32 = 3 << 22;
    const SIGNALS: u32 = 1 << 4;
    let dfg = &words.body.func.dfg;
    let is_fcmp = |word| word & !(PRECISION | RN | RM) == FCMP;
    for offset in words.find_in_each(|inst| orders_scalars(dfg, inst), |_| Some(WORD), is_fcmp)? {
        words.at(offset)[0] |= SIGNALS;
    }
    Ok(())
}

/// Whether its code holds such a comparison. Cranelift repeats one in each instruction that tests it.
fn orders_scalars(dfg: &DataFlowGraph, inst: Inst) -> bool {
    let operand = |inst| dfg.value_def(dfg.inst_args(inst)[0]).inst();
    let comparison = match dfg.insts[inst].opcode() {
        Opcode::Brif | Opcode::Select | Opcode::SelectSpectreGuard | Opcode::Trapz | Opcode::Trapnz => {
            match operand(inst) {
                Some(tested) if dfg.insts[tested].opcode() == Opcode::Uextend => operand(tested),
                tested => tested,
            }
        }
        _ => Some(inst),
    };
    let Some(InstructionData::FloatCompare { cond, args, .. }) = comparison.map(|inst| dfg.insts[inst]) else {
        return false;
    };
    let orders = matches!(
        cond,
        FloatCC::LessThan | FloatCC::LessThanOrEqual | FloatCC::GreaterThan | FloatCC::GreaterThanOrEqual
    );
    orders && !dfg.value_type(args[0]).is_vector()
}

// Each with x0 in every register field, and with no offset.
const ADRP: u32 = 0x9000_0000;
const LDR: u32 = 0xf940_0000;
const ADD_IMMEDIATE: u32 = 0x9100_0000;
const ADD: u32 = 0x8b00_0000;
const MOVZ_HIGH: u32 = 0xd2a0_0000;
const MOVK: u32 = 0xf280_0000;
const READ_THREAD_POINTER: u32 = 0xd53b_d040;
const BL: u32 = 0x9400_0000;
const BLR: u32 = 0xd63f_0000;
const NOP: u32 = 0xd503_201f;

const RD: u32 = 0x1f;
const RN: u32 = 0x1f << 5;
const RM: u32 = 0x1f << 16;

const NEAR_ADDRESS: &[Step] = &[
    Step::keep(ADRP, RD).relocated(elf::R_AARCH64_ADR_PREL_PG_HI21, Aim::Symbol),
    Step::change(LDR, RD | RN, ADD_IMMEDIATE).relocated(elf::R_AARCH64_ADD_ABS_LO12_NC, Aim::Symbol),
];

/// The first four words call a descriptor, which leaves the variable's offset in x0.
const INITIAL_EXEC: &[Step] = &[
    Step::keep(ADRP, 0).relocated(elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21, Aim::Symbol),
    Step::replace(LDR, RD, LDR).relocated(elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC, Aim::Symbol),
    Step::replace(ADD_IMMEDIATE, 0, NOP),
    Step::replace(BLR, RN, NOP),
    Step::keep(READ_THREAD_POINTER, RD),
    Step::keep(ADD, RM),
];

const LOCAL_EXEC: &[Step] = &[
    Step::replace(ADRP, 0, MOVZ_HIGH).relocated(elf::R_AARCH64_TLSLE_MOVW_TPREL_G1, Aim::Symbol),
    Step::replace(LDR, RD, MOVK).relocated(elf::R_AARCH64_TLSLE_MOVW_TPREL_G0_NC, Aim::Symbol),
    Step::replace(ADD_IMMEDIATE, 0, NOP),
    Step::replace(BLR, RN, NOP),
    Step::keep(READ_THREAD_POINTER, RD),
    Step::keep(ADD, RM),
];

/// `csel entry, index, count, lo; adr base, table; ldrsw entry, [base, entry, uxtw #2]; add base, base, entry; br base`
/// becomes `adr base, .; sub entry, index, base; add base, base, entry, sxtw; br base`.
fn jump_past_table(code: &mut [u32], count: usize) -> Option<Vec<u32>> {
    const LENGTH: usize = 5;
    let (sequence, rest) = code.split_first_chunk_mut::<LENGTH>()?;
    let (entry, index, base) = (sequence[0] & 0x1f, sequence[0] >> 5 & 0x1f, sequence[1] & 0x1f);
    let jump = 0xd61f_0000 | base << 5;
    let expected = [
        0x9a80_3000 | entry << 16 | index << 5 | entry,
        0x1000_0080 | base,
        0xb8a0_5800 | entry << 16 | base << 5 | entry,
        0x8b00_0000 | entry << 16 | base << 5 | base,
        jump,
    ];
    let table = rest.get(..count).filter(|_| *sequence == expected && index != base)?;
    sequence[..4].copy_from_slice(&[
        0x1000_0000 | base,
        0x4b00_0000 | base << 16 | index << 5 | entry,
        0x8b20_c000 | entry << 16 | base << 5 | base,
        jump,
    ]);
    Some(table.iter().map(|distance| distance.wrapping_add(LENGTH as u32 * WORD)).collect())
}

fn routine(routine: Routine) -> &'static [u32] {
    match routine {
        Routine::MoveFrame => MOVE_FRAME,
        Routine::Nothing => &[0xd65f_03c0],
        Routine::LongJump => LONG_JUMP,
    }
}

const LONG_JUMP: &[u32] = &[
    0xa940_041d, // ldp x29, x1, [x0]
    0xf940_0802, // ldr x2, [x0, #16]
    0x9100_005f, // mov sp, x2
    0xd61f_0020, // br  x1
];

const MOVE_FRAME: &[u32] = &[
    0x9100_03e2, //        mov   x2, sp
    0xeb02_001f, //        cmp   x0, x2
    0x5400_0188, //        b.hi  up
    0xd140_07e3, // probe: sub   x3, sp, #4096
    0xeb00_007f, //        cmp   x3, x0
    0x9a80_8063, //        csel  x3, x3, x0, hi
    0x9100_007f, //        mov   sp, x3
    0xf940_03ff, //        ldr   xzr, [sp]
    0x54ff_ff68, //        b.hi  probe
    0xf840_8443, // down:  ldr   x3, [x2], #8
    0xf800_8403, //        str   x3, [x0], #8
    0xf100_2021, //        subs  x1, x1, #8
    0x54ff_ffac, //        b.gt  down
    0xd65f_03c0, //        ret
    0xf100_2021, // up:    subs  x1, x1, #8
    0xf861_6843, //        ldr   x3, [x2, x1]
    0xf821_6803, //        str   x3, [x0, x1]
    0x54ff_ffac, //        b.gt  up
    0x9100_001f, //        mov   sp, x0
    0xd65f_03c0, //        ret
];
