//! From Cranelift's function to the tables.

use super::tracking::Tracking;
use super::{Func, Operands, Values};
use crate::Checked;
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{self as clif, InstructionData as Data};
use gantry_ir as ir;
use gantry_ir::numbers::Code;
use gantry_plugin_abi::*;
use smallvec::SmallVec;

struct Importer<'a> {
    body: &'a ir::Body,
    func: Func,
    values: SecondaryMap<clif::Value, Value>,
    blocks: SecondaryMap<clif::Block, Block>,
    signatures: SecondaryMap<clif::SigRef, Signature>,
}

fn code<C: Code<Inner: Copy + std::fmt::Debug>>(inner: C::Inner) -> Checked<C> {
    C::from_inner(inner).ok_or_else(|| format!("Gantry does not support {inner:?}"))
}

impl Func {
    /// Values and blocks are numbered afresh, in layout order.
    pub fn import(symbol: Symbol, body: &ir::Body) -> Checked<Func> {
        let dfg = &body.func.dfg;
        let mut importer = Importer {
            body,
            func: Func::default(),
            values: SecondaryMap::with_capacity(dfg.num_values()),
            blocks: SecondaryMap::with_capacity(dfg.num_blocks()),
            signatures: SecondaryMap::new(),
        };
        importer.func.reserve(dfg.num_insts());
        importer.declarations()?;
        importer.code()?;
        importer.func.tracking = body.facts.bindings.as_ref().map(|bindings| {
            let insts = body.insts().map(|inst| inst.as_u32()).zip(0..);
            let value = |value| Some(importer.func.term_for(importer.values[clif::Value::from_u32(value)].some()?));
            Tracking::renumbered(bindings, insts, value, Some)
        });
        let mut func = importer.func;
        func.view.symbol = symbol;
        func.publish();
        Ok(func)
    }
}

