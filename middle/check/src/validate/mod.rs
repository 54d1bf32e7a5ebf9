//! Judges what a pass has done.
//!
//! A search first takes the functions that are called for unknown ones, which is quick and reaches most code. A pass may
//! know better, so a difference that involves one counts only if it remains when their bodies run too.

mod changes;
mod module;
mod report;
mod search;

pub(crate) use changes::Changes;
pub use module::Snapshot;
pub use report::Fault;

use crate::machine::Setup;
use crate::mix;
use crate::program::{Bodies, Program};
use gantry_edit::function::Func;
use gantry_edit::symbols::Symbols;
use gantry_edit::unit::Unit;
use gantry_edit::work::Work;
use gantry_ir as ir;
use gantry_plugin_abi::FunctionFlags;
use search::{Finding, Search, reachable_variables};

/// How many times the usual effort goes into confirming a difference, which is rarely needed.
const EFFORT_TO_CONFIRM: u32 = 8;

pub enum Verdict {
    /// Some inputs reached the change, and none showed a difference.
    Agrees,
    /// No input showed anything. The reason follows "it", the function.
    Unjudged(&'static str),
    Wrong(Box<Fault>),
}

/// A function as it is before a function pass.
pub struct Earlier {
    func: Func,
    symbol: ir::Symbol,
}

impl Earlier {
    pub fn of(unit: &Unit, work: &Work) -> Earlier {
        Earlier { func: work.function().clone(), symbol: work.symbols(unit).get(work.symbol).clone() }
    }

    pub fn is_current(&self, unit: &Unit, work: &Work) -> bool {
        let flags = work.symbols(unit).get(work.symbol).function_flags();
        self.func.view.edits == work.function().view.edits && self.symbol.function_flags() == flags
    }

    /// Compares it with what the pass has made of it. `None` if nothing changed that bears on its meaning.
    pub fn judge(&self, unit: &Unit, work: &Work, effort: u32) -> Option<Verdict> {
        let (root, symbols) = (work.symbol, work.symbols(unit));
        let promises = changes::gained_promises(self.symbol.function_flags(), symbols.get(root).function_flags());
        if self.func.view.edits == work.function().view.edits && promises == FunctionFlags::EMPTY {
            return None;
        }
        let old_symbols = Symbols { own: Some((root, &self.symbol)), ..symbols };
        let old = Program { symbols: old_symbols, bodies: Bodies::Unit(unit, Some(&self.func)) };
        let new = Program { symbols, bodies: Bodies::Unit(unit, Some(work.function())) };
        if !have_one_signature(&self.func, work.function()) {
            return Some(Verdict::Unjudged("has another signature"));
        }
        let changes = Changes::new(old, [&self.func, work.function()], promises);
        let entered = Some(&changes.used_callees);
        Some(compare(Setup { old, new, root, changes: &changes, entered, owns_statics: false }, effort))
    }
}

fn have_one_signature(old: &Func, new: &Func) -> bool {
    let ((_, old_params, old_results), (_, params, results)) =
        (old.signature(old.view.signature), new.signature(new.view.signature));
    (old_params, old_results) == (params, results)
}

fn compare(setup: Setup, effort: u32) -> Verdict {
    let (Some(old), Some(new)) = (setup.old.body(setup.root), setup.new.body(setup.root)) else {
        return Verdict::Unjudged("has no body");
    };
    let size = old.view.size.max(new.view.size);
    // Each pass meets other inputs, and none depends on the order in which functions come.
    let seed = setup.old.name(setup.root).bytes().map(u64::from).fold(mix(old.view.edits, size.into()), mix);
    let variables = reachable_variables(setup);
    let tape = match Search::new(setup, old, &variables, seed).run(size, effort, Vec::new()) {
        Finding::Verdict(verdict) => return verdict,
        Finding::Suspicion(tape) => tape,
    };
    let thorough = Search::new(Setup { entered: None, ..setup }, old, &variables, seed);
    match thorough.run(size, effort.saturating_mul(EFFORT_TO_CONFIRM), tape) {
        Finding::Verdict(Verdict::Wrong(fault)) => Verdict::Wrong(fault),
        _ => Verdict::Unjudged("differs unless the pass knew what its callees do"),
    }
}
