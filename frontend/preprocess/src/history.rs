//! Each definition of a macro, in the file where it is made, for a debugger.

use crate::Preprocessor;
use crate::macros::MacroIndex;
use gantry_source::{Location, Name};

pub enum MacroEvent {
    /// A file is entered from this line of the one before, or from line 0 if it is the main file.
    Enter {
        line: u32,
        path: String,
    },
    Leave,
    /// The text starts with the name. What is defined before the main file starts has line 0.
    Define {
        line: u32,
        text: String,
    },
    Undefine {
        line: u32,
        name: String,
    },
}

impl Preprocessor<'_> {
    /// Empty unless the options ask for it.
    pub fn take_macro_history(&mut self) -> Vec<MacroEvent> {
        let mut history = std::mem::take(&mut self.history);
        history.extend((!history.is_empty()).then_some(MacroEvent::Leave));
        history
    }

    pub(crate) fn record_entry(&mut self, directive: Location, start: Location) {
        let is_main = self.open_files.len() == 1 && self.agenda.is_empty();
        if !self.options.records_macros || (self.history.is_empty() && !is_main) {
            return;
        }
        if is_main {
            self.macros.defined().into_iter().for_each(|index| self.record_text(index, 0));
        }
        let sources = &self.context.sources;
        let path = sources.position(start).map_or("", |position| sources.path(position.path)).to_owned();
        self.history.push(MacroEvent::Enter { line: self.line_of(directive), path });
    }

    pub(crate) fn record_exit(&mut self) {
        if !self.history.is_empty() {
            self.history.push(MacroEvent::Leave);
        }
    }

    /// After a `#define` or an `#undef`.
    #[inline]
    pub(crate) fn record_definition(&mut self, name: Name, location: Location) {
        if self.history.is_empty() {
            return;
        }
        let line = self.line_of(location);
        match self.macros.state(name).definition {
            Some(index) => self.record_text(index, line),
            None => self.history.push(MacroEvent::Undefine { line, name: self.context.names.text(name).to_owned() }),
        }
    }

    fn record_text(&mut self, index: MacroIndex, line: u32) {
        if let Some(definition) = self.definition(index) {
            let rest = self.definition_text(definition);
            let name = self.context.names.text(self.macros.get(index).name);
            self.history.push(MacroEvent::Define { line, text: format!("{name}{}", String::from_utf8_lossy(&rest)) });
        }
    }

    fn line_of(&self, location: Location) -> u32 {
        self.context.sources.position(location).map_or(0, |position| position.line)
    }
}