impl Importer<'_> {
    fn declarations(&mut self) -> Checked {
        let ir::Body { func, facts, asms } = self.body;
        self.func.view.signature = self.add_signature(&func.signature)?;
        self.func.view.restrict_parameters = facts.restrict_parameters;
        self.func.counts.function = facts.counts.function;
        self.func.asms.0.extend(asms.values().cloned());
        self.func.inline_sites.0.clone_from(&facts.inline_sites);
        for (slot, data) in &func.sized_stack_slots {
            let (known, alignment) = (&facts.slots[slot], 1 << data.align_shift.min(31));
            let data = SlotData { size: data.size, alignment, position: known.position };
            let added = self.func.add_slot(data, known.variable.clone());
            self.func.notes.adopt_slot(added, &facts.notes, slot);
        }
        Ok(())
    }

    fn code(&mut self) -> Checked {
        let (layout, dfg) = (&self.body.func.layout, &self.body.func.dfg);
        for old in layout.blocks() {
            let block = self.func.add_block(Block::NONE);
            self.blocks[old] = block;
            self.func.blocks[block].cold = layout.is_cold(old);
            for &param in dfg.block_params(old) {
                self.values[param] = self.func.add_param(block, code(dfg.value_type(param))?);
            }
            for old in layout.block_insts(old) {
                let results = dfg.inst_results(old);
                let types = results
                    .iter()
                    .map(|&result| code(dfg.value_type(result)))
                    .collect::<Checked<super::typing::Types>>()?;
                let op = self.op(old, types.first().copied().unwrap_or_default())?;
                let inst = self.func.create(Place::end(block), op, types, self.body.facts.insts[old]);
                self.func.counts.adopt(inst, &self.body.facts.counts, old);
                self.func.notes.adopt(inst, &self.body.facts.notes, old);
                results.iter().zip(self.func.results(inst)).for_each(|(&old, new)| self.values[old] = new);
            }
        }
        for (old, inst) in self.body.insts().zip(self.func.insts.handles()) {
            let operands = self.operands(old)?;
            self.func.attach(inst, &operands);
            // Cranelift's own passes may have turned a branch into a jump.
            if !self.func.counts.is_empty() && self.func.counts.weights(inst).len() != operands.edges.len() {
                self.func.set_weights(inst, &[]);
            }
        }
        Ok(())
    }

    fn value(&self, value: clif::Value) -> Checked<Value> {
        let known = self.values[value].some().or_else(|| self.values[self.body.func.dfg.resolve_aliases(value)].some());
        known.ok_or_else(|| format!("{value} is used but never defined"))
    }

    fn operands(&self, inst: clif::Inst) -> Checked<Operands> {
        let dfg = &self.body.func.dfg;
        let mut operands = Operands::default();
        for &arg in dfg.inst_args(inst) {
            operands.args.push(self.value(arg)?);
        }
        for call in dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables) {
            let args = call.args(&dfg.value_lists).filter_map(|arg| arg.as_value()).map(|arg| self.value(arg));
            let to = self.blocks[call.block(&dfg.value_lists)].some().ok_or("a branch leads to no block")?;
            operands.edges.push((to, args.collect::<Checked<Values>>()?));
        }
        Ok(operands)
    }

    fn add_signature(&mut self, signature: &clif::Signature) -> Checked<Signature> {
        let list =
            |params: &[clif::AbiParam]| params.iter().copied().map(code).collect::<Checked<SmallVec<[Parameter; 8]>>>();
        Ok(self.func.add_signature(code(signature.call_conv)?, &list(&signature.params)?, &list(&signature.returns)?))
    }

    fn signature(&mut self, signature: clif::SigRef) -> Checked<Signature> {
        if self.signatures[signature] == Signature::NONE {
            self.signatures[signature] = self.add_signature(&self.body.func.dfg.signatures[signature])?;
        }
        Ok(self.signatures[signature])
    }

    fn callee(&self, name: &clif::ExternalName) -> Checked<Callee> {
        Ok(match self.body.resolve(name).ok_or("a callee is not one of the module's")? {
            ir::Callee::Symbol(symbol) => Callee::Symbol(Symbol(symbol.as_u32())),
            ir::Callee::Intrinsic(intrinsic) => Callee::Intrinsic(code(intrinsic)?),
            ir::Callee::Instruction(instruction) => {
                Callee::Intrinsic(gantry_plugin_abi::Intrinsic(instruction.number()))
            }
            ir::Callee::Asm(asm) => Callee::Asm(Asm(asm.as_u32())),
        })
    }

    fn constant(&mut self, data: &clif::ConstantData) -> u32 {
        let bits = |part: &[u8]| part.iter().rev().fold(0u128, |bits, &byte| bits << 8 | u128::from(byte));
        let parts: SmallVec<[ConstantData; 4]> = data.as_slice().chunks(16).map(|part| bits(part).into()).collect();
        self.func.add_constants(&parts).0
    }

    fn op(&mut self, inst: clif::Inst, ty: Type) -> Checked<Op> {
        const NOT_A_SYMBOL: &str = "an address is taken of something that is not a symbol";
        let dfg = &self.body.func.dfg;
        let data = &dfg.insts[inst];
        let mut op = Op::typed(code(data.opcode())?, ty);
        if let Some(flags) = data.memflags_data(dfg) {
            op.code = code::<MemFlags>(flags)?.0;
        }
        match *data {
            Data::UnaryImm { imm, .. } => op.imm = ty.sign_extend(imm.bits()),
            Data::UnaryIeee16 { imm, .. } => op.imm = imm.bits().into(),
            Data::UnaryIeee32 { imm, .. } => op.imm = imm.bits().into(),
            Data::UnaryIeee64 { imm, .. } => op.imm = imm.bits() as i64,
            Data::UnaryConst { constant_handle, .. } => op.entity = self.constant(dfg.constants.get(constant_handle)),
            Data::Shuffle { imm, .. } => op.entity = self.constant(&dfg.immediates[imm]),
            Data::Load { offset, .. } | Data::Store { offset, .. } => op.imm = offset.into(),
            Data::AtomicRmw { op: operation, .. } => op.entity = code::<AtomicOp>(operation)?.0.into(),
            Data::StackAddr { stack_slot, offset, .. } => (op.entity, op.imm) = (stack_slot.as_u32(), offset.into()),
            Data::IntCompare { cond, .. } => op.code = code::<IntCC>(cond)?.0,
            Data::FloatCompare { cond, .. } => op.code = code::<FloatCC>(cond)?.0,
            Data::BinaryImm8 { imm, .. } | Data::TernaryImm8 { imm, .. } => op.code = imm,
            Data::Trap { code, .. } | Data::CondTrap { code, .. } | Data::IntAddTrap { code, .. } => {
                op.code = code.as_raw().get()
            }
            Data::UnaryGlobalValue { global_value, .. } => {
                let (symbol, offset) = self.body.global_symbol(global_value).ok_or(NOT_A_SYMBOL)?;
                (op.entity, op.imm) = (symbol.as_u32(), offset);
            }
            Data::FuncAddr { .. } => op.entity = self.body.referenced_symbol(inst).ok_or(NOT_A_SYMBOL)?.as_u32(),
            Data::Call { func_ref, .. } => {
                let callee = &dfg.ext_funcs[func_ref];
                op = Op {
                    opcode: op.opcode,
                    ..Op::call(self.callee(&callee.name)?, self.signature(callee.signature)?, ty)
                };
            }
            Data::CallIndirect { sig_ref, .. } => op.imm = self.signature(sig_ref)?.0.into(),
            _ => {}
        }
        Ok(op)
    }
}
