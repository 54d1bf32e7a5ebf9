//! Watches each run of a pass: numbers it for bisection, times it, and prints or keeps the IR around it.

use crate::registry::Pass;
use crate::{Options, Pipeline};
use gantry_edit::unit::Unit;
use gantry_edit::work::Work;
use gantry_ir::numbers::symbol_id;
use gantry_report::{Output, Record, Snapshot, inline_declarations};

use gantry_ir as ir;
use gantry_plugin_abi::Symbol;
use similar::TextDiff;
use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A diff that takes longer to find is given in a coarser form.
const DIFF_TIME: Duration = Duration::from_secs(2);

pub struct Watcher<'a> {
    pipeline: &'a Pipeline,
    options: &'a Options,
    record: &'a Record,
    log: &'a (dyn Fn(&str) + Sync),
    texts: Mutex<Texts>,
}

/// Each function's count of edits and its text, when they were last compared.
type Texts = BTreeMap<Symbol, (Option<u64>, String)>;

/// What a pass runs on.
pub enum Subject<'a, 'm> {
    Module(&'a Unit<'m>),
    Function(&'a Unit<'m>, &'a Work),
    /// A function that has left the tables.
    Body(&'a Unit<'m>, Symbol, &'a ir::Body),
}

/// A run that is under way.
pub struct Watch<'a> {
    watcher: &'a Watcher<'a>,
    pass: &'a str,
    is_singled_out: bool,
    /// When it started, and the subject's size and version then.
    start: Option<(Duration, u64, u64)>,
}

impl<'m> Subject<'_, 'm> {
    fn unit(&self) -> &Unit<'m> {
        let (Subject::Module(unit) | Subject::Function(unit, _) | Subject::Body(unit, ..)) = self;
        unit
    }

    fn function(&self) -> Option<Symbol> {
        match self {
            Subject::Module(_) => None,
            Subject::Function(_, work) => Some(work.symbol),
            Subject::Body(_, symbol, _) => Some(*symbol),
        }
    }

    fn name(&self) -> Option<&str> {
        self.function().map(|function| self.unit().symbol(function).name())
    }

    /// How many instructions there are, and a number that edits change.
    fn measure(&self) -> (u64, u64) {
        match self {
            Subject::Function(_, work) => (work.function().view.size.into(), work.function().view.edits),
            Subject::Body(.., body) => (body.insts().count() as u64, body.func.dfg.num_insts() as u64),
            Subject::Module(unit) => {
                let functions = unit.all_symbols().filter_map(|symbol| unit.function(symbol));
                functions
                    .fold((0, 0), |(size, edits), func| (size + u64::from(func.view.size), edits + func.view.edits))
            }
        }
    }

    /// Empty for a function that has no body.
    fn function_text(&self, function: Symbol) -> String {
        match self {
            Subject::Module(unit) => {
                unit.function(function).map(|func| func.text(&unit.module.symbols)).unwrap_or_default()
            }
            Subject::Function(unit, work) => work.function().text(&work.symbols(unit).complete_table()),
            Subject::Body(unit, _, body) => ir::text::write_function(&unit.module.symbols, symbol_id(function), body),
        }
    }
}

impl Pipeline {
    pub(crate) fn bisects(&self) -> bool {
        self.options.bisect_limit.is_some() || self.options.bisect_print.is_some()
    }

    /// Gives a run the next number, and says whether that is the one to print. `None` if bisection skips it.
    pub(crate) fn number_run(&self, pass: &str, target: &str, log: &mut String) -> Option<bool> {
        let number = self.options.runs.fetch_add(1, Ordering::Relaxed) + 1;
        let limit = self.options.bisect_limit.and_then(|limit| u64::try_from(limit).ok());
        let runs = limit.is_none_or(|limit| number <= limit);
        *log += &format!("BISECT: {}running pass ({number}) {pass} on {target}\n", if runs { "" } else { "NOT " });
        runs.then_some(self.options.bisect_print == Some(number))
    }
}

