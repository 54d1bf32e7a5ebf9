//! AArch64's relocations, its PLT, and the rewrites of its thread-local accesses.

mod veneers;

pub(super) use veneers::add_veneers;

use super::howto::{Bits, Encoding, Field, Range, Slot, WORD, bits, either, field, howtos, marker, signed};
use super::{Code, LoaderTask, PltRequest};
use crate::bytes::set_u32;
use crate::model::Link;
use crate::scan::ThreadAccess;
use object::elf;

pub(super) const NOP: u32 = 0xd503_201f;
const LANDING_PAD: u32 = 0xd503_245f;
const ADRP_X16: u32 = 0x9000_0010;
const ADD_X16: u32 = 0x9100_0210;

const ADR_BITS: &[Bits] = &[bits(0, 2, 29), bits(2, 19, 5)];
const PAGE_BITS: &[Bits] = &[bits(12, 2, 29), bits(14, 19, 5)];
const ADR: Field = field(Encoding::Scattered(4, ADR_BITS), Range::Signed(21));
const PAGE: Field = field(Encoding::Scattered(4, PAGE_BITS), Range::Signed(33));
const HIGH_12: Field = field(Encoding::Bits(bits(12, 12, 10)), Range::Unsigned(24));
const LOW_15: Field = field(Encoding::Bits(bits(3, 12, 10)), Range::Unsigned(15)).aligned(8);

/// A count of instructions.
const fn distance(width: u8, to: u8) -> Field {
    field(Encoding::Bits(bits(2, width, to)), Range::Signed(width as u32 + 2)).aligned(4)
}

/// The offset in a page, for an access of this many bytes.
const fn low(size: u8) -> Field {
    let scale = size.trailing_zeros() as u8;
    field(Encoding::Bits(bits(scale, 12 - scale, 10)), Range::Any).aligned(size)
}

const fn checked_low(size: u8) -> Field {
    Field { range: Range::Unsigned(12), ..low(size) }
}

/// One of the four groups of 16 bits.
const fn group(number: u8) -> Field {
    field(Encoding::Bits(bits(16 * number, 16, 5)), Range::Any)
}

const fn top_group(number: u8) -> Field {
    Field { range: Range::Unsigned(16 * (number as u32 + 1)), ..group(number) }
}

const fn signed_group(number: u8) -> Field {
    field(Encoding::SignedMove(16 * number), Range::Signed(16 * (number as u32 + 1) + 1))
}

