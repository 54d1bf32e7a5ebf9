//! Errors and warnings, collected in the order that they are found.

use crate::warning::{Settings, SettingsHistory};
use crate::{Level, Location, Sources, Warning, WarningPragma};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    Warning,
    Error,
    /// An error that ends the translation unit.
    Fatal,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub location: Location,
    pub message: String,
    pub warning: Option<&'static Warning>,
    pub notes: Vec<Note>,
}

#[derive(Clone, Debug)]
pub struct Note {
    pub location: Location,
    pub message: String,
}

impl Diagnostic {
    pub fn new(severity: Severity, location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic { severity, location, message: message.into(), warning: None, notes: Vec::new() }
    }

    pub fn error(location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Error, location, message)
    }

    pub fn fatal(location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(Severity::Fatal, location, message)
    }

    /// A warning, which the options and pragmas may drop or make an error when it is reported.
    pub fn warning(warning: &'static Warning, location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic { warning: Some(warning), ..Diagnostic::new(Severity::Warning, location, message) }
    }

    /// Adds a note; one at [`Location::NONE`] shows no source line.
    pub fn with_note(mut self, location: Location, message: impl Into<String>) -> Diagnostic {
        self.notes.push(Note { location, message: message.into() });
        self
    }
}

#[derive(Clone, Debug)]
pub struct DiagnosticOptions {
    /// What follows `-W` in each option, in order: `all`, `no-unused`, `error`, `error=format`, `format=2`.
    /// `-pedantic` is `pedantic`, and `-pedantic-errors` is `error=pedantic`.
    pub warning_flags: Vec<String>,
    /// `-w`
    pub suppress_warnings: bool,
    /// `-fmax-errors=`; zero is no limit.
    pub error_limit: usize,
}

impl Default for DiagnosticOptions {
    fn default() -> DiagnosticOptions {
        DiagnosticOptions { warning_flags: Vec::new(), suppress_warnings: false, error_limit: ERROR_LIMIT }
    }
}

/// Only bounds a flood: cgo learns what each C name is from the errors that it provokes, four or so for each name.
const ERROR_LIMIT: usize = 100_000;
/// Keeps a flood of warnings from taking unbounded time and memory.
const WARNING_LIMIT: usize = 10_000;

pub struct Diagnostics {
    settings: SettingsHistory,
    suppress_warnings: bool,
    error_limit: usize,
    errors: usize,
    warnings: usize,
    stopped: bool,
    pending: Vec<Diagnostic>,
}

impl Default for Diagnostics {
    fn default() -> Diagnostics {
        Diagnostics::new(&DiagnosticOptions::default())
    }
}

impl Diagnostics {
    pub fn new(options: &DiagnosticOptions) -> Diagnostics {
        let mut settings = Settings::default();
        options.warning_flags.iter().for_each(|flag| settings.apply(flag));
        let fatal_errors = options.warning_flags.iter().any(|flag| flag == "fatal-errors");
        Diagnostics {
            settings: SettingsHistory::new(settings),
            suppress_warnings: options.suppress_warnings,
            error_limit: if fatal_errors { 1 } else { options.error_limit },
            errors: 0,
            warnings: 0,
            stopped: false,
            pending: Vec::new(),
        }
    }

    pub fn report(&mut self, sources: &Sources, mut diagnostic: Diagnostic) {
        if self.stopped {
            return;
        }
        if let Some(warning) = diagnostic.warning {
            let Some(severity) = self.severity_of(sources, warning, diagnostic.location) else { return };
            diagnostic.severity = severity;
        }
        if diagnostic.severity >= Severity::Error { self.add_error(diagnostic) } else { self.add_warning(diagnostic) }
    }

    fn add_error(&mut self, error: Diagnostic) {
        self.errors += 1;
        self.stopped = error.severity == Severity::Fatal;
        self.pending.push(error);
        if self.errors == self.error_limit && !self.stopped {
            self.add_error(Diagnostic::fatal(Location::NONE, "too many errors; -fmax-errors=0 shows them all"));
        }
    }

    fn add_warning(&mut self, warning: Diagnostic) {
        self.warnings += 1;
        if self.warnings <= WARNING_LIMIT {
            self.pending.push(warning);
        }
        if self.warnings == WARNING_LIMIT {
            self.pending.push(Diagnostic::new(Severity::Note, Location::NONE, "further warnings are not shown"));
        }
    }

    /// Whether a warning that is off by default may be on. It is quick enough to guard a check on a hot path.
    #[inline]
    pub fn has_optional_warnings(&self) -> bool {
        self.settings.enables_any && !self.suppress_warnings
    }

    /// How the warning would be reported at this place, if at all.
    pub fn severity_of(&self, sources: &Sources, warning: &Warning, location: Location) -> Option<Severity> {
        if self.suppress_warnings || (warning.default == Level::Off && !self.has_optional_warnings()) {
            return None;
        }
        let settings = self.settings.at(sources, location);
        let severity = settings.severity(warning)?;
        let in_system_header =
            [location, sources.call_site(location)].iter().any(|&at| sources.is_in_system_header(at));
        let quiet = in_system_header && !settings.in_system_headers && !warning.is_loud;
        (!quiet).then_some(severity)
    }

    pub(crate) fn level_of(&self, sources: &Sources, warning: &Warning, location: Location) -> Option<u8> {
        self.settings.at(sources, location).level(warning)
    }

    pub fn apply_pragma(&mut self, location: Location, pragma: WarningPragma) {
        self.settings.apply(location, pragma);
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }

    pub fn error_count(&self) -> usize {
        self.errors
    }

    /// Whether a fatal error or the error limit has ended the translation unit. Later reports are dropped.
    #[inline]
    pub fn has_stopped(&self) -> bool {
        self.stopped
    }

    /// Takes the diagnostics that have not been taken yet.
    pub fn take(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.pending)
    }
}
