//! What a pass has done to one function. Handles last through a pass, so the two versions compare entry by entry.

use crate::program::Program;
use gantry_edit::function::Func;
use gantry_plugin_abi::*;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

const PROMISES: FunctionFlags =
    FunctionFlags(FunctionFlags::PURE.0 | FunctionFlags::CONST.0 | FunctionFlags::NO_RETURN.0);

pub struct Changes {
    /// For each block of the old function, how many edges lead from it to the nearest that is different.
    distances: Vec<u32>,
    pub gained_promises: FunctionFlags,
    /// Whether a parameter has become `restrict`.
    pub gains_restrict: bool,
    pub old_references: FxHashSet<Symbol>,
    pub old_inst_count: usize,
    /// The old function's calls that are gone, or call something else.
    pub removed_calls: FxHashSet<Inst>,
    /// Those of them that the pass may have replaced by knowing the C library or the processor.
    pub rewritten_calls: FxHashSet<Inst>,
    /// The functions that the pass may have inlined, or looked into.
    pub used_callees: FxHashSet<Symbol>,
    /// Whether it has slots that inlining does not explain.
    pub reshapes_slots: bool,
    /// The integer operands of the instructions that differ, in either version.
    pub constants: Vec<i64>,
}

pub fn gained_promises(old: FunctionFlags, new: FunctionFlags) -> FunctionFlags {
    (new - old) & PROMISES
}

impl Changes {
    pub const OUT_OF_REACH: u32 = u32::MAX;

    pub fn new(program: Program, [old, new]: [&Func; 2], gained_promises: FunctionFlags) -> Changes {
        let old_references: FxHashSet<Symbol> = old.references().map(|(symbol, _)| program.resolve(symbol)).collect();
        let has_new_callee = new.references().any(|(symbol, is_call)| is_call && !old_references.contains(&symbol));
        let inlined = new.inline_sites.0.get(old.inline_sites.count()..).unwrap_or_default();
        let mut changes = Changes {
            distances: vec![Changes::OUT_OF_REACH; old.blocks.count()],
            gained_promises,
            gains_restrict: new.view.restrict_parameters & !old.view.restrict_parameters != 0,
            old_references,
            old_inst_count: old.insts.count(),
            removed_calls: FxHashSet::default(),
            rewritten_calls: FxHashSet::default(),
            used_callees: inlined.iter().map(|site| site.callee).collect(),
            reshapes_slots: inlined.is_empty() && old.slots.0 != new.slots.0,
            constants: Vec::new(),
        };
        let different: Vec<Inst> = old.all_insts().filter(|&inst| !is_same(old, new, inst)).collect();
        changes.mark(old, &different);
        for inst in different {
            changes.constants.extend(constant_operands(old, inst));
            let (op, now) = (old.op(inst), new.insts.get(inst).map(|data| data.op).unwrap_or_default());
            if op.callee().is_some() && op.callee() != now.callee() {
                changes.removed_calls.insert(inst);
                changes.used_callees.extend(op.symbol().map(|callee| program.resolve(callee)));
                if inlined.is_empty() && may_be_rewritten(program, op, has_new_callee) {
                    changes.rewritten_calls.insert(inst);
                }
            }
        }
        let added = new.all_insts().filter(|inst| inst.index() >= old.insts.count());
        changes.constants.extend(added.flat_map(|inst| constant_operands(new, inst)));
        changes.constants.sort_unstable();
        changes.constants.dedup();
        // What belongs to no block that runs, such as a promise, is tested from the entry on.
        let (entry, promises_more) =
            (old.view.entry, gained_promises != FunctionFlags::EMPTY || changes.gains_restrict);
        if promises_more || changes.distance(entry) == Changes::OUT_OF_REACH {
            changes.mark(old, &[old.blocks[entry].first]);
        }
        changes
    }

    /// Counts the blocks as changed that call or name one of these.
    pub fn include_uses(&mut self, old: &Func, is_changed: impl Fn(Symbol) -> bool) {
        let uses: Vec<Inst> = old.all_insts().filter(|&inst| old.op(inst).symbol().is_some_and(&is_changed)).collect();
        self.mark(old, &uses);
    }

    fn mark(&mut self, old: &Func, changed: &[Inst]) {
        let mut waiting: VecDeque<(Block, u32)> = changed.iter().map(|&inst| (old.insts[inst].block, 0)).collect();
        while let Some((block, distance)) = waiting.pop_front() {
            if distance < self.distances[block.index()] {
                self.distances[block.index()] = distance;
                waiting.extend(old.predecessors(block).map(|from| (from, distance + 1)));
            }
        }
    }

    pub fn distance(&self, block: Block) -> u32 {
        self.distances[block.index()]
    }
}

fn constant_operands(func: &Func, inst: Inst) -> impl Iterator<Item = i64> {
    func.args(inst).iter().map(|&arg| func.definition(arg).0).filter(|op| op.opcode == Opcode::Iconst).map(|op| op.imm)
}

fn is_same(old: &Func, new: &Func, inst: Inst) -> bool {
    let (before, Some(after)) = (&old.insts[inst], new.insts.get(inst)) else { return false };
    let meaning = |facts: Facts| (facts.flags, facts.access, facts.restricted);
    let is_same_edge =
        |(a, b): (Edge, Edge)| old.edges[a].to == new.edges[b].to && old.edge_args(a) == new.edge_args(b);
    (before.op, before.block, before.previous) == (after.op, after.block, after.previous)
        && old.args(inst) == new.args(inst)
        && meaning(old.facts[inst]) == meaning(new.facts[inst])
        && before.edges.count == after.edges.count
        && old.inst_edges(inst).zip(new.inst_edges(inst)).all(is_same_edge)
}

/// Output may become other output, and anything else in the library may also be computed in place or left out.
fn may_be_rewritten(program: Program, call: Op, has_new_callee: bool) -> bool {
    let Some(callee) = call.symbol() else { return call.intrinsic().is_some_and(Intrinsic::is_instruction) };
    let flags = program.flags(callee);
    let only_computes = flags.intersects(FunctionFlags::PURE | FunctionFlags::CONST) || call.ty.is_float();
    let name = program.name(callee);
    let only_touches_memory = flags.contains(FunctionFlags::MALLOC)
        || ["free", "realloc", "bzero", "bcopy", "sprintf", "snprintf"].contains(&name)
        || ["str", "stp", "mem"].iter().any(|start| name.starts_with(start));
    flags.contains(FunctionFlags::LIBRARY) && (has_new_callee || only_computes || only_touches_memory)
}
