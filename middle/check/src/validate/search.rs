//! Looks for inputs that tell two versions of a function apart.

use super::Verdict;
use super::report::Fault;
use super::tapes::Tapes;
use crate::Stop;
use crate::inputs::{Chooser, Tape};
use crate::machine::{Machine, Setup, Side, Trace, Workspace};
use gantry_plugin_abi::{DataFlags, FunctionFlags, Symbol};

// Fuel is counted in instructions. These are the parts of a search's budget at an effort of 1.
const BUDGET: i64 = 2000;
const BUDGET_PER_INSTRUCTION: i64 = 20;
/// What starting a run costs.
const FUEL_TO_START: i64 = 30;
/// The most for one run, beside the function's size. It doubles while nearly all runs use it up.
const USUAL_FUEL: i64 = 500;
/// While nothing has tested the change, the search may take this many budgets.
const PERSISTENCE: i64 = 4;
/// A new run does not end if it takes this many times as long as the old one, and this much more.
const MOST_SLOWDOWN: i64 = 100;
const MOST_DELAY: i64 = 200_000;
/// How many further runs may look for a shorter example of a fault.
const RUNS_TO_SHORTEN: u32 = 300;

pub enum Finding {
    Verdict(Verdict),
    /// There is a difference on this tape, which the bodies of callees may yet explain.
    Suspicion(Tape),
}

pub struct Search<'a, 't> {
    setup: Setup<'a>,
    variables: &'a [Symbol],
    tapes: &'t mut Tapes,
    trace: Trace,
    space: Workspace,
    budget: i64,
    spent: i64,
    usual_fuel: i64,
    fuel_per_run: i64,
    /// Rises with each run that uses up its fuel, and falls with any other.
    lack_of_fuel: i32,
    agreements: u32,
    /// Why the last run that reached a change showed nothing.
    obstacle: Option<&'static str>,
    /// Whether a made-up result has led to a difference, so that the runs that agree do so by chance.
    agrees_by_chance: bool,
}

enum Trial {
    /// Whether the run took any input, without which all runs are alike.
    NoFault {
        has_inputs: bool,
    },
    Fault(Box<Fault>, Tape),
}

/// The variables of a function that a pointer from outside may lead to as well.
pub fn reachable_variables(setup: Setup) -> Vec<Symbol> {
    let is_reachable = |symbol: Symbol| {
        let data = setup.new.symbols.get(symbol).data();
        let is_own = setup.owns_statics && setup.new.is_hidden(symbol);
        let keeps_size = setup.old.symbols.get(symbol).data().map(|old| old.size) == data.map(|new| new.size);
        !is_own
            && keeps_size
            && data.is_some_and(|data| !data.flags.intersects(DataFlags::READ_ONLY | DataFlags::UNADDRESSED))
    };
    let mut variables: Vec<Symbol> =
        setup.changes.old_references.iter().copied().filter(|&at| is_reachable(at)).collect();
    variables.sort_unstable();
    variables
}

impl<'a, 't> Search<'a, 't> {
    /// `size` counts the function's instructions.
    pub fn new(
        setup: Setup<'a>,
        variables: &'a [Symbol],
        tapes: &'t mut Tapes,
        size: u32,
        effort: u32,
    ) -> Search<'a, 't> {
        let usual_fuel = (USUAL_FUEL + i64::from(size.min(2000))) * i64::from(effort.isqrt());
        Search {
            setup,
            variables,
            tapes,
            trace: Trace::default(),
            space: Workspace::default(),
            budget: (BUDGET + BUDGET_PER_INSTRUCTION * i64::from(size)) * i64::from(effort),
            spent: 0,
            usual_fuel,
            fuel_per_run: usual_fuel,
            lack_of_fuel: 0,
            agreements: 0,
            obstacle: None,
            agrees_by_chance: false,
        }
    }

    pub fn run(mut self) -> Finding {
        while self.spent < if self.agreements == 0 { PERSISTENCE * self.budget } else { self.budget } {
            match self.try_next() {
                Trial::Fault(_, tape) if self.trace.skips_body => return Finding::Suspicion(tape),
                Trial::Fault(fault, _) => return Finding::Verdict(Verdict::Wrong(self.shorten(fault))),
                Trial::NoFault { has_inputs: false } => break,
                Trial::NoFault { has_inputs: true } => {}
            }
        }
        Finding::Verdict(match self.agreements {
            0 => Verdict::Unjudged(self.obstacle.unwrap_or("does not reach the change on any input that was tried")),
            _ if self.agrees_by_chance => Verdict::Unjudged("uses the result of a function that the pass added"),
            _ => Verdict::Agrees,
        })
    }

