//! `--validate-passes`: has each run of a pass judged, and keeps the count.

use crate::pipeline::{PassStep, Pipeline};
use gantry_check::validate::{Earlier, Effort, Snapshot, Verdict};
use gantry_edit::Checked;
use gantry_edit::unit::Unit;
use gantry_edit::work::Work;
use gantry_plugin_abi::{PassFlags, Symbol};
use gantry_report::Output;
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What `-Rpass-missed=` calls the validator.
const NAME: &str = "validate-passes";
/// Starts the note by which `gantry blame` knows a false promise.
pub const FALSE_PROMISE: &str = "note: the pass made a false promise";

pub struct Validator<'a> {
    pipeline: &'a Pipeline,
    counts: Mutex<BTreeMap<Symbol, Counts>>,
}

/// Of the changes to one function.
#[derive(Default)]
struct Counts {
    agreeing: usize,
    unjudged: usize,
}

impl<'a> Validator<'a> {
    pub fn new(pipeline: &'a Pipeline) -> Validator<'a> {
        Validator { pipeline, counts: Mutex::default() }
    }

    fn counts(&self) -> MutexGuard<'_, BTreeMap<Symbol, Counts>> {
        self.counts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the step is not validated.
    pub fn effort(&self, step: &PassStep) -> Option<Effort> {
        let (options, pass) = (&self.pipeline.options, &step.pass);
        let factor = options.validation_effort?.get();
        let is_exempt = pass.flags.contains(PassFlags::CHANGES_BEHAVIOR) || options.unvalidated.contains(&pass.name);
        (!is_exempt).then_some(Effort { factor, is_suspect: !pass.is_standard() })
    }

    fn is_chosen(&self, unit: &Unit, function: Symbol) -> bool {
        let filter = &self.pipeline.options.filter_functions;
        filter.is_empty() || filter.iter().any(|name| name == unit.symbol(function).name())
    }

    /// Makes `earlier` a copy of the function, unless it still is one.
    pub fn prepare(&self, step: &PassStep, unit: &Unit, work: &Work, earlier: &mut Option<Earlier>) {
        let is_validated = self.effort(step).is_some() && self.is_chosen(unit, work.symbol);
        *earlier = is_validated.then(|| Earlier::of(unit, work, earlier.take()));
    }

    pub fn judge_function(
        &self,
        step: &PassStep,
        unit: &Unit,
        work: &Work,
        earlier: &mut Earlier,
        output: &mut Output,
    ) -> Checked {
        let verdict = self.effort(step).and_then(|effort| earlier.judge(unit, work, effort));
        verdict.map_or(Ok(()), |verdict| self.accept(step, unit, work.symbol, verdict, output))
    }

    pub fn judge_module(&self, step: &PassStep, unit: &Unit, snapshot: &Snapshot, output: &mut Output) -> Checked {
        let verdicts = self.effort(step).map(|effort| snapshot.judge(unit, effort)).unwrap_or_default();
        let mut chosen = verdicts.into_iter().filter(|&(function, _)| self.is_chosen(unit, function));
        chosen.try_for_each(|(function, verdict)| self.accept(step, unit, function, verdict, output))
    }

    fn accept(&self, step: &PassStep, unit: &Unit, function: Symbol, verdict: Verdict, output: &mut Output) -> Checked {
        let (symbol, pass) = (unit.symbol(function), &step.pass);
        let name = symbol.name();
        match verdict {
            Verdict::Agrees => self.counts().entry(function).or_default().agreeing += 1,
            Verdict::Unjudged(reason) => {
                self.counts().entry(function).or_default().unjudged += 1;
                let place = unit.location(symbol.position).unwrap_or_else(|| unit.module.source_name.clone());
                let message = format!("cannot judge what '{}' did to '{name}', which {reason}", pass.name);
                output.log.extend(self.pipeline.missed_remark(NAME, &place, &message));
            }
            Verdict::Wrong(fault) => {
                let mut message = format!("{}: {fault}", pass.culprit("changed the meaning", Some(name)));
                message.extend(unit.location(fault.position).map(|place| format!("\nnote: that code is from {place}")));
                if fault.is_false_promise {
                    message += &format!("\n{FALSE_PROMISE}, which a later pass may rely on");
                } else if !pass.is_standard() {
                    message += &format!("\nnote: if the pass is meant to, add '--no-validate={}'", pass.name);
                }
                return Err(format!("{message}\nnote: '--print-changed --filter-functions={name}' shows the change"));
            }
        }
        Ok(())
    }

    /// A line for the end of a module's passes.
    pub fn summary(&self, unit: &Unit) -> Option<String> {
        self.pipeline.options.validation_effort?;
        let counts = self.counts();
        let total = |count: fn(&Counts) -> usize| counts.values().map(count).sum::<usize>();
        let changes = amount(total(|counts| counts.agreeing + counts.unjudged), "change");
        let unjudged = amount(total(|counts| counts.unjudged), "change");
        let doubted = amount(total(|counts| (counts.unjudged > 0).into()), "function");
        let (source, functions) = (&unit.module.source_name, amount(counts.len(), "function"));
        Some(format!("{source}: note: no fault in {changes} to {functions}; could not judge {unjudged} to {doubted}\n"))
    }
}

fn amount(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
