//! Runs a pipeline on a module.
//!
//! Functions go through a group of passes in waves. Those of one wave are out of the unit, and unseen by each other,
//! while the rest stand still and can be read. Waves, and the order in which their results are gathered, depend only on
//! the module and the pipeline, so the number of threads cannot show.

use crate::boundary::State;
use crate::pipeline::{EGRAPH, Group, PassStep, Phase, Pipeline, Stage, Step, for_each_pass};
use crate::scope::{Rights, Scope};
use crate::validator::Validator;
use crate::watcher::{Subject, Watcher};
use gantry_check::validate::{Earlier, Snapshot};
use gantry_edit::analysis::{Cache, CallGraph};
use gantry_edit::function::Func;
use gantry_edit::parallel::largest_first;
use gantry_edit::unit::Unit;
use gantry_edit::work::Work;
use gantry_edit::{Checked, Error, required};
use gantry_ir as ir;
use gantry_ir::numbers::symbol_id;
use gantry_plugin_abi::Symbol;
use gantry_report::{Output, Record};
use rayon::prelude::*;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// What the passes need from the rest of the compiler.
pub struct Services<'a> {
    /// Runs Cranelift's e-graph on a function.
    pub egraph: &'a (dyn Fn(&mut ir::Body, ir::FunctionFlags) -> Result<(), String> + Sync),
    /// Shows remarks and printed IR, which come in a fixed order and end in a line break.
    pub log: &'a (dyn Fn(&str) + Sync),
}

impl Pipeline {
    /// After an error the module is of no further use.
    pub fn run(
        &self,
        module: &mut ir::Module,
        phases: &[Phase],
        record: &Record,
        services: &Services,
    ) -> Result<(), Error> {
        record.phase("run passes", || self.run_stages(module, phases, record, services))
    }

    fn run_stages(
        &self,
        module: &mut ir::Module,
        phases: &[Phase],
        record: &Record,
        services: &Services,
    ) -> Result<(), Error> {
        let stages: Vec<&Stage> = phases.iter().flat_map(|&phase| &self.stages[phase as usize]).collect();
        let is_last = phases.contains(&Phase::AfterLink);
        let states = (0..self.step_count).map(|_| Mutex::default()).collect();
        let (watcher, validator) = (Watcher::new(self, record, services.log), Validator::new(self));
        let manager = Manager { pipeline: self, services, watcher, validator, states };
        if let Some(debug) = &mut module.debug {
            debug.slots_are_current &= !self.optimizes;
        }
        let mut unit = Unit::new(module);
        let needs_all = !stages.is_empty() || manager.watcher.follows_text() || self.options.verify_each;
        record.phase("import", || {
            if needs_all { unit.import(|_, _| true) } else { required::import_affected(&mut unit) }
        })?;
        if self.options.verify_each {
            for func in unit.functions().into_iter().filter_map(|symbol| unit.function(symbol)) {
                func.verify().map_err(|reason| unit.invalid(func.view.symbol, &reason))?;
            }
        }
        manager.watcher.start(&unit);
        if phases.contains(&Phase::BeforeLink) {
            manager.run_required(&mut unit, required::ALWAYS_INLINE, |unit| {
                required::inline_always(unit)?;
                required::answer_allocation_sizes(unit);
                Ok(())
            })?;
        }
        for stage in stages {
            match stage {
                Stage::Module(step) => manager.run_module_pass(&mut unit, step),
                Stage::Functions(group) => manager.run_group(&mut unit, group),
            }?;
        }
        manager.validator.summary(&unit).inspect(|summary| (services.log)(summary));
        if is_last && !self.options.emits_ir {
            manager.run_required(&mut unit, required::ANSWER_QUERIES, required::answer_queries)?;
        }
        manager.export(&mut unit, is_last && self.ends_with_egraph)
    }
}

struct Manager<'a> {
    pipeline: &'a Pipeline,
    services: &'a Services<'a>,
    watcher: Watcher<'a>,
    validator: Validator<'a>,
    /// For each step, the states that no thread is using.
    states: Vec<Mutex<Vec<State>>>,
}

/// One function's way through a group.
struct Job {
    work: Work,
    /// What the validator compares the function with.
    earlier: Option<Earlier>,
    output: Output,
    result: Checked,
}