impl<'a> Watcher<'a> {
    pub fn new(pipeline: &'a Pipeline, record: &'a Record, log: &'a (dyn Fn(&str) + Sync)) -> Watcher<'a> {
        Watcher { pipeline, options: &pipeline.options, record, log, texts: Mutex::default() }
    }

    pub fn output(&self) -> Output {
        self.record.output()
    }

    fn texts(&self) -> MutexGuard<'_, Texts> {
        self.texts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn flush(&self, output: Output) {
        if !output.log.is_empty() {
            (self.log)(&output.log);
        }
        self.record.add(output);
    }

    pub fn bisects(&self) -> bool {
        self.pipeline.bisects()
    }

    fn follows_changes(&self) -> bool {
        self.options.print_changed || self.record.keeps.history
    }

    pub fn follows_text(&self) -> bool {
        self.follows_changes() || !(self.options.print_before.is_empty() && self.options.print_after.is_empty())
    }

    /// The subject's functions that the filter lets through.
    fn chosen(&self, subject: &Subject) -> Vec<Symbol> {
        let (unit, filter) = (subject.unit(), &self.options.filter_functions);
        let mut functions = subject.function().map_or_else(|| unit.all_symbols().collect(), |function| vec![function]);
        functions.retain(|&function| {
            let symbol = unit.symbol(function);
            symbol.function().is_some() && (filter.is_empty() || filter.iter().any(|name| name == symbol.name()))
        });
        functions
    }

    /// Notes the functions as they are before any pass.
    pub fn start(&self, unit: &Unit) {
        if let Some(name) = self.options.filter_functions.first()
            && self.chosen(&Subject::Module(unit)).is_empty()
        {
            let hint = crate::suggestion(name, unit.module.symbols.iter().map(|(_, symbol)| symbol.name()));
            (self.log)(&format!(
                "{}: note: '--filter-functions=' names no function here{hint}\n",
                unit.module.source_name
            ));
        }
        if self.follows_changes() {
            self.record.set_sources(unit.module.source_name.clone(), unit.module.files.clone());
            let mut output = self.output();
            self.note_changes("input", unit, &mut output);
            self.record.add(output);
        }
    }

    /// `None` if bisection skips this run.
    pub fn begin_pass<'w>(&'w self, pass: &'w Pass, subject: &Subject, output: &mut Output) -> Option<Watch<'w>> {
        self.begin_run(&pass.name, pass.is_standard(), subject, output)
    }

    /// The same for a step of the host's.
    pub fn begin<'w>(&'w self, pass: &'w str, subject: &Subject, output: &mut Output) -> Option<Watch<'w>> {
        self.begin_run(pass, true, subject, output)
    }

    fn begin_run<'w>(
        &'w self,
        pass: &'w str,
        is_standard: bool,
        subject: &Subject,
        output: &mut Output,
    ) -> Option<Watch<'w>> {
        if !self.bisects() || (is_standard && self.options.bisects_users_passes) {
            return Some(self.watch(pass, false, subject, output));
        }
        let target = subject
            .name()
            .map_or_else(|| format!("module {}", subject.unit().module.source_name), |name| format!("function {name}"));
        let is_singled_out = self.pipeline.number_run(pass, &target, &mut output.log)?;
        Some(self.watch(pass, is_singled_out, subject, output))
    }

    /// For the steps that bisection may not skip.
    pub fn begin_required<'w>(&'w self, pass: &'w str, subject: &Subject, output: &mut Output) -> Watch<'w> {
        self.watch(pass, false, subject, output)
    }

    fn watch<'w>(&'w self, pass: &'w str, is_singled_out: bool, subject: &Subject, output: &mut Output) -> Watch<'w> {
        if is_singled_out || names(&self.options.print_before, pass) {
            self.print("before", pass, subject, output);
        }
        if let Subject::Body(..) = subject {
            self.note_renumbering(subject, output);
        }
        let start = (self.record.keeps.times() || self.follows_changes()).then(|| {
            let (size, version) = subject.measure();
            (self.record.elapsed(), size, version)
        });
        Watch { watcher: self, pass, is_singled_out, start }
    }

    /// Times work of the host's own.
    pub fn time<T>(&self, name: &str, output: &mut Output, work: impl FnOnce() -> T) -> T {
        let (start, result) = (self.record.keeps.times().then(|| self.record.elapsed()), work());
        output.runs.extend(start.map(|start| self.record.event(name, start)));
        result
    }

    fn print(&self, when: &str, pass: &str, subject: &Subject, output: &mut Output) {
        if let (Subject::Module(unit), true) = (subject, self.options.filter_functions.is_empty()) {
            output.log += &format!("; *** IR {when} {pass} on the module ***\n{}\n", unit.text());
            return;
        }
        for function in self.chosen(subject) {
            let (name, text) = (subject.unit().symbol(function).name(), subject.function_text(function));
            output.log.extend((!text.is_empty()).then(|| format!("; *** IR {when} {pass} on {name} ***\n{text}\n")));
        }
    }

    /// Keeps new numbers, which are the host's doing, out of the next pass's diff.
    pub fn note_renumbering(&self, subject: &Subject, output: &mut Output) {
        if self.follows_changes() {
            self.compare("renumber", subject, output, false);
        }
    }

    /// For changes that are made outside any run, as a finish hook's are.
    pub fn note_changes(&self, pass: &str, unit: &Unit, output: &mut Output) {
        if self.follows_changes() {
            self.compare(pass, &Subject::Module(unit), output, self.options.print_changed);
        }
    }

    fn compare(&self, pass: &str, subject: &Subject, output: &mut Output, prints: bool) {
        for function in self.chosen(subject) {
            let version = match subject {
                Subject::Module(unit) => Some(unit.function(function).map_or(0, |func| func.view.edits)),
                Subject::Function(..) => Some(subject.measure().1),
                Subject::Body(..) => None,
            };
            if version.is_some() && self.texts().get(&function).is_some_and(|(known, _)| *known == version) {
                continue;
            }
            let text = inline_declarations(&subject.function_text(function));
            let (_, earlier) = self.texts().insert(function, (version, text.clone())).unwrap_or_default();
            if text == earlier {
                continue;
            }
            let symbol = subject.unit().symbol(function);
            let name = symbol.name().to_owned();
            if prints {
                let diff = TextDiff::configure().timeout(DIFF_TIME).diff_lines(&earlier, &text);
                let (old, new) = (format!("{name} before {pass}"), format!("{name} after {pass}"));
                output.log += &diff.unified_diff().header(&old, &new).to_string();
            }
            let declared = symbol.position.is_known().then_some((symbol.position.file.0, symbol.position.line));
            let snapshot = Snapshot { function, name, declared, pass: pass.to_owned(), text };
            if output.keeps.history {
                output.snapshots.push(snapshot);
            }
        }
    }
}

fn names(list: &[String], pass: &str) -> bool {
    list.iter().any(|name| name == pass || name == "all")
}

impl Watch<'_> {
    pub fn end(self, subject: &Subject, output: &mut Output) {
        let Watch { watcher, pass, .. } = self;
        if let Some((start, size_before, version_before)) = self.start {
            let mut run = watcher.record.event(pass, start);
            let (size, version) = subject.measure();
            (run.sizes, run.changed) = ([size_before, size], (size, version) != (size_before, version_before));
            run.function = subject.name().filter(|_| watcher.record.keeps.trace).map(str::to_owned);
            output.runs.push(run);
        }
        if self.is_singled_out || names(&watcher.options.print_after, pass) {
            watcher.print("after", pass, subject, output);
        }
        if watcher.follows_changes() {
            watcher.compare(pass, subject, output, watcher.options.print_changed);
        }
    }
}
