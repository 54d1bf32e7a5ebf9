//! What every stage of the front end shares: source files and locations, interned names, and diagnostics.

mod charset;
mod diagnostic;
mod names;
mod render;
mod sources;
mod warning;

pub use charset::Charset;
pub use diagnostic::{Diagnostic, DiagnosticOptions, Diagnostics, Note, Severity};
pub use names::{Name, Names};
pub use sources::{FileId, Location, MacroId, PathId, Position, Sources, Text, read_source};
pub use warning::{Level, Warning, WarningPragma};

/// The state of one translation unit that outlives its preprocessor and parser.
#[derive(Default)]
pub struct Context {
    pub sources: Sources,
    pub names: Names,
    pub diagnostics: Diagnostics,
}

impl Context {
    pub fn new(options: &DiagnosticOptions) -> Context {
        Context { sources: Sources::default(), names: Names::default(), diagnostics: Diagnostics::new(options) }
    }

    pub fn report(&mut self, diagnostic: Diagnostic) {
        self.diagnostics.report(&self.sources, diagnostic);
    }

    pub fn error(&mut self, location: Location, message: impl Into<String>) {
        self.report(Diagnostic::error(location, message));
    }

    pub fn warn(&mut self, warning: &'static Warning, location: Location, message: impl Into<String>) {
        self.report(Diagnostic::warning(warning, location, message));
    }

    /// Whether the warning would be shown at this place: ask before a costly analysis.
    pub fn is_enabled(&self, warning: &Warning, location: Location) -> bool {
        self.diagnostics.severity_of(&self.sources, warning, location).is_some()
    }

    /// The number that `-WNAME=N` gave the warning, if any.
    pub fn warning_level(&self, warning: &Warning, location: Location) -> Option<u8> {
        self.diagnostics.level_of(&self.sources, warning, location)
    }

    /// Takes the diagnostics reported so far, as text for the user.
    pub fn render_diagnostics(&mut self, color: bool) -> String {
        let pending = self.diagnostics.take();
        pending.iter().map(|diagnostic| diagnostic.render(&self.sources, &self.names, color)).collect()
    }
}
