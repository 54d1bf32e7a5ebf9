//! Variables, and their translation to SSA form once the whole control-flow graph is known.
//!
//! A read of a variable that its block has not assigned gives a placeholder. At the end, each placeholder becomes
//! another name for the value that [`gantry_ir::ssa`] finds. Variables are resolved one at a time and share their
//! tables, which keeps memory linear.

use super::tidy::Flow;
use super::{Builder, POINTER};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::{EntityRef, PrimaryMap, entity_impl};
use cranelift_codegen::ir::types::{F16, F32, F64, F128, I64, I128};
use cranelift_codegen::ir::{
    Block, DataFlowGraph, Function, Inst, InstBuilder, StackSlot, StackSlotData, StackSlotKind, Type, Value,
};
use gantry_ir::{Body, InstFlags, ssa};
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Variable(u32);
entity_impl!(Variable);

pub(super) struct Variables {
    histories: PrimaryMap<Variable, History>,
    /// Never placed: it only gives birth to placeholders.
    nursery: Block,
}

struct History {
    ty: Type,
    /// In the order in which they were built, which within a block is the order in which they run.
    events: SmallVec<[Event; 4]>,
}

#[derive(Clone, Copy)]
struct Event {
    block: Block,
    /// What was assigned, or the placeholder that was read.
    value: Value,
    is_assignment: bool,
}

impl Builder {
    pub fn new_variable(&mut self, ty: Type) -> Variable {
        self.variables.histories.push(History { ty, events: SmallVec::new() })
    }

    pub fn assign(&mut self, variable: Variable, value: Value) {
        debug_assert_eq!(self.type_of(value), self.variables.histories[variable].ty);
        let Some(block) = self.current else { return };
        self.blocks[block].is_needed = true;
        self.variables.histories[variable].events.push(Event { block, value, is_assignment: true });
        self.note_assignment(block, variable, value);
    }

    /// A variable that was never assigned reads as zero.
    pub fn read(&mut self, variable: Variable) -> Value {
        let history = &mut self.variables.histories[variable];
        if let Some(last) = history.events.last().filter(|last| Some(last.block) == self.current) {
            return last.value;
        }
        let value = self.body.func.dfg.append_block_param(self.variables.nursery, history.ty);
        self.body.func.dfg.remove_block_param(value);
        if let Some(block) = self.current {
            self.blocks[block].is_needed = true;
            history.events.push(Event { block, value, is_assignment: false });
        }
        value
    }
}

impl Variables {
    pub fn new(dfg: &mut DataFlowGraph) -> Variables {
        Variables { histories: PrimaryMap::new(), nursery: dfg.make_block() }
    }

    /// Gives the values that branches now pass, or `None` if nothing is read. Otherwise it leaves aliases.
    pub fn resolve(&self, body: &mut Body, flow: &Flow) -> Option<Vec<Value>> {
        let mut is_read = self
            .histories
            .values()
            .filter(|history| history.events.iter().any(|event| !event.is_assignment))
            .peekable();
        is_read.peek()?;
        let mut code = Code { body, flow, ty: I64, slot: None, arguments: Vec::new() };
        let (mut builder, mut accesses) = (ssa::Builder::default(), Accesses::default());
        for history in is_read {
            accesses.gather(history, flow, &mut code.body.func.dfg);
            (code.ty, code.slot) = (history.ty, None);
            let values = builder.resolve(&mut code, &accesses.writes, &accesses.reads);
            for (&placeholder, &value) in accesses.placeholders.iter().zip(values) {
                code.body.func.dfg.change_to_alias(placeholder, value);
            }
        }
        code.pass_arguments();
        let dfg = &code.body.func.dfg;
        Some(code.arguments.iter().map(|argument| dfg.resolve_aliases(argument.2)).collect())
    }
}

/// What one variable's blocks leave in it, and which of them read it before they assign it.
#[derive(Default)]
struct Accesses {
    writes: Vec<(usize, Value)>,
    reads: Vec<usize>,
    /// One for each of the reads.
    placeholders: Vec<Value>,
    events: Vec<Event>,
}

impl Accesses {
    /// A read that follows an assignment in its block is settled at once.
    fn gather(&mut self, history: &History, flow: &Flow, dfg: &mut DataFlowGraph) {
        self.writes.clear();
        self.reads.clear();
        self.placeholders.clear();
        self.events.clear();
        self.events.extend(history.events.iter().filter(|event| flow.is_reachable(event.block)));
        // The builder may come back to a block that it has left.
        self.events.sort_by_key(|event| event.block);
        for in_block in self.events.chunk_by(|a, b| a.block == b.block) {
            let (block, mut assigned) = (in_block[0].block.index(), None);
            for event in in_block {
                if event.is_assignment {
                    assigned = Some(event.value);
                } else if let Some(value) = assigned {
                    dfg.change_to_alias(event.value, value);
                } else {
                    self.reads.push(block);
                    self.placeholders.push(event.value);
                }
            }
            self.writes.extend(assigned.map(|value| (block, value)));
        }
    }
}