    fn shorten(&mut self, mut shortest: Box<Fault>) -> Box<Fault> {
        let limit = self.spent + PERSISTENCE * self.budget;
        for _ in 0..RUNS_TO_SHORTEN {
            match self.try_next() {
                Trial::Fault(fault, _) if !self.trace.skips_body && fault.obscurity() < shortest.obscurity() => {
                    shortest = fault
                }
                _ if self.spent > limit => break,
                _ => {}
            }
        }
        shortest
    }

    fn try_next(&mut self) -> Trial {
        let (setup, tape, seed) = (self.setup, self.tapes.next(), self.tapes.seed());
        let is_fast = setup.old.flags(setup.root).contains(FunctionFlags::FAST_MATH);
        let mut chooser = Chooser::new(tape, seed, self.variables, &setup.changes.constants, is_fast);
        self.trace.clear();
        let mut old = Machine::new(setup, Side::Old, &mut self.trace, &mut chooser, &mut self.space, self.fuel_per_run);
        let end = old.run();
        let used = self.fuel_per_run - old.fuel;
        self.spent += FUEL_TO_START + used;
        chooser.tape.truncate(chooser.used);
        self.tapes.keep_if_novel(&chooser.tape, &self.trace.visits, setup.changes);

        let may_go_further = matches!(end, Stop::OutOfFuel) && !self.trace.tests_change();
        self.adapt_fuel(may_go_further, used);
        if !self.trace.tests_change() {
            self.note_obstacle(&end);
        } else if let Some(fault) = self.run_new(&mut chooser, used) {
            return Trial::Fault(fault, chooser.tape);
        }
        Trial::NoFault { has_inputs: chooser.used > 1 || may_go_further }
    }

    /// A loop with a large constant count needs more fuel. One whose count is an input only needs another input.
    fn adapt_fuel(&mut self, lacked_fuel: bool, used: i64) {
        self.lack_of_fuel += if lacked_fuel { 1 } else { -3 };
        let wanted = match lacked_fuel {
            true if self.lack_of_fuel > 2 => 2 * self.fuel_per_run,
            true => self.usual_fuel,
            false => 2 * used,
        };
        self.fuel_per_run = wanted.clamp(self.usual_fuel, self.usual_fuel.max(2 * self.budget));
    }

    fn note_obstacle(&mut self, end: &Stop) {
        if self.trace.first_change.is_some() || !end.is_undefined() {
            self.obstacle = end.deed().or(self.obstacle);
        }
    }

    fn run_new(&mut self, chooser: &mut Chooser<'a>, old_fuel: i64) -> Option<Box<Fault>> {
        let fuel = MOST_SLOWDOWN * old_fuel + MOST_DELAY;
        let mut new = Machine::new(self.setup, Side::New, &mut self.trace, chooser, &mut self.space, fuel);
        let end = new.run();
        self.spent += FUEL_TO_START + fuel - new.fuel;
        let (time, position, broken) = (new.time(), new.position(), new.broken);
        let (calls_added_function, reads_added_data) = (new.calls_added_function, new.reads_added_data);
        self.agrees_by_chance |= new.uses_added_result && !matches!(end, Stop::Finished);
        let excuse = match end {
            Stop::Finished if time == self.trace.binding_events => {
                self.agreements += 1;
                return None;
            }
            Stop::Doubtful(deed) => Some(deed),
            // Entering the function that was added may yet show what it does.
            _ if calls_added_function && !self.trace.skips_body => Some("calls a function that the pass added"),
            _ if reads_added_data && !matches!(end, Stop::Differs { .. }) => {
                Some("depends on data that the pass added")
            }
            _ if self.trace.makes_rewritten_call => Some("has a call that the pass knows and the interpreter does not"),
            _ => (!self.agrees_with_itself(chooser, fuel)).then_some("depends on what the IR leaves open"),
        };
        if excuse.is_some() {
            self.obstacle = excuse;
            return None;
        }
        Some(Box::new(Fault::new(self.setup, &self.trace, end, time, position, broken)))
    }

    fn agrees_with_itself(&mut self, chooser: &mut Chooser<'a>, fuel: i64) -> bool {
        let mut again = Machine::new(self.setup, Side::OldAgain, &mut self.trace, chooser, &mut self.space, fuel);
        let end = again.run();
        self.spent += fuel - again.fuel;
        matches!(end, Stop::Finished)
    }
}
