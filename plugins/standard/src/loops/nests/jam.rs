//! Unroll-and-jam: runs a few iterations of an outer loop in one pass through its inner loops.
//!
//! That pays where each inner iteration waits for the floating-point result of the one before, since the copies wait
//! at the same time, and where all outer iterations update the same row, which then stays in registers between them.

use super::lockstep::{Lockstep, copy_branch};
use super::{Context, Outcome};
use crate::loops::detour::{Detour, advance};
use crate::loops::simple_loop::SimpleLoop;
use crate::support::copies::Renaming;
use crate::support::memory::{accessed_type, is_plain_access};
use crate::support::values::*;
use gantry_plugin::*;
use rustc_hash::FxHashMap;

const USUAL_COPIES: u32 = 4;
/// How many floating-point values, and how many addresses of rows, an inner loop can keep in registers.
const FLOAT_REGISTERS: usize = 12;
const ADDRESS_REGISTERS: usize = 10;

pub fn pass() -> Pass {
    Pass::with_state(
        "unroll-and-jam",
        "Runs several iterations of an outer loop in one pass of its inner loops",
        |options| {
            let limit = options.int_option("size").max(0) as usize;
            move |f: &mut Function, _: &Module| run(f, limit)
        },
    )
    .int_option("size", 160, "the most instructions that an inner loop may grow to")
    .parallel()
}

fn run(f: &mut Function, limit: usize) {
    let Some(context) = Context::new(f) else { return };
    let loops = &context.loops;
    for id in context.nests(f) {
        let is_shallow =
            |&block: &Block| loops.loop_of(block).is_some_and(|inner| inner == id || loops.is_innermost(inner));
        let Some(nest) = SimpleLoop::of(f, loops, id).filter(|nest| nest.blocks().iter().all(is_shallow)) else {
            continue;
        };
        let place = nest.place(f);
        match Plan::of(f, &context, id, limit) {
            Ok(plan) => {
                f.remark(place, format_args!("unrolled a loop {} times and jammed its inner loops", plan.factor));
                plan.carry_out(f);
                count(c"jammed", 1);
            }
            Err(why) => f.missed(place, format_args!("the nest is not unrolled and jammed: {why}")),
        }
    }
}

struct Plan<'l> {
    lockstep: Lockstep<'l>,
    factor: u32,
    checks: Vec<Check>,
    /// The accesses to memory that all copies share and nothing else in their block touches, each with the first such.
    cells: FxHashMap<Inst, Inst>,
}

