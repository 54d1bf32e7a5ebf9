//! What is particular to RISC-V. No instruction is compressed, so each is one word.

use super::words::{Aim, Step, WORD, Words};
use super::{Processor, Routine, variadic};
use crate::error::Fault;
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::ir::Opcode;
use object::elf;

pub(crate) const RISCV64: Processor = Processor {
    cranelift_triple: "riscv64-unknown-linux-gnu",
    cranelift_features: &["has_m", "has_a", "has_f", "has_d", "has_zicsr", "has_zifencei"],
    has_vectors: false,
    has_overflow_flags: false,
    has_rounding: false,
    writes_unsaved_register: Some(writes_fs1),
    patch_floats: round_dynamically,
    variadics: variadic::Style::Contiguous,
    frame_pointer: 8,
    return_address: 1,
    first_float_register: 32,
    first_argument_register: 10,
    saved_registers: [0x0ffc_0300, 0x0ffc_0300],
    relocation,
    near_address: NEAR_ADDRESS,
    initial_exec: INITIAL_EXEC,
    local_exec: LOCAL_EXEC,
    call: &[Step::keep(AUIPC_RA, 0), Step::keep(JALR_RA, 0)],
    aim_call,
    routine,
    breakpoint: 0x0010_0073,
    no_operation: NOP,
    jump_past_table,
};

pub(super) const RETURN: u32 = 0x0000_8067;
/// `fsd fs1, 0(sp)` and `fld fs1, 0(sp)`.
pub(super) const SAVE_FS1: u32 = 0x0091_3027;
pub(super) const RESTORE_FS1: u32 = 0x0001_3487;
pub(super) const FREE_FRAME_RECORD: u32 = add_to_stack_pointer(16);
pub(super) const FS1_IN_DWARF: u16 = RISCV64.first_float_register + FS1 as u16;

// Each with zero in its other fields.
const JUMP: u32 = 0x6f;
const LUI: u32 = 0x37;
const AUIPC: u32 = 0x17;
const ADD_IMMEDIATE: u32 = 0x13;
const LOAD_DOUBLEWORD: u32 = 0x3003;
const LOAD_FLOAT: u32 = 0x07;
const FUSED: [u32; 4] = [0x43, 0x47, 0x4b, 0x4f];
const FLOAT_OPERATION: u32 = 0x53;

const NOP: u32 = ADD_IMMEDIATE;
const AUIPC_RA: u32 = 0x0000_0097;
const JALR_RA: u32 = 0x0000_80e7;
/// `add a0, a0, tp`
const ADD_THREAD_POINTER: u32 = 0x0045_0533;

const OPCODE: u32 = 0x7f;
const RD: u32 = 0x1f << 7;
const RS1: u32 = 0x1f << 15;
const DYNAMIC_ROUNDING: u32 = 7 << 12;

const STACK_POINTER: u32 = 2;
const FIRST_ARGUMENT: u32 = 10;
const FS1: u32 = 9;
const TO_A0: u32 = FIRST_ARGUMENT << 7;
const ON_A0: u32 = FIRST_ARGUMENT << 15 | TO_A0;

const NEAR_ADDRESS: &[Step] = &[
    Step::keep(AUIPC, RD).relocated(elf::R_RISCV_PCREL_HI20, Aim::Symbol),
    Step::change(LOAD_DOUBLEWORD, RD | RS1, ADD_IMMEDIATE).relocated(elf::R_RISCV_PCREL_LO12_I, Aim::Start),
];

/// An epilogue's last two words become `auipc t1; jr t1`.
pub(super) const FAR_RETURN: &[Step] =
    &[Step::replace(FREE_FRAME_RECORD, 0, 0x0000_0317), Step::replace(RETURN, 0, 0x0003_0067)];

/// Cranelift's four words call `__tls_get_addr`.
const INITIAL_EXEC: &[Step] = &[
    Step::keep(AUIPC | TO_A0, 0).relocated(elf::R_RISCV_TLS_GOT_HI20, Aim::Symbol),
    Step::replace(ADD_IMMEDIATE | ON_A0, 0, LOAD_DOUBLEWORD | ON_A0).relocated(elf::R_RISCV_PCREL_LO12_I, Aim::Start),
    Step::replace(AUIPC_RA, 0, ADD_THREAD_POINTER),
    Step::replace(JALR_RA, 0, NOP),
];

const LOCAL_EXEC: &[Step] = &[
    Step::replace(AUIPC | TO_A0, 0, LUI | TO_A0).relocated(elf::R_RISCV_TPREL_HI20, Aim::Symbol),
    Step::keep(ADD_IMMEDIATE | ON_A0, 0).relocated(elf::R_RISCV_TPREL_LO12_I, Aim::Symbol),
    Step::replace(AUIPC_RA, 0, ADD_THREAD_POINTER),
    Step::replace(JALR_RA, 0, NOP),
];

