//! Diagnostics as text: GCC's `file:line:column:` headings, which editors parse, above annotated source lines.

use crate::{Diagnostic, Location, Names, Severity, Sources};
use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Group, Renderer, Snippet};

/// How many bytes of a line are shown on each side of the caret.
const CONTEXT_BYTES: usize = 200;

/// How many macros a backtrace shows at each of its ends.
const BACKTRACE_ENDS: usize = 4;

const INCLUDES_SHOWN: usize = 20;

impl Diagnostic {
    pub fn render(&self, sources: &Sources, names: &Names, color: bool) -> String {
        let mut printer = Printer { sources, color, text: String::new() };
        printer.include_backtrace(self.location);
        printer.message(self.severity, self.location, &format!("{}{}", self.message, self.option_hint()));
        printer.macro_backtrace(names, self.location);
        for note in &self.notes {
            printer.message(Severity::Note, note.location, &note.message);
        }
        printer.text
    }

    fn option_hint(&self) -> String {
        match self.warning.filter(|warning| !warning.name.is_empty()) {
            Some(warning) if self.severity == Severity::Error => {
                format!(" [-Werror={}]", warning.name)
            }
            Some(warning) => format!(" [-W{}]", warning.name),
            None => String::new(),
        }
    }
}

struct Printer<'a> {
    sources: &'a Sources,
    color: bool,
    text: String,
}

impl Printer<'_> {
    fn include_backtrace(&mut self, location: Location) {
        let sources = self.sources;
        let directives = std::iter::successors(sources.included_at(location), |&at| sources.included_at(at));
        let places: Vec<String> = directives
            .filter_map(|directive| sources.position(directive))
            .take(INCLUDES_SHOWN)
            .map(|position| format!("{}:{}", sources.path(position.path), position.line))
            .collect();
        if !places.is_empty() {
            self.text += &format!("In file included from {}:\n", places.join(",\n                 from "));
        }
    }

    fn macro_backtrace(&mut self, names: &Names, location: Location) {
        let sources = self.sources;
        let callers = std::iter::successors(Some(location), |&at| Some(sources.macro_call(at)?.1));
        let bodies: Vec<_> = callers.filter_map(|at| Some((at, sources.macro_call(at)?.0))).collect();
        let hidden = BACKTRACE_ENDS..bodies.len().saturating_sub(BACKTRACE_ENDS);
        for (depth, &(body, name)) in bodies.iter().rev().enumerate() {
            if !hidden.contains(&depth) {
                let message = format!("in expansion of macro '{}'", names.text(name));
                self.message(Severity::Note, sources.spelling(body), &message);
            } else if depth == hidden.start {
                self.message(Severity::Note, Location::NONE, &format!("skipping {} expansions", hidden.len()));
            }
        }
    }

    fn message(&mut self, severity: Severity, location: Location, message: &str) {
        let (label, color, level) = match severity {
            Severity::Note => ("note", AnsiColor::BrightGreen, annotate_snippets::Level::NOTE),
            Severity::Warning => ("warning", AnsiColor::Yellow, annotate_snippets::Level::WARNING),
            Severity::Error => ("error", AnsiColor::BrightRed, annotate_snippets::Level::ERROR),
            Severity::Fatal => ("fatal error", AnsiColor::BrightRed, annotate_snippets::Level::ERROR),
        };
        let plain = Style::new();
        let (bold, accent) = if self.color { (plain.bold(), color.on_default().bold()) } else { (plain, plain) };
        let position = self.sources.position(location);
        let place = position.map_or("gantry".to_owned(), |position| {
            format!("{}:{}:{}", self.sources.path(position.path), position.line, position.column)
        });
        let (place, message) = (printable(&place), printable(message));
        self.text += &format!("{bold}{place}:{bold:#} {accent}{label}:{accent:#} {message}\n");
        if let Some(position) = position {
            self.source_line(level, self.sources.call_site(location), position.line);
        }
    }

    fn source_line(&mut self, level: annotate_snippets::Level, location: Location, number: u32) {
        let Some((line, offset)) = self.sources.line_text(location) else { return };
        let (before, after) = line.split_at(offset.min(line.len()));
        let before = String::from_utf8_lossy(&before[before.len().saturating_sub(CONTEXT_BYTES)..]);
        let after = String::from_utf8_lossy(&after[..after.len().min(CONTEXT_BYTES)]);
        let word = after.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(after.len());
        let caret = AnnotationKind::Primary.span(before.len()..before.len() + word);
        let snippet = Snippet::source(format!("{before}{after} ")).line_start(number as usize).annotation(caret);
        let renderer = if self.color { Renderer::styled() } else { Renderer::plain() };
        let rendered = renderer.render(&[Group::with_level(level).element(snippet)]);
        // The first line is an empty margin.
        for line in rendered.lines().skip(1) {
            self.text += &format!("  {}\n", line.trim_end());
        }
    }
}

/// Source text may hold control characters, which a terminal would obey.
fn printable(text: &str) -> String {
    text.chars().flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] }).collect()
}