struct Code<'a> {
    body: &'a mut Body,
    flow: &'a Flow,
    /// Of the variable at hand, which has a slot only if it needs one.
    ty: Type,
    slot: Option<StackSlot>,
    /// Branch, target and value, in the order of each target's parameters.
    arguments: Vec<(Inst, Block, Value)>,
}

impl ssa::Code for Code<'_> {
    type Value = Value;

    fn predecessors(&self, block: usize) -> impl Iterator<Item = usize> {
        self.flow.predecessors(Block::new(block)).iter().map(|from| from.index())
    }

    fn predecessor_count(&self, block: usize) -> usize {
        self.flow.predecessors(Block::new(block)).len()
    }

    fn parameter_count(&self, block: usize) -> usize {
        self.body.func.dfg.num_block_params(Block::new(block))
    }

    fn add_parameter(&mut self, block: usize) -> Value {
        self.body.func.dfg.append_block_param(Block::new(block), self.ty)
    }

    fn pass(&mut self, block: usize, arguments: &[Value]) {
        let target = Block::new(block);
        for (&from, &argument) in self.flow.predecessors(target).iter().zip(arguments) {
            self.arguments.push((self.terminator(from), target, argument));
        }
    }

    fn zero(&mut self) -> Value {
        let entry = self.body.func.layout.entry_block().expect("the builder starts with an entry block");
        zero(&mut self.body.func, entry, self.ty)
    }

    fn load_at_start(&mut self, block: usize) -> Value {
        let slot = self.slot();
        let mut cursor = FuncCursor::new(&mut self.body.func).at_first_insertion_point(Block::new(block));
        let address = cursor.ins().stack_addr(POINTER, slot, 0);
        let value = cursor.ins().load(self.ty, Builder::MEMORY_FLAGS, address, 0);
        let load = self.body.func.dfg.value_def(value).unwrap_inst();
        self.body.facts.insts[load].flags = InstFlags::VOLATILE;
        value
    }

    fn store_at_end(&mut self, block: usize, value: Value) {
        let (slot, terminator) = (self.slot(), self.terminator(Block::new(block)));
        let mut cursor = FuncCursor::new(&mut self.body.func).at_inst(terminator);
        let address = cursor.ins().stack_addr(POINTER, slot, 0);
        cursor.ins().store(Builder::MEMORY_FLAGS, value, address, 0);
    }
}

impl Code<'_> {
    fn terminator(&self, block: Block) -> Inst {
        self.body.func.layout.last_inst(block).expect("every block has its terminator")
    }

    fn slot(&mut self) -> StackSlot {
        let data = StackSlotData::new(StackSlotKind::ExplicitSlot, self.ty.bytes(), self.ty.bytes().ilog2() as u8);
        *self.slot.get_or_insert_with(|| self.body.func.create_sized_stack_slot(data))
    }

    fn pass_arguments(&mut self) {
        self.arguments.sort_by_key(|&(branch, target, _)| (branch, target));
        let dfg = &mut self.body.func.stencil.dfg;
        for arguments in self.arguments.chunk_by(|a, b| a.0 == b.0) {
            let branch = &mut dfg.insts[arguments[0].0];
            for call in branch.branch_destination_mut(&mut dfg.jump_tables, &mut dfg.exception_tables) {
                let target = call.block(&dfg.value_lists);
                let first = arguments.partition_point(|argument| argument.1 < target);
                for argument in arguments[first..].iter().take_while(|argument| argument.1 == target) {
                    call.append_argument(argument.2, &mut dfg.value_lists);
                }
            }
        }
    }
}

fn zero(function: &mut Function, entry: Block, ty: Type) -> Value {
    let mut cursor = FuncCursor::new(function).at_first_insertion_point(entry);
    match ty {
        F16 => cursor.ins().f16const(cranelift_codegen::ir::immediates::Ieee16::with_bits(0)),
        F32 => cursor.ins().f32const(0.0),
        F64 => cursor.ins().f64const(0.0),
        I128 => {
            let half = cursor.ins().iconst(I64, 0);
            cursor.ins().iconcat(half, half)
        }
        _ if ty.is_int() => cursor.ins().iconst(ty, 0),
        _ => {
            let zeros = cursor.func.dfg.constants.insert([0; 16].as_slice().into());
            if ty == F128 { cursor.ins().f128const(zeros) } else { cursor.ins().vconst(ty, zeros) }
        }
    }
}
