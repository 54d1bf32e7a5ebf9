//! The host functions that analyse loop nests.

use super::{array, edit, read, record};
use gantry_edit::analysis::nests::{self, Forest, Graph, Nest};
use gantry_edit::function::{Func, span};
use gantry_edit::{Checked, require};
use gantry_plugin_abi::*;
use std::cell::RefCell;

pub(super) fn nest(func: &Func, forest: *const LoopForest, id: Loop) -> Checked<Nest<'_>> {
    let LoopForest { loops, innermost, blocks } = record(forest)?;
    let forest = Forest {
        loops: array(loops.data, loops.count)?,
        innermost: array(innermost.data, innermost.count)?,
        blocks: array(blocks.data, blocks.count)?,
    };
    Nest::new(func, forest, id)
}

pub extern "C" fn counter(function: *const Function, entry: Edge, param: Value) -> Counter {
    read("counter", function, |func, _| {
        func.check_edge(entry)?;
        require!(param.index() < func.values.count(), "the handle {param} is not one of this function's");
        Ok(nests::counter(func, entry, param).unwrap_or_default())
    })
}

pub extern "C" fn trip_count(function: *const Function, forest: *const LoopForest, id: Loop) -> TripCount {
    read("trip_count", function, |func, _| Ok(nest(func, forest, id)?.trip_count().unwrap_or_default()))
}

pub extern "C" fn build_repeats(function: *mut Function, before: Inst, trips: *const TripCount) -> Value {
    edit("build_repeats", function, |func, _| {
        func.check_inst(before)?;
        func.build_repeats(before, &record(trips)?)
    })
}

pub extern "C" fn evolution(function: *const Function, forest: *const LoopForest, id: Loop, value: Value) -> Evolution {
    thread_local!(static LAST: RefCell<Sum> = RefCell::default());
    read("evolution", function, |func, _| {
        func.check_value(value)?;
        let Some(sum) = nest(func, forest, id)?.evolution(value) else { return Ok(Evolution::default()) };
        LAST.set(sum);
        Ok(Evolution { is_affine: true, terms: LAST.with_borrow(|sum| sum.terms().into()) })
    })
}

pub extern "C" fn build_sum(function: *mut Function, before: Inst, terms: *const Term, count: usize) -> Value {
    edit("build_sum", function, |func, scope| {
        func.check_inst(before)?;
        let ordered = |term: &Term| term.with_factors(term.factors());
        let sum = array(terms, count)?.iter().filter_map(ordered).collect();
        func.build_sum(before, &sum, &scope.symbols())
    })
}

pub extern "C" fn dependences(
    function: *const Function,
    forest: *const LoopForest,
    id: Loop,
    pointers: *const Pointer,
    pointer_count: usize,
) -> DependenceGraph {
    thread_local!(static LAST: RefCell<Tables> = RefCell::default());
    read("dependences", function, |func, scope| {
        let found = nest(func, forest, id)?.dependences(&scope.symbols(), array(pointers, pointer_count)?);
        let (obstacle, reason) = found.as_ref().err().map_or((Inst::NONE, c""), |found| (found.inst, found.reason));
        LAST.set(found.as_ref().map(Tables::of).unwrap_or_default());
        Ok(LAST.with_borrow(|tables| DependenceGraph {
            obstacle,
            reason: reason.as_ptr(),
            accesses: tables.accesses[..].into(),
            dependences: tables.dependences[..].into(),
            distances: tables.distances[..].into(),
            checks: tables.checks[..].into(),
            terms: tables.terms[..].into(),
        }))
    })
}

/// A graph as flat lists.
#[derive(Default)]
struct Tables {
    accesses: Vec<AccessData>,
    dependences: Vec<DependenceData>,
    distances: Vec<Distance>,
    checks: Vec<CheckData>,
    terms: Vec<Term>,
}

fn append<T: Copy>(table: &mut Vec<T>, items: &[T]) -> Span {
    table.extend(items);
    span(table.len() - items.len(), items.len())
}

impl Tables {
    fn of(graph: &Graph) -> Tables {
        let mut tables = Tables::default();
        let mut terms = |sum: &Sum| append(&mut tables.terms, sum.terms());
        for access in &graph.accesses {
            tables.accesses.push(AccessData {
                inst: access.inst,
                size: access.size,
                writes: access.writes,
                is_affine: access.address.is_some(),
                address: access.address.as_ref().map(&mut terms).unwrap_or_default(),
            });
        }
        for dependence in &graph.dependences {
            let check = |(first, second): &(Sum, Sum)| CheckData { first: terms(first), second: terms(second) };
            let checks: Vec<CheckData> = dependence.checks.iter().map(check).collect();
            tables.dependences.push(DependenceData {
                source: dependence.source as u32,
                sink: dependence.sink as u32,
                cause: dependence.cause,
                distances: append(&mut tables.distances, &dependence.distances),
                checks: append(&mut tables.checks, &checks),
            });
        }
        tables
    }
}
