//! Replacing one instruction by several.

use crate::unit::Unit;
use cranelift_codegen::ir::{
    DataFlowGraph, InsertBuilder, Inst, InstBuilder, InstInserterBase, InstructionData, MemFlagsData, Opcode,
    StackSlotData, StackSlotKind, Type, Value, types,
};
use gantry_ir::{Body, Position};
use smallvec::SmallVec;

/// For accesses that the back end adds.
pub(crate) const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();

/// Bounds the search for a constant, which may be written as a tree.
const CONSTANT_DEPTH: u32 = 8;

pub(crate) struct Editor<'a> {
    pub body: &'a mut Body,
    pub unit: &'a Unit<'a>,
    /// New instructions go before this one, and take its position.
    pub inst: Inst,
    /// The size of the largest register through which bytes may be copied.
    pub copy_size: u32,
}

impl<'a> Editor<'a> {
    pub fn ins(&mut self) -> InsertBuilder<'_, &mut Editor<'a>> {
        InsertBuilder::new(self)
    }

    pub fn dfg(&self) -> &DataFlowGraph {
        &self.body.func.dfg
    }

    pub fn data(&self) -> InstructionData {
        self.dfg().insts[self.inst]
    }

    pub fn opcode(&self) -> Opcode {
        self.dfg().insts[self.inst].opcode()
    }

    pub fn position(&self) -> Position {
        self.body.facts.insts[self.inst].position
    }

    pub fn argument(&self, index: usize) -> Value {
        self.dfg().inst_args(self.inst)[index]
    }

    pub fn arguments(&self) -> SmallVec<[Value; 8]> {
        SmallVec::from_slice(self.dfg().inst_args(self.inst))
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.dfg().value_type(value)
    }

    pub fn result_type(&self) -> Type {
        self.type_of(self.dfg().first_result(self.inst))
    }

    /// The instruction that computes a value.
    pub fn definition(&self, value: Value) -> Option<InstructionData> {
        Some(self.dfg().insts[self.dfg().value_def(value).inst()?])
    }

    /// Removes the instruction, whose uses get these values. Returns true, as every expansion does.
    pub fn replace(&mut self, results: &[Value]) -> bool {
        let dfg = &mut self.body.func.dfg;
        let old: SmallVec<[Value; 2]> = SmallVec::from_slice(dfg.inst_results(self.inst));
        dfg.clear_results(self.inst);
        for (&old, &new) in old.iter().zip(results) {
            dfg.change_to_alias(old, new);
        }
        self.body.func.layout.remove_inst(self.inst);
        true
    }

    /// Repeats the instruction's operation on other arguments, for a result of type `ty`.
    pub fn repeat(&mut self, arguments: &[Value], ty: Type) -> Value {
        let data = self.data();
        let dfg = &mut self.body.func.dfg;
        let inst = dfg.make_inst(data);
        dfg.inst_args_mut(inst).copy_from_slice(arguments);
        let by_argument =
            data.typevar_operand(&dfg.value_lists).is_some() && data.opcode().constraints().use_typevar_operand();
        dfg.make_inst_results(inst, if by_argument { dfg.value_type(arguments[0]) } else { ty });
        self.insert_built_inst(inst).first_result(inst)
    }

    /// The value, with its sign extended, if it is a constant integer.
    pub fn constant(&self, value: Value) -> Option<i64> {
        self.evaluate(value, CONSTANT_DEPTH)
    }

    fn evaluate(&self, value: Value, depth: u32) -> Option<i64> {
        let spare_bits = |value| 64u32.checked_sub(self.type_of(value).bits());
        let operand = |value| self.evaluate(value, depth.checked_sub(1)?);
        let bits = match self.definition(value)? {
            InstructionData::UnaryImm { imm, .. } => imm.bits(),
            InstructionData::Unary { opcode: Opcode::Sextend | Opcode::Ireduce, arg } => operand(arg)?,
            InstructionData::Unary { opcode: Opcode::Uextend, arg } => {
                operand(arg)? & (u64::MAX >> spare_bits(arg)?) as i64
            }
            InstructionData::Unary { opcode: Opcode::Ineg, arg } => operand(arg)?.wrapping_neg(),
            InstructionData::Unary { opcode: Opcode::Bnot, arg } => !operand(arg)?,
            InstructionData::Binary { opcode, args: [left, right] } => {
                let combine: fn(i64, i64) -> i64 = match opcode {
                    Opcode::Iadd => i64::wrapping_add,
                    Opcode::Isub => i64::wrapping_sub,
                    Opcode::Imul => i64::wrapping_mul,
                    Opcode::Band => |left, right| left & right,
                    Opcode::Bor => |left, right| left | right,
                    Opcode::Ishl => |left, right| left.wrapping_shl(right as u32),
                    _ => return None,
                };
                let right = operand(right).filter(|&count| {
                    opcode != Opcode::Ishl || (0..i64::from(self.type_of(value).bits())).contains(&count)
                })?;
                combine(operand(left)?, right)
            }
            _ => return None,
        };
        spare_bits(value).map(|spare| (bits << spare) >> spare)
    }

    /// The address of a new stack slot, aligned to 16 bytes.
    pub fn temporary(&mut self, size: u32) -> Value {
        let slot = self.body.func.create_sized_stack_slot(StackSlotData::new(StackSlotKind::ExplicitSlot, size, 4));
        self.ins().stack_addr(types::I64, slot, 0)
    }

    /// The address of a new stack slot that holds `value`.
    pub fn spill(&mut self, value: Value) -> Value {
        let address = self.temporary(self.type_of(value).bytes());
        self.ins().store(UNALIGNED, value, address, 0);
        address
    }

    /// The same bits as another type.
    pub fn cast(&mut self, ty: Type, value: Value) -> Value {
        let flags = MemFlagsData::new().with_endianness(cranelift_codegen::ir::Endianness::Little);
        self.ins().bitcast(ty, flags, value)
    }

    /// Extends or cuts an integer.
    pub fn resize(&mut self, ty: Type, value: Value, is_signed: bool) -> Value {
        match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.ins().ireduce(ty, value),
            std::cmp::Ordering::Less if is_signed => self.ins().sextend(ty, value),
            std::cmp::Ordering::Less => self.ins().uextend(ty, value),
        }
    }
}

impl<'f> InstInserterBase<'f> for &'f mut Editor<'_> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.body.func.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.body.func.dfg
    }

    fn insert_built_inst(mut self, inst: Inst) -> &'f mut DataFlowGraph {
        self.insert_aux_inst(inst);
        &mut self.body.func.dfg
    }

    fn insert_aux_inst(&mut self, inst: Inst) {
        self.body.facts.insts[inst].position = self.position();
        if let Some(bindings) = &mut self.body.facts.bindings {
            bindings.set_state(inst.as_u32(), bindings.state(self.inst.as_u32()));
        }
        self.body.func.layout.insert_inst(inst, self.inst);
    }
}
