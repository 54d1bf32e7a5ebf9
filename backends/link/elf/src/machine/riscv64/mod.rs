//! RISC-V's relocations, its PLT, and the rewrites that a correct link needs. Calls are not shortened.

mod alignment;
mod attributes;

pub(super) use alignment::trim_alignment_padding;
pub(super) use attributes::merge_attributes;

use super::howto::{Bits, Encoding, Field, Range, Slot, WORD, bits, either, field, howtos, marker, signed};
use super::{Code, LoaderTask, PltRequest};
use crate::bytes::{set_u32, u32_at};
use crate::model::{Definition, Link};
use object::elf;

const NOP: u32 = 0x0000_0013;

const UPPER: Field = field(Encoding::Upper, Range::Signed(32));
const CALL: Field = field(Encoding::UpperAndLower, Range::Signed(32));
const LOWER: Field = field(Encoding::Bits(bits(0, 12, 20)), Range::Any);
const STORE: Field = field(Encoding::Scattered(4, &[bits(0, 5, 7), bits(5, 7, 25)]), Range::Any);
const BRANCH: Field = jump(4, 13, &[bits(11, 1, 7), bits(1, 4, 8), bits(5, 6, 25), bits(12, 1, 31)]);
const JAL: Field = jump(4, 21, &[bits(12, 8, 12), bits(11, 1, 20), bits(1, 10, 21), bits(20, 1, 31)]);
const SHORT_BRANCH: Field = jump(2, 9, &[bits(5, 1, 2), bits(1, 2, 3), bits(6, 2, 5), bits(3, 2, 10), bits(8, 1, 12)]);
const SHORT_JUMP: Field = jump(2, 12, SHORT_JUMP_BITS);
const SHORT_JUMP_BITS: &[Bits] = &[
    bits(5, 1, 2),
    bits(1, 3, 3),
    bits(7, 1, 6),
    bits(6, 1, 7),
    bits(10, 1, 8),
    bits(8, 2, 9),
    bits(4, 1, 11),
    bits(11, 1, 12),
];

const fn jump(size: u8, width: u32, parts: &'static [Bits]) -> Field {
    field(Encoding::Scattered(size, parts), Range::Signed(width)).aligned(2)
}

const fn modular(encoding: Encoding) -> Field {
    field(encoding, Range::Any)
}

howtos! {
    R_RISCV_NONE: Nothing, Zero, marker(0);
    R_RISCV_RELAX: Nothing, Zero, marker(0);
    R_RISCV_ALIGN: Nothing, Zero, marker(0);
    R_RISCV_64: Address, Zero, WORD;
    R_RISCV_32: Address, Zero, either(4);
    R_RISCV_32_PCREL: Address, Place, signed(4);
    R_RISCV_HI20: Address, Zero, UPPER;
    R_RISCV_LO12_I: Address, InPage, LOWER;
    R_RISCV_LO12_S: Address, InPage, STORE;
    R_RISCV_PCREL_HI20: Address, Place, UPPER;
    R_RISCV_PCREL_LO12_I: Partner, Zero, LOWER;
    R_RISCV_PCREL_LO12_S: Partner, Zero, STORE;
    R_RISCV_BRANCH: Callee, Place, BRANCH;
    R_RISCV_JAL: Callee, Place, JAL;
    R_RISCV_RVC_BRANCH: Callee, Place, SHORT_BRANCH;
    R_RISCV_RVC_JUMP: Callee, Place, SHORT_JUMP;
    R_RISCV_CALL: Callee, Place, CALL;
    R_RISCV_CALL_PLT: Callee, Place, CALL;
    R_RISCV_PLT32: Callee, Place, signed(4);
    R_RISCV_GOT_HI20: Got(Slot::Address), Place, UPPER;
    R_RISCV_GOT32_PCREL: Got(Slot::Address), Place, signed(4);
    R_RISCV_TLS_GOT_HI20: Got(Slot::ThreadOffset), Place, UPPER;
    R_RISCV_TLS_GD_HI20: Got(Slot::Variable), Place, UPPER;
    R_RISCV_TLSDESC_HI20: Got(Slot::Descriptor), Place, UPPER;
    R_RISCV_TLSDESC_LOAD_LO12: Partner, Zero, LOWER;
    R_RISCV_TLSDESC_ADD_LO12: Partner, Zero, LOWER;
    R_RISCV_TLSDESC_CALL: Nothing, Zero, marker(4);
    R_RISCV_TPREL_HI20: ThreadOffset, Zero, UPPER;
    R_RISCV_TPREL_LO12_I: ThreadOffset, Zero, LOWER;
    R_RISCV_TPREL_LO12_S: ThreadOffset, Zero, STORE;
    R_RISCV_TPREL_ADD: Nothing, Zero, marker(0);
    R_RISCV_TLS_DTPREL32: ModuleOffset, Zero, signed(4);
    R_RISCV_TLS_DTPREL64: ModuleOffset, Zero, WORD;
    R_RISCV_ADD8: Term, Zero, modular(Encoding::Add(8));
    R_RISCV_ADD16: Term, Zero, modular(Encoding::Add(16));
    R_RISCV_ADD32: Term, Zero, modular(Encoding::Add(32));
    R_RISCV_ADD64: Term, Zero, modular(Encoding::Add(64));
    R_RISCV_SUB6: Term, Zero, modular(Encoding::Subtract(6));
    R_RISCV_SUB8: Term, Zero, modular(Encoding::Subtract(8));
    R_RISCV_SUB16: Term, Zero, modular(Encoding::Subtract(16));
    R_RISCV_SUB32: Term, Zero, modular(Encoding::Subtract(32));
    R_RISCV_SUB64: Term, Zero, modular(Encoding::Subtract(64));
    R_RISCV_SET6: Term, Zero, modular(Encoding::Set(6));
    R_RISCV_SET8: Term, Zero, modular(Encoding::Set(8));
    R_RISCV_SET16: Term, Zero, modular(Encoding::Set(16));
    R_RISCV_SET32: Term, Zero, modular(Encoding::Set(32));
    R_RISCV_SET_ULEB128: Term, Zero, marker(1);
    R_RISCV_SUB_ULEB128: Term, Zero, modular(Encoding::Leb128Difference);
}

