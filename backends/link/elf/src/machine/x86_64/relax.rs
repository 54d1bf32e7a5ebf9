//! The rewrites of x86-64 code that the psABI allows. A static program needs them: it has no `__tls_get_addr`, and
//! calls functions before its GOT is filled.

use super::fill_with_nops;
use crate::machine::Code;
use crate::model::{Link, NO_SYMBOL, Relocation};
use crate::scan::ThreadAccess;
use object::elf;
use std::ops::Range;

const MOV: u8 = 0x8b;
const LEA: u8 = 0x8d;
const ADD: u8 = 0x03;
/// `lea ...(%rip), %rdi`.
const LOAD_ARGUMENT: &[u8] = &[0x48, LEA, 0x3d];
/// `mov %fs:0, %rax`.
const LOAD_THREAD_POINTER: &[u8] = &[0x64, 0x48, MOV, 0x04, 0x25, 0, 0, 0, 0];

pub(in crate::machine) fn relax(link: &Link, code: &mut Code, index: usize) -> Option<()> {
    let Relocation { kind, symbol, .. } = code.relocations[index];
    match kind {
        elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX if link.may_bypass_got(symbol) => {
            _ = bypass_got(code, index)
        }
        elf::R_X86_64_GOTTPOFF if link.thread_access(symbol) == ThreadAccess::Constant => _ = use_constant(code, index),
        _ if !link.options.is_program() => {}
        elf::R_X86_64_TLSGD => replace_variable_call(code, index, link.thread_access(symbol))?,
        elf::R_X86_64_TLSLD => _ = replace_call(code, index, 0)?,
        // They are added to what the call above gives, which has become the thread's pointer.
        elf::R_X86_64_DTPOFF32 => code.relocations[index].kind = elf::R_X86_64_TPOFF32,
        elf::R_X86_64_DTPOFF64 => code.relocations[index].kind = elf::R_X86_64_TPOFF64,
        elf::R_X86_64_GOTPC32_TLSDESC => {
            let [0x48 | 0x4c, opcode @ LEA, _] = before(code, index)? else { return None };
            *opcode = MOV;
            code.relocations[index].kind = elf::R_X86_64_GOTTPOFF;
            relax(link, code, index)?;
        }
        elf::R_X86_64_TLSDESC_CALL => {
            let call = &mut code.data.to_mut()[code.relocations[index].offset as usize..][..2];
            if call != [0xff, 0x10] {
                return None;
            }
            fill_with_nops(call);
            cancel(&mut code.relocations[index]);
        }
        _ => {}
    }
    Some(())
}

/// The bytes just before the relocation's field.
fn before<'c, const N: usize>(code: &'c mut Code, index: usize) -> Option<&'c mut [u8; N]> {
    code.data.to_mut()[..code.relocations[index].offset as usize].last_chunk_mut()
}

fn cancel(relocation: &mut Relocation) {
    *relocation = Relocation { kind: elf::R_X86_64_NONE, symbol: NO_SYMBOL, addend: 0, ..*relocation };
}

fn is_rip_relative(operands: u8) -> bool {
    operands & 0xc7 == 0x05
}

/// A load of an address becomes `lea`, and a call or jump through the GOT a direct one.
fn bypass_got(code: &mut Code, index: usize) -> Option<()> {
    let Relocation { kind, addend, .. } = code.relocations[index];
    let instruction = before(code, index).filter(|_| addend == -4)?;
    *instruction = match *instruction {
        [MOV, operands] if is_rip_relative(operands) => [LEA, operands],
        [0xff, 0x15] if kind == elf::R_X86_64_GOTPCRELX => [0x67, 0xe8],
        [0xff, 0x25] if kind == elf::R_X86_64_GOTPCRELX => [0x90, 0xe9],
        _ => return None,
    };
    code.relocations[index].kind = elf::R_X86_64_PC32;
    Some(())
}

/// `mov` or `add` of a variable's offset from the GOT takes it as an immediate.
fn use_constant(code: &mut Code, index: usize) -> Option<()> {
    let instruction = before(code, index)?;
    let [prefix @ (0x48 | 0x4c), opcode @ (MOV | ADD), operands] = *instruction else { return None };
    if !is_rip_relative(operands) {
        return None;
    }
    // The register moves to the other field of the operands, and its highest bit with it.
    *instruction =
        [if prefix == 0x4c { 0x49 } else { 0x48 }, if opcode == MOV { 0xc7 } else { 0x81 }, 0xc0 | operands >> 3];
    let relocation = &mut code.relocations[index];
    (relocation.kind, relocation.addend) = (elf::R_X86_64_TPOFF32, relocation.addend.wrapping_add(4));
    Some(())
}

/// Puts a load of the thread's pointer in the place of a call of `__tls_get_addr`, and returns the bytes left over.
/// `padding` is how many prefixes the ABI puts before the sequence.
fn replace_call(code: &mut Code, index: usize, padding: usize) -> Option<Range<usize>> {
    let offset = code.relocations[index].offset as usize;
    let call = offset + 4;
    let (padding, call_length) = match (padding, &code.data[call..]) {
        (1, [0x66, 0x66, 0x48, 0xe8, ..] | [0x66, 0x48, 0xff, 0x15, ..] | [0x66, 0x48, 0x67, 0xe8, ..]) => (1, 8),
        (0, [0xe8, ..]) => (0, 5),
        (0, [0xff, 0x15, ..] | [0x67, 0xe8, ..]) => (0, 6),
        // The large code model's `movabs`, `add` and `call *%rax`.
        (_, [0x48, 0xb8, _, _, _, _, _, _, _, _, _, 0x01, _, 0xff, 0xd0, ..]) => (0, 15),
        _ => return None,
    };
    let (start, end) = (offset.checked_sub(LOAD_ARGUMENT.len() + padding)?, call + call_length);
    let callee = code.relocations.get_mut(index + 1).filter(|next| (call..end).contains(&(next.offset as usize)))?;
    let sequence =
        code.data.to_mut().get_mut(start..end).filter(|bytes| bytes[padding..].starts_with(LOAD_ARGUMENT))?;
    let (load, rest) = sequence.split_at_mut(LOAD_THREAD_POINTER.len());
    load.copy_from_slice(LOAD_THREAD_POINTER);
    fill_with_nops(rest);
    cancel(callee);
    cancel(&mut code.relocations[index]);
    Some(start + LOAD_THREAD_POINTER.len()..end)
}

fn replace_variable_call(code: &mut Code, index: usize, access: ThreadAccess) -> Option<()> {
    let old = code.relocations[index];
    let rest = replace_call(code, index, 1)?;
    let (addition, kind, addend) = match access {
        // `lea offset(%rax), %rax`.
        ThreadAccess::Constant => ([0x48, LEA, 0x80, 0, 0, 0, 0], elf::R_X86_64_TPOFF32, old.addend.wrapping_add(4)),
        // `add slot(%rip), %rax`.
        _ => ([0x48, ADD, 0x05, 0, 0, 0, 0], elf::R_X86_64_GOTTPOFF, old.addend),
    };
    let offset = rest.start as u64 + 3;
    let (instruction, spare) = code.data.to_mut()[rest].split_at_mut(addition.len());
    instruction.copy_from_slice(&addition);
    fill_with_nops(spare);
    code.relocations[index] = Relocation { offset, kind, addend, ..old };
    code.relocations[index + 1].offset = offset;
    Some(())
}
