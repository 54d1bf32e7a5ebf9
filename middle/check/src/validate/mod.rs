//! Judges what a pass has done.
//!
//! A search first takes the functions that are called for unknown ones, which is quick and reaches most code. A pass may
//! know better, so a difference that involves one counts only if it remains when their bodies run too.

mod changes;
mod module;
mod report;
mod search;
mod tapes;

pub(crate) use changes::Changes;
pub use module::Snapshot;
pub use report::Fault;

use crate::inputs::Tape;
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
use tapes::Tapes;

/// How many times the usual effort goes into confirming a difference, which is rarely needed.
const EFFORT_TO_CONFIRM: u32 = 8;

/// How hard to look.
#[derive(Clone, Copy)]
pub struct Effort {
    pub factor: u32,
    /// Whether the pass is a user's. It is the likelier to be wrong, and is one pass among dozens.
    pub is_suspect: bool,
}

impl Effort {
    /// A suspect pass gets the most in the smallest functions, where runs are cheap and edge values reach the change.
    fn for_size(self, instructions: u32) -> u32 {
        let extra = if self.is_suspect { (800 / instructions.max(1)).clamp(8, 64) } else { 1 };
        self.factor.saturating_mul(extra)
    }
}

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
    /// Those that led furthest into it after the passes before.
    tapes: Vec<Tape>,
}

impl Earlier {
    /// Copies the function, unless the `last` copy is still right.
    pub fn of(unit: &Unit, work: &Work, last: Option<Earlier>) -> Earlier {
        let (func, symbol) = (work.function(), work.symbols(unit).get(work.symbol));
        match last {
            Some(last)
                if last.func.view.edits == func.view.edits
                    && last.symbol.function_flags() == symbol.function_flags() =>
            {
                last
            }
            _ => Earlier {
                func: func.clone(),
                symbol: symbol.clone(),
                tapes: last.map(|last| last.tapes).unwrap_or_default(),
            },
        }
    }

    /// Compares it with what the pass has made of it. `None` if nothing changed that bears on its meaning.
    pub fn judge(&mut self, unit: &Unit, work: &Work, effort: Effort) -> Option<Verdict> {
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
        Some(compare(
            Setup { old, new, root, changes: &changes, entered, owns_statics: false },
            effort,
            &mut self.tapes,
        ))
    }
}

fn have_one_signature(old: &Func, new: &Func) -> bool {
    let ((_, old_params, old_results), (_, params, results)) =
        (old.signature(old.view.signature), new.signature(new.view.signature));
    (old_params, old_results) == (params, results)
}

/// Starts from some tapes, and leaves others in their place.
fn compare(setup: Setup, effort: Effort, heritage: &mut Vec<Tape>) -> Verdict {
    let (Some(old), Some(new)) = (setup.old.body(setup.root), setup.new.body(setup.root)) else {
        return Verdict::Unjudged("has no body");
    };
    let size = old.view.size.max(new.view.size);
    let effort = effort.for_size(size);
    // Each pass meets other inputs, and none depends on the order in which functions come.
    let seed = setup.old.name(setup.root).bytes().map(u64::from).fold(mix(old.view.edits, size.into()), mix);
    let variables = reachable_variables(setup);
    let mut tapes = Tapes::new(old, seed, std::mem::take(heritage));
    let finding = Search::new(setup, &variables, &mut tapes, size, effort).run();
    *heritage = tapes.bequeath();
    let tape = match finding {
        Finding::Verdict(verdict) => return verdict,
        Finding::Suspicion(tape) => tape,
    };
    let (thorough, mut tapes) = (Setup { entered: None, ..setup }, Tapes::new(old, seed, vec![tape]));
    match Search::new(thorough, &variables, &mut tapes, size, effort.saturating_mul(EFFORT_TO_CONFIRM)).run() {
        Finding::Verdict(Verdict::Wrong(fault)) => Verdict::Wrong(fault),
        _ => Verdict::Unjudged("differs unless the pass knew what its callees do"),
    }
}
