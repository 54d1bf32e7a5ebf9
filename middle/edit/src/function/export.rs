//! From the tables to Cranelift's function. The function must have passed `check_structure`.

use super::tracking::Tracking;
use super::{Func, Table};
use cranelift_codegen::entity::EntityRef;
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};
use cranelift_codegen::ir::instructions::InstructionFormat as Format;
use cranelift_codegen::ir::{self as clif, InstructionData as Data};
use gantry_ir as ir;
use gantry_ir::bindings::Term;
use gantry_ir::numbers::{Code, symbol_id};
use gantry_plugin_abi::{
    self as abi, Asm, AtomicOp, Block, Callee, Edge, Inst, Op, Opcode, Signature, Slot, Symbol, Value,
};
use rustc_hash::FxHashMap;
use std::num::NonZeroU8;

const UNNUMBERED: u32 = u32::MAX;

struct Exporter<'a> {
    func: &'a Func,
    body: ir::Body,
    values: Table<Value, u32>,
    blocks: Table<Block, u32>,
    slots: Table<Slot, Option<clif::StackSlot>>,
    asms: Table<Asm, Option<ir::AsmId>>,
    callees: FxHashMap<(Callee, Signature), clif::FuncRef>,
    globals: FxHashMap<(u32, i64, bool), clif::GlobalValue>,
    memory_flags: [Option<clif::MemFlags>; 64],
    /// Room for those of one instruction.
    results: Vec<clif::Value>,
}

impl Func {
    /// With no gaps in its numbers, which is what code generation is fastest on.
    pub fn export(&self) -> ir::Body {
        let mut exporter = Exporter::new(self);
        let (mut blocks, mut values) = (0, 0);
        for block in self.layout() {
            exporter.blocks[block] = blocks;
            blocks += 1;
            for value in
                self.params(block).iter().copied().chain(self.block_insts(block).flat_map(|inst| self.results(inst)))
            {
                exporter.values[value] = values;
                values += 1;
            }
        }
        exporter.run(blocks as usize, values as usize);
        exporter.bindings();
        exporter.body
    }

    pub fn replace_with(&mut self, body: &ir::Body) -> crate::Checked {
        let edits = self.view.edits;
        *self = Func::import(self.view.symbol, body)?;
        self.view.edits += edits;
        Ok(())
    }

    /// With values, blocks and slots numbered as their handles are, for people to read.
    pub fn export_as_numbered(&self) -> ir::Body {
        let mut exporter = Exporter::new(self);
        self.blocks.handles().for_each(|block| exporter.blocks[block] = block.0);
        self.values.handles().for_each(|value| exporter.values[value] = value.0);
        self.slots.handles().for_each(|slot| _ = exporter.slot(slot));
        exporter.run(self.blocks.count(), self.values.count());
        exporter.body
    }

    fn clif_signature(&self, signature: Signature) -> clif::Signature {
        let (convention, params, results) = self.signature(signature);
        let list = |list: &[abi::Parameter]| list.iter().map(|param| param.inner()).collect();
        clif::Signature { params: list(params), returns: list(results), call_conv: convention.inner() }
    }
}