impl<'l> Plan<'l> {
    fn of(f: &Function, context: &'l Context, id: Loop, limit: usize) -> Outcome<Plan<'l>> {
        let lockstep = Lockstep::of(f, context, id)?;
        let (cells, loops) = (shared_cells(f, &lockstep), &context.loops);
        let inner_loops: Vec<Block> =
            lockstep.blocks.iter().copied().filter(|&block| loops.loop_of(block) != Some(id)).collect();
        if inner_loops.iter().any(|&block| !f.successors(block).any(|next| next == block)) {
            return Err("an inner loop has branches");
        }
        let shares_row =
            |&block: &Block| cells.keys().any(|&inst| f.block_of(inst) == block && f.opcode(inst).is_store());
        if !inner_loops.iter().any(|block| shares_row(block) || waits(f, &lockstep, *block)) {
            return Err("it would be no faster");
        }
        let iterations = Some(lockstep.test.0.constant).filter(|&count| count != 0).unwrap_or(u64::MAX);
        // The vectorizer makes lanes of the copies of a dense sum. It is worth a long remainder only where that is rare.
        let lanes = dense_lanes(f, &lockstep, &inner_loops).unwrap_or(1);
        let is_even = |&factor: &u32| iterations.is_multiple_of(factor.into()) || iterations / 4 >= factor.into();
        let wide = [2 * lanes, lanes].into_iter().filter(|&factor| factor > USUAL_COPIES).filter(is_even);
        let fits = |&factor: &u32| {
            let copies = if factor > USUAL_COPIES { factor / lanes } else { factor };
            u64::from(factor) <= iterations
                && inner_loops.iter().all(|&block| has_room(f, &lockstep, block, copies as usize, limit))
        };
        let mut plan = Err("an inner loop would grow too large");
        for factor in wide.chain([USUAL_COPIES, 2]).filter(fits) {
            plan = plan.or_else(|_| Ok((factor, lockstep.checks(f, factor)?)));
        }
        let (factor, mut checks) = plan?;
        // A cell is alone in its block only if the rows are long enough.
        let involves_cell = |dependence: &&Dependence| {
            [dependence.source, dependence.sink]
                .iter()
                .any(|&index| cells.contains_key(&lockstep.graph.accesses[index].inst))
        };
        let doubts = lockstep.graph.dependences.iter().filter(|dependence| dependence.cause == Cause::LongRow);
        let needed = doubts.filter(involves_cell).flat_map(|dependence| &dependence.checks);
        needed.for_each(|check| check.clone().add_to(&mut checks));
        Ok(Plan { lockstep, factor, checks, cells })
    }

    fn carry_out(&self, f: &mut Function) {
        let Plan { lockstep, factor, .. } = self;
        let mut detour = Detour::new(f, &lockstep.nest, &lockstep.test);
        let ends: FxHashMap<Block, Inst> = lockstep.blocks.iter().map(|&block| (block, detour.open_block(f))).collect();
        let mut copies = vec![Renaming::default(); *factor as usize];
        for &block in &lockstep.blocks {
            self.add_params(f, block, ends[&block], &mut copies);
            self.fill(f, block, ends[&block], &mut copies);
        }
        for &block in lockstep.blocks.iter().filter(|&&block| block != lockstep.latch(f)).collect::<Vec<_>>() {
            let destination = |edge: Edge| {
                let passed = f.edge_args(edge).iter().zip(f.params(f.edge_to(edge)));
                let args = passed.flat_map(|(&arg, &param)| {
                    let count = if lockstep.varies(param) { copies.len() } else { 1 };
                    copies[..count].iter().map(move |copy| copy.get(arg))
                });
                (f.block_of(ends[&f.edge_to(edge)]), args.collect())
            };
            let (branch, edges) = (f.terminator(block), f.outgoing(block).map(destination).collect::<Vec<_>>());
            let tested = f.args(branch).first().map(|&tested| copies[0].get(tested));
            copy_branch(f, ends[&block], branch, tested, &edges);
        }
        let (header, latch) = (f.block_of(ends[&lockstep.nest.header]), ends[&lockstep.latch(f)]);
        detour.close_unrolled(f, (header, latch), &copies[copies.len() - 1], *factor, &self.checks);
    }

    fn add_params(&self, f: &mut Function, block: Block, end: Inst, copies: &mut [Renaming]) {
        for param in Values::from_slice(f.params(block)) {
            let counter = self.lockstep.counters.iter().find(|counter| counter.param == param);
            let first = f.add_param(f.block_of(end), f.ty(param));
            for (copy, done) in copies.iter_mut().zip(0..) {
                let value = if let Some(counter) = counter {
                    advance(f, end, counter, first, done)
                } else if done > 0 && block != self.lockstep.nest.header && self.lockstep.varies(param) {
                    f.add_param(f.block_of(end), f.ty(param))
                } else {
                    first
                };
                copy.0.insert(param, value);
            }
        }
    }

    fn fill(&self, f: &mut Function, block: Block, end: Inst, copies: &mut [Renaming]) {
        let (shared, repeated) = self.lockstep.split(f, block);
        for inst in shared {
            let made = copies[0].copy(f, inst, end);
            copies[1..].iter_mut().for_each(|copy| copy.0.extend(f.results(inst).zip(f.results(made))));
        }
        let mut cells = Cells::default();
        for done in 0..copies.len() {
            if done > 0 && block == self.lockstep.latch(f) {
                for &(param, next) in &self.lockstep.carried {
                    let passed = copies[done - 1].get(next);
                    copies[done].0.insert(param, passed);
                }
            }
            for &inst in &repeated {
                match self.cells.get(&inst) {
                    Some(&cell) => cells.access(f, cell, inst, end, &mut copies[done]),
                    None => drop(copies[done].copy(f, inst, end)),
                }
            }
        }
    }
}

/// What each cell holds at this point of a block, and the store that put it there.
#[derive(Default)]
struct Cells {
    contents: FxHashMap<Inst, Value>,
    last_stores: FxHashMap<Inst, Inst>,
}

impl Cells {
    /// Copies an access, but only the first load and the last store of a cell remain.
    fn access(&mut self, f: &mut Function, cell: Inst, inst: Inst, end: Inst, copy: &mut Renaming) {
        if f.opcode(inst) == Opcode::Load {
            let known = *self.contents.entry(cell).or_insert_with(|| {
                let load = copy.copy(f, inst, end);
                f.result(load)
            });
            copy.0.insert(f.result(inst), known);
            return;
        }
        let store = copy.copy(f, inst, end);
        self.contents.insert(cell, f.args(store)[0]);
        if let Some(overwritten) = self.last_stores.insert(cell, store) {
            f.remove_inst(overwritten);
        }
    }
}

fn shared_cells(f: &Function, lockstep: &Lockstep) -> FxHashMap<Inst, Inst> {
    let Dependences { accesses, dependences } = &lockstep.graph;
    let is_same = |a: &MemoryAccess, b: &MemoryAccess| {
        let [a_place, b_place] = [a, b]
            .map(|access| (f.block_of(access.inst), accessed_type(f, access.inst), is_plain_access(f, access.inst)));
        a_place == b_place && a.address == b.address
    };
    let is_shared = |access: &&MemoryAccess| {
        let stands_still =
            access.address.as_ref().is_some_and(|address| address.stride(lockstep.nest.id).constant() == Some(0));
        let disturbs = |dependence: &Dependence| {
            let (source, sink) = (&accesses[dependence.source], &accesses[dependence.sink]);
            let is_together = dependence.distances[1..].iter().all(|distance| distance.meets(0, 0));
            let is_near = f.block_of(source.inst) == f.block_of(sink.inst) && is_together;
            dependence.cause != Cause::LongRow && is_near && is_same(access, source) != is_same(access, sink)
        };
        stands_still && is_plain_access(f, access.inst) && !dependences.iter().any(disturbs)
    };
    let with_first =
        |access: &MemoryAccess| Some((access.inst, accesses.iter().find(|other| is_same(access, other))?.inst));
    accesses.iter().filter(is_shared).filter_map(with_first).collect()
}

/// Whether each iteration of an inner loop needs a floating-point result of one shortly before.
fn waits(f: &Function, lockstep: &Lockstep, block: Block) -> bool {
    let Dependences { accesses, dependences } = &lockstep.graph;
    let passes_through_memory = |dependence: &Dependence| {
        let (source, sink) = (accesses[dependence.source].inst, accesses[dependence.sink].inst);
        let is_carried = matches!(dependence.distances[..], [Distance::ZERO, Distance { least: 1..=2, .. }]);
        let is_flow = f.opcode(source) == Opcode::Store && f.opcode(sink) == Opcode::Load && f.op(sink).ty.is_float();
        is_carried && is_flow && dependence.cause == Cause::SameArray && f.block_of(sink) == block
    };
    carried_floats(f, lockstep, block) > 0 || dependences.iter().any(passes_through_memory)
}

/// How many lanes a vector has, if the inner loops only add up what lies side by side for successive outer iterations.
fn dense_lanes(f: &Function, lockstep: &Lockstep, inner_loops: &[Block]) -> Option<u32> {
    let params = inner_loops.iter().flat_map(|&block| f.params(block));
    let ty = params.map(|&param| f.ty(param)).find(|ty| matches!(*ty, Type::F32 | Type::F64))?;
    let is_dense = |access: &MemoryAccess| {
        let stride = access.address.as_ref().and_then(|address| address.stride(lockstep.nest.id).constant());
        !access.writes && accessed_type(f, access.inst) == ty && [Some(0), Some(ty.bytes().into())].contains(&stride)
    };
    let mut inner = lockstep.graph.accesses.iter().filter(|access| inner_loops.contains(&f.block_of(access.inst)));
    Some(f.vector_width(ty) / ty.bytes()).filter(|&lanes| lanes > 1 && inner.all(is_dense))
}

fn carried_floats(f: &Function, lockstep: &Lockstep, block: Block) -> usize {
    f.params(block).iter().filter(|&&param| lockstep.varies(param) && f.ty(param).lane().is_float()).count()
}

/// Whether so many copies of an inner loop are small enough, and have the registers that they need.
fn has_room(f: &Function, lockstep: &Lockstep, block: Block, factor: usize, limit: usize) -> bool {
    let (_, repeated) = lockstep.split(f, block);
    let mut inputs: Vec<Value> = repeated.iter().flat_map(|&inst| f.args(inst)).copied().collect();
    inputs.retain(|&value| f.value_block(value) != block && lockstep.varies(value) && f.ty(value).lane().is_float());
    inputs.sort_unstable();
    inputs.dedup();
    // Rows that are a constant apart share a register.
    let addresses = lockstep.graph.accesses.iter().filter(|access| f.block_of(access.inst) == block);
    let mut rows: Vec<Sum> = (addresses.filter_map(|access| access.address.as_ref()))
        .filter(|address| address.stride(lockstep.nest.id).constant().is_none())
        .map(|address| address.moved(-address.offset()))
        .collect();
    rows.sort_unstable();
    rows.dedup();
    factor * repeated.iter().map(|&inst| cost(f, inst)).sum::<usize>() <= limit
        && factor * (carried_floats(f, lockstep, block) + inputs.len()) <= FLOAT_REGISTERS
        && factor * rows.len() <= ADDRESS_REGISTERS
}
