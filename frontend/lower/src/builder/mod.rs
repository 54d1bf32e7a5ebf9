//! Builds one function's CLIF, knowing nothing of C.
//!
//! The builder is what keeps the output small. It folds constants as they are combined, never places code that
//! nothing can reach, and turns variables into pruned SSA form in time that follows the function's size.
//! `cranelift-frontend` does none of the first two, and its memory grows as variables times blocks.

mod bindings;
mod environment;
mod flow;
mod integer;
mod memory;
mod ssa;
mod switch;
mod tidy;

pub(crate) use memory::{Access, Address};
pub(crate) use ssa::Variable;
pub(crate) use switch::{Case, Switch};
pub(crate) use tidy::placed_instructions;

use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::immediates::{Ieee16, Ieee32, Ieee64};
use cranelift_codegen::ir::types::{F16, F32, F64, F128};
use cranelift_codegen::ir::{
    AbiParam, Block, DataFlowGraph, FuncRef, GlobalValue, Inst, InstBuilder, InstBuilderBase, InstructionData,
    MemFlags, MemFlagsData, Opcode, Signature, StackSlot, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use gantry_ir::{Body, Callee, InstFacts, InstFlags, Intrinsic, Position};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::cell::Cell;

pub(crate) const POINTER: Type = cranelift_codegen::ir::types::I64;

/// In instructions. A larger one is not worth having twice.
const LARGEST_COPIED_BODY: usize = 10_000;

thread_local! {
    /// Functions are built in tables that have grown already, and then copied into ones with no room to spare.
    static SPARE_BODY: Cell<Option<Body>> = const { Cell::new(None) };
}

/// An intrinsic with the types of its arguments and its result.
type IntrinsicUse = (Intrinsic, SmallVec<[Type; 4]>, Option<Type>);

pub(crate) struct Builder {
    pub body: Body,
    /// Given to each new instruction.
    pub position: Position,
    /// Whether the function is under `#pragma STDC FENV_ACCESS ON`.
    pub accesses_environment: bool,
    /// Where instructions go. In code that nothing reaches there is no such block, and they are dropped.
    current: Option<Block>,
    blocks: SecondaryMap<Block, flow::BlockState>,
    variables: ssa::Variables,
    journal: Option<Box<bindings::Journal>>,
    slot_addresses: SecondaryMap<StackSlot, Option<(Block, Value)>>,
    symbol_addresses: SecondaryMap<GlobalValue, Option<(Block, Value)>>,
    memory_flags: MemFlags,
    intrinsics: FxHashMap<IntrinsicUse, FuncRef>,
}

impl Builder {
    /// Starts in the entry block, which has the signature's parameters.
    pub fn new(signature: Signature) -> Builder {
        let mut body = match SPARE_BODY.take() {
            Some(mut spare) => {
                spare.reset(signature);
                spare
            }
            None => Body::new(signature),
        };
        let function = &mut body.func.stencil;
        let entry = function.dfg.make_block();
        function.layout.append_block(entry);
        for parameter in &function.signature.params {
            function.dfg.append_block_param(entry, parameter.value_type);
        }
        let variables = ssa::Variables::new(&mut function.dfg);
        let memory_flags = function.dfg.mem_flags.insert_unchecked(Builder::MEMORY_FLAGS);
        let mut blocks = SecondaryMap::<Block, flow::BlockState>::new();
        blocks[entry].is_needed = true;
        Builder {
            body,
            position: Position::default(),
            accesses_environment: false,
            current: Some(entry),
            blocks,
            variables,
            journal: None,
            slot_addresses: SecondaryMap::new(),
            symbol_addresses: SecondaryMap::new(),
            memory_flags,
            intrinsics: FxHashMap::default(),
        }
    }

    /// Every block must have its terminator by now.
    pub fn finish(mut self) -> Body {
        self.bypass_empty_blocks();
        let flow = tidy::remove_unreachable_blocks(&mut self.body.func);
        if let Some(journal) = &mut self.journal {
            journal.built = self.body.func.dfg.num_insts();
        }
        let passed = self.variables.resolve(&mut self.body, &flow);
        if let Some(journal) = &mut self.journal {
            journal.settle(&self.body);
        }
        if passed.is_some() {
            self.body.func.dfg.resolve_all_aliases();
        }
        if self.accesses_environment {
            self.pin_floating_point();
        }
        tidy::remove_unused_instructions(&mut self.body, passed.into_iter().flatten());
        let bindings = self.journal.map(|journal| journal.finish(&self.body));
        if self.body.func.dfg.num_insts() > LARGEST_COPIED_BODY {
            self.body.facts.bindings = bindings;
            return self.body;
        }
        let mut exact = self.body.clone();
        exact.facts.bindings = bindings;
        SPARE_BODY.set(Some(self.body));
        exact
    }

    /// Cranelift's own instruction builder, which folds nothing.
    pub fn ins(&mut self) -> impl InstBuilder<'_> {
        Inserter(self)
    }

    pub fn parameters(&self) -> &[Value] {
        let entry = self.body.func.layout.entry_block().expect("the builder starts with an entry block");
        self.body.func.dfg.block_params(entry)
    }

    pub fn type_of(&self, value: Value) -> Type {
        self.body.func.dfg.value_type(value)
    }

    pub fn results(&self, inst: Inst) -> &[Value] {
        self.body.func.dfg.inst_results(inst)
    }

    pub fn facts(&mut self, inst: Inst) -> &mut InstFacts {
        &mut self.body.facts.insts[inst]
    }

    fn defining_inst(&self, value: Value) -> Option<Inst> {
        self.body.func.dfg.value_def(value).inst()
    }

    fn definition(&self, value: Value) -> Option<InstructionData> {
        Some(self.body.func.dfg.insts[self.defining_inst(value)?])
    }

    /// Adds flags to the instruction that was just built for `value`.
    fn flag(&mut self, value: Value, flags: InstFlags) -> Value {
        let inst = self.body.func.dfg.value_def(value).unwrap_inst();
        self.facts(inst).flags |= flags;
        value
    }

    /// The constant of any scalar or vector type that has these bits. A wider vector repeats them.
    pub fn constant(&mut self, ty: Type, bits: u128) -> Value {
        match ty {
            F16 => self.ins().f16const(Ieee16::with_bits(bits as u16)),
            F32 => self.ins().f32const(Ieee32::with_bits(bits as u32)),
            F64 => self.ins().f64const(Ieee64::with_bits(bits as u64)),
            _ if ty.is_int() => self.integer(ty, bits as i128),
            _ => {
                let bytes = bits.to_le_bytes().repeat(ty.bytes() as usize / 16);
                let pooled = self.body.func.dfg.constants.insert(bytes.into());
                if ty == F128 { self.ins().f128const(pooled) } else { self.ins().vconst(ty, pooled) }
            }
        }
    }

    /// The vector constant that starts with these lanes. The rest are zero.
    pub fn lane_constants(&mut self, ty: Type, lanes: impl Iterator<Item = u128>) -> Value {
        let lane_size = ty.lane_type().bytes() as usize;
        let mut bytes: Vec<u8> = lanes.flat_map(|lane| lane.to_le_bytes().into_iter().take(lane_size)).collect();
        bytes.resize(ty.bytes() as usize, 0);
        let pooled = self.body.func.dfg.constants.insert(bytes.into());
        self.ins().vconst(ty, pooled)
    }

    /// The bits of a constant of any type of up to 128 bits.
    pub fn known_pattern(&self, value: Value) -> Option<u128> {
        match self.definition(value)? {
            InstructionData::UnaryIeee16 { imm, .. } => Some(imm.bits().into()),
            InstructionData::UnaryIeee32 { imm, .. } => Some(imm.bits().into()),
            InstructionData::UnaryIeee64 { imm, .. } => Some(imm.bits().into()),
            InstructionData::UnaryConst { constant_handle, .. } => {
                Some(u128::from_le_bytes(self.body.func.dfg.constants.get(constant_handle).as_slice().try_into().ok()?))
            }
            _ => self.known(value),
        }
    }

    /// The same bits as another type of the same size.
    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        let from = self.type_of(value);
        if from == ty {
            return value;
        }
        if let Some(bits) = self.known_pattern(value) {
            return self.constant(ty, bits);
        }
        if let Some(InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. }) = self.definition(value) {
            return self.bitcast(ty, arg);
        }
        let mut flags = MemFlagsData::new();
        if from.lane_count() != ty.lane_count() {
            flags.set_endianness(cranelift_codegen::ir::Endianness::Little);
        }
        self.ins().bitcast(ty, flags, value)
    }

    /// The same low bits as another type of any size, extended as a value of the given signedness.
    pub fn recast(&mut self, ty: Type, value: Value, is_signed: bool) -> Value {
        let from = self.type_of(value);
        if from.bits() == ty.bits() {
            return self.bitcast(ty, value);
        }
        let bits = self.bitcast(from.as_int(), value);
        let resized = self.resize(ty.as_int(), bits, is_signed);
        self.bitcast(ty, resized)
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, arguments: &[Value], result: Option<Type>) -> Inst {
        let key = (intrinsic, arguments.iter().map(|&argument| self.type_of(argument)).collect(), result);
        let callee = self.intrinsics.get(&key).copied().unwrap_or_else(|| {
            let signature = self.plain_signature(arguments, result.as_slice());
            let callee = Callee::Intrinsic(intrinsic).import(&mut self.body.func, signature);
            self.intrinsics.insert(key, callee);
            callee
        });
        self.ins().call(callee, arguments)
    }

    pub fn intrinsic_value(&mut self, intrinsic: Intrinsic, arguments: &[Value], result: Type) -> Value {
        let call = self.intrinsic(intrinsic, arguments, Some(result));
        self.results(call)[0]
    }

    /// The signature of an intrinsic or an assembly statement, whose calling convention means nothing.
    pub fn plain_signature(&self, arguments: &[Value], results: &[Type]) -> Signature {
        Signature {
            params: arguments.iter().map(|&argument| AbiParam::new(self.type_of(argument))).collect(),
            returns: results.iter().copied().map(AbiParam::new).collect(),
            call_conv: CallConv::SystemV,
        }
    }

    fn append(&mut self, data: InstructionData, controlling_type: Type) -> Inst {
        let function = &mut self.body.func.stencil;
        let inst = function.dfg.make_inst(data);
        function.dfg.make_inst_results(inst, controlling_type);
        if let Some(block) = self.current {
            function.layout.append_inst(inst, block);
            self.body.facts.insts[inst].position = self.position;
        }
        inst
    }
}

struct Inserter<'a>(&'a mut Builder);

impl<'a> InstBuilderBase<'a> for Inserter<'a> {
    fn data_flow_graph(&self) -> &DataFlowGraph {
        &self.0.body.func.dfg
    }

    fn data_flow_graph_mut(&mut self) -> &mut DataFlowGraph {
        &mut self.0.body.func.dfg
    }

    fn build(self, data: InstructionData, controlling_type: Type) -> (Inst, &'a mut DataFlowGraph) {
        (self.0.append(data, controlling_type), &mut self.0.body.func.dfg)
    }

    fn build_aux_inst(&mut self, data: InstructionData, controlling_type: Type) -> Inst {
        self.0.append(data, controlling_type)
    }
}
