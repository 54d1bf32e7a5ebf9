//! Partial inlining: a caller gets the tests that a function starts with, and the short ways from them to a return.
//!
//! The tests have no effect, so on any other way the caller simply calls the function, which starts over.

use super::inline::prohibition;
use crate::support::branches::is_unlikely;
use crate::support::heat::Heat;
use crate::support::values::*;
use gantry_plugin::copies::can_copy;
use gantry_plugin::*;

/// With a profile, a head may cost this many times as much.
const HOT_FACTOR: usize = 5;
/// The share of all calls that a head must answer, by a profile and by an estimate.
const LEAST_MEASURED_SHARE: f64 = 0.5;
const LEAST_ESTIMATED_SHARE: f64 = 0.4;
/// A way that answers fewer of the calls which reach its branch is left to the function.
const LEAST_USEFUL_SHARE: f64 = 0.05;
const MOST_DEPTH: usize = 8;

pub fn pass() -> Pass {
    Pass::module("inline-partly", "Inlines the short ways through long functions", run).int_option(
        "size",
        8,
        "the most instructions to inline in a loop; five times that where a profile says hot",
    )
}

fn run(module: &mut Module) {
    let limit = module.int_option("size").max(0) as usize;
    let functions = module.functions();
    let mut heads: Map<Symbol, Option<Head>> = Map::default();
    functions.iter().for_each(|&callee| heads[callee] = Head::of(module, callee, limit));
    let calls: Vec<_> = functions.iter().map(|&caller| (caller, chosen_calls(module, caller, &heads))).collect();

    // All the heads are cut out before any function changes.
    let mut copies: Map<Symbol, Option<Symbol>> = Map::default();
    for &(_, callee) in calls.iter().flat_map(|(_, calls)| calls) {
        if let Some(head) = heads[callee].take() {
            copies[callee] = Some(head.cut_out(module, callee));
        }
    }
    for (caller, calls) in calls.iter().filter(|(_, calls)| !calls.is_empty()) {
        module.edit(*caller, |f, _| {
            let inlined = calls.iter().filter_map(|&(call, callee)| inline(f, call, copies[callee]?));
            count(c"inlined", inlined.count());
        });
    }
    functions.iter().filter_map(|&callee| copies[callee]).for_each(|copy| module.remove_definition(copy));
}

fn chosen_calls(module: &Module, caller: Symbol, heads: &Map<Symbol, Option<Head>>) -> Vec<(Inst, Symbol)> {
    let Some(f) = module.body(caller).filter(|f| !f.flags().contains(FunctionFlags::COLD)) else { return Vec::new() };
    let with_head = |inst: Inst| match f.op(inst).callee() {
        Some(Callee::Symbol(callee)) if heads[callee].is_some() => Some((inst, callee)),
        _ => None,
    };
    let mut calls: Vec<_> = f.blocks().flat_map(|block| f.insts(block)).filter_map(with_head).collect();
    if !calls.is_empty() {
        let (heat, loops) = (Heat::of(f), f.loops());
        calls.retain(|&(call, callee)| {
            let block = f.block_of(call);
            let is_small = heads[callee].as_ref().is_some_and(|head| head.is_small);
            let may_be_hot = !heat.is_idle(block) && !f.is_cold(block) && loops.loop_of(block).is_some();
            (heat.is_hot(block) || (may_be_hot && is_small)) && f.inline_obstacle(call).is_none()
        });
    }
    // Each inlining splits the caller's block, which costs least from the end.
    calls.reverse();
    calls
}

fn inline(f: &mut Function, call: Inst, head: Symbol) -> Option<()> {
    let whole = f.op(call);
    f.set_op(call, Op::call(Callee::Symbol(head), whole.signature()?, whole.ty));
    if f.inline_obstacle(call).is_some() {
        f.set_op(call, whole);
        return None;
    }
    f.remark(call, format_args!("inlined the start of '{}'", f.symbols().name(whole.symbol()?)));
    f.inline_call(call);
    Some(())
}

/// The part of a function that its callers may get.
#[derive(Clone)]
struct Head {
    /// The edges on which the function is called after all.
    exits: Vec<Edge>,
    /// It is worth inlining even where no profile says so.
    is_small: bool,
}

/// What the head holds from some block on.
#[derive(Clone, Default)]
struct Part {
    cost: usize,
    /// Of the calls that reach the block, those that return within the head.
    share: f64,
    exits: Vec<Edge>,
}