howtos! {
    R_AARCH64_NONE: Nothing, Zero, marker(0);
    R_AARCH64_ABS64: Address, Zero, WORD;
    R_AARCH64_ABS32: Address, Zero, either(4);
    R_AARCH64_ABS16: Address, Zero, either(2);
    R_AARCH64_PREL64: Address, Place, WORD;
    R_AARCH64_PREL32: Address, Place, signed(4);
    R_AARCH64_PREL16: Address, Place, signed(2);
    R_AARCH64_MOVW_UABS_G0: Address, Zero, top_group(0);
    R_AARCH64_MOVW_UABS_G0_NC: Address, Zero, group(0);
    R_AARCH64_MOVW_UABS_G1: Address, Zero, top_group(1);
    R_AARCH64_MOVW_UABS_G1_NC: Address, Zero, group(1);
    R_AARCH64_MOVW_UABS_G2: Address, Zero, top_group(2);
    R_AARCH64_MOVW_UABS_G2_NC: Address, Zero, group(2);
    R_AARCH64_MOVW_UABS_G3: Address, Zero, group(3);
    R_AARCH64_MOVW_SABS_G0: Address, Zero, signed_group(0);
    R_AARCH64_MOVW_SABS_G1: Address, Zero, signed_group(1);
    R_AARCH64_MOVW_SABS_G2: Address, Zero, signed_group(2);
    R_AARCH64_MOVW_PREL_G0: Address, Place, signed_group(0);
    R_AARCH64_MOVW_PREL_G0_NC: Address, Place, group(0);
    R_AARCH64_MOVW_PREL_G1: Address, Place, signed_group(1);
    R_AARCH64_MOVW_PREL_G1_NC: Address, Place, group(1);
    R_AARCH64_MOVW_PREL_G2: Address, Place, signed_group(2);
    R_AARCH64_MOVW_PREL_G2_NC: Address, Place, group(2);
    R_AARCH64_MOVW_PREL_G3: Address, Place, field(Encoding::SignedMove(48), Range::Any);
    R_AARCH64_LD_PREL_LO19: Address, Place, distance(19, 5);
    R_AARCH64_ADR_PREL_LO21: Address, Place, ADR;
    R_AARCH64_ADR_PREL_PG_HI21: Address, Page, PAGE;
    R_AARCH64_ADR_PREL_PG_HI21_NC: Address, Page, Field { range: Range::Any, ..PAGE };
    R_AARCH64_ADD_ABS_LO12_NC: Address, InPage, low(1);
    R_AARCH64_LDST8_ABS_LO12_NC: Address, InPage, low(1);
    R_AARCH64_LDST16_ABS_LO12_NC: Address, InPage, low(2);
    R_AARCH64_LDST32_ABS_LO12_NC: Address, InPage, low(4);
    R_AARCH64_LDST64_ABS_LO12_NC: Address, InPage, low(8);
    R_AARCH64_LDST128_ABS_LO12_NC: Address, InPage, low(16);
    R_AARCH64_GOTREL64: Address, Table, WORD;
    R_AARCH64_GOTREL32: Address, Table, signed(4);
    R_AARCH64_TSTBR14: Callee, Place, distance(14, 5);
    R_AARCH64_CONDBR19: Callee, Place, distance(19, 5);
    R_AARCH64_JUMP26: Callee, Place, distance(26, 0);
    R_AARCH64_CALL26: Callee, Place, distance(26, 0);
    R_AARCH64_PLT32: Callee, Place, signed(4);
    R_AARCH64_GOT_LD_PREL19: Got(Slot::Address), Place, distance(19, 5);
    R_AARCH64_ADR_GOT_PAGE: Got(Slot::Address), Page, PAGE;
    R_AARCH64_LD64_GOT_LO12_NC: Got(Slot::Address), InPage, low(8);
    R_AARCH64_LD64_GOTOFF_LO15: Got(Slot::Address), Table, LOW_15;
    R_AARCH64_LD64_GOTPAGE_LO15: Got(Slot::Address), TablePage, LOW_15;
    R_AARCH64_TLSGD_ADR_PREL21: Got(Slot::Variable), Place, ADR;
    R_AARCH64_TLSGD_ADR_PAGE21: Got(Slot::Variable), Page, PAGE;
    R_AARCH64_TLSGD_ADD_LO12_NC: Got(Slot::Variable), InPage, low(1);
    R_AARCH64_TLSLD_ADR_PREL21: Got(Slot::Module), Place, ADR;
    R_AARCH64_TLSLD_ADR_PAGE21: Got(Slot::Module), Page, PAGE;
    R_AARCH64_TLSLD_ADD_LO12_NC: Got(Slot::Module), InPage, low(1);
    R_AARCH64_TLSLD_ADD_DTPREL_HI12: ModuleOffset, Zero, HIGH_12;
    R_AARCH64_TLSLD_ADD_DTPREL_LO12: ModuleOffset, Zero, checked_low(1);
    R_AARCH64_TLSLD_ADD_DTPREL_LO12_NC: ModuleOffset, Zero, low(1);
    R_AARCH64_TLSLD_MOVW_DTPREL_G0: ModuleOffset, Zero, signed_group(0);
    R_AARCH64_TLSLD_MOVW_DTPREL_G0_NC: ModuleOffset, Zero, group(0);
    R_AARCH64_TLSLD_MOVW_DTPREL_G1: ModuleOffset, Zero, signed_group(1);
    R_AARCH64_TLSLD_MOVW_DTPREL_G1_NC: ModuleOffset, Zero, group(1);
    R_AARCH64_TLSLD_MOVW_DTPREL_G2: ModuleOffset, Zero, signed_group(2);
    R_AARCH64_TLSLD_LDST8_DTPREL_LO12: ModuleOffset, Zero, checked_low(1);
    R_AARCH64_TLSLD_LDST8_DTPREL_LO12_NC: ModuleOffset, Zero, low(1);
    R_AARCH64_TLSLD_LDST16_DTPREL_LO12: ModuleOffset, Zero, checked_low(2);
    R_AARCH64_TLSLD_LDST16_DTPREL_LO12_NC: ModuleOffset, Zero, low(2);
    R_AARCH64_TLSLD_LDST32_DTPREL_LO12: ModuleOffset, Zero, checked_low(4);
    R_AARCH64_TLSLD_LDST32_DTPREL_LO12_NC: ModuleOffset, Zero, low(4);
    R_AARCH64_TLSLD_LDST64_DTPREL_LO12: ModuleOffset, Zero, checked_low(8);
    R_AARCH64_TLSLD_LDST64_DTPREL_LO12_NC: ModuleOffset, Zero, low(8);
    R_AARCH64_TLSLD_LDST128_DTPREL_LO12: ModuleOffset, Zero, checked_low(16);
    R_AARCH64_TLSLD_LDST128_DTPREL_LO12_NC: ModuleOffset, Zero, low(16);
    R_AARCH64_TLS_DTPREL: ModuleOffset, Zero, WORD;
    R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21: Got(Slot::ThreadOffset), Page, PAGE;
    R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC: Got(Slot::ThreadOffset), InPage, low(8);
    R_AARCH64_TLSIE_LD_GOTTPREL_PREL19: Got(Slot::ThreadOffset), Place, distance(19, 5);
    R_AARCH64_TLSLE_MOVW_TPREL_G0: ThreadOffset, Zero, signed_group(0);
    R_AARCH64_TLSLE_MOVW_TPREL_G0_NC: ThreadOffset, Zero, group(0);
    R_AARCH64_TLSLE_MOVW_TPREL_G1: ThreadOffset, Zero, signed_group(1);
    R_AARCH64_TLSLE_MOVW_TPREL_G1_NC: ThreadOffset, Zero, group(1);
    R_AARCH64_TLSLE_MOVW_TPREL_G2: ThreadOffset, Zero, signed_group(2);
    R_AARCH64_TLSLE_ADD_TPREL_HI12: ThreadOffset, Zero, HIGH_12;
    R_AARCH64_TLSLE_ADD_TPREL_LO12: ThreadOffset, Zero, checked_low(1);
    R_AARCH64_TLSLE_ADD_TPREL_LO12_NC: ThreadOffset, Zero, low(1);
    R_AARCH64_TLSLE_LDST8_TPREL_LO12: ThreadOffset, Zero, checked_low(1);
    R_AARCH64_TLSLE_LDST8_TPREL_LO12_NC: ThreadOffset, Zero, low(1);
    R_AARCH64_TLSLE_LDST16_TPREL_LO12: ThreadOffset, Zero, checked_low(2);
    R_AARCH64_TLSLE_LDST16_TPREL_LO12_NC: ThreadOffset, Zero, low(2);
    R_AARCH64_TLSLE_LDST32_TPREL_LO12: ThreadOffset, Zero, checked_low(4);
    R_AARCH64_TLSLE_LDST32_TPREL_LO12_NC: ThreadOffset, Zero, low(4);
    R_AARCH64_TLSLE_LDST64_TPREL_LO12: ThreadOffset, Zero, checked_low(8);
    R_AARCH64_TLSLE_LDST64_TPREL_LO12_NC: ThreadOffset, Zero, low(8);
    R_AARCH64_TLSLE_LDST128_TPREL_LO12: ThreadOffset, Zero, checked_low(16);
    R_AARCH64_TLSLE_LDST128_TPREL_LO12_NC: ThreadOffset, Zero, low(16);
    R_AARCH64_TLSDESC_ADR_PAGE21: Got(Slot::Descriptor), Page, PAGE;
    R_AARCH64_TLSDESC_LD64_LO12: Got(Slot::Descriptor), InPage, low(8);
    R_AARCH64_TLSDESC_ADD_LO12: Got(Slot::Descriptor), InPage, low(1);
    R_AARCH64_TLSDESC_LD_PREL19: Got(Slot::Descriptor), Place, distance(19, 5);
    R_AARCH64_TLSDESC_ADR_PREL21: Got(Slot::Descriptor), Place, ADR;
    R_AARCH64_TLSDESC_CALL: Nothing, Zero, marker(4);
}

