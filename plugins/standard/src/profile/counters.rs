//! The code that counts.

use super::graph::{Graph, Way};
use super::tables::CALL_SIZE;
use gantry_plugin::*;

/// These replace the process, or end it without running its destructors, so the counts are written first.
const LOSE_COUNTS: [&str; 10] =
    ["daemon", "execl", "execle", "execlp", "execlpe", "execv", "execve", "execvp", "execvpe", "fexecve"];

const FLAGS: MemFlags = MemFlags::NO_TRAP.union(MemFlags::ALIGNED);

/// One object's counters, which are handed out in order.
pub struct Counters {
    pub symbol: Symbol,
    /// In bytes.
    pub size: i64,
    pub is_atomic: bool,
}

impl Counters {
    pub fn count_arcs(&mut self, f: &mut Function, graph: &Graph) {
        for arc in graph.counted_arcs() {
            let places = match &arc.way {
                Way::Enters => f.first_inst(f.entry()).into_iter().collect(),
                Way::Resumes(call) => f.next_inst(*call).into_iter().collect(),
                Way::Branches(edges) => places_on(f, edges),
                Way::Returns | Way::Vanishes => unreachable!("the arcs to the exit are in the spanning tree"),
            };
            places.into_iter().for_each(|before| self.increment(f.before(before)));
            self.size += 8;
        }
    }

    fn increment(&self, mut build: Builder) {
        let address = build.symbol_addr(self.symbol, self.size);
        if self.is_atomic {
            let one = build.iconst(Type::I64, 1);
            let add = Op { code: FLAGS.0, entity: AtomicOp::Add.0.into(), ..Op::typed(Opcode::AtomicRmw, Type::I64) };
            build.inst(add, &[address, one]);
        } else {
            let old = build.load(Type::I64, FLAGS, address, 0);
            let new = build.binary_imm(Opcode::Iadd, old, 1);
            build.store(FLAGS, new, address, 0);
        }
    }

    pub fn count_targets(&mut self, f: &mut Function, calls: &[Inst]) {
        let name = if self.is_atomic { "__gantry_profile_call_atomic" } else { "__gantry_profile_call" };
        for &call in calls {
            let (helper, target) = (f.symbols().declare_function(name, FunctionFlags::EMPTY), f.args(call)[0]);
            let record = f.before(call).symbol_addr(self.symbol, self.size);
            f.before(call).call(helper, &[record, target], Type::Void);
            self.size += CALL_SIZE as i64;
        }
    }
}

/// The instructions before which code runs just when one of some edges to one block is taken.
fn places_on(f: &mut Function, edges: &[Edge]) -> Vec<Inst> {
    let to = f.edge_to(edges[0]);
    if f.incoming_count(to) == edges.len() {
        return f.first_inst(to).into_iter().collect();
    }
    let mut places: Vec<Inst> = Vec::new();
    let mut last_branch = Inst::NONE;
    for &edge in edges {
        let branch = f.edge_branch(edge);
        let shared =
            places.last().filter(|&&jump| branch == last_branch && f.edge_args(f.edge(jump, 0)) == f.edge_args(edge));
        if let Some(&jump) = shared {
            f.set_edge(edge, f.block_of(jump), &[]);
        } else if f.opcode(branch) == Opcode::Jump {
            places.push(branch);
        } else {
            let middle = f.split_edge(edge);
            places.push(f.terminator(middle));
        }
        last_branch = branch;
    }
    places
}

/// Lets the runtime name a function that an indirect call led to.
pub fn store_own_address(f: &mut Function, table: Symbol, offset: usize) {
    let (own, entry) = (f.symbol(), f.entry());
    let mut build = f.at_start(entry);
    let (address, place) = (build.symbol_addr(own, 0), build.symbol_addr(table, offset as i64));
    build.store(FLAGS, address, place, 0);
}

/// Windows has each with a prefix too.
fn loses_counts(name: &str) -> bool {
    LOSE_COUNTS.contains(&name.strip_prefix("_w").or(name.strip_prefix('_')).unwrap_or(name))
}

pub fn flush_before_exec(f: &mut Function) {
    let symbols = f.symbols();
    for call in f.all_insts() {
        if let Some(Callee::Symbol(callee)) = f.op(call).callee()
            && loses_counts(symbols.name(callee))
            && !symbols.info(callee).defined
        {
            let flush = symbols.declare_function("__gantry_profile_flush", FunctionFlags::EMPTY);
            f.before(call).call(flush, &[], Type::Void);
        }
    }
}
