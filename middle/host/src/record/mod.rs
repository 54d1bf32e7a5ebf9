//! What happened to one module, kept for the reports.

mod html;
mod readable;
mod reports;
mod watcher;

pub use watcher::{Subject, Watcher};

use crate::Options;
use crate::pipeline::PassStep;
use gantry_plugin_abi::{RemarkKind, Symbol};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

pub struct Record {
    start: Instant,
    keeps_statistics: bool,
    keeps_trace: bool,
    keeps_history: bool,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    phases: Vec<Event>,
    /// In the order in which they first ran.
    passes: Vec<Totals>,
    trace: Vec<Event>,
    /// Each function's count of edits and its text, when they were last compared.
    texts: BTreeMap<Symbol, (Option<u64>, String)>,
    history: BTreeMap<Symbol, History>,
    source_name: String,
    files: Vec<String>,
}

/// A phase, or one run of a pass.
#[derive(Clone)]
struct Event {
    name: String,
    function: Option<String>,
    thread: usize,
    start: Duration,
    length: Duration,
    changed: bool,
    /// In instructions.
    sizes: [u64; 2],
}

#[derive(Default)]
struct Totals {
    name: String,
    runs: u64,
    changes: u64,
    time: Duration,
    sizes: [u64; 2],
    counters: BTreeMap<String, i64>,
}

#[derive(Default)]
struct History {
    name: String,
    /// The file and line of its declaration.
    declared: Option<(u32, u32)>,
    /// A pass, and the text that it left; empty if it removed the function.
    snapshots: Vec<(String, String)>,
    remarks: Vec<String>,
}

/// What one job has to tell, held back until its turn comes.
#[derive(Default)]
pub struct Output {
    pub log: String,
    pub keeps_statistics: bool,
    pub keeps_history: bool,
    runs: Vec<Event>,
    counters: Vec<(String, String, i64)>,
    snapshots: Vec<Snapshot>,
    remarks: Vec<(Symbol, String)>,
}

struct Snapshot {
    function: Symbol,
    name: String,
    declared: Option<(u32, u32)>,
    pass: String,
    text: String,
}

impl Output {
    pub fn remark(&mut self, step: &PassStep, function: Option<Symbol>, kind: RemarkKind, place: &str, message: &str) {
        let (severity, option) = match kind {
            RemarkKind::Passed => ("remark", "-Rpass="),
            RemarkKind::Missed => ("remark", "-Rpass-missed="),
            RemarkKind::Analysis => ("remark", "-Rpass-analysis="),
            _ => ("warning", ""),
        };
        let line = format!("{place}: {severity}: {message} [{option}{}]\n", step.pass.name);
        if step.shows(kind) {
            self.log += &line;
        }
        self.remarks.extend(function.filter(|_| self.keeps_history).map(|function| (function, line)));
    }

    pub fn count(&mut self, pass: &str, counter: &str, amount: i64) {
        match self.counters.iter_mut().find(|(known_pass, known, _)| known_pass == pass && known == counter) {
            Some((.., total)) => *total = total.saturating_add(amount),
            None => self.counters.push((pass.to_owned(), counter.to_owned(), amount)),
        }
    }
}

impl Record {
    pub fn new(options: &Options) -> Record {
        Record {
            start: Instant::now(),
            keeps_statistics: options.statistics,
            keeps_trace: options.trace,
            keeps_history: options.history,
            kept: Mutex::default(),
        }
    }

    /// Times one of the compiler's stages. One may be within another.
    pub fn phase<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        if !self.keeps_times() {
            return work();
        }
        let (start, result) = (self.start.elapsed(), work());
        let event = self.event(name, start);
        self.kept().phases.push(event);
        result
    }

    fn keeps_times(&self) -> bool {
        self.keeps_statistics || self.keeps_trace
    }

    /// An event that ends now.
    fn event(&self, name: &str, start: Duration) -> Event {
        let (thread, length) =
            (rayon::current_thread_index().map_or(0, |index| index + 1), self.start.elapsed() - start);
        Event { name: name.to_owned(), function: None, thread, start, length, changed: false, sizes: [0; 2] }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn add(&self, output: Output) {
        let mut kept = self.kept();
        for run in output.runs {
            let totals = kept.totals(&run.name);
            totals.runs += 1;
            totals.changes += u64::from(run.changed);
            totals.time += run.length;
            totals.sizes = [0, 1].map(|side| totals.sizes[side] + run.sizes[side]);
            kept.trace.extend(self.keeps_trace.then_some(run));
        }
        for (pass, counter, amount) in output.counters {
            let total = kept.totals(&pass).counters.entry(counter).or_default();
            *total = total.saturating_add(amount);
        }
        for Snapshot { function, name, declared, pass, text } in output.snapshots {
            let history =
                kept.history.entry(function).or_insert_with(|| History { name, declared, ..History::default() });
            history.snapshots.push((pass, text));
        }
        for (function, remark) in output.remarks {
            kept.history.get_mut(&function).into_iter().for_each(|history| history.remarks.push(remark.clone()));
        }
    }
}

impl Kept {
    fn totals(&mut self, pass: &str) -> &mut Totals {
        let index = self.passes.iter().position(|totals| totals.name == pass).unwrap_or_else(|| {
            self.passes.push(Totals { name: pass.to_owned(), ..Totals::default() });
            self.passes.len() - 1
        });
        &mut self.passes[index]
    }
}