pub(super) fn loader_kind(task: LoaderTask) -> u32 {
    match task {
        LoaderTask::Relative => elf::R_AARCH64_RELATIVE,
        LoaderTask::Word => elf::R_AARCH64_ABS64,
        LoaderTask::GotEntry => elf::R_AARCH64_GLOB_DAT,
        LoaderTask::Copy => elf::R_AARCH64_COPY,
        LoaderTask::Module => elf::R_AARCH64_TLS_DTPMOD,
        LoaderTask::ModuleOffset => elf::R_AARCH64_TLS_DTPREL,
        LoaderTask::ThreadOffset => elf::R_AARCH64_TLS_TPREL,
        LoaderTask::Descriptor => elf::R_AARCH64_TLSDESC,
        LoaderTask::Call => elf::R_AARCH64_JUMP_SLOT,
        LoaderTask::Indirect => elf::R_AARCH64_IRELATIVE,
    }
}

pub(super) fn plt<'a>(request: &PltRequest) -> Code<'a> {
    const SAVE_X16_AND_X30: u32 = 0xa9bf_7bf0;
    const LOAD_X17: u32 = 0xf940_0211;
    const BRANCH_TO_X17: u32 = 0xd61f_0220;
    let mut code = Code::default();
    let pads = usize::from(request.has_landing_pads);
    // The header jumps through the last reserved word, as each entry does through its own.
    for word in 2..3 + request.count as i64 {
        let is_header = word == 2;
        code.add_words(&[LANDING_PAD][..pads]);
        code.add_words(&[SAVE_X16_AND_X30][..usize::from(is_header)]);
        code.add_relocated(ADRP_X16, elf::R_AARCH64_ADR_PREL_PG_HI21, request.got_plt, 8 * word);
        code.add_relocated(LOAD_X17, elf::R_AARCH64_LDST64_ABS_LO12_NC, request.got_plt, 8 * word);
        code.add_relocated(ADD_X16, elf::R_AARCH64_ADD_ABS_LO12_NC, request.got_plt, 8 * word);
        code.add_words(&[BRANCH_TO_X17]);
        code.add_words(&[NOP; 3][..if is_header { 3 - pads } else { pads }]);
    }
    code
}

