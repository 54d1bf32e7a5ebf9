//! Who calls whom directly, in strongly connected components found by Tarjan's algorithm.

use crate::function::Table;
use crate::unit::Unit;
use gantry_plugin_abi::{Symbol, Usage};

pub struct CallGraph {
    pub usage: Table<Symbol, Usage>,
    /// The defined functions. Each comes after its callees, but for those calls that close a cycle.
    pub order: Vec<Symbol>,
    callees: Table<Symbol, Vec<Symbol>>,
}

impl CallGraph {
    pub fn new(unit: &Unit) -> CallGraph {
        CallGraph::of_calls(unit, |_| true)
    }

    /// Takes no notice of calls to other than the chosen functions.
    pub fn of_calls(unit: &Unit, is_chosen: impl Fn(Symbol) -> bool) -> CallGraph {
        let count = unit.module.symbols.len();
        let mut graph = CallGraph {
            usage: Table::filled(count, Usage::default()),
            order: Vec::new(),
            callees: Table::filled(count, Vec::new()),
        };
        for symbol in graph.usage.handles() {
            unit.for_each_reference(symbol, |to, is_call| {
                let usage = &mut graph.usage[to];
                *(if is_call { &mut usage.calls } else { &mut usage.addresses }) += 1;
                if is_call && unit.function(to).is_some() && is_chosen(to) {
                    graph.callees[symbol].push(to);
                }
            });
        }
        graph.find_components(unit.functions());
        graph
    }

    fn find_components(&mut self, functions: Vec<Symbol>) {
        const DONE: u32 = u32::MAX;
        let mut lowest = Table::filled(self.usage.count(), 0);
        let (mut open, mut path, mut visits, mut components) = (Vec::new(), Vec::new(), 0, 0);
        for root in functions {
            let mut next = Some(root);
            loop {
                if let Some(function) = next.filter(|&function| lowest[function] == 0) {
                    visits += 1;
                    lowest[function] = visits;
                    path.push((function, visits, open.len(), self.callees[function].iter()));
                    open.push(function);
                }
                let Some((function, visit, first_open, callees)) = path.last_mut() else { break };
                next = callees.next().copied();
                if next.is_some() {
                    continue;
                }
                let (function, callees) = (*function, &self.callees[*function]);
                lowest[function] = callees.iter().map(|&callee| lowest[callee]).fold(*visit, u32::min);
                self.order.push(function);
                if lowest[function] == *visit {
                    let recursive = open.len() > *first_open + 1 || callees.contains(&function);
                    components += 1;
                    for member in open.drain(*first_open..) {
                        lowest[member] = DONE;
                        self.usage[member] = Usage { component: components, recursive, ..self.usage[member] };
                    }
                }
                path.pop();
            }
        }
    }

    /// The functions in sets that can each run in parallel, with every function in a later set than the callees that
    /// precede it in `order`.
    pub fn waves(&self) -> Vec<Vec<Symbol>> {
        let (mut waves, mut heights) = (Vec::<Vec<Symbol>>::new(), Table::filled(self.usage.count(), 0));
        for &function in &self.order {
            let wave = self.callees[function].iter().map(|&callee| heights[callee]).max().unwrap_or(0);
            heights[function] = wave + 1;
            waves.resize(waves.len().max(wave + 1), Vec::new());
            waves[wave].push(function);
        }
        waves
    }
}