pub(super) fn loader_kind(task: LoaderTask) -> u32 {
    match task {
        LoaderTask::Relative => elf::R_RISCV_RELATIVE,
        LoaderTask::Word | LoaderTask::GotEntry => elf::R_RISCV_64,
        LoaderTask::Copy => elf::R_RISCV_COPY,
        LoaderTask::Module => elf::R_RISCV_TLS_DTPMOD64,
        LoaderTask::ModuleOffset => elf::R_RISCV_TLS_DTPREL64,
        LoaderTask::ThreadOffset => elf::R_RISCV_TLS_TPREL64,
        LoaderTask::Descriptor => elf::R_RISCV_TLSDESC,
        LoaderTask::Call => elf::R_RISCV_JUMP_SLOT,
        LoaderTask::Indirect => elf::R_RISCV_IRELATIVE,
    }
}

pub(super) fn plt<'a>(request: &PltRequest) -> Code<'a> {
    let mut code = Code::default();
    code.add_relocated(0x0000_0397, elf::R_RISCV_PCREL_HI20, request.got_plt, 0); // auipc t2, .got.plt
    code.add_words(&[0x41c3_0333]); // sub t1, t1, t3
    code.add_relocated(0x0003_be03, elf::R_RISCV_PCREL_LO12_I, request.plt, 0); // ld t3, resolver(t2)
    code.add_words(&[0xfd43_0313]); // addi t1, t1, -44
    code.add_relocated(0x0003_8293, elf::R_RISCV_PCREL_LO12_I, request.plt, 0); // addi t0, t2, .got.plt
    code.add_words(&[0x0013_5313, 0x0082_b283, 0x000e_0067]); // srli t1, t1, 1; ld t0, 8(t0); jr t3
    for word in 2..2 + request.count as i64 {
        let entry = code.data.len() as i64;
        code.add_relocated(0x0000_0e17, elf::R_RISCV_PCREL_HI20, request.got_plt, 8 * word); // auipc t3, slot
        code.add_relocated(0x000e_3e03, elf::R_RISCV_PCREL_LO12_I, request.plt, entry); // ld t3, slot(t3)
        code.add_words(&[0x000e_0367, NOP]); // jalr t1, t3
    }
    code
}

pub(super) fn relax(link: &Link, code: &mut Code, index: usize) -> Option<()> {
    const OPCODE_AND_WIDTH: u32 = 0x707f;
    const LOAD_DOUBLEWORD: u32 = 0x3003;
    const LUI: u32 = 0x37;
    let relocation = &mut code.relocations[index];
    let old = || u32_at(&code.data, relocation.offset as usize);
    let is_missing = || link.symbols[relocation.symbol].definition == Definition::Undefined;
    let (instruction, kind) = match relocation.kind {
        _ if !link.options.is_program() => return Some(()),
        // Address zero may be out of the code's reach.
        elf::R_RISCV_PCREL_HI20 if is_missing() && !link.options.is_position_independent() => {
            (old()? & !0x7f | LUI, elf::R_RISCV_HI20)
        }
        // In a program, a descriptor's call becomes a load from the GOT.
        elf::R_RISCV_TLSDESC_HI20 => (old()?, elf::R_RISCV_TLS_GOT_HI20),
        elf::R_RISCV_TLSDESC_ADD_LO12 => (old()? & !OPCODE_AND_WIDTH | LOAD_DOUBLEWORD, elf::R_RISCV_PCREL_LO12_I),
        elf::R_RISCV_TLSDESC_LOAD_LO12 | elf::R_RISCV_TLSDESC_CALL => (NOP, elf::R_RISCV_NONE),
        _ => return Some(()),
    };
    set_u32(code.data.to_mut(), relocation.offset as usize, instruction);
    relocation.kind = kind;
    Some(())
}