/// In a program, a descriptor's call becomes a constant if the variable is its own, and otherwise a load from the GOT.
pub(super) fn relax(link: &Link, code: &mut Code, index: usize) {
    const ADRP_X0: u32 = 0x9000_0000;
    const LOAD_X0: u32 = 0xf940_0000;
    const LOAD_X0_LITERAL: u32 = 0x5800_0000;
    const MOVZ_X0_HIGH: u32 = 0xd2a0_0000;
    const MOVK_X0: u32 = 0xf280_0000;
    let relocation = &mut code.relocations[index];
    let (instruction, kind) = match (relocation.kind, link.thread_access(relocation.symbol)) {
        (_, ThreadAccess::Call) => return,
        (elf::R_AARCH64_TLSDESC_ADR_PAGE21, ThreadAccess::Constant) => {
            (MOVZ_X0_HIGH, elf::R_AARCH64_TLSLE_MOVW_TPREL_G1)
        }
        (elf::R_AARCH64_TLSDESC_LD64_LO12, ThreadAccess::Constant) => (MOVK_X0, elf::R_AARCH64_TLSLE_MOVW_TPREL_G0_NC),
        (elf::R_AARCH64_TLSDESC_ADR_PAGE21, _) => (ADRP_X0, elf::R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21),
        (elf::R_AARCH64_TLSDESC_LD64_LO12, _) => (LOAD_X0, elf::R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC),
        (elf::R_AARCH64_TLSDESC_LD_PREL19, _) => (LOAD_X0_LITERAL, elf::R_AARCH64_TLSIE_LD_GOTTPREL_PREL19),
        (elf::R_AARCH64_TLSDESC_ADD_LO12 | elf::R_AARCH64_TLSDESC_ADR_PREL21 | elf::R_AARCH64_TLSDESC_CALL, _) => {
            (NOP, elf::R_AARCH64_NONE)
        }
        _ => return,
    };
    set_u32(code.data.to_mut(), relocation.offset as usize, instruction);
    relocation.kind = kind;
}
