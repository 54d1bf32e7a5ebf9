//! Variables, and their translation to SSA form once the whole control-flow graph is known.
//!
//! A read of a variable that its block has not assigned gives a placeholder. At the end, each placeholder is
//! resolved by walking up the dominator tree to an assignment or to a block in the iterated dominance frontier of
//! the assignments (Cytron et al.). Such a block gets its parameter only when a read arrives there, so none is
//! dead. Variables are resolved one at a time and share their tables, which keeps memory linear.

use super::Builder;
use super::tidy::Flow;
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::packed_option::ReservedValue;
use cranelift_codegen::entity::{PrimaryMap, SecondaryMap, entity_impl};
use cranelift_codegen::ir::types::{F16, F32, F64, F128, I64, I128};
use cranelift_codegen::ir::{Block, DataFlowGraph, Function, Inst, InstBuilder, Type, Value};
use cranelift_codegen::packed_option::PackedOption;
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

    /// Gives the values that branches now pass.
    pub fn resolve(&self, function: &mut Function, flow: &Flow) -> Vec<Value> {
        let mut resolver = None;
        for (variable, history) in &self.histories {
            if history.events.iter().any(|event| !event.is_assignment) {
                resolver.get_or_insert_with(|| Resolver::new(function, flow)).resolve(function, variable, history);
            }
        }
        let Some(mut resolver) = resolver else { return Vec::new() };
        resolver.pass_arguments(function);
        let passed = resolver.arguments.iter().map(|argument| function.dfg.resolve_aliases(argument.2)).collect();
        function.dfg.resolve_all_aliases();
        passed
    }
}

/// What one variable does in one block.
#[derive(Clone, Default)]
struct Notes {
    /// The other fields are stale unless this is the variable at hand.
    variable: PackedOption<Variable>,
    on_entry: PackedOption<Value>,
    last_assigned: PackedOption<Value>,
    /// Different assignments may meet here.
    is_meeting_point: bool,
}

struct Resolver<'a> {
    flow: &'a Flow,
    frontiers: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    notes: SecondaryMap<Block, Notes>,
    variable: Variable,
    ty: Type,
    worklist: Vec<Block>,
    path: Vec<Block>,
    /// Branch, target and value, in the order of each target's parameters.
    arguments: Vec<(Inst, Block, Value)>,
}

impl<'a> Resolver<'a> {
    fn new(function: &Function, flow: &'a Flow) -> Resolver<'a> {
        Resolver {
            flow,
            frontiers: dominance_frontiers(function, flow),
            notes: SecondaryMap::with_capacity(function.dfg.num_blocks()),
            variable: Variable::reserved_value(),
            ty: I64,
            worklist: Vec::new(),
            path: Vec::new(),
            arguments: Vec::new(),
        }
    }

    fn notes(&mut self, block: Block) -> &mut Notes {
        let notes = &mut self.notes[block];
        if notes.variable != self.variable.into() {
            *notes = Notes { variable: self.variable.into(), ..Notes::default() };
        }
        notes
    }

    fn resolve(&mut self, function: &mut Function, variable: Variable, history: &History) {
        (self.variable, self.ty) = (variable, history.ty);
        let flow = self.flow;
        let mut reads = SmallVec::<[Event; 16]>::new();
        for event in history.events.iter().filter(|event| flow.dominators.is_reachable(event.block)) {
            match (event.is_assignment, self.notes(event.block).last_assigned.expand()) {
                (true, earlier) => {
                    self.notes(event.block).last_assigned = event.value.into();
                    self.worklist.extend(earlier.is_none().then_some(event.block));
                }
                (false, Some(assigned)) => function.dfg.change_to_alias(event.value, assigned),
                (false, None) => reads.push(*event),
            }
        }
        self.mark_meeting_points();
        for read in reads {
            let value = self.on_entry(function, read.block);
            function.dfg.change_to_alias(read.value, value);
        }
        while let Some(block) = self.worklist.pop() {
            for edge in flow.graph.pred_iter(block).filter(|edge| flow.dominators.is_reachable(edge.block)) {
                let assigned = self.notes(edge.block).last_assigned.expand();
                let value = assigned.unwrap_or_else(|| self.on_entry(function, edge.block));
                self.arguments.push((edge.inst, block, value));
            }
        }
    }

    /// Empties the worklist, which holds the blocks that assign the variable.
    fn mark_meeting_points(&mut self) {
        while let Some(block) = self.worklist.pop() {
            for index in 0..self.frontiers[block].len() {
                let meeting = self.frontiers[block][index];
                if !std::mem::replace(&mut self.notes(meeting).is_meeting_point, true) {
                    self.worklist.push(meeting);
                }
            }
        }
    }

    /// A block that this gives a parameter goes on the worklist.
    fn on_entry(&mut self, function: &mut Function, mut block: Block) -> Value {
        let value = loop {
            if let Some(known) = self.notes(block).on_entry.expand() {
                break known;
            }
            self.path.push(block);
            if self.notes(block).is_meeting_point {
                self.worklist.push(block);
                break function.dfg.append_block_param(block, self.ty);
            }
            let Some(dominator) = self.flow.dominators.idom(block) else { break zero(function, block, self.ty) };
            if let Some(assigned) = self.notes(dominator).last_assigned.expand() {
                break assigned;
            }
            block = dominator;
        };
        for block in self.path.drain(..) {
            self.notes[block].on_entry = value.into();
        }
        value
    }

    fn pass_arguments(&mut self, function: &mut Function) {
        self.arguments.sort_by_key(|&(branch, target, _)| (branch, target));
        let dfg = &mut function.stencil.dfg;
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

fn dominance_frontiers(function: &Function, flow: &Flow) -> SecondaryMap<Block, SmallVec<[Block; 2]>> {
    let mut frontiers = SecondaryMap::<Block, SmallVec<[Block; 2]>>::with_capacity(function.dfg.num_blocks());
    for block in function.layout.blocks() {
        let dominator = flow.dominators.idom(block);
        for edge in flow.graph.pred_iter(block).filter(|edge| flow.dominators.is_reachable(edge.block)) {
            let mut runner = Some(edge.block);
            while let Some(step) = runner.filter(|&step| runner != dominator && frontiers[step].last() != Some(&block))
            {
                frontiers[step].push(block);
                runner = flow.dominators.idom(step);
            }
        }
    }
    frontiers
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
