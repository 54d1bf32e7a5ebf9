//! What is read before the main file: predefined macros, `-D` and `-U`, `-imacros` and `-include`.

use crate::lexer::prepare;
use crate::search::{Found, Place};
use crate::{Input, Language, MacroOption, Preprocessor, TokenKind, predefined};
use gantry_source::Location;
use std::path::Path;

pub enum Step<'a> {
    Predefined,
    Option(&'a MacroOption),
    /// The macros with which glibc describes itself to every program.
    LibraryMacros,
    File {
        path: &'a Path,
        only_macros: bool,
    },
    /// With its index among the files.
    Main(usize),
}

impl Preprocessor<'_> {
    /// Loads the main file and lists the steps, which run as tokens are asked for.
    pub(crate) fn plan(&mut self, input: Input) -> Option<()> {
        let main = match input {
            Input::File(path) => {
                self.main_name = path.display().to_string();
                let main = self.load(Place::Disk(path.to_owned()), false, Location::NONE)?;
                self.files.dependencies[0].is_main_file = true;
                main
            }
            Input::Memory { name, bytes } => {
                self.main_name = name.to_owned();
                let text = self.read_text(bytes, bytes.len(), false);
                let bytes = text.map_err(|error| self.stop(Location::NONE, format!("{name}: {error}"))).ok()?;
                self.files.add(name.to_owned(), None, prepare(bytes, self.has_trigraphs()))
            }
        };
        let options = self.options;
        if options.language != Language::Preprocessed {
            self.define_builtins();
            self.agenda.push_back(Step::Predefined);
            self.agenda.extend(options.macros.iter().map(Step::Option));
            self.agenda.extend(options.macro_files.iter().map(|path| Step::File { path, only_macros: true }));
            self.agenda.extend((!options.predefined.freestanding).then_some(Step::LibraryMacros));
            self.agenda.extend(options.forced_includes.iter().map(|path| Step::File { path, only_macros: false }));
        }
        self.agenda.push_back(Step::Main(main));
        Some(())
    }

    /// Takes the next step, and returns false if none is left.
    pub(crate) fn start_next(&mut self) -> bool {
        let Some(step) = self.agenda.pop_front() else { return false };
        match step {
            Step::Predefined => self.enter_text("<built-in>", predefined::text(self.target, self.options), true),
            Step::Option(option) => self.enter_text("<command-line>", directive_for(option), false),
            Step::LibraryMacros => {
                if let Some(found) = self.search.find_exact("stdc-predef.h", None, self.search.first_system) {
                    self.read_macros(found);
                }
            }
            Step::File { path, only_macros } => match self.search.find(&path.to_string_lossy(), Some(Path::new("")), 0)
            {
                Some(found) if only_macros => self.read_macros(found),
                Some(found) => drop(self.include_found(found, Location::NONE)),
                None if self.options.missing_headers_are_generated => self.add_dependency(path, false),
                None => self.stop(Location::NONE, format!("{}: No such file or directory", path.display())),
            },
            Step::Main(index) => self.enter_file(index, None, false, Location::NONE),
        }
        true
    }

    fn enter_text(&mut self, name: &str, text: String, is_system: bool) {
        let index = self.files.add(name.to_owned(), None, prepare(text.into_bytes(), false));
        self.enter_file(index, None, is_system, Location::NONE);
    }

    /// Reads a file for its macros, and drops its other tokens.
    fn read_macros(&mut self, found: Found) {
        self.is_reading_only_macros = true;
        self.include_found(found, Location::NONE);
        while !self.open_files.is_empty() && self.read_expanded().kind != TokenKind::End {}
        self.is_reading_only_macros = false;
    }
}

fn directive_for(option: &MacroOption) -> String {
    let directive = match option {
        MacroOption::Define(text) => predefined::define_directive(text),
        MacroOption::Undefine(name) => format!("#undef {name}"),
    };
    directive.lines().next().unwrap_or_default().to_owned()
}
