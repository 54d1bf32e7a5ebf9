//! Runs each step over a listing under the eyes of the watcher, and of the checks that `--verify-each` asks for.

use crate::error::Fault;
use crate::proof::{Flaw, Provable, Witness};
use crate::unit::Unit;
use crate::{MACHINE_STEPS, Printing};
use gantry_ir::SymbolId;

/// A listing that can be printed and checked.
pub trait Watched: Provable {
    fn print(&self, unit: &Unit) -> String;

    fn print_inst(&self, inst: &Self::Inst, unit: &Unit) -> String;

    /// Checks what must hold after every step.
    fn verify(&self) -> Result<(), Flaw>;

    /// Lets a test damage it at the end of a step.
    #[cfg(test)]
    fn sabotage(&mut self, step: &str);

    fn describe(&self, Flaw { block, index, message }: Flaw, unit: &Unit) -> String {
        match self.insts_of(block).get(index) {
            Some(inst) => format!("{message}, at '{}' in {block}", self.print_inst(inst, unit)),
            None => format!("{message}, at the end of {block}"),
        }
    }
}

/// Those of one function.
#[derive(Clone, Copy)]
pub struct Steps<'a> {
    pub unit: &'a Unit<'a>,
    pub id: SymbolId,
}

/// A step that is under way.
pub struct Step<'a, L: Watched> {
    steps: Steps<'a>,
    name: &'static str,
    printing: Printing,
    witness: Option<Witness<L>>,
}

impl<'a> Steps<'a> {
    /// Runs a pass that bisection may skip.
    pub fn pass<L: Watched>(self, name: &'static str, listing: &mut L, pass: impl FnOnce(&mut L)) -> Result<(), Fault> {
        let Some(step) = self.begin_optional(name, &*listing) else { return Ok(()) };
        pass(listing);
        step.end(listing)
    }

    pub fn begin_optional<L: Watched>(self, name: &'static str, listing: &L) -> Option<Step<'a, L>> {
        self.begin(name, Some(listing), true)
    }

    /// There is no listing before the step that makes it.
    pub fn begin_required<L: Watched>(self, name: &'static str, listing: Option<&L>) -> Step<'a, L> {
        self.begin(name, listing, false).expect("only an optional step is skipped")
    }

    fn begin<L: Watched>(self, name: &'static str, listing: Option<&L>, is_optional: bool) -> Option<Step<'a, L>> {
        debug_assert!(MACHINE_STEPS.contains(&name));
        let printing = match self.unit.watcher {
            Some(watcher) => watcher.begin(name, self.function(), is_optional)?,
            None => Printing::default(),
        };
        let step = Step { steps: self, name, printing, witness: None };
        if let Some(listing) = listing.filter(|_| printing.before) {
            step.print("before", listing);
        }
        Some(step)
    }

    fn function(self) -> &'a str {
        self.unit.module.symbols[self.id].name()
    }
}

impl<L: Watched> Step<'_, L> {
    /// Promises that from here to its end the step changes only where values are kept.
    pub fn moves_only_values(&mut self, listing: &mut L) {
        self.witness = self.steps.unit.options.verify.then(|| Witness::new(listing));
    }

    pub fn end(self, listing: &mut L) -> Result<(), Fault> {
        #[cfg(test)]
        listing.sabotage(self.name);
        if self.printing.after {
            self.print("after", listing);
        }
        if !self.steps.unit.options.verify {
            return Ok(());
        }
        let Step { steps, name, witness, .. } = self;
        let outcome = witness.map_or(Ok(()), |witness| witness.compare(listing)).and_then(|()| listing.verify());
        outcome.map_err(|flaw| {
            let flaw = listing.describe(flaw, steps.unit);
            let hint = format!("'--print-after={name} --filter-functions={}' shows it", steps.function());
            Fault::internal(format!("the machine code is not valid after '{name}': {flaw}\nnote: {hint}"))
        })
    }

    fn print(&self, when: &str, listing: &L) {
        let (unit, function) = (self.steps.unit, self.steps.function());
        if let Some(watcher) = unit.watcher {
            let text = listing.print(unit);
            watcher.log(&format!("; *** IR {when} {} on {function} ***\n{text}\n", self.name));
        }
    }
}
