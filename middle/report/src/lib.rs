//! What happened to one module, and the reports made of it: remarks, times, statistics and the HTML page.

mod assembly;
mod callers;
mod html;
mod readable;
mod timing;

pub use assembly::Assembly;
pub use readable::inline_declarations;

use gantry_plugin_abi::{RemarkKind, Symbol};
use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// What is kept for the reports.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keeps {
    /// Times, sizes and counters, for `-ftime-report` and `--stats`.
    pub statistics: bool,
    /// Every run's start and end, for `-ftime-trace`.
    pub trace: bool,
    /// Each function's text after every change, for `--pass-report`.
    pub history: bool,
}

impl Keeps {
    pub fn times(self) -> bool {
        self.statistics || self.trace
    }
}

pub struct Record {
    pub keeps: Keeps,
    start: Instant,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    phases: Vec<Event>,
    /// In the order in which they first ran.
    passes: Vec<Totals>,
    trace: Vec<Event>,
    history: BTreeMap<Symbol, History>,
    source_name: String,
    files: Vec<String>,
}

/// A phase, or one run of a pass.
#[derive(Clone)]
pub struct Event {
    name: String,
    pub function: Option<String>,
    thread: usize,
    start: Duration,
    length: Duration,
    pub changed: bool,
    /// In instructions, before and after.
    pub sizes: [u64; 2],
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
    pub keeps: Keeps,
    pub runs: Vec<Event>,
    counters: Vec<(String, String, i64)>,
    pub snapshots: Vec<Snapshot>,
    remarks: Vec<(Symbol, String)>,
}

/// A function as a pass left it.
pub struct Snapshot {
    pub function: Symbol,
    pub name: String,
    /// The file and line of its declaration.
    pub declared: Option<(u32, u32)>,
    pub pass: String,
    pub text: String,
}

/// A remark as it is printed, with its line break.
pub fn remark_line(pass: &str, kind: RemarkKind, place: &str, message: &str) -> String {
    let (severity, option) = match kind {
        RemarkKind::Passed => ("remark", "-Rpass="),
        RemarkKind::Missed => ("remark", "-Rpass-missed="),
        RemarkKind::Analysis => ("remark", "-Rpass-analysis="),
        // It names the option that controls it.
        _ if message.ends_with(']') && message.contains(" [-W") => return format!("{place}: warning: {message}\n"),
        _ => ("warning", ""),
    };
    format!("{place}: {severity}: {message} [{option}{pass}]\n")
}

impl Output {
    /// The page lists a function's remarks whether or not they are printed.
    pub fn remark(&mut self, function: Option<Symbol>, line: String, is_printed: bool) {
        if is_printed {
            self.log += &line;
        }
        if let Some(function) = function.filter(|_| self.keeps.history) {
            self.remarks.push((function, line));
        }
    }

    pub fn count(&mut self, pass: &str, counter: &str, amount: i64) {
        match self.counters.iter_mut().find(|(known_pass, known, _)| known_pass == pass && known == counter) {
            Some((.., total)) => *total = total.saturating_add(amount),
            None => self.counters.push((pass.to_owned(), counter.to_owned(), amount)),
        }
    }
}

impl Record {
    pub fn new(keeps: Keeps) -> Record {
        Record { keeps, start: Instant::now(), kept: Mutex::default() }
    }

    /// For one job to fill.
    pub fn output(&self) -> Output {
        Output { keeps: self.keeps, ..Output::default() }
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    /// Names the module, and the files that its positions number.
    pub fn set_sources(&self, source_name: String, files: Vec<String>) {
        let mut kept = self.kept();
        (kept.source_name, kept.files) = (source_name, files);
    }

    /// Times one of the compiler's stages. One may be within another.
    pub fn phase<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        if !self.keeps.times() {
            return work();
        }
        let (start, result) = (self.start.elapsed(), work());
        let event = self.event(name, start);
        self.kept().phases.push(event);
        result
    }

    /// An event that ends now.
    pub fn event(&self, name: &str, start: Duration) -> Event {
        let (thread, length) =
            (rayon::current_thread_index().map_or(0, |index| index + 1), self.start.elapsed() - start);
        Event { name: name.to_owned(), function: None, thread, start, length, changed: false, sizes: [0; 2] }
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, output: Output) {
        if !self.keeps.times() && !self.keeps.history {
            return;
        }
        let mut kept = self.kept();
        for run in output.runs {
            let totals = kept.totals(&run.name);
            totals.runs += 1;
            totals.changes += u64::from(run.changed);
            totals.time += run.length;
            totals.sizes = [0, 1].map(|side| totals.sizes[side] + run.sizes[side]);
            if self.keeps.trace {
                kept.trace.push(run);
            }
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
