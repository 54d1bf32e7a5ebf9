//! Judges a pass that may edit the whole module.
//!
//! Such a pass knows every call to a static function, and may change its signature or fit it to those calls. So where
//! one differs, its callers are compared instead, up to those that the outside can call.

use super::changes::{Changes, gained_promises};
use super::{Effort, Verdict, compare, have_one_signature};
use crate::machine::Setup;
use crate::program::{Bodies, Program};
use gantry_edit::analysis::CallGraph;
use gantry_edit::function::Func;
use gantry_edit::symbols::Symbols;
use gantry_edit::unit::Unit;
use gantry_ir as ir;
use gantry_plugin_abi::{DataFlags, FunctionFlags, Symbol};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;

/// A module as it is before a pass.
pub struct Snapshot {
    symbols: ir::SymbolTable,
    functions: Vec<Option<Func>>,
    watches_data: bool,
}

struct Comparison<'a> {
    old: Program<'a>,
    new: Program<'a>,
    effort: Effort,
    watches_data: bool,
    /// The variables with other contents or promises, and the functions whose callers must run their bodies.
    changed: FxHashSet<Symbol>,
}

impl Snapshot {
    pub fn of(unit: &Unit) -> Snapshot {
        let symbols: Vec<Symbol> = unit.all_symbols().collect();
        let functions = symbols.par_iter().map(|&symbol| unit.function(symbol).cloned()).collect();
        Snapshot { symbols: unit.module.symbols.clone(), functions, watches_data: true }
    }

    /// For a finish hook, whose work it is to fill in the data that its pass's code refers to.
    pub fn of_code(unit: &Unit) -> Snapshot {
        Snapshot { watches_data: false, ..Snapshot::of(unit) }
    }

    /// Gives a verdict on each function that the pass has changed, in the order of the symbols.
    pub fn judge(&self, unit: &Unit, effort: Effort) -> Vec<(Symbol, Verdict)> {
        let old_symbols = Symbols { table: &self.symbols, added: &[], own: None };
        let old = Program { symbols: old_symbols, bodies: Bodies::Copies(&self.functions) };
        let new = Program { symbols: unit.symbols(), bodies: Bodies::Unit(unit, None) };
        let mut comparison =
            Comparison { old, new, effort, watches_data: self.watches_data, changed: FxHashSet::default() };
        comparison.changed = unit.all_symbols().filter(|&symbol| comparison.is_changed(symbol)).collect();
        let is_affected = |&function: &Symbol| {
            let is_changed_data = |symbol| comparison.changed.contains(&symbol) && new.body(symbol).is_none();
            let uses_changed_data = |func: &Func| func.references().any(|(symbol, _)| is_changed_data(symbol));
            old.body(function).is_some_and(|func| comparison.changed.contains(&function) || uses_changed_data(func))
        };
        let affected: Vec<Symbol> = unit.functions().into_iter().filter(is_affected).collect();
        if affected.is_empty() { Vec::new() } else { comparison.run(unit, affected) }
    }
}

impl Comparison<'_> {
    fn promises(&self, function: Symbol) -> FunctionFlags {
        gained_promises(self.old.flags(function), self.new.flags(function))
    }

    fn is_changed(&self, symbol: Symbol) -> bool {
        let Ok(declared) = self.old.symbols.check(symbol) else { return true };
        if let Some((old, new)) = declared.data().zip(self.new.symbols.get(symbol).data()) {
            let is_now_constant = (new.flags - old.flags).contains(DataFlags::READ_ONLY);
            let stays_defined = old.initializer.is_some() && new.initializer.is_some();
            return self.watches_data && stays_defined && (is_now_constant || old.initializer != new.initializer);
        }
        let bodies = self.old.body(symbol).zip(self.new.body(symbol));
        bodies
            .is_some_and(|(old, new)| old.view.edits != new.view.edits || self.promises(symbol) != FunctionFlags::EMPTY)
    }

    fn run(&mut self, unit: &Unit, affected: Vec<Symbol>) -> Vec<(Symbol, Verdict)> {
        let graph = CallGraph::new(unit);
        let mut callers: FxHashMap<Symbol, Vec<Symbol>> = FxHashMap::default();
        for caller in unit.functions() {
            let references = self.old.body(caller).into_iter().flat_map(Func::references);
            references
                .filter(|&(_, is_call)| is_call)
                .for_each(|(callee, _)| callers.entry(callee).or_default().push(caller));
        }
        let new = self.new;
        let has_known_callers = |function: Symbol| new.is_hidden(function) && graph.usage[function].addresses == 0;
        let (mut verdicts, mut deferred) = (BTreeMap::new(), Vec::new());
        let mut seen: FxHashSet<Symbol> = affected.iter().copied().collect();
        let mut round = affected;
        while !round.is_empty() {
            let judged: Vec<_> = round.par_iter().map(|&function| (function, self.judge_function(function))).collect();
            round.clear();
            for (function, verdict) in judged {
                match verdict {
                    None | Some(Verdict::Wrong(_)) if has_known_callers(function) => {
                        self.changed.insert(function);
                        deferred.push(function);
                        round.extend(
                            callers.get(&function).into_iter().flatten().filter(|&&caller| seen.insert(caller)),
                        );
                    }
                    _ => _ = verdicts.insert(function, verdict.unwrap_or(Verdict::Unjudged("has another signature"))),
                }
            }
        }
        // The later ones are nearer to the outside.
        for &function in deferred.iter().rev() {
            let agrees = |caller: &Symbol| matches!(verdicts.get(caller), Some(Verdict::Agrees));
            let is_tested = callers.get(&function).is_none_or(|callers| callers.iter().any(agrees));
            let untested = Verdict::Unjudged("is fitted to its callers, which could not be judged");
            verdicts.insert(function, if is_tested { Verdict::Agrees } else { untested });
        }
        verdicts.into_iter().collect()
    }

    /// `None` if its signature has changed.
    fn judge_function(&self, root: Symbol) -> Option<Verdict> {
        let (old, new) = (self.old, self.new);
        let bodies = [old.body(root)?, new.body(root)?];
        if !have_one_signature(bodies[0], bodies[1]) {
            return None;
        }
        let mut changes = Changes::new(old, bodies, self.promises(root));
        changes.include_uses(bodies[0], |symbol| self.changed.contains(&symbol));
        let entered = &self.changed | &changes.used_callees;
        let setup = Setup { old, new, root, changes: &changes, entered: Some(&entered), owns_statics: false };
        let verdict = compare(setup, self.effort, &mut Vec::new());
        if !matches!(verdict, Verdict::Wrong(_)) {
            return Some(verdict);
        }
        Some(match compare(Setup { owns_statics: true, ..setup }, self.effort, &mut Vec::new()) {
            Verdict::Wrong(fault) => Verdict::Wrong(fault),
            _ => Verdict::Unjudged("differs unless the pass knew all uses of the static variables"),
        })
    }
}
