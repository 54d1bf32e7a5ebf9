//! Records what the variables of the source hold at each instruction. It only looks on, so the code is the same
//! without it.

use super::{Builder, Variable};
use cranelift_codegen::dominator_tree::DominatorTree;
use cranelift_codegen::entity::{EntityRef, SecondaryMap};
use cranelift_codegen::flowgraph::ControlFlowGraph;
use cranelift_codegen::ir::{Block, Value};
use cranelift_codegen::packed_option::PackedOption;
use gantry_ir::bindings::{self, BindingId, Bindings, Copier, Graph, Key, Part, Recorder, Renumbering, State};
use gantry_ir::bindings::{Term, TermId, VariableId};
use gantry_ir::{Body, Position};

#[derive(Default)]
pub(super) struct Journal {
    recorder: Recorder,
    sources: SecondaryMap<Variable, PackedOption<VariableId>>,
    assignments: Vec<Assignment>,
    /// How many instructions the source gave. SSA construction adds its own anywhere.
    pub built: usize,
}

struct Assignment {
    block: Block,
    /// It comes before the instructions from this number on.
    time: usize,
    variable: VariableId,
    value: Value,
}

impl Builder {
    pub fn track_variables(&mut self) {
        self.journal = Some(Box::default());
    }

    /// Says which variable of the source this one is.
    pub fn name_variable(&mut self, variable: Variable, name: &str, position: Position, part: Part) {
        if let Some(journal) = &mut self.journal {
            let source = bindings::Variable { name: name.into(), position, part, is_fixed: false };
            journal.sources[variable] = journal.recorder.bindings.variables.push(source).into();
        }
    }

    /// Unlike an assignment, it does not make the block needed.
    pub fn note_address(&mut self, variable: Variable, address: Value) {
        if let Some(block) = self.current {
            self.note_assignment(block, variable, address);
        }
    }

    pub(super) fn note_assignment(&mut self, block: Block, variable: Variable, value: Value) {
        if let Some(journal) = &mut self.journal
            && let Some(variable) = journal.sources[variable].expand()
        {
            journal.assignments.push(Assignment { block, time: self.body.func.dfg.num_insts(), variable, value });
        }
    }
}

fn term_for(body: &Body, value: Value) -> Term {
    let value = body.func.dfg.resolve_aliases(value);
    Term::of_literal(body, value).unwrap_or(Term::Value(value.as_u32()))
}

impl Journal {
    /// Once the function is in SSA form, and while it still has its aliases.
    pub fn settle(&mut self, body: &Body) {
        let (func, recorder) = (&body.func, &mut self.recorder);
        if self.assignments.is_empty() {
            return body
                .insts()
                .for_each(|inst| recorder.bindings.set_state(inst.as_u32(), State::at(BindingId::ROOT)));
        }
        let mut graph = Graph::default();
        let mut counts = SecondaryMap::<VariableId, u32>::new();
        self.assignments.iter().for_each(|assignment| counts[assignment.variable] += 1);
        for (id, variable) in &mut recorder.bindings.variables {
            variable.is_fixed = counts[id] == 1;
            graph.add_key(Key::Variable(id));
        }
        self.assignments.sort_by_key(|assignment| assignment.block);
        let dominators = DominatorTree::with_function(func, &ControlFlowGraph::with_function(func));
        let mut ranks = SecondaryMap::<Block, u32>::new();
        (0..).zip(dominators.cfg_rpo()).for_each(|(rank, &block)| ranks[block] = rank);
        for &block in dominators.cfg_rpo() {
            let params = func.dfg.block_params(block).iter().map(|param| param.as_u32());
            graph.add_block(dominators.idom(block).map_or(0, |dominator| ranks[dominator]), params);
            let own = &self.assignments[self.assignments.partition_point(|assignment| assignment.block < block)..];
            let mut own = own.iter().take_while(|assignment| assignment.block == block).peekable();
            for inst in func.layout.block_insts(block) {
                let is_last = func.layout.next_inst(inst).is_none();
                let is_due = |time: usize| is_last || (time..self.built).contains(&inst.index());
                while let Some(assignment) = own.next_if(|assignment| is_due(assignment.time)) {
                    graph.assign(assignment.variable.as_u32(), recorder.add(term_for(body, assignment.value)));
                }
                recorder.bindings.set_state(inst.as_u32(), State::at(BindingId::ROOT));
                graph.add_inst(inst.as_u32());
                for call in func.dfg.insts[inst].branch_destination(&func.dfg.jump_tables, &func.dfg.exception_tables) {
                    let args = call.args(&func.dfg.value_lists).filter_map(|arg| arg.as_value());
                    graph.add_edge(ranks[call.block(&func.dfg.value_lists)], args.map(|arg| term_for(body, arg)));
                }
            }
        }
        recorder.settle(&graph);
    }

    /// Once the unused instructions are gone.
    pub fn finish(mut self, body: &Body) -> Box<Bindings> {
        // The terms that this adds are gone through in their turn.
        let mut next = 0;
        while let Some(&term) = self.recorder.bindings.terms.get(TermId::new(next)) {
            if let Term::Value(value) = term
                && !is_placed(body, Value::from_u32(value))
                && let Some((operation, operands)) = Term::recipe(body, Value::from_u32(value))
            {
                let operands = operands.map(|operand| self.recorder.add(term_for(body, operand)));
                self.recorder.bindings.terms[TermId::new(next)] = Term::Apply(operation, operands);
            }
            next += 1;
        }
        let mut tidy = Recorder::default();
        let mut copier = Copier::new(&self.recorder.bindings, &mut tidy, BindingId::ROOT, Placed(body));
        body.insts().for_each(|inst| copier.copy_state(inst.as_u32(), inst.as_u32(), false));
        Box::new(tidy.bindings)
    }
}

fn is_placed(body: &Body, value: Value) -> bool {
    let (dfg, layout) = (&body.func.dfg, &body.func.layout);
    match dfg.value_def(value).inst() {
        Some(inst) => layout.inst_block(inst).is_some(),
        None => layout.is_block_inserted(dfg.value_def(value).unwrap_block()),
    }
}

/// Keeps the values that the function still has.
struct Placed<'a>(&'a Body);

impl Renumbering for Placed<'_> {
    fn value(&mut self, value: u32) -> Option<Term> {
        is_placed(self.0, Value::from_u32(value)).then_some(Term::Value(value))
    }

    fn slot(&mut self, slot: u32) -> Option<u32> {
        Some(slot)
    }
}
