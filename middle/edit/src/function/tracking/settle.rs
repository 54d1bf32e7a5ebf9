//! Turns the marks that a pass has left into bindings.

use super::{Anchor, Mark, Tracking, stores};
use crate::analysis::Dominators;
use crate::function::Func;
use gantry_ir::Module;
use gantry_ir::bindings::{Graph, Key, Part, Term, TermId};
use gantry_plugin_abi::*;
use rustc_hash::FxHashMap;

impl Func {
    /// To be called after each pass.
    pub fn settle_variables(&mut self, module: &Module) {
        let Some(mut tracking) = self.tracking.take() else { return };
        tracking.forget_stale_addresses();
        if !tracking.marks.is_empty() {
            let graph = self.graph(&mut tracking, module);
            tracking.recorder.settle(&graph);
            tracking.marks = FxHashMap::default();
            tracking.private.clear();
        }
        tracking.first_new_inst = self.insts.count() as u32;
        tracking.names.take();
        self.tracking = Some(tracking);
    }

    fn graph(&self, tracking: &mut Tracking, module: &Module) -> Graph {
        let Tracking { recorder, marks, .. } = tracking;
        let marks_at = |anchor| marks.get(&anchor).into_iter().flatten().copied();
        let (dominators, mut graph) = (Dominators::new(self), Graph::default());
        let stored = |mark: &Mark| if let Mark::Store { bytes, .. } = *mark { Some(bytes) } else { None };
        let marked: Vec<_> = marks.values().flatten().filter_map(stored).collect();
        let slots = self.cut_slots(&marked, recorder, &mut graph);
        let mut keys = FxHashMap::default();
        let mut add_marks = |anchor, graph: &mut Graph| {
            for mark in marks_at(anchor) {
                match mark {
                    Mark::Copy { flowing, term } => {
                        let key = *keys.entry(flowing).or_insert_with(|| graph.add_key(Key::Term(flowing)));
                        graph.assign(key, term);
                    }
                    Mark::Store { bytes, term } => stores::assign_removed(bytes, term, &slots, recorder, graph),
                }
            }
        };
        let rank = |block: Block| dominators.nodes[block].rank;
        for &block in &dominators.order {
            let dominator = dominators.nodes[block].parent.some().map_or(0, rank);
            graph.add_block(dominator, self.params(block).iter().map(|param| param.0));
            if rank(block) == 0 {
                stores::assign_ends(&slots, &mut graph);
            }
            add_marks(Anchor::Start(block), &mut graph);
            for inst in self.block_insts(block) {
                graph.add_inst(inst.0);
                if !slots.is_empty() {
                    self.assign_memory(inst, &slots, module, &mut graph);
                }
                add_marks(Anchor::After(inst), &mut graph);
            }
            for edge in self.outgoing(block) {
                graph.add_edge(rank(self.edges[edge].to), self.edge_args(edge).iter().map(|&arg| self.term_for(arg)));
            }
        }
        graph
    }
}

impl Tracking {
    /// A variable that is known by its address cannot be cut into pieces, so one lost store makes all of it unknown.
    fn forget_stale_addresses(&mut self) {
        let (stale, bindings) = (std::mem::take(&mut self.stale_addresses), &mut self.recorder.bindings);
        if stale.is_empty() || bindings.variables.values().all(|variable| variable.part != Part::Address) {
            return;
        }
        for id in bindings.tree.keys().skip(1) {
            let binding = bindings.tree[id];
            let address = bindings.terms[bindings.resolve(binding.term)];
            let is_same = |&base: &TermId| match (bindings.terms[bindings.resolve(base)], address) {
                (Term::Slot { slot, .. }, Term::Slot { slot: other, .. }) => slot == other,
                (base, _) => base == address,
            };
            if bindings.variables[binding.variable].part == Part::Address && stale.iter().any(is_same) {
                bindings.tree[id].term = TermId::UNKNOWN;
            }
        }
    }
}
