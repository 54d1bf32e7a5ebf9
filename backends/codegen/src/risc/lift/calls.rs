//! Calls, returns and addresses: the code that has relocations, and the registers that signatures imply.

use super::{Decoded, Lifter, Site, fixed};
use crate::risc::Processor;
use crate::risc::inst::{Inst, Model, Op, Operand, Role, Seat};
use crate::risc::operation::Operations;
use crate::risc::registers::{Reg, RegSet};
use crate::unit::Reach;
use cranelift_codegen::ir::{self, AbiParam, ArgumentPurpose, Opcode, Signature, types};
use cranelift_codegen::{FinalizedMachReloc, FinalizedRelocTarget};
use gantry_ir::{Callee, InstFlags, Linkage, SymbolId, SymbolKind, TlsModel, Visibility};

/// Of each class.
const ARGUMENT_REGISTERS: u32 = 8;

/// Those that Cranelift gives these parameters or results, and whether any part is on the stack.
pub fn argument_registers(processor: &Processor, params: &[AbiParam]) -> (RegSet, bool) {
    let (mut registers, mut counts, mut uses_stack) = (RegSet::EMPTY, [0; 2], false);
    for param in params {
        let ty = param.value_type;
        if let (ArgumentPurpose::StructReturn, Some(reg)) = (param.purpose, processor.result_address) {
            registers |= reg;
            continue;
        }
        let is_pair = ty == types::I128 || (ty.bytes() == 16 && !processor.has_vectors);
        let is_float = !is_pair && !ty.is_int();
        let count = &mut counts[usize::from(is_float)];
        if is_pair && processor.aligns_pairs {
            if *count + 2 > ARGUMENT_REGISTERS {
                uses_stack = true;
                continue;
            }
            *count += *count % 2;
        }
        for _ in 0..=u32::from(is_pair) {
            if *count == ARGUMENT_REGISTERS {
                uses_stack = true;
            } else {
                registers |= Reg::new(processor.first_argument + *count, is_float);
                *count += 1;
            }
        }
    }
    (registers, uses_stack)
}

/// Those of them that have the sign extended from 32 bits.
pub(super) fn extended_registers(processor: &Processor, params: &[AbiParam]) -> RegSet {
    let is_extended = |&index: &usize| processor.extends_words && params[index] == AbiParam::new(types::I32).sext();
    let up_to = |count: usize| argument_registers(processor, &params[..count]).0;
    let extended = (0..params.len().min(2 * ARGUMENT_REGISTERS as usize)).filter(is_extended);
    extended.fold(RegSet::EMPTY, |set, index| set | (up_to(index + 1) - up_to(index)))
}

fn add_fixed(inst: &mut Inst, registers: RegSet, role: Role) {
    inst.operands.insert_many(0, registers.iter().map(|reg| Operand { reg, role, seat: Seat::Fixed(reg) }));
}

pub(super) fn add_results(processor: &Processor, inst: &mut Inst, signature: &Signature) {
    add_fixed(inst, argument_registers(processor, &signature.returns).0, Role::Use);
}

impl Lifter<'_> {
    pub(super) fn decode_relocated(
        &self,
        site: Site,
        relocation: &FinalizedMachReloc,
        origin: Option<ir::Inst>,
    ) -> Option<Decoded> {
        let FinalizedRelocTarget::ExternalName(name) = &relocation.target else { return None };
        let (model, result, length) = (self.source.processor.decode_relocated)(site, relocation.kind)?;
        if *name == Operations::marker() {
            return Some(Decoded::new(Inst::new(Op::Call(None)), length)).filter(|_| self.operations.has(origin));
        }
        let Some(Callee::Symbol(symbol)) = self.source.words.body.resolve(name) else { return None };
        let inst = match (model, self.source.unit.placements.symbols[symbol].reach) {
            (None, _) => Inst::new(Op::Call(Some(symbol))),
            (Some(Model::Dynamic), Reach::Thread(TlsModel::LocalExec)) => {
                Inst::define(Op::Address(symbol, Model::LocalExec), result, 0)
            }
            (Some(Model::Dynamic), Reach::Thread(TlsModel::InitialExec)) => {
                Inst::define(Op::Address(symbol, Model::InitialExec), result, 0)
            }
            (Some(Model::Dynamic), _) => {
                let clobbers = self.source.processor.thread_lookup_clobbers;
                fixed(Inst { clobbers, ..Inst::new(Op::Address(symbol, Model::Dynamic)) }, result, Role::Def)
            }
            _ if self.is_near(symbol) => Inst::define(Op::Address(symbol, Model::Near), result, 0),
            _ => Inst::define(Op::Address(symbol, Model::Table), result, 0),
        };
        Some(Decoded::new(inst, length)).filter(|_| relocation.addend == 0)
    }

    /// Unlike x86-64's, these linkers do not copy a library's variables into a position-independent program.
    fn is_near(&self, id: SymbolId) -> bool {
        let unit = self.source.unit;
        let (placement, symbol) = (unit.placements.symbols[id], &unit.module.symbols[id]);
        let is_here = placement.section.is_some()
            || matches!(symbol.kind, SymbolKind::Label { .. })
            || (symbol.visibility != Visibility::Default && symbol.linkage != Linkage::Weak);
        placement.reach == Reach::Direct && is_here
    }

    /// Deletes a call that stands for an operation, and gives the operation's code.
    pub(super) fn take_operation(&mut self, inst: &mut Inst) -> Vec<Inst> {
        let is_marker = inst.op == Op::Call(None) && self.operations.has(inst.origin);
        let Some(origin) = inst.origin.filter(|_| is_marker) else { return Vec::new() };
        inst.delete();
        self.operations.take(origin)
    }

    pub(super) fn add_call_operands(&self, inst: &mut Inst, origin: ir::Inst) -> Option<()> {
        let (processor, dfg) = (self.source.processor, &self.source.words.body.func.dfg);
        let signature = &dfg.signatures[dfg.call_signature(origin)?];
        let (arguments, uses_stack) = argument_registers(processor, &signature.params);
        add_fixed(inst, arguments, Role::Use);
        match inst.op {
            Op::Call(callee) if !uses_stack && self.may_jump(origin, signature) => inst.op = Op::TailCall(callee),
            _ => {
                add_fixed(inst, argument_registers(processor, &signature.returns).0, Role::Def);
                let first = Reg::general(processor.first_argument);
                inst.immediate = if extended_registers(processor, &signature.returns).contains(first) { 32 } else { 0 };
            }
        }
        Some(())
    }

    fn may_jump(&self, call: ir::Inst, signature: &Signature) -> bool {
        let (func, facts) = (&self.source.words.body.func, &self.source.words.body.facts);
        let is_allowed = self.source.may_jump && facts.insts[call].flags.contains(InstFlags::SIBLING_CALL);
        let Some(next) = func.layout.next_inst(call).filter(|_| is_allowed) else { return false };
        let returned = func.dfg.inst_args(next).iter().map(|&value| func.dfg.resolve_aliases(value));
        let results = func.dfg.inst_results(call).iter().copied();
        func.dfg.insts[next].opcode() == Opcode::Return
            && results.take(returned.len()).eq(returned)
            && signature.returns.starts_with(&func.signature.returns)
    }
}