impl Manager<'_> {
    fn idle_states(&self, step: &PassStep) -> MutexGuard<'_, Vec<State>> {
        self.states[step.index].lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn verifies(&self, step: &PassStep) -> bool {
        let options = &self.pipeline.options;
        // The interpreter trusts what it runs to be valid.
        options.verify_each || options.validation_effort.is_some() || !step.pass.is_standard() || !step.hooks.is_empty()
    }

    /// Bisection numbers the runs as they come, so it needs them to come in order.
    fn may_use_threads(&self) -> bool {
        !self.watcher.bisects()
    }

    fn run_required(&self, unit: &mut Unit, name: &str, step: fn(&mut Unit) -> Result<(), Error>) -> Result<(), Error> {
        let mut output = self.watcher.output();
        let watch = self.watcher.begin_required(name, &Subject::Module(unit), &mut output);
        let result = step(unit);
        unit.settle_variables();
        watch.end(&Subject::Module(unit), &mut output);
        self.watcher.flush(output);
        result
    }

    fn run_module_pass(&self, unit: &mut Unit, step: &PassStep) -> Result<(), Error> {
        let mut output = self.watcher.output();
        let mut result = Ok(());
        if let Some(watch) = self.watcher.begin_pass(&step.pass, &Subject::Module(unit), &mut output) {
            let snapshot = self.validator.effort(step).map(|_| Snapshot::of(unit));
            let callbacks = step.pass.callbacks;
            result = self.with_module(unit, step, &mut output, |scope| {
                let state = callbacks.create(scope);
                callbacks.run(scope, state);
                callbacks.finish(scope, state);
            });
            watch.end(&Subject::Module(unit), &mut output);
            result = result.and_then(|()| self.validate_module(unit, step, snapshot, &mut output));
        }
        self.watcher.flush(output);
        result
    }

    fn validate_module(
        &self,
        unit: &Unit,
        step: &PassStep,
        snapshot: Option<Snapshot>,
        output: &mut Output,
    ) -> Result<(), Error> {
        Ok(snapshot.map_or(Ok(()), |snapshot| self.validator.judge_module(step, unit, &snapshot, output))?)
    }

    /// Calls a plugin with the right to edit anything, and verifies what it edited.
    fn with_module(
        &self,
        unit: &mut Unit,
        step: &PassStep,
        output: &mut Output,
        call: impl FnOnce(&mut Scope),
    ) -> Result<(), Error> {
        let edits = |unit: &Unit, symbol| unit.function(symbol).map(|func| func.view.edits);
        let before: Option<Vec<_>> =
            self.verifies(step).then(|| unit.all_symbols().map(|symbol| edits(unit, symbol)).collect());
        let pipeline = self.pipeline;
        call(&mut Scope { pipeline, step, output, rights: Rights::Module(unit), graph: Some(&OnceLock::new()) });
        unit.settle_variables();
        let Some(before) = before else { return Ok(()) };
        let changed: Vec<_> =
            unit.all_symbols().filter(|&symbol| before.get(symbol.index()) != Some(&edits(unit, symbol))).collect();
        let check = |&symbol: &Symbol| verify_after(step, unit.function(symbol)?, unit).err();
        if let Some(error) = changed.par_iter().find_map_first(check) {
            return Err(error.into());
        }
        // Code generation defines the labels.
        let is_label = |symbol: Symbol| matches!(unit.symbol(symbol).kind, gantry_ir::SymbolKind::Label { .. });
        let removed =
            |symbol: Symbol| unit.symbol(symbol).linkage.is_local() && !unit.is_defined(symbol) && !is_label(symbol);
        let mut dangling = None;
        for user in unit.all_symbols() {
            unit.for_each_reference(user, |to, _| dangling = dangling.or(removed(to).then_some([user, to])));
        }
        dangling.map(|pair| pair.map(|symbol| unit.symbol(symbol).name())).map_or(Ok(()), |[user, to]| {
            let culprit = step.pass.culprit("left invalid IR", None);
            Err(format!("{culprit}: '{user}' refers to '{to}', which is local and has no definition").into())
        })
    }

    fn run_group(&self, unit: &mut Unit, group: &Group) -> Result<(), Error> {
        let graph = OnceLock::new();
        let waves = match (group.is_bottom_up, group.is_parallel) {
            (true, _) => graph.get_or_init(|| CallGraph::new(unit)).waves(),
            (false, true) => vec![unit.functions()],
            (false, false) => unit.functions().into_iter().map(|function| vec![function]).collect(),
        };
        for wave in waves {
            self.run_wave(unit, group, &wave, group.is_bottom_up.then_some(&graph))?;
        }
        let mut steps = Vec::new();
        for_each_pass(&group.steps, &mut |step| steps.push(step));
        steps.into_iter().try_for_each(|step| self.finish(unit, step))
    }

    fn run_wave(
        &self,
        unit: &mut Unit,
        group: &Group,
        wave: &[Symbol],
        graph: Option<&OnceLock<CallGraph>>,
    ) -> Result<(), Error> {
        let mut jobs = Vec::with_capacity(wave.len());
        for &symbol in wave {
            if !unit.symbol(symbol).function_flags().contains(ir::FunctionFlags::NAKED) {
                jobs.extend(unit.lend(symbol).map(|func| Job {
                    work: Work::new(func),
                    earlier: None,
                    output: self.watcher.output(),
                    result: Ok(()),
                }));
            }
        }
        let run = |unit: &Unit, job: &mut Job| {
            job.result = self.run_steps(unit, &group.steps, job, graph).map(drop);
            job.earlier = None;
            if job.result.is_ok() && job.work.function_mut().compact_if_sparse() {
                self.watcher.note_renumbering(&Subject::Function(unit, &job.work), &mut job.output);
            }
            job.work.function_mut().cache = Cache::default();
            job.work.function_mut().publish();
        };
        let first_added = unit.module.symbols.len();
        if !group.is_parallel {
            for job in &mut jobs {
                let first_added = unit.module.symbols.len();
                run(unit, job);
                job.work.commit_symbols(unit, first_added);
                self.watcher.flush(std::mem::replace(&mut job.output, self.watcher.output()));
                job.result.clone()?;
            }
        } else if self.may_use_threads() && !group.is_ordered {
            largest_first(&mut jobs, |job| job.work.function().view.size as usize, |job| run(unit, job));
        } else {
            jobs.iter_mut().for_each(|job| run(unit, job));
        }
        for Job { mut work, output, result, .. } in jobs {
            self.watcher.flush(output);
            result?;
            work.commit_symbols(unit, first_added);
            work.give_back(unit);
        }
        Ok(())
    }

    /// Says whether the steps changed the function.
    fn run_steps(
        &self,
        unit: &Unit,
        steps: &[Step],
        job: &mut Job,
        graph: Option<&OnceLock<CallGraph>>,
    ) -> Checked<bool> {
        let (mut any_changed, mut last_changed) = (false, false);
        let is_unoptimized = unit.symbol(job.work.symbol).function_flags().contains(ir::FunctionFlags::UNOPTIMIZED);
        for step in steps {
            last_changed = match step {
                Step::Note(_) | Step::AtLink(_) => continue,
                Step::Pass(step) if is_unoptimized && step.pass.is_standard() => false,
                Step::Egraph if is_unoptimized => false,
                Step::Pass(step) => self.run_function_pass(unit, step, job, graph)?,
                Step::Egraph => self.run_egraph(unit, job)?,
                Step::BottomUp(steps) => self.run_steps(unit, steps, job, graph)?,
                Step::IfChanged(steps) => last_changed && self.run_steps(unit, steps, job, graph)?,
                Step::UntilStable(limit, steps) => {
                    let mut rounds = 0;
                    while rounds < *limit && self.run_steps(unit, steps, job, graph)? {
                        rounds += 1;
                    }
                    rounds > 0
                }
            };
            any_changed |= last_changed;
        }
        Ok(any_changed)
    }

    fn run_function_pass(
        &self,
        unit: &Unit,
        step: &PassStep,
        job: &mut Job,
        graph: Option<&OnceLock<CallGraph>>,
    ) -> Checked<bool> {
        let Job { work, earlier, output, .. } = job;
        let Some(watch) = self.watcher.begin_pass(&step.pass, &Subject::Function(unit, work), output) else {
            return Ok(false);
        };
        if let Err(reason) = step.pass.plugin.check_readable(work.function()) {
            let culprit = step.pass.culprit("cannot run", Some(unit.symbol(work.symbol).name()));
            return Err(format!("{culprit}: {reason}"));
        }
        self.validator.prepare(step, unit, work, earlier);
        let edits = work.function().view.edits;
        let mut scope = Scope { pipeline: self.pipeline, step, output, rights: Rights::Function(unit, work), graph };
        let idle = self.idle_states(step).pop();
        let state = idle.unwrap_or_else(|| step.pass.callbacks.create(&mut scope));
        step.pass.callbacks.run(&mut scope, state);
        self.idle_states(step).push(state);
        watch.end(&Subject::Function(unit, work), output);

        let changed = work.function().view.edits != edits;
        if changed && self.verifies(step) {
            verify_after(step, work.function(), unit)?;
        }
        if let Some(earlier) = earlier {
            self.validator.judge_function(step, unit, work, earlier, output)?;
        }
        work.function_mut().settle_variables(unit.module);
        Ok(changed)
    }

    fn finish(&self, unit: &mut Unit, step: &PassStep) -> Result<(), Error> {
        let mut states = std::mem::take(&mut *self.idle_states(step));
        let (mut output, callbacks) = (self.watcher.output(), step.pass.callbacks);
        let finish = |scope: &mut Scope| {
            // A hook that makes what the pass's code refers to must not depend on there having been a function.
            if states.is_empty() {
                states.push(callbacks.create(scope));
            }
            states.into_iter().for_each(|state| callbacks.finish(scope, state));
        };
        // The hooks of the standard passes edit nothing.
        let snapshot =
            self.validator.effort(step).filter(|_| !step.pass.is_standard()).map(|_| Snapshot::of_code(unit));
        let result = self.with_module(unit, step, &mut output, finish);
        self.watcher.note_changes(&step.pass.name, unit, &mut output);
        let result = result.and_then(|()| self.validate_module(unit, step, snapshot, &mut output));
        self.watcher.flush(output);
        result
    }

    /// The e-graph in the middle of a pipeline, where the function has to come back into the tables.
    fn run_egraph(&self, unit: &Unit, Job { work, earlier, output, .. }: &mut Job) -> Checked<bool> {
        *earlier = None;
        let Some(watch) = self.watcher.begin(EGRAPH, &Subject::Function(unit, work), output) else { return Ok(false) };

        let mut body = finished_body(work.function_mut(), unit)?;
        (self.services.egraph)(&mut body, unit.symbol(work.symbol).function_flags())?;
        work.function_mut().replace_with(&body)?;
        watch.end(&Subject::Function(unit, work), output);
        Ok(true)
    }

    /// Gives the functions back to the module, by way of the e-graph if that is the last step.
    fn export(&self, unit: &mut Unit, with_egraph: bool) -> Result<(), Error> {
        struct Export {
            symbol: Symbol,
            func: Option<Box<Func>>,
            body: Checked<Option<Box<ir::Body>>>,
            output: Output,
        }
        let export = |symbol, func, body| Export { symbol, func, body: Ok(body), output: self.watcher.output() };
        let mut exports: Vec<_> =
            unit.take_functions().map(|func| export(func.view.symbol, Some(func), None)).collect();
        if with_egraph {
            let untouched =
                unit.all_symbols().filter_map(|symbol| Some((symbol, unit.module.bodies.take(symbol_id(symbol))?)));
            exports.extend(untouched.map(|(symbol, body)| export(symbol, None, Some(body))));
        }
        let run = |export: &mut Export| {
            if let Some(mut func) = export.func.take() {
                export.body = self
                    .watcher
                    .time("export", &mut export.output, || finished_body(&mut func, unit))
                    .map(|body| Some(Box::new(body)));
            }
            if let (Ok(Some(body)), true) = (&mut export.body, with_egraph)
                && let Err(reason) = self.run_final_egraph(unit, export.symbol, body, &mut export.output)
            {
                export.body = Err(reason);
            }
        };
        match self.may_use_threads() {
            true => largest_first(
                &mut exports,
                |export| export.func.as_ref().map_or(0, |func| func.view.size as usize),
                run,
            ),
            false => exports.iter_mut().for_each(run),
        }
        for Export { symbol, body, output, .. } in exports {
            self.watcher.flush(output);
            body?.into_iter().for_each(|body| unit.module.bodies.insert(symbol_id(symbol), body));
        }
        Ok(())
    }

    fn run_final_egraph(&self, unit: &Unit, symbol: Symbol, body: &mut ir::Body, output: &mut Output) -> Checked {
        let declared = unit.symbol(symbol);
        if declared.linkage != ir::Linkage::InlineOnly
            && !declared.function_flags().contains(ir::FunctionFlags::UNOPTIMIZED)
            && let Some(watch) = self.watcher.begin(EGRAPH, &Subject::Body(unit, symbol, body), output)
        {
            (self.services.egraph)(body, declared.function_flags())?;
            watch.end(&Subject::Body(unit, symbol, body), output);
        }
        Ok(())
    }
}

fn verify_after(step: &PassStep, func: &Func, unit: &Unit) -> Checked {
    func.verify().map_err(|reason| {
        let (function, pass) = (unit.symbol(func.view.symbol).name(), &step.pass);
        let culprit = pass.culprit("left invalid IR", Some(function));
        format!("{culprit}: {reason}\nnote: '--print-after={} --filter-functions={function}' shows it", pass.name)
    })
}

fn finished_body(func: &mut Func, unit: &Unit) -> Checked<ir::Body> {
    func.remove_unreachable_blocks();
    let explain = |reason: String| {
        format!("{}\nnote: '--verify-each' finds the pass at fault", unit.invalid(func.view.symbol, &reason))
    };
    func.check_structure().map_err(explain)?;
    Ok(func.export())
}