impl<'a> Exporter<'a> {
    fn new(func: &'a Func) -> Exporter<'a> {
        Exporter {
            func,
            body: ir::Body::new(func.clif_signature(func.view.signature)),
            values: Table::filled(func.values.count(), UNNUMBERED),
            blocks: Table::filled(func.blocks.count(), 0),
            slots: Table::filled(func.slots.count(), None),
            asms: Table::filled(func.asms.count(), None),
            callees: FxHashMap::default(),
            globals: FxHashMap::default(),
            memory_flags: [None; 64],
            results: Vec::new(),
        }
    }

    fn dfg(&mut self) -> &mut clif::DataFlowGraph {
        &mut self.body.func.dfg
    }

    fn run(&mut self, block_count: usize, value_count: usize) {
        let func = self.func;
        // A use may come before its definition in the layout, so every number exists first, as in Cranelift's reader.
        (0..block_count).for_each(|_| _ = self.dfg().make_block());
        (0..value_count).for_each(|_| self.dfg().make_invalid_value_for_parser());
        self.body.facts.insts.resize(func.view.size as usize);
        for block in func.layout() {
            let new = self.block(block);
            self.body.func.layout.append_block(new);
            if func.blocks[block].cold && block != func.view.entry {
                self.body.func.layout.set_cold(new);
            }
            for &param in func.params(block) {
                let value = self.value(param);
                self.dfg().append_block_param_for_parser(new, func.ty(param).inner(), value);
            }
            func.block_insts(block).for_each(|inst| self.inst(inst, new));
        }
        self.body.facts.restrict_parameters = func.view.restrict_parameters;
        self.body.facts.counts.function = func.counts.function;
        self.body.facts.inline_sites.clone_from(&func.inline_sites.0);
    }

    fn bindings(&mut self) {
        let Some(bindings) = self.func.bindings() else { return };
        let insts = self.func.all_insts().map(|inst| inst.0).zip(0..);
        let value = |value| Some(self.values[Value(value)]).filter(|&number| number != UNNUMBERED).map(Term::Value);
        let slot = |slot| Some(self.slots[Slot(slot)]?.as_u32());
        let tracking = Tracking::renumbered(bindings, insts, value, slot);
        self.body.facts.bindings = Some(Box::new(tracking.recorder.bindings));
    }

    fn value(&self, value: Value) -> clif::Value {
        clif::Value::from_u32(self.values[value])
    }

    fn block(&self, block: Block) -> clif::Block {
        clif::Block::new(self.blocks[block] as usize)
    }

    fn inst(&mut self, inst: Inst, block: clif::Block) {
        let (func, op) = (self.func, self.func.op(inst));
        let opcode = op.opcode.inner();
        let data = self.data(inst, op, opcode);
        let new = self.dfg().make_inst(data);
        if func.results(inst).len() > 0 {
            let controlling =
                if op.opcode.is_call() { op.ty } else { func.controlling_type(op, opcode, func.args(inst)) };
            self.results.clear();
            self.results.extend(func.results(inst).map(|result| clif::Value::from_u32(self.values[result])));
            self.body.func.dfg.make_inst_results_for_parser(new, controlling.inner(), &self.results);
        }
        self.body.func.layout.append_inst(new, block);
        self.body.facts.insts[new] = func.facts[inst];
        self.body.facts.counts.adopt(new, &func.counts, inst);
        self.body.facts.notes.adopt(new, &func.notes, inst);
    }

    fn data(&mut self, inst: Inst, op: Op, opcode: clif::Opcode) -> Data {
        let (all, mut first) = (self.func.args(inst), [clif::Value::from_u32(0); 3]);
        first.iter_mut().zip(all).for_each(|(new, &arg)| *new = self.value(arg));
        let (arg, two, three) = (move || first[0], move || [first[0], first[1]], move || first);
        let offset = (op.imm as i32).into();
        let code = || clif::TrapCode::from_raw(NonZeroU8::new(op.code).unwrap_or(NonZeroU8::MIN));
        let edge = |index| Edge(self.func.insts[inst].edges.start + index);
        let (first, second) = (edge(0), edge(1));
        match opcode.format() {
            Format::NullAry => Data::NullAry { opcode },
            Format::Unary => Data::Unary { opcode, arg: arg() },
            Format::Binary => Data::Binary { opcode, args: two() },
            Format::Ternary => Data::Ternary { opcode, args: three() },
            Format::MultiAry => Data::MultiAry { opcode, args: self.list(all) },
            Format::UnaryImm => Data::UnaryImm { opcode, imm: (op.ty.zero_extend(op.imm) as i64).into() },
            Format::UnaryIeee16 => Data::UnaryIeee16 { opcode, imm: Ieee16::with_bits(op.imm as u16) },
            Format::UnaryIeee32 => Data::UnaryIeee32 { opcode, imm: Ieee32::with_bits(op.imm as u32) },
            Format::UnaryIeee64 => Data::UnaryIeee64 { opcode, imm: Ieee64::with_bits(op.imm as u64) },
            Format::UnaryConst => Data::UnaryConst {
                opcode,
                constant_handle: self.body.func.dfg.constants.insert(constant(self.func, op)),
            },
            Format::Shuffle => {
                Data::Shuffle { opcode, args: two(), imm: self.body.func.dfg.immediates.push(constant(self.func, op)) }
            }
            Format::UnaryGlobalValue => Data::UnaryGlobalValue { opcode, global_value: self.global(op) },
            Format::StackAddr => Data::StackAddr { opcode, stack_slot: self.slot(Slot(op.entity)), offset },
            Format::BinaryImm8 => Data::BinaryImm8 { opcode, arg: arg(), imm: op.code },
            Format::TernaryImm8 => Data::TernaryImm8 { opcode, args: two(), imm: op.code },
            Format::IntCompare => Data::IntCompare { opcode, args: two(), cond: op.int_cc().inner() },
            Format::FloatCompare => Data::FloatCompare { opcode, args: two(), cond: op.float_cc().inner() },
            Format::Load => Data::Load { opcode, arg: arg(), flags: self.flags(op), offset },
            Format::Store => Data::Store { opcode, args: two(), flags: self.flags(op), offset },
            Format::LoadNoOffset => Data::LoadNoOffset { opcode, arg: arg(), flags: self.flags(op) },
            Format::StoreNoOffset => Data::StoreNoOffset { opcode, args: two(), flags: self.flags(op) },
            Format::AtomicCas => Data::AtomicCas { opcode, args: three(), flags: self.flags(op) },
            Format::AtomicRmw => {
                Data::AtomicRmw { opcode, args: two(), flags: self.flags(op), op: AtomicOp(op.entity as u8).inner() }
            }
            Format::Trap => Data::Trap { opcode, code: code() },
            Format::CondTrap => Data::CondTrap { opcode, arg: arg(), code: code() },
            Format::IntAddTrap => Data::IntAddTrap { opcode, args: two(), code: code() },
            Format::Jump => Data::Jump { opcode, destination: self.edge(first) },
            Format::Brif => Data::Brif { opcode, arg: arg(), blocks: [self.edge(first), self.edge(second)] },
            Format::BranchTable => {
                let calls: Vec<_> = self.func.inst_edges(inst).map(|edge| self.edge(edge)).collect();
                let table = self.dfg().jump_tables.push(clif::JumpTableData::new(calls[0], &calls[1..]));
                Data::BranchTable { opcode, arg: arg(), table }
            }
            Format::Call => Data::Call { opcode, args: self.list(all), func_ref: self.callee(op) },
            Format::CallIndirect => Data::CallIndirect { opcode, args: self.list(all), sig_ref: self.signature(op) },
            format => unreachable!("the interface has no opcode of the format {format:?}"),
        }
    }

    fn list(&mut self, values: &[Value]) -> clif::ValueList {
        let values = values.iter().map(|&value| clif::Value::from_u32(self.values[value]));
        clif::ValueList::from_iter(values, &mut self.body.func.dfg.value_lists)
    }

    fn edge(&mut self, edge: Edge) -> clif::BlockCall {
        let args = self.func.edge_args(edge).iter().map(|&arg| clif::Value::from_u32(self.values[arg]).into());
        clif::BlockCall::new(self.block(self.func.edges[edge].to), args, &mut self.body.func.dfg.value_lists)
    }

    fn flags(&mut self, op: Op) -> clif::MemFlags {
        let known = &mut self.body.func.dfg.mem_flags;
        *self.memory_flags[usize::from(op.code)].get_or_insert_with(|| known.insert_unchecked(op.mem_flags().inner()))
    }

    fn slot(&mut self, slot: Slot) -> clif::StackSlot {
        *self.slots[slot].get_or_insert_with(|| {
            let abi::SlotData { size, alignment, position } = self.func.slots[slot];
            let data = clif::StackSlotData::new(clif::StackSlotKind::ExplicitSlot, size, alignment.ilog2() as u8);
            let new = self.body.func.create_sized_stack_slot(data);
            let variable = self.func.slot_variables[slot].clone();
            self.body.facts.slots[new] = ir::facts::SlotFacts { variable, position };
            self.body.facts.notes.adopt_slot(new, &self.func.notes, slot);
            new
        })
    }

    fn global(&mut self, op: Op) -> clif::GlobalValue {
        let (is_thread_local, func) = (op.opcode == Opcode::TlsValue, &mut self.body.func);
        *self.globals.entry((op.entity, op.imm, is_thread_local)).or_insert_with(|| {
            let global = symbol_id(Symbol(op.entity)).import(func, is_thread_local);
            if let clif::GlobalValueData::Symbol { offset, .. } = &mut func.global_values[global] {
                *offset = op.imm.into();
            }
            global
        })
    }

    /// No two callees share a signature, so that code generation may change one in place.
    fn signature(&mut self, op: Op) -> clif::SigRef {
        self.body.func.import_signature(self.func.clif_signature(Signature(op.imm as u32)))
    }

    fn callee(&mut self, op: Op) -> clif::FuncRef {
        let (callee, signature) = (op.callee().expect("the format is that of a direct call"), Signature(op.imm as u32));
        *self.callees.entry((callee, signature)).or_insert_with(|| {
            let callee = match callee {
                Callee::Symbol(symbol) => ir::Callee::Symbol(symbol_id(symbol)),
                Callee::Intrinsic(intrinsic) => match ir::Instruction::from_number(intrinsic.0) {
                    Some(instruction) => ir::Callee::Instruction(instruction),
                    None => ir::Callee::Intrinsic(intrinsic.inner()),
                },
                Callee::Asm(asm) => ir::Callee::Asm(
                    *self.asms[asm].get_or_insert_with(|| self.body.asms.push(self.func.asms[asm].clone())),
                ),
            };
            callee.import(&mut self.body.func, self.func.clif_signature(signature))
        })
    }
}

fn constant(func: &Func, op: Op) -> clif::ConstantData {
    let bytes = func.constants_of(op).iter().flat_map(|&part| u128::from(part).to_le_bytes());
    bytes.take(op.ty.bytes() as usize).collect()
}
