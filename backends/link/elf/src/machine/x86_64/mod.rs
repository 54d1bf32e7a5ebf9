//! x86-64's relocations and its PLT.

mod relax;

pub(super) use relax::relax;

use super::howto::{Encoding, Range, Slot, WORD, either, field, howtos, marker, signed};
use super::{Code, LoaderTask, PltRequest};
use crate::model::SymbolId;
use object::elf;

howtos! {
    R_X86_64_NONE: Nothing, Zero, marker(0);
    R_X86_64_64: Address, Zero, WORD;
    R_X86_64_32: Address, Zero, field(Encoding::Bytes(4), Range::Unsigned(32));
    R_X86_64_32S: Address, Zero, signed(4);
    R_X86_64_16: Address, Zero, either(2);
    R_X86_64_8: Address, Zero, either(1);
    R_X86_64_PC64: Address, Place, WORD;
    R_X86_64_PC32: Address, Place, signed(4);
    R_X86_64_PC16: Address, Place, either(2);
    R_X86_64_PC8: Address, Place, signed(1);
    R_X86_64_GOTOFF64: Address, Table, WORD;
    R_X86_64_PLT32: Callee, Place, signed(4);
    R_X86_64_PLTOFF64: Callee, Table, WORD;
    R_X86_64_GOT32: Got(Slot::Address), Table, signed(4);
    R_X86_64_GOT64: Got(Slot::Address), Table, WORD;
    R_X86_64_GOTPLT64: Got(Slot::Address), Table, WORD;
    R_X86_64_GOTPCREL: Got(Slot::Address), Place, signed(4);
    R_X86_64_GOTPCRELX: Got(Slot::Address), Place, signed(4);
    R_X86_64_REX_GOTPCRELX: Got(Slot::Address), Place, signed(4);
    R_X86_64_CODE_4_GOTPCRELX: Got(Slot::Address), Place, signed(4);
    R_X86_64_GOTPCREL64: Got(Slot::Address), Place, WORD;
    R_X86_64_GOTPC32: Table, Place, signed(4);
    R_X86_64_GOTPC64: Table, Place, WORD;
    R_X86_64_SIZE32: Size, Zero, either(4);
    R_X86_64_SIZE64: Size, Zero, WORD;
    R_X86_64_TPOFF32: ThreadOffset, Zero, signed(4);
    R_X86_64_TPOFF64: ThreadOffset, Zero, WORD;
    R_X86_64_DTPOFF32: ModuleOffset, Zero, signed(4);
    R_X86_64_DTPOFF64: ModuleOffset, Zero, WORD;
    R_X86_64_GOTTPOFF: Got(Slot::ThreadOffset), Place, signed(4);
    R_X86_64_CODE_4_GOTTPOFF: Got(Slot::ThreadOffset), Place, signed(4);
    R_X86_64_CODE_6_GOTTPOFF: Got(Slot::ThreadOffset), Place, signed(4);
    R_X86_64_TLSGD: Got(Slot::Variable), Place, signed(4);
    R_X86_64_TLSLD: Got(Slot::Module), Place, signed(4);
    R_X86_64_GOTPC32_TLSDESC: Got(Slot::Descriptor), Place, signed(4);
    R_X86_64_TLSDESC_CALL: Nothing, Zero, marker(2);
}

pub(super) fn loader_kind(task: LoaderTask) -> u32 {
    match task {
        LoaderTask::Relative => elf::R_X86_64_RELATIVE,
        LoaderTask::Word => elf::R_X86_64_64,
        LoaderTask::GotEntry => elf::R_X86_64_GLOB_DAT,
        LoaderTask::Copy => elf::R_X86_64_COPY,
        LoaderTask::Module => elf::R_X86_64_DTPMOD64,
        LoaderTask::ModuleOffset => elf::R_X86_64_DTPOFF64,
        LoaderTask::ThreadOffset => elf::R_X86_64_TPOFF64,
        LoaderTask::Descriptor => elf::R_X86_64_TLSDESC,
        LoaderTask::Call => elf::R_X86_64_JUMP_SLOT,
        LoaderTask::Indirect => elf::R_X86_64_IRELATIVE,
    }
}

const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
const PUSH_FROM: &[u8] = &[0xff, 0x35];
const JUMP_THROUGH: &[u8] = &[0xff, 0x25];
const PUSH: &[u8] = &[0x68];
const JUMP: &[u8] = &[0xe9];

/// With landing pads an entry is too long for its 16 bytes, so its first jump moves to the second table.
pub(super) fn plt<'a>(request: &PltRequest) -> (Code<'a>, Code<'a>) {
    let (mut first, mut second) = (Code::default(), Code::default());
    add_relative(&mut first, PUSH_FROM, request.got_plt, 8);
    add_relative(&mut first, JUMP_THROUGH, request.got_plt, 16);
    finish_entry(&mut first);
    for index in 0..request.count {
        let slot = 8 * (3 + index as i64);
        if request.has_landing_pads {
            second.add(ENDBR64);
            add_relative(&mut second, JUMP_THROUGH, request.got_plt, slot);
            finish_entry(&mut second);
            first.add(ENDBR64);
        } else {
            add_relative(&mut first, JUMP_THROUGH, request.got_plt, slot);
        }
        first.add(PUSH);
        first.add_words(&[index as u32]);
        add_relative(&mut first, JUMP, request.plt, 0);
        finish_entry(&mut first);
    }
    (first, second)
}

fn add_relative(code: &mut Code, opcode: &[u8], symbol: SymbolId, offset: i64) {
    code.add(opcode);
    code.add_relocated(0, elf::R_X86_64_PC32, symbol, offset - 4);
}

fn finish_entry(code: &mut Code) {
    let (data, length) = (code.data.len(), code.data.len().next_multiple_of(16));
    code.data.to_mut().resize(length, 0);
    fill_with_nops(&mut code.data.to_mut()[data..]);
}

fn fill_with_nops(bytes: &mut [u8]) {
    const NOPS: [&[u8]; 6] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0x00],
        &[0x0f, 0x1f, 0x40, 0x00],
        &[0x0f, 0x1f, 0x44, 0x00, 0x00],
        &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    ];
    bytes.chunks_mut(NOPS.len()).for_each(|chunk| chunk.copy_from_slice(NOPS[chunk.len() - 1]));
}
