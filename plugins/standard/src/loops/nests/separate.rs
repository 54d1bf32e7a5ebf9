//! Tests once, ahead of a nest, that its arrays do not overlap, and then runs a copy in which they are `restrict`.
//!
//! Every later pass can then move that copy's accesses as it could those of distinct variables.

use super::{Context, MOST_COST};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::branches::edge_args;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

pub fn pass() -> Pass {
    Pass::with_state("separate-arrays", "Copies a nest of loops for when its arrays do not overlap", |options| {
        let most_checks = options.int_option("checks").max(0) as usize;
        move |f: &mut Function, _: &Module| run(f, most_checks)
    })
    .int_option("checks", 24, "the most tests to make at run time")
    .parallel()
}

fn run(f: &mut Function, most_checks: usize) {
    let Some(context) = Context::new(f) else { return };
    let (mut settled, mut last_scope) = (None, None);
    for id in context.nests(f) {
        if settled.is_some_and(|outer| context.overlap(outer, id)) {
            continue;
        }
        let is_small =
            |nest: &SimpleLoop| nest.cost(f) <= MOST_COST && nest.blocks().iter().all(|&block| can_copy(f, block));
        let Some(nest) = SimpleLoop::of(f, &context.loops, id).filter(is_small) else { continue };
        let Ok(graph) = f.dependences(&context.loops, id, &context.aliasing) else { continue };
        let doubts = || graph.dependences.iter().filter(|dependence| dependence.cause == Cause::OtherPointer);
        if doubts().any(|dependence| dependence.checks.is_empty()) {
            f.missed(nest.place(f), "the arrays of a nest cannot be tested for overlap: their extents are not known");
            continue;
        }
        let mut checks = Vec::new();
        doubts().flat_map(|dependence| &dependence.checks).for_each(|check| check.clone().add_to(&mut checks));
        if checks.len() > most_checks {
            f.missed(nest.place(f), format_args!("separating the arrays of a nest would take {} tests", checks.len()));
            continue;
        }
        settled = Some(id);
        if !checks.is_empty() {
            f.remark(nest.place(f), "copied a nest, for when a test shows that its arrays do not overlap");
            separate(f, &nest, &graph, &checks, &mut last_scope);
            count(c"separated", 1);
        }
    }
}

fn separate(f: &mut Function, nest: &SimpleLoop, graph: &Dependences, checks: &[Check], last_scope: &mut Option<u16>) {
    let mut copies = Copies::of(f, nest.blocks());
    let blocks = copies.add(f);
    // Copying gives out scopes too, from the same numbers.
    let highest =
        |insts: &mut dyn Iterator<Item = Inst>| insts.map(|inst| f.facts(inst).restricted.scope).max().unwrap_or(0);
    let known = last_scope.unwrap_or_else(|| highest(&mut f.all_insts().into_iter()));
    let scope = known.max(highest(&mut blocks.iter().flat_map(|&block| f.insts(block)))).checked_add(1).unwrap_or(0);
    *last_scope = Some(scope.max(known));

    let groups = groups(graph);
    let copied: Vec<(Inst, Inst)> = nest.insts(f).zip(blocks.iter().flat_map(|&block| f.insts(block))).collect();
    for (original, copy) in copied {
        if let Some(index) = graph.accesses.iter().position(|access| access.inst == original) {
            let restricted = RestrictScope { scope, pointer: groups[index] as u16 + 1 };
            f.set_facts(copy, Facts { restricted, ..f.facts(copy) });
        }
    }
    let (at, starts) = (nest.before(f), edge_args(f, nest.entry));
    let (setup, facts) =
        (f.add_block_after(f.block_of(at)), Facts { position: f.facts(at).position, ..Facts::default() });
    let restricted = RestrictScope { scope, pointer: 0 };
    f.at_end(setup).with_facts(Facts { restricted, ..facts }).intrinsic(Intrinsic::ScopeStart, &[], Type::Void);
    f.at_end(setup).jump(blocks[0], &starts);
    let mut build = f.before(at);
    let mut are_apart = build.check(&checks[0]);
    for check in &checks[1..] {
        let holds = build.check(check);
        are_apart = build.band(are_apart, holds);
    }
    f.rewrite(at).brif(are_apart, (setup, &[]), (nest.header, &starts));
    copies.mend(f);
}

/// A number for each access. Those that may depend on each other in spite of the checks share one.
fn groups(graph: &Dependences) -> Vec<usize> {
    let mut groups: Vec<usize> = (0..graph.accesses.len()).collect();
    for dependence in graph.dependences.iter().filter(|dependence| dependence.cause != Cause::OtherPointer) {
        let (kept, merged) = (groups[dependence.source], groups[dependence.sink]);
        groups.iter_mut().filter(|group| **group == merged).for_each(|group| *group = kept);
    }
    groups
}
