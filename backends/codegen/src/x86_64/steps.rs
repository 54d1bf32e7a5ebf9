//! Runs each step over a listing under the eyes of the watcher, and of the checks that `--verify-each` asks for.

use super::Subject;
use super::check::{Witness, verify};
use super::listing::Listing;
use crate::error::Fault;
use crate::{MACHINE_STEPS, Printing};

/// A step that is under way.
pub struct Step<'a> {
    subject: Subject<'a>,
    name: &'static str,
    printing: Printing,
    witness: Option<Witness>,
}

impl<'a> Subject<'a> {
    /// Runs a pass that bisection may skip.
    pub fn pass(self, name: &'static str, listing: &mut Listing, pass: impl FnOnce(&mut Listing)) -> Result<(), Fault> {
        let Some(step) = self.begin_optional(name, listing) else { return Ok(()) };
        pass(listing);
        step.end(listing)
    }

    pub fn begin_optional(self, name: &'static str, listing: &Listing) -> Option<Step<'a>> {
        self.begin(name, Some(listing), true)
    }

    /// There is no listing before the step that makes it.
    pub fn begin_required(self, name: &'static str, listing: Option<&Listing>) -> Step<'a> {
        self.begin(name, listing, false).expect("only an optional step is skipped")
    }

    fn begin(self, name: &'static str, listing: Option<&Listing>, is_optional: bool) -> Option<Step<'a>> {
        debug_assert!(MACHINE_STEPS.contains(&name));
        let printing = match self.unit.watcher {
            Some(watcher) => watcher.begin(name, self.name(), is_optional)?,
            None => Printing::default(),
        };
        let step = Step { subject: self, name, printing, witness: None };
        if let Some(listing) = listing.filter(|_| printing.before) {
            step.print("before", listing);
        }
        Some(step)
    }

    fn name(self) -> &'a str {
        self.unit.module.symbols[self.id].name()
    }
}

impl Step<'_> {
    /// Promises that from here to its end the step changes only where values are kept.
    pub fn moves_only_values(&mut self, listing: &mut Listing) {
        self.witness = self.subject.unit.options.verify.then(|| Witness::new(listing));
    }

    pub fn end(self, listing: &mut Listing) -> Result<(), Fault> {
        #[cfg(test)]
        super::tests::sabotage(self.name, listing);
        if self.printing.after {
            self.print("after", listing);
        }
        if !self.subject.unit.options.verify {
            return Ok(());
        }
        let Step { subject, name, witness, .. } = self;
        let outcome = witness.map_or(Ok(()), |witness| witness.compare(listing)).and_then(|()| verify(listing));
        outcome.map_err(|flaw| {
            let flaw = flaw.describe(listing, subject.unit.object);
            let hint = format!("'--print-after={name} --filter-functions={}' shows it", subject.name());
            Fault::internal(format!("the machine code is not valid after '{name}': {flaw}\nnote: {hint}"))
        })
    }

    fn print(&self, when: &str, listing: &Listing) {
        let (unit, function) = (self.subject.unit, self.subject.name());
        if let Some(watcher) = unit.watcher {
            let text = listing.text(unit.object);
            watcher.log(&format!("; *** IR {when} {} on {function} ***\n{text}\n", self.name));
        }
    }
}