fn relocation(kind: Reloc) -> Option<u32> {
    Some(match kind {
        Reloc::RiscvCallPlt => elf::R_RISCV_CALL_PLT,
        Reloc::RiscvGotHi20 => elf::R_RISCV_GOT_HI20,
        Reloc::RiscvTlsGdHi20 => elf::R_RISCV_TLS_GD_HI20,
        Reloc::RiscvPCRelLo12I => elf::R_RISCV_PCREL_LO12_I,
        _ => return None,
    })
}

/// `auipc; jalr`. The second adds its 12 bits with their sign.
pub(super) fn aim_call(code: &mut [u32], distance: u32) {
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

/// Cranelift always rounds to nearest, where C follows `fesetround`.
fn round_dynamically(words: &mut Words) -> Result<(), Fault> {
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

/// A constant that looks like such an instruction costs a needless save, and no more.
fn writes_fs1(word: u32) -> bool {
    /// Compare, convert to an integer, and move or classify into one.
    const INTEGER_RESULTS: [u32; 3] = [20, 24, 28];
    let writes_float = match word & OPCODE {
        FLOAT_OPERATION => !INTEGER_RESULTS.contains(&(word >> 27)),
        opcode => opcode == LOAD_FLOAT || FUSED.contains(&opcode),
    };
    writes_float && word & RD == FS1 << 7
}

pub(super) const fn add_to_stack_pointer(bytes: i32) -> u32 {
    (bytes as u32) << 20 | STACK_POINTER << 15 | STACK_POINTER << 7 | ADD_IMMEDIATE
}

/// `sd`, of this argument register to an offset from the stack pointer.
pub(super) fn save_argument(index: u32, offset: u32) -> u32 {
    const STORE_DOUBLEWORD: u32 = 0x3023;
    (offset >> 5) << 25 | (FIRST_ARGUMENT + index) << 20 | STACK_POINTER << 15 | (offset & 0x1f) << 7 | STORE_DOUBLEWORD
}

/// Cranelift extends the index into `t6`, checks its range, and jumps into a table whose entries are `auipc; jalr`.
/// The start becomes `auipc t6, 0; subw spare, index, t6; add t6, t6, spare; jr t6`.
fn jump_past_table(code: &mut [u32], count: usize) -> Option<Vec<u32>> {
    const T6: u32 = 31;
    const ADD: u32 = 0x33;
    const JALR: u32 = 0x67;
    let index = code.first()? >> 15 & 0x1f;
    if !code.starts_with(&[0x0200_1f93 | index << 15, 0x020f_df93]) {
        return None;
    }
    // The count takes one word or two to load.
    let (table, spare) = [6, 7].into_iter().find_map(|start| {
        let jump = code.get(start..start + 4)?;
        let (base, spare) = (jump[0] >> 7 & 0x1f, jump[1] >> 7 & 0x1f);
        let add = ADD | base << 7 | base << 15 | spare << 20;
        let expected = [AUIPC | base << 7, 0x003f_9013 | spare << 7, add, JALR | base << 15 | 16 << 20];
        (jump == expected).then_some((start + 4, spare))
    })?;
    let target = |entry: usize| {
        let &[high, low] = code.get(entry..)?.first_chunk()?;
        let distance = (high & !0xfff).wrapping_add_signed(low as i32 >> 20);
        let is_jump = high & 0xfff == AUIPC | spare << 7 && low & 0xf_ffff == JALR | spare << 15;
        is_jump.then_some(distance.wrapping_add(entry as u32 * WORD))
    };
    let targets = (table..).step_by(2).take(count).map(target).collect::<Option<_>>()?;
    code[..4].copy_from_slice(&[
        AUIPC | T6 << 7,
        0x4000_003b | spare << 7 | index << 15 | T6 << 20,
        ADD | T6 << 7 | T6 << 15 | spare << 20,
        JALR | T6 << 15,
    ]);
    Some(targets)
}

fn routine(routine: Routine) -> &'static [u32] {
    match routine {
        Routine::MoveFrame => MOVE_FRAME,
        Routine::Nothing => &[RETURN],
        Routine::LongJump => LONG_JUMP,
    }
}

const LONG_JUMP: &[u32] = &[
    0x0005_3403, // ld s0, 0(a0)
    0x0085_3583, // ld a1, 8(a0)
    0x0105_3103, // ld sp, 16(a0)
    0x0005_8067, // jr a1
];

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