impl Head {
    fn of(module: &Module, callee: Symbol, limit: usize) -> Option<Head> {
        const UNFIT: FunctionFlags = FunctionFlags::VARIADIC
            .union(FunctionFlags::COLD)
            .union(FunctionFlags::X87_RESULT)
            .union(FunctionFlags::LABELS_ESCAPE)
            .union(FunctionFlags::CALLS_RETURNS_TWICE);
        let (info, f) = (module.info(callee), module.body(callee)?);
        let is_plain = f.signature(f.own_signature()).params.iter().all(|param| param.purpose == Purpose::Normal);
        // In an inline definition the function's name means the external one.
        let is_fit = prohibition(&info).is_none() && info.linkage != Linkage::InlineOnly && is_plain;
        if !is_fit || info.function_flags.intersects(UNFIT) || module.usage(callee).calls == 0 {
            return None;
        }
        let is_measured = f.counts().is_some();
        let budget = if is_measured { HOT_FACTOR * limit } else { limit };
        let part = Search { f, path: Vec::new() }.part(f.entry(), budget)?;
        let least_share = if is_measured { LEAST_MEASURED_SHARE } else { LEAST_ESTIMATED_SHARE };
        let is_worthwhile = part.share >= least_share && !part.exits.is_empty() && !repeats_effect(f, &part.exits);
        is_worthwhile.then_some(Head { is_small: part.cost <= limit, exits: part.exits })
    }

    /// Makes a function of it.
    fn cut_out(&self, module: &mut Module, callee: Symbol) -> Symbol {
        let name = format!("{}.head", module.name(callee));
        let copy = module.clone_function(callee, &name);
        module.edit(copy, |f, _| {
            let (signature, params) = (f.own_signature(), Values::from_slice(f.params(f.entry())));
            let ty = f.signature(signature).results.first().map_or(Type::Void, |result| result.ty);
            let facts = Facts { position: f.facts(f.edge_branch(self.exits[0])).position, ..Facts::default() };
            let block = f.add_block();
            let call = f.at_end(block).with_facts(facts).inst(Op::call(Callee::Symbol(callee), signature, ty), &params);
            let results: Values = f.results(call).collect();
            f.at_end(block).with_facts(facts).ret(&results);
            self.exits.iter().for_each(|&edge| f.set_edge(edge, block, &[]));
            f.remove_unreachable_blocks();
        });
        copy
    }
}

struct Search<'f> {
    f: &'f Function,
    /// The blocks that lead to the current one.
    path: Vec<Block>,
}

impl Search<'_> {
    fn part(&mut self, block: Block, budget: usize) -> Option<Part> {
        let f = self.f;
        let is_new = self.path.len() < MOST_DEPTH && !self.path.contains(&block);
        let fits = is_new && costs_at_most(f, block, budget) && f.outgoing(block).len() <= 2 && can_copy(f, block);
        if !fits || !f.insts(block).all(|inst| !f.opcode(inst).is_call() || is_marker(f, inst)) {
            return None;
        }
        let mut part = Part { cost: block_cost(f, block), ..Part::default() };
        if f.opcode(f.terminator(block)) == Opcode::Return {
            return Some(Part { share: 1.0, ..part });
        }
        let mut edges: Vec<(Edge, f64)> = f.outgoing(block).map(|edge| (edge, chance(f, edge))).collect();
        edges.sort_by(|left, right| right.1.total_cmp(&left.1));
        self.path.push(block);
        for (edge, chance) in edges {
            match self.part(f.edge_to(edge), budget - part.cost) {
                Some(mut next) if chance * next.share >= LEAST_USEFUL_SHARE => {
                    (part.cost, part.share) = (part.cost + next.cost, part.share + chance * next.share);
                    part.exits.append(&mut next.exits);
                }
                _ => part.exits.push(edge),
            }
        }
        self.path.pop();
        (part.share > 0.0 && (part.exits.is_empty() || !has_effect(f, block))).then_some(part)
    }
}

fn chance(f: &Function, edge: Edge) -> f64 {
    let likely = f.edges(f.edge_branch(edge)).filter(|&other| !is_unlikely(f, other)).count();
    f.measured_chance(edge).unwrap_or(if is_unlikely(f, edge) { 0.0 } else { 1.0 / likely as f64 })
}

fn is_marker(f: &Function, inst: Inst) -> bool {
    matches!(f.op(inst).intrinsic(), Some(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::ScopeStart))
}

fn has_effect(f: &Function, block: Block) -> bool {
    let is_idle = |inst: Inst| f.opcode(inst).is_terminator() || f.effects(inst).is_removable() || is_marker(f, inst);
    !f.insts(block).all(is_idle)
}

/// Whether some way has an effect before its exit. The search judges each way alone, but they share their blocks' exits.
fn repeats_effect(f: &Function, exits: &[Edge]) -> bool {
    let (mut seen, mut pending) = (Vec::new(), vec![(f.entry(), false)]);
    while let Some((block, follows_effect)) = pending.pop() {
        let state = (block, follows_effect || has_effect(f, block));
        if seen.contains(&state) {
            continue;
        }
        seen.push(state);
        for edge in f.outgoing(block) {
            match exits.contains(&edge) {
                true if state.1 => return true,
                true => {}
                false => pending.push((f.edge_to(edge), state.1)),
            }
        }
    }
    false
}
