//! The guards that Cranelift adds for WebAssembly's sake, and C does not need.
//!
//! Each function gets the block's instructions so far, and the one that completes the guard. It gives the index of
//! the guard's first instruction, or `None` if the code is not exactly what it was written for.

use crate::x86_64::decode::decode;
use crate::x86_64::inst::{Address, Alu, Inst, Op, Operand};
use crate::x86_64::registers::RDX;
use iced_x86::{Code, ConditionCode, Decoder, Instruction, Mnemonic};

pub const UD2: [u8; 2] = [0x0f, 0x0b];

/// Cranelift's allocator may have put moves after it.
fn last_to_set_flags(insts: &[Inst]) -> Option<(usize, &Inst)> {
    insts.iter().enumerate().rfind(|(_, inst)| inst.writes_flags())
}

fn mnemonic(inst: &Inst) -> Option<Mnemonic> {
    if let Op::Other(form) = inst.op { Some(form.code.mnemonic()) } else { None }
}

fn compares_with(inst: &Inst, number: i64) -> bool {
    matches!(inst.operands, [Operand::Reg(_), Operand::Immediate, ..]) && (inst.op, inst.immediate) == (Op::Cmp, number)
}

fn leads_to_trap(jump: &Instruction, code: &[u8]) -> bool {
    code.get(jump.near_branch64() as usize..).is_some_and(|target| target.starts_with(&UD2))
}

/// `test divisor, divisor; je trap`, before a division that traps anyway. The divisor may be in two registers.
pub fn zero_divisor(insts: &[Inst], jump: &Instruction, code: &[u8]) -> Option<usize> {
    let (index, test) = last_to_set_flags(insts)?;
    let fits = test.op == Op::Test
        && matches!(test.operands, [Operand::Reg(_), Operand::Reg(_), ..])
        && jump.condition_code() == ConditionCode::e
        && leads_to_trap(jump, code);
    fits.then_some(index)
}

/// `cmp divisor, -1; jne divide; mov edx, 0; jmp done; divide: idiv divisor; done:`. The decoder moves on to `idiv`.
pub fn remainder_by_minus_one(insts: &[Inst], jump: &Instruction, decoder: &mut Decoder) -> Option<usize> {
    let test = insts.last()?;
    let (clear, skip) = (decode(&decoder.decode()), decoder.decode());
    let (position, ip) = (decoder.position(), decoder.ip());
    let divide = decoder.decode();
    decoder.set_position(position).ok()?;
    decoder.set_ip(ip);
    let fits = compares_with(test, -1)
        && (jump.condition_code(), jump.near_branch64()) == (ConditionCode::ne, ip)
        && (clear.op, clear.operands[0], clear.operands[1], clear.immediate)
            == (Op::Mov, RDX.into(), Operand::Immediate, 0)
        && (skip.code(), skip.near_branch64()) == (Code::Jmp_rel32_64, divide.next_ip())
        && divide.mnemonic() == Mnemonic::Idiv
        && decode(&divide).operands[0] == test.operands[0];
    fits.then_some(insts.len() - 1)
}

/// `cvttsd2si result, number; cmp result, 1; jno done`, and then comparisons that trap unless the number really is the
/// least integer. The decoder moves on to `done`.
pub fn conversion_overflow(insts: &[Inst], jump: &Instruction, decoder: &mut Decoder, code: &[u8]) -> Option<usize> {
    use Mnemonic::*;
    let [.., convert, test] = insts else { return None };
    let mut fits = matches!(mnemonic(convert), Some(Cvttss2si | Cvttsd2si))
        && compares_with(test, 1)
        && test.operands[0] == convert.operands[0]
        && jump.condition_code() == ConditionCode::no;
    while fits && decoder.ip() < jump.near_branch64() {
        let skipped = decoder.decode();
        fits = match skipped.mnemonic() {
            Ucomiss | Ucomisd => true,
            Mov | Movd | Movq | Xorpd => {
                decode(&skipped).operands[0].reg().is_some_and(|to| convert.operands[0] != to.into())
            }
            _ => skipped.is_jcc_short_or_near() && leads_to_trap(&skipped, code),
        };
    }
    (fits && decoder.ip() == jump.near_branch64()).then_some(insts.len() - 1)
}

/// `bsf result, operand; cmove result, width`, or the same with `bsr`. Here the first instruction is the one to keep.
pub fn scan_of_zero(insts: &[Inst], choice: &Inst) -> Option<usize> {
    let (index, scan) = last_to_set_flags(insts)?;
    let fits = matches!(mnemonic(scan), Some(Mnemonic::Bsf | Mnemonic::Bsr)) && choice.op == Op::Cmov(ConditionCode::e);
    fits.then_some(index)
}

/// `cmp index, count; cmovb count, index`, which clamps the index into a table.
pub fn table_clamp(insts: &[Inst], choice: &Inst) -> Option<usize> {
    let (index, test) = last_to_set_flags(insts)?;
    let has_registers = |inst: &Inst| matches!(inst.operands, [Operand::Reg(_), Operand::Reg(_), ..]) && inst.size == 4;
    let fits =
        test.op == Op::Cmp && choice.op == Op::Cmov(ConditionCode::b) && has_registers(test) && has_registers(choice);
    fits.then_some(index)
}

/// `lea table, [entries]; movsxd entry, [table+index*4]; add table, entry; jmp table; entries:`
pub struct TableJump {
    pub load: Inst,
    pub add: Inst,
}

impl TableJump {
    /// The decoder moves on to the entries.
    pub fn read(lea: &Instruction, decoder: &mut Decoder) -> Option<TableJump> {
        let [load, add, jump] = [(); 3].map(|()| decoder.decode());
        if (load.code(), add.mnemonic(), jump.code()) != (Code::Movsxd_r64_rm32, Mnemonic::Add, Code::Jmp_rm64) {
            return None;
        }
        let (table, load, add) = (decode(lea).operands[0], decode(&load), decode(&add));
        let fits = load.operands[1] == Operand::Memory
            && matches!(load.address, Address { offset: 0, index: Some(_), scale: 4, .. })
            && load.address.base == table.reg()
            && (add.op, add.size, add.operands[0], add.operands[1]) == (Op::Alu(Alu::Add), 8, table, load.operands[0])
            && decode(&jump).operands[0] == table
            && jump.next_ip() == lea.memory_displacement64();
        fits.then_some(TableJump { load, add })
    }
}
